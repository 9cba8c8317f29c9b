import IVCore.Sums

/-! Lemmas: certificates for 2-norms. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {m n r : Nat}

theorem weighted_squares (w : Vec K m) (A : Matrix K m n) (x : Vec K n) :
    (sum fun i => w i * (A.apply x i * A.apply x i))
      = sum fun j => sum fun k => (sum fun i => w i * (A i j * A i k)) * (x j * x k) := by
  have spread (i) : w i * (A.apply x i * A.apply x i)
      = sum fun j => sum fun k => w i * (A i j * A i k) * (x j * x k) := by
    rw [Matrix.apply, ← sum_mul, ← mul_sum]
    refine sum_congr fun j => ?_
    rw [← mul_sum, ← mul_sum]
    exact sum_congr fun k => by grind
  simp only [spread, ← sum_mul]
  exact (sum_comm _).trans (sum_congr fun _ => sum_comm _)

/-- `c - WᵀW` is a weighted sum of squares. -/
theorem Matrix.atMost_of_squares {W : Matrix K m n} {c : K} (w : Vec K r) (A : Matrix K r n)
    (h : 0 ≤ c ∧ (∀ i, 0 ≤ w i) ∧ ∀ j k, (sum fun i => 1 * (W i j * W i k))
      + (sum fun i => w i * (A i j * A i k)) = if k = j then c else 0) : W.SquaredNormAtMost c := by
  refine ⟨h.1, fun x => ?_⟩
  have spare := sum_nonneg fun i => OrderedRing.mul_nonneg (h.2.1 i) (mul_self_nonneg (A.apply x i))
  have whole : (sum fun i => 1 * (W.apply x i * W.apply x i))
      + (sum fun i => w i * (A.apply x i * A.apply x i)) = c * squaredLength x := by
    rw [weighted_squares (fun _ => 1), weighted_squares, ← sum_add, squaredLength, ← mul_sum]
    refine sum_congr fun j => ?_
    simp only [← sum_add _ fun k => _ * (x j * x k), ← Semiring.right_distrib, h.2.2]
    rw [sum_single j fun k other => by rw [if_neg other, Semiring.zero_mul], if_pos rfl]
  simp only [Semiring.one_mul] at whole
  rw [← whole, squaredLength]
  clear h whole; grind

end IVTheory
