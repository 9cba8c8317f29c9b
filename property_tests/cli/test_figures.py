import pytest

from ivtheory.plots import GALLERY


@pytest.mark.parametrize(
    ("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("PDF", b"%PDF")]
)
def test_draws_the_named_figure_in_each_format(run, tmp_path, kind, start):
    result = run("figures", "figure-2", "--out", tmp_path / "new", "--format", kind)
    assert result.exit_code == 0
    (written,) = (tmp_path / "new").iterdir()
    assert written.name == f"figure-2.{kind.lower()}"
    assert written.read_bytes().startswith(start)


def test_lists_without_drawing(run, tmp_path):
    assert run("figures", "--list", "--out", tmp_path / "new").output.split() == list(GALLERY)
    assert not (tmp_path / "new").exists()


def test_refuses_before_drawing(run, tmp_path):
    unknown = run("figures", "figure-2", "figure-3", "--out", tmp_path)
    assert unknown.exit_code == 2
    assert "no figure 'figure-3'" in unknown.output
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "file").touch()
    assert "it is a file" in run("figures", "--out", tmp_path / "file").output
