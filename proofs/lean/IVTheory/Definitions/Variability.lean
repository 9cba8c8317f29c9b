import IVCore.Functions

/-! What Lemma 4.7 loses, and the estimate of `I` from a sample. -/

namespace IVTheory

variable {K : Type} [OrderedField K]

/-- `|s₀ + sₙ|` -/
def Pieces.S (p : Pieces K) : K := abs (p.firstSlope + p.lastSlope)

/-- The sum of the slope's drops at those knots where the function is at most 0. -/
def Pieces.hiddenDrops (p : Pieces K) : K :=
  total (fun k => if p.eval k.knot ≤ 0 then relu (-k.size) else 0) p.kinks

def slope (f : K → K) (t u : K) : K := (f u - f t) / (u - t)

def chordSlopes (f : K → K) : List K → List K
  | t :: u :: rest => slope f t u :: chordSlopes f (u :: rest)
  | _ => []

/-- The intrinsic variability of the chord slopes of `f` through a sample. -/
def variability (f : K → K) (sample : List K) : K :=
  variation (0 :: (chordSlopes f sample ++ [0]))

/-- The sample holds every knot, and a point in each tail. -/
def Pieces.CoveredBy (p : Pieces K) (sample : List K) : Prop :=
  ∃ a ∈ sample, ∃ b ∈ sample, a < b ∧ ∀ z ∈ p.knots, z ∈ sample ∧ a < z ∧ z < b

end IVTheory
