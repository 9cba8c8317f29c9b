import IVTheory.Lemmas.Composition
import IVTheory.Lemmas.Examples
import IVTheory.Lemmas.Oscillation

/-! Each block `|y| + relu(y) - ε` folds every straight piece that crosses 0 into a valley. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K]

/-- `4⁻ʲ⁻¹` -/
def dip : Nat → K
  | 0 => 1 / 4
  | j + 1 => dip j / 4

def block (ε y : K) : K := abs y + relu y - ε

def folded : Nat → K → K
  | 0 => block (dip 0)
  | j + 1 => fun t => block (dip (j + 1)) (folded j t)

def Straight (f : K → K) (t u s : K) : Prop := t < u ∧ ∀ x, t ≤ x → x ≤ u → f x = f t + s * (x - t)

theorem Straight.slope {f : K → K} {t u s : K} (h : Straight f t u s) : slope f t u = s :=
  slope_eq h.1 (by rw [h.2 u (Std.le_of_lt h.1) (Std.le_refl u)]; grind)

def Valley (f : K → K) (ε t u steepness : K) : Prop :=
  ∃ z down up, Straight f t z down ∧ Straight f z u up ∧ ε ≤ f t ∧ f z = -ε ∧ ε ≤ f u
    ∧ up - down = steepness

theorem block_eq (ε y : K) : (0 ≤ y → block ε y = 2 * y - ε) ∧ (y ≤ 0 → block ε y = -y - ε) := by
  grind [block, abs, relu]

theorem Straight.root {f : K → K} {t u s σ : K} (h : Straight f t u s) (before : σ * f t < 0)
    (after : 0 < σ * f u) :
    ∃ z, t < z ∧ z < u ∧ 0 < σ * s ∧ ∀ x, t ≤ x → x ≤ u → f x = s * (x - z) := by
  have ⟨apart, line⟩ := h
  have finish := line u (Std.le_of_lt apart) (Std.le_refl u)
  have strict {c y : K} (hc : 0 ≤ c) (h : 0 < c * y) : 0 < y := by
    have := fun less : y ≤ 0 => mul_le_mul_left less hc
    clear line finish; grind
  rw [finish] at after
  have rising : 0 < σ * s := strict (c := u - t) (by clear line strict; grind)
    (by clear line strict finish; grind)
  have tilted : s ≠ 0 := fun flat => by rw [flat, Semiring.mul_zero] at rising; exact Std.lt_irrefl rising
  obtain ⟨z, start⟩ : ∃ z, f t = s * (t - z) :=
    ⟨t - f t / s, by clear line strict finish before after rising; grind⟩
  rw [start] at before after
  have left := strict (y := z - t) (Std.le_of_lt rising) (by clear line strict finish start; grind)
  have right := strict (y := u - z) (Std.le_of_lt rising) (by clear line strict finish start; grind)
  refine ⟨z, ?_, ?_, rising, fun x low high => ?_⟩
  rotate_right
  rw [line x low high, start]
  all_goals clear line strict finish start before after rising; grind

theorem Straight.fold {f : K → K} {t u s σ ε : K} (h : Straight f t u s) (sign : σ = 1 ∨ σ = -1)
    (positive : 0 < ε) (before : σ * f t ≤ -ε) (after : ε ≤ σ * f u) :
    Valley (fun x => block (ε / 4) (f x)) (ε / 4) t u (3 * (σ * s)) := by
  obtain ⟨z, left, right, rising, line⟩ := h.root (σ := σ) (by grind) (by grind)
  have zero : f z = 0 := by rw [line z (Std.le_of_lt left) (Std.le_of_lt right)]; clear line; grind
  have start := line t (Std.le_refl t) (Std.le_of_lt h.1)
  have sides (x) (low : t ≤ x) (high : x ≤ u) :
      f x = s * (x - z) ∧ (x ≤ z → σ * f x ≤ 0) ∧ (z ≤ x → 0 ≤ σ * f x) := by
    have := fun h : x ≤ z => mul_le_mul_left h (Std.le_of_lt rising)
    have := fun h : z ≤ x => mul_le_mul_left h (Std.le_of_lt rising)
    rw [line x low high]; clear line start zero before after; grind
  have ends : ε / 4 ≤ block (ε / 4) (f t) ∧ block (ε / 4) (f z) = -(ε / 4) ∧ ε / 4 ≤ block (ε / 4) (f u) := by
    clear line sides start rising h
    rcases sign with rfl | rfl <;> grind [block, abs, relu]
  clear line h
  rcases sign with rfl | rfl
  · refine ⟨z, -s, 2 * s, ⟨left, fun x low high => ?_⟩, ⟨right, fun x low high => ?_⟩,
      ends.1, ends.2.1, ends.2.2, by clear sides ends; grind⟩
      <;> have ⟨value, early, late⟩ := sides x (by clear sides; grind) (by clear sides; grind)
      <;> clear sides ends <;> simp only
    · rw [(block_eq _ (f x)).2 (by clear value; grind),
        (block_eq _ (f t)).2 (by clear value start; grind), value, start]
      clear value start early late; grind
    · rw [(block_eq _ (f x)).1 (by clear value; grind), zero, (block_eq _ 0).1 (Std.le_refl _), value]
      clear value start early late; grind
  · refine ⟨z, 2 * s, -s, ⟨left, fun x low high => ?_⟩, ⟨right, fun x low high => ?_⟩,
      ends.1, ends.2.1, ends.2.2, by clear sides ends; grind⟩
      <;> have ⟨value, early, late⟩ := sides x (by clear sides; grind) (by clear sides; grind)
      <;> clear sides ends <;> simp only
    · rw [(block_eq _ (f x)).1 (by clear value; grind),
        (block_eq _ (f t)).1 (by clear value start; grind), value, start]
      clear value start early late; grind
    · rw [(block_eq _ (f x)).2 (by clear value; grind), zero, (block_eq _ 0).1 (Std.le_refl _), value]
      clear value start early late; grind

