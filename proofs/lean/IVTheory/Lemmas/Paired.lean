import IVTheory.Lemmas.Restriction
import IVTheory.Lemmas.Vectors

/-! The paired bound: it is a Lipschitz constant, it is at most `k_∞`, and it limits `V + S`. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {h m n : Nat}

def Pattern (s : Vec K n) : Prop := ∀ j, s j = 0 ∨ s j = 1

theorem le_overPatterns (f : Vec K n → K) {s : Vec K n} (h : Pattern s) : f s ≤ overPatterns f := by
  induction n with
  | zero => exact Std.le_of_eq (congrArg f (funext fun i => i.elim0))
  | succ n ih =>
    have split : (Fin.cases (s 0) fun i => s i.succ : Vec K (n + 1)) = s :=
      funext fun i => by cases i using Fin.cases <;> rfl
    have := ih (fun rest => f (Fin.cases (s 0) rest)) fun j => h j.succ
    simp only [split] at this
    refine Std.le_trans this ?_
    have both (x y : K) : x ≤ max x y ∧ y ≤ max x y := by grind [max]
    rcases h 0 with first | first <;> rw [first, overPatterns]
    · exact (both _ _).1
    · exact (both _ _).2

theorem overPatterns_le {f : Vec K n → K} {c : K} (h : ∀ s, Pattern s → f s ≤ c) :
    overPatterns f ≤ c := by
  induction n with
  | zero => exact h _ fun _ => .inl rfl
  | succ n ih =>
    rw [overPatterns, max]
    split
    · exact ih fun s pattern => h _ (Fin.cases (.inl rfl) pattern)
    · exact ih fun s pattern => h _ (Fin.cases (.inr rfl) pattern)

theorem pattern_le (B : Matrix K m h) (A : Matrix K h n) (d : Vec K n) (i : Fin m) {s : Vec K h}
    (pattern : Pattern s) :
    abs (sum fun j => B i j * s j * A.apply d j) ≤ pairNorm B A * maxNorm d := by
  rw [sum_mul_apply]
  refine Std.le_trans (abs_dot_le _ d) (OrderedRing.mul_le_mul_of_nonneg_right ?_ (largest_nonneg _))
  exact Std.le_trans (le_overPatterns (fun s => oneNorm fun l => sum fun j => B i j * s j * A j l) pattern)
    (le_largest (fun i => overPatterns fun s => oneNorm fun l => sum fun j => B i j * s j * A j l) i)

/-- The total size of the positive paths, and of the negative ones. -/
theorem paths_le (B : Matrix K m h) (A : Matrix K h n) (d : Vec K n) (i : Fin m) :
    (sum fun j => relu (B i j * A.apply d j)) ≤ pairNorm B A * maxNorm d
      ∧ (sum fun j => relu (-(B i j * A.apply d j))) ≤ pairNorm B A * maxNorm d := by
  have positive := pattern_le B A d i (s := fun j => if 0 ≤ B i j * A.apply d j then 1 else 0)
    fun j => by grind
  have negative := pattern_le B A d i (s := fun j => if 0 ≤ B i j * A.apply d j then 0 else 1)
    fun j => by grind
  have up (b u : K) : b * (if 0 ≤ b * u then 1 else 0) * u = relu (b * u) := by
    clear positive negative; unfold relu; split <;> grind
  have down (b u : K) : b * (if 0 ≤ b * u then 0 else 1) * u = -1 * relu (-(b * u)) := by
    clear positive negative up; unfold relu; split <;> split <;> grind
  simp only [up, down, mul_sum] at positive negative
  generalize pairNorm B A * maxNorm d = k at *
  clear up down
  grind [abs]

theorem mul_relu_sub_le (w a b : K) : w * relu a - w * relu b ≤ relu (w * (a - b)) := by
  by_cases sign : 0 ≤ w
  · have := mul_le_mul_left (a := relu a - relu b) (b := relu (a - b)) (by grind [relu]) sign
    rw [relu_mul sign]; grind
  · have flipped : 0 ≤ -w := by grind
    have := mul_le_mul_left (a := relu b - relu a) (b := relu (b - a)) (by grind [relu]) flipped
    rw [show w * (a - b) = -w * (b - a) by grind, relu_mul flipped]; grind

theorem pair_lipschitz (A : Matrix K h n) (a : Vec K h) (B : Matrix K m h) (b : Vec K m)
    (i : Fin m) :
    Lipschitz maxDistance (pairNorm B A) fun x => ((Net.first A a).next B b).eval x i := by
  have rise (x z : Vec K n) : B.apply (fun j => relu (A.apply x j + a j)) i
      - B.apply (fun j => relu (A.apply z j + a j)) i ≤ pairNorm B A * maxDistance x z := by
    refine Std.le_trans ?_ (paths_le B A (x.minus z) i).1
    rw [Matrix.apply, Matrix.apply, ← sum_sub]
    exact sum_le_sum fun j => apply_minus A x z (a j) j ▸ mul_relu_sub_le _ _ _
  intro x z
  have up := rise x z
  have down := rise z x
  rw [maxDistance_comm] at down
  simp only [Net.eval]
  clear rise
  grind [abs]

theorem paired_nonneg : {m : Nat} → (net : Net K n m) → 0 ≤ net.paired
  | _, .first _ _ => largest_nonneg _
  | _, .next (.first _ _) _ _ => largest_nonneg _
  | _, .next (.next earlier _ _) _ _ =>
    OrderedRing.mul_nonneg (largest_nonneg _) (paired_nonneg earlier)

