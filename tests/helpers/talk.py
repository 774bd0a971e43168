"""A conversation with the stand-in API, through the real LLM adapter and `openai` client."""

import contextlib

from meshagent.api import Participant

from meshagent_tool_adapter import OpenAIResponsesAdapter
from stand_ins.rules import parts_of, split_data_url


class Talk:
    def __init__(self, llm, context, transport, tools):
        self.llm, self.context, self.tools, self.events = llm, context, tools, []
        # In request mode, an event handler is what turns streaming on.
        self.options = {} if transport == "unstreamed" else {"event_handler": self.events.append}

    async def say(self, text, **options):
        self.context.append_user_message(text)
        return await self.llm.create_response(
            context=self.context,
            caller=Participant(id="p", attributes={}),
            toolkits=self.tools
            if isinstance(self.tools, list)
            else [self.tools] * bool(self.tools),
            **self.options | options,
        )

    async def run(self, api, *calls, **options):
        """The model makes these calls. Returns the output of the last."""
        api.model = lambda history: list(calls) if "role" in history[-1] else "done"
        assert await self.say("go", **options) == "done"
        return api.outputs[-1]

    def add_result(self, output, name="old"):
        call_id = f"old_{len(self.context.messages)}"
        call = {"type": "function_call", "call_id": call_id, "name": name, "arguments": "{}"}
        result = {"type": "function_call_output", "call_id": call_id, "output": output}
        self.context.messages.extend([call, result])


@contextlib.asynccontextmanager
async def talking(transport, tools=None, cls=OpenAIResponsesAdapter, **options):
    llm = cls(mode="websocket" if transport == "websocket" else "request", api_key="k", **options)
    llm._max_retry_backoff_seconds = 0.001
    async with llm.create_session() as context:
        yield Talk(llm, context, transport, tools)


def images(api):
    return [split_data_url(part["image_url"])[1] for part in parts_of(api.history, "input_image")]
