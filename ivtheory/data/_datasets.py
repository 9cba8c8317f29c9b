"""Labelled data sets from IDX, npz, npy and CSV files."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from ivtheory._support import (
    Array,
    IVTheoryError,
    PathLike,
    is_idx,
    read_arrays,
    read_content,
    show,
)
from ivtheory.algebra import Floats, Number, brief, to_float, to_fraction
from ivtheory.data._classes import (
    renumbered,
    require_classes,
    require_output_for_each,
    require_sorted_order,
)
from ivtheory.data._csv import read_table
from ivtheory.data._labels import (
    Labels,
    chosen_column,
    find_label_column,
    labels_of_array,
    labels_of_column,
    named_label_column,
    notice_of_classes,
)
from ivtheory.data._layout import (
    Layout,
    doubt_about_first_column,
    doubt_about_first_label,
    doubt_about_first_row,
    refuse,
)
from ivtheory.data._scaling import (
    recorded_divisor,
    require_divisor,
    scaling_notice,
    usual_divisor,
    worth_recording,
)
from ivtheory.data._sources import choose_labels, choose_pair, files_in, labels_beside
from ivtheory.data._table import TextTable
from ivtheory.linalg import RationalArray
from ivtheory.networks import Network, require_network

_WIDEST_DOUBTFUL_HEADER = 4


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Samples and their classes. `notices` says what loading assumed, and how it scaled.

    `inputs` is (n, d), and holds the nearest float64 of each value; `exact_row(i)` gives the
    values themselves, such as 3/255 for a pixel, or 1/10 for the text 0.1. `labels` is (n,).
    Both may be edited in place. An edited input stands for its binary value. If the classes have
    names, label i is `classes[i]`. The file's inputs were divided by `divisor`.
    """

    inputs: Floats
    labels: Labels
    notices: tuple[str, ...]
    classes: tuple[str, ...] = field(kw_only=True)
    divisor: Fraction = field(kw_only=True)
    _stored: "_Stored" = field(kw_only=True)
    _chosen: frozenset[str] = field(kw_only=True)
    """Which of "classes" and "divisor" the user gave. Those outrank a network's record."""

    def labels_for(self, net: Network) -> Labels:
        """The labels as indices of the network's outputs. It refuses data in other units."""
        if net.divisor not in (None, self.divisor) and "divisor" not in self._chosen:
            raise IVTheoryError(
                f"the network's inputs were divided by {brief(net.divisor or 1)}, but these by "
                f"{brief(self.divisor)}; give load_dataset network= or divide_by="
            )
        if _other_channel_order(self._stored.shape, net):
            raise IVTheoryError(
                f"the samples have shape {self._stored.shape}, but the network takes "
                f"{net.input_shape}; give load_dataset network= to put them in its order"
            )
        if "classes" in self._chosen:
            require_output_for_each(self.classes, net)
        elif net.classes:
            return renumbered(self.labels, self.classes, net.classes)
        elif self.classes:
            require_sorted_order(net, self.inputs, self.labels, self.classes)
        return self.labels

    def recorded_in(self, net: Network) -> Network:
        """A network made from this data, with the names of its classes and its inputs' divisor."""
        names = self.classes if len(self.classes) == max(net.output_size, 2) else ()
        is_chosen = "divisor" in self._chosen
        divisor = self.divisor if is_chosen else worth_recording(self._stored.values, self.divisor)
        return replace(net, classes=names, divisor=divisor, input_shape=self._stored.shape)

    def describe_label(self, row: int) -> str:
        label = int(self.labels[row])
        return self.classes[label] if 0 <= label < len(self.classes) else str(label)

    def exact_row(self, row: int) -> RationalArray:
        return RationalArray.of(self.row_fractions(row))

    def row_fractions(self, row: int) -> list[Fraction]:
        floats = self.inputs[row].tolist()
        if self.inputs.shape != self._stored.values.shape:
            return [to_fraction(value, f"inputs[{row}]") for value in floats]
        loaded = [value / self.divisor for value in self._stored.read_row(row)]
        return [
            exact if to_float(exact) == value else to_fraction(value, f"inputs[{row}]")
            for exact, value in zip(loaded, floats, strict=True)
        ]

    def exact_multiple(self) -> tuple[Array, Fraction] | None:
        """An array that float64 holds, and the number that divides it to give the exact inputs."""
        stored, places = self._stored, self._stored.places
        if self.inputs.shape != stored.values.shape:
            return self.inputs, Fraction(1)
        if places is None:
            return None
        is_edited = is_kept = False
        for row, values in enumerate(self.inputs):
            is_same = values == _divided(stored, self.divisor, slice(row, row + 1))[0]
            is_edited |= not is_same.all()
            is_kept |= bool(stored.values[row][is_same].any())
        if is_edited:
            return None if is_kept else (self.inputs, Fraction(1))
        whole = np.rint(stored.values * 10**places) if places else stored.values
        return whole, self.divisor * 10**places

    def describe_row(self, row: int) -> str:
        """The row's index, counted from 0, with its line if it came from a text file."""
        lines = self._stored.lines
        return f"row {row}" + (f" (line {lines[row]})" if lines else "")

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        count, size = self.inputs.shape
        classes = len(np.unique(self.labels))
        return f"<Dataset: {count:,} samples of {size:,} values, in {classes:,} classes>"


