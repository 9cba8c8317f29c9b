import IVTheory.Lemmas.Restriction

/-! `I` is twice the total drop, and ReLU keeps exactly the drops where the function is positive. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K]

open Classical in
/-- The total of `w` over those kinks whose knots are `among` some places. -/
noncomputable def totalAt (among : K → Prop) (w : Kink K → K) (kinks : List (Kink K)) : K :=
  total (fun k => if among k.knot then w k else 0) kinks

noncomputable def kinkAt (kinks : List (Kink K)) (z : K) : K := totalAt (· = z) (·.size) kinks

open Classical in
theorem totalAt_cons (among : K → Prop) (w : Kink K → K) (k : Kink K) (rest : List (Kink K)) :
    totalAt among w (k :: rest) = (if among k.knot then w k else 0) + totalAt among w rest := rfl

theorem totalAt_none {among : K → Prop} (w : Kink K → K) {kinks : List (Kink K)}
    (h : ∀ k ∈ kinks, ¬among k.knot) : totalAt among w kinks = 0 := by
  induction kinks with
  | nil => rfl
  | cons k rest ih =>
    have ⟨here, later⟩ := List.forall_mem_cons.mp h
    rw [totalAt_cons, if_neg here, ih later, Semiring.add_zero]

theorem totalAt_ordered (φ : K → K → K) (zero : ∀ z, φ z 0 = 0) {kinks : List (Kink K)}
    (h : InOrder kinks) (z : K) :
    totalAt (· = z) (fun k => φ k.knot k.size) kinks = φ z (kinkAt kinks z) := by
  induction kinks with
  | nil => exact (zero z).symm
  | cons k rest ih =>
    have ⟨first, later⟩ := List.pairwise_cons.mp h
    rw [kinkAt, totalAt_cons, totalAt_cons]
    by_cases here : k.knot = z
    · have alone (k') (mem : k' ∈ rest) : ¬k'.knot = z := by
        have := first k' mem; clear ih first zero h later; grind
      rw [if_pos here, if_pos here, totalAt_none (among := (· = z)) _ alone,
        totalAt_none (among := (· = z)) _ alone, Semiring.add_zero, Semiring.add_zero, here]
    · rw [if_neg here, if_neg here, AddCommMonoid.zero_add, AddCommMonoid.zero_add]
      exact ih later

theorem total_eq_of_totalAt {v w : Kink K → K} {A B : List (Kink K)}
    (h : ∀ z, totalAt (· = z) v A = totalAt (· = z) w B) : total v A = total w B := by
  have among (places : List K) : totalAt (· ∈ places) v A = totalAt (· ∈ places) w B := by
    induction places with
    | nil => rw [totalAt_none v (by simp), totalAt_none w (by simp)]
    | cons z places ih =>
      by_cases again : z ∈ places
      · rwa [show (· ∈ z :: places) = (· ∈ places) from funext fun y => by clear h ih; grind]
      have split (u : Kink K → K) (kinks : List (Kink K)) : totalAt (· ∈ z :: places) u kinks
          = totalAt (· = z) u kinks + totalAt (· ∈ places) u kinks := by
        clear h ih
        simp only [totalAt]
        induction kinks with
        | nil => exact (Semiring.add_zero _).symm
        | cons k rest ih => simp only [total, ih]; clear ih; grind
      rw [split, split, h, ih]
  have whole (u : Kink K → K) (kinks : List (Kink K)) (places : List K)
      (h : ∀ k ∈ kinks, k.knot ∈ places) : totalAt (· ∈ places) u kinks = total u kinks := by
    induction kinks with
    | nil => rfl
    | cons k rest ih =>
      have ⟨here, later⟩ := List.forall_mem_cons.mp h
      rw [totalAt_cons, if_pos here, ih later, total]
  rw [← whole v A _ fun _ mem => List.mem_map_of_mem (List.mem_append_left B mem), among,
    whole w B _ fun _ mem => List.mem_map_of_mem (List.mem_append_right A mem)]

/-- For all small enough positive numbers. -/
def Small (P : K → Prop) : Prop := ∃ δ, 0 < δ ∧ ∀ e, 0 < e → e ≤ δ → P e

