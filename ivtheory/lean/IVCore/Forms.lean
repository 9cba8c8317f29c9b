import IVCore.Fractions

/-! Lemmas: linear forms with rational coefficients, and what follows from some being at least 0. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {α β : Type}

/-- The coefficients of a linear form. Those past the end are 0. -/
abbrev Form := List Rat

def inner : Form → List K → K
  | c :: φ, y :: x => ofRat c * y + inner φ x
  | _, _ => 0

theorem ofRat_one : (ofRat 1 : K) = 1 := (Field.NormNum.ofNat_eq 1).symm

theorem inner_nil (x : List K) : inner [] x = 0 := by simp only [inner]

theorem inner_cons (φ : Form) (y : K) (x : List K) :
    inner φ (y :: x) = ofRat (φ.headD 0) * y + inner φ.tail x := by
  cases φ <;> simp only [inner, List.headD, List.tail, ofRat_zero]; grind

/-- `w φ + ψ` -/
def Form.combine (w : Rat) : Form → Form → Form
  | [], ψ => ψ
  | c :: φ, [] => w * c :: combine w φ []
  | c :: φ, d :: ψ => (w * c + d) :: combine w φ ψ

theorem inner_combine (w : Rat) (φ ψ : Form) (x : List K) :
    inner (Form.combine w φ ψ) x = ofRat w * inner φ x + inner ψ x := by
  fun_induction Form.combine w φ ψ generalizing x <;> cases x <;>
    simp only [inner, ofRat_add, ofRat_mul, *] <;> grind

def Form.minus (φ ψ : Form) : Form := Form.combine (-1) ψ φ

theorem inner_minus (φ ψ : Form) (x : List K) : inner (φ.minus ψ) x = inner φ x - inner ψ x := by
  rw [Form.minus, inner_combine, ofRat_neg, ofRat_one]; grind

def Form.negative (φ : Form) : Form := Form.minus [] φ

theorem inner_negative (φ : Form) (x : List K) : inner φ.negative x = -inner φ x := by
  rw [Form.negative, inner_minus, inner_nil]; grind

def Form.vanishes (φ : Form) : Bool := φ.all (·.num == 0)

theorem inner_vanishes {φ : Form} (h : φ.vanishes) (x : List K) : inner φ x = 0 := by
  fun_induction inner φ x with
  | case1 c φ y x ih =>
    simp only [Form.vanishes, List.all_cons, Bool.and_eq_true, beq_iff_eq, Rat.num_eq_zero] at h ih
    rw [h.1, ih h.2, ofRat_zero]; grind
  | case2 => rfl

def Satisfies (x : List K) (forms : List Form) : Prop := ∀ φ ∈ forms, 0 ≤ inner φ x

