import IVTheory.Lemmas.Order
import IVTheory.Witnesses

/-! Calculations on the networks of `Witnesses.lean`. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K]

theorem slope_unit_step (f : K → K) {t u : K} (h : u - t = 1) : slope f t u = f u - f t := by
  simp only [slope, h]; grind

theorem variability_abs : variability abs ([-1, 0, 1] : List K) = 4 := by
  simp (disch := grind) only
    [variability, chordSlopes, List.cons_append, List.nil_append, variation, slope_unit_step]
  grind [abs]

theorem maxNorm_one : maxNorm (fun _ : Fin 1 => (1 : K)) = 1 := by
  simp only [maxNorm, largest, max]; grind [abs]

theorem absNet_scalar : (absNet : Net K 1 1).scalar = abs := by
  funext t
  simp [absNet, Net.scalar, Net.restrict, Net.eval, Matrix.apply, sum, matrix, vec]
  grind [abs, relu]

theorem absNet_atomicInf : (absNet : Net K 1 1).atomicInf = 2 := by
  have first : (matrix 2 1 [[1], [-1]] : Matrix K 2 1).normInf = 1 := by
    simp [Matrix.normInf, largest, max, oneNorm, sum, matrix, vec]; grind [abs]
  have second : (matrix 1 2 [[1, 1]] : Matrix K 1 2).normInf = 2 := by
    simp [Matrix.normInf, largest, max, oneNorm, sum, matrix, vec]; grind [abs]
  simp only [absNet, Net.atomicInf, first, second]; grind

theorem spectralNet_scalar (t : K) : (spectralNet : Net K 1 1).scalar t
    = relu (relu (t - 1) + relu (-t) - 1) + relu (relu (-t) - relu (t - 1) + 1) := by
  simp [spectralNet, Net.scalar, Net.restrict, Net.eval, Matrix.apply, sum, matrix, vec]
  grind [relu]

theorem spectralNet_variability :
    variability (spectralNet : Net K 1 1).scalar [-2, -1, 0, 1, 2, 3] = 8 := by
  have values : let h := (spectralNet : Net K 1 1).scalar
      h (-2) = 4 ∧ h (-1) = 2 ∧ h 0 = 1 ∧ h 1 = 1 ∧ h 2 = 0 ∧ h 3 = 1 := by
    simp only [spectralNet_scalar]
    refine ⟨?_, ?_, ?_, ?_, ?_, ?_⟩ <;> grind [relu]
  simp (disch := grind) only [variability, chordSlopes, List.cons_append, List.nil_append,
    variation, slope_unit_step, values]
  grind [abs]

theorem spectralNet_squaredAtomicTwo : (spectralNet : Net K 1 1).SquaredAtomicTwoAtMost 8 := by
  refine ⟨2, 4, fun x => ?_, ⟨2, 2, fun x => ?_, fun x => ?_, by grind⟩, by grind⟩
  · have : 0 ≤ (x 0 - x 1) ^ 2 := OrderedRing.sq_nonneg
    simp [squaredLength, Matrix.apply, sum, matrix, vec]; grind
  · simp [squaredLength, Matrix.apply, sum, matrix, vec]; grind
  · simp [squaredLength, Matrix.apply, sum, matrix, vec]; grind

theorem column_normInf : (matrix 2 1 [[1], [1]] : Matrix K 2 1).normInf = 1 := by
  simp [Matrix.normInf, largest, max, oneNorm, sum, matrix, vec]; grind [abs]

theorem column_stretches : ¬(matrix 2 1 [[1], [1]] : Matrix K 2 1).SquaredNormAtMost 1 := by
  intro h
  have := h fun _ => 1
  simp [squaredLength, Matrix.apply, sum, matrix, vec] at this; grind

end IVTheory
