import IVTheory.Definitions.Classifiers
import IVTheory.Lemmas.Vectors

/-! Proposition 2.2, and McShane's extension as a min-max network. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {X : Type} {h m n : Nat}

theorem Metric.nonneg {dist : X → X → K} (metric : Metric dist) (x z : X) : 0 ≤ dist x z := by
  have := metric.triangle x z x
  rw [metric.self, metric.symmetric z x] at this; grind

section Separator
variable {dist : X → X → K} {c : K} {samples : Fin m → X} {labels : Fin m → Bool}

theorem steepness_pos (positive : 0 < c) : 0 < 2 / c := by
  rw [Field.div_eq_mul_inv]
  exact OrderedRing.mul_pos (by grind) (Field.IsOrdered.inv_pos_iff.mpr positive)

theorem bump_cases (y : Bool) (x : X) : bump dist c samples labels y x = 0
    ∨ ∃ i, labels i = y ∧ bump dist c samples labels y x = 1 - 2 / c * dist x (samples i) := by
  rcases largest_cases fun i => if labels i = y then 1 - 2 / c * dist x (samples i) else 0
    with zero | ⟨i, entry⟩
  · exact .inl zero
  · split at entry
    · exact .inr ⟨i, ‹_›, entry⟩
    · exact .inl entry

theorem le_bump (i : Fin m) (x : X) :
    1 - 2 / c * dist x (samples i) ≤ bump dist c samples labels (labels i) x := by
  simpa only [if_true] using!
    le_largest (fun j => if labels j = labels i then 1 - 2 / c * dist x (samples j) else 0) i

theorem bump_nonneg (y : Bool) (x : X) : 0 ≤ bump dist c samples labels y x := largest_nonneg _

theorem bump_le (metric : Metric dist) (positive : 0 < c) (y : Bool) (x z : X) :
    bump dist c samples labels y x ≤ bump dist c samples labels y z + 2 / c * dist x z := by
  have steep := Std.le_of_lt (steepness_pos positive)
  rcases bump_cases (dist := dist) (c := c) (samples := samples) (labels := labels) y x
    with zero | ⟨i, rfl, nearest⟩
  · have := OrderedRing.mul_nonneg steep (metric.nonneg x z)
    have : 0 ≤ bump dist c samples labels y z := bump_nonneg y z
    generalize 2 / c = s at *; grind
  · have : _ ≤ bump dist c samples labels _ z := le_bump i z
    have := mul_le_mul_left (metric.symmetric z x ▸ metric.triangle z x (samples i)) steep
    rw [nearest]; clear nearest; generalize 2 / c = s at *; grind

theorem bumps_apart (metric : Metric dist) (positive : 0 < c)
    (apart : ∀ i j, labels i ≠ labels j → c ≤ dist (samples i) (samples j)) (x z : X) :
    bump dist c samples labels true x = 0 ∨ bump dist c samples labels false z = 0
      ∨ bump dist c samples labels true x + bump dist c samples labels false z ≤ 2 / c * dist x z := by
  refine (bump_cases true x).imp id fun ⟨i, yes, left⟩ =>
    (bump_cases false z).imp id fun ⟨j, no, right⟩ => ?_
  have far : c ≤ dist x (samples i) + dist x z + dist z (samples j) := by
    have := apart i j (by simp [yes, no])
    have := metric.symmetric (samples i) x ▸ metric.triangle (samples i) x (samples j)
    have := metric.triangle x z (samples j)
    clear apart left right; grind
  have scaled := mul_le_mul_left far (Std.le_of_lt (steepness_pos positive))
  rw [show 2 / c * c = 2 by have : c ≠ 0 := (by grind); clear apart left right far scaled; grind] at scaled
  rw [left, right]; clear apart left right far; generalize 2 / c = s at *; grind

theorem separator_lipschitz (metric : Metric dist) (positive : 0 < c)
    (apart : ∀ i j, labels i ≠ labels j → c ≤ dist (samples i) (samples j)) :
    Lipschitz dist (2 / c) (separator dist c samples labels) := by
  have rise (x z : X) :
      separator dist c samples labels x - separator dist c samples labels z ≤ 2 / c * dist x z := by
    have across := bumps_apart metric positive apart x z
    have up := bump_le (samples := samples) (labels := labels) metric positive true x z
    have down := bump_le (samples := samples) (labels := labels) metric positive false z x
    have : 0 ≤ bump dist c samples labels true z := bump_nonneg _ _
    have : 0 ≤ bump dist c samples labels false x := bump_nonneg _ _
    rw [metric.symmetric z x] at down
    simp only [separator]; clear apart; generalize 2 / c * dist x z = allowed at *; grind
  intro x z
  have up := rise x z
  have down := rise z x
  rw [metric.symmetric z x] at down
  clear apart rise; generalize 2 / c * dist x z = allowed at *; grind [abs]

