"""The NumPy engine: many lines through any network at once, in float64 behind a guard.

Along a line, a unit is a continuous piecewise-linear function of t. All units of a node share one
list of knots. A unit is held as a column of a table: the value of its first piece at the anchor,
which is the interval's left end if that is finite; that piece's slope; and its kink, or jump in
slope, at each knot. An affine map acts on each row alone. Only a ReLU, a pool or a sort needs the
values, which are running sums of the rows.

An example: h(t) = relu(2 relu(t - 1) - 2) on [0, 3].

    node                value at 0   slope   kink at 1   kink at 2
    a = t - 1               -1         1
    b = relu(a)              0         0         1                   a is zero at 1, with slope 1
    c = 2b - 2              -2         0         2                   the bias meets the first row
    h = relu(c)              0         0         0           2       c is off until its zero, at 2

So h has two pieces, V = |0| + |2|, and I = V + |first slope| + |last slope| = 4.

Invariants, on every line that is not in doubt:

1. The knots are those of the exact computation, in the same order. Each is within its `slack` of
   its true place, and those ranges do not meet.
2. On every piece, a unit's value and slope are within the errors in `Units.scales` of the true
   ones. An error is zero only where the true number is.
3. A unit is on or off as it truly is. At each knot its value is further from zero than its error,
   and on an infinite end either its slope is, or `Units.sloped` shows that it is flat.
4. A kink is 0.0 only if it is truly zero. A sum that cancels to 0.0 is made `FAINT` instead. With
   residues this is not needed, as they tell a true zero.

A step that cannot keep these puts the line in doubt, and it goes on to the next engine. That
matters because I is not continuous in the weights: two knots that coincide and cancel add nothing
to it, but a rounding error apart they add twice the kink.

There are three passes, which differ in their number systems (`_systems`) and limits (`_guard`):

- `Bounded` limits errors by the worst case. It assumes nothing, but grows too loose in deep nets.
- `Measured` also carries shadows: copies of every number that round differently. It lowers the
  limits to a multiple of the distance to them, so it errs if every shadow happens to stray far
  less than the true error. `_walk` has the multiples.
- `WithResidues` has one more shadow, and every number modulo two primes near 2^20. A close call is
  a tie if both residues vanish, which a near miss does with a chance of about 1e-12.

`_program` turns a network into steps (`_affine`, `_local`, `_relu`, `_groups`), and `_walk` runs
them, depth first. After a step that adds knots, `_cut` merges them in, and `_portions` hands the
longer tables on in stretches of bounded size. `_tally` adds up what reaches the output.
"""
