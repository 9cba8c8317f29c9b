import IVCore.Forms
import IVCore.Traces

/-! Lemmas: expressions in functions, and the affine form that each has on a cell. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K]

/-- A fraction as a statement spells it, so that `eval` unfolds to that very text. -/
inductive Numeral
  | whole (n : Nat)
  | over (n d : Nat)
  | negative (q : Numeral)

def Numeral.eval : Numeral → K
  | whole n => OfNat.ofNat n
  | over n d => OfNat.ofNat n / OfNat.ofNat d
  | negative q => -q.eval

def Numeral.value : Numeral → Rat
  | whole n => n
  | over n d => n / d
  | negative q => -q.value

theorem Numeral.ofRat_value (q : Numeral) : (ofRat q.value : K) = q.eval := by
  have cast (n : Nat) : (ofRat n : K) = OfNat.ofNat n := (Field.NormNum.ofNat_eq n).symm
  induction q with
  | whole n => exact cast n
  | over n d => rw [eval, ← cast, ← cast]; exact Field.NormNum.ofRat_div _ _
  | negative q ih => rw [value, ofRat_neg, ih, eval]

inductive Expression
  | var (i : Nat)
  | constant (q : Numeral)
  | times (q : Numeral) (a : Expression)
  | add (a b : Expression)
  | subtract (a b : Expression)
  | negative (a : Expression)
  | larger (a b : Expression)
  | smaller (a b : Expression)
  | rectified (a : Expression)
  | size (a : Expression)

def Expression.eval (x : List K) : Expression → K
  | var i => x.getD i 0
  | constant q => q.eval
  | times q a => q.eval * a.eval x
  | add a b => a.eval x + b.eval x
  | subtract a b => a.eval x - b.eval x
  | negative a => -a.eval x
  | larger a b => max (a.eval x) (b.eval x)
  | smaller a b => min (a.eval x) (b.eval x)
  | rectified a => relu (a.eval x)
  | size a => abs (a.eval x)

theorem Expression.traced (curve : List (Pieces K)) :
    (e : Expression) → ∃ p, Traces p fun t => e.eval (curve.map (·.eval t))
  | var i => ⟨curve.getD i (.line 0 0), fun t => by
    simp only [eval, List.getD_eq_getElem?_getD, List.getElem?_map]
    cases curve[i]? <;> simp only [Option.map, Option.getD, Traces.constant _ t]⟩
  | constant _ => ⟨_, .constant _⟩
  | times _ a => ⟨_, .times _ (a.traced curve).choose_spec⟩
  | add a b => ⟨_, .add (a.traced curve).choose_spec (b.traced curve).choose_spec⟩
  | subtract a b => ⟨_, .subtract (a.traced curve).choose_spec (b.traced curve).choose_spec⟩
  | negative a => ⟨_, .negative (a.traced curve).choose_spec⟩
  | larger a b => ⟨_, .larger (a.traced curve).choose_spec (b.traced curve).choose_spec⟩
  | smaller a b => ⟨_, .smaller (a.traced curve).choose_spec (b.traced curve).choose_spec⟩
  | rectified a => ⟨_, .rectified (a.traced curve).choose_spec⟩
  | size a => ⟨_, .size (a.traced curve).choose_spec⟩

/-- The larger and the smaller of two forms, if their order is known. -/
def ranked (known : Form → Bool) (φ ψ : Form) : Option (Form × Form) :=
  if known (φ.minus ψ) then some (φ, ψ) else if known (ψ.minus φ) then some (ψ, φ) else none

/-- The expression as a form in `1 :: x`, on a cell where the known forms are at least 0. -/
def Expression.form (known : Form → Bool) : Expression → Option Form
  | var i => some (List.replicate (i + 1) 0 ++ [1])
  | constant q => some [q.value]
  | times q a => (a.form known).map fun φ => .combine q.value φ []
  | add a b => (a.form known).bind fun φ => (b.form known).map (.combine 1 φ)
  | subtract a b => (a.form known).bind fun φ => (b.form known).map φ.minus
  | negative a => (a.form known).map (·.negative)
  | larger a b => (a.form known).bind fun φ => (b.form known).bind fun ψ => (ranked known φ ψ).map (·.1)
  | smaller a b => (a.form known).bind fun φ => (b.form known).bind fun ψ => (ranked known φ ψ).map (·.2)
  | rectified a => (a.form known).bind fun φ => (ranked known φ []).map (·.1)
  | size a => (a.form known).bind fun φ => (ranked known φ φ.negative).map (·.1)

theorem Expression.eval_form {known : Form → Bool} {x : List K} {e : Expression} {φ : Form}
    (sound : ∀ ψ, known ψ → 0 ≤ inner ψ (1 :: x)) (h : e.form known = some φ) :
    e.eval x = inner φ (1 :: x) := by
  have order {φ ψ pair} (h : ranked known φ ψ = some pair) :
      inner pair.1 (1 :: x) = max (inner φ (1 :: x)) (inner ψ (1 :: x))
        ∧ inner pair.2 (1 :: x) = min (inner φ (1 :: x)) (inner ψ (1 :: x)) := by
    have up := sound (φ.minus ψ)
    have down := sound (ψ.minus φ)
    rw [inner_minus] at up down
    clear sound; grind [ranked, max, min]
  have unit (i : Nat) (x : List K) : inner (List.replicate i 0 ++ [1]) x = x.getD i 0 := by
    clear order sound
    induction i generalizing x <;> cases x <;>
      simp only [List.replicate, List.nil_append, List.cons_append, inner, ofRat_zero, ofRat_one,
        List.getD_nil, List.getD_cons_zero, List.getD_cons_succ, *] <;> grind
  clear sound
  induction e generalizing φ <;>
    simp only [form, Option.some.injEq, Option.bind_eq_some_iff, Option.map_eq_some_iff] at h
  case var i => rw [← h, unit]; rfl
  case constant q => simp only [← h, eval, inner, q.ofRat_value]; clear order unit; grind
  case times q a ih =>
    obtain ⟨φ, h, rfl⟩ := h
    rw [eval, ih h, inner_combine, inner_nil, q.ofRat_value, Semiring.add_zero]
  case add a b left right =>
    obtain ⟨φ, h, ψ, h', rfl⟩ := h
    rw [eval, left h, right h', inner_combine, ofRat_one, Semiring.one_mul]
  case subtract a b left right =>
    obtain ⟨φ, h, ψ, h', rfl⟩ := h
    rw [eval, left h, right h', inner_minus]
  case negative a ih => obtain ⟨φ, h, rfl⟩ := h; rw [eval, ih h, inner_negative]
  case larger a b left right =>
    obtain ⟨φ, h, ψ, h', pair, found, rfl⟩ := h
    rw [eval, left h, right h', (order found).1]
  case smaller a b left right =>
    obtain ⟨φ, h, ψ, h', pair, found, rfl⟩ := h
    rw [eval, left h, right h', (order found).2]
  case rectified a ih =>
    obtain ⟨φ, h, pair, found, rfl⟩ := h
    rw [eval, ih h, (order found).1, inner_nil]; rfl
  case size a ih =>
    obtain ⟨φ, h, pair, found, rfl⟩ := h
    rw [eval, ih h, (order found).1, inner_negative]
    clear order unit ih; grind [max, abs]

end IVTheory
