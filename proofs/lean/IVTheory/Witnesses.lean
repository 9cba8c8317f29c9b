import IVTheory.Definitions

/-! The networks that `Theorems.lean` exhibits. -/

namespace IVTheory

variable {K : Type} [OrderedField K] {m n : Nat}

def vec (entries : List K) : Vec K n := fun i => entries.getD i 0

def matrix (m n : Nat) (rows : List (List K)) : Matrix K m n := fun i => vec (rows.getD i [])

/-- A network with one input and one output, as a function. -/
def Net.scalar (net : Net K 1 1) : K → K := net.restrict (fun _ => 0) (fun _ => 1) 0

/-- Figure 2 of the paper: `relu(t) + relu(-t)`. -/
def absNet : Net K 1 1 :=
  Net.first (matrix 2 1 [[1], [-1]]) (vec [0, 0])
    |>.next (matrix 1 2 [[1, 1]]) (vec [0])

/-- Each layer has 2-norm `√2`, and the slopes are -2, -1, 0, -1, 1. -/
def spectralNet : Net K 1 1 :=
  Net.first (matrix 2 1 [[1], [-1]]) (vec [-1, 0])
    |>.next (matrix 2 2 [[1, 1], [-1, 1]]) (vec [-1, 1])
    |>.next (matrix 1 2 [[1, 1]]) (vec [0])

end IVTheory
