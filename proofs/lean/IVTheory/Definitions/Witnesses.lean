import IVTheory.Definitions.Networks

/-! The networks that the theorems exhibit. -/

namespace IVTheory

variable {K : Type} [OrderedField K]

/-- Figure 2 of the paper: `relu(t) + relu(-t)`. -/
def absNet : Net K 1 1 :=
  Net.first (matrix 2 1 [[1], [-1]]) (vec [0, 0])
    |>.next (matrix 1 2 [[1, 1]]) (vec [0])

/-- Figure 4's kind: `relu(t - 1) - relu(-t - 1)`. -/
def deadZoneNet : Net K 1 1 :=
  Net.first (matrix 2 1 [[1], [-1]]) (vec [-1, -1])
    |>.next (matrix 1 2 [[1, -1]]) (vec [0])

/-- Each layer has 2-norm `√2`, and the slopes are -2, -1, 0, -1, 1. -/
def spectralNet : Net K 1 1 :=
  Net.first (matrix 2 1 [[1], [-1]]) (vec [-1, 0])
    |>.next (matrix 2 2 [[1, 1], [-1, 1]]) (vec [-1, 1])
    |>.next (matrix 1 2 [[1, 1]]) (vec [0])

/-- With MaxMin between its layers, the larger of `t` and `-t`. -/
def largerNet : Net K 1 1 :=
  Net.first (matrix 2 1 [[1], [-1]]) (vec [0, 0])
    |>.next (matrix 1 2 [[1, 0]]) (vec [0])

end IVTheory
