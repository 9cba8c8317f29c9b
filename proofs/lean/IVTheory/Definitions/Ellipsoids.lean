import IVTheory.Definitions.Networks

/-! The semidefinite bound. An ellipsoid `P` is given by its quadratic form, `a ↦ aᵀ P a`. -/

namespace IVTheory

variable {K : Type} [OrderedField K] {m n : Nat}

def dot (x y : Vec K n) : K := sum fun i => x i * y i

/-- The multipliers `D` carry `P` across a ReLU, whose slopes lie in `1/2 ± 1/2`, to `next`. The
largest left side, over `q`, is the form of `(P + P (D - P)⁻¹ P + D) / 4`. -/
def Carries (D : Vec K n) (P next : Vec K n → K) : Prop :=
  (∀ i, 0 ≤ D i) ∧ ∀ a q : Vec K n,
    P (fun i => a i / 2 + q i) + (sum fun i => D i * (a i * a i / 4 - q i * q i)) ≤ next a

/-- Some multipliers lead from the unit ball of the 2-norm to the ellipsoid `P` at the output. -/
def Net.Reaches : {m : Nat} → Net K n m → (Vec K m → K) → Prop
  | _, .first W _, P => ∀ a, squaredLength (W.transpose.apply a) ≤ P a
  | _, .next earlier W _, P => ∃ before D after,
    earlier.Reaches before ∧ Carries D before after ∧ ∀ a, after (W.transpose.apply a) ≤ P a

end IVTheory
