"""The Python types that stand for each kind of JSON value."""

from collections import Counter, defaultdict

from .frames import Rows
from .parse import Digits

OBJECTS = frozenset({dict, defaultdict, Counter})
ARRAYS = frozenset({list, tuple, Rows})
SCALARS = frozenset({int, float, bool, type(None), Digits})
NUMBERS = frozenset({int, float, Digits})
