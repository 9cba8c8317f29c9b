import IVTheory.Lemmas.Layers
import IVTheory.Lemmas.Sampling

/-! A network along a line is piecewise linear, and its `I` obeys the ceilings. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {h m n : Nat}

def Activation.rectifier : Activation K := .each ⟨0, 0, [⟨0, 1⟩]⟩

theorem Net.evalWith_rectifier (net : Net K n m) (x : Vec K n) :
    net.evalWith .rectifier x = net.eval x := by
  have same {h : Nat} (y : Vec K h) : Activation.rectifier.apply y = fun j => relu (y j) := by
    funext j
    simp only [Activation.rectifier, Activation.apply, Pieces.eval, total]; grind
  induction net with
  | first W b => rfl
  | next earlier W b ih => simp only [evalWith, eval, ih, same]

def Net.pieces (net : Net K n m) (x d : Vec K n) (i : Fin m) : Pieces K :=
  (net.trace .rectifier (fun j => .line (x j) (d j)) i).tidy

theorem Net.pieces_describes (net : Net K n m) (x d : Vec K n) (i : Fin m) :
    (net.pieces x d i).Describes (net.restrict x d i) :=
  Pieces.tidy_describes fun t => by
    simp only [eval_trace, evalWith_rectifier, Pieces.eval_line, restrict, CommSemiring.mul_comm t]

theorem Net.linear (net : Net K n m) (x d : Vec K n) (i : Fin m) :
    PiecewiseLinear (net.restrict x d i) := ⟨_, net.pieces_describes x d i⟩

theorem I_le_pathWeight (net : Net K n m) (x d : Vec K n) (i : Fin m) :
    I (net.restrict x d i) ≤ 2 * net.pathWeight d i :=
  (net.linear x d i).I_le fun _ => variability_le_pathWeight net x d i

theorem I_le_atomicInf (net : Net K n m) (x : Vec K n) {d : Vec K n} (unit : maxNorm d = 1)
    (i : Fin m) : I (net.restrict x d i) ≤ 2 * net.atomicInf := by
  have := I_le_pathWeight net x d i
  have path := pathWeight_le_atomicInf net d i
  rw [unit] at path
  grind

theorem I_next_le (earlier : Net K n h) (W : Matrix K m h) (b : Vec K m) (x d : Vec K n)
    (i : Fin m) : I ((earlier.next W b).restrict x d i)
      ≤ sum fun j => abs (W i j) * I (earlier.restrict x d j) :=
  ((earlier.next W b).linear x d i).I_le fun sample increasing => by
    show variability (fun t => (sum fun j => W i j * relu (earlier.restrict x d j t)) + b i) _ ≤ _
    rw [variability_add_const]
    refine Std.le_trans (variability_sum _ _ sample) (sum_le_sum fun j => ?_)
    exact mul_le_mul_left (Std.le_trans (variability_relu _ increasing)
      ((earlier.linear x d j).variability_le increasing)) (abs_nonneg _)

theorem Net.restrict_first (W : Matrix K m n) (b : Vec K m) (x d : Vec K n) (i : Fin m) (t : K) :
    (Net.first W b).restrict x d i t = W.apply x i + b i + W.apply d i * t := by
  have spread (j) : W i j * (x j + t * d j) = W i j * x j + W i j * d j * t := by grind
  simp only [restrict, eval, Matrix.apply, spread, sum_add, sum_mul]; grind

theorem maxNorm_one : maxNorm (fun _ : Fin 1 => (1 : K)) = 1 := by
  simp only [maxNorm, largest, max]; grind [abs]

/-! ## One hidden layer: the four forms of the paper's Figure 5 -/

omit [OrderedField K] in
theorem Net.depth_next (earlier : Net K n h) (W : Matrix K m h) (b : Vec K m) :
    (earlier.next W b).depth = earlier.depth + 1 := by simp [depth, hiddenWidths]

omit [OrderedField K] in
theorem Net.shallow_cases {net : Net K n m} (shallow : net.depth = 1) :
    ∃ (h : Nat) (A : Matrix K h n) (a : Vec K h) (B : Matrix K m h) (b : Vec K m),
      net = (Net.first A a).next B b :=
  match net with
  | .first _ _ => nomatch shallow
  | .next (.first A a) B b => ⟨_, A, a, B, b, rfl⟩
  | .next (.next _ _ _) _ _ => by simp [depth_next] at shallow

theorem Pieces.measures_affine (b : K) (w : Vec K n) (p : Fin n → Pieces K) :
    (affine b w p).firstSlope = (sum fun j => w j * (p j).firstSlope)
      ∧ (affine b w p).lastSlope = (sum fun j => w j * (p j).lastSlope)
      ∧ (affine b w p).V = sum fun j => abs (w j) * (p j).V := by
  have scaled (w : K) (kinks : List (Kink K)) :
      let new : List (Kink K) := kinks.map fun k => ⟨k.knot, w * k.size⟩
      total (·.size) new = w * total (·.size) kinks
        ∧ total (fun k => abs k.size) new = abs w * total (fun k => abs k.size) kinks := by
    induction kinks <;> simp only [List.map, total, abs_mul] at * <;> grind
  simp only [V_eq, lastSlope]
  induction n with
  | zero => simp only [affine, line, sum, total]; grind
  | succ n ih =>
    have := ih (fun i => w i.succ) fun i => p i.succ
    simp only [affine, combine, sum, total_append, scaled]; grind

theorem Pieces.measures_reluLine (c s : K) : (reluLine c s).firstSlope = -relu (-s)
    ∧ (reluLine c s).lastSlope = relu s ∧ (reluLine c s).V = abs s := by
  unfold reluLine
  repeat' split
  all_goals simp only [V_eq, lastSlope, line, total]; grind [relu, abs]

theorem shallow_measures {A : Matrix K h n} {a : Vec K h} {B : Matrix K m h} {b : Vec K m}
    {x d : Vec K n} {i : Fin m} {p : Pieces K}
    (describes : p.Describes (((Net.first A a).next B b).restrict x d i)) :
    p.firstSlope = B.apply (fun j => -relu (-A.apply d j)) i
      ∧ p.lastSlope = B.apply (fun j => relu (A.apply d j)) i
      ∧ p.V ≤ sum fun j => abs (B i j) * abs (A.apply d j) := by
  have measures := Pieces.measures_affine (b i) (B i) fun j =>
    .reluLine (A.apply x j + a j) (A.apply d j)
  simp only [Pieces.measures_reluLine] at measures
  have same : (Pieces.affine (b i) (B i) fun j => .reluLine (A.apply x j + a j) (A.apply d j)).eval
      = ((Net.first A a).next B b).restrict x d i := funext fun t => by
    simp only [Pieces.eval_affine, Pieces.eval_reluLine, ← Net.restrict_first]; rfl
  have ⟨first, last⟩ := Pieces.same_tails (describes.same.trans same.symm)
  have less := describes.I_le same
  rw [Pieces.I_eq, Pieces.I_eq, first, last, measures.2.2] at less
  exact ⟨first.trans measures.1, last.trans measures.2.1, by grind⟩

end IVTheory
