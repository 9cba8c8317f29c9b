import IVCore.Order

/-! Lemmas: arithmetic on `Pieces`. -/

namespace IVTheory
open Lean.Grind

variable {K : Type} [OrderedField K]

def hinges (kinks : List (Kink K)) (t : K) : K := total (fun k => k.size * relu (t - k.knot)) kinks

theorem Pieces.eval_eq (p : Pieces K) (t : K) :
    p.eval t = p.intercept + p.firstSlope * t + hinges p.kinks t := rfl

theorem hinges_nil (t : K) : hinges [] t = 0 := rfl

theorem hinges_cons (k : Kink K) (rest : List (Kink K)) (t : K) :
    hinges (k :: rest) t = k.size * relu (t - k.knot) + hinges rest t := rfl

theorem hinges_append (first second : List (Kink K)) (t : K) :
    hinges (first ++ second) t = hinges first t + hinges second t := total_append _ _ _

theorem hinges_before {kinks : List (Kink K)} {t : K} (h : ∀ k ∈ kinks, t ≤ k.knot) :
    hinges kinks t = 0 := by
  induction kinks with
  | nil => rfl
  | cons k rest ih =>
    have ⟨here, later⟩ := List.forall_mem_cons.mp h
    have off : relu (t - k.knot) = 0 := by grind [relu]
    rw [hinges_cons, ih later, off]; grind

def insertKink (k : Kink K) : List (Kink K) → List (Kink K)
  | [] => [k]
  | k' :: rest =>
    if k.knot ≤ k'.knot then
      if k'.knot ≤ k.knot then ⟨k'.knot, k.size + k'.size⟩ :: rest else k :: k' :: rest
    else k' :: insertKink k rest

abbrev InOrder (kinks : List (Kink K)) : Prop := kinks.Pairwise (·.knot < ·.knot)

theorem hinges_insertKink (k : Kink K) (kinks : List (Kink K)) (t : K) :
    hinges (insertKink k kinks) t = hinges (k :: kinks) t := by
  fun_induction insertKink k kinks with
  | case2 k' rest below above =>
    simp only [hinges_cons, Std.le_antisymm below above]; grind
  | case4 k' rest _ ih => simp only [hinges_cons, ih]; grind
  | _ => rfl

theorem insertKink_after {z : K} {k : Kink K} {kinks : List (Kink K)} (h : z < k.knot)
    (others : ∀ k' ∈ kinks, z < k'.knot) : ∀ k' ∈ insertKink k kinks, z < k'.knot := by
  fun_induction insertKink k kinks <;> simp_all

theorem insertKink_inOrder (k : Kink K) {kinks : List (Kink K)} (h : InOrder kinks) :
    InOrder (insertKink k kinks) := by
  fun_induction insertKink k kinks with
  | case1 => simp
  | case2 => simpa using h
  | case3 k' rest =>
    have := (List.pairwise_cons.mp h).1
    exact List.pairwise_cons.mpr ⟨by grind, h⟩
  | case4 k' rest _ ih =>
    have ⟨first, later⟩ := List.pairwise_cons.mp h
    exact List.pairwise_cons.mpr ⟨insertKink_after (by grind) first, ih later⟩

/-- The same function, with its kinks sorted and merged, and those of size 0 dropped. -/
def Pieces.tidy (p : Pieces K) : Pieces K :=
  ⟨p.intercept, p.firstSlope, (p.kinks.foldr insertKink []).filter fun k => ¬abs k.size ≤ 0⟩

theorem Pieces.tidy_inOrder (p : Pieces K) : InOrder p.tidy.kinks := by
  refine List.Pairwise.filter _ ?_
  induction p.kinks with
  | nil => simp
  | cons k rest ih => exact insertKink_inOrder k ih

theorem Pieces.eval_tidy (p : Pieces K) (t : K) : p.tidy.eval t = p.eval t := by
  have dropped (kinks : List (Kink K)) :
      hinges (kinks.filter fun k => ¬abs k.size ≤ 0) t = hinges kinks t := by
    induction kinks with
    | nil => rfl
    | cons k rest ih =>
      by_cases h : abs k.size ≤ 0
      · have zero : k.size = 0 := by grind [abs]
        rw [List.filter_cons_of_neg (by simpa using h), ih, hinges_cons, zero]; grind
      · rw [List.filter_cons_of_pos (by simpa using h), hinges_cons, hinges_cons, ih]
  have sorted (kinks : List (Kink K)) : hinges (kinks.foldr insertKink []) t = hinges kinks t := by
    induction kinks with
    | nil => rfl
    | cons k rest ih => simp only [List.foldr, hinges_insertKink, hinges_cons, ih]
  simp only [eval_eq, tidy, dropped, sorted]

