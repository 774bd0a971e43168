import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meshagent_tool_adapter import ErrorChunk, LinkChunk
from reading import numbered
from samples import file, lines
from support import TRUNCATED, send, summary

GAP = re.compile(rf"\[(?:{TRUNCATED} )?(?:(\d+) characters|lines (\d+)-(\d+)) omitted(.*?)\]")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("limit", [{"max_tool_call_lines": 4}, {"max_tool_call_length": 300}])
def test_both_ends_are_kept_in_whole_lines(end, limit):
    text = lines(1000, end)
    output = send(text, **limit).output
    assert output.startswith(numbered(text)[0])
    assert output.endswith(numbered(text)[-1])
    assert len(GAP.findall(output)) == 1


@pytest.mark.parametrize("limit", [1, 2, 3])
def test_a_last_line_without_an_end_counts(limit):
    assert TRUNCATED in send(f"{lines(3)}END", max_tool_call_lines=limit).output


def test_text_exactly_at_the_limits_is_untouched():
    limits = {"max_tool_call_length": 6, "max_tool_call_lines": 2}
    assert send("é\né\n", **limits).output == "é\né\n"
    assert TRUNCATED in send("é\néé", **limits).output
    assert TRUNCATED in send("a\nb\nc", **limits).output


def test_one_enormous_line_is_cut_inside():
    output = send(f"title\n<{'x' * 10**6}>\nbye").output
    assert output.startswith("title\n<xxx")
    assert output.endswith("xxx>\nbye")
    assert 50_000 < len(output) <= 51_200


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


@given(st.text("ab \n\r\ud800é日😀", max_size=200), st.integers(1, 120), st.integers(1, 12))
def test_the_markers_of_any_text_account_for_all_that_is_missing(text, length, count):
    output = send(text, max_tool_call_length=length, max_tool_call_lines=count).output
    text = text.replace("\ud800", "\ufffd")
    if len(text.encode()) <= length and len(text.splitlines()) <= count:
        assert output == text
        return
    parts = GAP.split(output)
    pattern = ""
    for shown, characters, first, last in zip(*(parts[n::5] for n in range(4)), strict=False):
        if first:
            characters = sum(map(len, numbered(text)[int(first) - 1 : int(last)]))
        # A marker may be followed by a line break of its own.
        pattern += f"{without_a_break(shown) if pattern else re.escape(shown)}.{{{characters}}}"
    assert re.fullmatch(pattern + without_a_break(parts[-1]), text, re.DOTALL)
    assert len(GAP.sub("", output).encode()) <= length + 1


def without_a_break(text):
    return f"(?:{re.escape(text)}|{re.escape(text.removeprefix('\n'))})"
