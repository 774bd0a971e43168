"""Diffs, searches, listings, source code and documents over budget."""

import difflib
import functools
import json
import pydoc
import re

import pytest

from meshagent_tool_adapter import ErrorChunk
from reading import Conversation, filled_in
from samples import file, lines, mcp, png
from support import TRUNCATED, send


def cut(result, length=8000):
    output = send(result, max_tool_call_length=length).output
    assert len(output.encode()) <= length + 300
    return output


@functools.cache
def change(path, count, header="diff --git a/{0} b/{0}\n"):
    """One line in ten is changed, so each change is a hunk."""
    old = [f"{path} line {n}\n" for n in range(10 * count)]
    new = [f"{line[:-1]} changed\n" if n % 10 == 5 else line for n, line in enumerate(old)]
    return header.format(path) + "".join(difflib.unified_diff(old, new, f"a/{path}", f"b/{path}"))


SIZES = {f"src/m{n}.py": 200 if n % 5 == 0 else 1 for n in range(20)}
DIFF = "".join(change(*entry) for entry in SIZES.items())
PLACES = {
    "text": (str, str),
    "error": (lambda text: ErrorChunk(text=text), lambda output: output.removeprefix("Error: ")),
    "file": (lambda text: file(text.encode("utf-16")), str),
    "MCP": (mcp, str),
    "JSON": (lambda text: {"stdout": text}, lambda output: json.loads(output)["stdout"]),
}


@pytest.mark.parametrize(("wrap", "unwrap"), PLACES.values(), ids=PLACES)
@pytest.mark.parametrize("header", ["diff --git a/{0} b/{0}\n", "Index: {0}\n====\n", ""])
def test_a_diff_keeps_its_start_every_name_and_its_small_files(wrap, unwrap, header):
    changes = {path: change(path, count, header) for path, count in SIZES.items()}
    text = "".join(changes.values())
    output = unwrap(cut(wrap(text), 20_000))
    assert output.startswith(text[:12_000])
    assert [path for path in SIZES if path not in output] == []
    assert [path for path in SIZES if SIZES[path] == 1 and changes[path] not in output] == []
    assert filled_in(output, text) == text


def test_a_diff_that_is_a_little_too_long_lacks_one_file():
    changes = [change(f"f{n}.py", 3 + n % 4) for n in range(12)]
    text = "".join(changes)
    output = cut(text, len(text) - 100)
    assert sum(each not in output for each in changes) == 1


@pytest.mark.parametrize("length", [700, 3000, 20_000])
def test_no_line_of_a_diff_stands_under_another_header(length):
    path = first = None
    for line in cut(DIFF, length).splitlines():
        if found := re.match(r"diff --git a/(\S+)", line):
            path, first = found[1], None
        elif found := re.match(r"@@ -(\d+)", line):
            first = int(found[1]) - 1
        elif found := re.match(r"[-+ ](src\S+) line (\d+)", line):
            assert found[1] == path
            assert first <= int(found[2]) < first + 7


def test_a_diff_counts_the_files_that_it_cannot_name():
    output = cut("".join(change(f"f{n}.py", 1) for n in range(300)), 2000)
    assert f"{300 - output.count('diff --git')} of 300 files are not shown." in output


@pytest.mark.parametrize("name", ["uv.lock", "web/package-lock.json", "api_pb2.py", "dist/a.js"])
def test_a_generated_file_comes_last(name):
    code = change("a.py", 30)
    assert code in cut(change(name, 200) + code)


@pytest.mark.parametrize(
    "header",
    ["commit {0:040x}\nAuthor: A <a@b.test>\nDate:   today\n\n    {1}\n\n", "{0:07x} {1}\n"],
)
def test_every_commit_is_named(header):
    subjects = [f"Step {n} of the work" for n in range(20)]
    text = "".join(
        header.format(n, subject) + change("a.py", 20) for n, subject in enumerate(subjects)
    )
    assert re.findall(r"Step \d+ of the work", cut(text)) == subjects


def test_what_another_command_printed_after_a_diff_keeps_its_end():
    assert cut(f"{DIFF}{lines(300)}3 failed\n").endswith("3 failed\n")


