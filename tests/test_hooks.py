import json
import re
from types import SimpleNamespace

import pytest

from meshagent_tool_adapter import ErrorChunk, JsonChunk, LinkChunk, RawOutputsChunk, TextChunk
from reading import Conversation, handles
from samples import b64, file, lines, mcp, pdf, png, records
from support import CALL, KEY, TRUNCATED, Adapter, Redacting, Sent, convert, send, summary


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


ESCAPED = json.dumps({"env": f"a\n{KEY}"})


@pytest.mark.parametrize(
    "result",
    [
        KEY,
        ESCAPED,
        f"{ESCAPED}\n{ESCAPED}\n",
        {"env": f"a\n{KEY}", KEY: {ValueError(KEY)}},
        {"stdout": ESCAPED},
        {"file": file(KEY.encode(), KEY)},
        ErrorChunk(text=ESCAPED),
        LinkChunk(name=KEY, url=f"https://a.test/?{KEY}"),
        file(ESCAPED.replace("sk-", "sk\\u002d").encode("utf-16"), "a.json"),
        file(f"<html><p>{KEY}".encode()),
        file(pdf(KEY)),
        file(b"\0\1\2" * 99, f"{'x' * 95} {KEY}"),
        mcp(ESCAPED, png(), KEY, structured={"a": f"\n{KEY}"}, error=True),
    ],
    ids=range(13),
)
def test_redact_covers_every_string(result):
    sent = send(result, Redacting, supports_files=False)
    assert "[key]" in sent.text
    assert "A1b2" not in sent.text + summary(result, Redacting)


def test_redact_covers_an_attachments_name():
    assert send(file(pdf("a"), f"{KEY}.pdf"), Redacting).files[0][0] == "[key].pdf"


class Greedy(Adapter):
    def redact(self, *, text):
        return re.sub(r"password=\S+|[A-Za-z0-9/+]{40}", '"', text)


def test_redact_cannot_break_json_or_merge_keys():
    value = {"password=1": "password=2", "password=3": 1.5}
    assert send(value, Greedy).json == {'"': '"', '" (2)': 1.5}


def test_redact_leaves_the_layout_of_a_json_file():
    text = '{\n  "dsn" : "password=1",\n  "n": 1.10, "s": "\\u00e9"\n}'
    assert send(file(text.encode()), Greedy).output == text.replace("password=1", '\\"')


@pytest.mark.parametrize(
    "form", [png(), b64(png()), f"a data:image/png;base64,{b64(png())} b"], ids=len
)
def test_redact_spares_images(form):
    assert send({"chart": form}, Greedy).images == [("image/png", png())]


async def test_the_store_holds_only_redacted_text():
    chat = Conversation(Redacting)
    sent = await chat.send({"rows": [*records(3000), f"\n{KEY}", *records(3000)]})
    assert await chat.read(*handles(sent.text), find="A1b2") == "[No matches]"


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
