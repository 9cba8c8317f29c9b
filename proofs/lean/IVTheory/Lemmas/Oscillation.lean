import IVTheory.Lemmas.Restriction

/-! Lower bounds on `I` from chords that go down and up in turn. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {m n : Nat} {f : K → K}

/-- From `t` on, `f` has chords of total steepness `w`. They alternate, and the first has sign `-σ`. -/
def Swings (f : K → K) (σ t w : K) : Prop :=
  ∃ rest, Increasing (t :: rest) ∧ ∀ s, σ * s + 2 * w ≤ walk 0 f s t rest

theorem Swings.stop {σ : K} (sign : σ = 1 ∨ σ = -1) (t : K) : Swings f σ t 0 :=
  ⟨[], by simp, fun s => by rcases sign with rfl | rfl <;> simp only [walk] <;> grind [abs]⟩

theorem Swings.step {σ τ t u w w' : K} (later : Swings f τ u w) (sign : σ = 1 ∨ σ = -1)
    (turn : τ = -σ) (apart : t < u) (steep : w' ≤ w - σ * slope f t u) : Swings f σ t w' := by
  obtain ⟨rest, increasing, bound⟩ := later
  refine ⟨u :: rest, increasing.cons apart, fun s => ?_⟩
  have := bound (slope f t u)
  clear bound increasing
  subst turn
  rcases sign with rfl | rfl <;> simp only [walk] <;> grind [abs]

theorem Swings.le_I {σ t w : K} (h : Swings f σ t w) (linear : PiecewiseLinear f) : 2 * w ≤ I f :=
  by
  obtain ⟨rest, increasing, bound⟩ := h
  have := variability_cons f t rest ▸ linear.variability_le increasing
  have := bound 0
  clear bound; grind

theorem swings_of_alternating {a c : K} (positive : 0 < c) (gaps : Nat) (σ t : K)
    (sign : σ = 1 ∨ σ = -1) (values : ∀ i ≤ gaps, a ≤ σ * (-1) ^ i * f (t + (i : K) * c)) :
    Swings f σ t ((gaps : K) * (2 * a / c)) := by
  induction gaps generalizing σ t with
  | zero => rw [Semiring.natCast_zero, Semiring.zero_mul]; exact .stop sign t
  | succ gaps ih =>
    have onward (i : Nat) (h : i ≤ gaps) : a ≤ -σ * (-1) ^ i * f (t + c + (i : K) * c) := by
      have := values (i + 1) (by omega)
      clear ih values
      rw [Semiring.natCast_succ, Semiring.pow_succ, show t + ((i : K) + 1) * c = t + c + i * c by grind] at this
      generalize (-1 : K) ^ i = power at *
      grind
    have here := values 0 (by omega)
    have there := onward 0 (by omega)
    simp only [Semiring.natCast_zero, Semiring.zero_mul, Semiring.add_zero, Semiring.pow_zero,
      Semiring.mul_one] at here there
    refine (ih (-σ) (t + c) (by clear ih values onward; grind) onward).step sign rfl ?_ ?_
      <;> clear ih values onward
    · grind
    · have steep := div_le_div (a := 2 * a) (b := -σ * (f (t + c) - f t)) (by grind) positive
      rw [slope, show t + c - t = c by grind, Semiring.natCast_succ]
      simp only [Field.div_eq_mul_inv] at steep ⊢
      generalize c⁻¹ = inverse at *
      generalize (gaps : K) = count
      clear here there sign; grind

theorem alternating_le_atomicInf (net : Net K n m) (x : Vec K n) {d : Vec K n}
    (unit : maxNorm d = 1)
    (o : Fin m) {a c : K} (positive : 0 < c) {gaps : Nat}
    (values : ∀ i ≤ gaps, a ≤ (-1) ^ i * net.restrict x d o ((i : K) * c)) :
    2 * (gaps : K) * a / c ≤ net.atomicInf := by
  have swings := swings_of_alternating (f := net.restrict x d o) (a := a) positive gaps 1 0 (.inl rfl)
    (by simpa only [Semiring.one_mul, AddCommMonoid.zero_add] using values)
  have := Std.le_trans (swings.le_I (net.linear x d o)) (I_le_atomicInf net x unit o)
  simp only [Field.div_eq_mul_inv] at this ⊢
  generalize c⁻¹ = inverse at *
  generalize (gaps : K) = count at *
  clear values swings; grind

theorem radius_le {count r k c : K} (several : 0 < count) (steep : 0 < k) (positive : 0 < c)
    (h : 2 * count * (r * k) / c ≤ k) : r ≤ c / (2 * count) := by
  have scaled := mul_le_mul_left h (Std.le_of_lt positive)
  rw [Field.div_eq_mul_inv, ← Semiring.mul_assoc, CommSemiring.mul_comm c, Semiring.mul_assoc,
    Field.mul_inv_cancel (by grind), Semiring.mul_one] at scaled
  clear h
  exact (Field.IsOrdered.le_mul_inv_iff_mul_le r c (c := 2 * count) (by grind)).mpr
    (le_of_mul_le_mul steep (by grind)) |> (Field.div_eq_mul_inv c _ ▸ ·)

theorem close_to_sign {y ε : K} (i : Nat) (h : abs (y - (-1) ^ i) ≤ ε) : 1 - ε ≤ (-1) ^ i * y := by
  have sign : (-1 : K) ^ i = 1 ∨ (-1 : K) ^ i = -1 := by
    clear h
    induction i with
    | zero => exact .inl (Semiring.pow_zero _)
    | succ i ih => rw [Semiring.pow_succ]; generalize (-1 : K) ^ i = power at *; grind
  generalize (-1 : K) ^ i = power at *
  rcases sign with rfl | rfl <;> grind [abs]

end IVTheory
