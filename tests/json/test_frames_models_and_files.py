"""Tables, rows, models and files inside JSON."""

import collections
import dataclasses
import datetime as dt
import decimal
import json
import re
import sqlite3
from typing import Annotated

import numpy
import pandas
import polars
import pyarrow
import pydantic
import pytest
import sqlalchemy
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image

from meshagent_tool_adapter import JsonChunk
from meshagent_tool_adapter._json.write import write
from samples import file, pdf, png, records
from support import TRUNCATED, Adapter, Redacting, send


def sent(value, **options):
    return send({"v": value}, **options).json["v"]


class Watching(Adapter):
    """Sees the whole text, so the whole value is written first."""

    async def to_plain_text(self, *, response):
        return await super().to_plain_text(response=response)


FRAMES = [pandas.DataFrame, polars.DataFrame, pyarrow.table]


@pytest.mark.parametrize("frame", FRAMES)
def test_a_table(frame):
    table = frame({"id": [1, 2], "price": [0.5, None], "day": [dt.date(2027, 1, 2), None]})
    assert sent(table) == {
        "columns": ["id", "price", "day"],
        "rows": [[1, 0.5, "2027-01-02"], [2, None, None]],
    }


@pytest.mark.parametrize("frame", FRAMES)
def test_a_large_table_keeps_its_columns_and_both_ends(frame):
    table = sent(frame({"id": numpy.arange(20_000), "n": numpy.ones(20_000)}))
    assert table["columns"] == ["id", "n"]
    assert (table["rows"][0], table["rows"][-1]) == ([0, 1.0], [19_999, 1.0])


SALES = pandas.DataFrame({"city": ["Oslo", "Oslo"], "year": [2026, 2027], "n": [1, 2]})


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (SALES.groupby("city").n.sum(), {"columns": ["city", "n"], "rows": [["Oslo", 3]]}),
        (
            SALES.set_index(["city", "year"])[:1],
            {"columns": ["city", "year", "n"], "rows": [["Oslo", 2026, 1]]},
        ),
        (pandas.Series({"a": 1}), {"columns": ["index", "value"], "rows": [["a", 1]]}),
        (pandas.DataFrame([[1, 2]], columns=["a", "a"]), {"columns": ["a", "a"], "rows": [[1, 2]]}),
        (SALES.n, [1, 2]),
        (polars.Series([1, 2]), [1, 2]),
        (
            [pandas.NaT, pandas.NA, pandas.Timestamp("2027-01-02")],
            [None, None, "2027-01-02T00:00:00"],
        ),
        (numpy.array(["2027-01-02", "NaT"], "datetime64[ns]"), ["2027-01-02T00:00:00", None]),
        (numpy.datetime64("2027-01-02"), "2027-01-02"),
        (numpy.arange(4).reshape(2, 2), [[0, 1], [2, 3]]),
        ([numpy.float64(0.5), numpy.int8(1), numpy.bool(True), numpy.array(2)], [0.5, 1, True, 2]),
    ],
    ids=range(11),
)
def test_labels_and_dates_survive(value, expected):
    assert sent(value) == expected


def test_database_rows_become_objects():
    query, expected = "select 1 id, 'ann' name, 2 id", [{"id": 1, "name": "ann", "id (3)": 2}]
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    assert sent(database.execute(query).fetchall()) == expected
    with sqlalchemy.create_engine("sqlite://", creator=lambda: database).connect() as connection:
        database.row_factory = None
        assert sent(connection.execute(sqlalchemy.text(query)).all()) == expected


def test_a_dict_subclass_is_read_by_its_own_methods():
    class Config(dict):
        def values(self):
            return (self[key] for key in self)

    class Form(dict):
        def getlist(self, key):
            return self[key]

    ordered = collections.OrderedDict(a=1, b=2)
    ordered.move_to_end("a")
    assert sent([Config(a=1), Form(a=[1], b=[2, 3])]) == [{"a": 1}, {"a": 1, "b": [2, 3]}]
    assert list(sent(ordered)) == ["b", "a"]


class User(pydantic.BaseModel):
    name: str


class Admin(User):
    password: str


class Page(pydantic.BaseModel, extra="allow"):
    rows: list[int]
    secret: str = pydantic.Field("x", exclude=True)

    @pydantic.computed_field
    def count(self) -> int:
        return len(self.rows)


