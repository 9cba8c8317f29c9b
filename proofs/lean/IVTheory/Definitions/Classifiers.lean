import IVTheory.Definitions.Networks

/-! The classifier of Proposition 2.2, min-max networks, sorts and pools. -/

namespace IVTheory

variable {K : Type} [OrderedField K] {X : Type} {h m n : Nat}

structure Metric (dist : X → X → K) : Prop where
  self : ∀ x, dist x x = 0
  symmetric : ∀ x z, dist x z = dist z x
  triangle : ∀ x y z, dist x z ≤ dist x y + dist y z

/-- `1 - (2/c) dist` to the nearest sample with the label `y`, or 0 if that is more. -/
def bump (dist : X → X → K) (c : K) (samples : Fin m → X) (labels : Fin m → Bool) (y : Bool)
    (x : X) : K :=
  largest fun i => if labels i = y then 1 - 2 / c * dist x (samples i) else 0

def separator (dist : X → X → K) (c : K) (samples : Fin m → X) (labels : Fin m → Bool) (x : X) :
    K :=
  bump dist c samples labels true x - bump dist c samples labels false x

def greatest : {n : Nat} → Vec K (n + 1) → K
  | 0, x => x 0
  | _ + 1, x => max (x 0) (greatest fun i => x i.succ)

def least (x : Vec K (n + 1)) : K := -greatest fun i => -x i

/-- One affine layer, the maximum of each of its groups, and the minimum of those. -/
def minMax (W : Fin (m + 1) → Matrix K (h + 1) n) (b : Matrix K (m + 1) (h + 1)) (x : Vec K n) :
    K :=
  least fun i => greatest fun j => (W i).apply x j + b i j

/-- Its atomic bound `k_∞`, which is the norm of that layer. -/
def minMaxBound (W : Fin (m + 1) → Matrix K (h + 1) n) : K := largest fun i => (W i).normInf

def mcShane (k : K) (samples : Fin (m + 1) → Vec K n) (values : Vec K (m + 1)) (x : Vec K n) : K :=
  least fun i => values i + k * maxDistance x (samples i)

/-- Largest first. -/
def sorted (values : List K) : List K := values.mergeSort fun a b => b ≤ a

def sortGroups (groups : List (List (Fin n))) (x : Vec K n) : List K :=
  groups.flatMap fun group => sorted (group.map x)

def pool (groups : List (List (Fin n))) (x : Vec K n) : List K :=
  groups.map fun group => (sorted (group.map x)).headD 0

/-- No unit is in the groups more than `m` times. -/
def Overlap (groups : List (List (Fin n))) (m : Nat) : Prop := ∀ j, groups.flatten.count j ≤ m

def differences (xs ys : List K) : List K := List.zipWith (· - ·) xs ys

end IVTheory
