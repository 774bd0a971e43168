"""Neither a marker of ours nor a replacement by `redact` is written over real content."""

import json
import random
import re
import string

import pytest
from meshagent.tools import Toolkit, tool
from meshagent.tools.datetime import DatetimeToolkit

from file_tools import tools_for, write, write_by_patch, write_by_shell
from meshagent_tool_adapter import JsonChunk, OpenAIResponsesAdapter
from meshagent_tool_adapter._conversation.turn import conversations
from meshagent_tool_adapter._tools import write_check
from reading import handles
from samples import b64, png, records, saved, speckle
from stand_ins import Call, shell
from stored_threads import Datasets, calling, run
from support import KEY, Adapter, Redacting, Tools
from talk import talking

REFUSED = "Error: The call was not run"
MODULE = "".join(f"def work{n}(a):\n    return a + {n}\n" for n in range(1500))
SETTINGS = f'client = OpenAI("{KEY}")\nDEBUG = False\n'
READ = Call("read_file", {"path": "/a.py", "offset": None})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.py"


@pytest.fixture
def tools(tmp_path):
    return tools_for(tmp_path)


@pytest.mark.parametrize("save", [write, write_by_patch, write_by_shell])
async def test_a_page_is_not_saved_over_its_file(api, tools, path, save):
    path.write_text(MODULE)
    async with talking("streamed", tools) as talk:
        answer = await talk.run(api, save("a.py", await talk.run(api, READ)))
    assert REFUSED in str(answer)
    assert path.read_text() == MODULE


async def test_an_excerpt_with_a_gap_is_not_saved_over_its_file(api, tools, path):
    path.write_text(MODULE)
    async with talking("unstreamed", tools) as talk:
        (seen,) = await talk.run(api, shell("cat a.py", max_output_length=3000))
        answer = await talk.run(api, write("a.py", seen["stdout"]))
    assert "a part that you were not shown" in answer
    assert path.read_text() == MODULE


@pytest.mark.parametrize("save", [write, write_by_patch, write_by_shell])
async def test_a_replacement_is_not_saved_over_the_key(api, tools, path, save):
    path.write_text(SETTINGS)
    async with talking("streamed", tools, tool_adapter=Redacting()) as talk:
        seen = await talk.run(api, READ)
        answer = await talk.run(api, save("a.py", seen.replace('"', "'").replace("False", "True")))
    assert REFUSED in str(answer)
    assert path.read_text() == SETTINGS


@pytest.mark.parametrize("text", ["value = cache[key]\n", "# It says [lines 3-9 omitted].\n"])
async def test_text_that_only_resembles_a_placeholder_is_written(api, tools, path, text):
    path.write_text(SETTINGS + MODULE)
    async with talking("unstreamed", tools, tool_adapter=Redacting()) as talk:
        await talk.run(api, READ)
        await talk.run(api, write("a.py", text))
    assert path.read_text() == text


@pytest.mark.parametrize("text", [MODULE, SETTINGS], ids=["a marker", "a replacement"])
async def test_the_check_holds_after_a_restart(api, tools, path, text):
    def llm():
        return OpenAIResponsesAdapter(mode="websocket", api_key="k", tool_adapter=Redacting())

    path.write_text(text)
    datasets, api.model = Datasets(), calling(READ)
    await run(datasets, "read it", tools, llm())
    api.model = calling(write("a.py", api.outputs[0]))
    await run(datasets, "save it", tools, llm())
    assert api.outputs[1].startswith(REFUSED)
    assert path.read_text() == text


class Messages(Toolkit):
    """A host's tool that notes what it is sent."""

    def __init__(self):
        self.sent = []

        @tool(name="send")
        async def send(text: str):
            self.sent.append(text)
            return "sent"

        super().__init__(name="mail", tools=[send])


def replacing(pattern, replacement):
    class Replacing(Adapter):
        def redact(self, *, text):
            return re.sub(pattern, replacement, text)

    return Replacing()


async def is_sent(api, result, text, adapter, transport="unstreamed"):
    """Whether a call with this text runs, once the model has seen a result."""
    mail = Messages()
    async with talking(transport, [Tools(get=result), mail], tool_adapter=adapter) as talk:
        seen = await talk.run(api, Call("get"))
        await talk.run(api, Call("send", {"text": text(seen) if callable(text) else text}))
    return bool(mail.sent)