theorem Pieces.tidy_describes {p : Pieces K} {f : K → K} (h : ∀ t, p.eval t = f t) :
    p.tidy.Describes f where
  ordered := List.pairwise_map.mpr p.tidy_inOrder
  bent k mem := by have := _root_.of_decide_eq_true (List.mem_filter.mp mem).2; grind [abs]
  same := funext fun t => (p.eval_tidy t).trans (h t)

def Pieces.line (intercept slope : K) : Pieces K := ⟨intercept, slope, []⟩

theorem Pieces.eval_line (c s t : K) : (line c s).eval t = c + s * t := by
  simp only [eval_eq, line, hinges_nil]; grind

/-- `w p + q` -/
def Pieces.combine (w : K) (p q : Pieces K) : Pieces K :=
  ⟨w * p.intercept + q.intercept, w * p.firstSlope + q.firstSlope,
    p.kinks.map (fun k => ⟨k.knot, w * k.size⟩) ++ q.kinks⟩

theorem Pieces.eval_combine (w : K) (p q : Pieces K) (t : K) :
    (combine w p q).eval t = w * p.eval t + q.eval t := by
  have scaled (kinks : List (Kink K)) :
      hinges (kinks.map fun k => ⟨k.knot, w * k.size⟩) t = w * hinges kinks t := by
    induction kinks <;> simp only [List.map, hinges_nil, hinges_cons] <;> grind
  simp only [eval_eq, combine, hinges_append, scaled]; grind

def Pieces.reluLine (c s : K) : Pieces K :=
  if 0 ≤ s then if s ≤ 0 then line (relu c) 0 else ⟨0, 0, [⟨-c / s, s⟩]⟩
  else ⟨c, s, [⟨-c / s, -s⟩]⟩

theorem Pieces.eval_reluLine (c s t : K) : (reluLine c s).eval t = relu (c + s * t) := by
  have root (h : s ≠ 0) : s * (t - -c / s) = c + s * t := by grind
  unfold reluLine
  split
  · split
    · rw [eval_line, show s = 0 by grind]; grind
    · rw [← root (by grind), relu_mul ‹0 ≤ s›]
      simp only [eval_eq, hinges_cons, hinges_nil]; grind
  · have flipped : -s * (t - -c / s) = -(c + s * t) := by have := root (by grind); grind
    simp only [eval_eq, hinges_cons, hinges_nil]
    rw [← relu_mul (by grind), flipped]
    generalize s * t = y
    grind [relu]

/-- The kinks of what `p` gains after `z`. -/
def Pieces.after (p : Pieces K) (z : K) : List (Kink K) :=
  ⟨z, p.firstSlope⟩ :: p.kinks.map fun k => ⟨max k.knot z, k.size⟩

theorem Pieces.hinges_after (p : Pieces K) (z t : K) :
    hinges (p.after z) t = p.eval (max t z) - p.eval z := by
  have moved (y : K) : relu (t - max y z) = relu (max t z - y) - relu (z - y) := by
    grind [relu, max]
  have later (kinks : List (Kink K)) : hinges (kinks.map fun k => ⟨max k.knot z, k.size⟩) t
      = hinges kinks (max t z) - hinges kinks z := by
    induction kinks <;> simp only [List.map, hinges_nil, hinges_cons, moved] <;> grind
  have start : relu (t - z) = max t z - z := by grind [relu, max]
  simp only [after, hinges_cons, later, start, eval_eq]; grind

/-- The kinks that turn the ReLU of a line into the ReLU of that line with these kinks. -/
def reluKinks (c s : K) : List (Kink K) → List (Kink K)
  | [] => []
  | k :: rest =>
    (Pieces.combine (-1) (.reluLine c s) (.reluLine (c - k.size * k.knot) (s + k.size))).after k.knot
      ++ reluKinks (c - k.size * k.knot) (s + k.size) rest

