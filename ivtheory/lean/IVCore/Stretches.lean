import IVCore.Arithmetic
import IVCore.Forms

/-! Lemmas: finitely many cuts divide the line into stretches, on which a curve is straight. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {cuts : List K} {a b t : K}

/-- `t` lies in the closed stretch that holds the points just after `a`. -/
def Stretch (cuts : List K) (a t : K) : Prop := ∀ z ∈ cuts, (z ≤ a → z ≤ t) ∧ (a < z → t ≤ z)

theorem Stretch.self (cuts : List K) (a : K) : Stretch cuts a a := fun _ _ => by grind

theorem Stretch.onward (cuts : List K) (a : K) : ∃ b, a < b ∧ Stretch cuts a b := by
  induction cuts with
  | nil => exact ⟨a + 1, by grind, nofun⟩
  | cons z cuts ih =>
    obtain ⟨b, after, h⟩ := ih
    by_cases between : a < z ∧ z < b
    · exact ⟨z, between.1, List.forall_mem_cons.mpr ⟨by grind, fun y mem => by have := h y mem; grind⟩⟩
    · exact ⟨b, after, List.forall_mem_cons.mpr ⟨by grind, h⟩⟩

/-- What passes from the start of each stretch to its end passes along the whole line. -/
theorem Stretch.induction (Q : K → Prop) (step : ∀ a b, a < b → Stretch cuts a b → Q a → Q b)
    (order : a < b) (start : Q a) : Q b := by
  induction cuts with
  | nil => exact step a b order nofun start
  | cons z cuts ih =>
    refine ih fun a b order h start => ?_
    have part (c d : K) (inside : a ≤ c ∧ c < d ∧ d ≤ b ∧ (z ≤ c ∨ d ≤ z)) : Q c → Q d :=
      step c d inside.2.1 <| List.forall_mem_cons.mpr
        ⟨by clear step ih; grind, fun y mem => by have := h y mem; clear step ih; grind⟩
    clear step ih
    by_cases between : a < z ∧ z < b
    · exact part z b (by clear part; grind) (part a z (by clear part; grind) start)
    · exact part a b (by clear part; grind) start

/-- The sum of `g` over the sizes of the kinks up to `a`. -/
def upTo (g : K → K) (a : K) (kinks : List (Kink K)) : K :=
  total (fun k => if k.knot ≤ a then g k.size else 0) kinks

theorem upTo_before (g : K → K) {kinks : List (Kink K)} (h : ∀ k ∈ kinks, a < k.knot) :
    upTo g a kinks = 0 := by
  induction kinks <;> simp only [upTo, total, List.forall_mem_cons] at * <;> grind

theorem upTo_after (g : K → K) {kinks : List (Kink K)} (h : ∀ k ∈ kinks, k.knot < a) :
    upTo g a kinks = total (fun k => g k.size) kinks := by
  induction kinks <;> simp only [upTo, total, List.forall_mem_cons] at * <;> grind

def Pieces.slopeAfter (p : Pieces K) (a : K) : K := p.firstSlope + upTo id a p.kinks

def Pieces.BendsAt (p : Pieces K) (cuts : List K) : Prop := ∀ k ∈ p.kinks, k.knot ∈ cuts

theorem Pieces.BendsAt.eval {p : Pieces K} (bends : p.BendsAt cuts) (h : Stretch cuts a t) :
    p.eval t = p.eval a + (t - a) * p.slopeAfter a := by
  have (kinks : List (Kink K)) (bends : ∀ k ∈ kinks, k.knot ∈ cuts) :
      hinges kinks t = hinges kinks a + (t - a) * upTo id a kinks := by
    induction kinks with
    | nil => simp only [hinges_nil, upTo, total]; grind
    | cons k rest ih =>
      have ⟨here, later⟩ := List.forall_mem_cons.mp bends
      have side := h _ here
      simp only [hinges_cons, ih later, upTo, total, id]
      clear ih later bends
      split
      · rw [show relu (t - k.knot) = t - k.knot by grind [relu],
          show relu (a - k.knot) = a - k.knot by grind [relu]]; grind
      · rw [show relu (t - k.knot) = 0 by grind [relu],
          show relu (a - k.knot) = 0 by grind [relu]]; grind
  simp only [eval_eq, this _ bends, slopeAfter]; clear this; grind

theorem Pieces.BendsAt.spent {p : Pieces K} (bends : p.BendsAt cuts) (ordered : InOrder p.kinks)
    (order : a < b) (h : Stretch cuts a b) :
    upTo abs b p.kinks = upTo abs a p.kinks + abs (p.slopeAfter b - p.slopeAfter a) := by
  rw [show p.slopeAfter b - p.slopeAfter a = upTo id b p.kinks - upTo id a p.kinks by
    simp only [slopeAfter]; grind]
  unfold BendsAt at bends
  generalize p.kinks = kinks at bends ordered
  induction kinks with
  | nil => simp only [upTo, total]; grind [abs]
  | cons k rest ih =>
    have ⟨here, later⟩ := List.forall_mem_cons.mp bends
    have ⟨first, others⟩ := List.pairwise_cons.mp ordered
    have side := h _ here
    have unfolded (g : K → K) (c : K) :
      upTo g c (k :: rest) = (if k.knot ≤ c then g k.size else 0) + upTo g c rest := rfl
    have ih := ih later others
    simp only [unfolded, id]
    clear unfolded later bends ordered others
    by_cases passed : k.knot ≤ a
    · simp only [if_pos passed, if_pos (show k.knot ≤ b by grind), ih]; clear ih first; grind [abs]
    · have none (g : K → K) (c : K) (h : c ≤ b) : upTo g c rest = 0 :=
        upTo_before g fun k' mem => by have := first k' mem; clear ih; grind
      simp only [none _ a (Std.le_of_lt order), none _ b (Std.le_refl b)]
      clear ih first none; grind [abs]

