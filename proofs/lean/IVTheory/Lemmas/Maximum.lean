import IVTheory.Lemmas.Relu

/-! The walk of Lemma 4.7 for `max f g = g + relu (f - g)`, with last slopes `s`, `q` and `r`. -/

namespace IVTheory

variable {K : Type} [OrderedField K]

theorem slope_max_between (f g : K → K) {t u : K} (h : t < u) :
    let r := slope (fun t => max (f t) (g t)) t u - slope g t u
    gate (f t - g t) (slope f t u - slope g t u) ≤ r
      ∧ r ≤ gate (f u - g u) (slope f t u - slope g t u) := by
  have split (x y : K) : max x y = y + relu (x - y) := by grind [max, relu]
  have difference : slope f t u - slope g t u = slope (fun t => f t - g t) t u := by
    simp only [slope]; grind
  have excess : slope (fun t => max (f t) (g t)) t u - slope g t u
      = slope (fun t => relu (f t - g t)) t u := by
    simp only [slope, split]; grind
  simpa only [difference, excess] using chord_between_gates (fun t => f t - g t) h

theorem maximum_step {y s q r s' q' r' : K} (before : r - q ≤ gate y (s - q))
    (after : gate y (s' - q') ≤ r' - q') :
    abs (r' - r) - (r' - r) ≤ abs (s' - s) - (s' - s) + (abs (q' - q) - (q' - q)) := by
  grind [gate, abs]

theorem walk_max (f g : K → K) (s q r t : K) (rest : List K) (h : Increasing (t :: rest))
    (invariant : r - q ≤ gate (f t - g t) (s - q)) :
    walk 0 (fun t => max (f t) (g t)) r t rest + r
      ≤ walk 0 f s t rest + s + (walk 0 g q t rest + q) := by
  induction rest generalizing s q r t with
  | nil => simp only [walk]; grind [gate, abs]
  | cons u rest ih =>
    have ⟨step, later⟩ := increasing_cons h
    have ⟨lower, upper⟩ := slope_max_between f g step
    have here := maximum_step invariant lower
    have onward := ih _ _ _ u later upper
    simp only [walk]; grind

theorem variability_max (f g : K → K) {sample : List K} (h : Increasing sample) :
    variability (fun t => max (f t) (g t)) sample
      ≤ variability f sample + variability g sample := by
  cases sample with
  | nil => simp only [variability_nil]; grind
  | cons t rest =>
    have := walk_max f g 0 0 0 t rest h (by grind [gate])
    simp only [variability_cons]; grind

end IVTheory
