import base64
import collections
import dataclasses
import datetime as dt
import decimal
import enum
import io
import itertools
import json
import pathlib
import uuid
from collections.abc import Iterable

import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meshagent_tool_adapter import JsonChunk, LinkChunk
from reading import filled_in
from samples import b64, file, lines, png, records, saved, speckle
from support import TRUNCATED, send, summary


@dataclasses.dataclass
class Point:
    x: object
    _hidden: int = 0


class Account(pydantic.BaseModel):
    opened: dt.date
    pin: pydantic.SecretStr
    internal: str = pydantic.Field("x", exclude=True)


class Colour(enum.Enum):
    RED = "red"


class Hostile:
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize("slow", [False, True])
@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (dt.datetime(2027, 1, 2, 3, tzinfo=dt.UTC), "2027-01-02T03:00:00+00:00"),
        (dt.time(3, tzinfo=dt.UTC), "03:00:00+00:00"),
        (dt.timedelta(hours=1), "1:00:00"),
        (decimal.Decimal("1.10"), "1.10"),
        (uuid.UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (pathlib.PurePosixPath("/a"), "/a"),
        ({3, 1, 2}, [1, 2, 3]),
        (collections.deque([(1, 2)]), [[1, 2]]),
        ({"a": 1}.keys(), ["a"]),
        (b"caf\xc3\xa9", "café"),
        (b"\xff\x00", "/wA="),
        (Point({1}), {"x": [1]}),
        (Account(opened="2027-01-02", pin="1"), {"opened": "2027-01-02", "pin": "**********"}),
        (Colour.RED, "red"),
        ([float("nan"), float("-inf")], [None, "-Infinity"]),
        (-(2**80), -(2**80)),
        ([10**5000], ["[integer of 16610 bits]"]),
        (
            {1: "a", "1": "b", None: "c", (1, 2): "d"},
            {"1": "a", "1 (2)": "b", "null": "c", "[1,2]": "d"},
        ),
        ({dt.date(2027, 1, 2): 1, Colour.RED: 2}, {"2027-01-02": 1, "red": 2}),
        (ValueError("no"), "ValueError: no"),
        (Hostile(), "[unreadable Hostile]"),
        (range(10**12), "range(0, 1000000000000)"),
        (itertools.count(), "[count, not consumed]"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_python_values(value, expected, slow):
    # The integer is more than the fast encoder takes.
    assert send({"v": value, "n": 2**70 if slow else 0}).json["v"] == expected


def test_iterators_are_not_consumed():
    class Feed(pydantic.BaseModel):
        items: Iterable[int]

    numbers, stream = (n for n in (1, 2)), io.StringIO("text")
    send({"a": numbers, "b": stream, "c": Feed(items=numbers)})
    assert (list(numbers), stream.read()) == ([1, 2], "text")


def test_cycles_are_marked_and_shared_values_are_not():
    shared = [1]
    value = {"a": shared, "b": shared}
    value["self"] = Point(value)
    assert send(value).json == {"a": [1], "b": [1], "self": {"x": "[circular reference]"}}


def test_a_densely_linked_graph_ends():
    nodes = [{"id": n} for n in range(30)]
    for node in nodes:
        node["links"] = list(nodes)
    assert send({"nodes": nodes, "ok": True}).json["ok"] is True


def test_a_value_repeated_at_every_level_ends():
    value = ["laugh"]
    for _ in range(40):
        value = [value, value, "end"]
    assert send({"a": value, "ok": True}).json["ok"] is True


def test_a_line_after_a_data_url_is_not_taken_for_base64():
    url = f"data:image/png;base64,{b64(png() + bytes(-len(png()) % 3))}"
    sent = send({"a": f"{url}\nCaption"}, max_tool_call_length=5000)
    assert sent.json["a"] == "[image 1 is attached.]\nCaption"


@pytest.mark.parametrize("leaf", ["x", "x" * 99_000], ids=len)
def test_deep_nesting(leaf):
    for _ in range(5000):
        leaf = [leaf]
    assert "levels deep" in json.dumps(send({"deep": leaf}).json)


def test_a_long_array_keeps_its_ends_its_siblings_and_a_count():
    original = {"before": 1, "rows": records(20_000), "cursor": "abc"}
    sent = send(original)
    value = sent.json
    (marker,) = [row for row in value["rows"] if isinstance(row, str)]
    half = value["rows"].index(marker)
    rest = len(value["rows"]) - half - 1
    assert value == original | {
        "rows": [*original["rows"][:half], marker, *original["rows"][-rest:]]
    }
    assert marker.startswith(f"[{TRUNCATED} {20_000 - half - rest} items omitted. 20000 rows")
    assert 50_000 < len(sent.text) < 51_400
    assert len(original["rows"]) == 20_000
    assert summary(original) == sent.text


def test_long_strings_share_the_budget_and_short_ones_stay_whole():
    result = {
        "stdout": lines(9000),
        "exit_code": 3,
        "hint": "h" * 3000,
        "stderr": lines(9000) + "!",
    }
    value = send(result).json
    assert (value["exit_code"], value["hint"]) == (3, result["hint"])
    for name, least in (("stdout", 32_000), ("stderr", 13_000)):
        assert filled_in(value[name], result[name]) == result[name]
        assert len(value[name]) > least


def hits(count, length):
    return [{"title": f"Hit {n}", "text": f"{n:03} " * (length // 4)} for n in range(count)]


def test_the_first_items_come_whole_and_get_the_room_that_is_left():
    given = hits(50, 4000)
    shown = send({"hits": given}).json["hits"]
    assert shown[:11] == given[:11]
    assert shown[-1] == given[-1]


def test_a_few_long_items_are_all_named_and_the_next_after_the_whole_ones_gets_most():
    given = hits(10, 20_000)
    shown = send({"hits": given}).json["hits"]
    assert shown[0] == given[0]
    assert shown[1]["text"].startswith(given[1]["text"][:10_000])
    assert [hit["title"] for hit in shown] == [hit["title"] for hit in given]


def test_an_object_keeps_its_first_values_whole_and_every_key():
    given = {f"part {n}": {"rows": hits(10, 1000)} for n in range(12)}
    shown = send(given).json
    assert list(shown.items())[:3] == list(given.items())[:3]
    assert list(shown) == list(given)


def test_a_small_field_survives_among_many_large_ones():
    fields = [(f"k{n}", "v" * 500) for n in range(4000)]
    value = send(dict([*fields[:2000], ("cursor", "abc"), *fields[2000:]])).json
    assert value["cursor"] == "abc"
    assert "k0" in value
    assert "k3999" in value
    assert f"{4001 - len(value) + 1} keys omitted" in value["..."]


def test_integer_keys_count_with_their_quotes():
    sent = send(dict(enumerate(range(99_000))))
    assert sent.json["98999"] == 98_999
    assert 50_000 < len(sent.text) < 51_400


def test_an_enormous_key_does_not_hide_the_others():
    assert send({"k" * 99_000: 1, "a": 2}).json["a"] == 2


def test_other_containers_are_shrunk_too():
    value = send({"point": Point(tuple(range(99_000))), "ids": set(range(99_000))}).json
    assert value["point"]["x"][-1] == value["ids"][-1] == 98_999


def test_a_large_json_file_stays_json():
    data = json.dumps({"rows": records(9000), "next": 7}, indent=2).encode("utf-16")
    assert send(file(data, "a.json")).json["next"] == 7


def test_json_lines_are_cut_as_text():
    data = "\n".join(map(json.dumps, records(9000))).encode()
    assert send(file(data, "a.jsonl")).text.endswith(json.dumps(records(9000)[-1]))


@pytest.mark.parametrize(
    "form",
    [
        b64(png()),
        f"data:image/png;base64,{b64(png())}",
        f"data:application/octet-stream;base64,{b64(png())}",
        base64.encodebytes(png()).decode(),
        base64.urlsafe_b64encode(png()).decode().rstrip("="),
        png(),
    ],
    ids=["bare", "url", "mislabelled", "wrapped", "url-safe", "bytes"],
)
def test_an_image_becomes_a_part(form):
    sent = send({"caption": "Sales", "charts": [{"data": form}]})
    assert sent.json == {"caption": "Sales", "charts": [{"data": "[image 1 is attached.]"}]}
    assert sent.images == [("image/png", png())]


@pytest.mark.parametrize("source", [".a {{ background: url({}) }}", '<img src="{}">', '"{}'])
def test_an_image_inside_a_string_stays_as_written_while_the_json_fits(source):
    text = source.format(f"data:image/png;base64,{b64(png())}")
    sent = send({"source": text, "shot": saved(speckle(200))})
    assert sent.json == {"source": text, "shot": "[image 1 is attached.]"}


def test_images_inside_a_string_and_a_link():
    url = f"data:image/png;base64,{b64(png())}"
    sent = send({"md": f"a ![x]({url}) b ![y]({url})"}, max_tool_call_length=5000)
    assert sent.json["md"] == "a ![x]([image 1 is attached.]) b ![y]([image 2 is attached.])"
    assert send(LinkChunk(name="a", url=url)).images == [("image/png", png())]
    assert summary({"a": url}) == '{"a":"[image 1]"}'


@pytest.mark.parametrize(
    "text",
    [b64(saved(speckle(4))), b64(b"not an image" * 400), b64(png()) + " and more", "x" * 5000],
    ids=["small", "other data", "prefix only", "letters"],
)
def test_near_misses_are_not_images(text):
    assert send({"a": text}).output == f'{{"a":"{text}"}}'


def test_an_image_that_cannot_be_sent_leaves_valid_json():
    assert "damaged" in send({"a": b64(png())[:3001]}).json["a"]
    assert "takes no images" in send({"a": b64(png())}, supports_images=False).json["a"]
    sent = send({"all": [png(n) for n in range(52)]})
    assert len(sent.images) == 50
    assert "no more attachments" in sent.json["all"][51]


texts = st.text('ab"\\\n\x00é😀\ud800', max_size=300)
leaves = st.one_of(
    texts, st.none(), st.integers(), st.floats(), st.dates(), st.decimals(), st.binary(), st.uuids()
)
values = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner, max_size=30)
        | st.dictionaries(texts | st.integers(), inner)
        | st.builds(Point, inner)
    ),
)


@given(values, st.integers(1, 1500))
def test_any_value_gives_bounded_json(value, length):
    whole = send(JsonChunk(json=value), max_tool_call_length=10**6)
    sent = send(JsonChunk(json=value), max_tool_call_length=length)
    if len(whole.text.encode()) <= length or whole.json == "":
        assert sent.json == whole.json
    else:
        assert TRUNCATED in json.dumps(sent.json)
        assert len(sent.text.encode()) <= length + 120


def test_a_pydantic_dataclass_keeps_its_excluded_field_to_itself():
    @pydantic.dataclasses.dataclass
    class User:
        name: str
        pin: str = pydantic.Field(exclude=True)

    assert send({"user": User("Ann", "1234")}).json == {"user": {"name": "Ann"}}


def test_an_object_of_two_hundred_large_values_keeps_every_key():
    given = {f"/repos/path/{n}": {"about": "word " * 400} for n in range(200)}
    assert list(send(given).json) == list(given)
