import IVTheory.Definitions.Witnesses
import IVTheory.Lemmas.Restriction

/-! Calculations on the networks of `Witnesses.lean`. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K]

def absPieces : Pieces K := ⟨0, -1, [⟨0, 2⟩]⟩

theorem absPieces_describes : absPieces.Describes (abs : K → K) :=
  ⟨by simp [Pieces.knots, absPieces], by simp [absPieces]; grind,
    funext fun t => by simp only [absPieces, Pieces.eval, total]; grind [abs, relu]⟩

theorem absPieces_measures : (absPieces : Pieces K).V = 2 ∧ (absPieces : Pieces K).I = 4 := by
  simp only [Pieces.I_eq, Pieces.V_eq, Pieces.lastSlope, absPieces, total]; grind [abs]

theorem I_abs : I (abs : K → K) = 4 := absPieces_describes.I_eq.trans absPieces_measures.2

theorem abs_lipschitz : Lipschitz (fun t u : K => abs (t - u)) 1 abs := fun t u => by grind [abs]

theorem absNet_scalar : (absNet : Net K 1 1).scalar = abs := by
  funext t
  simp [absNet, Net.scalar, Net.restrict, Net.eval, Matrix.apply, sum, matrix, vec]
  grind [abs, relu]

theorem normInf_small (a b : K) : (matrix 2 1 [[a], [b]]).normInf = max (abs a) (abs b)
    ∧ (matrix 1 2 [[a, b]]).normInf = abs a + abs b := by
  have := abs_nonneg a
  have := abs_nonneg b
  simp [Matrix.normInf, largest, oneNorm, sum, matrix, vec]; grind [max]

theorem absNet_atomicInf : (absNet : Net K 1 1).atomicInf = 2 := by
  simp only [absNet, Net.atomicInf, normInf_small]; grind [abs, max]

theorem pairNorm_small (v : K) : pairNorm (matrix 1 2 [[1, v]]) (matrix 2 1 [[1], [-1]])
    = max (max 1 (abs v)) (abs (1 - v)) := by
  have second (a b : K) (s : Vec K 0) : (Fin.cases a (Fin.cases b s) : Vec K 2) 1 = b := rfl
  simp [pairNorm, largest, overPatterns, oneNorm, sum, matrix, vec, second, Semiring.mul_zero,
    Semiring.add_zero, Semiring.mul_one, Ring.mul_neg]
  grind [abs, max]

theorem absNet_paired : (absNet : Net K 1 1).paired = 1 := by
  simp only [absNet, Net.paired, pairNorm_small]; grind [abs, max]

theorem deadZoneNet_paired : (deadZoneNet : Net K 1 1).paired = 2 := by
  simp only [deadZoneNet, Net.paired, pairNorm_small]; grind [abs, max]

theorem deadZoneNet_scalar (t : K) :
    (deadZoneNet : Net K 1 1).scalar t = relu (t - 1) - relu (-t - 1) := by
  simp [deadZoneNet, Net.scalar, Net.restrict, Net.eval, Matrix.apply, sum, matrix, vec]
  grind [relu]

theorem deadZoneNet_pieces :
    ∃ p : Pieces K, p.Describes deadZoneNet.scalar ∧ p.V = 2 ∧ p.S = 2 := by
  refine ⟨⟨1, 1, [⟨-1, -1⟩, ⟨1, 1⟩]⟩, ⟨by simp [Pieces.knots]; grind, by simp; grind, funext fun t => ?_⟩, ?_⟩
  · simp only [deadZoneNet_scalar, Pieces.eval, total]; grind [relu]
  · simp only [Pieces.V_eq, Pieces.S, Pieces.lastSlope, total]; grind [abs]

theorem largerNet_scalar : (largerNet : Net K 1 1).scalarWith .maxmin = abs := by
  funext t
  simp [largerNet, Net.scalarWith, Net.evalWith, Activation.apply, Matrix.apply, sum, matrix, vec]
  grind [abs, max]

theorem largerNet_atomicInf : (largerNet : Net K 1 1).atomicInf = 1 := by
  simp only [largerNet, Net.atomicInf, normInf_small]; grind [abs, max]

theorem relu_forgets : ∃ f : K → K, PiecewiseLinear f ∧ I f = 4 ∧ I (fun t => relu (f t)) = 0 := by
  have peak : Pieces.Describes ⟨0, 1, [⟨0, -2⟩]⟩ fun t : K => -abs t :=
    ⟨by simp [Pieces.knots], by simp; grind,
      funext fun t => by simp only [Pieces.eval, total]; grind [abs, relu]⟩
  have flat : Pieces.Describes ⟨0, 0, []⟩ fun t : K => relu (-abs t) :=
    ⟨by simp [Pieces.knots], by simp, funext fun t => by simp only [Pieces.eval, total]; grind [abs, relu]⟩
  refine ⟨_, ⟨_, peak⟩, ?_⟩
  simp only [peak.I_eq, flat.I_eq, Pieces.I_eq, Pieces.V_eq, Pieces.lastSlope, total]
  clear peak flat; grind [abs]

theorem spectralNet_I : I (spectralNet : Net K 1 1).scalar = 8 := by
  have formula (t : K) : (spectralNet : Net K 1 1).scalar t
      = relu (relu (t - 1) + relu (-t) - 1) + relu (relu (-t) - relu (t - 1) + 1) := by
    simp [spectralNet, Net.scalar, Net.restrict, Net.eval, Matrix.apply, sum, matrix, vec]
    grind [relu]
  have pieces : Pieces.Describes ⟨0, -2, [⟨-1, 1⟩, ⟨0, 1⟩, ⟨1, -1⟩, ⟨2, 2⟩]⟩
      (spectralNet : Net K 1 1).scalar :=
    ⟨by clear formula; simp [Pieces.knots]; grind, by clear formula; simp; grind, funext fun t => by
      simp only [formula, Pieces.eval, total]; clear formula; grind (splits := 20) [relu]⟩
  simp only [pieces.I_eq, Pieces.I_eq, Pieces.V_eq, Pieces.lastSlope, total]
  clear formula pieces; grind [abs]

theorem squaredNorm_column (a b : K) : (matrix 2 1 [[a], [b]]).SquaredNormAtMost (a * a + b * b) :=
  by
  refine ⟨by have := mul_self_nonneg a; have := mul_self_nonneg b; grind, fun x => ?_⟩
  simp [squaredLength, Matrix.apply, sum, matrix, vec]; grind

theorem squaredNorm_row : (matrix 1 2 [[1, 1]] : Matrix K 1 2).SquaredNormAtMost 2 := by
  refine ⟨by grind, fun x => ?_⟩
  have := mul_self_nonneg (x 0 - x 1)
  simp [squaredLength, Matrix.apply, sum, matrix, vec]; grind

theorem spectralNet_squaredAtomicTwo : (spectralNet : Net K 1 1).SquaredAtomicTwoAtMost 8 := by
  refine ⟨2, 4, squaredNorm_row, ⟨2, _, ⟨by grind, fun x => ?_⟩, squaredNorm_column 1 (-1), by grind⟩,
    by grind⟩
  simp [squaredLength, Matrix.apply, sum, matrix, vec]; grind

theorem column_stretches : ¬(matrix 2 1 [[1], [1]] : Matrix K 2 1).SquaredNormAtMost 1 := by
  intro h
  have := h.2 fun _ => 1
  simp [squaredLength, Matrix.apply, sum, matrix, vec] at this; grind

end IVTheory
