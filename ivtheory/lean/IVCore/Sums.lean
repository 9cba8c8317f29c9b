import IVCore.Networks
import IVCore.Order

/-! Lemmas: finite sums and maxima. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {m n : Nat}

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