theorem separator_sign (metric : Metric dist) (positive : 0 < c)
    (apart : ∀ i j, labels i ≠ labels j → c ≤ dist (samples i) (samples j)) {i : Fin m} {x : X}
    (near : dist x (samples i) < c / 2) :
    if labels i then 0 < separator dist c samples labels x
    else separator dist c samples labels x < 0 := by
  have own : _ ≤ bump dist c samples labels _ x := le_bump i x
  have inside := OrderedRing.mul_lt_mul_of_pos_left near (steepness_pos positive)
  rw [show 2 / c * (c / 2) = 1 by have : c ≠ 0 := (by grind); clear apart own inside near; grind] at inside
  have alone := bumps_apart metric positive apart x x
  have : 0 ≤ bump dist c samples labels true x := bump_nonneg _ _
  have : 0 ≤ bump dist c samples labels false x := bump_nonneg _ _
  rw [metric.self, Semiring.mul_zero] at alone
  simp only [separator]; clear apart near
  generalize 2 / c * dist x (samples i) = used at *
  cases label : labels i <;> rw [label] at own <;> grind

end Separator

theorem greatest_spec (x : Vec K (n + 1)) : (∃ i, greatest x = x i) ∧ ∀ i, x i ≤ greatest x := by
  induction n with
  | zero => exact ⟨⟨0, rfl⟩, Fin.cases (Std.le_refl _) fun i => i.elim0⟩
  | succ n ih =>
    have ⟨⟨j, entry⟩, above⟩ := ih fun i => x i.succ
    rw [greatest, max]
    split
    · exact ⟨⟨0, rfl⟩, Fin.cases (Std.le_refl _) fun i => Std.le_trans (above i) ‹_›⟩
    · exact ⟨⟨j.succ, entry⟩, Fin.cases (by clear ih above entry; grind) above⟩

theorem least_spec (x : Vec K (n + 1)) : (∃ i, least x = x i) ∧ ∀ i, least x ≤ x i := by
  have ⟨⟨j, entry⟩, above⟩ := greatest_spec fun i => -x i
  exact ⟨⟨j, by rw [least, entry]; grind⟩, fun i => by have := above i; rw [least]; grind⟩

theorem greatest_near {x y : Vec K (n + 1)} {c : K} (h : ∀ i, abs (x i - y i) ≤ c) :
    abs (greatest x - greatest y) ≤ c := by
  have ⟨⟨i, top_x⟩, above_x⟩ := greatest_spec x
  have ⟨⟨j, top_y⟩, above_y⟩ := greatest_spec y
  have := h i; have := h j; have := above_x j; have := above_y i
  clear h above_x above_y; grind [abs]

theorem minMax_lipschitz (W : Fin (m + 1) → Matrix K (h + 1) n) (b : Matrix K (m + 1) (h + 1)) :
    Lipschitz maxDistance (minMaxBound W) (minMax W b) := fun x z => by
  have flip (u v : K) : abs (-u - -v) = abs (u - v) := by grind [abs]
  simp only [minMax, least, flip]
  refine greatest_near fun i => ?_
  rw [flip]
  refine greatest_near fun j => ?_
  rw [apply_minus]
  exact Std.le_trans (abs_apply_le (W i) _ j) <| OrderedRing.mul_le_mul_of_nonneg_right
    (le_largest (fun i => (W i).normInf) i) (largest_nonneg _)

/-- The rows `k eₗ`, then `-k eₗ`, then 0. -/
def signedAxes (k : K) (n : Nat) : Matrix K (n + n + 1) n := fun j l =>
  if j.val = l then k else if j.val = n + l then -k else 0

