import IVCore.Sums
import IVTheory.Definitions.Variability

/-! `variability` as a walk along the sample, the form that list induction needs. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K]

/-- The variation still to come at the point `t`, from the slope `s` to the final slope `e`. -/
def walk (e : K) (f : K → K) (s t : K) : List K → K
  | [] => abs (s - e)
  | u :: rest => abs (slope f t u - s) + walk e f (slope f t u) u rest

theorem variation_eq_walk (f : K → K) (s t : K) (rest : List K) :
    variation (s :: (chordSlopes f (t :: rest) ++ [0])) = walk 0 f s t rest := by
  induction rest generalizing s t with
  | nil => simp only [chordSlopes, List.nil_append, variation, walk]; grind [abs]
  | cons u rest ih => simp only [chordSlopes, List.cons_append, variation, walk, ih]

theorem variability_cons (f : K → K) (t : K) (rest : List K) :
    variability f (t :: rest) = walk 0 f 0 t rest := variation_eq_walk f 0 t rest

theorem variability_nil (f : K → K) : variability f [] = 0 := by
  simp only [variability, chordSlopes, List.nil_append, variation]; grind [abs]

theorem increasing_cons {t u : K} {rest : List K} (h : Increasing (t :: u :: rest)) :
    t < u ∧ Increasing (u :: rest) := by
  have ⟨first, later⟩ := List.pairwise_cons.mp h
  exact ⟨first u List.mem_cons_self, later⟩

theorem Increasing.cons {t u : K} {rest : List K} (step : t < u) (later : Increasing (u :: rest)) :
    Increasing (t :: u :: rest) := by
  have := (List.pairwise_cons.mp later).1
  exact List.pairwise_cons.mpr ⟨by grind, later⟩

theorem slope_eq {f : K → K} {t u s : K} (h : t < u) (rise : f u - f t = s * (u - t)) :
    slope f t u = s := by
  have apart : u - t ≠ 0 := by grind
  rw [slope, rise]; grind

end IVTheory
