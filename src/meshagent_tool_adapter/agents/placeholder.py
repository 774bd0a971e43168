"""Refuses a call that would write the placeholder of `secret_keys` over a real secret.

The arguments are searched for secrets exactly as a result is. So the placeholder is found in every
place where we may have put it, and nowhere else. The real value is never put back: that would let
the model send a secret that it has not seen to any address.
"""

from .._base import workers
from .._base.model import logger
from .._core.redact import Redactor
from .._json.encode import write
from .._secrets.keys import HIDDEN, SecretKeys
from ..adapter import OpenAIResponsesToolResponseAdapter as Adapter
from ..chunks import ErrorChunk, TextChunk

REFUSAL = (
    f"The call was not run, because its arguments hold {HIDDEN} as the value of a secret key. "
    "That word only stands in for a secret in what you are shown. The real value is still there, "
    "and this call could overwrite it. Edit around it: change only the lines that you mean to, "
    "for example with sed or with a patch whose context leaves the secret's line out. "
    "If you need the value itself, ask the user."
)


class _Search(SecretKeys):
    """Takes note when one of the secrets that it is shown is the placeholder."""

    is_found = False

    def placeholder_for(self, value: object) -> str:
        self.is_found |= isinstance(value, str) and value.lstrip().startswith(HIDDEN)
        # Some texts are searched twice, and the second pass must not find what the first wrote.
        return "x"


async def refusal_of(adapter: object, tool: str, arguments: object) -> ErrorChunk | None:
    """Gives the error that is to answer a call, or None if the call may run."""
    if not isinstance(adapter, Adapter) or not adapter._keys_to_hide:
        return None
    text = arguments if isinstance(arguments, str) else write(arguments)
    if HIDDEN not in text:
        return None
    search = _Search(adapter._keys_to_hide)
    redactor = Redactor(search, redact=str)
    await workers.by_size(len(text), redactor.in_chunk, TextChunk(text=text))
    if not search.is_found:
        return None
    logger.warning("a call to %s was not run: it holds %s in the place of a secret", tool, HIDDEN)
    return ErrorChunk(text=REFUSAL)
