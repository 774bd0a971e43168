"""Turns a web page into Markdown.

The converter kills the process on omitted end tags and on deep nesting, so it only ever gets a
tree that lxml has repaired, and lxml stops at a depth of 256.
"""

import io

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert
from lxml.etree import _Element as Element

from ..._base.hints import WEB_PAGE
from ..._base.internal_chunks import HintedText, Part
from ..._base.measure import Budget
from ..._base.options import Options
from ..file import File
from ..text import notes_on
from ..unusable import Unusable
from . import content, source, visibility
from .order import in_order
from .plain import plain_text
from .tables import break_rows, flatten_tables

# Without these symbols the converter drops the text, and ten to the sixth reads as ten.
_OPTIONS = ConversionOptions(sub_symbol="~", sup_symbol="^")
_SECTIONS = ("article", "aside", "footer", "header", "main", "nav", "section")
# With preprocessing, navigation, headers and forms would vanish.
_KEEP_ALL = PreprocessingOptions(enabled=False)


def read(file: File, options: Options) -> list[Part]:
    notes: list[Part] = [*notes_on(file)]
    text, is_formatted = _page_of(file, options.budget)
    if not text.strip():
        raise Unusable("the page holds no text; scripts may be needed to fill it")
    if not is_formatted:
        notes.append(f"[Plain text only: {file.name} is too large or nested too deeply to format.]")
    return [HintedText(text=text, hint=WEB_PAGE), *notes]


def _page_of(file: File, budget: Budget) -> tuple[str, bool]:
    """Gives a page's one text, and whether that is Markdown. A long page is put in order."""
    page = source.trimmed(file.text or "")
    root = source.parsed(page)
    if root is None:
        return plain_text(page), False
    having, hidden = _as_shown(root)
    targets = {element.get(name, "") for name in ("href", "src") for element in having[name]}
    content.mark_surroundings(root, having, hidden)
    visibility.mark_hidden(hidden)
    marked = _markdown(root)
    text = content.without_marks(marked)
    return text if budget.holds(text) else in_order(*content.parted(marked), targets), True


def to_markdown(page: str) -> str:
    """Converts HTML that is inside another file."""
    page = source.trimmed(page)
    root = source.parsed(page)
    if root is None:
        return plain_text(page)
    _, hidden = _as_shown(root)
    visibility.mark_hidden(hidden)
    return _markdown(root)


def _as_shown(root: Element) -> tuple[source.Attributes, list[Element]]:
    """Makes a tree say what a browser shows. Gives its attributes and its hidden elements."""
    visibility.write_out_controls(root)
    having = source.by_attribute(root)
    visibility.write_out_styles(root, having)
    return having, visibility.hidden(root, having)


def _markdown(root: Element) -> str:
    """Converts a tree, and uses it up."""
    flatten_tables(root)
    for section in root.iter(*_SECTIONS):
        # The converter runs their last word into the next one's first.
        last = section[-1] if len(section) else None
        if last is None or (last.tail or "").strip() or last.tag in ("a", "span"):
            section.tag = "div"
    repaired = io.BytesIO()
    root.getroottree().write(repaired, method="html", encoding="utf-8")  # `tostring` keeps the GIL
    return break_rows(convert(repaired.getvalue().decode(), _OPTIONS, _KEEP_ALL))
