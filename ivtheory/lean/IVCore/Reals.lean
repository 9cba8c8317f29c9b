import IVCore.Functions

/-! # Definitions: what a formula needs of the real numbers -/

namespace IVTheory

variable {K : Type} [OrderedField K]

def ofRat (q : Rat) : K := (q.num : K) / (q.den : K)

def Within (x : K) (low high : Rat) : Prop := ofRat low ≤ x ∧ x ≤ ofRat high

/-- Nonnegative numbers have rational powers, as in the reals. Core Lean has no real numbers. -/
class Powers (K : Type) [OrderedField K] where
  power : K → K → K
  spec (x : K) (e : Rat) : 0 ≤ x → 0 ≤ power x (ofRat e) ∧ power x (ofRat e) ^ e.den = x ^ e.num

export Powers (power)

def sqrt [Powers K] (x : K) : K := power x (ofRat (1 / 2))

end IVTheory
