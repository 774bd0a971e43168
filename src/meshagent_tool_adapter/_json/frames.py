"""Data frames, arrays and database rows. Their libraries are recognised, and never imported."""

import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

MANY = 250  # rows


class Rows:
    """A list whose items are made only when a slice is asked for."""

    def __init__(self, length: int, take: Callable[[slice], Iterable[Any]]) -> None:
        self._length, self._take = length, take

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, part: slice) -> list[Any]:
        if len(range(self._length)[part]) >= MANY:
            # pandas drops and retakes the GIL so often that the event loop never gets its turn.
            time.sleep(0.0002)
        try:
            return list(self._take(slice(*part.indices(self._length)[:2])))
        except Exception as error:  # a column may hold what its library cannot convert
            return [f"[unreadable: {type(error).__name__}]"] * len(range(self._length)[part])


def is_a(value: object, module: str, *names: str) -> bool:
    """A value cannot come from a library that has not been imported."""
    classes = (getattr(sys.modules.get(module), name, None) for name in names)
    return isinstance(value, tuple(cls for cls in classes if isinstance(cls, type)))


def from_library(value: Any) -> Any:
    """The nearest JSON type, or NotImplemented for a value of some other kind."""
    if is_a(value, "numpy", "datetime64", "timedelta64"):
        return None if str(value) == "NaT" else str(value).removesuffix(".000000000")
    if is_a(value, "numpy", "ndarray"):
        if not value.ndim:
            return value[()] if value.dtype.kind in "mM" else value.tolist()
        # `tolist` turns dates into integers, and converts every item of a wide row.
        lazy = value.dtype.kind in "mMV" or value.size > 100 * len(value)
        keep = lazy and not is_a(value, "numpy", "matrix")  # whose rows are matrices again
        return Rows(len(value), lambda part: value[part] if keep else value[part].tolist())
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


def _arrow_rows(table: Any) -> Iterable[Any]:
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def _pandas(table: Any) -> Any:
    index = table.index
    counts = index.name is None and index.equals(sys.modules["pandas"].RangeIndex(len(index)))
    if table.ndim == 1:
        if counts:
            return Rows(len(table), lambda part: table.iloc[part].tolist())
        table = table.to_frame("value" if table.name is None else table.name)
    labels = [] if counts else ["index" if name is None else name for name in index.names]

    def take(part: slice) -> list[list[Any]]:
        # As objects, so that a column of floats does not turn the integers beside it into floats.
        rows: list[list[Any]] = table.iloc[part].astype(object).to_numpy().tolist()
        if counts:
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
    while name in taken:
        name = f"{name} ({len(taken) + 1})"
    return name
