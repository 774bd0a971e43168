"""`redact` and `secret_keys`, beyond what the matrix holds."""

import json
import re

import pandas
import polars
import pytest

from meshagent_tool_adapter import ErrorChunk, LinkChunk
from reading import Conversation, handles
from samples import b64, file, lines, mcp, pdf, png, records
from support import KEY, Adapter, Redacting, send, summary

KEYS = {"secret_keys": ["password", "pin", "api_key"]}


@pytest.mark.parametrize(
    "text",
    [
        "HTTP 401: " + json.dumps({"env": f"A=1\n{KEY}"}),
        "The server said\n" + json.dumps({"env": f"A=1\t{KEY}"}) + "\nand hung up",
        json.dumps({"env": f"A=1\n{KEY}", "rest": "x" * 99})[:-20],
        'a 5" disk ' + json.dumps([KEY]).replace("-", "\\u002d"),
        "got " + json.dumps({"body": json.dumps({"env": f"\n{KEY}"})}),
        repr({"env": f"A=1\n{KEY}"}),
        f"\x1b[32m{KEY}\x1b[0m",
        f"^[[1m{KEY[:9]}^[[0m{KEY[9:]}",
        f"{lines(3000)}\x1b[32m{KEY}\x1b[0m\n",
    ],
    ids=range(9),
)
def test_no_escape_hides_a_secret(text):
    output = send(text, Redacting).output
    assert "[key]" in output
    assert "A1b2" not in output


def test_escapes_and_colours_without_a_secret_stay_as_they_are():
    text = 'C:\\new\\table "a\\u00e9" \x1b[1mbold\x1b[0m'
    assert send(text, Redacting, **KEYS).output == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("DB_PASSWORD=a&b c\nUSER=ann", "DB_PASSWORD=[hidden]\nUSER=ann"),
        ("export PGPASSWORD='a b' X=1", "export PGPASSWORD='[hidden]' X=1"),
        ("login with password=abc failed", "login with password=[hidden] failed"),
        ("https://a.test/?pin=12&page=2", "https://a.test/?pin=[hidden]&page=2"),
        ("Server=a;Password=b;Port=1", "Server=a;Password=[hidden];Port=1"),
        ("  Password: two words\r\n  user: ann", "  Password: [hidden]\r\n  user: ann"),
        ("password = abc", "password = [hidden]"),
        ("X-API-Key: abc", "X-API-Key: [hidden]"),
        ("{'userPin': 12, 'n': 1}", "{'userPin': [hidden], 'n': 1}"),
        ('sent "apiKey": "a\\"b", "n": 1', 'sent "apiKey": "[hidden]", "n": 1'),
        ("password: |\n  a\n  b\nnext: 1", "password: [hidden]\n\n\nnext: 1"),
        ('PASSWORD="a\nb"\nN=1', 'PASSWORD="[hidden]\n"\nN=1'),
        ("\x1b[1mpassword\x1b[0m=abc", "password=[hidden]"),
        ('HTTP 401: {"pin": 12, "n": 1}', 'HTTP 401: {"pin": "[hidden]", "n": 1}'),
    ],
)
def test_secret_keys_in_text(text, expected):
    assert send(text, **KEYS).output == expected


@pytest.mark.parametrize(
    "text",
    ["password_hint=a pet", "spin=3", "if password == other:", "password:\nnext", "PIN= USER=ann"],
)
def test_secret_keys_leave_near_misses(text):
    assert send(text, **KEYS).output == text


def test_secret_keys_hide_a_value_of_any_type_at_any_depth():
    value = {"a": [{"PIN": 4711, "db.password": {"old": ["x"]}, "spin": 1}]}
    expected = {"a": [{"PIN": "[hidden]", "db.password": "[hidden]", "spin": 1}]}
    assert send(value, **KEYS).json == expected


@pytest.mark.parametrize("frame", [pandas.DataFrame, polars.DataFrame])
def test_secret_keys_hide_a_column(frame):
    table = frame({"user": ["a", "b"], "Pin": [1, 2], "more": [{"pin": 3}, {"pin": 4}]})
    rows = [[user, "[hidden]", {"pin": "[hidden]"}] for user in "ab"]
    assert send({"t": table, "n": [[1, 2]]}, **KEYS).json == {
        "t": {"columns": ["user", "Pin", "more"], "rows": rows},
        "n": [[1, 2]],
    }


def test_secret_keys_run_before_redact():
    class Shouting(Adapter):
        def redact(self, *, text):
            return text.upper()

    assert send("pin=12", Shouting, **KEYS).output == "PIN=[HIDDEN]"


@pytest.mark.parametrize("keys", ["password", [1], [""], None])
def test_wrong_secret_keys_fail_at_construction(keys):
    with pytest.raises((TypeError, ValueError), match="secret_keys"):
        Adapter(secret_keys=keys)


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


@pytest.mark.parametrize(
    "options", [{"cls": Redacting}, {"secret_keys": ["token"]}], ids=["redact", "keys"]
)
def test_a_document_goes_as_its_redacted_text_and_its_note_says_why(options):
    sent = send(file(pdf(f"token: {KEY}"), "a.pdf"), **options)
    assert sent.files == []
    assert sent.text.startswith("token: [")
    assert KEY not in sent.text
    assert "secrets" in sent.text


def test_redact_covers_a_documents_name():
    assert "[key].pdf" in send(file(pdf("a"), f"{KEY}.pdf"), Redacting).text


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
    assert send({"chart": form}, Greedy, max_tool_call_length=5000).images == [("image/png", png())]


async def test_the_store_holds_only_redacted_text():
    chat = Conversation(Redacting)
    sent = await chat.send({"rows": [*records(3000), f"\n{KEY}", *records(3000)]})
    assert await chat.read(*handles(sent.text), find="A1b2") == "[No matches]"


def test_secret_keys_may_be_a_class_attribute():
    class Careful(Adapter):
        secret_keys = ("password",)

    sent = send({"password": "a", "pin": "b"}, Careful, secret_keys=["pin"])
    assert sent.json == {"password": "[hidden]", "pin": "[hidden]"}


async def test_secret_keys_may_be_assigned_later():
    adapter = Adapter()
    adapter.secret_keys = ["password"]
    assert await adapter.to_plain_text(response="password=a") == "password=[hidden]"