class Team(pydantic.BaseModel):
    lead: User
    members: list[User]


class Masked(pydantic.BaseModel):
    pin: Annotated[str, pydantic.PlainSerializer(lambda _: "***")]


@pytest.mark.parametrize(
    "model",
    [
        Page(rows=[1], more=2),
        Team(lead=Admin(name="a", password="x"), members=[Admin(name="b", password="y")]),
        Masked(pin="1"),
        pydantic.RootModel[list[int]]([1]),
    ],
    ids=type,
)
def test_a_model_gives_what_its_own_dump_does(model):
    assert sent(model) == model.model_dump()


def figure():
    (chart := Figure(figsize=(1, 1))).add_subplot().plot([1, 2])
    return chart


@pytest.mark.parametrize("cls", [Adapter, Watching, Redacting])
@pytest.mark.parametrize(
    "picture",
    [
        lambda: Image.new("RGB", (9, 9)),
        lambda: Image.new("F", (9, 9)),
        figure,
        lambda: file(png(), ""),
    ],
)
def test_a_picture_is_attached(picture, cls):
    result = send({"chart": picture()}, cls)
    assert result.json["chart"].startswith("[image 1 is attached.")
    assert len(result.images) == 1


@pytest.mark.parametrize("cls", [Adapter, Watching])
def test_files_are_attached_or_follow_as_text(cls):
    result = send({"report": pdf("a"), "table": file(b"a,b", "a.csv")}, cls)
    assert result.texts == [
        '{"report":"[file 1 is attached.]",'
        '"table":"[The text of file 2 follows this JSON. (a.csv)]"}',
        "[file 2]\na,b",
    ]
    assert result.files == [("file 1.pdf", "application/pdf", pdf("a"))]


class Cutting(Adapter):
    def truncate(self, *, content):
        return super().truncate(content=content)


@pytest.mark.parametrize("cls", [Adapter, Watching, Cutting])
def test_only_what_the_kept_text_mentions_is_attached(cls):
    rows = [
        {"n": n, "about": "a" * 200, "photo": png(n) if n % 50 == 0 else None} for n in range(1001)
    ]
    result = send({"rows": rows}, cls)
    kept = [row["n"] for row in result.json["rows"] if "is attached" in str(row)]
    assert [data for _, data in result.images] == [png(n) for n in kept]
    assert (kept[0], kept[-1]) == (0, 1000)


@pytest.mark.parametrize("wrap", [str, lambda text: file(text.encode())])
def test_json_text_is_shrunk_as_json_with_every_digit(wrap):
    numbers = "[99999999999999999.99,1.10,1e999,123456789012345678901234567890]"
    output = send(wrap(f'{{"rows": {json.dumps(records(3000))}, "numbers": {numbers}}}')).output
    assert output.endswith(f'"numbers":{numbers}}}')
    assert TRUNCATED in str(json.loads(output)["rows"])


@pytest.mark.parametrize("cls", [Adapter, Watching])
def test_a_value_repeated_at_every_level_may_hide_anywhere(cls):
    value = ["laugh" * 50]
    for _ in range(60):
        value = [value, value]
    rows = records(200)
    rows[101]["zones"] = value
    assert send({"rows": rows, "ok": True}, cls).json["ok"] is True


@dataclasses.dataclass
class Box:
    inner: object


leaves = st.one_of(
    st.text('ab"\n😀', max_size=9),
    st.sampled_from(
        [None, 2**70, 0.1, "x" * 700, dt.date(2027, 1, 2), decimal.Decimal("1.10"), {1}]
    ),
    st.builds(Page, rows=st.integers(0, 300).map(lambda n: list(range(n)))),
    st.integers(0, 200).map(records),
    st.integers(0, 200).map(lambda n: dict(enumerate(records(n)))),
    st.integers(0, 99).map(lambda n: polars.DataFrame({"a": range(n)})),
)
values = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.text("ab", max_size=3), inner) | st.builds(Box, inner)
    ),
    max_leaves=12,
)


@given(values, st.integers(200, 9000))
def test_shrinking_first_equals_shrinking_the_whole(value, length):
    whole = json.loads(write(value))
    expected = send(JsonChunk(json=whole), Watching, max_tool_call_length=length).output
    assert send(JsonChunk(json=value), max_tool_call_length=length).output == expected
    assert len(re.sub(rf"{TRUNCATED} ", "", expected).encode()) <= length
