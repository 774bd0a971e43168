"""Reads the placeholders of a message that an earlier release stored.

Release 0.1 stored none. Release 0.2 stored "stand_ins": each marker, and each word of a replacement
beside its neighbour, as "before word", or as " word after" at the start of a line.
"""

import re
from typing import Any

from .._cutters.notices import MARKER
from .._redaction.placeholders import MIN_LENGTH, general_form, markers_in, placeholders_for
from .._secrets.keys import HIDDEN

MAX_WORDS = 100  # the most words of replacements that are read from one message

_BETWEEN_WORDS = r"[ \"'`=:,;(){}|/@&+]+"  # 0.2 kept none of these


def earlier_placeholders(sent: dict[str, Any], text: str) -> set[str]:
    """Gives the placeholders of a converted message, whose result is this text."""
    if not sent:
        return markers_in(text) | ({HIDDEN} if HIDDEN in text else set())
    entries = sent.get("stand_ins", ())
    markers = set(filter(MARKER.match, entries))
    words = dict.fromkeys(entry.split(" ")[1] for entry in entries if entry not in markers)
    shown = sent.get("text", text)
    phrases = _phrases_of(list(words)[:MAX_WORDS], shown)
    if any(HIDDEN in word for word in words):  # 0.2 kept it glued to a tag, as in XML
        phrases.add(HIDDEN)
    known = {general_form(phrase) for phrase in phrases if len(phrase) >= MIN_LENGTH}
    return markers | known | placeholders_for(known, [("", shown)])


def _phrases_of(words: list[str], text: str) -> set[str]:
    """Joins the words of each replacement again, as they stand in the text."""
    whole = {word for word in words if not word[0].isalnum() and not word[-1].isalnum()}
    word = "|".join(re.escape(word) for word in words if word not in whole)
    if not word:
        return whole
    runs = set(re.findall(rf"(?<!\w)(?:{word})(?:{_BETWEEN_WORDS}(?:{word}))*(?!\w)", text))
    # A word of a phrase may also stand in the text by itself, where it replaces nothing.
    longest = {run for run in runs if not any(run in other for other in runs - {run})}
    return whole | longest | {f"({run})" for run in longest if f"({run})" in text}