theorem Small.and {P Q : K → Prop} (hP : Small P) (hQ : Small Q) : Small fun e => P e ∧ Q e := by
  obtain ⟨δ, positive, p⟩ := hP
  obtain ⟨δ', positive', q⟩ := hQ
  have bounds : 0 < min δ δ' ∧ min δ δ' ≤ δ ∧ min δ δ' ≤ δ' := by clear p q; grind [min]
  exact ⟨_, bounds.1, fun e low high =>
    ⟨p e low (Std.le_trans high bounds.2.1), q e low (Std.le_trans high bounds.2.2)⟩⟩

theorem Pieces.bend (p : Pieces K) (z : K) :
    Small fun e => p.eval (z + e) + p.eval (z - e) - 2 * p.eval z = e * kinkAt p.kinks z := by
  simp only [eval_eq]
  induction p.kinks with
  | nil => exact ⟨1, by grind, fun e _ _ => by simp only [hinges_nil, kinkAt, totalAt, total]; grind⟩
  | cons k rest ih =>
    open Classical in
    have one : Small fun e => relu (z + e - k.knot)
        = 2 * relu (z - k.knot) - relu (z - e - k.knot) + if k.knot = z then e else 0 := by
      clear ih
      by_cases here : k.knot = z
      · exact ⟨1, by grind, fun e _ _ => by grind [relu]⟩
      · exact ⟨abs (z - k.knot), by grind [abs], fun e _ _ => by grind [relu, abs]⟩
    obtain ⟨δ, positive, both⟩ := one.and ih
    refine ⟨δ, positive, fun e low high => ?_⟩
    have ⟨hinge, others⟩ := both e low high
    simp only [hinges_cons, kinkAt, totalAt, total, hinge] at others ⊢
    clear both one ih hinge
    split <;> grind

theorem Pieces.stays_positive (p : Pieces K) {z : K} (h : 0 < p.eval z) :
    Small fun e => 0 ≤ p.eval (z + e) ∧ 0 ≤ p.eval (z - e) := by
  have nonneg : 0 ≤ p.I := variability_nil p.eval ▸ p.variability_le List.Pairwise.nil
  have change {t u : K} (apart : t < u) : abs (p.eval u - p.eval t) ≤ (u - t) * (p.I + 1) := by
    have chord := p.variability_le (sample := [t, u]) (by simpa using apart)
    simp only [variability_cons, walk] at chord
    rw [show p.eval u - p.eval t = (u - t) * slope p.eval t u by
      have : u - t ≠ 0 := (by grind); rw [slope]; clear chord; grind, abs_mul,
      show abs (u - t) = u - t by clear chord; grind [abs]]
    exact mul_le_mul_left (by grind [abs]) (by clear chord; grind)
  have steep : 0 < p.I + 1 := by clear change; grind
  refine ⟨p.eval z * (p.I + 1)⁻¹, OrderedRing.mul_pos h (Field.IsOrdered.inv_pos_iff.mpr steep),
    fun e low high => ?_⟩
  have reach := (Field.IsOrdered.le_mul_inv_iff_mul_le _ _ steep).mp high
  have right := change (t := z) (u := z + e) (by clear change high reach; grind)
  have left := change (t := z - e) (u := z) (by clear change high reach right; grind)
  clear change high; grind [abs]

theorem drop_rectified {p q : Pieces K} (same : ∀ t, q.eval t = relu (p.eval t)) (z : K) :
    relu (-kinkAt q.kinks z) = if p.eval z ≤ 0 then 0 else relu (-kinkAt p.kinks z) := by
  split
  · obtain ⟨e, positive, all⟩ := q.bend z
    have bend := all e positive (Std.le_refl e)
    clear all
    simp only [same] at bend
    have rises : 0 ≤ kinkAt q.kinks z := le_of_mul_le_mul positive <| by
      rw [← bend]; clear same bend; grind [relu]
    clear same bend; grind [relu]
  · have above : 0 < p.eval z := by clear same; grind
    obtain ⟨e, positive, all⟩ := (q.bend z).and ((p.bend z).and (p.stays_positive above))
    have ⟨after, before, right, left⟩ := all e positive (Std.le_refl e)
    rw [same, same, same, relu, relu, relu, if_pos right, if_pos left, if_pos (Std.le_of_lt above),
      before] at after
    rw [Std.le_antisymm (le_of_mul_le_mul positive (Std.le_of_eq after))
      (le_of_mul_le_mul positive (Std.le_of_eq after.symm))]

