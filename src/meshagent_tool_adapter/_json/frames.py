"""Data frames, arrays and database rows. Their libraries are recognised, and never imported."""

import sys
from collections.abc import Iterable
from typing import Any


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
        return _table(value.columns, value.rows())
    if is_a(value, "pyarrow", "Table", "RecordBatch"):
        columns = [column.to_pylist() for column in value.columns]
        return _table(value.schema.names, zip(*columns, strict=True))
    if is_a(value, "polars", "Series") or is_a(value, "pandas", "Index"):
        return value.to_list()
    if is_a(value, "pyarrow", "Array", "ChunkedArray"):
        return value.to_pylist()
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
    """Reads an array with `tolist`, unless that would turn times into integers or drop names."""
    if array.dtype.kind not in "mMV":
        return array.tolist()
    return list(array) if array.ndim else array[()]


def _pandas(table: Any) -> Any:
    """Reads a frame or a series. Its index is the first columns, unless it only counts the rows."""
    index = table.index
    only_counts = index.name is None and index.equals(sys.modules["pandas"].RangeIndex(len(index)))
    if table.ndim == 1:
        if only_counts:
            return table.tolist()
        table = table.to_frame("value" if table.name is None else table.name)
    # As objects, so that a column of floats does not turn the integers beside it into floats.
    rows = table.astype(object).to_numpy().tolist()
    if only_counts:
        return _table(table.columns, rows)
    labels = ["index" if name is None else name for name in index.names]
    keys = index if index.nlevels > 1 else [(key,) for key in index]
    labelled = [[*key, *row] for key, row in zip(keys, rows, strict=True)]
    return _table([*labels, *table.columns], labelled)


def _table(columns: Iterable[Any], rows: Iterable[Any]) -> dict[str, Any]:
    return {"columns": list(columns), "rows": list(rows)}


def _record(names: Iterable[str], values: Iterable[Any]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for name, value in zip(names, values, strict=True):
        record[unused_key(name, record)] = value  # A join may give two columns one name.
    return record


def unused_key(name: str, taken: Any) -> str:
    """Gives the name, with a number such as " (3)" after it if it is taken."""
    while name in taken:
        name = f"{name} ({len(taken) + 1})"
    return name