theorem Satisfies.append {x : List K} {φs ψs : List Form} (h : Satisfies x φs)
    (h' : Satisfies x ψs) : Satisfies x (φs ++ ψs) := List.forall_mem_append.mpr ⟨h, h'⟩

/-- The goal is the sum of the forms times their multipliers, none of which is negative. -/
def follows : List Form → List Rat → Form → Bool
  | φ :: forms, m :: multipliers, goal =>
    bif m.num == 0 then follows forms multipliers goal
    else decide (0 ≤ m.num) && follows forms multipliers (Form.combine (-m) φ goal)
  | _, _, goal => goal.vanishes

theorem Satisfies.follows {x : List K} {forms : List Form} {multipliers : List Rat} {goal : Form}
    (h : Satisfies x forms) (checked : follows forms multipliers goal) : 0 ≤ inner goal x := by
  induction forms generalizing multipliers goal with
  | nil => exact Std.le_of_eq (inner_vanishes checked x).symm
  | cons φ forms ih =>
    have ⟨here, others⟩ := List.forall_mem_cons.mp h
    match multipliers with
    | [] => exact Std.le_of_eq (inner_vanishes checked x).symm
    | m :: multipliers =>
      simp only [IVTheory.follows, Bool.cond_eq_ite] at checked
      split at checked
      · exact ih others checked
      simp only [Bool.and_eq_true, decide_eq_true_eq, Rat.num_nonneg] at checked
      have rest := ih others checked.2
      have := OrderedRing.mul_nonneg (ofRat_zero (K := K) ▸ ofRat_le checked.1) here
      rw [inner_combine, ofRat_neg] at rest
      clear ih checked; grind

/-- Space, split again and again into the side where a form is at most 0 and the other side. -/
inductive Split (α : Type)
  | leaf (content : α)
  | node (φ : Form) (below above : Split α)

def Split.forms : Split α → List Form
  | leaf _ => []
  | node φ below above => φ :: (below.forms ++ above.forms)

/-- Each leaf, with the forms that are at least 0 on it. -/
def Split.leaves (walls : List Form) : Split α → List (List Form × α)
  | leaf content => [(walls, content)]
  | node φ below above => below.leaves (φ.negative :: walls) ++ above.leaves (φ :: walls)

theorem Split.covers (tree : Split α) (Q : Form → Prop) {walls : List Form}
    (start : ∀ φ ∈ walls, Q φ) (sides : ∀ φ ∈ tree.forms, Q φ.negative ∨ Q φ) :
    ∃ leaf ∈ tree.leaves walls, ∀ φ ∈ leaf.1, Q φ := by
  induction tree generalizing walls with
  | leaf content => exact ⟨_, List.mem_cons_self, start⟩
  | node φ below above low high =>
    simp only [forms, List.forall_mem_cons, List.forall_mem_append] at sides
    rcases sides.1 with side | side
    · have ⟨found, mem, h⟩ := low (List.forall_mem_cons.mpr ⟨side, start⟩) sides.2.1
      exact ⟨found, List.mem_append_left _ mem, h⟩
    · have ⟨found, mem, h⟩ := high (List.forall_mem_cons.mpr ⟨side, start⟩) sides.2.2
      exact ⟨found, List.mem_append_right _ mem, h⟩

def Split.locate (x : List K) : Split α → α
  | leaf content => content
  | node φ below above => if 0 ≤ inner φ x then above.locate x else below.locate x

theorem Split.located (tree : Split α) {x : List K} {walls : List Form} (start : Satisfies x walls) :
    ∃ forms, (forms, tree.locate x) ∈ tree.leaves walls ∧ Satisfies x forms := by
  induction tree generalizing walls with
  | leaf content => exact ⟨_, List.mem_cons_self, start⟩
  | node φ below above low high =>
    rw [locate]; split
    · have ⟨forms, mem, h⟩ := high (List.forall_mem_cons.mpr ⟨‹0 ≤ inner φ x›, start⟩)
      exact ⟨forms, List.mem_append_right _ mem, h⟩
    · have side : 0 ≤ inner φ.negative x := by rw [inner_negative]; clear low high; grind
      have ⟨forms, mem, h⟩ := low (List.forall_mem_cons.mpr ⟨side, start⟩)
      exact ⟨forms, List.mem_append_left _ mem, h⟩

/-- Every item passes the test, with the evidence that stands at its place. -/
def each (test : α → β → Bool) : List α → List β → Bool
  | [], [] => true
  | a :: items, b :: evidence => test a b && each test items evidence
  | _, _ => false

theorem each_mem {test : α → β → Bool} {items : List α} {evidence : List β}
    (h : each test items evidence) {a : α} (mem : a ∈ items) : ∃ b, test a b := by
  fun_induction each test items evidence <;> grind

theorem each_map {test : α → β → Bool} {items : List α} {evidence : List β} {γ : Type} {f : α → γ} {g : β → γ}
    (h : each test items evidence) (same : ∀ a ∈ items, ∀ b, test a b → g b = f a) :
    evidence.map g = items.map f := by
  fun_induction each test items evidence <;> grind

end IVTheory
