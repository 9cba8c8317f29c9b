import IVTheory.Definitions.Ellipsoids
import IVTheory.Lemmas.Layers
import IVTheory.Lemmas.Vectors

/-! The atomic, path and semidefinite bounds are Lipschitz constants. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {m n : Nat}

theorem change_le_pathWeight (net : Net K n m) (x z : Vec K n) (i : Fin m) :
    abs (net.eval x i - net.eval z i) ≤ net.pathWeight (x.minus z) i := by
  have := slope_le_pathWeight net z (x.minus z) i (t := 0) (u := 1) (by grind)
  have start (j) : z j + 0 * x.minus z j = z j := by grind
  have finish (j) : z j + 1 * x.minus z j = x j := by simp only [Vec.minus]; grind
  rwa [slope_eq (s := net.eval x i - net.eval z i) (by grind)
    (by simp only [Net.restrict, start, finish]; grind)] at this

theorem change_first (W : Matrix K m n) (b : Vec K m) (x z : Vec K n) :
    ((Net.first W b).eval x).minus ((Net.first W b).eval z) = W.apply (x.minus z) :=
  funext fun i => apply_minus W x z (b i) i

theorem change_next {h : Nat} (earlier : Net K n h) (W : Matrix K m h) (b : Vec K m)
    (x z : Vec K n) :
    ((earlier.next W b).eval x).minus ((earlier.next W b).eval z)
      = W.apply fun j => relu (earlier.eval x j) - relu (earlier.eval z j) :=
  change_first W b _ _

theorem change_le_atomicTwo {net : Net K n m} {c : K} (h : net.SquaredAtomicTwoAtMost c)
    (x z : Vec K n) :
    squaredLength ((net.eval x).minus (net.eval z)) ≤ c * squaredLength (x.minus z) := by
  induction net generalizing c with
  | first W b => exact change_first W b x z ▸ h.2 _
  | next earlier W b ih =>
    obtain ⟨a, c, last, before, rfl⟩ := h
    rw [change_next, Semiring.mul_assoc]
    refine Std.le_trans (last.2 _) (mul_le_mul_left (Std.le_trans ?_ (ih before)) last.1)
    rw [← squaredLength_abs, ← squaredLength_abs (Vec.minus (earlier.eval x) _)]
    exact squaredLength_mono fun j => ⟨abs_nonneg _, abs_relu_sub_le _ _⟩

theorem relu_chord (a b : K) : ∃ s, 0 ≤ s * (1 - s) ∧ relu a - relu b = s * (a - b) := by
  by_cases same : a - b = 0
  · exact ⟨0, by grind, by grind [relu]⟩
  · obtain ⟨s, chord⟩ : ∃ s, relu a - relu b = s * (a - b) :=
      ⟨(relu a - relu b) / (a - b), by grind⟩
    have positive : 0 < (a - b) * (a - b) := by
      rw [← abs_mul_self]; exact OrderedRing.mul_pos (by grind [abs]) (by grind [abs])
    have agree : 0 ≤ (relu a - relu b) * (a - b - (relu a - relu b)) := by
      by_cases order : b ≤ a
      · exact OrderedRing.mul_nonneg (by clear chord positive; grind [relu])
          (by clear chord positive; grind [relu])
      · exact OrderedRing.mul_nonneg_of_nonpos_of_nonpos (by clear chord positive; grind [relu])
          (by clear chord positive; grind [relu])
    rw [chord] at agree
    exact ⟨s, le_of_mul_le_mul positive (by clear chord; grind), chord⟩

theorem dot_apply (a : Vec K m) (W : Matrix K m n) (d : Vec K n) :
    dot a (W.apply d) = dot (W.transpose.apply a) d := by
  rw [dot, sum_mul_apply]
  simp only [dot, Matrix.apply, Matrix.transpose, CommSemiring.mul_comm (a _)]

theorem Net.Reaches.holds {net : Net K n m} {P : Vec K m → K} (h : net.Reaches P) (x z : Vec K n)
    (a : Vec K m) :
    dot a ((net.eval x).minus (net.eval z)) * dot a ((net.eval x).minus (net.eval z))
      ≤ P a * squaredLength (x.minus z) := by
  have scale {u v : K} (h : u ≤ v) :=
    OrderedRing.mul_le_mul_of_nonneg_right h (squaredLength_nonneg (x.minus z))
  induction net with
  | first W b =>
    rw [change_first, dot_apply]
    exact Std.le_trans (cauchy_schwarz _ _) (scale (h a))
  | next earlier W b ih =>
    obtain ⟨before, D, after, reaches, ⟨nonneg, carries⟩, last⟩ := h
    rw [change_next, dot_apply]
    refine Std.le_trans ?_ (scale (last a))
    generalize W.transpose.apply a = a
    obtain ⟨s, chords⟩ :=
      Classical.axiomOfChoice fun j => relu_chord (earlier.eval x j) (earlier.eval z j)
    have step := carries a fun j => (s j - 1 / 2) * a j
    have slack : 0 ≤ sum fun j =>
        D j * (a j * a j / 4 - (s j - 1 / 2) * a j * ((s j - 1 / 2) * a j)) :=
      sum_nonneg fun j => OrderedRing.mul_nonneg (nonneg j) <| by
        rw [show a j * a j / 4 - (s j - 1 / 2) * a j * ((s j - 1 / 2) * a j)
          = s j * (1 - s j) * (a j * a j) by clear step carries ih chords; grind]
        exact OrderedRing.mul_nonneg (chords j).1 (mul_self_nonneg _)
    rw [show dot a _ = dot (fun j => a j / 2 + (s j - 1 / 2) * a j)
        ((earlier.eval x).minus (earlier.eval z)) from sum_congr fun j => by
      simp only [Vec.minus, (chords j).2]; clear step slack carries ih chords; grind]
    refine Std.le_trans (ih reaches _) (scale (Std.le_trans ?_ step))
    have grow (u v : K) (h : 0 ≤ v) : u ≤ u + v := by clear step slack carries ih chords; grind
    exact grow _ _ slack

theorem Net.Reaches.lipschitz {net : Net K n m} {P : Vec K m → K} {c : K} (h : net.Reaches P)
    (nonneg : 0 ≤ c) (top : ∀ a, P a ≤ c * squaredLength a) (x z : Vec K n) :
    squaredLength ((net.eval x).minus (net.eval z)) ≤ c * squaredLength (x.minus z) := by
  have inside := h.holds x z ((net.eval x).minus (net.eval z))
  generalize (net.eval x).minus (net.eval z) = change at *
  have bound : squaredLength change * squaredLength change ≤ _ := Std.le_trans inside
    (OrderedRing.mul_le_mul_of_nonneg_right (top change) (squaredLength_nonneg _))
  have := OrderedRing.mul_nonneg nonneg (squaredLength_nonneg (x.minus z))
  clear inside top
  by_cases positive : 0 < squaredLength change
  · exact le_of_mul_le_mul positive (by grind)
  · grind

end IVTheory
