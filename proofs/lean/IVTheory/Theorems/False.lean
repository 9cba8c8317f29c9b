import IVTheory.Lemmas.Examples

/-! A witness against each false claim: the paper's two, then the four tempting guesses. -/

namespace IVTheory

variable {K : Type} [OrderedField K]

theorem norm_remark_false : ∃ W : Matrix K 2 1, W.normInf = 1 ∧ ¬W.SquaredNormAtMost 1 :=
  ⟨_, (normInf_small 1 1).1.trans (by grind [max, abs]), column_stretches⟩

/-- `I ≤ 2 k₂` fails: here `(2 k₂)² ≤ 32`, and `I² = 64`. -/
theorem spectral_limit_false : ∃ net : Net K 1 1, net.SquaredAtomicTwoAtMost 8 ∧ I net.scalar = 8 :=
  ⟨spectralNet, spectralNet_squaredAtomicTwo, spectralNet_I⟩

theorem relu_preserves_false :
    ∃ f : K → K, PiecewiseLinear f ∧ I f = 4 ∧ I (fun t => relu (f t)) = 0 :=
  relu_forgets

theorem lipschitz_limit_false :
    ∃ net : Net K 1 1, Lipschitz (fun t u => abs (t - u)) 1 net.scalar ∧ I net.scalar = 4 :=
  ⟨absNet, by rw [absNet_scalar]; exact ⟨abs_lipschitz, I_abs⟩⟩

theorem paired_2k_false : ∃ net : Net K 1 1, net.depth = 1 ∧ net.paired = 1 ∧ I net.scalar = 4 :=
  ⟨absNet, rfl, absNet_paired, absNet_scalar (K := K) ▸ I_abs⟩

theorem maxmin_limit_false :
    ∃ net : Net K 1 1, net.atomicInf = 1 ∧ I (net.scalarWith .maxmin) = 4 :=
  ⟨largerNet, largerNet_atomicInf, largerNet_scalar (K := K) ▸ I_abs⟩

end IVTheory
