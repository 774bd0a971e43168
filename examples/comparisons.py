"""For the quickstart: two jobs that a scripted model does under either LLM adapter."""

import re
import shlex
import sys
import tempfile
from pathlib import Path

from meshagent.api import Participant
from meshagent.openai.tools.responses_adapter import ShellTool
from meshagent.tools import Toolkit, tool

from stand_ins import Call, ResponsesServer, serving, shell

TESTS = """
import unittest

class Prices(unittest.TestCase):
    pass

for n in range(3000):
    setattr(Prices, f"test_{n:04}", lambda self, n=n: self.assertEqual(n + (n == 1700), n))
"""
ORDERS = [{"id": n, "town": ("Oslo", "Rome")[n % 2], "total": n * 37 % 500} for n in range(5000)]
SQL = "SELECT sum(total) FROM rows WHERE town = 'Oslo'"


async def outputs_of(llm_class, model, tools):
    """Runs one turn with default settings, and gives the outputs that the model got."""
    async with serving(ResponsesServer()) as api:
        api.model = model
        llm = llm_class(base_url=api.url, api_key="stand-in", mode="request")
        async with llm.create_session() as context:
            context.append_user_message("Go.")
            await llm.create_response(
                context=context,
                caller=Participant(id="user", attributes={}),
                toolkits=[Toolkit(name="demo", tools=tools)],
            )
    return api.outputs


async def failing_tests(llm_class):
    """Runs tests in MeshAgent's real shell. Says what the model learns of the one that fails."""

    def model(history):
        run = shell(f"{shlex.quote(sys.executable)} -m unittest -v 2>&1")
        return [run] if "role" in history[-1] else "done"

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_prices.py").write_text(TESTS)
        ((command,),) = await outputs_of(
            llm_class, model, [ShellTool(image=None, working_dir=folder)]
        )
    text = command["stdout"]
    failures = re.findall(r"(?m)^(?:FAIL: \w+|AssertionError.*|FAILED.*)", text)
    return f"{len(text):,} chars: {' | '.join(failures) or 'no word of the failure'}"


async def long_table(llm_class):
    """Returns a long table from a tool. The model queries it, if its notice has a handle."""

    @tool(name="orders")
    async def orders():
        return {"orders": ORDERS}

    def model(history):
        if "role" in history[-1]:
            return [Call("orders")]
        handle = re.search(r'handle=\\?"(\w+)', history[-1]["output"])
        return [Call("query_tool_output", {"handle": handle[1], "sql": SQL})] if handle else "done"

    table, *answers = await outputs_of(llm_class, model, [orders])
    shown = f"{table.count('"id"'):,} rows"
    if not answers:
        return f"{shown}, and no way to get the others"
    return f"{shown} and a handle; {SQL} gives {answers[0].splitlines()[1]}"