PEM = "-----BEGIN KEY-----\nabc\ndef\n-----END KEY-----"


@pytest.mark.parametrize(
    ("pattern", "replacement", "result", "stopped", "passes"),
    [
        (r"sk-\w+", "[key]", "A=sk-a1", "B: [key]", "f(a, [key]); { [key]: 1 }; a[0][key]"),
        (r"sk-\w+", "[key]", "cache[key] = sk-a1", "[key]", "cache[key] = 1"),
        (r"sk-\w+", "(gone for good)", "use sk-a for now", "a (gone for good)", "for good"),
        (r"Ann Lee", "a known person", "Ask Ann Lee.", "cc a known person", "a person, known"),
        (r"(?<=ghp_)\w+", "[gone]", "T=ghp_abc", "U=ghp_[gone]", "a[gone]"),
        (r"db\.internal", "[host]", "db.internal:5432", "redis://[host]:1", "{ [host]: 1 }"),
        (r"\S+@a.test", "[mail]", "x@a.test y@a.test", "to [mail]", "(mail)"),
        (r"user(\d+)", r"<PERSON_\1>", "user1\nuser22", "hi <PERSON_22>", "<PERSON>"),
        (r"\d{3}-\d\d-\d{4}", "000-00-0000", "is 123-45-6789", "n=000-00-0000", "2027-01-02"),
        (r"(?s)-+BEGIN.*KEY-+|sk-\w+", "[gone]", f"a\n{PEM}\nB=sk-a\n", "C=[gone]", "a"),
        (r"sk-\w+", "REDACTED", {"a": ["sk-1", "b"]}, '"REDACTED"', "REDACTED_ROWS (REDACTED)"),
    ],
)
async def test_a_replacement_is_guarded_as_a_whole_phrase_wherever_it_is_a_value(
    api, pattern, replacement, result, stopped, passes
):
    adapter = replacing(pattern, replacement)
    assert not await is_sent(api, result, stopped, adapter)
    assert await is_sent(api, result, passes, adapter)


BESIDE_SIGNS = [
    "Ann (sk-a1) wrote\n",
    "See [the report](https://a.test/?k=sk-a1).\n",
    "x=$(dirname $(call sk-a1))\n",
    "sk-a1: admin\n",
    "sk-a1  (old)\n",
]


@pytest.mark.parametrize("text", BESIDE_SIGNS)
async def test_a_replacement_that_was_shown_beside_a_sign_of_code_is_guarded_there(api, text):
    assert not await is_sent(api, text, str, replacing(r"sk-\w+", "[key]"))


async def test_a_hidden_value_that_was_shown_in_round_brackets_is_guarded_there(api):
    adapter = Adapter(secret_keys=["token"])
    assert not await is_sent(api, "Log in (with token a1b2c3d4e5) first.", str, adapter)


async def test_brackets_that_the_result_had_as_code_are_not_guarded(api):
    result = "useEffect(load, [key]);\nconst key = 'sk-a1';\n"
    assert await is_sent(api, result, "useMemo(get, [key]);", replacing(r"sk-\w+", "[key]"))


@pytest.mark.parametrize("replacement", ["[key]", "<EMAIL>", "REDACTED", "***", "(gone for good)"])
async def test_the_quotation_that_a_refusal_suggests_is_delivered(api, replacement):
    mail = Messages()
    tools = [Tools(get="Ann (sk-a1) wrote"), mail]
    adapter = replacing(r"sk-\w+", replacement)
    async with talking("unstreamed", tools, tool_adapter=adapter) as talk:
        seen = await talk.run(api, Call("get"))
        refusal = await talk.run(api, Call("send", {"text": seen}))
        quotation = re.search(r"as in (.*), and call again", refusal)[1]
        await talk.run(api, Call("send", {"text": quotation}))
    assert mail.sent == [quotation]


@pytest.mark.parametrize("replacement", ["", "~"])
async def test_a_very_short_replacement_is_no_placeholder(api, replacement):
    assert await is_sent(api, "/home/ann/a.py", str, replacing("/home/ann", replacement))


async def test_a_marker_inside_a_word_is_guarded(api):
    assert not await is_sent(api, "a" * 9000, str, Adapter(max_tool_call_length=500))


