"""Logs over budget keep their failures."""

import argparse
import asyncio
import doctest
import inspect
import json
import pydoc_data.topics
import random
import re
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meshagent_tool_adapter import ErrorChunk
from reading import Conversation, filled_in, handles, numbered
from samples import file, lines, mcp
from support import TRUNCATED, Adapter, convert, send

GAP = re.compile(
    r"\[(?:The tool call[^.]+\. )?(\d+ characters omitted[^\]]*?|lines \d+-\d+ omitted)"
    r" from offset (\d+)[^\]]*\]\n?"
)
FAILURES = {
    "gcc": "src/a.c:4:9: error: 'x' undeclared\n    4 |   f(x);\n      |     ^\n",
    "rustc": "error[E0382]: borrow of moved value\n --> src/main.rs:4:20\n",
    "tsc": "src/a.ts(3,7): error TS2322: Type 'a' is not assignable.\n",
    "msvc": "a.cpp(12): error C2065: 'x': undeclared identifier\n",
    "python": 'Traceback (most recent call last):\n  File "a", line 1\n    g()\nKeyError: 3\n',
    "pytest": "    def test_a():\n>       assert 1 == 2\nE       assert 1 == 2\n",
    "go": "--- FAIL: TestSum (0.00s)\n    sum_test.go:9: got 3, want 4\n",
    "panic": "panic: runtime error: index out of range\n\ngoroutine 1 [running]:\nmain.main()\n",
    "java": "java.lang.IllegalStateException: closed\n\tat a.B.run(B.java:7)\n",
    "jest": "  ● sums › adds\n\n    Expected: 3\n    Received: 4\n",
    "tap": "not ok 7 - parses dates\n",
    "json": '{"level":"error","msg":"lost the lease"}\n',
    "linker": "a.o: undefined reference to `main'\n",
    "shell": "run.sh: line 3: jq: command not found\n",
}


@pytest.mark.parametrize("failure", FAILURES.values(), ids=FAILURES)
def test_a_failure_in_the_middle_is_kept_with_its_surroundings(failure):
    around = f"the line before\n{failure}the line after\n"
    assert around in send(lines(2000) + around + lines(2000), max_tool_call_length=4000).output


NOISE = {
    "warnings": "a.c:{0}:1: warning: unused variable 'v{0}'\n",
    "passing tests": "tests/test_errors.py::test_error_{0}[KeyError: FAILED] PASSED\n",
    "passing in Rust": "test error::fails_{0} ... ok\n",
    "zero counts": "suite {0}: 0 failed, errors=0\n",
    "flags": "cc -Werror -c error_{0}.c\n",
    "one error": "12:00:{0} ERROR metrics: push failed\n",
}


@pytest.mark.parametrize("noise", NOISE.values(), ids=NOISE)
@pytest.mark.parametrize("number", [str, lambda n: "".join(chr(97 + int(d)) for d in str(n))])
def test_noise_does_not_crowd_out_the_one_error(noise, number):
    half = "".join(noise.format(number(n)) for n in range(1500))
    assert FAILURES["gcc"] in send(half + FAILURES["gcc"] + half, max_tool_call_length=4000).output


LOG = lines(3000) + FAILURES["python"] + lines(3000)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "wrap", [str, lambda text: file(text.encode("utf-16")), lambda text: ErrorChunk(text=text), mcp]
)
def test_a_log_is_a_log_wherever_it_is(wrap, end):
    assert FAILURES["python"].replace("\n", end) in send(wrap(LOG.replace("\n", end))).output


@pytest.mark.parametrize("wrap", [dict, json.dumps])
async def test_a_log_in_a_json_string_can_be_read_on(wrap):
    chat = Conversation()
    sent = await chat.send(wrap({"code": 1, "stdout": f"é\n{LOG}"}))
    stdout = sent.json["stdout"]
    assert FAILURES["python"] in stdout
    gap = GAP.search(stdout)
    page = await chat.read(*handles(sent.text), int(gap[2]))
    assert page.startswith(f"é\n{LOG}"[gap.start() :][:20])


@pytest.mark.parametrize("code", ["\x1b[1;31m", "^[[31m", "\x1b]8;;https://a.test\x07"])
def test_colour_codes_cost_nothing(code):
    output = send(lines(1000).replace(" ", f" {code}")).output
    assert output == f"{lines(1000)}[{TRUNCATED} Colour codes and redrawn lines were removed.]"


