import IVTheory.Lemmas.Walk

/-! Lemma 4.7. `s` and `r` are the last chord slopes of `f` and of `relu ∘ f`. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K]

/-- The slope of `relu ∘ f` at a point where `f` has the value `y` and the slope `s`. -/
def gate (y s : K) : K := if y ≤ 0 then 0 else s

/-- The chord fact: ReLU is convex, so its chord lies between its slopes at the two ends. -/
theorem chord_between_gates (f : K → K) {t u : K} (h : t < u) :
    gate (f t) (slope f t u) ≤ slope (fun t => relu (f t)) t u
      ∧ slope (fun t => relu (f t)) t u ≤ gate (f u) (slope f t u) := by
  have width : 0 < u - t := by grind
  have scale (y : K) : gate y (slope f t u) = gate y (f u - f t) / (u - t) := by
    simp only [gate, slope]; grind
  rw [scale, scale]
  exact ⟨div_le_div (by grind [gate, relu]) width, div_le_div (by grind [gate, relu]) width⟩

theorem invariant_step {y s r s' r' : K} (before : r ≤ gate y s) (after : gate y s' ≤ r') :
    abs (r' - r) - (r' - r) ≤ abs (s' - s) - (s' - s) := by
  grind [gate, abs]

theorem walk_relu (f : K → K) (s r t : K) (rest : List K) (h : Increasing (t :: rest))
    (invariant : r ≤ gate (f t) s) :
    walk 0 (fun t => relu (f t)) r t rest + r ≤ walk 0 f s t rest + s := by
  induction rest generalizing s r t with
  | nil => simp only [walk]; grind [gate, abs]
  | cons u rest ih =>
    have ⟨step, later⟩ := increasing_cons h
    have ⟨lower, upper⟩ := chord_between_gates f step
    have here := invariant_step invariant lower
    have onward := ih _ _ u later upper
    simp only [walk]; grind

theorem variability_relu (f : K → K) {sample : List K} (h : Increasing sample) :
    variability (fun t => relu (f t)) sample ≤ variability f sample := by
  cases sample with
  | nil => simp only [variability_nil]; grind
  | cons t rest =>
    have := walk_relu f 0 0 t rest h (by grind [gate])
    simp only [variability_cons]; grind

end IVTheory
