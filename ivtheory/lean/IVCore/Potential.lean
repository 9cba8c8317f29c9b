import IVCore.Certificate
import IVCore.Stretches

/-! Lemmas: a certificate that passes the check proves its inequality, for all functions. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {α : Type}

theorem total_add {f g h : α → K} {items : List α} (same : ∀ a ∈ items, h a = f a + g a) :
    total h items = total f items + total g items := by
  induction items <;> simp only [total, List.forall_mem_cons] at * <;> grind

theorem total_congr {f g : α → K} {items : List α} (same : ∀ a ∈ items, f a = g a) :
    total f items = total g items := by
  induction items <;> simp only [total, List.forall_mem_cons] at * <;> grind

section
variable {cuts : List K} {curve : List (Pieces K)} {walls : List Form} {a b : K}

/-- The stretch after `a` lies in the cell with these walls. -/
def Runs (cuts : List K) (curve : List (Pieces K)) (a : K) (walls : List Form) : Prop :=
  ∀ t, Stretch cuts a t → Satisfies (position curve t) walls

variable (bends : ∀ p ∈ curve, p.BendsAt cuts)
include bends

theorem Runs.slopes {terms : List Term} {cell : Cell} {pieces : Term → Pieces K}
    (runs : Runs cuts curve a walls) (fits : cell.fits terms walls)
    (bent : ∀ e ∈ terms, (pieces e).BendsAt cuts)
    (same : ∀ e t, (pieces e).eval t = e.expression.eval (curve.map (·.eval t))) :
    cell.gradients.map (inner · (velocity curve a)) = terms.map fun e => (pieces e).slopeAfter a := by
  refine each_map fits fun e mem g checked => ?_
  have ⟨φ, found, gradient⟩ := (Option.any_eq_true _ _).mp checked
  have affine (t) (h : Stretch cuts a t) : (pieces e).eval t = inner φ (position curve t) :=
    (same e t).trans <| Expression.eval_form (h := found) fun ψ known =>
      have ⟨_, _, checked⟩ := List.any_eq_true.mp known
      (runs t h).follows checked
  have ⟨b, after, h⟩ := Stretch.onward cuts a
  have rise := (bent e mem).eval h
  rw [affine b h, affine a (.self _ _), inner_position bends h] at rise
  have gradient := inner_vanishes gradient (velocity curve a)
  rw [inner_minus] at gradient
  have apart : b - a ≠ 0 := by clear affine same bent bends rise; grind
  clear affine same bent bends after checked found; grind

theorem Runs.first (runs : Runs cuts curve a walls) (before : ∀ z ∈ cuts, a < z) :
    Satisfies (velocity curve a) (outward walls) := by
  refine List.forall_mem_map.mpr fun φ mem => nonneg_of_ray (c := inner φ (position curve a)) fun d far => ?_
  have h : Stretch cuts a (a - d) := fun z mem => by have := before z mem; clear bends before; grind
  have := runs _ h φ mem
  rw [inner_position bends h] at this
  rw [inner_negative]; clear bends before; grind

theorem Runs.last (runs : Runs cuts curve a walls) (after : ∀ z ∈ cuts, z < a) :
    Satisfies (velocity curve a) (inward walls) := by
  refine List.forall_mem_map.mpr fun φ mem => nonneg_of_ray (c := inner φ (position curve a)) fun d far => ?_
  have h : Stretch cuts a (a + d) := fun z mem => by have := after z mem; clear bends after; grind
  have := runs _ h φ mem
  rw [inner_position bends h] at this
  clear bends after; grind

omit bends in
theorem areTight_sound {both : List Form} {tight : List (Form × List Rat)} {x : List K}
    (checked : areTight walls both tight) (inside : Satisfies x both) :
    ∀ φ ∈ tight.map (·.1), φ ∈ walls ∧ 0 ≤ -inner φ x := by
  refine List.forall_mem_map.mpr fun wall mem => ?_
  have ⟨among, checked⟩ := Bool.and_eq_true_iff.mp (List.all_eq_true.mp checked wall mem)
  exact ⟨List.contains_iff_mem.mp among, inner_negative _ x ▸ inside.follows checked⟩

