"""Networks to and from files."""

from ivtheory._files import PathLike, read_document, write_document
from ivtheory.formats._json import VERSION, network_from_json, network_to_json
from ivtheory.networks import Network


def load_network(path: PathLike, *, activation: object = None) -> Network:
    return network_from_json(read_document(path, kind="network", version=VERSION))


def save_network(net: Network, path: PathLike) -> None:
    write_document(path, network_to_json(net), kind="network", version=VERSION)
