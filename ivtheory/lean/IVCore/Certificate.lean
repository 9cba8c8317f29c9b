import IVCore.Expressions

/-! Lemmas: a certificate for an inequality in `I` and `V`, and the program that checks it.

The functions make a curve. Space is split into cells, on each of which every expression is affine.
Each cell has a potential, a function of the curve's velocity that is linear on each of some cones.
The check is that no step from one cell and velocity to another raises the potential by more than
the step adds to the claim's sum. The curve starts and ends at rest, where the potential is 0. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {α : Type}

inductive Measure | I | V

structure Term where
  weight : Numeral
  measure : Measure
  expression : Expression

/-- The weight of the first and the last slope, which `V` leaves out. -/
def Term.endWeight (term : Term) : Rat :=
  match term.measure with
  | .I => term.weight.value
  | .V => 0

/-- Evidence about a sum of terms `w |d|`, a term at a time. Each is at least `m d` if `|m| ≤ w`,
and equals one of `w d` and `-w d`. What is left is linear, and has multipliers for each cone. -/
inductive Choice
  | atLeast (m : Rat) (next : Choice)
  | either (rises falls : Choice)
  | linear (before after : List Rat)

def Choice.check (cone cone' : List Form) :
    Choice → List Rat → List Form → List Form → Form → Form → Bool
  | linear before after, [], _, _, φ, φ' => follows cone before φ && follows cone' after φ'
  | atLeast m next, w :: weights, g :: gs, g' :: gs', φ, φ' => decide (-w ≤ m) && decide (m ≤ w)
    && next.check cone cone' weights gs gs' (.combine (-m) g φ) (.combine m g' φ')
  | either rises falls, w :: weights, g :: gs, g' :: gs', φ, φ' =>
    rises.check cone cone' weights gs gs' (.combine (-w) g φ) (.combine w g' φ')
    && falls.check cone cone' weights gs gs' (.combine w g φ) (.combine (-w) g' φ')
  | _, _, _, _, _, _ => false

theorem Choice.sound {cone cone' gs gs' : List Form} {v v' : List K} {φ φ' : Form} {c : Choice}
    {terms : List α} {w : α → Rat} {s s' : α → K}
    (inside : Satisfies v cone) (inside' : Satisfies v' cone')
    (checked : c.check cone cone' (terms.map w) gs gs' φ φ')
    (slopes : gs.map (inner · v) = terms.map s) (slopes' : gs'.map (inner · v') = terms.map s') :
    0 ≤ inner φ v + inner φ' v' + total (fun e => ofRat (w e) * abs (s' e - s e)) terms := by
  induction terms generalizing c gs gs' φ φ' with
  | nil =>
    cases c <;> simp only [List.map, check, Bool.and_eq_true, Bool.false_eq_true] at checked
    have := inside.follows checked.1
    have := inside'.follows checked.2
    rw [total]; clear checked; grind
  | cons e terms ih =>
    obtain ⟨g, gs, rfl, here, slopes⟩ := List.map_eq_cons_iff.mp slopes
    obtain ⟨g', gs', rfl, here', slopes'⟩ := List.map_eq_cons_iff.mp slopes'
    have onward {c : Choice} {m n : Rat} (opposite : (ofRat n : K) = -ofRat m)
        (checked : c.check cone cone' (terms.map w) gs gs' (.combine n g φ) (.combine m g' φ'))
        (le : ofRat m * (s' e - s e) ≤ ofRat (w e) * abs (s' e - s e)) :
        0 ≤ inner φ v + inner φ' v' + total (fun e => ofRat (w e) * abs (s' e - s e)) (e :: terms) := by
      have later := ih checked slopes slopes'
      rw [inner_combine, inner_combine, opposite, here, here'] at later
      rw [total]
      generalize total (K := K) _ terms = rest at later
      generalize abs (s' e - s e) = size at le
      clear ih checked; grind
    clear ih
    generalize s' e - s e = d at onward
    cases c <;> simp only [List.map, check, Bool.and_eq_true, Bool.false_eq_true,
      decide_eq_true_eq] at checked
    case atLeast m next =>
      refine onward (ofRat_neg m) checked.2 ?_
      have low := ofRat_le (K := K) checked.1.1
      have high := ofRat_le (K := K) checked.1.2
      rw [ofRat_neg] at low
      clear onward checked
      have size : abs (ofRat m : K) ≤ ofRat (w e) := by grind [abs]
      refine Std.le_trans ?_ (OrderedRing.mul_le_mul_of_nonneg_right size (abs_nonneg d))
      rw [← abs_mul]; generalize ofRat m * d = y; grind [abs]
    case either rises falls =>
      by_cases sign : 0 ≤ d
      · exact onward (ofRat_neg _) checked.1 (by rw [abs, if_pos sign]; exact Std.le_refl _)
      · exact onward (by rw [ofRat_neg, AddCommGroup.neg_neg]) checked.2
          (by rw [abs, if_neg sign, ofRat_neg, Ring.neg_mul, Ring.mul_neg]; exact Std.le_refl _)

structure Cell where
  /-- Multipliers of the walls, which show how each maximum and minimum comes out. -/
  orders : List (List Rat)
  gradients : List Form
  potential : Split Form

def Cell.value (cell : Cell) (v : List K) : K := inner (cell.potential.locate v) v

def Cell.rest (terms : List α) : Cell := ⟨[], terms.map fun _ => [], .leaf []⟩

def Cell.fits (terms : List Term) (walls : List Form) (cell : Cell) : Bool :=
  each (fun term g => (term.expression.form fun ψ => cell.orders.any (follows walls · ψ)).any
    fun φ => (Form.minus φ.tail g).vanishes) terms cell.gradients

/-- The steps from one cell to another, at velocities where the given forms are at least 0. -/
def crossing (weights : List Rat) (cell cell' : Cell) (limits limits' : List Form) :
    List (List Choice) → Bool :=
  each (fun cone => each (fun cone' choice => choice.check cone.1 cone'.1 weights cell.gradients
    cell'.gradients cone.2 (Form.negative cone'.2)) (cell'.potential.leaves limits'))
    (cell.potential.leaves limits)

theorem crossing_sound {terms : List α} {w : α → Rat} {s s' : α → K} {cell cell' : Cell}
    {limits limits' : List Form} {v v' : List K} {evidence : List (List Choice)}
    (checked : crossing (terms.map w) cell cell' limits limits' evidence)
    (inside : Satisfies v limits) (inside' : Satisfies v' limits')
    (slopes : cell.gradients.map (inner · v) = terms.map s)
    (slopes' : cell'.gradients.map (inner · v') = terms.map s') :
    cell'.value v' ≤ cell.value v + total (fun e => ofRat (w e) * abs (s' e - s e)) terms := by
  have ⟨_, mem, inside⟩ := cell.potential.located inside
  have ⟨_, mem', inside'⟩ := cell'.potential.located inside'
  have ⟨_, row⟩ := each_mem checked mem
  have ⟨_, choice⟩ := each_mem row mem'
  have h := Choice.sound inside inside' choice slopes slopes'
  rw [inner_negative] at h
  change 0 ≤ cell.value v + -cell'.value v' + _ at h
  generalize total (K := K) _ terms = cost at h
  clear checked row choice mem mem' slopes slopes'; grind

/-- Two cells are apart, or they meet within some walls of each. Multipliers show which. -/
inductive Meeting
  | apart (multipliers : List Rat)
  | within (tight tight' : List (Form × List Rat)) (steps : List (List Choice))

def areTight (walls both : List Form) (tight : List (Form × List Rat)) : Bool :=
  tight.all fun wall => walls.contains wall.1 && follows both wall.2 wall.1.negative

def inward (walls : List Form) : List Form := walls.map List.tail

def outward (walls : List Form) : List Form := walls.map fun φ => Form.negative φ.tail

def Meeting.check (weights : List Rat) (c c' : List Form × Cell) : Meeting → Bool
  | apart multipliers => follows (c.1 ++ c'.1) multipliers [-1]
  | within tight tight' steps => areTight c.1 (c.1 ++ c'.1) tight && areTight c'.1 (c.1 ++ c'.1) tight'
    && crossing weights c.2 c'.2 (outward (tight.map (·.1))) (inward (tight'.map (·.1))) steps

/-- Evidence about a cell: the steps into it from rest, out of it to rest, and to each cell. -/
structure Steps where
  first : List (List Choice)
  last : List (List Choice)
  onward : List Meeting

def checks (terms : List Term) (cells : Split Cell) : List Steps → Bool :=
  each (fun c steps => c.2.fits terms c.1
    && crossing (terms.map (·.endWeight)) (.rest terms) c.2 [] (outward c.1) steps.first
    && crossing (terms.map (·.endWeight)) c.2 (.rest terms) (inward c.1) [] steps.last
    && each (Meeting.check (terms.map (·.weight.value)) c) (cells.leaves [[1]]) steps.onward)
    (cells.leaves [[1]])

end IVTheory