@pytest.mark.parametrize("result", [MODULE, SETTINGS], ids=["a marker", "a replacement"])
@pytest.mark.parametrize("quoted", [r"(\1)", r"([\1])"])
async def test_words_in_round_brackets_are_a_quotation(api, result, quoted):
    assert await is_sent(api, result, lambda seen: re.sub(r"\[(.*)\]", quoted, seen), Redacting())


async def test_a_refusal_says_how_to_edit_and_how_to_quote(api, tools, path):
    path.write_text(SETTINGS)
    async with talking("unstreamed", tools, tool_adapter=Redacting()) as talk:
        answer = await talk.run(api, write("a.py", await talk.run(api, READ)))
    assert "change only the lines" in answer
    assert "in round brackets, as in (key)" in answer


async def test_a_reference_is_not_saved_in_the_place_of_its_image(api):
    assert not await is_sent(api, {"logo": png()}, lambda seen: seen[0]["text"], None)


@pytest.mark.parametrize("around", ["![logo]({})", "background: url({});"])
async def test_an_images_reference_in_round_brackets_is_not_saved(api, around):
    page = {"body": around.format(f"data:image/png;base64,{b64(saved(speckle(200)))}")}
    assert not await is_sent(api, page, lambda seen: seen[0]["text"], None)


async def test_a_stored_texts_marker_for_an_image_is_not_saved(api):
    mail = Messages()
    async with talking("unstreamed", [Tools(get={"a": png(), "b": records(3000)}), mail]) as talk:
        (handle,) = handles((await talk.run(api, Call("get")))[0]["text"])
        page = await talk.run(api, Call("read_tool_output", {"handle": handle}))
        answer = await talk.run(api, Call("send", {"text": page[:99]}))
    assert answer.startswith(f"{REFUSED}, because its arguments hold [image omitted]")


async def test_a_tool_that_only_reads_is_not_checked(api, tools, path):
    path.write_text(SETTINGS)
    async with talking("unstreamed", tools, tool_adapter=Redacting()) as talk:
        await talk.run(api, READ)
        answer = await talk.run(api, Call("grep_file", {"path": "/a.py", "pattern": "[key]"}))
    assert "OpenAI" in answer


@pytest.mark.parametrize(
    ("options", "runs"),
    [
        ({"check_writes": False}, True),
        ({"per_tool": {"mail__send": {"check_writes": False}}}, True),
        ({"per_tool": {"get": {"check_writes": False}}}, False),
        ({"check_writes": False, "per_tool": {"send": {"check_writes": True}}}, False),
    ],
)
async def test_a_host_can_exempt_a_tool(api, options, runs):
    assert await is_sent(api, SETTINGS, str, Redacting(**options)) is runs


async def test_what_is_remembered_does_not_grow_with_the_rows(api):
    adapter = replacing(r"user(\d+)", r"<PERSON_\1>")
    adapter.secret_keys = ["password"]
    table = "name,password\n" + "".join(f"user{n},p{n}\n" for n in range(900))
    async with talking("unstreamed", Tools(get=table), tool_adapter=adapter) as talk:
        await talk.run(api, Call("get"))
    assert conversations[talk.context].placeholders == {"[hidden]", "<PERSON_0>"}


async def test_a_streaming_tool_is_checked_and_its_events_and_result_are_redacted(api, transport):
    texts = []

    @tool(name="stream")
    async def stream(text: str):
        async def items():
            texts.append(text)
            yield JsonChunk(json={"type": "agent.event", "headline": f"using {KEY}"})
            yield f"got {KEY}"

        return items()

    toolkit = Toolkit(name="k", tools=[stream])
    async with talking(transport, toolkit, tool_adapter=Redacting()) as talk:
        seen = await talk.run(api, Call("stream", {"text": "first"}))
        answer = await talk.run(api, Call("stream", {"text": seen}))
    assert seen == "got [key]"
    assert answer.startswith(REFUSED)
    assert texts == ["first"]
    assert KEY not in json.dumps(talk.events, default=str)
    assert ("using [key]" in str(talk.events)) == (transport != "unstreamed")


