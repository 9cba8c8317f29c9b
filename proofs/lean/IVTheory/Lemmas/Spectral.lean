import IVTheory.Lemmas.Restriction
import IVTheory.Lemmas.Vectors

/-! The spectral ceiling, in squares. `a` and `b` stand for `√n` and `√2`. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {h m n : Nat}

theorem squaredLength_add_le {X Y : Vec K n} {a b c : K} (ha : 0 < a) (hb : 0 < b)
    (hX : squaredLength X ≤ a * a * c) (hY : squaredLength Y ≤ b * b * c) :
    squaredLength (fun i => X i + Y i) ≤ (a + b) * (a + b) * c := by
  have entries : (sum fun i => a * b * ((X i + Y i) * (X i + Y i)))
      ≤ sum fun i => (a + b) * b * (X i * X i) + (a + b) * a * (Y i * Y i) :=
    sum_le_sum fun i => by have := mul_self_nonneg (b * X i - a * Y i); grind
  rw [sum_add, mul_sum, mul_sum, mul_sum] at entries
  have := mul_le_mul_left hX (c := (a + b) * b) (OrderedRing.mul_nonneg (by grind) (by grind))
  have := mul_le_mul_left hY (c := (a + b) * a) (OrderedRing.mul_nonneg (by grind) (by grind))
  exact le_of_mul_le_mul (OrderedRing.mul_pos ha hb) (by simp only [squaredLength] at *; grind)

theorem squaredLength_abs_apply {W : Matrix K m n} {c a : K} (norm : W.SquaredNormAtMost c)
    (rows : (m : K) ≤ a * a) (y : Vec K n) :
    squaredLength (W.abs.apply y) ≤ a * a * (c * squaredLength y) :=
  Std.le_trans (sum_const (n := m) (c * squaredLength y) ▸ sum_le_sum (norm.abs_row y))
    (OrderedRing.mul_le_mul_of_nonneg_right rows
      (OrderedRing.mul_nonneg norm.1 (squaredLength_nonneg y)))

/-- The two tail slopes come from the positive and the negative part of `u`. -/
theorem squaredLength_tails {W : Matrix K m n} {c : K} (norm : W.SquaredNormAtMost c)
    (u : Vec K n) :
    squaredLength
    (fun i => abs (W.apply (fun j => -relu (-u j)) i) + abs (W.apply (fun j => relu (u j)) i))
      ≤ 2 * (c * squaredLength u) := by
  have parts : squaredLength u
      = squaredLength (fun j => -relu (-u j)) + squaredLength fun j => relu (u j) := by
    simp only [squaredLength, ← sum_add]
    exact sum_congr fun j => by
      rcases (by grind [relu] : relu (u j) = u j ∧ relu (-u j) = 0 ∨ relu (u j) = 0 ∧ relu (-u j) = -u j)
        with ⟨up, down⟩ | ⟨up, down⟩ <;> rw [up, down] <;> grind
  have both (x y : Vec K m) :
      squaredLength (fun i => abs (x i) + abs (y i)) ≤ 2 * (squaredLength x + squaredLength y) := by
    rw [← squaredLength_abs x, ← squaredLength_abs y]
    simp only [squaredLength, ← sum_add, ← mul_sum]
    exact sum_le_sum fun i => by have := mul_self_nonneg (abs (x i) - abs (y i)); grind
  refine Std.le_trans (both _ _) ?_
  have := norm.2 fun j => -relu (-u j)
  have := norm.2 fun j => relu (u j)
  rw [parts]; clear both parts; grind

noncomputable def Net.variabilities (net : Net K n m) (x d : Vec K n) : Vec K m :=
  fun i => I (net.restrict x d i)

theorem second_layer_le {A : Matrix K h n} {B : Matrix K m h} {a b cA cB : K} (ha : 0 < a)
    (hb : 0 < b) (rows : (m : K) ≤ a * a) (two : 2 ≤ b * b) (normA : A.SquaredNormAtMost cA)
    (normB : B.SquaredNormAtMost cB) (α : Vec K h) (β : Vec K m) (x : Vec K n) {d : Vec K n}
    (unit : squaredLength d = 1) :
    squaredLength (((Net.first A α).next B β).variabilities x d) ≤ (a + b) * (a + b) * (cB * cA) := by
  have kinks := squaredLength_abs_apply normB rows fun j => abs (A.apply d j)
  rw [squaredLength_abs] at kinks
  have tails := Std.le_trans (squaredLength_tails normB (A.apply d))
    (OrderedRing.mul_le_mul_of_nonneg_right two
      (OrderedRing.mul_nonneg normB.1 (squaredLength_nonneg _)))
  have input := normA.2 d
  rw [unit, Semiring.mul_one] at input
  refine Std.le_trans (squaredLength_mono fun i => ⟨(Net.linear _ x d i).I_nonneg, ?_⟩) <|
    Std.le_trans (squaredLength_add_le ha hb kinks tails) <|
      mul_le_mul_left (mul_le_mul_left input normB.1) (mul_self_nonneg _)
  clear kinks tails input
  have describes := ((Net.first A α).next B β).pieces_describes x d i
  have ⟨first, last, inner⟩ := shallow_measures describes
  have inner : _ ≤ B.abs.apply (fun j => abs (A.apply d j)) i := inner
  rw [Net.variabilities, describes.I_eq, Pieces.I_eq, first, last]
  clear first last; grind