theorem signedAxes_sum (k : K) (φ : Fin n → K → K) (zero : ∀ l, φ l 0 = 0) (j : Fin (n + n + 1)) :
    let S := sum fun l => φ l (signedAxes k n j l)
    (∀ l : Fin n, j.val = l → S = φ l k) ∧ (∀ l : Fin n, j.val = n + l → S = φ l (-k))
      ∧ (j.val = n + n → S = 0) := by
  refine ⟨fun l here => (sum_single l fun l' other => ?_).trans ?_,
    fun l here => (sum_single l fun l' other => ?_).trans ?_,
    fun here => (sum_congr fun l => ?_).trans sum_zero⟩
  · rw [signedAxes, if_neg (by omega), if_neg (by omega), zero]
  · rw [signedAxes, if_pos here]
  · rw [signedAxes, if_neg (by omega), if_neg (by omega), zero]
  · rw [signedAxes, if_neg (by omega), if_pos here]
  · rw [signedAxes, if_neg (by omega), if_neg (by omega), zero]

theorem signedAxes_normInf {k : K} (nonneg : 0 ≤ k) : (signedAxes k n).normInf ≤ k :=
  largest_le nonneg fun j => by
    have ⟨plus, minus, blank⟩ := signedAxes_sum k (fun _ : Fin n => abs) (fun _ => abs_zero) j
    have sizes : abs k ≤ k ∧ abs (-k) ≤ k := by clear plus minus blank; grind [abs]
    by_cases first : j.val < n
    · rw [oneNorm, plus ⟨j, first⟩ rfl]; exact sizes.1
    by_cases second : j.val < n + n
    · rw [oneNorm, minus ⟨j - n, by omega⟩ (by simp only; omega)]; exact sizes.2
    · rwa [oneNorm, blank (by omega)]

theorem greatest_signedAxes {k : K} (nonneg : 0 ≤ k) (v : Vec K n) (y : K) :
    greatest (fun j => y + (signedAxes k n).apply v j) = y + k * maxNorm v := by
  have ⟨⟨j, top⟩, above⟩ := greatest_spec fun j => y + (signedAxes k n).apply v j
  have rows := signedAxes_sum k (fun l w => w * v l) (fun _ => Semiring.zero_mul _)
  have upper := Std.le_trans (abs_apply_le (signedAxes k n) v j)
    (OrderedRing.mul_le_mul_of_nonneg_right (signedAxes_normInf nonneg) (largest_nonneg _))
  obtain ⟨j', attained⟩ : ∃ j', (signedAxes k n).apply v j' = k * maxNorm v := by
    clear top above upper
    rcases largest_cases fun l => abs (v l) with zero | ⟨l, entry⟩
    · exact ⟨Fin.last _, by rw [maxNorm, zero, Semiring.mul_zero]; exact (rows _).2.2 rfl⟩
    · rw [maxNorm, entry, abs]
      split
      · exact ⟨⟨l, by omega⟩, (rows _).1 l rfl⟩
      · exact ⟨⟨n + l, by omega⟩, ((rows _).2.1 l rfl).trans (by clear rows entry; grind)⟩
  have lower := above j'
  change _ ≤ k * maxNorm v at upper
  rw [top] at lower ⊢
  clear top above rows
  generalize k * maxNorm v = reach at *
  grind [abs]

theorem mcShane_as_minMax {k : K} (nonneg : 0 ≤ k) (samples : Fin (m + 1) → Vec K n)
    (values : Vec K (m + 1)) : ∃ (W : Fin (m + 1) → Matrix K (n + n + 1) n) (b : Matrix K _ _),
      minMaxBound W ≤ k ∧ minMax W b = mcShane k samples values := by
  refine ⟨fun _ => signedAxes k n, fun i j => values i - (signedAxes k n).apply (samples i) j,
    largest_le nonneg fun _ => signedAxes_normInf nonneg,
    funext fun x => congrArg least (funext fun i => ?_)⟩
  rw [maxDistance, ← greatest_signedAxes nonneg]
  exact congrArg greatest (funext fun j => by rw [← apply_minus _ _ _ 0]; grind)

theorem maxDistance_self (x : Vec K n) : maxDistance x x = 0 :=
  Std.le_antisymm (largest_le (Std.le_refl _) fun i => by simp only [Vec.minus]; grind [abs])
    (largest_nonneg _)

theorem mcShane_fits {k : K} {samples : Fin (m + 1) → Vec K n} {values : Vec K (m + 1)}
    (consistent : ∀ i j, abs (values i - values j) ≤ k * maxDistance (samples i) (samples j))
    (i : Fin (m + 1)) : mcShane k samples values (samples i) = values i := by
  have ⟨⟨j, entry⟩, below⟩ := least_spec fun j => values j + k * maxDistance (samples i) (samples j)
  have own := below i
  have other := consistent i j
  rw [maxDistance_self, Semiring.mul_zero, entry] at own
  rw [mcShane, entry]
  clear consistent below entry
  generalize k * maxDistance (samples i) (samples j) = allowed at *
  grind [abs]

theorem mcShane_close {k : K} {samples : Fin (m + 1) → Vec K n} {values : Vec K (m + 1)}
    {g : Vec K n → K} (bound : Lipschitz maxDistance k g) (fits : ∀ i, g (samples i) = values i)
    (x : Vec K n) (i : Fin (m + 1)) :
    abs (mcShane k samples values x - g x) ≤ 2 * k * maxDistance x (samples i) := by
  have ⟨⟨j, entry⟩, below⟩ := least_spec fun j => values j + k * maxDistance x (samples j)
  have upper := entry ▸ below i
  have near := fits i ▸ bound x (samples i)
  have lowest := fits j ▸ bound x (samples j)
  rw [mcShane, entry, Semiring.mul_assoc]
  clear bound fits below entry
  generalize k * maxDistance x (samples i) = a at *
  generalize k * maxDistance x (samples j) = b at *
  grind [abs]

end IVTheory
