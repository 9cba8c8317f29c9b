import IVTheory.Definitions.Networks
import IVTheory.Lemmas.Linear
import IVTheory.Lemmas.Relu

/-! Induction over layers: the path ceiling, and path weights against the atomic bounds. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {m n : Nat}

theorem variability_layer (W : Matrix K m n) (b : K) (i : Fin m) (f : Fin n → K → K)
    (c : Vec K n) (sample : List K) (h : ∀ j, variability (f j) sample ≤ 2 * c j) :
    variability (fun t => W.apply (fun j => f j t) i + b) sample ≤ 2 * W.abs.apply c i := by
  simp only [variability_add_const, Matrix.apply, Matrix.abs, ← mul_sum]
  refine Std.le_trans (variability_sum (W i) f sample) (sum_le_sum fun j => ?_)
  have := mul_le_mul_left (h j) (abs_nonneg (W i j))
  grind

theorem variability_le_pathWeight (net : Net K n m) (x d : Vec K n) (i : Fin m)
    {sample : List K} (h : Increasing sample) :
    variability (net.restrict x d i) sample ≤ 2 * net.pathWeight d i := by
  induction net with
  | first W b =>
    exact variability_layer W (b i) i (fun j t => x j + t * d j) _ sample
      fun j => variability_affine (x j) (d j) h
  | next earlier W b ih =>
    exact variability_layer W (b i) i (fun j t => relu (earlier.restrict x d j t)) _ sample
      fun j => Std.le_trans (variability_relu _ h) (ih j)

theorem slope_le_pathWeight (net : Net K n m) (x d : Vec K n) (i : Fin m) {t u : K} (h : t < u) :
    abs (slope (net.restrict x d i) t u) ≤ net.pathWeight d i := by
  have := variability_le_pathWeight net x d i (sample := [t, u]) (by simpa using h)
  simp only [variability_cons, walk] at this
  grind [abs]

theorem apply_abs_le (W : Matrix K m n) {x : Vec K n} {c : K} (hc : 0 ≤ c) (h : ∀ j, x j ≤ c)
    (i : Fin m) : W.abs.apply x i ≤ W.normInf * c := by
  have entries : W.abs.apply x i ≤ sum fun j => abs (W i j) * c :=
    sum_le_sum fun j => mul_le_mul_left (h j) (abs_nonneg _)
  rw [sum_mul] at entries
  exact Std.le_trans entries
    (OrderedRing.mul_le_mul_of_nonneg_right (le_largest (fun i => oneNorm (W i)) i) hc)

theorem atomicInf_nonneg (net : Net K n m) : 0 ≤ net.atomicInf := by
  induction net with
  | first W b => exact largest_nonneg _
  | next earlier W b ih => exact OrderedRing.mul_nonneg (largest_nonneg _) ih

theorem pathWeight_le_atomicInf (net : Net K n m) (d : Vec K n) (i : Fin m) :
    net.pathWeight d i ≤ net.atomicInf * maxNorm d := by
  induction net with
  | first W b => exact apply_abs_le W (largest_nonneg _) (le_largest _) i
  | next earlier W b ih =>
    simp only [Net.pathWeight, Net.atomicInf, Semiring.mul_assoc]
    exact apply_abs_le W (OrderedRing.mul_nonneg (atomicInf_nonneg _) (largest_nonneg _)) ih i

theorem pathWeight_nonneg (net : Net K n m) (d : Vec K n) (i : Fin m) :
    0 ≤ net.pathWeight d i := by
  induction net with
  | first W b => exact sum_nonneg fun j => OrderedRing.mul_nonneg (abs_nonneg _) (abs_nonneg _)
  | next earlier W b ih => exact sum_nonneg fun j => OrderedRing.mul_nonneg (abs_nonneg _) (ih j)

theorem sum_apply_abs_le (W : Matrix K m n) {x : Vec K n} (h : ∀ j, 0 ≤ x j) :
    sum (W.abs.apply x) ≤ W.normOne * sum x := by
  show sum (fun i => sum fun j => abs (W i j) * x j) ≤ _
  rw [sum_comm, ← mul_sum]
  refine sum_le_sum fun j => ?_
  rw [sum_mul]
  exact OrderedRing.mul_le_mul_of_nonneg_right
    (le_largest (fun j => oneNorm fun i => W i j) j) (h j)

theorem sum_pathWeight_le_atomicOne (net : Net K n m) (d : Vec K n) :
    sum (net.pathWeight d) ≤ net.atomicOne * oneNorm d := by
  induction net with
  | first W b => exact sum_apply_abs_le W fun j => abs_nonneg _
  | next earlier W b ih =>
    simp only [Net.pathWeight, Net.atomicOne, Semiring.mul_assoc]
    exact Std.le_trans (sum_apply_abs_le W (pathWeight_nonneg earlier d))
      (mul_le_mul_left ih (largest_nonneg _))

end IVTheory
