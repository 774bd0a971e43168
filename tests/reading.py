"""Reads stored outputs back, as the model would."""

import re

from meshagent.agents.context import AgentSessionContext

from meshagent_tool_adapter import OutputStore
from meshagent_tool_adapter.agents.read_back import with_read_tool
from support import CALL, Adapter, Sent, convert


def handles(text):
    return re.findall(r'read_tool_output with handle=\\?"([A-Za-z0-9]+)\\?"', text)


def numbered(text):
    """The lines as a shell counts them."""
    end = "\r" if "\n" not in text[:-2] and "\r" in text[:-2] else "\n"
    return re.findall(f"[^{end}]*{end}|[^{end}]+", text)


def filled_in(output, text):
    """The output with the text's own lines in the place of each gap."""

    def missing(gap):
        return "".join(every[int(gap[1]) - 1 : int(gap[2])])

    every = numbered(text)
    return re.sub(
        r"(?m)^\[(?:The tool call[^.]+\. )?lines (\d+)-(\d+) omitted.*\]\n?", missing, output
    )


class Conversation:
    def __init__(self, cls=Adapter, max_bytes=10**8, **options):
        self.adapter = cls(**{"store": OutputStore(max_bytes=max_bytes)} | options)
        self.context = AgentSessionContext()

    async def send(self, response):
        return Sent(await convert(self.adapter, response, context=self.context))

    async def read(self, handle, offset=None, find=None):
        (toolkit,) = with_read_tool([], self.adapter, self.context)
        page = await toolkit.tools[0].execute(None, handle=handle, offset=offset, find=find)
        call = CALL.model_copy(update={"name": "read_tool_output"})
        return Sent(await convert(self.adapter, page, context=self.context, tool_call=call)).output

    async def query(self, handle, sql):
        (toolkit,) = with_read_tool([], self.adapter, self.context)
        answer = await toolkit.tools[1].execute(None, handle=handle, sql=sql)
        call = CALL.model_copy(update={"name": "query_tool_output"})
        return Sent(
            await convert(self.adapter, answer, context=self.context, tool_call=call)
        ).output

    async def read_all(self, handle):
        pages, offset = [], [0]
        while offset:
            page, _, footer = (await self.read(handle, int(offset[0]))).rpartition("\n")
            pages.append(page)
            offset = re.findall(r"next offset=(\d+)", footer)
        return "".join(pages)
