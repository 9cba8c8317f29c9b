import IVTheory.Definitions.Classifiers
import IVTheory.Lemmas.Vectors

/-! Sorting is a fixed sequence of swaps, and no swap raises a convex cost of the differences. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {n : Nat} {φ : K → K}

def Convex (φ : K → K) : Prop := ∀ a b c d, a ≤ b → a ≤ c → a + d = b + c → φ b + φ c ≤ φ a + φ d

def sink (a : K) : List K → List K
  | [] => [a]
  | b :: rest => max a b :: sink (min a b) rest

theorem sink_perm (a : K) (values : List K) : (sink a values).Perm (a :: values) := by
  induction values generalizing a with
  | nil => exact .refl _
  | cons b rest ih =>
    simp only [sink, max, min]
    split
    · exact (ih b).cons a
    · exact ((ih a).cons b).trans (.swap a b rest)

theorem sink_ordered (a : K) {values : List K} (h : values.Pairwise fun a b => b ≤ a) :
    (sink a values).Pairwise fun a b => b ≤ a := by
  induction values generalizing a with
  | nil => simp [sink]
  | cons b rest ih =>
    have ⟨first, later⟩ := List.pairwise_cons.mp h
    refine List.pairwise_cons.mpr ⟨fun c mem => ?_, ih _ later⟩
    rcases List.mem_cons.mp ((sink_perm _ _).mem_iff.mp mem) with same | mem
    · clear ih first h later mem; grind [min, max]
    · have := first c mem; clear ih first h later; grind [max]

theorem sorted_cons (a : K) (values : List K) : sorted (a :: values) = sink a (sorted values) := by
  have ordered (values : List K) : (sorted values).Pairwise fun a b => b ≤ a := by
    simpa only [decide_eq_true_eq] using! List.pairwise_mergeSort (le := fun a b : K => b ≤ a)
      (by grind) (by grind) values
  exact List.Perm.eq_of_pairwise (fun _ _ _ _ h h' => Std.le_antisymm h' h) (ordered _)
    (sink_ordered a (ordered _)) <| (List.mergeSort_perm _ _).trans
      ((sink_perm a _).trans ((List.mergeSort_perm _ _).cons a)).symm

theorem length_sorted (values : List K) : (sorted values).length = values.length :=
  List.length_mergeSort _

