import IVCore.Networks

/-! Lemmas: absolute values, finite sums and maxima in an ordered field. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {m n : Nat}

theorem abs_nonneg (x : K) : 0 ≤ abs x := by grind [abs]

theorem abs_zero : abs (0 : K) = 0 := by grind [abs]

theorem abs_add_le (x y : K) : abs (x + y) ≤ abs x + abs y := by grind [abs]

theorem abs_mul (x y : K) : abs (x * y) = abs x * abs y := by
  have product : 0 ≤ abs x * abs y := OrderedRing.mul_nonneg (abs_nonneg x) (abs_nonneg y)
  have sign : abs x * abs y = x * y ∨ abs x * abs y = -(x * y) := by grind [abs]
  generalize abs x * abs y = p at *
  generalize x * y = q at *
  grind [abs]

theorem mul_le_mul_left {a b c : K} (h : a ≤ b) (hc : 0 ≤ c) : c * a ≤ c * b :=
  OrderedRing.mul_le_mul_of_nonneg_left h hc

theorem div_le_div {a b c : K} (h : a ≤ b) (hc : 0 < c) : a / c ≤ b / c := by
  rw [Field.div_eq_mul_inv, Field.div_eq_mul_inv]
  exact OrderedRing.mul_le_mul_of_nonneg_right h
    (Preorder.le_of_lt (Field.IsOrdered.inv_pos_iff.mpr hc))

theorem mul_self_nonneg (x : K) : 0 ≤ x * x := by
  have : 0 ≤ x ^ 2 := OrderedRing.sq_nonneg
  grind

theorem abs_mul_self (x : K) : abs x * abs x = x * x := by
  unfold abs; split <;> grind

theorem mul_le_mul {a b c d : K} (ha : 0 ≤ a) (hc : 0 ≤ c) (hab : a ≤ b) (hcd : c ≤ d) :
    a * c ≤ b * d :=
  Std.le_trans (mul_le_mul_left hcd ha)
    (OrderedRing.mul_le_mul_of_nonneg_right hab (Std.le_trans hc hcd))

theorem le_of_mul_le_mul {a b c : K} (hc : 0 < c) (h : c * a ≤ c * b) : a ≤ b := by
  have := fun less : b < a => OrderedRing.mul_lt_mul_of_pos_left less hc
  grind

theorem le_of_square_le {a b : K} (hb : 0 ≤ b) (h : a * a ≤ b * b) : a ≤ b := by
  refine Classical.byContradiction fun less => ?_
  have := OrderedRing.mul_pos (a := a - b) (b := a + b) (by grind) (by grind)
  grind

theorem relu_mul {w : K} (h : 0 ≤ w) (x : K) : relu (w * x) = w * relu x := by
  have half (y : K) : 2 * relu y = y + abs y := by grind [relu, abs]
  have size : abs w = w := by grind [abs]
  have := half (w * x)
  have := half x
  have := abs_mul w x
  grind

theorem total_append {α : Type} (f : α → K) (first second : List α) :
    total f (first ++ second) = total f first + total f second := by
  induction first <;> simp only [List.nil_append, List.cons_append, total] <;> grind

theorem sum_le_sum {x y : Vec K n} (h : ∀ i, x i ≤ y i) : sum x ≤ sum y := by
  induction n with
  | zero => grind [sum]
  | succ n ih =>
    have := ih fun i => h i.succ
    have := h 0
    simp only [sum]
    grind

theorem sum_zero : sum (fun _ : Fin n => (0 : K)) = 0 := by
  induction n with
  | zero => rfl
  | succ n ih => simp only [sum, ih]; grind

theorem sum_nonneg {x : Vec K n} (h : ∀ i, 0 ≤ x i) : 0 ≤ sum x := by
  have := sum_le_sum h
  rwa [sum_zero] at this

theorem sum_add (x y : Vec K n) : sum (fun i => x i + y i) = sum x + sum y := by
  induction n with
  | zero => simp only [sum]; grind
  | succ n ih => simp only [sum, ih]; grind

theorem sum_mul (x : Vec K n) (c : K) : sum (fun i => x i * c) = sum x * c := by
  induction n with
  | zero => simp only [sum]; grind
  | succ n ih => simp only [sum, ih]; grind

theorem mul_sum (c : K) (x : Vec K n) : sum (fun i => c * x i) = c * sum x := by
  simpa only [CommSemiring.mul_comm c] using sum_mul x c

theorem sum_congr {x y : Vec K n} (h : ∀ i, x i = y i) : sum x = sum y := congrArg sum (funext h)

theorem sum_single {x : Vec K n} (j : Fin n) (h : ∀ l, l ≠ j → x l = 0) : sum x = x j := by
  induction n with
  | zero => exact j.elim0
  | succ n ih =>
    rw [sum]
    cases j using Fin.cases with
    | zero => rw [sum_congr fun l => h l.succ (Fin.succ_ne_zero l), sum_zero, Semiring.add_zero]
    | succ j =>
      rw [h 0 (Fin.succ_ne_zero j).symm, ih j fun l other => h l.succ (by simpa using other)]; grind

theorem pow_nonneg {x : K} (h : 0 ≤ x) (p : Nat) : 0 ≤ x ^ p := by
  induction p with
  | zero => grind
  | succ p ih => rw [Semiring.pow_succ]; exact OrderedRing.mul_nonneg ih h

theorem sum_comm (W : Matrix K m n) :
    sum (fun i => sum fun j => W i j) = sum fun j => sum fun i => W i j := by
  induction m with
  | zero => simp only [sum, sum_zero]
  | succ m ih => simp only [sum, sum_add, ih]

theorem le_sum {x : Vec K n} (h : ∀ i, 0 ≤ x i) (i : Fin n) : x i ≤ sum x := by
  induction n with
  | zero => exact i.elim0
  | succ n ih =>
    simp only [sum]
    cases i using Fin.cases with
    | zero => have := sum_nonneg fun i : Fin n => h i.succ; grind
    | succ i => have := ih (fun i => h i.succ) i; have := h 0; grind

theorem largest_nonneg (x : Vec K n) : 0 ≤ largest x := by
  induction n with
  | zero => grind [largest]
  | succ n ih => have := ih fun i => x i.succ; simp only [largest, max]; grind

theorem le_largest (x : Vec K n) (i : Fin n) : x i ≤ largest x := by
  induction n with
  | zero => exact i.elim0
  | succ n ih =>
    simp only [largest, max]
    cases i using Fin.cases with
    | zero => grind
    | succ i => have := ih (fun i => x i.succ) i; grind

end IVTheory
