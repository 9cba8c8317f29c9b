import IVCore.Functions

/-! # Definitions: vectors, norms, networks and their bounds -/

namespace IVTheory

variable {K : Type} [OrderedField K] {m n : Nat}

abbrev Vec (K : Type) (n : Nat) := Fin n → K

abbrev Matrix (K : Type) (m n : Nat) := Fin m → Fin n → K

def vec (entries : List K) : Vec K n := fun i => entries.getD i 0

def matrix (m n : Nat) (rows : List (List K)) : Matrix K m n := fun i => vec (rows.getD i [])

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

def Matrix.times {h : Nat} (B : Matrix K m h) (A : Matrix K h n) : Matrix K m n :=
  fun i l => sum fun j => B i j * A j l

def Matrix.transpose (W : Matrix K m n) : Matrix K n m := fun j i => W i j

def column (b : Vec K m) : Matrix K m 1 := fun i _ => b i

abbrev Matrix.OrthonormalRows (W : Matrix K m n) : Prop :=
  ∀ i j, W.times W.transpose i j = if i = j then 1 else 0

/-- The norm induced by the max-norm: the largest absolute row sum. -/
def Matrix.normInf (W : Matrix K m n) : K := largest fun i => oneNorm (W i)

/-- The norm induced by the 1-norm: the largest absolute column sum. -/
def Matrix.normOne (W : Matrix K m n) : K := largest fun j => oneNorm fun i => W i j

/-- `‖W‖₂² ≤ c`. It is squared because an ordered field may lack square roots. -/
def Matrix.SquaredNormAtMost (W : Matrix K m n) (c : K) : Prop :=
  0 ≤ c ∧ ∀ x, squaredLength (W.apply x) ≤ c * squaredLength x

/-- `c ≤ ‖W‖₂²` -/
def Matrix.SquaredNormAtLeast (W : Matrix K m n) (c : K) : Prop :=
  0 ≤ c ∧ ∃ x, 0 < squaredLength x ∧ c * squaredLength x ≤ squaredLength (W.apply x)

/-- What comes between two layers: a function of each unit, or a sort of each neighbouring pair. -/
inductive Activation (K : Type)
  | each (g : Pieces K)
  | maxmin

def Activation.apply (σ : Activation K) (x : Vec K n) : Vec K n := fun i =>
  match σ with
  | .each g => g.eval (x i)
  | .maxmin =>
    if i.val % 2 = 1 then min (x ⟨i - 1, by omega⟩) (x i)
    else if paired : i + 1 < n then max (x i) (x ⟨i + 1, paired⟩) else x i

/-- A chain of affine layers, from `n` inputs. The last index counts the outputs. -/
inductive Net (K : Type) (n : Nat) : Nat → Type
  | first {m : Nat} (W : Matrix K m n) (b : Vec K m) : Net K n m
  | next {h m : Nat} (earlier : Net K n h) (W : Matrix K m h) (b : Vec K m) : Net K n m

def Net.evalWith (σ : Activation K) (x : Vec K n) : {m : Nat} → Net K n m → Vec K m
  | _, .first W b => fun i => W.apply x i + b i
  | _, .next earlier W b => fun i => W.apply (σ.apply (earlier.evalWith σ x)) i + b i

/-- A network with one input and one output, as a function. -/
def Net.scalarWith (net : Net K 1 1) (σ : Activation K) (t : K) : K := net.evalWith σ (fun _ => t) 0

/-- The last of some hidden layers, if each after the first adds its input to its output. -/
def Net.skipping (σ : Activation K) (x : Vec K n) : {m : Nat} → Net K n m → Vec K m
  | _, .first W b => σ.apply fun i => W.apply x i + b i
  | _, .next (h := h) earlier W b => fun i =>
    σ.apply (fun j => W.apply (earlier.skipping σ x) j + b j) i
      + if same : i < h then earlier.skipping σ x ⟨i, same⟩ else 0

/-- A network with one input, one output and skip connections, as a function. -/
def Net.scalarSkipping (net : Net K 1 1) (σ : Activation K) (t : K) : K :=
  match net with
  | .first W b => W.apply (fun _ => t) 0 + b 0
  | .next hidden W b => W.apply (hidden.skipping σ fun _ => t) 0 + b 0

def Net.hiddenWidths : {m : Nat} → Net K n m → List Nat
  | _, .first _ _ => []
  | _, .next (h := h) earlier _ _ => earlier.hiddenWidths ++ [h]

/-- The number of hidden layers. -/
def Net.depth (net : Net K n m) : Nat := net.hiddenWidths.length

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

/-- `c ≤ k₂²` -/
def Net.SquaredAtomicTwoAtLeast : {m : Nat} → Net K n m → K → Prop
  | _, .first W _, c => W.SquaredNormAtLeast c
  | _, .next earlier W _, c =>
    ∃ a b, W.SquaredNormAtLeast a ∧ earlier.SquaredAtomicTwoAtLeast b ∧ a * b = c

/-- `|Wₙ| ... |W₁| |d|` -/
def Net.pathWeight (d : Vec K n) : {m : Nat} → Net K n m → Vec K m
  | _, .first W _ => W.abs.apply fun j => abs (d j)
  | _, .next earlier W _ => W.abs.apply (earlier.pathWeight d)

/-- The largest value of `f` on vectors of zeros and ones. -/
def overPatterns : {n : Nat} → (Vec K n → K) → K
  | 0, f => f fun _ => 0
  | _ + 1, f =>
    max (overPatterns fun s => f (Fin.cases 0 s)) (overPatterns fun s => f (Fin.cases 1 s))

/-- The largest 1-norm of a row of `B diag(s) A`, over patterns `s` (the paper's equation 17). -/
def pairNorm {h : Nat} (B : Matrix K m h) (A : Matrix K h n) : K :=
  largest fun i => overPatterns fun s => oneNorm fun l => sum fun j => B i j * s j * A j l

/-- The paired bound. Layers are paired from the output end, and one left over has its norm. -/
def Net.paired : {m : Nat} → Net K n m → K
  | _, .first W _ => W.normInf
  | _, .next (.first A _) B _ => pairNorm B A
  | _, .next (.next earlier A _) B _ => pairNorm B A * earlier.paired

end IVTheory
