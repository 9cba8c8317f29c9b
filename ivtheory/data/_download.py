"""MNIST, by LeCun, Cortes and Burges, fetched on request and checked."""

import gzip
import hashlib
import shutil
import tempfile
import zlib
from collections.abc import Mapping
from pathlib import Path

from ivtheory._support import IVTheoryError, PathLike, Progress, atomic_write, make_folder, show

MNIST_MIRROR = "https://ossci-datasets.s3.amazonaws.com/mnist/"

# SHA-256 of each file once unpacked, since copies differ in how they were compressed.
MNIST_CHECKSUMS: Mapping[str, str] = {
    "train-images-idx3-ubyte": "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
    "train-labels-idx1-ubyte": "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
    "t10k-images-idx3-ubyte": "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
    "t10k-labels-idx1-ubyte": "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
}

_MOST_UNPACKED_BYTES = 2**26
_TIMEOUT_SECONDS = 30


def download_mnist(folder: PathLike, *, mirror: str, progress: Progress | None = None) -> None:
    """Fetch those of the four files that the folder lacks. No file that is there is replaced."""
    if not mirror.startswith(("http://", "https://")):
        raise IVTheoryError(f"the mirror {show(mirror)} must start with https:// or http://")
    home = make_folder(folder)
    missing = [name for name in MNIST_CHECKSUMS if not _is_present(home, name)]
    for done, name in enumerate(missing, start=1):
        _fetch(f"{mirror.rstrip('/')}/{name}.gz", home / f"{name}.gz", MNIST_CHECKSUMS[name])
        if progress is not None:
            progress(done, len(missing))


def _is_present(home: Path, name: str) -> bool:
    copies = [path for path in (home / name, home / f"{name}.gz") if path.exists()]
    for path in copies:
        if _checksum(path) != MNIST_CHECKSUMS[name]:
            raise IVTheoryError(
                f"{path} does not have MNIST's checksum; move it, or download to another folder"
            )
    return bool(copies)


def _fetch(address: str, target: Path, checksum: str) -> None:
    # `pooch.retrieve` would check the packed file, which differs from one mirror to the next.
    import pooch

    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, target.name)
        try:
            pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)(address, str(draft), None)
        except (OSError, ValueError) as error:
            raise IVTheoryError(f"cannot download {address}: {error}") from error
        if _checksum(draft) != checksum:
            raise IVTheoryError(f"{address} does not have MNIST's checksum, so it was not kept")
        with draft.open("rb") as source, atomic_write(target) as stream:
            shutil.copyfileobj(source, stream)


def _checksum(path: Path) -> str | None:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
            return hashlib.sha256(stream.read(_MOST_UNPACKED_BYTES)).hexdigest()
    except (OSError, EOFError, zlib.error):
        return None