/-- Where a curve is. The 1 in front lets a form have a constant term. -/
def position (curve : List (Pieces K)) (t : K) : List K := 1 :: curve.map (·.eval t)

def velocity (curve : List (Pieces K)) (a : K) : List K := curve.map (·.slopeAfter a)

theorem inner_position {curve : List (Pieces K)} (bends : ∀ p ∈ curve, p.BendsAt cuts)
    (h : Stretch cuts a t) (φ : Form) :
    inner φ (position curve t) = inner φ (position curve a) + (t - a) * inner φ.tail (velocity curve a) := by
  have (ψ : Form) : inner ψ (curve.map (·.eval t))
      = inner ψ (curve.map (·.eval a)) + (t - a) * inner ψ (velocity curve a) := by
    induction curve generalizing ψ with
    | nil => simp only [velocity, List.map, inner]; grind
    | cons p curve ih =>
      have ⟨here, others⟩ := List.forall_mem_cons.mp bends
      simp only [velocity, List.map, inner_cons, ih others, here.eval h]; clear ih; grind
  simp only [position, inner_cons, this]; clear this; grind

theorem exists_relu_inner (curve : List (Pieces K)) (φ : Form) :
    ∃ p : Pieces K, ∀ t, p.eval t = relu (inner φ (position curve t)) := by
  have (ψ : Form) : ∃ p : Pieces K, ∀ t, p.eval t = inner ψ (curve.map (·.eval t)) := by
    induction curve generalizing ψ with
    | nil => exact ⟨.line 0 0, fun t => by simp only [Pieces.eval_line, List.map, inner]; grind⟩
    | cons p curve ih =>
      have ⟨q, h⟩ := ih ψ.tail
      exact ⟨.combine (ofRat (ψ.headD 0)) p q, fun t => by
        simp only [Pieces.eval_combine, h, List.map, inner_cons]⟩
  have ⟨p, h⟩ := this φ.tail
  refine ⟨(Pieces.combine 1 (.line (ofRat (φ.headD 0)) 0) p).rectify, fun t => ?_⟩
  simp only [Pieces.eval_rectify, Pieces.eval_combine, Pieces.eval_line, h, position, inner_cons]
  congr 1; clear this h; grind

/-- A straight function whose ReLU is straight too does not change sign. -/
theorem Stretch.one_side {f : K → K} {c s c' s' : K}
    (straight : ∀ t, Stretch cuts a t → f t = c + (t - a) * s)
    (rectified : ∀ t, Stretch cuts a t → relu (f t) = c' + (t - a) * s') :
    (∀ t, Stretch cuts a t → 0 ≤ -f t) ∨ ∀ t, Stretch cuts a t → 0 ≤ f t := by
  refine Classical.or_iff_not_imp_right.mpr fun crosses t ht => ?_
  have ⟨u, hu⟩ := Classical.not_forall.mp crosses
  have ⟨hu, below⟩ := Classical.not_imp.mp hu
  obtain ⟨m, middle⟩ : ∃ m, 2 * m = t + u := ⟨(t + u) / 2, by clear straight rectified crosses; grind⟩
  have hm : Stretch cuts a m := fun z mem => by
    have := ht z mem; have := hu z mem; clear straight rectified crosses; grind
  have mean : 2 * f m = f t + f u := by
    rw [straight m hm, straight t ht, straight u hu]; clear straight rectified crosses; grind
  have mean' : 2 * relu (f m) = relu (f t) + relu (f u) := by
    rw [rectified m hm, rectified t ht, rectified u hu]; clear straight rectified crosses; grind
  clear straight rectified crosses; grind [relu]

theorem nonneg_of_mul {d s : K} (positive : 0 < d) (h : 0 ≤ d * s) : 0 ≤ s :=
  le_of_mul_le_mul positive (by rwa [Semiring.mul_zero])

/-- A line that stays at least 0 for ever does not fall. -/
theorem nonneg_of_ray {c s : K} (h : ∀ d, 0 ≤ d → 0 ≤ c + d * s) : 0 ≤ s := by
  refine Std.not_lt.mp fun falls => ?_
  have start : 0 ≤ c := by have := h 0 (Std.le_refl 0); clear h; grind
  obtain ⟨d, far⟩ : ∃ d, -s * d = c + 1 :=
    ⟨(c + 1) / -s, by have : s ≠ 0 := (by clear h; grind); clear h falls start; grind⟩
  have := h d (nonneg_of_mul (d := -s) (by clear h far; grind) (by rw [far]; clear h far; grind))
  rw [show c + d * s = -1 by clear h this; grind] at this
  clear h far; grind

end IVTheory
