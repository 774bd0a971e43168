import json
from types import SimpleNamespace

import pytest

from meshagent_tool_adapter import ErrorChunk, JsonChunk, RawOutputsChunk, TextChunk
from samples import file, lines, mcp, png, records
from support import (
    CALL,
    KEY,
    TRUNCATED,
    Adapter,
    Redacting,
    Rewriting,
    Sent,
    convert,
    send,
    summary,
)


class LastLine(Redacting):
    async def summarize(self, *, response, text):
        return text.splitlines()[-1]

    def log_call(self, *, summary, **_):
        self.logged = summary


async def test_summarize_changes_only_what_the_host_sees():
    adapter = LastLine()
    assert Sent(await convert(adapter, "a\n3 passed")).output == "a\n3 passed"
    assert adapter.logged == "3 passed"
    assert await adapter.to_plain_text(response="a\n3 passed") == "3 passed"


@pytest.mark.parametrize(
    "result", [file(b"text", "a.txt"), mcp("a", "b"), RawOutputsChunk(outputs=[])], ids=type
)
async def test_summarize_runs_once_for_a_call(result):
    class Counting(LastLine):
        async def summarize(self, *, response, text):
            return f"{text}!"

    await convert(adapter := Counting(), result)
    assert adapter.logged.count("!") == 1


def test_a_summary_that_quotes_the_result_is_redacted():
    class Quoting(Redacting):
        async def summarize(self, *, response, text):
            return f"got {response.text}"

    assert summary(TextChunk(text=KEY), Quoting) == "got [key]"


@pytest.mark.parametrize(
    ("name", "namespace", "cut"),
    [
        ("sql", None, True),
        ("db__sql", None, True),
        ("sql", "db", True),
        ("run", "shell", True),
        ("shell__run", None, True),
        ("run", "other", False),
        ("mysql", None, False),
        ("sql", "big", False),
    ],
)
async def test_per_tool_goes_by_the_name_with_or_without_its_toolkit(name, namespace, cut):
    short, long = {"max_tool_call_lines": 4}, {"max_tool_call_lines": 99}
    adapter = Adapter(per_tool={"big__sql": long, "sql": short, "shell__run": short})
    call = CALL.model_copy(update={"name": name, "namespace": namespace})
    assert (TRUNCATED in Sent(await convert(adapter, lines(9), tool_call=call)).output) is cut


def test_per_tool_switches():
    assert send(file(png()), per_tool={"probe": {"supports_images": False}}).images == []


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"max_length": 1}, "max_length"),
        ({"store": None}, "store"),
        ({"max_tool_call_lines": 0}, "max_tool_call_lines"),
        ({"max_image_tiles": "2"}, "max_image_tiles"),
        ({"supports_files": "no"}, "supports_files"),
        (2000, "sql"),
    ],
)
def test_a_wrong_option_fails_at_construction(options, named):
    with pytest.raises((TypeError, ValueError), match=named):
        Adapter(per_tool={"sql": options})


async def test_a_tool_call_may_raise_anything_for_a_field_it_lacks():
    class Fields(dict):
        __getattr__ = dict.__getitem__

    adapter = Adapter(per_tool={"sql": {}}, room=SimpleNamespace())
    assert Sent(await convert(adapter, "a", tool_call=Fields(call_id="c1"))).output == "a"


async def test_raw_outputs_that_are_none():
    assert await convert(Adapter(), RawOutputsChunk(outputs=None)) == []


def test_a_second_adapter_inside_a_hook_keeps_its_own_budget():
    class Outer(Adapter):
        async def format_text(self, *, response):
            return await Adapter(max_tool_call_lines=2).to_plain_text(response=response)

    assert send(lines(9), Outer).output.count("uneventful") == 2


def test_truncate_gets_plain_json_and_may_be_async():
    class Dumping(Adapter):
        async def truncate(self, *, content):
            assert isinstance(content, JsonChunk)
            return TextChunk(text=json.dumps(content.json)[:12])

    assert send({"ids": {1}, "rows": records(5000)}, Dumping).output == '{"ids": [1],'


def test_a_forgotten_await_is_not_sent_to_the_model():
    class Forgetful(Adapter):
        async def to_plain_text(self, *, response):
            return super().to_plain_text(response=response)

    with pytest.raises(TypeError, match="to_plain_text returned a coroutine"):
        send("a", Forgetful)


def test_an_mcp_failure_passes_format_error_and_then_to_plain_text():
    class Both(Adapter):
        async def format_error(self, *, response):
            return f"failed: {response.text}"

        async def to_plain_text(self, *, response):
            return (await super().to_plain_text(response=response)).upper()

    assert send(mcp("no", error=True), Both).output == "FAILED: NO"


def test_every_hook_has_a_docstring():
    hooks = [hook for name, hook in vars(Adapter).items() if not name.startswith("_")]
    assert [hook for hook in hooks if not hook.__doc__] == []


