/-! Everything that the statements in `Theorems.lean` mention. -/

namespace IVTheory
open Lean.Grind Std

/-- A linearly ordered field, such as the rationals or the reals: core Lean's classes in one. -/
class OrderedField (K : Type) extends
    Field K, LE K, LT K, LawfulOrderLT K, IsLinearOrder K, OrderedRing K where
  [decidableLE : DecidableLE K]

attribute [instance_reducible, instance] OrderedField.decidableLE

instance : OrderedField Rat where

variable {K : Type} [OrderedField K] {m n : Nat}

def abs (x : K) : K := if 0 ≤ x then x else -x

def max (x y : K) : K := if y ≤ x then x else y

def relu (x : K) : K := if 0 ≤ x then x else 0

/-! ## Variability -/

/-- `|s₁ - s₀| + |s₂ - s₁| + ...` -/
def variation : List K → K
  | s :: s' :: rest => abs (s' - s) + variation (s' :: rest)
  | _ => 0

def slope (f : K → K) (t u : K) : K := (f u - f t) / (u - t)

def chordSlopes (f : K → K) : List K → List K
  | t :: u :: rest => slope f t u :: chordSlopes f (u :: rest)
  | _ => []

/-- The intrinsic variability of the chord slopes of `f` through a sample. For a piecewise-linear
`f`, its largest value over all increasing samples is `I(f')`. -/
def variability (f : K → K) (sample : List K) : K :=
  variation (0 :: (chordSlopes f sample ++ [0]))

abbrev Increasing (sample : List K) : Prop := sample.Pairwise (· < ·)

/-! ## Vectors, matrices and their norms -/

abbrev Vec (K : Type) (n : Nat) := Fin n → K

abbrev Matrix (K : Type) (m n : Nat) := Fin m → Fin n → K

def sum : {n : Nat} → Vec K n → K
  | 0, _ => 0
  | _ + 1, x => x 0 + sum fun i => x i.succ

/-- The largest of 0 and the entries. -/
def largest : {n : Nat} → Vec K n → K
  | 0, _ => 0
  | _ + 1, x => max (x 0) (largest fun i => x i.succ)

def maxNorm (x : Vec K n) : K := largest fun i => abs (x i)

def oneNorm (x : Vec K n) : K := sum fun i => abs (x i)

def squaredLength (x : Vec K n) : K := sum fun i => x i * x i

def Matrix.apply (W : Matrix K m n) (x : Vec K n) : Vec K m := fun i => sum fun j => W i j * x j

def Matrix.abs (W : Matrix K m n) : Matrix K m n := fun i j => IVTheory.abs (W i j)

/-- The norm induced by the max-norm: the largest absolute row sum. -/
def Matrix.normInf (W : Matrix K m n) : K := largest fun i => oneNorm (W i)

/-- The norm induced by the 1-norm: the largest absolute column sum. -/
def Matrix.normOne (W : Matrix K m n) : K := largest fun j => oneNorm fun i => W i j

/-- `‖W‖₂² ≤ c`. It is squared because an ordered field may lack square roots. -/
def Matrix.SquaredNormAtMost (W : Matrix K m n) (c : K) : Prop :=
  ∀ x, squaredLength (W.apply x) ≤ c * squaredLength x

/-! ## Networks -/

/-- Affine layers with ReLU between them, from `n` inputs. The last index counts the outputs. -/
inductive Net (K : Type) (n : Nat) : Nat → Type
  | first {m : Nat} (W : Matrix K m n) (b : Vec K m) : Net K n m
  | next {h m : Nat} (earlier : Net K n h) (W : Matrix K m h) (b : Vec K m) : Net K n m

def Net.eval (x : Vec K n) : {m : Nat} → Net K n m → Vec K m
  | _, .first W b => fun i => W.apply x i + b i
  | _, .next earlier W b => fun i => W.apply (fun j => relu (earlier.eval x j)) i + b i

/-- Output `i` along a line: `h(t) = net(x + t d)ᵢ`. -/
def Net.restrict (net : Net K n m) (x d : Vec K n) (i : Fin m) (t : K) : K :=
  net.eval (fun j => x j + t * d j) i

/-- The atomic bound `k_∞`. -/
def Net.atomicInf : {m : Nat} → Net K n m → K
  | _, .first W _ => W.normInf
  | _, .next earlier W _ => W.normInf * earlier.atomicInf

/-- The atomic bound `k₁`. -/
def Net.atomicOne : {m : Nat} → Net K n m → K
  | _, .first W _ => W.normOne
  | _, .next earlier W _ => W.normOne * earlier.atomicOne

/-- `k₂² ≤ c`: the layers' squared 2-norms have upper bounds whose product is `c`. -/
def Net.SquaredAtomicTwoAtMost : {m : Nat} → Net K n m → K → Prop
  | _, .first W _, c => W.SquaredNormAtMost c
  | _, .next earlier W _, c =>
    ∃ a b, W.SquaredNormAtMost a ∧ earlier.SquaredAtomicTwoAtMost b ∧ a * b = c

/-- `|Wₙ| ... |W₁| |d|` -/
def Net.pathWeight (d : Vec K n) : {m : Nat} → Net K n m → Vec K m
  | _, .first W _ => W.abs.apply fun j => abs (d j)
  | _, .next earlier W _ => W.abs.apply (earlier.pathWeight d)

end IVTheory