@dataclass(frozen=True)
class _Stored:
    """The inputs as the file has them, rounded if they were text.

    With `places` 0, `values` is exact and float64 holds it. With more, it rounds to its exact value
    at so many decimal places. With None, only `read_row` is exact.
    """

    values: Array
    read_row: Callable[[int], list[Fraction]]
    places: int | None
    lines: tuple[int, ...] = ()
    shape: tuple[int, ...] = ()
    """Of one sample, if it has several axes."""


def load_dataset(
    path: PathLike,
    *,
    labels: PathLike | None = None,
    split: str | None = None,
    default_split: str = "test",
    label_column: str | int | None = None,
    divide_by: Number | None = None,
    classes: str | Sequence[object] | None = None,
    network: Network | None = None,
    header: bool | None = None,
    row_names: int | None = None,
    comments: bool | None = None,
) -> Dataset:
    """The samples in an IDX, npz, npy or CSV file, or in a folder laid out like MNIST's.

    `labels` is a second file, for when the first has none. `split` is "train" or "test", for a
    folder or an npz file; `default_split` applies only where both are there. `label_column` is a
    name, "first", "last" or a number from 1. Inputs are divided by `divide_by`: by default 255 for
    images of bytes. `classes` lists the labels' names in the order of a network's outputs. With
    `network`, both default to what it records, and images are put in its order of channels.

    For a text file that can be read two ways, `header` says whether the first row is one,
    `row_names` counts the columns that name the rows, and `comments` says whether lines that start
    with "#" are left out.
    """
    for chosen in (default_split if split is None else split, default_split):
        if chosen not in ("train", "test"):
            raise IVTheoryError(f'the split {show(chosen)} must be "train" or "test"')
    if not isinstance(path, str | os.PathLike) or not isinstance(labels, str | os.PathLike | None):
        raise IVTheoryError("load_dataset takes the paths of files, for the inputs and the labels")
    if labels is not None and label_column is not None:
        raise IVTheoryError("give the labels as a file or as a column, not both")
    divisor = require_divisor(divide_by)
    listed = None if classes is None else require_classes(classes)
    net = None if network is None else require_network(network)
    label_file = None if labels is None else Path(labels)
    layout = Layout(header, row_names, comments)
    reader = _Reader(split, default_split, label_column, label_file, layout, net)
    stored, found = reader.read(Path(path))
    if len(found) != len(stored.values):
        raise IVTheoryError(
            f"{path} has {len(stored.values):,} samples, but there are {len(found):,} labels"
        )
    if net is not None and stored.values.shape[1] != net.input_size:
        raise IVTheoryError(
            f"the samples in {path} have {stored.values.shape[1]:,} values each, but the network "
            f"has {net.input_size:,} inputs"
        )
    chosen_ones = frozenset(["divisor"] * bool(divisor) + ["classes"] * bool(listed))
    reason = ""
    if divisor is None and net is not None and net.divisor is not None:
        divisor = recorded_divisor(stored.values, net.divisor, str(path))
        reason = ", as the network records"
    elif divisor is None and reader.is_idx and stored.values.dtype == np.uint8:
        divisor = Fraction(255)
    divisor = divisor or usual_divisor(stored.values, stored.shape, str(path))
    inputs = _divided(stored, divisor, slice(None))
    if not (math.isfinite(inputs.min()) and math.isfinite(inputs.max())):
        raise IVTheoryError(f"{path} has a value that is too large for float64")
    names = reader.classes
    if order := listed or (net.classes if net else ()):
        found, names = renumbered(found, names, order), order
    notices = [*reader.notices, *notice_of_classes(names, str(path))]
    notices.append(scaling_notice(stored.values, divisor, reason))
    return Dataset(
        inputs,
        found,
        tuple(notices),
        classes=names,
        divisor=divisor,
        _stored=stored,
        _chosen=chosen_ones,
    )