theorem variabilities_next (earlier : Net K n h) (W : Matrix K m h) (β : Vec K m) (x d : Vec K n)
    (i : Fin m) : 0 ≤ (earlier.next W β).variabilities x d i
      ∧ (earlier.next W β).variabilities x d i ≤ W.abs.apply (earlier.variabilities x d) i :=
  ⟨(Net.linear _ x d i).I_nonneg, I_next_le earlier W β x d i⟩

theorem later_layer_le {a b : K} (ha : 0 < a) (hb : 0 < b) (two : 2 ≤ b * b) (x : Vec K n)
    {d : Vec K n} (unit : squaredLength d = 1) (extra : Nat) {net : Net K n m} {c : K}
    (depth : net.depth = extra + 1) (narrow : ∀ w ∈ net.hiddenWidths, (w : K) ≤ a * a)
    (rows : (m : K) ≤ a * a) (norm : net.SquaredAtomicTwoAtMost c) :
    squaredLength (net.variabilities x d) ≤ (a + b) * a ^ extra * ((a + b) * a ^ extra) * c := by
  induction extra generalizing m c with
  | zero =>
    obtain ⟨h, A, α, B, β, rfl⟩ := Net.shallow_cases depth
    obtain ⟨cB, cA, normB, normA, rfl⟩ := norm
    simpa only [Semiring.pow_zero, Semiring.mul_one] using
      second_layer_le ha hb rows two normA normB α β x unit
  | succ extra ih =>
    cases net with
    | first => nomatch depth
    | next earlier W β =>
      obtain ⟨cW, c, last, before, rfl⟩ := norm
      have inner := ih (net := earlier) (by simpa [Net.depth_next] using depth)
        (fun w mem => narrow w (List.mem_append_left _ mem))
        (narrow _ (List.mem_append_right _ List.mem_cons_self)) before
      refine Std.le_trans (squaredLength_mono (variabilities_next earlier W β x d)) <|
        Std.le_trans (squaredLength_abs_apply last rows _) <|
          Std.le_trans (mul_le_mul_left (mul_le_mul_left inner last.1) (mul_self_nonneg a)) ?_
      rw [Semiring.pow_succ]
      generalize a ^ extra = power
      exact Std.le_of_eq (by clear ih inner narrow; grind)

theorem output_le {earlier : Net K n h} {W : Matrix K m h} {cW c factor k : K} {x d : Vec K n}
    (last : W.SquaredNormAtMost cW) (product : cW * c = k * k) (nonneg : 0 ≤ factor * k)
    (inner : squaredLength (earlier.variabilities x d) ≤ factor * factor * c) (β : Vec K m)
    (i : Fin m) : I ((earlier.next W β).restrict x d i) ≤ factor * k := by
  refine Std.le_trans (variabilities_next earlier W β x d i).2 (le_of_square_le nonneg ?_)
  refine Std.le_trans (last.abs_row _ i) (Std.le_trans (mul_le_mul_left inner last.1) ?_)
  exact Std.le_of_eq (by clear inner; grind)

theorem first_layer_le {A : Matrix K h n} {c : K} (norm : A.SquaredNormAtMost c) (α : Vec K h)
    (x : Vec K n) {d : Vec K n} (unit : squaredLength d = 1) :
    squaredLength ((Net.first A α).variabilities x d) ≤ 2 * 2 * c := by
  have line (j) : (Net.first A α).variabilities x d j ≤ 2 * abs (A.apply d j) :=
    (Net.linear _ x d j).I_le fun sample increasing => by
      rw [funext (Net.restrict_first A α x d j)]
      simpa only [CommSemiring.mul_comm (A.apply d j)] using
        variability_affine (A.apply x j + α j) (A.apply d j) increasing
  refine Std.le_trans (squaredLength_mono fun j => ⟨(Net.linear _ x d j).I_nonneg, line j⟩) ?_
  have square (y : K) : 2 * abs y * (2 * abs y) = 4 * (y * y) := by have := abs_mul_self y; grind
  have input := norm.2 d
  rw [unit] at input
  simp only [squaredLength, square, mul_sum] at input ⊢
  clear line square; grind

end IVTheory
