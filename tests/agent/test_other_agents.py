"""MeshAgent's other agents take our LLM adapter as they take stock's."""

import base64
import datetime
import email.policy

import pytest
from meshagent.agents.context import TaskContext
from meshagent.agents.llmrunner import LLMTaskRunner
from meshagent.agents.mail import MailBot
from meshagent.agents.worker import Worker

from meshagent_tool_adapter import OpenAIResponsesAdapter
from stand_ins import Call, running
from stored_threads import calling
from support import Tagging, Tools, until

MAIL = b"From: ann@a.test\nTo: bot@a.test\n\ngo"


class Unqueued:
    """The stand-in room has no queues, tables or mail, so the test hands the message over."""

    async def run(self, *, room):
        pass

    def get_requirements(self):
        return []


class OneJob(Unqueued, Worker):
    pass


class OneMail(Unqueued, MailBot):
    async def save_email_message(self, *, content, role):
        message = email.message_from_bytes(content, policy=email.policy.default)
        return self.message_to_json(message=message, role=role)

    async def send_reply_message(self, *, reply, **_):
        return reply


async def by_a_queue(agent):
    message = {"prompt": "go", "base64": base64.b64encode(MAIL).decode()}
    toolkits = await agent.get_message_toolkits(message=message)
    async with await agent.init_session() as session:
        return await agent.process_message(chat_context=session, message=message, toolkits=toolkits)


async def by_a_task(agent):
    async with await agent.init_session() as session:
        room, caller = agent.room, agent.room.local_participant
        context = TaskContext(
            session=session, room=room, caller=caller, on_behalf_of=None, toolkits=[]
        )
        return await agent.ask(context=context, arguments={"prompt": "go"})


@pytest.mark.parametrize(
    ("cls", "options", "ask"),
    [
        (OneJob, {"queue": "jobs"}, by_a_queue),
        (OneMail, {"email_address": "bot@a.test"}, by_a_queue),
        (LLMTaskRunner, {}, by_a_task),
    ],
    ids=["Worker", "MailBot", "LLMTaskRunner"],
)
async def test_an_agent_converts_and_logs_through_our_llm_adapter(api, cls, options, ask):
    api.model = calling(Call("due"))
    llm = OpenAIResponsesAdapter(base_url=api.url, tool_adapter=Tagging())
    agent = cls(llm_adapter=llm, toolkits=[Tools(due={"on": datetime.date(2027, 1, 2)})], **options)
    async with running(agent) as room:
        assert await ask(agent) == "done"
        await until(lambda: room.logged("llm.message"))
    assert api.outputs == ['tagged: {"on":"2027-01-02"}']
