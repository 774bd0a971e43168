"""A process agent with MeshAgent's real shell and storage tools, working in the current folder.

python examples/process_agent.py "Why do the tests fail?"

It needs OPENAI_API_KEY and OPENAI_BASE_URL. The model's commands run on this machine, unasked.
"""

import asyncio
import os
import sys

from meshagent.agents import messages
from meshagent.agents.process import AgentSupervisor, LLMAgentProcess, Message
from meshagent.api import Participant
from meshagent.openai.tools.responses_adapter import ShellTool
from meshagent.tools import Toolkit
from meshagent.tools.storage import StorageToolkit, StorageToolLocalMount

from meshagent_tool_adapter import (
    OpenAIResponsesAdapter,
    OpenAIResponsesToolResponseAdapter,
)


class Terminal(AgentSupervisor):
    """Prints the agent's answer. In a room, a channel would send it to the chat."""

    def __init__(self):
        super().__init__()
        self.turn_ended = asyncio.Event()

    def send(self, message):
        if message.data.type == messages.AGENT_EVENT_TEXT_CONTENT_DELTA:
            print(message.data.text, end="", flush=True)
        elif message.data.type == messages.AGENT_EVENT_TURN_ENDED:
            print(f"\nError: {message.data.error.message}" if message.data.error else "")
            self.turn_ended.set()


async def ask(question, folder):
    tool_adapter = OpenAIResponsesToolResponseAdapter(secret_keys=["password", "token", "api_key"])
    agent = LLMAgentProcess(
        thread_id="main",
        participant=Participant(id="helper", attributes={"name": "helper"}),
        llm_adapter=OpenAIResponsesAdapter(
            api_key=os.environ["OPENAI_API_KEY"], mode="request", tool_adapter=tool_adapter
        ),
        toolkits=[
            Toolkit(name="shell", tools=[ShellTool(image=None, working_dir=folder)]),
            StorageToolkit(mounts=[StorageToolLocalMount(path="/", local_path=folder)]),
        ],
    )
    await agent.start(terminal := Terminal())
    try:
        start = messages.TurnStart(
            type=messages.AGENT_MESSAGE_TURN_START,
            thread_id="main",
            content=[{"type": "text", "text": question}],
        )
        agent.send(Message(data=start))
        await terminal.turn_ended.wait()
    finally:
        await agent.stop(terminal)


if __name__ == "__main__":
    if len(sys.argv) != 2 or "OPENAI_API_KEY" not in os.environ:
        sys.exit(__doc__)
    asyncio.run(ask(sys.argv[1], os.getcwd()))
