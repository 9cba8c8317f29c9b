import IVCore.Tracing
import IVTheory.Lemmas.Linear
import IVTheory.Lemmas.Relu

/-! `I` is the largest variability of a sample, so results on samples carry over to it. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {n : Nat}

theorem Pieces.V_nonneg (p : Pieces K) : 0 ≤ p.V := by
  rw [V_eq]
  induction p.kinks <;> simp only [total] <;> grind [abs_nonneg]

theorem walk_hinge (z s t : K) (rest : List K) (h : Increasing (t :: rest))
    (invariant : s ≤ gate (t - z) 1) : walk 1 (fun t => relu (t - z)) s t rest ≤ 1 - s := by
  induction rest generalizing s t with
  | nil => simp only [walk]; grind [gate, abs]
  | cons u rest ih =>
    have ⟨step, later⟩ := increasing_cons h
    have between := chord_between_gates (fun t => t - z) step
    rw [slope_eq (f := fun t => t - z) (s := 1) step (by grind)] at between
    have := ih _ u later between.2
    simp only [walk]; grind [abs]

theorem walk_hinges (c s t : K) (kinks : List (Kink K)) (rest : List K)
    (h : Increasing (t :: rest)) :
    walk (s + total (·.size) kinks) (fun t => c + s * t + hinges kinks t) s t rest
      ≤ total (fun k => abs k.size) kinks := by
  induction kinks with
  | nil =>
    simp only [total, hinges_nil]
    induction rest generalizing t with
    | nil => simp only [walk]; grind [abs]
    | cons u rest ih =>
      have ⟨step, later⟩ := increasing_cons h
      have := ih u later
      rw [walk, slope_eq (s := s) step (by grind)]; grind [abs]
  | cons k kinks ih =>
    have split := walk_combine k.size (fun t => relu (t - k.knot))
      (fun t => c + s * t + hinges kinks t) 1 (s + total (·.size) kinks) 0 s t rest
    have one := mul_le_mul_left (walk_hinge k.knot 0 t rest h (by grind [gate])) (abs_nonneg k.size)
    have same (t : K) : k.size * relu (t - k.knot) + (c + s * t + hinges kinks t)
        = c + s * t + hinges (k :: kinks) t := by rw [hinges_cons]; grind
    simp only [same, show k.size * 0 + s = s by grind, show k.size * 1 + (s + total (·.size) kinks)
      = s + (k.size + total (·.size) kinks) by grind] at split
    simp only [total]; grind

