import IVCore.Functions

/-! Lemmas: absolute values and products in an ordered field. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K]

theorem abs_nonneg (x : K) : 0 ≤ abs x := by grind [abs]

theorem abs_zero : abs (0 : K) = 0 := by grind [abs]

theorem abs_zero_sub (x : K) : abs (0 - x) = abs x := by grind [abs]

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

theorem pow_nonneg {x : K} (h : 0 ≤ x) (p : Nat) : 0 ≤ x ^ p := by
  induction p with
  | zero => grind
  | succ p ih => rw [Semiring.pow_succ]; exact OrderedRing.mul_nonneg ih h

theorem exists_around (points : List K) : ∃ a b, a < b ∧ ∀ z ∈ points, a < z ∧ z < b := by
  induction points with
  | nil => exact ⟨0, 1, by grind, by simp⟩
  | cons z rest ih =>
    obtain ⟨a, b, apart, inside⟩ := ih
    refine ⟨min a (z - 1), max b (z + 1), by grind [min, max],
      List.forall_mem_cons.mpr ⟨by grind [min, max], fun y mem => ?_⟩⟩
    have := inside y mem
    grind [min, max]

end IVTheory