FILES = [f"src/part {n}/main.py" for n in range(40)]
SEARCHES = {
    "numbered": lambda path, n: f"{path}:{n}:call(timeout={n})\n",
    "unnumbered": lambda path, n: f"{path}:call(timeout={n})\n".replace("part ", "part"),
    "Windows": lambda path, n: f"C:/{path}:{n}:call(timeout={n})\r\n".replace("/", "\\"),
    "context": lambda path, n: f"{path}-{n}-a\n{path}:{n}:call(timeout={n})\n--\n".replace(" ", ""),
    "headings": lambda path, n: f"\n{path}\n" * (n == 1) + f"{n}:call(timeout={n})\n",
}


@pytest.mark.parametrize("line", SEARCHES.values(), ids=SEARCHES)
def test_a_search_shows_a_match_of_every_file(line):
    text = "".join(line(path, n) for path in FILES for n in range(1, 60))
    output = cut(text)
    assert output.count("timeout=1)") == len(FILES)
    assert filled_in(output, text) == text


def test_a_minified_match_is_clipped():
    hits = "".join(f"m{n}.py:{k}:timeout\n" for n in range(60) for k in range(30))
    output = cut(f"a.min.js:1:{'f(timeout);' * 9000}\n{hits}")
    assert output.count(":0:timeout") == 60
    assert output.count("f(timeout)") < 100


TOP = [f"pkg{n}" for n in range(30)]
NAMES = [f"m{n}.py" for n in range(99)]
LISTINGS = {
    "find": "".join(f"/srv/app/{top}/lib/{name}\n" for top in TOP for name in NAMES),
    "du": "".join(f"4.0K\t./{top}/{name}\n" for top in TOP for name in NAMES),
    "Windows": "".join(f"C:\\app\\{top}\\{name}\r\n" for top in TOP for name in NAMES),
}


@pytest.mark.parametrize("text", LISTINGS.values(), ids=LISTINGS)
def test_a_listing_shows_the_top_level_and_something_of_each_folder(text):
    output = cut(text)
    assert set(re.findall(r"pkg\d+", output)) == set(TOP)
    assert output.count("m0.py") == len(TOP)


DEFINITIONS = {
    "py": "async def work{}(a):",
    "js": "export const work{} = async (a) => {{",
    "c": "static char *work{}(int a)\n{{",
    "rb": "  def work{}",
    "sh": "work{}() {{",
}


@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.parametrize(("extension", "definition"), DEFINITIONS.items(), ids=DEFINITIONS)
def test_source_keeps_a_long_start_and_its_end(extension, definition, is_named):
    body = "\n    if (a) {\n        total = add(total, a);\n    }" * 9
    text = "".join(f"{definition.format(n)}{body}\n" for n in range(50))
    output = cut(file(text.encode(), f"a.{extension}") if is_named else text)
    assert output.startswith(text[: int(0.7 * 8000)])
    assert output.endswith(text[-500:])
    assert output.count("omitted") == 1
    assert filled_in(output, text) == text


def test_a_files_name_tells_source_from_a_log():
    quoted = "12:00:01 ERROR no disk\n" * 60
    text = "".join(f'def test_{n}():\n    check("""\n{quoted}""")\n' for n in range(30))
    assert cut(file(text.encode(), "a.py")).startswith(text[: int(0.7 * 8000)])


@pytest.mark.parametrize("count", [3, 19, 40, 300])
@pytest.mark.parametrize("between", [[], [png()]], ids=["texts", "images"])
@pytest.mark.parametrize("options", [{}, {"store": None}], ids=["store", "no store"])
async def test_many_texts_on_a_small_budget_keep_their_words(count, between, options):
    blocks = [part for n in range(count) for part in (f"{n}: {'word ' * 400}", *between)]
    text = (await Conversation(max_tool_call_length=4000, **options).send(mcp(*blocks))).text
    assert 5 * text.count("word") > 2400
    assert len(text) < 4000 + 1024
    assert TRUNCATED in text


@pytest.mark.parametrize("module", ["logging.handlers", "argparse", "collections"])
def test_help_text_is_no_log(module):
    text = pydoc.plain(pydoc.render_doc(module))
    assert cut(text).startswith(text[: int(0.7 * 8000)])
