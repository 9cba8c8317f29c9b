import IVTheory.Lemmas.ReluLoss
import IVTheory.Lemmas.Vectors

/-! What the tails cost, what MaxMin networks pay, and the cheapest zigzag. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {h m n : Nat}

def Pieces.tails (p : Pieces K) : K := abs p.firstSlope + abs p.lastSlope

theorem tails_next {earlier : Net K n h} {x d : Vec K n}
    (units : ∀ j, ∃ q : Pieces K,
      (∀ t, q.eval t = relu (earlier.restrict x d j t)) ∧ q.tails ≤ earlier.pathWeight d j)
    (W : Matrix K m h) (b : Vec K m) (i : Fin m) {p : Pieces K}
    (same : p.eval = (earlier.next W b).restrict x d i) :
    p.tails ≤ (earlier.next W b).pathWeight d i := by
  obtain ⟨q, units⟩ := Classical.axiomOfChoice units
  have ⟨first, last, _⟩ := Pieces.measures_affine (b i) (W i) q
  have ⟨left, right⟩ := Pieces.same_tails (p := p) (q := .affine (b i) (W i) q) <|
    same.trans <| funext fun t => by simp only [Pieces.eval_affine, (units _).1]; rfl
  have both {u v u' v' : K} (_ : u ≤ u') (_ : v ≤ v') : u + v ≤ u' + v' := by
    clear units first last left right same; grind
  rw [Pieces.tails, left, right, first, last]
  refine Std.le_trans (both (abs_sum_le _) (abs_sum_le _)) ?_
  simp only [← sum_add, abs_mul, ← Semiring.left_distrib]
  exact sum_le_sum fun j => mul_le_mul_left (units j).2 (abs_nonneg _)

theorem tails_of_units (net : Net K n m) (x d : Vec K n) (j : Fin m) : ∃ q : Pieces K,
    (∀ t, q.eval t = relu (net.restrict x d j t)) ∧ q.tails ≤ net.pathWeight d j := by
  induction net with
  | first W b =>
    refine ⟨.reluLine (W.apply x j + b j) (W.apply d j),
      fun t => by rw [Pieces.eval_reluLine, Net.restrict_first], ?_⟩
    have paths : abs (W.apply d j) ≤ W.abs.apply (fun l => abs (d l)) j := by
      simpa only [abs_mul] using! abs_sum_le fun l => W j l * d l
    simp only [Pieces.tails, Pieces.measures_reluLine, Net.pathWeight]; grind [abs, relu]
  | next earlier W b ih =>
    obtain ⟨p, describes⟩ := (earlier.next W b).linear x d j
    have ⟨first, last⟩ := tails_rectified (List.pairwise_map.mp describes.ordered) p.eval_rectify
    refine ⟨p.rectify, fun t => by rw [p.eval_rectify, describes.same],
      Std.le_trans ?_ (tails_next ih W b j describes.same)⟩
    simp only [Pieces.tails, first, last]; clear ih first last; grind [abs, relu]

theorem maxmin_lipschitz (net : Net K n m) (i : Fin m) :
    Lipschitz maxDistance net.atomicInf fun x => net.evalWith .maxmin x i := fun x z => by
  induction net with
  | first W b => simp only [Net.evalWith, apply_minus]; exact abs_apply_le W _ i
  | next earlier W b ih =>
    have pair {a b a' b' c : K} (_ : abs (a - a') ≤ c) (_ : abs (b - b') ≤ c) :
        abs (min a b - min a' b') ≤ c ∧ abs (max a b - max a' b') ≤ c := by
      clear ih; grind [abs, min, max]
    simp only [Net.evalWith, apply_minus, Net.atomicInf, Semiring.mul_assoc]
    refine Std.le_trans (abs_apply_le W _ i) (mul_le_mul_left (largest_le
      (OrderedRing.mul_nonneg (atomicInf_nonneg _) (largest_nonneg _)) fun j => ?_) (largest_nonneg _))
    simp only [Vec.minus, Activation.apply]
    repeat' split
    · exact (pair (ih _) (ih _)).1
    · exact (pair (ih _) (ih _)).2
    · exact ih _

/-- Unit `j` falls from `c` to 0 between the points `j` and `j + 1`. -/
def zigzagNet (c : K) (gaps : Nat) : Net K 1 1 :=
  Net.first (m := gaps) (fun _ _ => 1) (fun j => -((j.val : K) * c))
    |>.next (m := gaps) (fun j l => if l = j then -1 else 0) (fun _ => c)
    |>.next (fun _ j => (-1) ^ j.val * (2 * c⁻¹)) fun _ => (-1) ^ gaps

