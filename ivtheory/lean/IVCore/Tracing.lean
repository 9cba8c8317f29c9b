import IVCore.Sums
import IVCore.Traces

/-! Lemmas: the pieces of a network. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {m n : Nat}

def Pieces.affine (b : K) : {n : Nat} → Vec K n → (Fin n → Pieces K) → Pieces K
  | 0, _, _ => line b 0
  | _ + 1, w, p => combine (w 0) (p 0) (affine b (fun i => w i.succ) fun i => p i.succ)

theorem Pieces.eval_affine (b : K) (w : Vec K n) (p : Fin n → Pieces K) (t : K) :
    (affine b w p).eval t = (sum fun i => w i * (p i).eval t) + b := by
  induction n with
  | zero => simp only [affine, sum, eval_line]; grind
  | succ n ih => simp only [affine, sum, eval_combine, ih]; grind

def Activation.trace (σ : Activation K) (p : Fin n → Pieces K) : Fin n → Pieces K := fun i =>
  match σ with
  | .each g => g.compose (p i)
  | .maxmin =>
    if i.val % 2 = 1 then
      .combine (-1) (Pieces.combine (-1) (p ⟨i - 1, by omega⟩) (p i)).rectify (p i)
    else if paired : i + 1 < n then
      .combine 1 (Pieces.combine (-1) (p i) (p ⟨i + 1, paired⟩)).rectify (p i)
    else p i

theorem Activation.eval_trace (σ : Activation K) (p : Fin n → Pieces K) (i : Fin n) (t : K) :
    (σ.trace p i).eval t = σ.apply (fun j => (p j).eval t) i := by
  have larger (x y : K) : 1 * relu (-1 * x + y) + x = max x y := by grind [relu, max]
  have smaller (x y : K) : -1 * relu (-1 * x + y) + y = min x y := by grind [relu, min]
  cases σ with
  | each g => exact g.eval_compose _ t
  | maxmin =>
    simp only [trace, apply]
    repeat' split
    all_goals simp only [Pieces.eval_combine, Pieces.eval_rectify, larger, smaller]

/-- The pieces of each output, given those of each input. -/
def Net.trace (σ : Activation K) (p : Fin n → Pieces K) : {m : Nat} → Net K n m → Fin m → Pieces K
  | _, .first W b => fun i => .affine (b i) (W i) p
  | _, .next earlier W b => fun i => (Pieces.affine (b i) (W i) (σ.trace (earlier.trace σ p))).tidy

theorem Net.eval_trace (σ : Activation K) (p : Fin n → Pieces K) (net : Net K n m) (i : Fin m)
    (t : K) : (net.trace σ p i).eval t = net.evalWith σ (fun j => (p j).eval t) i := by
  induction net with
  | first W b => exact Pieces.eval_affine _ _ _ _
  | next earlier W b ih =>
    simp only [trace, Pieces.eval_tidy, Pieces.eval_affine, Activation.eval_trace, ih, evalWith,
      Matrix.apply]

theorem Net.traces (net : Net K 1 1) (σ : Activation K) :
    Traces (net.trace σ (fun _ => .line 0 1) 0) (net.scalarWith σ) := fun t => by
  simp only [eval_trace, Traces.identity t, scalarWith]

def Net.traceSkipping (σ : Activation K) (p : Fin n → Pieces K) :
    {m : Nat} → Net K n m → Fin m → Pieces K
  | _, .first W b => σ.trace fun i => .affine (b i) (W i) p
  | _, .next (h := h) earlier W b => fun i => Pieces.tidy <| .combine 1
    (σ.trace (fun j => (Pieces.affine (b j) (W j) (earlier.traceSkipping σ p)).tidy) i)
    (if same : i < h then earlier.traceSkipping σ p ⟨i, same⟩ else .line 0 0)

theorem Net.eval_traceSkipping (σ : Activation K) (p : Fin n → Pieces K) (net : Net K n m)
    (i : Fin m) (t : K) :
    (net.traceSkipping σ p i).eval t = net.skipping σ (fun j => (p j).eval t) i := by
  induction net with
  | first W b =>
    simp only [traceSkipping, Activation.eval_trace, Pieces.eval_affine, skipping, Matrix.apply]
  | next earlier W b ih =>
    simp only [traceSkipping, skipping]
    split <;> simp only [Pieces.eval_tidy, Pieces.eval_combine, Activation.eval_trace,
      Pieces.eval_affine, ih, Matrix.apply, Semiring.one_mul, Traces.constant _ t]

theorem Net.tracesSkipping (hidden : Net K 1 m) (W : Matrix K 1 m) (b : Vec K 1) (σ : Activation K) :
    Traces (.affine (b 0) (W 0) (hidden.traceSkipping σ fun _ => .line 0 1))
      ((hidden.next W b).scalarSkipping σ) := fun t => by
  simp only [Pieces.eval_affine, eval_traceSkipping, Traces.identity t, scalarSkipping, Matrix.apply]

end IVTheory
