import IVTheory.Definitions.Classifiers
import IVTheory.Lemmas.Restriction

/-! Evaluates the library's own definitions over `Rat`, for `proofs/cross_check.py`.

Each line of input is a kind of case, and then its rationals between spaces, in the order that the
parser of that name reads them. A list starts with its length. Each line of output is rationals. -/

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

def list {α : Type} (one : Parser α) : Parser (List α) := do
  (List.range (← natural)).mapM fun _ => one

def vector (n : Nat) : Parser (Vec Rat n) := vec <$> list rational

def layer (inputs : Nat) : Parser ((m : Nat) × Matrix Rat m inputs × Vec Rat m) := do
  let rows ← list (list rational)
  return ⟨rows.length, matrix _ inputs rows, ← vector _⟩

def layers (n : Nat) : Nat → Parser ((m : Nat) × Net Rat n m)
  | 0 => throw "a network needs a layer"
  | 1 => do
    let ⟨m, W, b⟩ ← layer n
    return ⟨m, .first W b⟩
  | depth + 1 => do
    let ⟨h, earlier⟩ ← layers n depth
    let ⟨m, W, b⟩ ← layer h
    return ⟨m, earlier.next W b⟩

def network (n : Nat) : Parser (Net Rat n 1) := do
  let ⟨1, net⟩ ← layers n (← natural) | throw "expected one output"
  return net

def measures (p : Pieces Rat) : List Rat :=
  [p.I, p.V, p.S, p.lip, p.hiddenDrops, p.intercept] ++ p.knots ++ p.slopes

def line : Parser (List Rat) := do
  let n ← natural
  let x ← vector n
  let d ← vector n
  let net ← network n
  let sample ← list rational
  let h := net.restrict x d 0
  return [net.atomicInf, net.atomicOne, net.paired, net.pathWeight d 0, variability h sample]
    ++ sample.map h ++ measures (net.pieces x d 0)

def activation : Parser (Activation Rat) := do
  if (← token) = "maxmin" then return .maxmin
  return .each ⟨← rational, ← rational, ← list (return ⟨← rational, ← rational⟩)⟩

def activated : Parser (List Rat) := do
  let σ ← activation
  let net ← network 1
  let sample ← list rational
  return sample.map (net.scalarWith σ) ++ measures (net.trace σ (fun _ => .line 0 1) 0).tidy

def groups (n : Nat) : Parser (List (List (Fin n))) := list <| list do
  let unit ← natural
  if inside : unit < n then return ⟨unit, inside⟩ else throw "expected a unit"

def grouped : Parser (List Rat) := do
  let n ← natural
  let x ← vector n
  return sortGroups (← groups n) x ++ pool (← groups n) x

def sampled : Parser (List Rat) := do
  let n ← natural
  let x ← vector n
  let rows ← list (list rational)
  let samples := matrix (rows.length - 1 + 1) n rows
  let values ← vector _
  let k ← rational
  let c ← rational
  return [mcShane k samples values x, separator maxDistance c samples (0 < values ·) x]

def evaluate : Parser (List Rat) := do
  let numbers ← match ← token with
    | "line" => line
    | "activated" => activated
    | "grouped" => grouped
    | "sampled" => sampled
    | _ => throw "expected a kind of case"
  unless (← get).isEmpty do throw "the case has numbers left over"
  return numbers

def main : IO Unit := do
  for case in ← (← IO.getStdin).lines do
    let numbers ← IO.ofExcept (evaluate.run' (case.splitOn " "))
    IO.println (" ".intercalate (numbers.map toString))
