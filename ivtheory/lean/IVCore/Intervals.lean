import IVCore.Fractions

/-! Lemmas: interval arithmetic. The kernel checks each condition. -/

namespace IVTheory
open Lean.Grind Lean.Grind.Field

variable {K : Type} [OrderedField K] {n : Nat}

theorem pow_le_pow {x y : K} (nonneg : 0 ≤ x) (h : x ≤ y) (n : Nat) : x ^ n ≤ y ^ n := by
  induction n with
  | zero => simp only [Semiring.pow_zero, Std.le_refl]
  | succ n ih => simpa only [Semiring.pow_succ] using mul_le_mul (pow_nonneg nonneg n) nonneg ih h

theorem le_of_pow_le {x y : K} (nonneg : 0 ≤ y) (positive : n ≠ 0) (h : x ^ n ≤ y ^ n) : x ≤ y := by
  obtain _ | n := n
  · contradiction
  refine Std.not_lt.mp fun less => Std.not_le.mpr ?_ h
  have above : 0 < x ^ n := by
    clear h positive
    induction n with
    | zero => grind
    | succ n ih => rw [Semiring.pow_succ]; exact OrderedRing.mul_pos ih (by clear ih; grind)
  rw [Semiring.pow_succ, Semiring.pow_succ]
  exact Std.lt_of_le_of_lt (OrderedRing.mul_le_mul_of_nonneg_right
    (pow_le_pow nonneg (Std.le_of_lt less) n) nonneg) (OrderedRing.mul_lt_mul_of_pos_left less above)

namespace Within
variable {x y : K} {a b c d : Rat}

theorem widen (hx : Within x a b) (low high : Rat) (h : low ≤ a ∧ b ≤ high) : Within x low high :=
  ⟨Std.le_trans (ofRat_le h.1) hx.1, Std.le_trans hx.2 (ofRat_le h.2)⟩

theorem exactly (q : Rat) : Within (ofRat q : K) q q := ⟨Std.le_refl _, Std.le_refl _⟩

theorem number (n : Nat) : Within (OfNat.ofNat n : K) n n := by
  rw [NormNum.ofNat_eq]; exact exactly n

theorem add (hx : Within x a b) (hy : Within y c d) : Within (x + y) (a + c) (b + d) := by
  simp only [Within, ofRat_add] at *; grind

theorem negative (hx : Within x a b) : Within (-x) (-b) (-a) := by
  simp only [Within, ofRat_neg] at *; grind

theorem subtract (hx : Within x a b) (hy : Within y c d) : Within (x - y) (a + -d) (b + -c) :=
  Ring.sub_eq_add_neg x y ▸ hx.add hy.negative

theorem larger (hx : Within x a b) (hy : Within y c d) : Within (max x y) (max a c) (max b d) := by
  simp only [Within, ofRat_max] at *; grind [max]

theorem smaller (hx : Within x a b) (hy : Within y c d) : Within (min x y) (min a c) (min b d) := by
  simp only [Within, ofRat_min] at *; grind [min]

theorem size (hx : Within x a b) : Within (abs x) (max (max a (-b)) 0) (max b (-a)) := by
  simp only [Within, ofRat_max, ofRat_neg, ofRat_zero] at *; grind [max, abs]

theorem multiply (hx : Within x a b) (hy : Within y c d) : Within (x * y)
    (min (min (a * c) (a * d)) (min (b * c) (b * d))) (max (max (a * c) (a * d)) (max (b * c) (b * d))) := by
  have between {u v w low high : K} (z : K) (h : u ≤ v ∧ v ≤ w) (hu : low ≤ z * u ∧ z * u ≤ high)
      (hw : low ≤ z * w ∧ z * w ≤ high) : low ≤ z * v ∧ z * v ≤ high := by
    clear hx hy
    by_cases sign : 0 ≤ z
    · have := mul_le_mul_left h.1 sign; have := mul_le_mul_left h.2 sign; grind
    · have sign : 0 ≤ -z := by grind
      have := mul_le_mul_left h.1 sign; have := mul_le_mul_left h.2 sign; grind
  have corners (p q r s : Rat) : ∀ z, z = p ∨ z = q ∨ z = r ∨ z = s →
      min (min p q) (min r s) ≤ z ∧ z ≤ max (max p q) (max r s) := by
    clear between hx hy; grind (splits := 20) [min, max]
  have corner (u v : Rat) (h) :=
    ofRat_mul (K := K) u v ▸ (exactly (u * v)).widen _ _ (corners (a * c) (a * d) (b * c) (b * d) _ h)
  have left := between (ofRat a) hy (corner a c (by simp)) (corner a d (by simp))
  have right := between (ofRat b) hy (corner b c (by simp)) (corner b d (by simp))
  rw [CommSemiring.mul_comm _ y] at left right ⊢
  exact between y hx left right

