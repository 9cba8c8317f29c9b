import csv
import io
import shutil
import subprocess

import pytest

import ivtheory as iv
from ivtheory._support import TABLE_FORMATS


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


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_whatever_the_text(tmp_path):
    letters = [*map(chr, range(0x3000)), "李", "🙂", r"\end{tabular}", r"\ivletter", "^^5cstop"]
    tables = [
        TABLE_FORMATS["latex"](["[a]"], [[cell] for cell in letters[start : start + 40]])
        for start in range(0, len(letters), 40)
    ]
    page = "\n".join([r"\documentclass{article}\begin{document}", *tables, r"\end{document}"])
    (tmp_path / "page.tex").write_text(page, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "page.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 0, [line for line in done.stdout.splitlines() if line[:1] == b"!"]
