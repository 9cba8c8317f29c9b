import IVTheory.Lemmas.Examples
import IVTheory.Lemmas.Layers
import IVTheory.Lemmas.Maximum

/-! The results, over any ordered field `K`, for every depth, width, line and finite sample. -/

namespace IVTheory

variable {K : Type} [OrderedField K] {m n : Nat}

theorem lemma_4_4 (w : Vec K n) (f : Fin n → K → K) (sample : List K) :
    variability (fun t => sum fun i => w i * f i t) sample
      ≤ sum fun i => abs (w i) * variability (f i) sample :=
  variability_sum w f sample

theorem lemma_4_7 (f : K → K) (sample : List K) (h : Increasing sample) :
    variability (fun t => relu (f t)) sample ≤ variability f sample :=
  variability_relu f h

theorem maximum_ceiling (f g : K → K) (sample : List K) (h : Increasing sample) :
    variability (fun t => max (f t) (g t)) sample ≤ variability f sample + variability g sample :=
  variability_max f g h

theorem path_ceiling (net : Net K n m) (x d : Vec K n) (i : Fin m)
    (sample : List K) (h : Increasing sample) :
    variability (net.restrict x d i) sample ≤ 2 * net.pathWeight d i :=
  variability_le_pathWeight net x d i h

theorem path_le_atomic (net : Net K n m) (d : Vec K n) (i : Fin m) :
    net.pathWeight d i ≤ net.atomicInf * maxNorm d
      ∧ net.pathWeight d i ≤ net.atomicOne * oneNorm d :=
  ⟨pathWeight_le_atomicInf net d i,
    Std.le_trans (le_sum (pathWeight_nonneg net d) i) (sum_pathWeight_le_atomicOne net d)⟩

theorem theorem_4_9 (net : Net K n m) (k : K) (bounded : net.atomicInf ≤ k)
    (x d : Vec K n) (unit : maxNorm d = 1) (i : Fin m) (sample : List K) (h : Increasing sample) :
    variability (net.restrict x d i) sample ≤ 2 * k := by
  have := path_ceiling net x d i sample h
  have path := (path_le_atomic net d i).1
  rw [unit, Lean.Grind.Semiring.mul_one] at path
  grind

/-- No chord of a restriction is steeper than `k_∞` or `k₁` allows. -/
theorem atomic_sound (net : Net K n m) (x d : Vec K n) (i : Fin m) (t u : K) (h : t < u) :
    abs (slope (net.restrict x d i) t u) ≤ net.atomicInf * maxNorm d
      ∧ abs (slope (net.restrict x d i) t u) ≤ net.atomicOne * oneNorm d :=
  have steepest := slope_le_pathWeight net x d i h
  (path_le_atomic net d i).imp (Std.le_trans steepest) (Std.le_trans steepest)

/-- Theorem 4.9 is not vacuous: its hypotheses can be met, with equality and `k = 2`. -/
theorem theorem_4_9_attained : ∃ (net : Net K 1 1) (x d : Vec K 1) (sample : List K),
    net.atomicInf = 2 ∧ maxNorm d = 1 ∧ Increasing sample
      ∧ variability (net.restrict x d 0) sample = 2 * 2 := by
  refine ⟨absNet, fun _ => 0, fun _ => 1, [-1, 0, 1], absNet_atomicInf, maxNorm_one, ?_, ?_⟩
  · simp; grind
  · rw [← Net.scalar, absNet_scalar, variability_abs]; grind

/-- No ReLU network with `k_∞ < 2` computes the absolute value. -/
theorem abs_needs_two (net : Net K 1 1) (computes : net.scalar = abs) : 2 ≤ net.atomicInf := by
  have := theorem_4_9 net _ (Std.le_refl _) (fun _ => 0) (fun _ => 1) maxNorm_one 0 [-1, 0, 1]
    (by simp; grind)
  rw [← Net.scalar, computes, variability_abs] at this
  grind

theorem abs_with_two : ∃ net : Net K 1 1, net.scalar = abs ∧ net.atomicInf = 2 :=
  ⟨absNet, absNet_scalar, absNet_atomicInf⟩

/-- `‖W‖₂ ≤ ‖W‖∞` fails. -/
theorem norm_remark_false : ∃ W : Matrix K 2 1, W.normInf = 1 ∧ ¬W.SquaredNormAtMost 1 :=
  ⟨_, column_normInf, column_stretches⟩

/-- `I ≤ 2 k₂` fails: here `(2 k₂)² ≤ 32`, and `I² = 64`. -/
theorem spectral_limit_false : ∃ (net : Net K 1 1) (sample : List K),
    net.SquaredAtomicTwoAtMost 8 ∧ Increasing sample ∧ variability net.scalar sample = 8 :=
  ⟨spectralNet, _, spectralNet_squaredAtomicTwo, by simp; grind, spectralNet_variability⟩

end IVTheory
