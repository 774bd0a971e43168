"""Turns a web page into Markdown, and notes which of its lines only surround the content.

The converter kills the process on omitted end tags and on deep nesting, so it only ever gets a
tree that lxml has repaired, and lxml stops at a depth of 256.
"""

import io

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert
from lxml.etree import _Element as Element

from ..._base.model import HintedText, Options, PageLayout, Part, Surrounding
from ..file import File
from ..kinds import Unusable
from ..text import notes_on
from . import content, source, visibility
from .plain import plain_text
from .tables import break_rows, flatten_tables

# Without these symbols the converter drops the text, and ten to the sixth reads as ten.
_OPTIONS = ConversionOptions(sub_symbol="~", sup_symbol="^")
_SECTIONS = ("article", "aside", "footer", "header", "main", "nav", "section")
_KEEP_ALL = PreprocessingOptions(enabled=False)  # or navigation, headers and forms vanish


def read(file: File, options: Options) -> list[Part]:
    page = page_of(file)
    notes = notes_on(file)
    if not page.text.strip():
        raise Unusable("the page holds no text; scripts may be needed to fill it")
    if not isinstance(page.hint, PageLayout):
        notes.append(f"[Plain text only: {file.name} is too large or nested too deeply to format.]")
    return [page, *notes]


def page_of(file: File) -> HintedText:
    """Gives a page's one text, which is the same whatever the budget is."""
    page = source.trimmed(file.text or "")
    root = source.parsed(page)
    if root is None:
        return HintedText(text=plain_text(page), hint="md")
    visibility.write_out_controls(root)
    having = source.by_attribute(root)
    targets = {element.get(name, "") for name in ("href", "src") for element in having[name]}
    hidden_elements = visibility.hidden(root, having)
    content.mark_surroundings(root, having, hidden_elements)
    visibility.mark_hidden(hidden_elements)
    text, (*surroundings, hidden, link_lists) = content.read_marks(_markdown(root))
    surroundings.append(_metadata(text))
    layout = PageLayout(file.name, surroundings, hidden, link_lists, frozenset(targets))
    return HintedText(text=text, hint=layout)


def to_markdown(page: str) -> str:
    """Converts HTML that is inside another file."""
    page = source.trimmed(page)
    root = source.parsed(page)
    if root is None:
        return plain_text(page)
    visibility.write_out_controls(root)
    visibility.mark_hidden(visibility.hidden(root, source.by_attribute(root)))
    return _markdown(root)


def _metadata(markdown: str) -> Surrounding:
    """Finds the lines in which the converter lists the meta tags. A news page has dozens."""
    front_matter = markdown.partition("\n---\n")[0] if markdown.startswith("---\n") else ""
    lines = enumerate(front_matter.split("\n"))
    return Surrounding("metadata", frozenset(n for n, line in lines if line.startswith("meta-")))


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
