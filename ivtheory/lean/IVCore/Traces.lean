import IVCore.Arithmetic

/-! Lemmas: the pieces of a function that is built from others, a rule for each operation. -/

namespace IVTheory

variable {K : Type} [OrderedField K] {p q r : Pieces K} {f g u : K → K}

def Traces (p : Pieces K) (f : K → K) : Prop := ∀ t, p.eval t = f t

namespace Traces

theorem own (p : Pieces K) : Traces p p.eval := fun _ => rfl

theorem identity : Traces (.line 0 1) fun t : K => t := fun t => by rw [Pieces.eval_line]; grind

theorem constant (c : K) : Traces (.line c 0) fun _ => c := fun t => by rw [Pieces.eval_line]; grind

theorem times (w : K) (hf : Traces p f) : Traces (.combine w p (.line 0 0)) fun t => w * f t :=
  fun t => by rw [Pieces.eval_combine, hf, constant]; grind

theorem negative (hf : Traces p f) : Traces (.combine (-1) p (.line 0 0)) fun t => -f t :=
  fun t => by rw [hf.times]; grind

theorem add (hf : Traces p f) (hg : Traces q g) : Traces (.combine 1 p q) fun t => f t + g t :=
  fun t => by rw [Pieces.eval_combine, hf, hg]; grind

theorem subtract (hf : Traces p f) (hg : Traces q g) :
    Traces (.combine (-1) q p) fun t => f t - g t := fun t => by rw [Pieces.eval_combine, hf, hg]; grind

theorem larger (hf : Traces p f) (hg : Traces q g) : Traces (p.larger q) fun t => max (f t) (g t) :=
  fun t => by rw [Pieces.eval_larger, hf, hg]

theorem smaller (hf : Traces p f) (hg : Traces q g) : Traces (p.smaller q) fun t => min (f t) (g t) :=
  fun t => by rw [Pieces.eval_smaller, hf, hg]

theorem rectified (hf : Traces p f) : Traces p.rectify fun t => relu (f t) :=
  fun t => by rw [Pieces.eval_rectify, hf]

theorem size (hf : Traces p f) : Traces (.compose ⟨0, -1, [⟨0, 2⟩]⟩ p) fun t => abs (f t) := fun t => by
  rw [Pieces.eval_compose, hf]; simp only [Pieces.eval, total]; grind [abs, relu]

theorem compose (hg : Traces q g) (hf : Traces p f) : Traces (q.compose p) fun t => g (f t) :=
  fun t => by rw [Pieces.eval_compose, hf, hg]

theorem describes (hf : Traces p f) (found : p.tidy = q) : q.Describes f :=
  found ▸ Pieces.tidy_describes hf

/-- The pieces show that `p + gap ≤ q` at every value of `r`. -/
abbrev Below (p q r : Pieces K) (gap : K) : Prop :=
  ((Pieces.combine (-1) q (.combine 1 p (.line gap 0))).compose r).rectify = .line 0 0

theorem apart {gap : K} (hf : Traces p f) (hg : Traces q g) (hu : Traces r u) (found : Below p q r gap)
    {t : K} (inside : u t = t) : f t + gap ≤ g t := by
  have h := (((hf.add (constant gap)).subtract hg).compose hu).rectified t
  rw [found, constant] at h
  simp only [inside] at h
  clear found inside; grind [relu]

theorem le (hf : Traces p f) (hg : Traces q g) (hu : Traces r u) (found : Below p q r 0)
    (t : K) (inside : u t = t) : f t ≤ g t := by
  have := apart hf hg hu found inside; clear found; grind

theorem lt (hf : Traces p f) (hg : Traces q g) (hu : Traces r u) (gap : K)
    (found : ¬gap ≤ 0 ∧ Below p q r gap) (t : K) (inside : u t = t) : f t < g t := by
  have := apart hf hg hu found.2 inside; have := found.1; clear found; grind

theorem eq (hf : Traces p f) (hg : Traces q g) (hu : Traces r u)
    (found : Below p q r 0 ∧ Below q p r 0) (t : K) (inside : u t = t) : f t = g t :=
  Std.le_antisymm (le hf hg hu found.1 t inside) (le hg hf hu found.2 t inside)

end Traces
end IVTheory