theorem sum_steps (φ : Nat → K) : (sum fun j : Fin n => φ j - φ (j + 1)) = φ 0 - φ n := by
  induction n generalizing φ with
  | zero => simp only [sum]; grind
  | succ n ih =>
    have := ih fun j => φ (j + 1)
    simp only [sum, Fin.val_succ, Fin.val_zero, this]; clear ih this; grind

theorem zigzagNet_values {c : K} (positive : 0 < c) {gaps i : Nat} (inside : i ≤ gaps) :
    (zigzagNet c gaps).scalar ((i : K) * c) = (-1) ^ i := by
  have later {j l : Nat} (h : j ≤ l) : (j : K) * c ≤ (l : K) * c :=
    OrderedRing.mul_le_mul_of_nonneg_right (OrderedRing.natCast_le_natCast_of_le _ _ h)
      (Std.le_of_lt positive)
  have unit (j : Nat) : relu (-1 * relu (1 * (0 + (i : K) * c * 1) + 0 + -((j : K) * c)) + c)
      = if i ≤ j then c else 0 := by
    have before := @later i j
    have after := @later (j + 1) i
    rw [Semiring.natCast_succ, Semiring.right_distrib, Semiring.one_mul] at after
    generalize (i : K) * c = t at *
    generalize (j : K) * c = z at *
    clear later; grind [relu]
  have step (j : Nat) : (-1) ^ j * (2 * c⁻¹) * (if i ≤ j then c else 0)
      = (-1) ^ Nat.max j i - (-1) ^ Nat.max (j + 1) i := by
    clear later unit
    split
    · rw [show Nat.max j i = j by grind, show Nat.max (j + 1) i = j + 1 by grind, Semiring.pow_succ]
      have : c ≠ 0 := by grind
      generalize (-1 : K) ^ j = sign; grind
    · rw [show Nat.max j i = i by grind, show Nat.max (j + 1) i = i by grind]
      generalize (-1 : K) ^ i = sign; grind
  have own (y : Vec K gaps) (j) : (sum fun l => (if l = j then -1 else 0) * y l) = -1 * y j := by
    rw [sum_single j fun l other => by rw [if_neg other, Semiring.zero_mul], if_pos rfl]
  simp only [zigzagNet, Net.scalar, Net.restrict, Net.eval, Matrix.apply, own, sum, unit, step]
  rw [sum_steps fun j => (-1) ^ Nat.max j i]
  clear later unit step own
  rw [show Nat.max 0 i = i by grind, show Nat.max gaps i = gaps by grind]
  generalize (-1 : K) ^ i = a; generalize (-1 : K) ^ gaps = b; grind

theorem zigzagNet_atomicInf {c : K} (positive : 0 < c) (gaps : Nat) :
    (zigzagNet c gaps).atomicInf ≤ 2 * (gaps : K) / c := by
  have one : abs (1 : K) = 1 ∧ abs (-1 : K) = 1 ∧ (0 : K) ≤ 1 := by grind [abs]
  have steep : 0 ≤ 2 * c⁻¹ := by have := Field.IsOrdered.inv_pos_iff.mpr positive; grind
  have sign (j : Nat) : abs ((-1) ^ j * (2 * c⁻¹)) = 2 * c⁻¹ := by
    induction j with
    | zero => rw [Semiring.pow_zero, Semiring.one_mul, abs, if_pos steep]
    | succ j ih => rw [abs_mul] at ih ⊢; rwa [Semiring.pow_succ, abs_mul, one.2.1, Semiring.mul_one]
  rw [show 2 * (gaps : K) / c = (gaps : K) * (2 * c⁻¹) * (1 * 1) by
    rw [Field.div_eq_mul_inv]; clear sign; generalize (gaps : K) = count; generalize c⁻¹ = y; grind]
  refine mul_le_mul (largest_nonneg _) (OrderedRing.mul_nonneg (largest_nonneg _) (largest_nonneg _))
    (largest_le (OrderedRing.mul_nonneg OrderedRing.natCast_nonneg steep) fun _ => ?_)
    (mul_le_mul (largest_nonneg _) (largest_nonneg _) (largest_le one.2.2 fun j => ?_)
      (largest_le one.2.2 fun _ => ?_))
  · simp only [oneNorm, sign, sum_const, Std.le_refl]
  · rw [oneNorm, sum_single j fun l other => by simp only [if_neg other, abs_zero]]
    simp only [if_true, one, Std.le_refl]
  · simp only [oneNorm, sum, one, Semiring.add_zero, Std.le_refl]

end IVTheory
