import IVCore.Networks

/-! ReLU networks along a line, and Lipschitz constants. -/

namespace IVTheory

variable {K : Type} [OrderedField K] {m n : Nat}

/-- The network with ReLU between its layers. -/
def Net.eval (x : Vec K n) : {m : Nat} → Net K n m → Vec K m
  | _, .first W b => fun i => W.apply x i + b i
  | _, .next earlier W b => fun i => W.apply (fun j => relu (earlier.eval x j)) i + b i

/-- Output `i` along a line: `h(t) = net(x + t d)ᵢ`. -/
def Net.restrict (net : Net K n m) (x d : Vec K n) (i : Fin m) (t : K) : K :=
  net.eval (fun j => x j + t * d j) i

/-- A network with one input and one output, as a function. -/
def Net.scalar (net : Net K 1 1) : K → K := net.restrict (fun _ => 0) (fun _ => 1) 0

def Vec.minus (x z : Vec K n) : Vec K n := fun i => x i - z i

def maxDistance (x z : Vec K n) : K := maxNorm (x.minus z)

def Lipschitz {X : Type} (dist : X → X → K) (k : K) (f : X → K) : Prop :=
  ∀ x z, abs (f x - f z) ≤ k * dist x z

end IVTheory
