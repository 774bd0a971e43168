"""A subclass that strips colour codes, redacts keys and also logs to Python's logging.

Pass `tool_adapter=TidyAdapter()`, or set MESHAGENT_TOOL_ADAPTER=custom_adapter:TidyAdapter.
"""

import logging
import re

from meshagent_tool_adapter import OpenAIResponsesToolResponseAdapter

# JSON writes the escape character as \u001b.
COLOUR = re.compile(r"(?:\x1b|\\u001b)\[[0-9;]*m")
KEY = re.compile(r"sk-[A-Za-z0-9_-]{16,}")

logger = logging.getLogger("tool_calls")


class TidyAdapter(OpenAIResponsesToolResponseAdapter):
    async def to_plain_text(self, *, response):
        text = await super().to_plain_text(response=response)
        return KEY.sub("[redacted]", COLOUR.sub("", text))

    def log_call(self, *, tool_call, summary, **rest):
        logger.info("%s returned %.200r", tool_call.name, summary)
        super().log_call(tool_call=tool_call, summary=summary, **rest)
