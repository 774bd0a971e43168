"""Refuses a call that would write one of our stand-ins over the content that it stands for.

The real content is never put back: that would let the model send a secret that it has not seen to
any address.
"""

from .._base import workers
from .._base.model import logger
from .._core import stand_ins
from .._core.options import secret_keys_of
from .._core.redact import Redactor
from .._core.turn import Turn
from .._cutters.notices import MARKER
from .._json.write import write_soon
from .._secrets.keys import HIDDEN, SecretKeys
from ..adapter import OpenAIResponsesToolResponseAdapter as Adapter
from ..chunks import ErrorChunk

LIKE_A_SECRET = "x7Qk2mZp9w"

OF_A_MARKER = (
    'The call was not run, because its arguments hold "{}". That is not in the real text: it marks '
    "a part that you were not shown, and writing it would lose that part. Change only the lines "
    "that you mean to, for example with sed or a patch, or first read the rest."
)
OF_A_REPLACEMENT = (
    "The call was not run, because its arguments hold {} in the place of a hidden value. "
    "That only stands in for the value in what you are shown. The real one is still there, "
    "and this call could overwrite it. Edit around it: change only the lines that you mean to, "
    "for example with sed or with a patch whose context leaves that line out. "
    "If you need the value itself, ask the user."
)


async def refusal_of(turn: Turn, tool: str, arguments: object) -> ErrorChunk | None:
    """Gives the error that is to answer a call, or None if the call may run."""
    if not isinstance(turn.tool_adapter, Adapter):
        return None
    known, keys = turn.conversation.stand_ins, secret_keys_of(turn.tool_adapter)
    if not known and not keys:
        return None
    text = arguments if isinstance(arguments, str) else await write_soon(arguments)
    found = await workers.by_size(len(text), _first_in, text, known, keys)
    if found is None:
        return None
    logger.warning(
        "a call to %s was not run: it holds %s in the place of real content", tool, found
    )
    words = OF_A_MARKER if MARKER.match(found) else OF_A_REPLACEMENT
    return ErrorChunk(text=words.format(found))


def _first_in(text: str, known: set[str], keys: SecretKeys | None) -> str | None:
    """Finds a stand-in. The placeholder as a secret's value is one, however it was read."""
    if keys and HIDDEN in text:
        with_real_values = text.replace(HIDDEN, LIKE_A_SECRET)
        hidden = Redactor(keys, lambda text: text).in_text(with_real_values)
        known = known | stand_ins.replacements(with_real_values, hidden)
    return stand_ins.first_in(text, known)
