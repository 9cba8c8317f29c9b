import IVTheory.Lemmas.Classifiers
import IVTheory.Lemmas.Lipschitz
import IVTheory.Lemmas.Sorting

/-! Lipschitz constants that are not in the paper: sorts, pools, min-max networks and ellipsoids. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {h m n : Nat}

/-- In `p`th powers of the `p`-norm. A sort's groups are disjoint, so its `m` is 1. -/
theorem sorting (groups : List (List (Fin n))) (overlap : Overlap groups m) (p : Nat) (hp : 1 ≤ p)
    (x y : Vec K n) :
    let size (δ : K) := abs δ ^ p
    let allowed := (m : K) * sum fun j => size (x j - y j)
    total size (differences (sortGroups groups x) (sortGroups groups y)) ≤ allowed
      ∧ total size (differences (pool groups x) (pool groups y)) ≤ allowed :=
  have nonneg (δ : K) := pow_nonneg (abs_nonneg δ) p
  have sorts := Std.le_trans (cost_sortGroups (convex_abs_pow hp) x y groups)
    (total_le_of_overlap (fun _ => nonneg _) overlap)
  ⟨sorts, Std.le_trans (cost_pool nonneg (by rw [abs_zero, zero_pow hp]) x y groups) sorts⟩

theorem sorting_max_norm (groups : List (List (Fin n))) (x y : Vec K n) :
    ∀ δ ∈ differences (sortGroups groups x) (sortGroups groups y)
      ++ differences (pool groups x) (pool groups y), abs δ ≤ maxDistance x y :=
  differences_le x y groups

theorem min_max_sound (W : Fin (m + 1) → Matrix K (h + 1) n) (b : Matrix K (m + 1) (h + 1)) :
    Lipschitz maxDistance (minMaxBound W) (minMax W b) :=
  minMax_lipschitz W b

theorem min_max_universal (k : K) (nonneg : 0 ≤ k) (samples : Fin (m + 1) → Vec K n)
    (values : Vec K (m + 1))
    (consistent : ∀ i j, abs (values i - values j) ≤ k * maxDistance (samples i) (samples j)) :
    let f := mcShane k samples values
    (∃ (W : Fin (m + 1) → Matrix K (n + n + 1) n) (b : Matrix K _ _),
        minMaxBound W ≤ k ∧ minMax W b = f)
      ∧ (∀ i, f (samples i) = values i)
      ∧ ∀ g, Lipschitz maxDistance k g → (∀ i, g (samples i) = values i) →
        ∀ x i, abs (f x - g x) ≤ 2 * k * maxDistance x (samples i) :=
  ⟨mcShane_as_minMax nonneg samples values, mcShane_fits consistent,
    fun _ => mcShane_close⟩

/-- If the last ellipsoid's top eigenvalue is at most `c`, then `√c` is a Lipschitz constant. -/
theorem sdp_sound (net : Net K n m) (P : Vec K m → K) (reaches : net.Reaches P) (c : K)
    (nonneg : 0 ≤ c) (top : ∀ a, P a ≤ c * squaredLength a) (x z : Vec K n) :
    squaredLength ((net.eval x).minus (net.eval z)) ≤ c * squaredLength (x.minus z) :=
  reaches.lipschitz nonneg top x z

end IVTheory
