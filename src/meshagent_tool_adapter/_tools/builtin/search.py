"""The search of `grep_file` and `web_grep`. It reads the text that reading or fetching gives."""

import itertools
import re
from array import array
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..._base import workers
from ..._base.internal_chunks import HintedText, Note, WholeText
from ..._base.options import Paging, ToolLimit
from ..._conversation.turn import current_turn
from ..._core import hooks
from ..._core.conversion import Conversion, conversion_in_turn
from ..._core.formatting import parts_of_file
from ..._core.unpack import as_text
from ..._files import describe
from ...chunks import FileChunk, TextChunk
from .support import count_in

CANNOT_SEARCH = "This tool cannot search that file, since no text could be read from it."
ONLY_PLAIN_WORDS = "[That file is binary, so only its plain words were searched.]"

_NUMBERED = re.compile(r"(\d+)[:-] ")  # "12: a match", "13- its context"


class Search(NamedTuple):
    """What `grep_file` or `web_grep` was asked for. `offset` counts in the searched text."""

    grep: Callable[..., str]
    pattern: str
    offset: int
    before: int
    after: int
    characters: int  # the tool's limit

    @classmethod
    def of(cls, grep: Callable[..., str], arguments: dict[str, Any], characters: int) -> "Search":
        offset, before, after = (
            count_in(arguments, name) for name in ("offset", "before", "after")
        )
        return cls(grep, str(arguments.get("pattern", "")), offset, before, after, characters)

    async def run(self, reader: str, result: WholeText | FileChunk) -> WholeText:
        """Searches the result of the tool that reads, redacted, so that it shows no more."""
        conversion = _conversion_for(reader, result)
        chunks, notes = await _texts_and_notes(conversion, result)
        is_readable = bool(chunks)
        if not is_readable and isinstance(result, FileChunk):  # Stock searches a binary file too.
            chunks = [TextChunk(text=await workers.files.run(_words_in_binary, result))]
        texts = [await as_text(await hooks.redact(conversion, chunk), "redact") for chunk in chunks]
        text = "\n".join(texts)
        matches, offsets = await workers.by_size(len(text), self._matches_in, text)
        if not is_readable and _NUMBERED.match(matches):
            notes = [ONLY_PLAIN_WORDS]
        elif not is_readable:  # "No matches" could be false
            matches = CANNOT_SEARCH
        limit = ToolLimit(self.characters, Paging(line_offsets=offsets))
        hint = result.hint if isinstance(result, WholeText) else ""
        found = WholeText(HintedText(text=matches, hint=hint), limit, notes)
        found.is_untouched = conversion.is_untouched
        return found

    def _matches_in(self, text: str) -> tuple[str, Sequence[int]]:
        """Gives the matches, and where each of their lines starts in the text."""
        rest = text[self.offset :]
        first = text.count("\n", 0, self.offset) + 1
        matches = self.grep(
            text=rest, pattern=self.pattern, start_line=first, before=self.before, after=self.after
        )
        lengths = map(len, rest.splitlines(keepends=True))
        starts = list(itertools.accumulate(lengths, initial=self.offset))
        offsets, index = array("q"), 0
        for line in matches.split("\n"):
            numbered = _NUMBERED.match(line)
            index = int(numbered[1]) - first if numbered else index + 1
            offsets.append(starts[max(0, min(index, len(starts) - 1))])
        return matches, offsets


def _conversion_for(tool: str, result: WholeText | FileChunk) -> Conversion:
    """Prepares a conversion of a tool's result in the running turn, in which a file is text."""
    turn = current_turn.get()
    assert turn is not None  # Only a turn puts our `execute` in the place of MeshAgent's.
    conversion = conversion_in_turn(turn, {"name": tool}, result)
    conversion.options = conversion.options.without_files("only text can be searched")
    return conversion


async def _texts_and_notes(
    conversion: Conversion, result: WholeText | FileChunk
) -> tuple[list[TextChunk], list[str]]:
    """Gives the texts that the model would get for a result, and the notes on them."""
    if isinstance(result, WholeText):
        return [result], list(result.notes)
    file = await hooks.redact(conversion, result)
    assert isinstance(file, FileChunk)  # Only its name was redacted.
    texts, notes = [], []
    for part in await parts_of_file(conversion, file):
        if isinstance(part, FileChunk):  # A mail gives its attachments as files.
            inner_texts, inner_notes = await _texts_and_notes(conversion, part)
            texts += inner_texts
            notes += inner_notes
        elif isinstance(part, Note):
            notes.append(part.text)
        elif isinstance(part, TextChunk):
            texts.append(part)
    return texts, notes


def _words_in_binary(chunk: FileChunk) -> str:
    file = describe(chunk)
    return file.data.decode(errors="replace") if file.text is None else ""
