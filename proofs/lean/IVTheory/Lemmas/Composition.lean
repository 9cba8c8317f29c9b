import IVTheory.Lemmas.Sampling

/-! `g ∘ f` is a combination of `f` and the functions `relu(f - z)`. Any two of these differ by a
clamp of `f`, so a rise and a drop of `g` together cost `I(f')` only once. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {sample : List K} {f F : K → K} {B : K}

theorem variability_mix {g h : K → K} {C : K} (α β γ : K) (same : ∀ t, h t = α * f t + β * g t + γ)
    (hf : variability f sample ≤ B) (hg : variability g sample ≤ C) :
    variability h sample ≤ abs α * B + abs β * C := by
  have outer := variability_combine α f (fun t => β * g t + 0) sample
  have inner := variability_combine β g (fun _ => 0) sample
  rw [variability_zero] at inner
  rw [show h = fun t => α * f t + (β * g t + 0) + γ from funext fun t => by rw [same]; grind,
    variability_add_const]
  have := mul_le_mul_left hf (abs_nonneg α)
  have := mul_le_mul_left hg (abs_nonneg β)
  clear same; grind

theorem variability_scale {h : K → K} (α γ : K) (same : ∀ t, h t = α * f t + γ)
    (hf : variability f sample ≤ B) : variability h sample ≤ abs α * B := by
  simpa only [abs_zero, Semiring.zero_mul, Semiring.add_zero] using
    variability_mix α 0 γ (fun t => by rw [same]; grind) hf hf

theorem variability_shift {h : K → K} (γ : K) (same : (∀ t, h t = f t + γ) ∨ ∀ t, h t = γ - f t)
    (hf : variability f sample ≤ B) : variability h sample ≤ B := by
  have one : abs (1 : K) * B = B ∧ abs (-1 : K) * B = B := by clear same hf; grind [abs]
  rcases same with same | same
  · exact one.1 ▸ variability_scale 1 γ (fun t => by rw [same]; grind) hf
  · exact one.2 ▸ variability_scale (-1) γ (fun t => by rw [same]; grind) hf

/-- `F` is within `B` of 0 and of every `relu(f - z)`. -/
def Near (f : K → K) (sample : List K) (B : K) (F : K → K) : Prop :=
  variability F sample ≤ B ∧ ∀ z, variability (fun t => F t - relu (f t - z)) sample ≤ B

theorem variability_below (h : Increasing sample) (hF : variability F sample ≤ B) (z : K) :
    variability (fun t => relu (z - F t)) sample ≤ B :=
  Std.le_trans (variability_relu _ h) (variability_shift z (.inr fun _ => rfl) hF)

theorem near_self (h : Increasing sample) (hf : variability f sample ≤ B) : Near f sample B f :=
  ⟨hf, fun z => variability_shift z (.inr fun t => by grind [relu]) (variability_below h hf z)⟩

theorem near_hinge (h : Increasing sample) (hf : variability f sample ≤ B) (y : K) :
    Near f sample B fun t => relu (f t - y) := by
  have hinge (y : K) : variability (fun t => relu (f t - y)) sample ≤ B :=
    Std.le_trans (variability_relu _ h) (variability_shift (-y) (.inl fun t => by grind) hf)
  refine ⟨hinge y, fun z => ?_⟩
  by_cases order : y ≤ z
  · exact variability_shift (z - y) (.inr fun t => by clear hinge; grind [relu])
      (variability_below h (hinge y) (z - y))
  · exact variability_shift (z - y) (.inl fun t => by clear hinge; grind [relu])
      (variability_below h (hinge z) (y - z))

theorem Near.absorb {T : K → K} (hF : Near f sample B F) (hT : Near f sample B T) (s κ : K) :
    ∃ F' w, Near f sample B F' ∧ 2 * abs w = abs s + abs κ - abs (s + κ)
      ∧ ∀ t, s * F t + κ * T t = (s + κ) * F' t + w * (F t - T t) := by
  by_cases small : abs (s + κ) = abs s - abs κ
  · exact ⟨F, -κ, hF, by grind [abs], fun t => by grind⟩
  by_cases large : abs (s + κ) = abs κ - abs s
  · exact ⟨T, s, hT, by grind, fun t => by grind⟩
  have agree : abs (s + κ) = abs s + abs κ ∧ s + κ ≠ 0 ∧ abs (s + κ) ≠ 0 := by grind [abs]
  clear small large
  obtain ⟨α, β, left, right, whole⟩ : ∃ α β, (s + κ) * α = s ∧ (s + κ) * β = κ ∧ α + β = 1 :=
    ⟨s / (s + κ), κ / (s + κ), by have := agree.2.1; clear agree; grind⟩
  have convex : abs α * B + abs β * B = B := by
    have a := abs_mul (s + κ) α
    have b := abs_mul (s + κ) β
    rw [left] at a; rw [right] at b
    clear left right whole; grind
  refine ⟨fun t => α * F t + β * T t, 0, ⟨?_, fun z => ?_⟩, by rw [abs_zero]; grind, fun t => by grind⟩
  · exact Std.le_trans (variability_mix α β 0 (fun t => by grind) hF.1 hT.1) (Std.le_of_eq convex)
  · exact Std.le_trans (variability_mix α β 0 (fun t => by grind) (hF.2 z) (hT.2 z))
      (Std.le_of_eq convex)

theorem variability_hinges (h : Increasing sample) (hf : variability f sample ≤ B)
    (kinks : List (Kink K)) (s : K) (hF : Near f sample B F) :
    2 * variability (fun t => s * F t + hinges kinks (f t)) sample
      ≤ (abs s + total (fun k => abs k.size) kinks + abs (s + total (·.size) kinks)) * B := by
  induction kinks generalizing s F with
  | nil =>
    have := variability_scale s 0 (fun _ => rfl) hF.1
    simp only [total, hinges_nil, Semiring.add_zero] at this ⊢; grind
  | cons k kinks ih =>
    obtain ⟨F', w, near, cost, same⟩ := hF.absorb (near_hinge h hf k.knot) s k.size
    have later := ih (s + k.size) near
    have split := variability_mix (h := fun t => s * F t + hinges (k :: kinks) (f t))
      (f := fun t => (s + k.size) * F' t + hinges kinks (f t)) 1 w 0
      (fun t => by have := same t; clear ih later same; rw [hinges_cons]; grind)
      (Std.le_refl _) (hF.2 k.knot)
    rw [show abs (1 : K) = 1 by clear ih later same split; grind [abs]] at split
    simp only [total, ← Semiring.add_assoc s]
    rw [show abs s = 2 * abs w - abs k.size + abs (s + k.size) by clear ih later same split; grind]
    clear ih same cost; grind

theorem I_compose_le {g : K → K} (hg : PiecewiseLinear g) (hf : PiecewiseLinear f) :
    I (fun t => g (f t)) ≤ I g * I f / 2 := by
  refine (hg.compose hf).I_le fun sample h => ?_
  obtain ⟨p, describes⟩ := hg
  have sampled := hf.variability_le h
  have bound := variability_hinges h sampled p.kinks p.firstSlope (near_self h sampled)
  rw [← variability_add_const _ p.intercept, ← p.V_eq, ← Pieces.lastSlope, ← p.I_eq,
    ← describes.I_eq] at bound
  have same (t) : p.firstSlope * f t + hinges p.kinks (f t) + p.intercept = g (f t) := by
    rw [← describes.same, p.eval_eq]; clear bound; grind
  simp only [same] at bound
  clear same; grind

end IVTheory
