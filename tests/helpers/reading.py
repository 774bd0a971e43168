"""Reads stored outputs back, as the model would."""

import re

from meshagent.agents.context import AgentSessionContext

from meshagent_tool_adapter import OpenAIResponsesAdapter, OutputStore
from meshagent_tool_adapter._conversation import turn
from meshagent_tool_adapter._tools.read_back import read_back_tools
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
    """A turn without a server, in which the test plays the model."""

    def __init__(self, cls=Adapter, max_bytes=10**8, **options):
        self.adapter = cls(**{"store": OutputStore(max_bytes=max_bytes)} | options)
        self.context = AgentSessionContext()
        has_store = self.adapter.store is not None
        self.llm = OpenAIResponsesAdapter(tool_adapter=self.adapter, read_back=has_store)

    async def send(self, response, tool_call=CALL):
        with turn.during(self._turn()):
            items = await convert(self.adapter, response, context=self.context, tool_call=tool_call)
        return Sent(items)

    async def read(self, handle, offset=None, **arguments):
        return await self._call("read_tool_output", handle=handle, offset=offset, **arguments)

    async def query(self, handle, sql):
        return await self._call("query_tool_output", handle=handle, sql=sql)

    async def _call(self, name, **arguments):
        running = self._turn()
        tool = read_back_tools(running, running.store).get_tool(name)
        answer = await tool.execute(None, **arguments)
        return (await self.send(answer, CALL.model_copy(update={"name": name}))).output

    def _turn(self):
        return self.llm._turn_in(self.context, turn.Conversation())

    async def read_all(self, handle):
        pages, offset = [], [0]
        while offset:
            page, _, footer = (await self.read(handle, int(offset[0]))).rpartition("\n")
            pages.append(page)
            offset = re.findall(r"next offset=(\d+)", footer)
        return "".join(pages)
