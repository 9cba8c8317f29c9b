import IVCore.Order
import IVCore.Reals

/-! Lemmas: fractions keep their arithmetic and their order in any ordered field. -/

namespace IVTheory
open Lean.Grind Lean.Grind.Field

variable {K : Type} [OrderedField K]

theorem ofRat_add (a b : Rat) : (ofRat (a + b) : K) = ofRat a + ofRat b := NormNum.ofRat_add a b

theorem ofRat_mul (a b : Rat) : (ofRat (a * b) : K) = ofRat a * ofRat b := NormNum.ofRat_mul a b

theorem ofRat_neg (a : Rat) : (ofRat (-a) : K) = -ofRat a := NormNum.ofRat_neg a

theorem ofRat_pow (a : Rat) (n : Nat) : (ofRat (a ^ n) : K) = ofRat a ^ n := NormNum.ofRat_npow a n

theorem ofRat_zero : (ofRat 0 : K) = 0 := (NormNum.ofNat_eq 0).symm

theorem ofRat_lt {a b : Rat} (h : a < b) : (ofRat a : K) < ofRat b := by
  have gap : (0 : K) < ofRat (b - a) := by
    rw [ofRat, div_eq_mul_inv]
    refine OrderedRing.mul_pos (OrderedRing.pos_intCast_of_pos _ ?_)
      (IsOrdered.inv_pos_iff.mpr (OrderedRing.pos_natCast_of_pos _ (Rat.den_pos _)))
    have := Rat.num_nonneg (q := b - a)
    have := Rat.num_eq_zero (q := b - a)
    grind
  rw [show b = a + (b - a) by grind, ofRat_add]; grind

theorem ofRat_le {a b : Rat} (h : a ≤ b) : (ofRat a : K) ≤ ofRat b :=
  (Std.le_iff_lt_or_eq.mp h).elim (Std.le_of_lt <| ofRat_lt ·) (· ▸ Std.le_refl _)

theorem ofRat_max (a b : Rat) : (ofRat (max a b) : K) = max (ofRat a) (ofRat b) := by
  have := ofRat_le (K := K) (a := b) (b := a)
  have := ofRat_lt (K := K) (a := a) (b := b)
  grind [max]

theorem ofRat_min (a b : Rat) : (ofRat (min a b) : K) = min (ofRat a) (ofRat b) := by
  have := ofRat_le (K := K) (a := b) (b := a)
  have := ofRat_lt (K := K) (a := a) (b := b)
  grind [min]

end IVTheory