theorem hinges_reluKinks (c s t : K) {kinks : List (Kink K)} (h : InOrder kinks) :
    hinges (reluKinks c s kinks) t = relu (c + s * t + hinges kinks t) - relu (c + s * t) := by
  induction kinks generalizing c s with
  | nil => simp only [reluKinks, hinges_nil]; grind
  | cons k rest ih =>
    have ⟨first, later⟩ := List.pairwise_cons.mp h
    have meet : c - k.size * k.knot + (s + k.size) * k.knot = c + s * k.knot := by grind
    simp only [reluKinks, hinges_append, Pieces.hinges_after, Pieces.eval_combine,
      Pieces.eval_reluLine, ih _ _ later, hinges_cons, meet]
    by_cases side : k.knot ≤ t
    · have turned : c + s * t + (k.size * relu (t - k.knot) + hinges rest t)
          = c - k.size * k.knot + (s + k.size) * t + hinges rest t := by
        rw [show relu (t - k.knot) = t - k.knot by grind [relu]]; grind
      rw [turned, show max t k.knot = t by grind [max]]; grind
    · rw [hinges_before fun k' mem => by have := first k' mem; grind,
        show max t k.knot = k.knot by grind [max], show relu (t - k.knot) = 0 by grind [relu], meet]
      simp only [Semiring.mul_zero, Semiring.add_zero]; grind

def Pieces.rectify (p : Pieces K) : Pieces K :=
  let start := reluLine p.intercept p.firstSlope
  tidy { start with kinks := start.kinks ++ reluKinks p.intercept p.firstSlope p.tidy.kinks }

theorem Pieces.eval_rectify (p : Pieces K) (t : K) : p.rectify.eval t = relu (p.eval t) := by
  have start := eval_reluLine p.intercept p.firstSlope t
  rw [rectify, eval_tidy, ← p.eval_tidy, eval_eq p.tidy]
  simp only [eval_eq, hinges_append, hinges_reluKinks _ _ _ p.tidy_inOrder] at start ⊢
  simp only [tidy]; grind

/-- `g ∘ p` -/
def Pieces.compose (g p : Pieces K) : Pieces K :=
  tidy <| g.kinks.foldr (fun k => combine k.size (combine 1 p (line (-k.knot) 0)).rectify)
    (combine g.firstSlope p (line g.intercept 0))

theorem Pieces.eval_compose (g p : Pieces K) (t : K) : (g.compose p).eval t = g.eval (p.eval t) :=
  by
  have shift (z : K) : 1 * p.eval t + (-z + 0 * t) = p.eval t - z := by grind
  rw [compose, eval_tidy, g.eval_eq]
  induction g.kinks <;>
    simp only [List.foldr, eval_combine, eval_rectify, eval_line, shift, hinges_nil, hinges_cons] <;>
    grind

def Pieces.larger (p q : Pieces K) : Pieces K := tidy (combine 1 (combine (-1) p q).rectify p)

theorem Pieces.eval_larger (p q : Pieces K) (t : K) :
    (p.larger q).eval t = max (p.eval t) (q.eval t) := by
  simp only [larger, eval_tidy, eval_combine, eval_rectify]; grind [relu, max]

def Pieces.smaller (p q : Pieces K) : Pieces K := tidy (combine (-1) (combine (-1) p q).rectify q)

theorem Pieces.eval_smaller (p q : Pieces K) (t : K) :
    (p.smaller q).eval t = min (p.eval t) (q.eval t) := by
  simp only [smaller, eval_tidy, eval_combine, eval_rectify]; grind [relu, min]

theorem Pieces.V_eq (p : Pieces K) : p.V = total (fun k => abs k.size) p.kinks := by
  have (a s : K) (kinks : List (Kink K)) : variation (a :: slopesFrom s kinks)
      = abs (s - a) + total (fun k => abs k.size) kinks := by
    induction kinks generalizing a s with
    | nil => rfl
    | cons k rest ih => simp only [slopesFrom, variation, ih, total, show s + k.size - s = k.size by grind]
  rw [V, slopes]
  cases p.kinks with
  | nil => rfl
  | cons k rest =>
    rw [slopesFrom, this, total, show p.firstSlope + k.size - p.firstSlope = k.size by grind]

theorem Pieces.I_eq (p : Pieces K) : p.I = abs p.firstSlope + p.V + abs p.lastSlope := by
  have (a s : K) (kinks : List (Kink K)) : variation (a :: (slopesFrom s kinks ++ [0]))
      = abs (s - a) + total (fun k => abs k.size) kinks + abs (s + total (·.size) kinks) := by
    induction kinks generalizing a s with
    | nil => simp only [slopesFrom, List.cons_append, List.nil_append, variation, total]; grind [abs]
    | cons k rest ih =>
      simp only [slopesFrom, List.cons_append, variation, ih, total, Semiring.add_assoc,
        show s + k.size - s = k.size by grind]
  rw [I, slopes, this, V_eq, lastSlope, show p.firstSlope - 0 = p.firstSlope by grind]

end IVTheory
