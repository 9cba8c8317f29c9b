import IVTheory.Lemmas.Walk

/-! Lemma 4.4, and the variability of an affine function. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K] {n : Nat}

theorem walk_combine (w : K) (f g : K → K) (e e' s r t : K) (rest : List K) :
    walk (w * e + e') (fun t => w * f t + g t) (w * s + r) t rest
      ≤ abs w * walk e f s t rest + walk e' g r t rest := by
  induction rest generalizing s r t with
  | nil =>
    have jump : w * s + r - (w * e + e') = w * (s - e) + (r - e') := by grind
    simpa only [walk, abs_mul, jump] using abs_add_le (w * (s - e)) (r - e')
  | cons u rest ih =>
    have linear : slope (fun t => w * f t + g t) t u = w * slope f t u + slope g t u := by
      simp only [slope]; grind
    have jump : w * slope f t u + slope g t u - (w * s + r)
        = w * (slope f t u - s) + (slope g t u - r) := by grind
    have triangle := abs_add_le (w * (slope f t u - s)) (slope g t u - r)
    have later := ih (slope f t u) (slope g t u) u
    simp only [walk, linear, jump, abs_mul, Semiring.left_distrib (abs w)] at *
    grind

theorem variability_combine (w : K) (f g : K → K) (sample : List K) :
    variability (fun t => w * f t + g t) sample
      ≤ abs w * variability f sample + variability g sample := by
  cases sample with
  | nil => simp only [variability_nil]; grind
  | cons t rest =>
    have zero : w * 0 + 0 = 0 := by grind
    simpa only [variability_cons, zero] using walk_combine w f g 0 0 0 0 t rest

theorem chordSlopes_add_const (f : K → K) (b : K) (sample : List K) :
    chordSlopes (fun t => f t + b) sample = chordSlopes f sample := by
  fun_induction chordSlopes f sample <;> grind [chordSlopes, slope]

theorem variability_add_const (f : K → K) (b : K) (sample : List K) :
    variability (fun t => f t + b) sample = variability f sample := by
  simp only [variability, chordSlopes_add_const]

theorem walk_zero (t : K) (rest : List K) : walk 0 (fun _ => 0) 0 t rest = 0 := by
  induction rest generalizing t with
  | nil => simp only [walk]; grind [abs]
  | cons u rest ih =>
    have flat : slope (fun _ => 0) t u = 0 := by simp only [slope]; grind
    simp only [walk, flat, ih]; grind [abs]

theorem variability_zero (sample : List K) : variability (fun _ => 0) sample = 0 := by
  cases sample <;> simp only [variability_nil, variability_cons, walk_zero]

theorem variability_sum (w : Vec K n) (f : Fin n → K → K) (sample : List K) :
    variability (fun t => sum fun i => w i * f i t) sample
      ≤ sum fun i => abs (w i) * variability (f i) sample := by
  induction n with
  | zero => simp only [sum, variability_zero]; grind
  | succ n ih =>
    have others := ih (fun i => w i.succ) fun i => f i.succ
    have split :=
      variability_combine (w 0) (f 0) (fun t => sum fun i : Fin n => w i.succ * f i.succ t) sample
    simp only [sum]
    grind

theorem walk_affine (x d s t : K) (rest : List K) (h : Increasing (t :: rest)) :
    walk 0 (fun t => x + t * d) s t rest ≤ abs (d - s) + abs d := by
  induction rest generalizing s t with
  | nil => simp only [walk]; grind [abs]
  | cons u rest ih =>
    have ⟨step, later⟩ := increasing_cons h
    have apart : u - t ≠ 0 := by grind
    have constant : slope (fun t => x + t * d) t u = d := by simp only [slope]; grind
    have := ih d u later
    simp only [walk, constant]; grind [abs]

theorem variability_affine (x d : K) {sample : List K} (h : Increasing sample) :
    variability (fun t => x + t * d) sample ≤ 2 * abs d := by
  cases sample with
  | nil => rw [variability_nil]; grind [abs]
  | cons t rest => have := walk_affine x d 0 t rest h; rw [variability_cons]; grind [abs]

end IVTheory