theorem tails_rectified {p q : Pieces K} (ordered : InOrder p.kinks)
    (same : ∀ t, q.eval t = relu (p.eval t)) :
    q.firstSlope = -relu (-p.firstSlope) ∧ q.lastSlope = relu p.lastSlope := by
  have turn (kinks : List (Kink K)) (c s : K) :
      total (·.size) (reluKinks c s kinks) = relu (s + total (·.size) kinks) - relu s := by
    clear same
    have mapped (φ : Kink K → Kink K) (w : K) (h : ∀ k, (φ k).size = w * k.size) (kinks : List (Kink K)) :
        total (·.size) (kinks.map φ) = w * total (·.size) kinks := by
      induction kinks <;> simp only [List.map, total, h] <;> clear h <;> grind
    induction kinks generalizing c s with
    | nil => simp only [reluKinks, total]; clear mapped; grind
    | cons k rest ih =>
      have old := (Pieces.measures_reluLine c s).2.1
      have new := (Pieces.measures_reluLine (c - k.size * k.knot) (s + k.size)).2.1
      rw [reluKinks, total_append, ih, Pieces.after, total,
        mapped (fun k' => ⟨max k'.knot k.knot, k'.size⟩) 1 fun _ => (Semiring.one_mul _).symm]
      simp only [Pieces.combine, total_append, total, Semiring.add_assoc s, Pieces.lastSlope] at old new ⊢
      rw [mapped (fun k => ⟨k.knot, -1 * k.size⟩) (-1) fun _ => rfl]
      clear ih mapped; grind
  let start := Pieces.reluLine p.intercept p.firstSlope
  have ⟨first, last⟩ := Pieces.same_tails (p := q)
    (q := { start with kinks := start.kinks ++ reluKinks p.intercept p.firstSlope p.kinks }) <|
    funext fun t => by
      have line : start.eval t = _ := Pieces.eval_reluLine p.intercept p.firstSlope t
      rw [same]
      simp only [Pieces.eval_eq, hinges_append, hinges_reluKinks _ _ _ ordered] at line ⊢
      clear same turn; grind
  have ⟨start_first, start_last, _⟩ := Pieces.measures_reluLine p.intercept p.firstSlope
  refine ⟨first.trans start_first, last.trans ?_⟩
  have start_last : start.lastSlope = _ := start_last
  simp only [Pieces.lastSlope, total_append, turn] at start_last ⊢
  clear same turn first last; grind

theorem Pieces.I_eq_drops (p : Pieces K) :
    p.I = 2 * (relu (-p.firstSlope) + total (fun k => relu (-k.size)) p.kinks + relu p.lastSlope) :=
  by
  have sizes : total (fun k => abs k.size) p.kinks
      = total (·.size) p.kinks + 2 * total (fun k => relu (-k.size)) p.kinks := by
    induction p.kinks <;> simp only [total] <;> grind [abs, relu]
  rw [I_eq, V_eq, sizes, lastSlope]; clear sizes; grind [abs, relu]

theorem I_sub_I_relu {p : Pieces K} {f : K → K} (describes : p.Describes f) :
    I f - I (fun t => relu (f t)) = 2 * p.hiddenDrops := by
  obtain ⟨q, rectified⟩ := PiecewiseLinear.rectify ⟨p, describes⟩
  have same (t) : q.eval t = relu (p.eval t) := by rw [rectified.same, describes.same]
  have ordered : InOrder p.kinks := List.pairwise_map.mp describes.ordered
  have flat : relu (-0 : K) = 0 := by clear same; grind [relu]
  have kept : total (fun k => relu (-k.size)) q.kinks
      = total (fun k => if p.eval k.knot ≤ 0 then 0 else relu (-k.size)) p.kinks :=
    total_eq_of_totalAt fun z => by
      rw [totalAt_ordered (fun _ size => relu (-size)) (fun _ => flat)
          (List.pairwise_map.mp rectified.ordered),
        totalAt_ordered (fun z size => if p.eval z ≤ 0 then 0 else relu (-size))
          (fun _ => by rw [flat, ite_self]) ordered, drop_rectified same]
  have split : total (fun k => relu (-k.size)) p.kinks = p.hiddenDrops
      + total (fun k => if p.eval k.knot ≤ 0 then 0 else relu (-k.size)) p.kinks := by
    clear same kept ordered
    rw [Pieces.hiddenDrops]
    induction p.kinks <;> simp only [total] <;> grind
  have ⟨first, last⟩ := tails_rectified ordered same
  rw [describes.I_eq, rectified.I_eq, Pieces.I_eq_drops, Pieces.I_eq_drops, first, last, kept, split]
  clear same kept split first last; grind [relu]

end IVTheory
