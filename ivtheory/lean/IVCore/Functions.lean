/-! # Definitions: numbers, piecewise-linear functions and their variability -/

namespace IVTheory
open Lean.Grind Std

/-- A linearly ordered field, such as the rationals or the reals: core Lean's classes in one. -/
class OrderedField (K : Type) extends
    Field K, LE K, LT K, LawfulOrderLT K, IsLinearOrder K, OrderedRing K where
  [decidableLE : DecidableLE K]

attribute [instance_reducible, instance] OrderedField.decidableLE

instance : OrderedField Rat where

attribute [instance low] Semiring.natCast Ring.intCast

variable {K : Type} [OrderedField K]

def abs (x : K) : K := if 0 ≤ x then x else -x

def max (x y : K) : K := if y ≤ x then x else y

def min (x y : K) : K := if y ≤ x then y else x

def relu (x : K) : K := if 0 ≤ x then x else 0

/-- The sum of `f` over a list. -/
def total {α : Type} (f : α → K) : List α → K
  | [] => 0
  | a :: rest => f a + total f rest

/-- `|s₁ - s₀| + |s₂ - s₁| + ...` -/
def variation : List K → K
  | s :: s' :: rest => abs (s' - s) + variation (s' :: rest)
  | _ => 0

abbrev Increasing (points : List K) : Prop := points.Pairwise (· < ·)

/-- The place where a slope changes, and by how much. -/
structure Kink (K : Type) where
  knot : K
  size : K
deriving DecidableEq

/-- A continuous piecewise-linear function: the line that it starts on, and its kinks. -/
structure Pieces (K : Type) where
  intercept : K
  firstSlope : K
  kinks : List (Kink K)
deriving DecidableEq

def Pieces.eval (p : Pieces K) (t : K) : K :=
  p.intercept + p.firstSlope * t + total (fun k => k.size * relu (t - k.knot)) p.kinks

def Pieces.knots (p : Pieces K) : List K := p.kinks.map (·.knot)

/-- `p` lists the kinks of `f`: in order, each once, and none of size 0. -/
structure Pieces.Describes (p : Pieces K) (f : K → K) : Prop where
  ordered : Increasing p.knots
  bent : ∀ k ∈ p.kinks, k.size ≠ 0
  same : p.eval = f

def PiecewiseLinear (f : K → K) : Prop := ∃ p : Pieces K, p.Describes f

def slopesFrom (s : K) : List (Kink K) → List K
  | [] => [s]
  | k :: rest => s :: slopesFrom (s + k.size) rest

/-- `s₀, ..., sₙ` -/
def Pieces.slopes (p : Pieces K) : List K := slopesFrom p.firstSlope p.kinks

/-- The total variation of the slope (the paper's Definition 4.2). -/
def Pieces.V (p : Pieces K) : K := variation p.slopes

/-- The intrinsic variability of the slope (the paper's Definition 4.3). -/
def Pieces.I (p : Pieces K) : K := variation (0 :: (p.slopes ++ [0]))

/-- The Lipschitz constant: the size of the steepest slope. -/
def Pieces.lip (p : Pieces K) : K := (p.slopes.map abs).foldr max 0

def Pieces.lastSlope (p : Pieces K) : K := p.firstSlope + total (·.size) p.kinks

/-- What `p` is from `a` on, continued straight to the left. -/
def Pieces.since (p : Pieces K) (a : K) : Pieces K :=
  let slope := p.firstSlope + total (·.size) (p.kinks.filter (·.knot ≤ a))
  ⟨p.eval a - slope * a, slope, p.kinks.filter fun k => ¬k.knot ≤ a⟩

/-- What `p` is up to `b`, continued straight to the right. -/
def Pieces.till (p : Pieces K) (b : K) : Pieces K :=
  { p with kinks := p.kinks.filter fun k => ¬b ≤ k.knot }

open Classical in
/-- `I(f')`, read from the pieces of `f`. -/
noncomputable def I (f : K → K) : K := if h : PiecewiseLinear f then h.choose.I else 0

open Classical in
/-- `V(f')`, read from the pieces of `f`. -/
noncomputable def V (f : K → K) : K := if h : PiecewiseLinear f then h.choose.V else 0

end IVTheory
