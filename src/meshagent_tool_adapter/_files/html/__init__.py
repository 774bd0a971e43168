"""Turns a web page into Markdown. Over budget, what surrounds its content goes first.

The converter kills the process on omitted end tags and on deep nesting, so it only ever gets a
tree that lxml has repaired, and lxml stops at a depth of 256.
"""

import copy
import io

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert
from lxml.etree import _Element as Element

from ..._base.measure import fits
from ..._base.model import Budget, HintedText, Note, Options, Part
from ..file import File
from ..kinds import Unusable
from ..text import notes_on
from . import content, source, visibility
from .plain import plain_text
from .tables import break_rows, flatten_tables

NOTE = 300  # characters that a tool's own limit must leave for the note on what was dropped

# Without these symbols the converter drops the text, and ten to the sixth reads as ten.
_OPTIONS = ConversionOptions(sub_symbol="~", sup_symbol="^")
_SECTIONS = ("article", "aside", "footer", "header", "main", "nav", "section")
_KEEP_ALL = PreprocessingOptions(enabled=False)  # or navigation, headers and forms vanish


def read(file: File, options: Options) -> list[Part]:
    page, notes = source.trimmed(file.text or ""), notes_on(file)
    root = source.parsed(page)
    if root is None:
        text = plain_text(page)
        notes.append(f"[Plain text only: {file.name} is too large or nested too deeply to format.]")
    else:
        visibility.write_out_controls(root)
        whole = _markdown(copy.deepcopy(root)) if options.storing else None
        text, dropped = _within(root, options.budget, options.characters)
        if dropped:
            words = f"[Left out of {file.name}, to fit: {', '.join(dropped)}.]"
            notes.append(Note(text=words, is_cut=True, whole=whole))
    if not text.strip():
        raise Unusable("the page holds no text; scripts may be needed to fill it")
    return [HintedText(text=text, hint="md"), *notes]


def to_markdown(page: str) -> str:
    """For HTML inside another file."""
    page = source.trimmed(page)
    if (root := source.parsed(page)) is None:
        return plain_text(page)
    visibility.write_out_controls(root)
    return _markdown(root)


def _within(root: Element, budget: Budget, characters: int | None) -> tuple[str, list[str]]:
    """The Markdown, and what was dropped for it to fit. It may still be too long."""
    dropped: list[str] = []
    text, stale = None, True
    most = min(budget.length, characters - NOTE if characters else budget.length)
    for name, drop in content.STEPS:
        # Markdown is longer than the words in it, so most steps need no conversion to be sure.
        if stale and content.has_at_most(root, most):
            text = _markdown(copy.deepcopy(root))
            if fits(text, budget) and len(text) <= most:
                break
        if stale := drop(root):
            dropped.append(name)
            text = None
    return _markdown(root) if text is None else text, dropped


def _markdown(root: Element) -> str:
    """Uses up the tree."""
    visibility.mark_hidden(root)
    flatten_tables(root)
    for section in root.iter(*_SECTIONS):
        # The converter runs their last word into the next one's first.
        last = section[-1] if len(section) else None
        if last is None or (last.tail or "").strip() or last.tag in ("a", "span"):
            section.tag = "div"
    repaired = io.BytesIO()
    root.getroottree().write(repaired, method="html", encoding="utf-8")  # `tostring` keeps the GIL
    return break_rows(convert(repaired.getvalue().decode(), _OPTIONS, _KEEP_ALL))
