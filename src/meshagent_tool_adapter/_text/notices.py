"""What the adapter writes into a result about what is missing, and how it reads that back."""

import hashlib
import re
from typing import NamedTuple

READ_TOOL = "read_tool_output"
TRUNCATED = "The tool call returned too much data and was truncated."
CLEANED = "Colour codes and redrawn lines were removed."
API_ROWS = 1000
ROWS_READ = f"Of an attached sheet, the API reads only the first {API_ROWS} rows"
NOTICE_SIZE = 240  # bytes; no notice is longer
GAP_SIZE = 56  # and no later gap's marker

# The quotes are escaped where a notice stands inside JSON.
_OFFER = rf' To read it all, call {READ_TOOL} with handle=\\?"(?P<handle>\w+)\\?"\.'
MARKER = re.compile(
    rf"\[(?P<notice>{re.escape(TRUNCATED)} )?(?P<count>\d{{1,15}}) "
    r"(?P<unit>characters|items|keys|value) omitted(?: from offset (?P<offset>\d{1,15}))?"
    rf"(?(notice)\.(?P<cleaned> {re.escape(CLEANED)})?(?:{_OFFER})?)\]"
)
_PAGE_FOOTER = re.compile(r"\n\[Characters \d+ to \d+ of \d+; [\w =]+\]\Z")


class Gap(NamedTuple):
    offset: int  # in the whole text
    length: int


def notice(omitted: str, handle: str | None, *, cleaned: bool = False) -> str:
    return f"[{TRUNCATED} {omitted}.{f' {CLEANED}' if cleaned else ''}{offer(handle)}]"


def offer(handle: str | None) -> str:
    return f' To read it all, call {READ_TOOL} with handle="{handle}".' if handle else ""


def describe(gap: Gap, *, with_offset: bool) -> str:
    return f"{gap.length} characters omitted{f' from offset {gap.offset}' if with_offset else ''}"


def handle_for(text: str) -> str:
    """The same for the same text, so that a restored thread gets the handles that it had."""
    digest = hashlib.sha256()
    for start in range(0, len(text), 1 << 20):
        digest.update(text[start : start + (1 << 20)].encode(errors="surrogatepass"))
    return digest.hexdigest()[:12]


def handles_in(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(_OFFER, text)))


def without_handle(text: str, handle: str) -> str:
    """For a text that could not be stored after all."""
    text = re.sub(_OFFER, lambda found: "" if found["handle"] == handle else found[0], text)
    return MARKER.sub(lambda marker: re.sub(r" from offset \d+", "", marker[0]), text)


def without_notice(text: str) -> str:
    """Puts a plain marker in the notice's place, so that a second cut can write a new one."""
    return MARKER.sub(
        lambda marker: (
            f"[{marker[0].split('. ')[1].rstrip('.]')}]" if marker["notice"] else marker[0]
        ),
        text,
    )


def page_footer(start: int, end: int, total: int) -> str:
    more = f"next offset={end}" if end < total else "this is the end"
    return f"\n[Characters {start} to {end} of {total}; {more}]"


def content_of(text: str, *, is_cut: bool) -> str:
    """The text without what the budget does not count: a page's footer, and the first notice."""
    if is_cut and (first := MARKER.search(text)):
        return text[: first.start()].removesuffix("\n") + text[first.end() :].removeprefix("\n")
    footer = _PAGE_FOOTER.search(text, max(0, len(text) - 100))
    return text[: footer.start()] if footer else text