theorem inverse (hx : Within x a b) (h : 0 < a ∨ b < 0) : Within x⁻¹ b⁻¹ a⁻¹ := by
  have flip {u v : K} (le : u ≤ v) (sign : 0 < u ∨ v < 0) : v⁻¹ ≤ u⁻¹ := by
    clear hx h
    have positive : 0 < u * v := sign.elim (fun h => OrderedRing.mul_pos h (by grind))
      fun h => OrderedRing.mul_pos_of_neg_of_neg (by grind) h
    have apart : u ≠ 0 ∧ v ≠ 0 := by clear positive; grind
    refine le_of_mul_le_mul positive ?_
    rwa [show u * v * v⁻¹ = u by clear positive le sign; grind,
      show u * v * u⁻¹ = v by clear positive le sign; grind]
  have sign : (0 : K) < ofRat a ∨ ofRat b < (0 : K) := ofRat_zero (K := K) ▸ h.imp ofRat_lt ofRat_lt
  have cast (q : Rat) : (ofRat q⁻¹ : K) = (ofRat q)⁻¹ := NormNum.ofRat_inv q
  rw [Within, cast, cast]
  exact ⟨flip hx.2 (sign.imp (Std.lt_of_lt_of_le · hx.1) id),
    flip hx.1 (sign.imp id (Std.lt_of_le_of_lt hx.2))⟩

theorem quotient (h : Within (x * y⁻¹) a b) : Within (x / y) a b := div_eq_mul_inv x y ▸ h

theorem even (n : Nat) (h : Within (abs x ^ (2 * n)) a b) : Within (x ^ (2 * n)) a b := by
  have same : abs x ^ (2 * n) = x ^ (2 * n) := by
    clear h
    induction n with
    | zero => simp only [Nat.mul_zero, Semiring.pow_zero]
    | succ n ih => simp only [Nat.mul_succ, Semiring.pow_succ, ih, Semiring.mul_assoc, abs_mul_self]
  exact same ▸ h

theorem raised (hx : Within x a b) (n : Nat) (h : 0 ≤ a) : Within (x ^ n) (a ^ n) (b ^ n) := by
  have nonneg : (0 : K) ≤ ofRat a := ofRat_zero (K := K) ▸ ofRat_le h
  rw [Within, ofRat_pow, ofRat_pow]
  exact ⟨pow_le_pow nonneg hx.1 n, pow_le_pow (Std.le_trans nonneg hx.1) hx.2 n⟩

theorem power [Powers K] (hx : Within x a b) (hy : Within y c d) (low high : Rat)
    (h : d ≤ c ∧ 0 ≤ a ∧ 0 ≤ high ∧ if 0 ≤ c.num
      then low ^ c.den ≤ a ^ c.num.natAbs ∧ b ^ c.num.natAbs ≤ high ^ c.den
      else 0 < a ∧ 0 ≤ b⁻¹ ∧ low ^ c.den ≤ b⁻¹ ^ c.num.natAbs ∧ a⁻¹ ^ c.num.natAbs ≤ high ^ c.den) :
    Within (power x y) low high := by
  obtain ⟨point, base, top, ends⟩ := h
  obtain rfl : y = ofRat c := Std.le_antisymm (Std.le_trans hy.2 (ofRat_le point)) hy.1
  have ⟨nonneg, root⟩ := Powers.spec x c (Std.le_trans (ofRat_zero (K := K) ▸ ofRat_le base) hx.1)
  have whole : Within (x ^ c.num) (low ^ c.den) (high ^ c.den) := by
    split at ends
    · rw [show c.num = c.num.natAbs by omega, zpow_natCast]
      exact (hx.raised _ base).widen _ _ ends
    · have flip (n : Nat) : (x ^ n)⁻¹ = x⁻¹ ^ n := by
        induction n <;> simp only [Semiring.pow_zero, Semiring.pow_succ, inv_one, inv_mul, *]
      rw [show c.num = -c.num.natAbs by omega, zpow_neg, zpow_natCast, flip]
      exact ((hx.inverse (.inl ends.1)).raised _ ends.2.1).widen _ _ ends.2.2
  rw [← root, Within, ofRat_pow, ofRat_pow] at whole
  exact ⟨le_of_pow_le nonneg c.den_nz whole.1,
    le_of_pow_le (ofRat_zero (K := K) ▸ ofRat_le top) c.den_nz whole.2⟩

theorem le (hx : Within x a b) (hy : Within y c d) (h : b ≤ c) : x ≤ y :=
  Std.le_trans hx.2 (Std.le_trans (ofRat_le h) hy.1)

theorem lt (hx : Within x a b) (hy : Within y c d) (h : b < c) : x < y :=
  Std.lt_of_le_of_lt hx.2 (Std.lt_of_lt_of_le (ofRat_lt h) hy.1)

theorem eq (hx : Within x a b) (hy : Within y c d) (h : b ≤ c ∧ d ≤ a) : x = y :=
  Std.le_antisymm (hx.le hy h.1) (hy.le hx h.2)

theorem not_le (hx : Within x a b) (hy : Within y c d) (h : d < a) : ¬x ≤ y :=
  Std.not_le.mpr (hy.lt hx h)

theorem not_lt (hx : Within x a b) (hy : Within y c d) (h : d ≤ a) : ¬x < y :=
  Std.not_lt.mpr (hy.le hx h)

theorem not_eq (hx : Within x a b) (hy : Within y c d) (h : d < a ∨ b < c) : ¬x = y := fun same =>
  h.elim (hx.not_le hy · (Std.le_of_eq same)) (hy.not_le hx · (Std.le_of_eq same.symm))

end Within
end IVTheory
