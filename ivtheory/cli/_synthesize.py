"""`ivtheory synthesize`: what each family of networks must pay for a function."""

import math
import os
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ivtheory._support import IVTheoryError, require_writable, show
from ivtheory.algebra import Extended, Interval, PiecewiseLinear, brief, exact_text, to_fraction
from ivtheory.cli._data_options import DataSource, data_options
from ivtheory.cli._options import PATH, output_options
from ivtheory.cli._output import notify, print_json, print_table, progress_bar, say, table_format
from ivtheory.cli._table_options import given_divisor, samples_from
from ivtheory.networks import Network, describe

if TYPE_CHECKING:
    from ivtheory.synthesis import Fit, Sampling

_FAMILIES = {
    "atomic": "ReLU, any depth, atomic bound",
    "atomic-shallow": "ReLU, one hidden layer, atomic bound",
    "paired": "ReLU, one hidden layer, paired bound",
    "maxmin": "MaxMin, any depth, atomic bound",
}
_MIN_MAX = "min-max"
_WHOLE_LINE = (-math.inf, math.inf)
_DIGITS = 7


@dataclass(frozen=True)
class _Optimum:
    """The optimum lies in [lower, value]."""

    value: Extended
    lower: Extended


@dataclass(frozen=True)
class _Price(_Optimum):
    """A net for `function` attains `value`."""

    function: PiecewiseLinear