theorem paired_lipschitz : {m : Nat} → (net : Net K n m) → (i : Fin m) →
    Lipschitz maxDistance net.paired fun x => net.eval x i
  | _, .first W b, i => fun x z => by
    simp only [Net.eval, apply_minus]; exact abs_apply_le W _ i
  | _, .next (.first A a) B b, i => pair_lipschitz A a B b i
  | _, .next (.next earlier A a) B b, i => fun x z => by
    refine Std.le_trans (pair_lipschitz A a B b i _ _) ?_
    rw [Net.paired, Semiring.mul_assoc]
    refine mul_le_mul_left (largest_le ?_ fun j => ?_) (largest_nonneg _)
    · exact OrderedRing.mul_nonneg (paired_nonneg _) (largest_nonneg _)
    · exact Std.le_trans (abs_relu_sub_le _ _) (paired_lipschitz earlier j x z)

theorem pairNorm_le (B : Matrix K m h) (A : Matrix K h n) : pairNorm B A ≤ B.normInf * A.normInf :=
  by
  refine largest_le (OrderedRing.mul_nonneg (largest_nonneg _) (largest_nonneg _)) fun i =>
    overPatterns_le fun s pattern => ?_
  refine Std.le_trans ?_
    (apply_abs_le B (largest_nonneg _) (le_largest fun j => oneNorm (A j)) i)
  simp only [oneNorm, Matrix.apply, Matrix.abs, ← mul_sum]
  rw [sum_comm]
  refine sum_le_sum fun l => Std.le_trans (abs_sum_le _) (sum_le_sum fun j => ?_)
  rcases pattern j with off | on
  · rw [off, Semiring.mul_zero, Semiring.zero_mul, abs_zero, ← abs_mul]; exact abs_nonneg _
  · rw [on, Semiring.mul_one, abs_mul]; exact Std.le_refl _

theorem paired_le_atomicInf : {m : Nat} → (net : Net K n m) → net.paired ≤ net.atomicInf
  | _, .first _ _ => Std.le_refl _
  | _, .next (.first A _) B _ => pairNorm_le B A
  | _, .next (.next earlier A _) B _ => by
    simp only [Net.paired, Net.atomicInf, ← Semiring.mul_assoc]
    exact mul_le_mul (largest_nonneg _) (paired_nonneg _) (pairNorm_le B A)
      (paired_le_atomicInf earlier)

/-- `V` and `S` are at most the total size of the paths, and `V + S` at most twice either half. -/
theorem shallow_budget {net : Net K n m} (shallow : net.depth = 1) {x d : Vec K n}
    (unit : maxNorm d = 1) {i : Fin m} {p : Pieces K}
    (describes : p.Describes (net.restrict x d i)) :
    max p.V p.S ≤ net.atomicInf ∧ max p.V p.S + p.S ≤ 2 * net.paired := by
  obtain ⟨h, A, a, B, b, rfl⟩ := Net.shallow_cases shallow
  have ⟨first, last, inner⟩ := shallow_measures describes
  have ⟨positive, negative⟩ := paths_le B A d i
  have atomic : (sum fun j => abs (B i j) * abs (A.apply d j))
      ≤ B.normInf * (A.normInf * maxNorm d) :=
    apply_abs_le B (OrderedRing.mul_nonneg (largest_nonneg _) (largest_nonneg _)) (abs_apply_le A d) i
  have size (b u : K) : abs b * abs u = relu (b * u) + relu (-(b * u)) := by
    have (y : K) : abs y = relu y + relu (-y) := by
      clear first last inner positive negative atomic; grind [relu, abs]
    rw [← abs_mul, this]
  have ends : p.firstSlope + p.lastSlope = (sum fun j => relu (B i j * A.apply d j))
      - sum fun j => relu (-(B i j * A.apply d j)) := by
    rw [first, last, Matrix.apply, Matrix.apply, ← sum_add, ← sum_sub]
    clear first last inner positive negative atomic size
    have whole (y : K) : relu y - relu (-y) = y := by grind [relu]
    exact sum_congr fun j => by rw [whole]; have := whole (A.apply d j); clear whole; grind
  have nonneg (y : Vec K h) : 0 ≤ sum fun j => relu (y j) := sum_nonneg fun _ => relu_nonneg _
  have := nonneg fun j => B i j * A.apply d j
  have := nonneg fun j => -(B i j * A.apply d j)
  simp only [size, sum_add, unit, Semiring.mul_one] at inner atomic positive negative
  simp only [Pieces.S, ends, Net.paired, Net.atomicInf]
  generalize (sum fun j => relu (B i j * A.apply d j)) = P at *
  generalize (sum fun j => relu (-(B i j * A.apply d j))) = N at *
  generalize B.normInf * A.normInf = k at *
  clear first last size nonneg ends
  grind [max, abs]

theorem Pieces.I_le_V_add_S (p : Pieces K) : p.I ≤ 2 * (p.V + p.S) := by
  have turn : abs (total (·.size) p.kinks) ≤ p.V := by
    rw [V_eq]
    induction p.kinks <;> simp only [total] <;> grind [abs]
  rw [I_eq, S, lastSlope]; grind [abs]

end IVTheory