def test_a_cut_cannot_split_a_secret():
    text = f"{'.' * 40}{KEY}{'.' * 500}{KEY}{'.' * 30}"
    output = send(text, Rewriting, max_tool_call_length=400).text
    assert output.startswith(f"{'.' * 40}[redacted]")
    assert output.endswith(f"[redacted]{'.' * 30}")
    assert "A1b2" not in output + send(text, Rewriting, max_tool_call_length=100).text


def test_overridden_json_is_still_shrunk_by_structure():
    value = send({"rows": records(9000), "key": KEY, "big": 2**70}, Rewriting).json
    assert (value["key"], value["big"], value["rows"][-1]["id"]) == ("[redacted]", 2**70, 8999)


@pytest.mark.parametrize(
    ("returned", "expected"),
    [("a\ud800", "a\ufffd"), ({"a": 1}, '{"a":1}'), (TextChunk(text="t"), "t"), (None, "null")],
)
def test_what_an_override_returns_is_made_sendable(returned, expected):
    class Odd(Adapter):
        async def to_plain_text(self, *, response):
            return returned

    assert send("x", Odd).output == expected


def test_what_an_override_returns_is_bounded():
    class Wordy(Adapter):
        async def to_plain_text(self, *, response):
            return "y" * 20_000_000

    assert len(send({"a": 1}, Wordy).output) < 51_500


def test_a_bug_in_an_override_is_not_hidden():
    class Broken(Adapter):
        async def format_text(self, *, response):
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        send(file(b"text"), Broken)


def test_an_overrides_own_text_part_is_text_like_any_other():
    class Custom(Adapter):
        async def format_file(self, *, response):
            return [{"type": "input_text", "text": lines(9000)}]

    assert TRUNCATED in send(file(b"a"), Custom).output


def test_one_formatter_changes_one_kind():
    class Custom(Adapter):
        async def format_error(self, *, response):
            return f"FAILED {response.text}"

        async def format_file(self, *, response):
            return f"{len(response.data)} bytes"

    assert summary(ErrorChunk(text="x"), Custom) == "FAILED x"
    assert send(mcp("x", error=True), Custom).output == "FAILED x"
    assert send(file(b"abc"), Custom).output == "3 bytes"
    assert send("x", Custom).output == "x"


def test_the_apis_limit_holds_when_cutting_is_switched_off():
    class Lenient(Adapter):
        def truncate(self, *, content):
            return content

    assert send("x" * 99_000, Lenient).output == "x" * 99_000
    assert TRUNCATED in send("x" * 11_000_000, Lenient).output
    assert send({"a": "x" * 11_000_000}, max_tool_call_length=10**8).json["a"].endswith("x")


def test_truncate_works_by_itself():
    adapter, small = Adapter(max_tool_call_length=200), JsonChunk(json={"a": 1})
    assert adapter.truncate(content=small) is small
    assert TRUNCATED in adapter.truncate(content=TextChunk(text="x" * 201)).text
    assert TRUNCATED in json.dumps(adapter.truncate(content=JsonChunk(json=records(99))).json)


def test_truncate_by_itself_leaves_its_own_cut_alone():
    adapter = Adapter(max_tool_call_length=200)
    once = adapter.truncate(content=TextChunk(text=lines(99)))
    assert adapter.truncate(content=once).text == once.text


def test_json_that_truncate_changes_in_place_is_cut_as_changed():
    class Dropping(Adapter):
        def truncate(self, *, content):
            del content.json["debug"]
            return super().truncate(content=content)

    assert list(send({"debug": 1, "rows": records(9000)}, Dropping).json) == ["rows"]


def test_a_cut_that_an_override_added_to_keeps_its_notice():
    class Labelling(Adapter):
        async def to_plain_text(self, *, response):
            return f"got: {self.truncate(content=response).text}"

    output = send(lines(9000), Labelling).output
    assert output.startswith("got: line 0000000")
    assert output.count(TRUNCATED) == 1


def test_a_chunk_that_a_format_hook_brings_is_redacted():
    class Quoting(Redacting):
        async def format_empty(self, *, response):
            return await self.to_plain_text(response=TextChunk(text=f"use {KEY}"))

    assert send(None, Quoting).output == "use [key]"


def test_summarize_may_call_to_plain_text():
    class Brief(Adapter):
        async def summarize(self, *, response, text):
            return (await self.to_plain_text(response=response))[:4]

    assert summary("it is sunny", Brief) == "it i"


def test_an_override_that_calls_truncate_runs_once():
    runs = []

    class Counting(Adapter):
        async def format_text(self, *, response):
            runs.append(response)
            return self.truncate(content=response).text

    assert TRUNCATED in send(lines(3000), Counting).output
    assert len(runs) == 1


def test_a_stock_subclasss_way_to_read_a_file_is_honoured():
    class Shouting(Adapter):
        async def file_content_to_text_content(self, *, content):
            return TextChunk(text=content.data.decode().upper())

    assert send(file(b"quiet", "a.txt", "text/plain"), Shouting).output == "QUIET"
