"""Makes a tree's text say what a browser shows: controls, icons, styles and what is hidden."""

import re
from collections.abc import Callable

from lxml import etree
from lxml.etree import _Element as Element

from .source import Attributes, assignable, words_of

NOT_DISPLAYED = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_STRUCK = re.compile(r"text-decoration(?:-line)?\s*:[^;]*line-through", re.I)
_SHIFTED = re.compile(r"vertical-align\s*:\s*(su[pb])", re.I)  # "super" or "sub"
_BLOCKS = ("p", "div", "li", "dd", "dt", "td", "th", "h1", "h2", "h3", "h4", "h5", "h6")
_WHOLE_PAGE = ("html", "body")
_CONTAINERS = ("table", "thead", "tbody", "tfoot", "tr", "ul", "ol", "dl")


def write_out_controls(root: Element) -> None:
    """Replaces each control, icon and formula with the words that it stands for."""
    for template in list(root.iter("template")):
        if template.get("shadowrootmode"):  # Only this kind of template is shown.
            template.tag = "div"
    etree.strip_elements(root, "template", "datalist", with_tail=False)
    for element in list(root.iter(*_WORDS_FOR)):
        words = _WORDS_FOR[str(element.tag)](element)
        if words is not None:
            del element[:]
            element.tag = "span"
            element.text = assignable(f" {words} ") if words else ""


def write_out_styles(root: Element, having: Attributes) -> None:
    """Puts a tag around what an inline style raises, lowers or strikes through."""
    for element in root.iter("strike"):
        element.tag = "del"
    for element in having["style"]:
        style = element.get("style", "")
        shift = _SHIFTED.search(style)
        if shift and element.tag not in _BLOCKS:
            _wrap(element, shift[1].lower())
        if _STRUCK.search(style):
            _wrap(element, "del")


def _wrap(element: Element, tag: str) -> None:
    """Puts a tag around an element's content; or around that of each block in it."""
    blocks = list(element.iter(*_BLOCKS)) or [element]
    for block in blocks:
        is_innermost = next(block.iterdescendants(*_BLOCKS), None) is None
        has_the_tag = block.tag == tag or (tag, block.tag) == ("del", "s")
        if is_innermost and not has_the_tag and next(block.iterancestors(tag), None) is None:
            wrapper = etree.Element(tag)
            wrapper.text, block.text = assignable(block.text), None
            wrapper.extend(block)
            block.append(wrapper)


def hidden(root: Element, having: Attributes) -> list[Element]:
    """Finds the outermost elements with text that is not shown."""
    candidates = {each for each in having["style"] if NOT_DISPLAYED.search(each.get("style", ""))}
    closed = (dialog for dialog in root.iter("dialog") if dialog.get("open") is None)
    candidates.update(having["hidden"], closed)
    # A page may hide all of itself until a script has run.
    candidates = {each for each in candidates if each.tag not in _WHOLE_PAGE}
    outermost = [each for each in candidates if candidates.isdisjoint(each.iterancestors())]
    return [each for each in outermost if words_of(each)]


def mark_hidden(elements: list[Element]) -> None:
    """Puts "[hidden: ...]" around their text. It may be a tab's content, so it stays."""
    pending = list(elements)
    for element in pending:
        if element.tag in _CONTAINERS:  # A container holds no text of its own.
            pending += [child for child in element if words_of(child)]
        elif len(element):
            element.text = f"[hidden: {assignable(element.text)}"
            element[-1].tail = f"{assignable(element[-1].tail)}]"
        else:
            element.text = f"[hidden: {assignable(element.text).strip()}]"


def _title(svg: Element) -> str:
    title = next(svg.iter("title"), None)
    return svg.get("aria-label", "") if title is None else words_of(title)


def _chosen(menu: Element) -> str:
    """Gives the options that a menu shows as chosen."""
    options = list(menu.iter("option"))
    chosen = [option for option in options if option.get("selected") is not None]
    if not chosen and menu.get("multiple") is None:
        chosen = options[:1]
    return ", ".join(words_of(option) or option.get("label", "") for option in chosen)


def _value(field: Element) -> str | None:
    """Gives what an input field shows."""
    kind = field.get("type", "").lower()
    parent = field.getparent()
    if kind == "checkbox" and parent is not None and parent.tag == "li":
        in_cell = next(field.iterancestors("td", "th"), None) is not None
        if not in_cell:
            return None  # The converter writes task lists itself.
    if kind in ("checkbox", "radio"):
        return "[ ]" if field.get("checked") is None else "[x]"
    return "" if kind in ("hidden", "password", "image") else field.get("value", "")


def _formula(math: Element) -> str | None:
    """Gives a formula's own text. The converter would write a hundred lines of its markup."""
    words = math.get("alttext")
    return None if words is None else " ".join(words.split())


# Each gives None for an element that is to stay as it is.
_WORDS_FOR: dict[str, Callable[[Element], str | None]] = {
    "svg": _title,
    "select": _chosen,
    "input": _value,
    "math": _formula,
}
