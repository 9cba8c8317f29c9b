"""The steps that SymPy proves. Each goal and hypothesis ``e`` stands for ``e >= 0``."""

import sympy as sp

from proofs.symbolic.prover import Step, absolute, equal, gate, maximum, relu

a, b, t, v, w, x, y, z = sp.symbols("a b t v w x y z", real=True)

# A walk along a sample. s and r are the last chord slopes of f and of relu(f), A and B their
# variations so far, and y the value of f. q is the reciprocal of the step's width.
s, r, A, B, q, y_next, s_next, r_next = sp.symbols("s r A B q y_next s_next r_next", real=True)
chord = q * (y_next - y)
relu_chord = q * (relu(y_next) - relu(y))
invariant = ((A - s) - (B - r), gate(y, s) - r)

# One hidden layer. P and N are the sizes of the positive and negative paths so far, V the total
# variation of the slope, and first and last the slopes of the two tails.
P, N, V, first, last = sp.symbols("P N V first last", real=True)
left_slope, right_slope = v * (w - relu(w)), v * relu(w)
budget = (P + N - V, V - absolute(last - first), *equal(first + last, P - N))

COLUMN = sp.Matrix([1, 1])
SPECTRAL_WEIGHTS = (sp.Matrix([1, -1]), sp.Matrix([[1, 1], [-1, 1]]), sp.Matrix([[1, 1]]))
SPECTRAL_BIASES = (sp.Matrix([-1, 0]), sp.Matrix([-1, 1]))
SPECTRAL_KNOTS = (-1, 0, 1, 2)
SPECTRAL_SLOPES = (-2, -1, 0, -1, 1)


def spectral_network() -> sp.Expr:
    units = sp.Matrix([t])
    for weight, bias in zip(SPECTRAL_WEIGHTS[:-1], SPECTRAL_BIASES, strict=True):
        units = (weight * units + bias).applyfunc(relu)
    return (SPECTRAL_WEIGHTS[-1] * units)[0]


def with_slopes(slopes: tuple[int, ...]) -> sp.Expr:
    """The function through the origin on its left tail, with these slopes between the knots."""
    kinks = zip(SPECTRAL_KNOTS, slopes[:-1], slopes[1:], strict=True)
    return slopes[0] * t + sum((after - before) * relu(t - knot) for knot, before, after in kinks)


def intrinsic(slopes: tuple[int, ...]) -> sp.Expr:
    jumps = zip((0, *slopes), (*slopes, 0), strict=True)
    return sp.Integer(sum(abs(after - before) for before, after in jumps))


def stretch_slack(weight: sp.Matrix, squared_norm: int) -> sp.Expr:
    """``squared_norm |u|^2 - |weight u|^2``, for a general vector u."""
    vector = sp.Matrix([x, y][: weight.cols])
    return squared_norm * vector.dot(vector) - (weight * vector).dot(weight * vector)


spectral_bound_squared = sp.Mul(*(weight.norm(2) ** 2 for weight in SPECTRAL_WEIGHTS))

STEPS: dict[str, Step] = {
    "triangle": Step(
        goals=(absolute(v) * absolute(a) + absolute(w) * absolute(b) - absolute(v * a + w * b),),
        factors=2,
    ),
    "chord": Step(
        hypotheses=(q,),
        goals=(relu_chord - gate(y, chord), gate(y_next, chord) - relu_chord),
        factors=2,
    ),
    "invariant-step": Step(
        hypotheses=(*invariant, r_next - gate(y, s_next)),
        goals=((A + absolute(s_next - s) - s_next) - (B + absolute(r_next - r) - r_next),),
    ),
    "invariant-end": Step(hypotheses=invariant, goals=((A + absolute(s)) - (B + absolute(r)),)),
    "clamp": Step(goals=equal(b - relu(b - a - relu(t - a)), -maximum(-b, -maximum(a, t)))),
    # The signs of v and w give the four forms of Figure 5.
    "four-forms": Step(
        goals=(
            *equal(v * relu(w * (t - z)), right_slope * relu(t - z) - left_slope * relu(z - t)),
            *equal(absolute(right_slope - left_slope), absolute(v * w)),
            *equal(left_slope + right_slope, v * w),
        ),
        splits=(v,),
        factors=3,
    ),
    # A unit of path weight x adds at most |x| to V, and x to first + last.
    "unit-step": Step(
        hypotheses=(P + N - V, *equal(first + last, P - N)),
        goals=(
            (P + relu(x)) + (N + relu(-x)) - (V + absolute(x)),
            *equal(first + last + x, (P + relu(x)) - (N + relu(-x))),
        ),
    ),
    "paired-budget": Step(
        hypotheses=budget,
        goals=(
            2 * maximum(P, N) - (V + absolute(first + last)),
            4 * maximum(P, N) - (V + absolute(first) + absolute(last)),
        ),
    ),
    "column-norm": Step(goals=(*equal(COLUMN.norm(2) ** 2, 2), *equal(COLUMN.norm(sp.oo), 1))),
    # No layer stretches a squared length by more than 2, and each does so at (1, 1) or (1).
    "spectral-norms": Step(
        goals=(
            *(stretch_slack(weight, 2) for weight in SPECTRAL_WEIGHTS),
            *(-stretch_slack(weight, 2).subs({x: 1, y: 1}) for weight in SPECTRAL_WEIGHTS),
        ),
        squares=(x - y,),
    ),
    "spectral-slopes": Step(goals=equal(spectral_network(), with_slopes(SPECTRAL_SLOPES))),
    "spectral-gap": Step(
        goals=(*equal(intrinsic(SPECTRAL_SLOPES), 8), *equal(4 * spectral_bound_squared, 32))
    ),
}