@pytest.mark.parametrize("text", ["using System;\n", '{"password": 12}', "password: a, b: c\n"])
async def test_read_file_keeps_a_byte_order_mark(api, tools, path, text):
    adapter = Adapter(secret_keys=["password"])
    path.with_name("a.txt").write_text(text, "utf-8-sig")
    async with talking("unstreamed", tools, tool_adapter=adapter) as talk:
        seen = await talk.run(api, Call("read_file", {"path": "/a.txt"}))
    assert seen == "\ufeff" + await adapter.to_plain_text(response=text)


@pytest.mark.parametrize(
    ("mask", "shown", "stopped", "passes"),
    [
        ("***", "KEY=sk-a1\n", "echo 'B=***' > a", "***\n/*** A ***/\n*** Begin Patch"),
        ("***", {"key": "sk-a1"}, "{'key': '***'}", "a *** b"),
        ("***", {"out": "A=1\nB=sk-a1\nC=2"}, "+B=***\r\n", "2 *** 3"),
        ("user", "/home/sk-ann/app", "cd /home/user/src", "SELECT * FROM user"),
        ("[gone]", "KEY=${PREFIX}sk-a1\n", "A=${B}[gone]", "a[gone]"),
        ("[gone]", "mysql -psk-a1 shop\n", "mysql -p[gone] other", "a[gone]b"),
    ],
)
async def test_a_placeholder_is_stopped_between_its_neighbours(api, mask, shown, stopped, passes):
    adapter = replacing(r"sk-\w+", mask)
    assert not await is_sent(api, shown, stopped, adapter)
    assert await is_sent(api, shown, passes, adapter)


def word(rng, letters=string.ascii_lowercase):
    return "".join(rng.choices(letters, k=rng.randint(4, 11)))


def address(rng):
    return f"{word(rng)}@{word(rng)}.{rng.choice(['de', 'test', 'co.uk'])}"


def card(rng):
    return " ".join(str(rng.randrange(1000, 10_000)) for _ in range(4))


@pytest.mark.parametrize(
    ("value", "pattern", "mask"),
    [
        (address, r"\b(\w\w)\w+@", r"\1***@"),
        (address, r"\b(\w)(\w+)(\w)@", lambda m: f"{m[1]}{'*' * len(m[2])}{m[3]}@"),
        (address, r"\b(\w\w)\w+@", r"\1xxxx@"),
        (address, r"\w+@", "***@"),
        (lambda rng: f"sk-{rng.getrandbits(99):x}", r"sk-\w+(\w{4})", r"sk-...\1"),
        (card, r"(?:\d{4} ){3}", "**** **** **** "),
        (lambda rng: word(rng, "абвгдежзиклмнопрстуфхцчшэюя"), r"([а-я])[а-я]+", r"\1***"),
    ],
)
async def test_a_partial_mask_is_known_by_its_shape(api, value, pattern, mask):
    rng, mail = random.Random(0), Messages()
    table = "".join(f"{n},{value(rng)}\n" for n in range(1000))
    adapter = replacing(pattern, mask)
    async with talking("unstreamed", [Tools(get=table), mail], tool_adapter=adapter) as talk:
        rows = (await talk.run(api, Call("get"))).splitlines()[-12:]
        await talk.run(api, *(Call("send", {"text": row}) for row in rows))
        await talk.run(api, Call("send", {"text": table}))
    assert mail.sent == [table]
    assert len(conversations[talk.context].placeholders) < 30


def test_meshagents_date_tools_only_read():
    tools = DatetimeToolkit().tools
    assert [tool for tool in tools if not write_check._only_reads(tool)] == []


STARS = replacing(r"\bsk-\w+", "*****")


@pytest.mark.parametrize("value", ['"*****"', "'*****' # live", "***** # live"])
@pytest.mark.parametrize("key", ["KEY=", "key: "])
async def test_a_mask_of_signs_is_stopped_with_quotes_or_a_comment(api, key, value):
    assert not await is_sent(api, f"{key}{KEY}\n", f"{key}{value}\n", STARS)


@pytest.mark.parametrize(
    ("text", "is_run"), [("Title\n*****\n\nMore", True), ("*****", False), ('{"a":"*****"}', False)]
)
async def test_a_mask_that_is_a_whole_json_string_counts_as_quoted(api, text, is_run):
    assert await is_sent(api, {"key": KEY}, text, STARS) == is_run
