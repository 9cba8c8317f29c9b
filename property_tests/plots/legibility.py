"""What a reader would see in a figure: its words, and any that are clipped or overlap."""

from itertools import combinations
from unittest.mock import patch

from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.text import Text


def drawn_texts(figure):
    """Each text that saving the figure draws, with its box in pixels."""
    boxes = {}

    def record(text, renderer):
        if text.get_visible() and text.get_text().strip() and isinstance(renderer, RendererAgg):
            boxes[text] = text.get_window_extent(renderer).frozen()

    with patch.object(Text, "draw", record):
        figure.savefig(Sink(), format="raw", dpi=figure.dpi)
    return [(text.get_text(), box) for text, box in boxes.items()]


def words(figure):
    return [text.replace("\n", " ") for text, _ in drawn_texts(figure)]


def faults(figure):
    return faults_in(drawn_texts(figure), figure)


def faults_in(drawn, figure):
    texts = [(text, box.padded(-1.5)) for text, box in drawn]
    inside = figure.bbox.contains
    clipped = [
        f"{text!r} is clipped" for text, box in texts if not inside(*box.p0) & inside(*box.p1)
    ]
    pairs = combinations(texts, 2)
    return clipped + [f"{a!r} overlaps {b!r}" for (a, one), (b, two) in pairs if one.overlaps(two)]


class Sink:
    def write(self, data):
        return len(data)

    def seek(self, *position):
        return 0