theorem dip_pos (j : Nat) : 0 < (dip j : K) := by
  induction j <;> rw [dip] <;> grind

theorem Valley.swings {j : Nat} {t u q w : K} (valley : Valley (folded j) (dip j) t u q)
    (more : Nat)
    (later : Swings (folded (j + more)) 1 u w) :
    Swings (folded (j + more)) 1 t (3 ^ more * q + w) := by
  induction more generalizing j t u q w with
  | zero =>
    obtain ⟨z, down, up, left, right, _, _, _, rfl⟩ := valley
    refine (later.step (σ := -1) (w' := w + up) (.inr rfl) ?_ right.1 ?_).step (.inl rfl) rfl left.1 ?_
    · grind
    · rw [Nat.add_zero, right.slope]; grind
    · rw [Nat.add_zero, left.slope]; grind
  | succ more ih =>
    obtain ⟨z, down, up, left, right, start, bottom, finish, rfl⟩ := valley
    rw [show j + (more + 1) = j + 1 + more by omega] at later ⊢
    have both := ih (j := j + 1)
      (left.fold (.inr rfl) (dip_pos j) (by clear ih; grind) (by clear ih; grind))
      (ih (j := j + 1) (right.fold (.inl rfl) (dip_pos j) (by clear ih; grind) (by clear ih; grind)) later)
    rw [Semiring.pow_succ]
    generalize (3 : K) ^ more = power at *
    rwa [show power * 3 * (up - down) + w = power * (3 * (-1 * down)) + (power * (3 * (1 * up)) + w) by
      clear ih both; grind]

theorem block_measures (ε : K) : PiecewiseLinear (block ε) ∧ I (block ε) = 6 := by
  have pieces : Pieces.Describes ⟨-ε, -1, [⟨0, 3⟩]⟩ (block ε) :=
    ⟨by simp [Pieces.knots], by simp; grind,
      funext fun t => by simp only [Pieces.eval, total, block]; grind [abs, relu]⟩
  refine ⟨⟨_, pieces⟩, ?_⟩
  simp only [pieces.I_eq, Pieces.I_eq, Pieces.V_eq, Pieces.lastSlope, total]
  clear pieces; grind [abs]

theorem I_folded (j : Nat) : I (folded j : K → K) = 2 * 3 ^ (j + 1) := by
  have ⟨linear, upper⟩ : PiecewiseLinear (folded j : K → K) ∧ I (folded j : K → K) ≤ 2 * 3 ^ (j + 1) := by
    induction j with
    | zero => exact ⟨(block_measures _).1, by rw [folded, (block_measures _).2]; grind⟩
    | succ j ih =>
      refine ⟨(block_measures _).1.compose ih.1,
        Std.le_trans (I_compose_le (g := block (dip (j + 1))) (f := folded j) (block_measures _).1 ih.1) ?_⟩
      rw [(block_measures _).2, Semiring.pow_succ]
      generalize (3 : K) ^ (j + 1) = power at *
      grind
  have valley := Straight.fold (f := fun t : K => t) (t := -1) (u := 1) (s := 1) (ε := 1)
    ⟨by clear upper; grind, by clear upper; grind⟩ (.inl rfl) (by clear upper; grind)
    (by clear upper; grind) (by clear upper; grind)
  have swings := Valley.swings (j := 0) valley j (.stop (.inl rfl) 1)
  rw [Nat.zero_add] at swings
  have lower := swings.le_I linear
  rw [Semiring.pow_succ] at upper ⊢
  generalize (3 : K) ^ j = power at *
  clear valley swings; grind

/-- All but the last layer. Its outputs are `|y|` and `y`, where `y` enters block `j`. -/
def trunk : Nat → Net K 1 2
  | 0 => (Net.first (matrix 2 1 [[1], [-1]]) (vec [0, 0])).next (matrix 2 2 [[1, 1], [1, -1]]) (vec [0, 0])
  | j + 1 => (trunk j).next (matrix 2 2 [[1, 1], [-1, -1]]) (vec [-dip j, dip j])
    |>.next (matrix 2 2 [[1, 1], [1, -1]]) (vec [0, 0])

def foldedNet (j : Nat) : Net K 1 1 := (trunk j).next (matrix 1 2 [[1, 1]]) (vec [-dip j])

theorem foldedNet_scalar (j : Nat) : (foldedNet j : Net K 1 1).scalar = folded j := by
  funext t
  have units (j) : relu ((trunk j).eval (fun _ => 0 + t * 1) 0)
      + relu ((trunk j).eval (fun _ => 0 + t * 1) 1) = folded j t + dip j := by
    induction j with
    | zero =>
      simp [trunk, folded, block, Net.eval, Matrix.apply, sum, matrix, vec]; grind [relu, abs]
    | succ j ih =>
      simp [trunk, folded, block, Net.eval, Matrix.apply, sum, matrix, vec]
      generalize relu ((trunk j).eval (fun _ => 0 + t * 1) 0) = a at *
      generalize relu ((trunk j).eval (fun _ => 0 + t * 1) 1) = b at *
      grind [relu, abs]
  have := units j
  clear units
  simp [foldedNet, Net.scalar, Net.restrict, Net.eval, Matrix.apply, sum, matrix, vec]; grind

theorem foldedNet_widths (j : Nat) :
    (foldedNet j : Net K 1 1).hiddenWidths = List.replicate (2 * (j + 1)) 2 := by
  simp only [foldedNet, Net.hiddenWidths]
  induction j with
  | zero => rfl
  | succ j ih => simp only [trunk, Net.hiddenWidths, ih, ← List.replicate_succ']; rfl

theorem foldedNet_squaredAtomicTwo (j : Nat) :
    (foldedNet j : Net K 1 1).SquaredAtomicTwoAtMost (8 ^ (j + 1)) := by
  have turn : (matrix 2 2 [[1, 1], [1, -1]] : Matrix K 2 2).SquaredNormAtMost 2 :=
    ⟨by grind, fun x => by simp [squaredLength, Matrix.apply, sum, matrix, vec]; grind⟩
  have joint : (matrix 2 2 [[1, 1], [-1, -1]] : Matrix K 2 2).SquaredNormAtMost 4 :=
    ⟨by grind, fun x => by
      have := mul_self_nonneg (x 0 - x 1)
      simp [squaredLength, Matrix.apply, sum, matrix, vec]; grind⟩
  have inner : (trunk j : Net K 1 2).SquaredAtomicTwoAtMost (4 * 8 ^ j) := by
    induction j with
    | zero => exact ⟨_, _, turn, squaredNorm_column 1 (-1), by grind⟩
    | succ j ih => exact ⟨_, _, turn, ⟨_, _, joint, ih, rfl⟩, by rw [Semiring.pow_succ]; grind⟩
  exact ⟨_, _, squaredNorm_row, inner, by rw [Semiring.pow_succ]; grind⟩

theorem foldedNet_stretches (j : Nat) :
    (foldedNet j : Net K 1 1).SquaredAtomicTwoAtLeast (8 ^ (j + 1)) := by
  have ⟨column, turn, joint, row⟩ : (matrix 2 1 [[1], [-1]] : Matrix K 2 1).SquaredNormAtLeast 2
      ∧ (matrix 2 2 [[1, 1], [1, -1]] : Matrix K 2 2).SquaredNormAtLeast 2
      ∧ (matrix 2 2 [[1, 1], [-1, -1]] : Matrix K 2 2).SquaredNormAtLeast 4
      ∧ (matrix 1 2 [[1, 1]] : Matrix K 1 2).SquaredNormAtLeast 2 := by
    refine ⟨?_, ?_, ?_, ?_⟩ <;> refine ⟨by grind, fun _ => 1, ?_⟩ <;>
      simp [squaredLength, Matrix.apply, sum, matrix, vec] <;> grind
  have inner : (trunk j : Net K 1 2).SquaredAtomicTwoAtLeast (4 * 8 ^ j) := by
    induction j with
    | zero => exact ⟨_, _, turn, column, by grind⟩
    | succ j ih => exact ⟨_, _, turn, ⟨_, _, joint, ih, rfl⟩, by rw [Semiring.pow_succ]; grind⟩
  exact ⟨_, _, row, inner, by rw [Semiring.pow_succ]; grind⟩

end IVTheory
