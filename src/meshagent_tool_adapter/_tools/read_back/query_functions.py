"""The SQL functions that SQLite lacks, or has only for ASCII. They run in the query's child.

Python's `re` can take for ever on a bad pattern, but the child's time limit ends that.
"""

import functools
import math
import re
import sqlite3
import statistics
import warnings
from collections.abc import Callable
from typing import Any

from .query_dates import DateReader

REMEMBERED = 32  # patterns, until the child ends

# A LIKE whose pattern is anything but one literal in ASCII, with no operator after it.
_NEEDS_OUR_LIKE = re.compile(r"(?i:\blike\b)(?!\s*+'(?:[\x00-&(-\x7f]|'')*+'(?!\s*+(?:\|\||->)))")


def add_functions(connection: sqlite3.Connection, sql: str, dates: DateReader) -> None:
    """Defines the functions for one statement."""
    # "[[:digit:]]" means something else in Python, which would only warn of that.
    warnings.simplefilter("error", FutureWarning)
    define = functools.partial(connection.create_function, deterministic=True)
    define("regexp", 2, _regexp)
    if _NEEDS_OUR_LIKE.search(sql):  # SQLite's own is several times quicker.
        define("like", 2, _like)
        define("like", 3, _like)  # The third argument is the ESCAPE character.
    define("strptime", 2, dates.strptime)
    define("lower", 1, lambda value: None if value is None else str(value).lower())
    define("upper", 1, lambda value: None if value is None else str(value).upper())
    # As window functions, the next two would crash Python's sqlite3 on an empty frame.
    connection.create_aggregate("median", 1, lambda: _Statistic(statistics.median, 1))
    connection.create_aggregate("stddev", 1, lambda: _Statistic(_sample_deviation, 2))


def _regexp(pattern: str | None, value: object) -> bool | None:
    if pattern is None or value is None:
        return None
    return _compiled(pattern).search(str(value)) is not None


_compiled = functools.lru_cache(REMEMBERED)(re.compile)


def _like(pattern: object, value: object, escape: str = "") -> bool | None:
    if pattern is None or value is None:
        return None
    return _like_pattern(pattern, escape).fullmatch(str(value)) is not None


@functools.lru_cache(REMEMBERED)
def _like_pattern(pattern: object, escape: str) -> re.Pattern[str]:
    """Translates a pattern of LIKE, in which % is any text and _ any character."""
    runs = [""]  # the runs between the percent signs
    characters = iter(str(pattern))
    for character in characters:
        if character == escape:
            runs[-1] += re.escape(next(characters, ""))
        elif character == "%":
            runs.append("")
        else:
            runs[-1] += "." if character == "_" else re.escape(character)
    first, *later = runs
    # A run in the middle takes its first place and keeps it, so that no choices multiply.
    middle = "".join(f"(?>.*?{run})" for run in later[:-1])
    last = f".*{later[-1]}" if later else ""
    return re.compile(first + middle + last, re.IGNORECASE | re.DOTALL)


class _Statistic:
    """An aggregate over the values that are not NULL. It is NULL if they are too few."""

    def __init__(self, work_out: Callable[[Any], float], least: int) -> None:
        self._work_out = work_out
        self._least = least
        self._numbers: list[float] = []

    def step(self, value: Any) -> None:
        if value is not None:
            self._numbers.append(float(value))

    def finalize(self) -> Any:
        return self._work_out(self._numbers) if len(self._numbers) >= self._least else None


def _sample_deviation(numbers: list[float]) -> float:
    """Gives what `statistics.stdev` does, whose exact fractions are slow for a long column."""
    mean = statistics.fmean(numbers)
    squares = math.fsum((number - mean) ** 2 for number in numbers)
    return math.sqrt(squares / (len(numbers) - 1))
