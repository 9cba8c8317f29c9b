import IVTheory.Lemmas.Composition
import IVTheory.Lemmas.Maximum
import IVTheory.Lemmas.ReluLoss

/-! What `I` is, and what each operation on functions does to it. -/

namespace IVTheory

variable {K : Type} [OrderedField K] {m n : Nat} {f g : K → K} {p : Pieces K}

theorem I_of_pieces (h : p.Describes f) : I f = p.I := h.I_eq

/-- So the theorems on networks never meet the value that `I` gives to other functions. -/
theorem restriction_is_piecewise_linear (net : Net K n m) (x d : Vec K n) (i : Fin m) :
    PiecewiseLinear (net.restrict x d i) := net.linear x d i

theorem sampling (h : p.Describes f) (sample : List K) (increasing : Increasing sample) :
    variability f sample ≤ I f ∧ (p.CoveredBy sample → variability f sample = I f) := by
  rw [h.I_eq, ← h.same]
  exact ⟨p.variability_le increasing, Pieces.variability_eq h.ordered increasing⟩

theorem lemma_4_4 (w : Vec K n) (f : Fin n → K → K) (h : ∀ i, PiecewiseLinear (f i)) :
    PiecewiseLinear (fun t => sum fun i => w i * f i t)
      ∧ I (fun t => sum fun i => w i * f i t) ≤ sum fun i => abs (w i) * I (f i) :=
  ⟨.weighted w h, I_weighted_le w h⟩

theorem lemma_4_7 (h : PiecewiseLinear f) :
    PiecewiseLinear (fun t => relu (f t)) ∧ I (fun t => relu (f t)) ≤ I f :=
  ⟨h.rectify, I_relu_le h⟩

theorem relu_loss (h : p.Describes f) : I f - I (fun t => relu (f t)) = 2 * p.hiddenDrops :=
  I_sub_I_relu h

theorem composition (hg : PiecewiseLinear g) (hf : PiecewiseLinear f) :
    PiecewiseLinear (fun t => g (f t)) ∧ I (fun t => g (f t)) ≤ I g * I f / 2 :=
  ⟨hg.compose hf, I_compose_le hg hf⟩

theorem maximum_ceiling (hf : PiecewiseLinear f) (hg : PiecewiseLinear g) :
    PiecewiseLinear (fun t => max (f t) (g t)) ∧ I (fun t => max (f t) (g t)) ≤ I f + I g := by
  refine ⟨hf.larger hg, (hf.larger hg).I_le fun sample increasing => ?_⟩
  have := variability_max f g increasing
  have := hf.variability_le increasing
  have := hg.variability_le increasing
  grind

end IVTheory
