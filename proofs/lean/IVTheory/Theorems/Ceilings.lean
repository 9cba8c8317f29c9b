import IVTheory.Lemmas.Depth
import IVTheory.Lemmas.Least
import IVTheory.Lemmas.Paired
import IVTheory.Lemmas.Spectral

/-! Limits on what networks compute that are not in the paper. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {m n : Nat}

theorem path_ceiling (net : Net K n m) (x d : Vec K n) (i : Fin m) :
    I (net.restrict x d i) ≤ 2 * net.pathWeight d i
      ∧ net.pathWeight d i ≤ net.atomicInf * maxNorm d
      ∧ net.pathWeight d i ≤ net.atomicOne * oneNorm d :=
  ⟨I_le_pathWeight net x d i, pathWeight_le_atomicInf net d i,
    Std.le_trans (le_sum (pathWeight_nonneg net d) i) (sum_pathWeight_le_atomicOne net d)⟩

theorem paired_limit (net : Net K n m) (shallow : net.depth = 1) (x d : Vec K n)
    (unit : maxNorm d = 1) (i : Fin m) (p : Pieces K) (h : p.Describes (net.restrict x d i)) :
    p.V + p.S ≤ 2 * net.paired ∧ p.I ≤ 4 * net.paired := by
  have := (shallow_budget shallow unit h).2
  have := p.I_le_V_add_S
  grind [max]

theorem least_bound_atomic (net : Net K 1 1) (hidden : 0 < net.depth) (p : Pieces K)
    (h : p.Describes net.scalar) :
    max (p.I / 2) (abs p.firstSlope + abs p.lastSlope) ≤ net.atomicInf := by
  have inner : p.I ≤ _ := h.I_eq ▸ I_le_atomicInf net _ maxNorm_one 0
  have paths := pathWeight_le_atomicInf net (fun _ => 1) 0
  cases net with
  | first => nomatch hidden
  | next earlier W b =>
    have := Std.le_trans (tails_next (tails_of_units earlier _ _) W b 0 h.same) paths
    rw [maxNorm_one, Pieces.tails] at this
    clear paths; grind [max]

theorem least_bound_maxmin (net : Net K n m) (i : Fin m) :
    Lipschitz maxDistance net.atomicInf fun x => net.evalWith .maxmin x i :=
  maxmin_lipschitz net i

theorem least_bound_shallow (net : Net K 1 1) (shallow : net.depth = 1) (p : Pieces K)
    (h : p.Describes net.scalar) :
    max p.V p.S ≤ net.atomicInf ∧ (max p.V p.S + p.S) / 2 ≤ net.paired := by
  have := shallow_budget shallow maxNorm_one h
  grind

/-- A score with bound `k` certifies the radius `r` at `gaps + 1` points of alternating class. -/
theorem alternating_radius (net : Net K n m) (x d : Vec K n) (unit : maxNorm d = 1) (i : Fin m)
    (c r k : K) (positive : 0 < c) (steep : 0 < k) (bound : net.atomicInf ≤ k)
    (gaps : Nat) (several : 0 < gaps)
    (certified : ∀ j ≤ gaps, r * k ≤ (-1) ^ j * net.restrict x d i ((j : K) * c)) :
    r ≤ c / (2 * (gaps : K)) :=
  radius_le (OrderedRing.pos_natCast_of_pos _ several) steep positive
    (Std.le_trans (alternating_le_atomicInf net x unit i positive certified) bound)

/-- Its margins are 1, so it certifies that radius. -/
theorem alternating_radius_attained (c : K) (positive : 0 < c) (gaps : Nat) : ∃ net : Net K 1 1,
    net.atomicInf ≤ 2 * (gaps : K) / c ∧ ∀ j ≤ gaps, net.scalar ((j : K) * c) = (-1) ^ j :=
  ⟨zigzagNet c gaps, zigzagNet_atomicInf positive gaps, fun _ => zigzagNet_values positive⟩

theorem spectral_ceiling_shallow (net : Net K n m) (shallow : net.depth = 1)
    (k : K) (nonneg : 0 ≤ k) (bound : net.SquaredAtomicTwoAtMost (k * k))
    (x d : Vec K n) (unit : squaredLength d = 1) (i : Fin m) : I (net.restrict x d i) ≤ 2 * k := by
  obtain ⟨_, A, α, B, β, rfl⟩ := Net.shallow_cases shallow
  obtain ⟨_, _, last, before, product⟩ := bound
  exact output_le last product (by grind) (first_layer_le before α x unit) β i

/-- `a` is at least the square root of every hidden width, and `b` at least `√2`. -/
theorem spectral_ceiling (net : Net K n m) (extra : Nat) (depth : net.depth = extra + 2)
    (a b : K) (ha : 0 < a) (hb : 0 < b) (narrow : ∀ w ∈ net.hiddenWidths, (w : K) ≤ a * a)
    (two : 2 ≤ b * b) (k : K) (nonneg : 0 ≤ k) (bound : net.SquaredAtomicTwoAtMost (k * k))
    (x d : Vec K n) (unit : squaredLength d = 1) (i : Fin m) :
    I (net.restrict x d i) ≤ (a + b) * a ^ extra * k := by
  cases net with
  | first => nomatch depth
  | next earlier W β =>
    obtain ⟨_, _, last, before, product⟩ := bound
    refine output_le last product ?_ (later_layer_le ha hb two x unit extra
      (by simpa [Net.depth_next] using depth) (fun w mem => narrow w (List.mem_append_left _ mem))
      (narrow _ (List.mem_append_right _ List.mem_cons_self)) before) β i
    exact OrderedRing.mul_nonneg
      (OrderedRing.mul_nonneg (by grind) (pow_nonneg (Std.le_of_lt ha) _)) nonneg

theorem spectral_depth (m : Nat) (positive : 0 < m) : ∃ net : Net K 1 1,
    net.hiddenWidths = List.replicate (2 * m) 2 ∧ I net.scalar = 2 * 3 ^ m
      ∧ net.SquaredAtomicTwoAtLeast (8 ^ m) ∧ net.SquaredAtomicTwoAtMost (8 ^ m) :=
  match m, positive with
  | j + 1, _ => ⟨foldedNet j, foldedNet_widths j, foldedNet_scalar (K := K) j ▸ I_folded j,
      foldedNet_stretches j, foldedNet_squaredAtomicTwo j⟩

end IVTheory
