import csv
import io
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import ivtheory as iv
from ivtheory._support import TABLE_FORMATS, Notation
from ivtheory.claims import CLAIMS


@pytest.fixture
def model(tmp_path):
    iv.save_network(iv.examples.figure_2(), tmp_path / "abs.json")
    return tmp_path / "abs.json"


def test_standard_output_holds_only_the_table(run, model):
    result = run("bounds", model, "--format", "csv")
    [row] = csv.DictReader(io.StringIO(result.stdout))
    assert (row["steepest slope found"], row["atomic"]) == ("1", "2 (2x)")
    assert "The Lipschitz constant is at least" in result.stderr
    assert "The Lipschitz constant is at least" in run("bounds", model).stdout


def test_verify_gives_a_row_for_each_claim(run):
    result = run("verify", "lemma-4.7", "--examples", 2, "--format", "markdown")
    header, _, row = result.stdout.splitlines()
    assert header == "| claim | statement | expected | verdict | cases | tightest ratio |"
    assert row.startswith("| lemma-4.7 | ")
    assert "| true | no-counterexample | 2 |" in row
    assert "1 of 1 as expected" in result.stderr


def test_a_typed_formula_has_no_id_and_no_expected_verdict(run):
    header, row = run("verify", "I(abs(f)) <= I(f)", "--format", "csv").stdout.splitlines()
    assert header == "statement,verdict,cases,tightest ratio"
    assert row.startswith("I(abs(f)) <= I(f),refuted,")


def test_latex_tables_stand_apart(run):
    assert "\\end{tabular}\n\n\\bigskip\n" in run("sweep", "--nets", 3, "--format", "latex").stdout


def test_latex_breaks_long_headings_only_in_a_wide_table_and_outside_mathematics():
    headers = [Notation(x) for x in ("proved to reach", "median I / 2 k_inf", "cases tried")]
    wide = TABLE_FORMATS["latex"](headers, [["1", "2", "3"]])
    assert r"\shortstack[r]{\strut median\\\strut $I/2k_{\infty }$}" in wide
    assert "shortstack" not in TABLE_FORMATS["latex"](headers[:2], [["1", "2"]])


def test_latex_sets_a_rounded_value_with_one_sign():
    assert r"$I\approx 2.28$" in TABLE_FORMATS["latex"](["a"], [[Notation("I = ~2.28")]])