def test_only_the_last_state_of_a_progress_bar_is_kept():
    bar = "".join(f"{n / 100:.0f}%|###   | {n}/9999\r" for n in range(9999))
    assert send(f"start\n{bar}done\nend\n").output.startswith("start\ndone\nend\n[")


@pytest.mark.parametrize(
    "text",
    [
        inspect.getsource(argparse),
        inspect.getsource(doctest),
        "".join(pydoc_data.topics.topics.values()),
        ("fn f() {\n" + '    panic!("error: no");\n' * 30 + "}\n") * 100,
    ],
    ids=["argparse", "doctest", "manual", "rust"],
)
def test_source_and_prose_keep_a_long_start_and_their_end(text):
    output = send(text).output
    assert output.startswith(text[:30_000])
    assert output.endswith(text[-3000:])
    assert filled_in(output, text) == text


def test_a_failure_is_found_in_16_megabytes():
    half = lines(1000) * 195
    assert FAILURES["go"] in send(half + FAILURES["go"] + half).output


def test_a_failure_inside_a_very_long_line():
    text = f"{lines(2000)}{'.' * 90_000} Segmentation fault {'.' * 90_000}\n{lines(2000)}"
    assert "... Segmentation fault ..." in send(text).output


PIECES = [
    *FAILURES.values(),
    lines(1),
    lines(60),
    "\n",
    "日本😀\n" * 9,
    "x" * 900 + " ERROR\n",
    "\x1b[31mred\x1b[0m\n",
]


@given(
    st.lists(st.sampled_from(PIECES), min_size=20, max_size=80),
    st.integers(50, 6000),
    st.integers(1, 120),
)
def test_any_cut_keeps_order_and_both_limits_and_its_offsets_are_true(pieces, length, count):
    text = "".join(pieces) + lines(150)
    chat = Conversation(max_tool_call_length=length, max_tool_call_lines=count)
    output = asyncio.run(chat.send(text)).output
    assert len(output.encode()) <= length + 300
    assert len(output.splitlines()) <= count + 2
    kept, position = GAP.split(output), 0
    for shown, missing, offset in zip(kept[::3], kept[1::3], kept[2::3], strict=False):
        original = re.sub("\x1b.*?m", "", text[position : int(offset)])
        assert shown in (original, f"{original}\n")
        if missing.startswith("lines"):
            first, last = map(int, re.findall(r"\d+", missing))
            assert len("".join(numbered(text)[: first - 1])) == int(offset)
            position = len("".join(numbered(text)[:last]))
        else:
            position = int(offset) + int(missing.split()[0])
    assert kept[-1] == re.sub("\x1b.*?m", "", text[position:])
    page = asyncio.run(chat.read(*handles(output), int(kept[2])))
    assert text.startswith(page.rpartition("\n")[0], int(kept[2]))


def test_a_build_log_that_quotes_much_source_is_a_log():
    probe = "int main(void) {\n    return 0;\n}\n"
    steps = [f"[{n}/3000] Checking feature {n}\n{probe}" for n in range(3000)]
    steps[1500] += "ld: undefined reference to `cblas_dgemm'\n"
    assert "cblas_dgemm" in send("".join(steps)).text


async def test_more_long_logs_than_workers_each_keep_their_failure():
    logs = [lines(9000) * n + FAILURES["go"] + lines(9000) * (5 - n) for n in range(1, 5)] * 3
    results = await asyncio.gather(*(convert(Adapter(), log) for log in logs))
    assert [FAILURES["go"] in item["output"] for (item,) in results] == [True] * 12


@pytest.mark.parametrize("rare", ["ОШИБКА: нет файла", "数据库已断开", "stepping down as leader"])
def test_a_rare_line_is_kept_among_lines_that_differ_in_their_ids(rare):
    rng = random.Random(0)
    routine = [
        f"10:00:01 served {uuid.UUID(int=rng.getrandbits(128))} to a client\n" for _ in range(4000)
    ]
    routine[1234] = f"10:00:01 {rare}\n"
    assert rare in send("".join(routine), max_tool_call_length=4000).output


def test_each_failure_in_one_very_long_line_is_found():
    quiet = lines(2000, " ")
    output = send(f"{quiet}ERROR first {quiet}FATAL second {quiet}").output
    assert re.findall("ERROR first|FATAL second", output) == ["ERROR first", "FATAL second"]
