import pytest

from ivtheory._support import formula_latex


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("I(relu(f)) <= 2*kinf", r"I(\mathrm{relu}(f))\le 2\,k_{\infty }"),
        ("2*3**(depth - 1)", r"2\cdot 3^{\mathrm{depth}-1}"),
        ("2**2**-a", "2^{2^{-a}}"),
        ("sqrt(abs(f')) == 1e-3", r"\sqrt{|f'|}=1\times 10^{-3}"),
        (r"I # \input{x} $", r"I??\mathrm{input}?x??"),
    ],
)
def test_a_formula_is_set_as_mathematics(text, latex):
    assert formula_latex(text) == latex
