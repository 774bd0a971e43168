import re
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meshagent_tool_adapter import ErrorChunk, LinkChunk
from reading import numbered
from samples import file, lines
from support import TRUNCATED, send, summary

NOTICE = re.compile(rf"\[{TRUNCATED} (?:(\d+) characters|lines (\d+)-(\d+)) omitted.*?\]\n")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("limit", [{"max_tool_call_lines": 4}, {"max_tool_call_length": 180}])
def test_both_ends_are_kept_in_whole_lines(end, limit):
    text = lines(1000, end)
    kept = text.splitlines(keepends=True)
    notice = f"[{TRUNCATED} lines 3-998 omitted. Line numbers count this output's lines.]\n"
    assert send(text, **limit).output == "".join([*kept[:2], notice, *kept[-2:]])


def test_text_exactly_at_the_limits_is_untouched():
    limits = {"max_tool_call_length": 6, "max_tool_call_lines": 2}
    assert send("é\né\n", **limits).output == "é\né\n"
    assert TRUNCATED in send("é\néé", **limits).output
    assert TRUNCATED in send("a\nb\nc", **limits).output


def test_one_enormous_line_is_cut_inside():
    output = send(f"title\n<{'x' * 10**6}>\nbye").output
    assert output.startswith("title\n<xxx")
    assert output.endswith("xxx>\nbye")
    assert 51_000 < len(output) < 51_400


def test_errors_and_summaries_are_cut_too():
    error = ErrorChunk(text=lines(9000) + "FATAL", code=2)
    output = send(error).output
    assert output.startswith("Error (code=2): line 0000000")
    assert output.endswith("FATAL")
    assert len(output) < 51_400
    assert summary(error) == output


@pytest.mark.parametrize(
    "response",
    ["a\udc80", {"a\udc80": 1}, ErrorChunk(text="a\udc80"), LinkChunk(name="a\udc80", url="")],
    ids=type,
)
def test_lone_surrogates_are_replaced(response):
    assert "a\ufffd" in send(response).output
    assert "a\ufffd" in summary(response)


def test_surrogates_in_file_names():
    assert send(file(b"", "a\udc80")).output == "a\ufffd was not sent: it is empty."
    assert summary(file(b"", "a\udc80")) == "a\ufffd"


def test_a_huge_log_is_not_copied():
    text = f"{'é log line ' * 10}\n" * 500_000
    tracemalloc.start()
    send(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000


@given(st.text("ab \n\r\ud800é日😀", max_size=200), st.integers(1, 120), st.integers(1, 12))
def test_any_text_keeps_its_ends_within_both_limits(text, length, count):
    output = send(text, max_tool_call_length=length, max_tool_call_lines=count).output
    text = text.replace("\ud800", "\ufffd")
    if len(text.encode()) <= length and len(text.splitlines()) <= count:
        assert output == text
        return
    start, omitted, first, last, end = NOTICE.split(output)
    if first:
        omitted = sum(map(len, numbered(text)[int(first) - 1 : int(last)]))
    start = start[: len(text) - int(omitted) - len(end)]  # less the break before the notice
    assert int(omitted) > 0
    assert len(start) + int(omitted) + len(end) == len(text)
    assert text.startswith(start)
    assert text.endswith(end)
    assert len((start + end).encode()) <= length
    assert len((start + end).splitlines()) <= count
