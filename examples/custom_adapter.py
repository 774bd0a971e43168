"""A subclass that strips colour codes, redacts keys, shortens summaries and logs them.

Pass `tool_adapter=TidyAdapter()`, or set MESHAGENT_TOOL_ADAPTER=custom_adapter:TidyAdapter.
"""

import logging
import re

from meshagent_tool_adapter import OpenAIResponsesToolResponseAdapter

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# All of "sk-proj-..." and its like; not the locale "sk-SK", nor the end of "disk-usage-report".
KEY = re.compile(r"(?<![\w-])sk-[\w-]{20,}")

logger = logging.getLogger("tool_calls")


class TidyAdapter(OpenAIResponsesToolResponseAdapter):
    def redact(self, *, text):
        return KEY.sub("[redacted]", COLOUR.sub("", text))

    async def summarize(self, *, response, text):
        """The host sees the last line. The model still gets everything."""
        return text.rstrip().rpartition("\n")[2]

    def log_call(self, *, tool_call, summary, **rest):
        logger.info("%s returned %.200r", tool_call.name, summary)
        super().log_call(tool_call=tool_call, summary=summary, **rest)
