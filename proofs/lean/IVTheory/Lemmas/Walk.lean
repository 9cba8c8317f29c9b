import IVTheory.Lemmas.Order

/-! `variability` as a walk along the sample, the form that list induction needs. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K]

/-- The variation still to come at the point `t`, when the last slope was `s`. -/
def walk (f : K → K) (s t : K) : List K → K
  | [] => abs s
  | u :: rest => abs (slope f t u - s) + walk f (slope f t u) u rest

theorem variation_eq_walk (f : K → K) (s t : K) (rest : List K) :
    variation (s :: (chordSlopes f (t :: rest) ++ [0])) = walk f s t rest := by
  induction rest generalizing s t with
  | nil => simp only [chordSlopes, List.nil_append, variation, walk]; grind [abs]
  | cons u rest ih => simp only [chordSlopes, List.cons_append, variation, walk, ih]

theorem variability_cons (f : K → K) (t : K) (rest : List K) :
    variability f (t :: rest) = walk f 0 t rest := variation_eq_walk f 0 t rest

theorem variability_nil (f : K → K) : variability f [] = 0 := by
  simp only [variability, chordSlopes, List.nil_append, variation]; grind [abs]

theorem increasing_cons {t u : K} {rest : List K} (h : Increasing (t :: u :: rest)) :
    t < u ∧ Increasing (u :: rest) := by
  have ⟨first, later⟩ := List.pairwise_cons.mp h
  exact ⟨first u List.mem_cons_self, later⟩

end IVTheory
