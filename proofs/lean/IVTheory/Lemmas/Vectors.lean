import IVCore.Sums
import IVTheory.Definitions.Networks

/-! Norms of vectors and matrices, and the Cauchy–Schwarz inequality. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {m n : Nat}

theorem sum_sub (x y : Vec K n) : sum (fun i => x i - y i) = sum x - sum y := by
  induction n with
  | zero => simp only [sum]; grind
  | succ n ih => simp only [sum, ih]; grind

theorem sum_const (c : K) : sum (fun _ : Fin n => c) = (n : K) * c := by
  induction n with
  | zero => simp only [sum, Semiring.natCast_zero]; grind
  | succ n ih => simp only [sum, ih, Semiring.natCast_succ]; grind

theorem relu_nonneg (x : K) : 0 ≤ relu x := by grind [relu]

theorem abs_relu_sub_le (a b : K) : abs (relu a - relu b) ≤ abs (a - b) := by grind [relu, abs]

theorem abs_sum_le (x : Vec K n) : abs (sum x) ≤ sum fun i => abs (x i) := by
  induction n with
  | zero => simp only [sum]; grind [abs]
  | succ n ih => have := ih fun i => x i.succ; simp only [sum]; grind [abs]

theorem largest_cases (x : Vec K n) : largest x = 0 ∨ ∃ i, largest x = x i := by
  induction n with
  | zero => exact .inl rfl
  | succ n ih =>
    simp only [largest, max]
    split
    · exact .inr ⟨0, rfl⟩
    · exact (ih _).imp id fun ⟨i, h⟩ => ⟨i.succ, h⟩

theorem largest_le {x : Vec K n} {c : K} (hc : 0 ≤ c) (h : ∀ i, x i ≤ c) : largest x ≤ c := by
  rcases largest_cases x with zero | ⟨i, entry⟩
  · rwa [zero]
  · exact entry ▸ h i

theorem abs_le_maxNorm (x : Vec K n) (i : Fin n) : abs (x i) ≤ maxNorm x :=
  le_largest (fun i => abs (x i)) i

theorem maxDistance_nonneg (x z : Vec K n) : 0 ≤ maxDistance x z := largest_nonneg _

theorem maxDistance_comm (x z : Vec K n) : maxDistance x z = maxDistance z x :=
  congrArg largest (funext fun i => by simp only [Vec.minus]; grind [abs])

theorem abs_dot_le (w d : Vec K n) : abs (sum fun j => w j * d j) ≤ oneNorm w * maxNorm d := by
  rw [oneNorm, ← sum_mul]
  refine Std.le_trans (abs_sum_le _) (sum_le_sum fun j => ?_)
  rw [abs_mul]
  exact mul_le_mul_left (abs_le_maxNorm d j) (abs_nonneg _)

theorem abs_apply_le (W : Matrix K m n) (d : Vec K n) (i : Fin m) :
    abs (W.apply d i) ≤ W.normInf * maxNorm d :=
  Std.le_trans (abs_dot_le (W i) d) <| OrderedRing.mul_le_mul_of_nonneg_right
    (le_largest (fun i => oneNorm (W i)) i) (largest_nonneg _)

theorem apply_minus (W : Matrix K m n) (x z : Vec K n) (b : K) (i : Fin m) :
    W.apply x i + b - (W.apply z i + b) = W.apply (x.minus z) i := by
  have spread (j) : W i j * (x j - z j) = W i j * x j - W i j * z j := by grind
  simp only [Matrix.apply, Vec.minus, spread, sum_sub]; grind

theorem sum_mul_apply (w : Vec K m) (A : Matrix K m n) (d : Vec K n) :
    (sum fun j => w j * A.apply d j) = sum fun l => (sum fun j => w j * A j l) * d l := by
  simp only [Matrix.apply, ← mul_sum, ← sum_mul, Semiring.mul_assoc]
  exact sum_comm _

theorem squaredLength_nonneg (x : Vec K n) : 0 ≤ squaredLength x :=
  sum_nonneg fun _ => mul_self_nonneg _

theorem squaredLength_abs (x : Vec K n) : squaredLength (fun i => abs (x i)) = squaredLength x :=
  sum_congr fun _ => abs_mul_self _

theorem squaredLength_mono {x y : Vec K n} (h : ∀ i, 0 ≤ x i ∧ x i ≤ y i) :
    squaredLength x ≤ squaredLength y :=
  sum_le_sum fun i => mul_le_mul (h i).1 (h i).1 (h i).2 (h i).2

theorem cauchy_schwarz (x y : Vec K n) :
    (sum fun i => x i * y i) * (sum fun i => x i * y i) ≤ squaredLength x * squaredLength y := by
  have : (sum fun i => sum fun j => x i * y i * (x j * y j) + x i * y i * (x j * y j))
      ≤ sum fun i => sum fun j => x i * x i * (y j * y j) + y i * y i * (x j * x j) :=
    sum_le_sum fun i => sum_le_sum fun j => by have := mul_self_nonneg (x i * y j - x j * y i); grind
  simp only [sum_add, mul_sum _ fun j => x j * y j, mul_sum _ fun j => y j * y j,
    mul_sum _ fun j => x j * x j, sum_mul] at this
  simp only [squaredLength]; grind

theorem Matrix.SquaredNormAtMost.row {W : Matrix K m n} {c : K} (h : W.SquaredNormAtMost c)
    (i : Fin m) : squaredLength (W i) ≤ c := by
  have entry : squaredLength (W i) * squaredLength (W i) ≤ squaredLength (W.apply (W i)) :=
    le_sum (fun j => mul_self_nonneg (W.apply (W i) j)) i
  have := h.2 (W i)
  by_cases positive : 0 < squaredLength (W i)
  · exact le_of_mul_le_mul positive (by grind)
  · have := h.1; grind

/-- A row of `|W|` is no longer than `‖W‖₂`, though `|W|` may have a larger norm. -/
theorem Matrix.SquaredNormAtMost.abs_row {W : Matrix K m n} {c : K} (h : W.SquaredNormAtMost c)
    (y : Vec K n) (i : Fin m) : W.abs.apply y i * W.abs.apply y i ≤ c * squaredLength y := by
  refine Std.le_trans (cauchy_schwarz (fun j => IVTheory.abs (W i j)) y) ?_
  rw [squaredLength_abs]
  exact OrderedRing.mul_le_mul_of_nonneg_right (h.row i) (squaredLength_nonneg y)

theorem Net.SquaredAtomicTwoAtMost.nonneg {net : Net K n m} {c : K}
    (h : net.SquaredAtomicTwoAtMost c) : 0 ≤ c := by
  induction net generalizing c with
  | first W b => exact h.1
  | next earlier W b ih =>
    obtain ⟨_, _, last, before, rfl⟩ := h
    exact OrderedRing.mul_nonneg last.1 (ih before)

end IVTheory
