import IVTheory.Witnesses

/-! Evaluates the library's own definitions over `Rat`, for `proofs/cross_check.py`.

Each line of input is a case, as rationals between spaces: the input size, the point, the direction,
the sample's length, the sample, the number of layers, and for each layer its output size, its rows
and its biases. Each line of output holds `k_∞`, `k₁` and then, for each output, its path weight,
its variability and its values on the sample. -/

open IVTheory

abbrev Parser := StateT (List String) (Except String)

def token : Parser String := do
  let first :: rest ← get | throw "the case ends too soon"
  set rest
  return first

def natural : Parser Nat := do
  let some value := (← token).toNat? | throw "expected a size"
  return value

def rational : Parser Rat := do
  match ((← token).splitOn "/").map String.toInt? with
  | [some whole] => return whole
  | [some numerator, some denominator] => return Rat.divInt numerator denominator
  | _ => throw "expected a rational"

def several {α : Type} (count : Nat) (one : Parser α) : Parser (List α) :=
  (List.range count).mapM fun _ => one

def layer (inputs : Nat) : Parser ((m : Nat) × Matrix Rat m inputs × Vec Rat m) := do
  let m ← natural
  let rows ← several m (several inputs rational)
  return ⟨m, matrix m inputs rows, vec (← several m rational)⟩

def network (n : Nat) : Nat → Parser ((m : Nat) × Net Rat n m)
  | 0 => throw "a network needs a layer"
  | 1 => do
    let ⟨m, W, b⟩ ← layer n
    return ⟨m, .first W b⟩
  | depth + 1 => do
    let ⟨h, earlier⟩ ← network n depth
    let ⟨m, W, b⟩ ← layer h
    return ⟨m, earlier.next W b⟩

def evaluateCase : Parser (List Rat) := do
  let n ← natural
  let x : Vec Rat n := vec (← several n rational)
  let d : Vec Rat n := vec (← several n rational)
  let sample ← several (← natural) rational
  let ⟨m, net⟩ ← network n (← natural)
  unless (← get).isEmpty do throw "the case has numbers left over"
  return [net.atomicInf, net.atomicOne] ++ (List.finRange m).flatMap fun i =>
    let h := net.restrict x d i
    net.pathWeight d i :: variability h sample :: sample.map h

def main : IO Unit := do
  for line in ← (← IO.getStdin).lines do
    let numbers ← IO.ofExcept (evaluateCase.run' (line.splitOn " "))
    IO.println (" ".intercalate (numbers.map toString))
