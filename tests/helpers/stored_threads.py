"""Runs the real process agent on a stored thread."""

import json

import pyarrow
from meshagent.agents import messages
from meshagent.agents.dataset_thread_storage import DatasetThreadStorage
from meshagent.agents.process import AgentSupervisor, LLMAgentProcess, Message
from meshagent.api import Participant

from meshagent_tool_adapter import OpenAIResponsesAdapter, OutputStore
from support import Redacting, until

THREAD = "dataset://threads/one"


class Datasets:
    """The room's table service, in memory. Like the real one, it sorts the keys of JSON."""

    def __init__(self):
        self.rows, self.schema = [], None

    async def list_tables(self, **_):
        return ["one"] if self.schema else []

    async def create_table_with_schema(self, *, schema, **_):
        self.schema = schema

    async def inspect(self, **_):
        return self.schema

    async def insert(self, *, records, **_):
        for record in records:
            data = json.dumps(record["data"].to_json(), sort_keys=True, ensure_ascii=False)
            self.rows.append(record | {"data": data})

    async def search(self, **_):
        return pyarrow.Table.from_pylist(self.rows)

    async def optimize(self, **_):
        pass


class Supervisor(AgentSupervisor):
    ended = False

    def send(self, message):
        self.ended |= message.data.type == messages.AGENT_EVENT_TURN_ENDED


async def run(datasets, text, tools, llm=None, mode="request"):
    """Starts a new process agent on the stored thread, for one turn."""
    adapter = Redacting(store=OutputStore(), per_tool={"brief": {"max_tool_call_lines": 4}})
    process = LLMAgentProcess(
        thread_id=THREAD,
        participant=Participant(id="bot", attributes={"name": "bot"}),
        llm_adapter=llm or OpenAIResponsesAdapter(mode=mode, api_key="k", tool_adapter=adapter),
        toolkits=tools if isinstance(tools, list) else [tools],
        thread_storage=DatasetThreadStorage(client=datasets, path=THREAD),
    )
    await process.start(supervisor := Supervisor())
    content = [{"type": "text", "text": text}]
    start = messages.TurnStart(
        type=messages.AGENT_MESSAGE_TURN_START, thread_id=THREAD, content=content
    )
    process.send(Message(data=start))
    await until(lambda: supervisor.ended)
    await process.stop(supervisor)


def calling(*calls):
    return lambda history: list(calls) if "role" in history[-1] else "done"