@dataclass(frozen=True)
class _Question:
    """`quantity` is the optimum's name, and `task` finishes the sentence "The ... of a net"."""

    quantity: str
    task: str
    interval: Interval
    answer: Callable[[str], "_Price | Fit"]
    remark: str = ""
    classes: tuple[str, ...] = ()


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Let "-abs(t)" be an expression, not options; and let an interval be one word, "0,1"."""
        words: list[str] = []
        for word in args:
            if word.startswith("--interval="):
                words.append("--interval")
                word = word.removeprefix("--interval=")
            if words[-1:] == ["--interval"] and word.count(",") == 1:
                words += word.strip("[] ").split(",")
            else:
                words.append(f" {word}" if re.fullmatch(r"-(?!-|h$).+", word) else word)
        return super().parse_args(ctx, words)


@click.command(cls=_Command)
@click.argument("source", metavar="[EXPRESSION_OR_FILE]", required=False)
@click.option("--interval", nargs=2, metavar="A B", help="For an expression; by default, all of R.")
@click.option("--eps", metavar="NUMBER", help="The error allowed. By default, none.")
@click.option("--k", metavar="NUMBER", help="Instead, find the least error within this bound.")
@click.option("--radius", is_flag=True, help="The file has labels: find the best certified radius.")
@click.option(
    "--family",
    type=click.Choice([*_FAMILIES, _MIN_MAX]),
    help="The family of the net to save. By default, atomic; with --data, min-max.",
)
@click.option("--out", type=PATH, help="Save the net: .json, which is exact, or .onnx.")
@data_options(required=False, default_split="train")
@output_options
def command(
    source: str | None,
    interval: tuple[str, str] | None,
    eps: str | None,
    k: str | None,
    radius: bool,
    family: str | None,
    out: Path | None,
    data: DataSource | None,
    as_json: bool,
) -> None:
    """Find the cheapest network for a function of one variable, or for labelled data.

    Give an expression in t, or a CSV file with two columns: t, and its value or label. With
    --data, build the min-max network that certifies half the distance between the classes.

    \b
    ivtheory synthesize "max(t, 2*t - 1)" --out net.json
    ivtheory synthesize "sin(t)" --interval 0 "4*pi" --eps 0.05
    ivtheory synthesize points.csv --k 2
    ivtheory synthesize labelled.csv --radius
    ivtheory synthesize --data samples.csv --out net.json
    """
    if (eps is not None) + (k is not None) + radius > 1:
        raise IVTheoryError("give only one of --eps, --k and --radius")
    if (source is None) == (data is None):
        raise IVTheoryError("give one thing to fit: an expression, a file of points, or --data")
    if data is None and given_divisor() is not None:
        raise IVTheoryError("--divide-by needs --data")
    source = (source or "").strip()
    allowed, budget = _nonnegative(eps, "--eps"), _nonnegative(k, "--k")
    if out is not None:
        if not out.name.lower().endswith((".json", ".onnx", ".onnx.gz")):
            raise IVTheoryError(f"--out {out} must end in .json, .onnx or .onnx.gz")
        require_writable(out, *([data.path, data.labels] if data else [Path(source)]))
    if data is not None:
        if family not in (None, _MIN_MAX) or interval or eps is not None or k is not None:
            raise IVTheoryError(
                "--data builds a min-max network, so it takes no other --family, and no "
                "--interval, --eps or --k"
            )
        _separate(data, out, as_json)
        return
    if family == _MIN_MAX:
        raise IVTheoryError("--family min-max fits labelled samples: give their file with --data")
    family = family or "atomic"
    if _is_file(source):
        if interval is not None:
            raise IVTheoryError("--interval is for an expression; points span their own interval")
        question = _about_labels(source) if radius else _about_points(source, allowed, budget)
    elif radius:
        raise IVTheoryError("--radius needs a file of labelled points, not an expression")
    else:
        question = _about_expression(source, interval, allowed, budget)
    prices = {name: question.answer(name) for name in _FAMILIES}
    saved = None if out is None else _save(question, prices[family], family, out)
    if as_json:
        print_json(_report(question.quantity, question.interval, prices, family, out))
        return
    say(f"The {question.quantity} of a network {question.task}:\n")
    print_table(
        ["family", "networks", question.quantity],
        ([name, _FAMILIES[name], _enclosure(price)] for name, price in prices.items()),
    )
    say()
    if question.remark:
        say(question.remark)
    say(saved or "To save a net that attains it, add --out net.json, and choose its --family.")


def _separate(data: DataSource, out: Path | None, as_json: bool) -> None:
    from ivtheory.synthesis import fit_min_max

    dataset = data.load()
    with progress_bar("Separating the classes, percent") as progress:
        fit = fit_min_max(dataset, progress=progress)
    task = f"that is certified at all the {len(dataset):,} samples"
    saved = (
        None
        if out is None
        else _write(fit.network, _MIN_MAX, f"best radius of a network {task}", out)
    )
    if as_json:
        prices = {_MIN_MAX: _Optimum(fit.radius, fit.radius)}
        print_json(_report("best radius", None, prices, _MIN_MAX, out))
        return
    if table_format():
        print_table(["family", "best radius"], [[_MIN_MAX, _text(fit.radius)]])
    say(
        f"The best L-inf radius of a network {task} is {_text(fit.radius)}, half the distance "
        "between their classes. A min-max net attains it."
    )
    say(saved or "To save that net, add --out net.json.")


def _is_file(source: str) -> bool:
    is_plain_word = re.fullmatch(r"[txe]|pi|[0-9]+", source)
    return bool(re.search(r"\.[A-Za-z]{2,4}$", source)) or (
        os.path.exists(source) and not is_plain_word
    )


def _about_expression(
    text: str, ends: tuple[str, str] | None, eps: Fraction | None, k: Fraction | None
) -> _Question:
    from ivtheory import synthesis

    expression = synthesis.parse_expression(text)
    low, high, is_rounded = synthesis.parse_interval(*ends) if ends else (*_WHOLE_LINE, False)
    if is_rounded:
        notify([f"The interval is rounded outward, to [{_text(low)}, {_text(high)}]."])
    subject = text if len(text) <= 60 and text.isprintable() else show(text)
    where = "on R" if (low, high) == _WHOLE_LINE else f"on [{_text(low)}, {_text(high)}]"
    if not eps and k is None:
        f = synthesis.exact_function(expression)
        if f is None:
            raise IVTheoryError(
                f"{show(text)} is not piecewise linear with rational numbers, as written, so it "
                "can only be approximated: give --interval A B, and --eps for the error allowed"
            )

        def price(family: str) -> _Price:
            bound = synthesis.least_bound(f, family, interval=(low, high))
            return _Price(bound, bound, f)

        return _Question("least bound", f"that equals {subject} {where}", (low, high), price)
    if not (isinstance(low, Fraction) and isinstance(high, Fraction)):
        raise IVTheoryError("--eps and --k need an interval with two finite ends: --interval A B")
    sampling = synthesis.sample_expression(expression, (low, high), eps=eps)
    remark = "Both ends of each figure are proved on the whole interval, not only at samples."
    return _about_fit(sampling, f"{subject} {where}", eps, k, remark if sampling.gap else "")


def _about_points(path: str, eps: Fraction | None, k: Fraction | None) -> _Question:
    from ivtheory.synthesis import Sampling

    samples = samples_from(path)
    remark = "This is proved at the points. Nothing is claimed between them, or beyond."
    return _about_fit(Sampling(samples.points), f"the {_points(samples.points)}", eps, k, remark)


def _about_fit(
    sampling: "Sampling", subject: str, eps: Fraction | None, k: Fraction | None, remark: str
) -> _Question:
    interval = min(sampling.points)[0], max(sampling.points)[0]
    if k is not None:
        task = f"with bound at most {_text(k)}, from {subject}"
        return _Question("least error", task, interval, lambda f: sampling.best_fit(f, k), remark)
    task = f"within {_text(eps)} of {subject}" if eps else f"through {subject}"
    allowed = eps or Fraction(0)
    return _Question(
        "least bound", task, interval, lambda f: sampling.least_fit_bound(f, allowed), remark
    )


def _about_labels(path: str) -> _Question:
    from ivtheory.synthesis import best_radius

    samples = samples_from(path, labelled=True)

    def price(family: str) -> _Price:
        best = best_radius(samples.points, family)
        return _Price(best.radius, best.radius, best.function)

    return _Question(
        "best radius",
        f"that is certified at all the {_points(samples.points)}",
        (min(samples.points)[0], max(samples.points)[0]),
        price,
        f"The classifier of Proposition 2.2 certifies {_text(best_radius(samples.points).ceiling)}."
        " The net's output is positive for the larger label.",
        samples.classes,
    )


def _save(question: _Question, price: "_Price | Fit", family: str, out: Path) -> str:
    from ivtheory.synthesis import synthesize

    low, high = question.interval
    net = synthesize(price.function, family, interval=(low, high) if low < high else None)
    net = replace(net, classes=question.classes)
    return _write(net, family, f"{question.quantity} of a network {question.task}", out)


def _write(net: Network, family: str, aim: str, out: Path) -> str:
    from ivtheory.formats import save_network

    notice = f"Synthesized in the {family} family, for the {aim}."
    with warnings.catch_warnings(action="ignore"):
        rounding = save_network(replace(net, notices=(notice,)), out)
    notify(rounding)
    caveat = " It is rounded, so the figures above hold for it only nearly." if rounding else ""
    return f"Saved the {family} net ({describe(net)}) in {out}.{caveat}"


def _report(
    quantity: str,
    interval: Interval | None,
    prices: Mapping[str, "_Optimum | Fit"],
    family: str,
    out: Path | None,
) -> dict[str, Any]:
    def exactly(value: Extended) -> str | None:
        return exact_text(value) if isinstance(value, Fraction) else None

    return {
        "quantity": quantity.replace(" ", "-"),
        "interval": interval,
        "families": [
            {
                "family": name,
                "value": price.value,
                "lower": price.lower,
                "value_exact": exactly(price.value) if price.lower == price.value else None,
            }
            for name, price in prices.items()
        ],
        "saved": None if out is None else {"family": family, "path": str(out)},
    }


def _nonnegative(text: str | None, name: str) -> Fraction | None:
    value = None if text is None else to_fraction(text, name)
    if value is not None and value < 0:
        raise IVTheoryError(f"{name} {brief(value)} must be at least 0")
    return value


def _points(points: tuple[object, ...]) -> str:
    return "one point" if len(points) == 1 else f"{len(points):,} points"


def _enclosure(price: "_Price | Fit") -> str:
    if price.lower == price.value:
        return _text(price.value)
    low, high = _decimal(price.lower, ROUND_FLOOR), _decimal(price.value, ROUND_CEILING)
    return f"from {low:g} to {high:g}"


def _text(value: Extended) -> str:
    """A short decimal if that is exact, else a short fraction, else a rounding behind a "~"."""
    if isinstance(value, Fraction) and value.denominator > 1:
        decimal = _decimal(value, ROUND_FLOOR, digits=15)
        if decimal == value:
            return f"{decimal:g}"
    return brief(value)


def _decimal(value: Extended, rounding: str, *, digits: int = _DIGITS) -> Decimal:
    top, bottom = value.as_integer_ratio()
    return Context(prec=digits, rounding=rounding).divide(Decimal(top), Decimal(bottom))
