import IVTheory.Lemmas.Classifiers
import IVTheory.Lemmas.Examples
import IVTheory.Lemmas.Lipschitz
import IVTheory.Lemmas.Oscillation
import IVTheory.Lemmas.Paired

/-! The paper's true claims about networks and classifiers. Its lemmas are in `Variability.lean`. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {X : Type} {m n : Nat}

theorem proposition_2_2 (dist : X → X → K) (metric : Metric dist) (c : K) (positive : 0 < c)
    (samples : Fin m → X) (labels : Fin m → Bool)
    (apart : ∀ i j, labels i ≠ labels j → c ≤ dist (samples i) (samples j)) :
    let f := separator dist c samples labels
    Lipschitz dist (2 / c) f
      ∧ ∀ i x, dist x (samples i) < c / 2 → if labels i then 0 < f x else f x < 0 :=
  ⟨separator_lipschitz metric positive apart, fun _ _ => separator_sign metric positive apart⟩

/-- Class `i` beats class `j` strictly within any radius `r` that is at most margin over `k`. -/
theorem certificate_sound (dist : X → X → K) (scores : X → Vec K m) (i j : Fin m) (k r : K)
    (nonneg : 0 ≤ k) (bound : Lipschitz dist k fun x => scores x i - scores x j) (x z : X)
    (wins : scores x j < scores x i) (radius : k * r ≤ scores x i - scores x j)
    (near : dist x z < r) : scores z j < scores z i := by
  have := bound x z
  have := fun steep : 0 < k => OrderedRing.mul_lt_mul_of_pos_left near steep
  by_cases flat : k = 0
  · subst flat; grind [abs]
  · grind [abs]

theorem atomic_sound (net : Net K n m) (x z : Vec K n) :
    let change := (net.eval x).minus (net.eval z)
    maxNorm change ≤ net.atomicInf * maxNorm (x.minus z)
      ∧ oneNorm change ≤ net.atomicOne * oneNorm (x.minus z)
      ∧ ∀ c, net.SquaredAtomicTwoAtMost c → squaredLength change ≤ c * squaredLength (x.minus z) :=
  ⟨largest_le (OrderedRing.mul_nonneg (atomicInf_nonneg net) (largest_nonneg _)) fun i =>
      Std.le_trans (change_le_pathWeight net x z i) (pathWeight_le_atomicInf net _ i),
    Std.le_trans (sum_le_sum (change_le_pathWeight net x z)) (sum_pathWeight_le_atomicOne net _),
    fun _ h => change_le_atomicTwo h x z⟩

theorem theorem_4_9 (net : Net K n m) (x d : Vec K n) (unit : maxNorm d = 1) (i : Fin m) :
    I (net.restrict x d i) ≤ 2 * net.atomicInf :=
  I_le_atomicInf net x unit i

theorem abs_needs_two : (∃ p : Pieces K, p.Describes abs ∧ p.V = 2 ∧ p.I = 4)
    ∧ ∀ net : Net K 1 1, net.scalar = abs → 2 ≤ net.atomicInf := by
  refine ⟨⟨_, absPieces_describes, absPieces_measures⟩, fun net computes => ?_⟩
  have := theorem_4_9 net (fun _ => 0) (fun _ => 1) maxNorm_one 0
  rw [← Net.scalar, computes, I_abs] at this
  grind

/-- Figure 2. It meets Theorem 4.9 with equality, so that theorem is not vacuous. -/
theorem abs_with_two : let net : Net K 1 1 := absNet
    net.scalar = abs ∧ I net.scalar = 4 ∧ net.atomicInf = 2 ∧ net.paired = 1 :=
  ⟨absNet_scalar, absNet_scalar (K := K) ▸ I_abs, absNet_atomicInf, absNet_paired⟩

/-- There are `gaps + 1` points. -/
theorem oscillation_limit (net : Net K n m) (x d : Vec K n) (unit : maxNorm d = 1) (i : Fin m)
    (c ε : K) (positive : 0 < c) (gaps : Nat)
    (close : ∀ j ≤ gaps, abs (net.restrict x d i ((j : K) * c) - (-1) ^ j) ≤ ε) :
    2 * (gaps : K) * (1 - ε) / c ≤ net.atomicInf :=
  alternating_le_atomicInf net x unit i positive fun j h => close_to_sign j (close j h)

theorem paired_sound (net : Net K n m) (i : Fin m) :
    Lipschitz maxDistance net.paired (fun x => net.eval x i) ∧ net.paired ≤ net.atomicInf :=
  ⟨paired_lipschitz net i, paired_le_atomicInf net⟩

/-- Figure 4's function is 1-Lipschitz, but its least paired bound with one hidden layer is 2. -/
theorem paired_loose : let figure : Net K 1 1 := deadZoneNet
    Lipschitz (fun t u => abs (t - u)) 1 figure.scalar ∧ figure.paired = 2
      ∧ ∀ net : Net K 1 1, net.depth = 1 → net.scalar = figure.scalar → 2 ≤ net.paired := by
  refine ⟨fun t u => ?_, deadZoneNet_paired, fun net shallow same => ?_⟩
  · simp only [deadZoneNet_scalar]; grind [abs, relu]
  · obtain ⟨p, describes, V, S⟩ := deadZoneNet_pieces (K := K)
    have := (shallow_budget shallow maxNorm_one (same ▸ describes : p.Describes net.scalar)).2
    grind [max]

end IVTheory