theorem walk_ends (f : K → K) (e s s' t : K) (rest : List K) :
    walk 0 f s t rest ≤ abs (s' - s) + walk e f s' t rest + abs e := by
  induction rest generalizing s s' t with
  | nil => simp only [walk]; grind [abs]
  | cons u rest ih => have := ih (slope f t u) (slope f t u) u; simp only [walk]; grind [abs]

theorem Pieces.variability_le (p : Pieces K) {sample : List K} (h : Increasing sample) :
    variability p.eval sample ≤ p.I := by
  rw [I_eq]
  cases sample with
  | nil => have := p.V_nonneg; rw [variability_nil]; grind [abs]
  | cons t rest =>
    have inner : walk p.lastSlope p.eval p.firstSlope t rest ≤ _ :=
      walk_hinges p.intercept p.firstSlope t p.kinks rest h
    have ends := walk_ends p.eval p.lastSlope 0 p.firstSlope t rest
    rw [show p.firstSlope - 0 = p.firstSlope by grind] at ends
    rw [variability_cons, V_eq]; grind

theorem walk_covering {f : K → K} (a c s t : K) (kinks : List (Kink K)) (rest : List K)
    (h : Increasing (t :: rest)) (ordered : InOrder kinks) (knots : ∀ k ∈ kinks, k.knot ∈ rest)
    (tail : ∃ b ∈ rest, ∀ k ∈ kinks, k.knot < b)
    (formula : ∀ x, t ≤ x → f x = c + s * x + hinges kinks x) :
    walk 0 f a t rest
      = abs (s - a) + total (fun k => abs k.size) kinks + abs (s + total (·.size) kinks) := by
  induction rest generalizing a c s t kinks with
  | nil => simp at tail
  | cons u rest ih =>
    have ⟨step, later⟩ := increasing_cons h
    have ahead (k) (mem : k ∈ kinks) : u ≤ k.knot := by
      have := (List.pairwise_cons.mp later).1 k.knot
      have := List.mem_cons.mp (knots k mem)
      grind
    have onward (x) (hx : u ≤ x) := formula x (by grind)
    have chord : slope f t u = s := slope_eq step <| by
      rw [formula t (Std.le_refl t), onward u (Std.le_refl u), hinges_before ahead,
        hinges_before fun k mem => Std.le_trans (Std.le_of_lt step) (ahead k mem)]
      grind
    have flat : abs (s - s) = 0 := by grind [abs]
    rw [walk, chord]
    match kinks, rest with
    | [], [] => simp only [walk, total]; grind
    | [], v :: _ =>
      rw [ih s c s u [] later ordered (by simp) ⟨v, by simp⟩ onward, flat]; grind
    | k :: kinks, rest =>
      have ⟨first, others⟩ := List.pairwise_cons.mp ordered
      have ⟨b, mem, beyond⟩ := tail
      have ⟨beyond_k, beyond_others⟩ := List.forall_mem_cons.mp beyond
      have ⟨knot_k, knot_others⟩ := List.forall_mem_cons.mp knots
      have near := ahead k List.mem_cons_self
      have b_later := List.mem_of_ne_of_mem (by grind) mem
      have others_later (k') (mem : k' ∈ kinks) : k'.knot ∈ rest :=
        List.mem_of_ne_of_mem (by have := first k' mem; grind) (knot_others k' mem)
      rcases List.mem_cons.mp knot_k with here | further
      · rw [ih s (c - k.size * u) (s + k.size) u kinks later others others_later
          ⟨b, b_later, beyond_others⟩ fun x hx => by
            rw [onward x hx, hinges_cons, show relu (x - k.knot) = x - u by grind [relu]]; grind]
        simp only [total, Semiring.add_assoc, show s + k.size - s = k.size by grind]
      · rw [ih s c s u _ later ordered (List.forall_mem_cons.mpr ⟨further, others_later⟩)
          ⟨b, b_later, beyond⟩ onward, flat]
        grind

theorem Pieces.variability_eq {p : Pieces K} (ordered : Increasing p.knots) {sample : List K}
    (h : Increasing sample) (covered : p.CoveredBy sample) : variability p.eval sample = p.I := by
  obtain ⟨a, a_mem, b, b_mem, apart, inside⟩ := covered
  cases sample with
  | nil => simp at a_mem
  | cons t rest =>
    have start : t ≤ a := by
      have := (List.pairwise_cons.mp h).1 a
      have := List.mem_cons.mp a_mem
      grind
    have inside (k) (mem : k ∈ p.kinks) := inside k.knot (List.mem_map_of_mem mem)
    rw [variability_cons, walk_covering 0 p.intercept p.firstSlope t p.kinks rest h
      (List.pairwise_map.mp ordered)
      (fun k mem => List.mem_of_ne_of_mem (by have := (inside k mem).2.1; grind) (inside k mem).1)
      ⟨b, List.mem_of_ne_of_mem (by grind) b_mem, fun k mem => (inside k mem).2.2⟩
      fun x _ => p.eval_eq x, I_eq, V_eq, lastSlope, show p.firstSlope - 0 = p.firstSlope by grind]

theorem Pieces.exists_sample {p : Pieces K} (ordered : Increasing p.knots) :
    ∃ sample, Increasing sample ∧ variability p.eval sample = p.I := by
  obtain ⟨a, b, apart, inside⟩ := exists_around p.knots
  have h : Increasing (a :: (p.knots ++ [b])) := by
    simp only [List.pairwise_cons, List.pairwise_append]
    refine ⟨by grind, ordered, by simp, by grind⟩
  exact ⟨_, h, variability_eq ordered h
    ⟨a, by simp, b, by simp, apart, fun z mem => ⟨by simp [mem], inside z mem⟩⟩⟩

theorem Pieces.Describes.I_le {p q : Pieces K} {f : K → K} (h : p.Describes f) (same : q.eval = f) :
    p.I ≤ q.I := by
  obtain ⟨sample, increasing, attained⟩ := exists_sample h.ordered
  rw [← attained, h.same, ← same]
  exact q.variability_le increasing

theorem Pieces.Describes.I_eq {p : Pieces K} {f : K → K} (h : p.Describes f) :
    IVTheory.I f = p.I := by
  have linear : PiecewiseLinear f := ⟨p, h⟩
  rw [IVTheory.I, dif_pos linear]
  exact Std.le_antisymm (linear.choose_spec.I_le h.same) (h.I_le linear.choose_spec.same)

namespace PiecewiseLinear
variable {f g : K → K}

theorem variability_le (h : PiecewiseLinear f) {sample : List K} (increasing : Increasing sample) :
    variability f sample ≤ I f := by
  obtain ⟨p, h⟩ := h
  rw [h.I_eq, ← h.same]
  exact p.variability_le increasing

theorem I_le (h : PiecewiseLinear f) {c : K}
    (bound : ∀ sample, Increasing sample → variability f sample ≤ c) : I f ≤ c := by
  obtain ⟨p, h⟩ := h
  obtain ⟨sample, increasing, attained⟩ := Pieces.exists_sample h.ordered
  rw [h.I_eq, ← attained, h.same]
  exact bound sample increasing

theorem I_nonneg (h : PiecewiseLinear f) : 0 ≤ I f := by
  simpa only [variability_nil] using h.variability_le List.Pairwise.nil

theorem of_pieces (p : Pieces K) (h : ∀ t, p.eval t = f t) : PiecewiseLinear f :=
  ⟨_, Pieces.tidy_describes h⟩

theorem rectify (h : PiecewiseLinear f) : PiecewiseLinear fun t => relu (f t) :=
  have ⟨p, h⟩ := h
  of_pieces p.rectify fun t => by rw [p.eval_rectify, h.same]

theorem compose (hg : PiecewiseLinear g) (hf : PiecewiseLinear f) :
    PiecewiseLinear fun t => g (f t) :=
  have ⟨p, hf⟩ := hf
  have ⟨q, hg⟩ := hg
  of_pieces (q.compose p) fun t => by rw [q.eval_compose, hf.same, hg.same]

theorem larger (hf : PiecewiseLinear f) (hg : PiecewiseLinear g) :
    PiecewiseLinear fun t => max (f t) (g t) :=
  have ⟨p, hf⟩ := hf
  have ⟨q, hg⟩ := hg
  of_pieces (.combine 1 (Pieces.combine (-1) p q).rectify p) fun t => by
    simp only [Pieces.eval_combine, Pieces.eval_rectify, hf.same, hg.same]; grind [relu, max]

theorem weighted (w : Vec K n) {f : Fin n → K → K} (h : ∀ i, PiecewiseLinear (f i)) :
    PiecewiseLinear fun t => sum fun i => w i * f i t :=
  of_pieces (.affine 0 w fun i => (h i).choose) fun t => by
    simp only [Pieces.eval_affine, (h _).choose_spec.same, Semiring.add_zero]

end PiecewiseLinear

theorem I_weighted_le (w : Vec K n) {f : Fin n → K → K} (h : ∀ i, PiecewiseLinear (f i)) :
    I (fun t => sum fun i => w i * f i t) ≤ sum fun i => abs (w i) * I (f i) :=
  (PiecewiseLinear.weighted w h).I_le fun sample increasing =>
    Std.le_trans (variability_sum w f sample) <| sum_le_sum fun i =>
      mul_le_mul_left ((h i).variability_le increasing) (abs_nonneg _)

theorem I_relu_le {f : K → K} (h : PiecewiseLinear f) : I (fun t => relu (f t)) ≤ I f :=
  h.rectify.I_le fun _ increasing =>
    Std.le_trans (variability_relu f increasing) (h.variability_le increasing)

/-- The slopes of the tails belong to the function, however its kinks are listed. -/
theorem Pieces.same_tails {p q : Pieces K} (same : p.eval = q.eval) :
    p.firstSlope = q.firstSlope ∧ p.lastSlope = q.lastSlope := by
  obtain ⟨a, b, _, inside⟩ := exists_around (p.knots ++ q.knots)
  have tails (r : Pieces K) (h : ∀ k ∈ r.kinks, a < k.knot ∧ k.knot < b) :
      r.eval a - r.eval (a - 1) = r.firstSlope ∧ r.eval (b + 1) - r.eval b = r.lastSlope := by
    simp only [eval_eq, lastSlope]
    generalize r.kinks = kinks at h
    induction kinks with
    | nil => simp only [hinges_nil, total]; grind
    | cons k rest ih =>
      have ⟨here, later⟩ := List.forall_mem_cons.mp h
      have := ih later
      have values : relu (a - k.knot) = 0 ∧ relu (a - 1 - k.knot) = 0
          ∧ relu (b + 1 - k.knot) = b + 1 - k.knot ∧ relu (b - k.knot) = b - k.knot := by
        clear h later ih inside this; grind [relu]
      simp only [hinges_cons, total, values]; grind
  have ⟨p_left, p_right⟩ := tails p fun k mem => inside _ (List.mem_append_left _ (List.mem_map_of_mem mem))
  have ⟨q_left, q_right⟩ := tails q fun k mem => inside _ (List.mem_append_right _ (List.mem_map_of_mem mem))
  rw [← p_left, ← p_right, same]
  exact ⟨q_left, q_right⟩

end IVTheory
