"""Gives the long texts inside a JSON result handles of their own.

A function shell returns `{"results": [{"stdout": "...", ...}]}`. Stored as JSON, what it printed
would be one line full of escapes, which no gap's line numbers are true of. So if a cut left out
nothing but parts of a few such texts, each of them is stored in the place of the JSON.
"""

from collections.abc import Iterator

from .._base.digest import handle_for
from .._json.media import tokens_in
from .json_excerpt import Container, Node, Quoted, String

MAX_TEXTS = 6  # each handle takes 70 bytes


def with_own_handles(root: Node) -> tuple[Node, dict[str, str]]:
    """Gives the tree with a handle on each cut string, and the texts to store; or none of them."""
    cut = list(_cut_nodes(root))
    texts = [node.whole for node in cut if isinstance(node, String) and _has_lines(node.whole)]
    are_all = len(texts) == len(cut) <= MAX_TEXTS
    handles = {text: handle_for(text) for text in texts} if are_all else {}
    return with_handles(root, handles), {handle: text for text, handle in handles.items()}


def with_handles(node: Node, handles: dict[str, str]) -> Node:
    """Puts each string's handle in the place of its whole text, which an excerpt must not keep."""
    match node:
        case String() if node.whole in handles:
            return String(node.excerpt, offsets=None, handle=handles[node.whole])
        case String():
            return node._replace(whole="")
        case Quoted():
            return Quoted(with_handles(node.node, handles))
        case Container():
            entries = [e._replace(value=with_handles(e.value, handles)) for e in node.entries]
            return node._replace(entries=entries)
    return node


def _has_lines(text: str) -> bool:
    return "\n" in text.strip() and not tokens_in(text)


def _cut_nodes(node: Node) -> Iterator[Node]:
    """Gives each value of which something is left out, in the order in which they are written."""
    if isinstance(node, Container) and len(node.entries) == node.length and not node.description:
        for entry in sorted(node.entries):
            yield from _cut_nodes(entry.value)
    elif not isinstance(node, bytes):
        yield node