theorem cost_sink (convex : Convex φ) (a a' : K) {xs ys : List K} (same : xs.length = ys.length) :
    total φ (differences (sink a xs) (sink a' ys)) ≤ φ (a - a') + total φ (differences xs ys) := by
  induction xs generalizing a a' ys with
  | nil => rw [List.eq_nil_of_length_eq_zero same.symm]; exact Std.le_refl _
  | cons b xs ih =>
    obtain _ | ⟨b', ys⟩ := ys
    · nomatch same
    have later := ih (min a b) (min a' b') (Nat.succ.inj same)
    have swap : φ (max a b - max a' b') + φ (min a b - min a' b') ≤ φ (a - a') + φ (b - b') := by
      have one := convex (b - b') (a - b') (b - a') (a - a')
      have other := convex (a - a') (a - b') (b - a') (b - b')
      clear ih later same
      simp only [max, min]; split <;> split <;> grind
    simp only [sink, differences, List.zipWith_cons_cons, total] at later ⊢
    clear ih; grind

theorem cost_sorted (convex : Convex φ) (x y : Vec K n) (group : List (Fin n)) :
    total φ (differences (sorted (group.map x)) (sorted (group.map y)))
      ≤ total (fun j => φ (x j - y j)) group := by
  induction group with
  | nil => simp [sorted, differences, total]
  | cons j rest ih =>
    have := cost_sink convex (x j) (y j) (xs := sorted (rest.map x)) (ys := sorted (rest.map y))
      (by simp [length_sorted])
    simp only [List.map, sorted_cons, total]; grind

theorem cost_sortGroups (convex : Convex φ) (x y : Vec K n) (groups : List (List (Fin n))) :
    total φ (differences (sortGroups groups x) (sortGroups groups y))
      ≤ total (fun j => φ (x j - y j)) groups.flatten := by
  induction groups with
  | nil => exact Std.le_refl _
  | cons group rest ih =>
    have here := cost_sorted convex x y group
    simp only [sortGroups, differences, List.flatMap_cons, List.flatten_cons] at *
    rw [List.zipWith_append (by simp [length_sorted]), total_append, total_append]; grind

theorem total_nonneg {α : Type} {f : α → K} (h : ∀ a, 0 ≤ f a) (items : List α) :
    0 ≤ total f items := by
  induction items with
  | nil => exact Std.le_refl _
  | cons a rest ih => have := h a; rw [total]; grind

theorem cost_pool (nonneg : ∀ a, 0 ≤ φ a) (zero : φ 0 = 0) (x y : Vec K n)
    (groups : List (List (Fin n))) : total φ (differences (pool groups x) (pool groups y))
      ≤ total φ (differences (sortGroups groups x) (sortGroups groups y)) := by
  have top : ∀ xs ys : List K, xs.length = ys.length →
      φ (xs.headD 0 - ys.headD 0) ≤ total φ (differences xs ys)
    | [], [], _ => by simp only [List.headD, show (0 : K) - 0 = 0 by grind, zero]; exact Std.le_refl _
    | a :: xs, b :: ys, _ => by
      have := total_nonneg nonneg (differences xs ys)
      simp only [List.headD, differences, List.zipWith_cons_cons, total] at this ⊢; grind
  induction groups with
  | nil => exact Std.le_refl _
  | cons group rest ih =>
    have here := top (sorted (group.map x)) (sorted (group.map y)) (by simp [length_sorted])
    clear top
    simp only [pool, sortGroups, differences, List.flatMap_cons, List.map, List.zipWith_cons_cons,
      total] at *
    rw [List.zipWith_append (by simp [length_sorted]), total_append]; grind

theorem total_le_of_overlap {f : Vec K n} (nonneg : ∀ j, 0 ≤ f j) {groups : List (List (Fin n))}
    {m : Nat} (overlap : Overlap groups m) : total f groups.flatten ≤ (m : K) * sum f := by
  have counted (units : List (Fin n)) : total f units = sum fun j => (units.count j : K) * f j := by
    induction units with
    | nil => simp only [total, List.count_nil, Semiring.natCast_zero, Semiring.zero_mul, sum_zero]
    | cons l rest ih =>
      have once : (sum fun j => ((if l == j then 1 else 0 : Nat) : K) * f j) = f l := by
        rw [sum_single l fun j other => by simp [other.symm, Semiring.natCast_zero, Semiring.zero_mul]]
        simp [Semiring.natCast_one, Semiring.one_mul]
      simp only [total, ih, List.count_cons, Semiring.natCast_add, Semiring.right_distrib, sum_add, once]
      exact Semiring.add_comm _ _
  rw [counted, ← mul_sum]
  exact sum_le_sum fun j => OrderedRing.mul_le_mul_of_nonneg_right
    (OrderedRing.natCast_le_natCast_of_le _ _ (overlap j)) (nonneg j)

theorem convex_relu_pow (p : Nat) :
    Convex (fun x : K => relu x ^ p) ∧ ∀ a b : K, a ≤ b → relu a ^ p ≤ relu b ^ p := by
  have rising {a b : K} (h : a ≤ b) : relu a ≤ relu b := by grind [relu]
  have product {ga gb gc gd ha hb hc hd : K} (g0 : 0 ≤ ga) (h0 : 0 ≤ ha) (gab : ga ≤ gb)
      (gac : ga ≤ gc) (hab : ha ≤ hb) (hac : ha ≤ hc) (g : gb + gc ≤ ga + gd) (h : hb + hc ≤ ha + hd) :
      gb * hb + gc * hc ≤ ga * ha + gd * hd := by
    clear rising
    have := mul_le_mul (a := gb + gc - ga) (b := gd) (c := hb + hc - ha) (d := hd)
      (by grind) (by grind) (by grind) (by grind)
    have := OrderedRing.mul_nonneg (a := gb - ga) (b := hc - ha) (by grind) (by grind)
    have := OrderedRing.mul_nonneg (a := gc - ga) (b := hb - ha) (by grind) (by grind)
    grind
  induction p with
  | zero => simp [Convex, Semiring.pow_zero]
  | succ p ih =>
    simp only [Semiring.pow_succ]
    exact ⟨fun a b c d ab ac same => product (pow_nonneg (relu_nonneg a) p) (relu_nonneg a)
        (ih.2 a b ab) (ih.2 a c ac) (rising ab) (rising ac) (ih.1 a b c d ab ac same)
        (by clear ih product rising; grind [relu]),
      fun a b ab => mul_le_mul (pow_nonneg (relu_nonneg a) p) (relu_nonneg a) (ih.2 a b ab) (rising ab)⟩

theorem zero_pow {p : Nat} (h : 1 ≤ p) : (0 : K) ^ p = 0 := by
  obtain _ | p := p
  · nomatch h
  · rw [Semiring.pow_succ, Semiring.mul_zero]

theorem convex_abs_pow {p : Nat} (h : 1 ≤ p) : Convex fun x : K => abs x ^ p := by
  intro a b c d ab ac same
  have halves (x : K) : abs x ^ p = relu x ^ p + relu (-x) ^ p := by
    rcases (by grind [relu, abs] : relu x = abs x ∧ relu (-x) = 0 ∨ relu x = 0 ∧ relu (-x) = abs x)
      with ⟨up, down⟩ | ⟨up, down⟩ <;> rw [up, down, zero_pow h]
    · exact (Semiring.add_zero _).symm
    · exact (AddCommMonoid.zero_add _).symm
  have right := (convex_relu_pow p).1 a b c d ab ac same
  have left := (convex_relu_pow p).1 (-d) (-b) (-c) (-a) (by grind) (by grind) (by grind)
  have add {r₁ r₂ r₃ r₄ l₁ l₂ l₃ l₄ : K} (_ : r₂ + r₃ ≤ r₁ + r₄) (_ : l₂ + l₃ ≤ l₄ + l₁) :
      r₂ + l₂ + (r₃ + l₃) ≤ r₁ + l₁ + (r₄ + l₄) := by clear halves right left; grind
  simpa only [halves] using add right left

/-- The max-norm is the cost that is 0 up to `c`. -/
theorem differences_le (x y : Vec K n) (groups : List (List (Fin n))) :
    ∀ δ ∈ differences (sortGroups groups x) (sortGroups groups y)
      ++ differences (pool groups x) (pool groups y), abs δ ≤ maxDistance x y := by
  have nonneg := maxDistance_nonneg x y
  have inputs (j) : abs (x j - y j) ≤ maxDistance x y := abs_le_maxNorm (x.minus y) j
  generalize maxDistance x y = c at *
  have sorts := cost_sortGroups (φ := fun δ => relu (δ - c) + relu (-δ - c))
    (fun a b a' b' _ _ _ => by
      have one := (convex_relu_pow 1).1 (a - c) (b - c) (a' - c) (b' - c) (by grind) (by grind) (by grind)
      have two := (convex_relu_pow 1).1 (-b' - c) (-b - c) (-a' - c) (-a - c) (by grind) (by grind) (by grind)
      grind) x y groups
  have pools := cost_pool (φ := fun δ => relu (δ - c) + relu (-δ - c))
    (fun _ => by clear sorts inputs; grind [relu]) (by clear sorts inputs; grind [relu]) x y groups
  have free (units : List (Fin n)) :
      total (fun j => relu (x j - y j - c) + relu (-(x j - y j) - c)) units = 0 := by
    clear sorts pools
    induction units with
    | nil => rfl
    | cons j rest ih => have := inputs j; rw [total, ih]; clear ih inputs; grind [relu, abs]
  have small (all : List K) (h : total (fun δ => relu (δ - c) + relu (-δ - c)) all ≤ 0) :
      ∀ δ ∈ all, abs δ ≤ c := by
    clear sorts pools free inputs
    induction all with
    | nil => simp
    | cons δ rest ih =>
      have := total_nonneg (f := fun δ => relu (δ - c) + relu (-δ - c))
        (fun _ => by clear ih h; grind [relu]) rest
      rw [total] at h
      exact List.forall_mem_cons.mpr ⟨by clear ih; grind [relu, abs], ih (by clear ih; grind [relu])⟩
  rw [free] at sorts
  exact List.forall_mem_append.mpr ⟨small _ sorts, small _ (Std.le_trans pools sorts)⟩

end IVTheory
