"""Dense chains in machine code, by Numba: one line at a time, through all the layers.

The numbers are those of `restriction/floats`, whose invariants and example hold here too: a table
of kinks, and worst-case limits on each unit's errors. There are no shadows or residues, so a
line that those limits cannot vouch for is marked, and left to the next engine.

`_kernel` takes each layer through three steps:

1. `_product.multiply` puts the nonzero entries of each row through the weights.
2. `_sweep.activate` runs down the table, eight units at a time, and notes where a unit enters
   another piece of its activation. It scales each kink by the activation's slope there.
   `_limits` has the limits on errors that it starts from, and those that it passes on.
3. `_knots.merge` sorts those crossings in among the old knots, and lists the entries that are not
   zero. A row with none is dropped.

`_walk` is apart from these. It vouches for nothing, and gives a search its estimates of
small nets.

Places along the line are measured from the anchor. `_engine`, `_chain` and `_layout` import without
Numba.
"""
