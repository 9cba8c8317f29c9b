import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from ivtheory import IVTheoryError
from ivtheory.data import _download, download_mnist

NAMES = list(_download.MNIST_CHECKSUMS)


@pytest.fixture
def mirror(monkeypatch):
    """A server on loopback, which serves `files` and notes each request."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    files, requests = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(name := self.path.lstrip("/"))
            self.send_response(200 if name in files else 404)
            self.end_headers()
            self.wfile.write(files.get(name, b""))

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        yield SimpleNamespace(address=address, files=files, requests=requests)
        server.shutdown()


@pytest.fixture
def stand_in(mirror, monkeypatch):
    """The mirror, with four tiny files whose checksums stand in for MNIST's."""
    checksums = {name: hashlib.sha256(name.encode()).hexdigest() for name in NAMES}
    monkeypatch.setattr(_download, "MNIST_CHECKSUMS", checksums)
    mirror.files.update({f"{name}.gz": gzip.compress(name.encode()) for name in NAMES})
    return mirror


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_checksums_are_those_of_mnist(mirror, reference, tmp_path):
    mirror.files.update(contents(reference / "mnist"))
    download_mnist(tmp_path, mirror=mirror.address)
    assert contents(tmp_path) == mirror.files


def test_only_missing_files_are_fetched(stand_in, tmp_path):
    (tmp_path / NAMES[0]).write_text(NAMES[0])
    (tmp_path / f"{NAMES[1]}.gz").write_bytes(gzip.compress(NAMES[1].encode(), compresslevel=1))
    for _ in range(2):
        download_mnist(tmp_path, mirror=stand_in.address)
    assert stand_in.requests == [f"{name}.gz" for name in NAMES[2:]]


@pytest.mark.parametrize(
    "served",
    [gzip.compress(b"other"), b"<html>", gzip.compress(b"x")[:-4]],
    ids=["other content", "a web page", "cut short"],
)
def test_a_wrong_file_is_not_kept(stand_in, tmp_path, served):
    stand_in.files[f"{NAMES[1]}.gz"] = served
    with pytest.raises(IVTheoryError, match="checksum"):
        download_mnist(tmp_path, mirror=stand_in.address)
    assert list(contents(tmp_path)) == [f"{NAMES[0]}.gz"]


def test_a_users_file_of_the_same_name_is_left_alone(stand_in, tmp_path):
    (tmp_path / f"{NAMES[3]}.gz").write_bytes(b"mine")
    with pytest.raises(IVTheoryError, match="move it"):
        download_mnist(tmp_path, mirror=stand_in.address)
    assert (contents(tmp_path), stand_in.requests) == ({f"{NAMES[3]}.gz": b"mine"}, [])


def test_the_command_names_a_file_that_the_mirror_lacks(mirror, run, tmp_path):
    fetch = "--data", tmp_path / "mnist", "--download", "--mirror", mirror.address
    result = run("reproduce", *fetch, "--out", tmp_path / "out")
    assert result.exit_code == 2
    assert f"cannot download {mirror.address}/{NAMES[0]}.gz: 404" in result.stderr


def test_a_mirror_must_be_a_web_address(tmp_path):
    with pytest.raises(IVTheoryError, match="must start with https://"):
        download_mnist(tmp_path, mirror="")
