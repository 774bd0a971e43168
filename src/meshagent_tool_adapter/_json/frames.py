"""Data frames, arrays and database rows. Their libraries are recognised, and never imported."""

import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

MANY = 250  # rows; before it makes so many, a thread lets the event loop run
PAUSE = 0.0002  # seconds
WIDE = 100  # items in a row of an array


class Rows:
    """A list whose items are made only when a slice is asked for."""

    def __init__(self, length: int, take: Callable[[slice], Iterable[Any]]) -> None:
        self._length = length
        self._take = take

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, part: slice) -> list[Any]:
        wanted = range(self._length)[part]
        if len(wanted) >= MANY:
            # pandas drops and retakes the GIL so often that the event loop never gets its turn.
            time.sleep(PAUSE)
        try:
            return list(self._take(slice(wanted.start, wanted.stop)))
        except Exception as error:  # a column may hold what its library cannot convert
            return [f"[unreadable: {type(error).__name__}]"] * len(wanted)


def is_a(value: object, module: str, *names: str) -> bool:
    """Whether a value is of one of a library's classes. If that is not imported, none is."""
    classes = (getattr(sys.modules.get(module), name, None) for name in names)
    return isinstance(value, tuple(cls for cls in classes if isinstance(cls, type)))


def from_library(value: Any) -> Any:
    """Gives the nearest JSON type, or NotImplemented for a value of some other kind."""
    if is_a(value, "numpy", "datetime64", "timedelta64"):
        return None if str(value) == "NaT" else str(value).removesuffix(".000000000")
    if is_a(value, "numpy", "ndarray"):
        return _numpy(value)
    if is_a(value, "numpy", "void") and value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if is_a(value, "pandas", "DataFrame", "Series"):
        return _pandas(value)
    if is_a(value, "polars", "DataFrame"):
        return _table(value.columns, len(value), lambda part: value[part].rows())
    if is_a(value, "pyarrow", "Table", "RecordBatch"):
        return _table(value.schema.names, len(value), lambda part: _arrow_rows(value[part]))
    if is_a(value, "polars", "Series") or is_a(value, "pandas", "Index"):
        return Rows(len(value), lambda part: value[part].to_list())
    if is_a(value, "pyarrow", "Array", "ChunkedArray"):
        return Rows(len(value), lambda part: value[part].to_pylist())
    if is_a(value, "pyarrow", "Scalar"):
        return value.as_py()
    if is_a(value, "sqlite3", "Row"):
        return _record(value.keys(), value)
    if is_a(value, "sqlalchemy.engine", "Row"):
        return _record(value._fields, value)
    if is_a(value, "pandas.api.typing", "NAType", "NaTType"):
        return None
    return NotImplemented


def _numpy(array: Any) -> Any:
    """Reads an array with `tolist`, which is quick, where that loses nothing."""
    has_times = array.dtype.kind in "mM"  # which `tolist` turns into integers
    if not array.ndim:
        return array[()] if has_times else array.tolist()
    has_records = array.dtype.kind == "V"  # whose names it drops
    is_wide = array.size > WIDE * len(array)  # it would convert every item of a row
    is_matrix = is_a(array, "numpy", "matrix")  # whose rows are matrices again, without end
    if (has_times or has_records or is_wide) and not is_matrix:
        return Rows(len(array), lambda part: array[part])
    return Rows(len(array), lambda part: array[part].tolist())


def _arrow_rows(table: Any) -> Iterable[Any]:
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def _pandas(table: Any) -> Any:
    """Reads a frame or a series. Its index is the first columns, unless it only counts the rows."""
    index = table.index
    only_counts = index.name is None and index.equals(sys.modules["pandas"].RangeIndex(len(index)))
    if table.ndim == 1:
        if only_counts:
            return Rows(len(table), lambda part: table.iloc[part].tolist())
        table = table.to_frame("value" if table.name is None else table.name)
    labels = []
    if not only_counts:
        labels = ["index" if name is None else name for name in index.names]

    def take(part: slice) -> list[list[Any]]:
        # As objects, so that a column of floats does not turn the integers beside it into floats.
        rows: list[list[Any]] = table.iloc[part].astype(object).to_numpy().tolist()
        if only_counts:
            return rows
        keys = index[part] if index.nlevels > 1 else [(key,) for key in index[part]]
        return [[*key, *row] for key, row in zip(keys, rows, strict=True)]

    return _table([*labels, *table.columns], len(table), take)


def _table(columns: Iterable[Any], length: int, take: Callable[[slice], Any]) -> dict[str, Any]:
    return {"columns": list(columns), "rows": Rows(length, take)}


def _record(names: Iterable[str], values: Iterable[Any]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for name, value in zip(names, values, strict=True):
        record[unused_key(name, record)] = value  # a join may give two columns one name
    return record


def unused_key(name: str, taken: Any) -> str:
    """Gives the name, with a number such as " (3)" after it if it is taken."""
    while name in taken:
        name = f"{name} ({len(taken) + 1})"
    return name