@dataclass
class _Reader:
    split: str | None
    default_split: str
    label_column: str | int | None
    label_file: Path | None
    layout: Layout
    net: Network | None
    is_idx: bool = False
    classes: tuple[str, ...] = ()
    notices: list[str] = field(default_factory=list)

    def read(self, path: Path) -> tuple[_Stored, Labels]:
        unused_split = self.split
        if os.path.isdir(path):
            files = files_in(path)
            inputs, labels, notices = choose_pair(files, self.split, self.default_split, str(path))
            self.notices += notices
            if labels and self.label_column is None:
                self.label_file = self.label_file or files[labels]
            path, unused_split = files[inputs], None
        content = read_content(path)
        arrays = read_arrays(content, path)
        if arrays is not None and "" not in arrays:
            return self._from_archive(arrays, str(path))
        if unused_split is not None:
            raise IVTheoryError(
                f"{path} is one set of samples, so it has no {unused_split} split to choose; a "
                "split is for a folder or an npz file"
            )
        if arrays is None:
            return self._from_table(read_table(content, str(path), self.layout))
        self.is_idx = is_idx(content)
        if self.is_idx and self.label_file is None and self.label_column is None:
            self.label_file = labels_beside(path)
        return self._from_array(arrays[""], str(path))

    def _from_archive(self, arrays: dict[str, Array], source: str) -> tuple[_Stored, Labels]:
        if len(arrays) == 1 and self.split is None:
            return self._from_array(next(iter(arrays.values())), source)
        inputs, labels, notices = choose_pair(arrays, self.split, self.default_split, source)
        self.notices += notices
        source_of_inputs = f"the array {show(inputs)} of {source}"
        if labels is None or self.label_file or self.label_column is not None:
            return self._from_array(arrays[inputs], source_of_inputs)
        found = labels_of_array(arrays[labels], f"the array {show(labels)} of {source}")
        return self._stored(arrays[inputs], source_of_inputs), self._noted(found)

    def _from_array(self, array: Array, source: str) -> tuple[_Stored, Labels]:
        if self.label_file is not None:
            return self._stored(array, source), self._read_labels(self.label_file, len(array))
        if self.label_column is None or array.ndim != 2:
            raise IVTheoryError(
                f"{source}, of shape {array.shape}, comes with no labels; give their file with "
                "--labels, or their column of a 2-D array with --label-column"
            )
        column = chosen_column(self.label_column, [""] * array.shape[1], source)
        labels = self._noted(labels_of_array(array[:, column], source))
        return self._stored(np.delete(array, column, axis=1), source), labels

    def _from_table(self, table: TextTable) -> tuple[_Stored, Labels]:
        table = self._with_header(table)
        if self.label_file is not None:
            labels = self._read_labels(self.label_file, len(table.rows))
            column = named_label_column(table)
            remark = f"is left out, as the labels are in {self.label_file}"
        elif table.width < 2:
            raise IVTheoryError(
                f"{table.source} has one column, so no labels; give their file with --labels"
            )
        else:
            column = (
                find_label_column(table)
                if self.label_column is None
                else chosen_column(self.label_column, table.names, table.source)
            )
            advice = ". If the labels are elsewhere, give --label-column or --labels"
            labels = self._noted(labels_of_column(table, column, advice=advice))
            refuse(doubt_about_first_label(table, column, self.layout))
            remark = "holds the labels"
        if column is not None and table.width > 1:
            self.notices.append(f"{table.source}: {table.describe_column(column)} {remark}.")
            table = table.without_column(column)
        if column != 0:
            refuse(doubt_about_first_column(table, self.layout))
        return _Stored(table.floats(), table.fractions, table.decimal_places(), table.lines), labels

    def _with_header(self, table: TextTable) -> TextTable:
        doubt = doubt_about_first_row(table, self.layout)
        if doubt and table.width > _WIDEST_DOUBTFUL_HEADER:
            table, doubt = table.with_first_row_as_header(), None
        refuse(doubt)
        self.notices += table.notices
        return table

    def _read_labels(self, path: Path, count: int) -> Labels:
        content = read_content(path)
        arrays = read_arrays(content, path)
        if arrays is not None:
            name = choose_labels(arrays, self.split, str(path))
            return self._noted(labels_of_array(arrays[name], str(path)))
        table = self._table_of_labels(content, str(path), count)
        self.notices += table.notices
        column = 0 if table.width == 1 else named_label_column(table)
        if column is None:
            refuse(doubt_about_first_column(table, Layout()))
            return self._noted(labels_of_array(table.floats(), str(path)))
        return self._noted(labels_of_column(table, column))

    def _table_of_labels(self, content: bytes, source: str, count: int) -> TextTable:
        """The options that are meant for the inputs apply here only where they are needed."""
        layout = Layout(comments=self.layout.comments)
        table = read_table(content, source, layout, may_be_words=True)
        if len(table.row_names) < (self.layout.row_names or 0) < len(table.row_names) + table.width:
            layout = replace(layout, row_names=self.layout.row_names)
            table = read_table(content, source, layout, may_be_words=True)
        if len(table.rows) == count + 1 and not any(table.names):
            if not self.layout.header:
                raise IVTheoryError(
                    f"there are {count:,} samples, but {source} has {count + 1:,} rows, so its "
                    f"line {table.lines[0]} may be a header. If so, give --header (header=True)"
                )
            table = table.with_first_row_as_header()
        return table

    def _noted(self, result: tuple[Labels, tuple[str, ...]]) -> Labels:
        self.classes = result[1]
        return result[0]

    def _stored(self, array: Array, source: str) -> _Stored:
        if array.dtype.kind not in "biuf" or not array.ndim or not array.size:
            raise IVTheoryError(
                f"{source} has shape {array.shape} and type {array.dtype}, but inputs must be "
                "numbers, with a row for each sample"
            )
        if order := _other_channel_order(array.shape[1:], self.net):
            self.notices.append(
                f"{source}: the channels are moved, from the shape {array.shape[1:]} to the "
                "network's."
            )
            array = np.moveaxis(array, *order)
        values = array.reshape(len(array), -1)
        if values.dtype.kind == "b":
            values = values.astype(np.int8)
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            row, column = np.unravel_index(np.isfinite(values).argmin(), values.shape)
            raise IVTheoryError(
                f"{source}: value {column} of row {row} is {values[row, column]}, but must be "
                "finite"
            )
        is_float = values.dtype.itemsize <= 8 and (
            values.dtype.kind == "f" or max(-int(values.min()), int(values.max())) <= 2**53
        )
        return _Stored(
            values,
            lambda row: list(map(to_fraction, values[row].tolist())),
            0 if is_float else None,
            shape=array.shape[1:] if array.ndim > 2 else (),
        )


def _other_channel_order(shape: tuple[int, ...], net: Network | None) -> tuple[int, int] | None:
    """Whence and whither a batch's axis of channels must move, to give the network's shape."""
    ours = [size for size in shape if size > 1]
    theirs = [size for size in net.input_shape if size > 1] if net else []
    if len(ours) != len(shape) or len(ours) < 3 or ours == theirs:
        return None
    if theirs == [ours[-1], *ours[:-1]]:
        return -1, 1
    return (1, -1) if theirs == [*ours[1:], ours[0]] else None


def _divided(stored: _Stored, divisor: Fraction, rows: slice) -> Floats:
    """The nearest float64 of each exact quotient."""
    with np.errstate(over="ignore"):
        inputs = stored.values[rows].astype(np.float64)
        if divisor != 1 and to_float(divisor) == divisor and stored.places == 0:
            inputs /= float(divisor)
        elif divisor != 1:
            for values, row in zip(inputs, range(len(stored.values))[rows], strict=True):
                values[:] = [to_float(value / divisor) for value in stored.read_row(row)]
    return inputs
