"""The limit on how many pieces a restriction may have."""

from ivtheory._support import LimitError

MAX_PIECES = 250_000
UNIT_PIECES_PER_PIECE = 80


def check_size(pieces: int, unit_pieces: int, max_pieces: int) -> None:
    """Refuse a layer with too many pieces, or with too many summed over its units."""
    most_unit_pieces = UNIT_PIECES_PER_PIECE * max(max_pieces, MAX_PIECES)
    if pieces > max_pieces:
        excess = f"more than {max_pieces:,} pieces"
    elif unit_pieces > most_unit_pieces:
        excess = f"units with more than {most_unit_pieces:,} pieces between them"
    else:
        return
    raise LimitError(
        f"along this line a layer has {excess}, which is past the piece limit; take a shorter "
        "interval, or raise max_pieces (--max-pieces)"
    )