theorem Runs.step {terms : List α} {w : α → Rat} {s s' : α → K} {c c' : List Form × Cell}
    {meeting : Meeting} (runs : Runs cuts curve a c.1) (runs' : Runs cuts curve b c'.1)
    (order : a < b) (h : Stretch cuts a b) (checked : meeting.check (terms.map w) c c')
    (slopes : c.2.gradients.map (inner · (velocity curve a)) = terms.map s)
    (slopes' : c'.2.gradients.map (inner · (velocity curve b)) = terms.map s') :
    c'.2.value (velocity curve b)
      ≤ c.2.value (velocity curve a) + total (fun e => ofRat (w e) * abs (s' e - s e)) terms := by
  have both := (runs b h).append (runs' b (.self _ _))
  cases meeting with
  | apart multipliers =>
    have := both.follows checked
    simp only [position, inner, ofRat_neg, ofRat_one] at this
    exact absurd this (by clear bends slopes slopes' checked this; grind)
  | within tight tight' steps =>
    simp only [Meeting.check, Bool.and_eq_true] at checked
    refine crossing_sound checked.2 (List.forall_mem_map.mpr fun φ mem => ?_)
      (List.forall_mem_map.mpr fun φ mem => ?_) slopes slopes' <;> clear slopes slopes'
    · have ⟨among, on⟩ := areTight_sound checked.1.1 both φ mem
      have inside := runs a (.self _ _) φ among
      rw [inner_position bends h] at on
      clear bends checked mem
      exact nonneg_of_mul (d := b - a) (by clear on; grind) (by rw [inner_negative]; grind)
    · have ⟨among, on⟩ := areTight_sound checked.1.2 both φ mem
      have ⟨t, after, h'⟩ := Stretch.onward cuts b
      have inside := runs' t h' φ among
      rw [inner_position bends h'] at inside
      clear bends checked mem
      exact nonneg_of_mul (d := t - b) (by clear inside; grind) (by grind)

end

/-- There are cuts at which the given functions bend, and between which the curve keeps to a cell. -/
theorem exists_cuts (curve others : List (Pieces K)) (cells : Split α) :
    ∃ cuts, (∀ p ∈ curve, p.BendsAt cuts) ∧ (∀ p ∈ others, p.BendsAt cuts)
      ∧ ∀ a, ∃ c ∈ cells.leaves [[1]], Runs cuts curve a c.1 := by
  let rectified (φ : Form) := (exists_relu_inner curve φ).choose
  obtain ⟨cuts, bends⟩ :
      ∃ cuts, ∀ p ∈ curve ++ (others ++ cells.forms.map rectified), p.BendsAt cuts :=
    ⟨List.flatMap Pieces.knots _, fun p mem k kink =>
      List.mem_flatMap.mpr ⟨p, mem, List.mem_map_of_mem kink⟩⟩
  simp only [List.forall_mem_append, List.forall_mem_map] at bends
  refine ⟨cuts, bends.1, bends.2.1, fun a => ?_⟩
  have ⟨c, mem, inside⟩ := cells.covers (walls := [[1]])
    (fun φ => ∀ t, Stretch cuts a t → 0 ≤ inner φ (position curve t))
    (List.forall_mem_singleton.mpr fun t _ => by
      simp only [position, inner, ofRat_one]; clear bends; grind)
    fun φ mem => by
      simp only [inner_negative]
      exact Stretch.one_side (fun t h => inner_position bends.1 h φ) fun t h =>
        ((exists_relu_inner curve φ).choose_spec t).symm.trans ((bends.2.2 φ mem).eval h)
  exact ⟨c, mem, fun t h φ wall => inside φ wall t h⟩

theorem telescoping {terms : List Term} {cells : Split Cell} {evidence : List Steps}
    (checked : checks terms cells evidence) (curve : List (Pieces K)) (pieces : Term → Pieces K)
    (describes : ∀ e, (pieces e).Describes fun t => e.expression.eval (curve.map (·.eval t))) :
    0 ≤ total (fun e => ofRat e.endWeight * abs (pieces e).firstSlope
      + ofRat e.weight.value * (pieces e).V + ofRat e.endWeight * abs (pieces e).lastSlope) terms := by
  have ⟨cuts, bends, bent, located⟩ := exists_cuts curve (terms.map pieces) cells
  have bent := List.forall_mem_map.mp bent
  have ⟨low, high, order, around⟩ := exists_around cuts
  have passed (c) (mem : c ∈ cells.leaves [[1]]) := each_mem checked mem
  simp only [Bool.and_eq_true] at passed
  have slopes {a c} (mem : c ∈ cells.leaves [[1]]) (runs : Runs cuts curve a c.1) :=
    runs.slopes bends (passed c mem).choose_spec.1.1.1 bent fun e => congrFun (describes e).same
  have still : (Cell.rest terms).gradients.map (inner · ([] : List K)) = terms.map fun _ => 0 := by
    simp only [Cell.rest, List.map_map, Function.comp_def, inner]
  have idle : (Cell.rest terms).value ([] : List K) = 0 := inner_nil _
  let paid (a : K) := total (fun e => ofRat e.endWeight * abs (pieces e).firstSlope
    + ofRat e.weight.value * upTo abs a (pieces e).kinks) terms
  have ⟨c, mem, runs, covered⟩ := Stretch.induction (cuts := cuts)
    (fun a => ∃ c ∈ cells.leaves [[1]], Runs cuts curve a c.1 ∧ c.2.value (velocity curve a) ≤ paid a)
    (fun a b order h ⟨c, mem, runs, covered⟩ => by
      have ⟨c', mem', runs'⟩ := located b
      have ⟨_, meeting⟩ := each_mem (passed c mem).choose_spec.2 mem'
      refine ⟨c', mem', runs', Std.le_trans
        (runs.step bends runs' order h meeting (slopes mem runs) (slopes mem' runs')) ?_⟩
      refine Std.le_trans (OrderedAdd.add_le_left covered _) (Std.le_of_eq (total_add fun e mem => ?_).symm)
      rw [(bent e mem).spent (List.pairwise_map.mp (describes e).ordered) order h,
        Semiring.left_distrib, Semiring.add_assoc])
    order (by
      have ⟨c, mem, runs⟩ := located low
      have h := crossing_sound (passed c mem).choose_spec.1.1.2 (v := []) nofun
        (runs.first bends fun z mem => (around z mem).1) still (slopes mem runs)
      rw [idle, AddCommMonoid.zero_add] at h
      refine ⟨c, mem, runs, Std.le_trans h (Std.le_of_eq (total_congr fun e mem => ?_))⟩
      simp only [Pieces.slopeAfter, upTo_before _ fun k kink => (around _ (bent e mem k kink)).1,
        Semiring.mul_zero, Semiring.add_zero, Ring.sub_eq_add_neg, AddCommGroup.neg_zero])
  have h := crossing_sound (passed c mem).choose_spec.1.2 (v' := [])
    (runs.last bends fun z mem => (around z mem).2) nofun (slopes mem runs) still
  rw [idle] at h
  refine Std.le_trans h <| Std.le_trans (OrderedAdd.add_le_left covered _) <|
    Std.le_of_eq (total_add fun e mem => ?_).symm
  simp only [Pieces.slopeAfter, upTo_after _ fun k kink => (around _ (bent e mem k kink)).2,
    Pieces.V_eq, Pieces.lastSlope, id, abs_zero_sub]

noncomputable def Term.eval (functions : List (K → K)) (term : Term) : K :=
  term.weight.eval * match term.measure with
    | .I => I fun t => term.expression.eval (functions.map (· t))
    | .V => V fun t => term.expression.eval (functions.map (· t))

/-- The method is sound. -/
theorem certified {terms : List Term} {cells : Split Cell} {evidence : List Steps}
    (checked : checks terms cells evidence) (functions : List (K → K))
    (linear : ∀ f ∈ functions, PiecewiseLinear f) : 0 ≤ total (Term.eval functions) terms := by
  obtain ⟨curve, rfl⟩ : ∃ curve : List (Pieces K), functions = curve.map (·.eval) := by
    induction functions with
    | nil => exact ⟨[], rfl⟩
    | cons f others ih =>
      have ⟨⟨p, h⟩, later⟩ := List.forall_mem_cons.mp linear
      have ⟨curve, same⟩ := ih later
      exact ⟨p :: curve, by rw [List.map, h.same, same]⟩
  have linear (e : Term) : PiecewiseLinear fun t => e.expression.eval (curve.map (·.eval t)) :=
    ⟨_, Pieces.tidy_describes (e.expression.traced curve).choose_spec⟩
  refine Std.le_trans (telescoping checked curve _ fun e => (linear e).choose_spec)
    (Std.le_of_eq (total_congr fun e _ => ?_))
  simp only [Term.eval, Term.endWeight, List.map_map, Function.comp_def]
  rw [I, V, dif_pos (linear e), dif_pos (linear e)]
  cases e.measure <;> simp only [Numeral.ofRat_value, ofRat_zero, Pieces.I_eq, Semiring.left_distrib,
    Semiring.zero_mul, Semiring.add_zero, AddCommMonoid.zero_add]

end IVTheory