@pytest.mark.parametrize("options", [("--json", "--format=csv"), ("--format=latex", "--json")])
def test_json_excludes_it(run, model, options):
    result = run("bounds", model, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "--format and --json cannot be used together" in result.stderr


def test_a_run_without_a_table_says_so(run, tmp_path):
    result = run("teach", "1", "--copy", tmp_path / "mine.py", "--format", "csv")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "no table" in result.stderr


def test_csv_holds_no_formula_but_keeps_numbers():
    numbers = ["-3", "-1.5e-07", "-3/2", "-12.5%", "+1", "-inf", 'a "b", c']
    formulas = ["=1+1", "-1+A1", "+cmd|x", "@SUM(1)", " =1"]
    text = TABLE_FORMATS["csv"](numbers, [formulas, ["\t=1", "a\r\n=b\x1b"]])
    assert list(csv.reader(io.StringIO(text))) == [
        numbers,
        [f"'{cell}" for cell in formulas],
        ["' =1", "a  =b\\x1b"],
    ]


def test_latex_and_markdown_keep_text_as_text():
    table = ["a_b", "5%"], [["[x] & \\input{y}", "-3"], ["$|k|$ <b>", "--\n≤"]]
    assert TABLE_FORMATS["latex"](*table).splitlines()[2:6] == [
        r"a\_b & 5\% \\",
        r"\hline",
        r"{[}x] \& \textbackslash{}input\{y\} & $-$3 \\",
        r"\$\textbar{}k\textbar{}\$ \textless{}b\textgreater{} & -{}- $\leq$ \\",
    ]
    assert TABLE_FORMATS["markdown"](*table).splitlines() == [
        r"| a\_b | 5% |",
        "| --- | --- |",
        r"| \[x\] &amp; \\input{y} | -3 |",
        r"| \$\|k\|\$ &lt;b&gt; | -- ≤ |",
    ]


def test_latex_spells_what_pdflatex_cannot_read():
    definition, _, _, header, *_ = TABLE_FORMATS["latex"](["λ e\u0301 李"], []).splitlines()
    assert definition.startswith(r"\providecommand\ivletter")
    assert header == r"$\lambda$ é \ivletter{李}{674E} \\"


def test_latex_sets_our_notation_and_lines_up_numbers():
    headers = [Notation("2 k_inf max|d|"), Notation("median I(h')"), "k_2"]
    rows = [
        ["~19.8015", "1.5 (12x)", Notation("I <= 2*k2 if a > 0")],
        ["1,200", "2e+07 (3x)", "I <= 2"],
    ]
    start, _, header, _, first, second, *_ = TABLE_FORMATS["latex"](headers, rows).splitlines()
    assert start == r"\begin{tabular}{rrl}"
    assert header == r"$2k_{\infty }\,\max |d|$ & median $I(h')$ & k\_2 \\"
    assert first.startswith(r"${\approx}19.8015$ & ")
    assert first.endswith(r"& $I\le 2\,k_{2}$ if $a>0$ \\")
    assert second.startswith(r"$1{,}200\phantom{.0000}$ & $2{\times}10^{7}$~$")
    assert second.endswith(r"& I \textless{}= 2 \\")


needs_latex = pytest.mark.skipif(
    not shutil.which("pdflatex") and not os.environ.get("IVTHEORY_REQUIRE_LATEX"),
    reason="needs pdflatex",
)


def compile_page(folder, tables):
    page = "\n\n".join([r"\documentclass{article}\begin{document}", *tables, r"\end{document}"])
    (folder / "page.tex").write_text(page, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "page.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    assert done.returncode == 0, [line for line in done.stdout.splitlines() if line[:1] == b"!"]


@needs_latex
def test_every_commands_tables_compile(run, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(model, "50%_of_$x^2.json")
    Path("data.csv").write_text("x,label\n-1,0\n2,1\n3,1\n")
    commands = [
        "analyze abs.json --data data.csv --segments 4",
        "analyze abs.json 50%_of_$x^2.json --interval -4,4",
        "bounds abs.json",
        "certify abs.json --data data.csv",
        "separation data.csv",
        "synthesize abs(t)",
        "synthesize --data data.csv",
        "train --data data.csv --hidden 2 --epochs 2 --out net.json",
        "verify lemma-4.7 I<=kinf**2 --examples 20",
        "sweep I<=2*kinf --nets 50 --workers 1",
        "maximize I/k2 --widths 2 --depths 1 --examples 20",
        "discover I(f) V(f)",
        "teach",
        "discover I(f) I(relu(f))",
    ]
    tables = [run(*command.split(), "--format", "latex").stdout for command in commands]
    assert [c for c, table in zip(commands, tables, strict=True) if "tabular" not in table] == []
    assert r"50\%\_of\_\$x\textasciicircum{}2.json" in tables[1]
    assert r"$I\le k_{\infty }^{2}$" in tables[8]
    statements = [[Notation(claim.statement)] for claim in CLAIMS.values()]
    compile_page(tmp_path, [*tables, TABLE_FORMATS["latex"](["statement"], statements)])


@needs_latex
def test_latex_compiles_whatever_the_text(tmp_path):
    letters = [*map(chr, range(0x3000)), "李", "🙂", r"\end{tabular}", r"\ivletter", "^^5cstop"]
    tables = [
        TABLE_FORMATS["latex"](["[a]"], [[cell] for cell in letters[start : start + 40]])
        for start in range(0, len(letters), 40)
    ]
    hostile = [r"I <= \input{x} $", "I(f')**2**a", "(( f(x", "k_1^2 ) %"]
    compile_page(
        tmp_path, [*tables, TABLE_FORMATS["latex"](["a"], [[Notation(c)] for c in hostile])]
    )
