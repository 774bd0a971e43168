"""For the quickstart: one failing test run, through MeshAgent's real shell."""

import re
import shlex
import sys
import tempfile
from pathlib import Path

from meshagent.api import Participant
from meshagent.openai.tools.responses_adapter import ShellTool
from meshagent.tools import Toolkit

from stand_ins import ResponsesServer, serving, shell

TESTS = """
import unittest

class Prices(unittest.TestCase):
    pass

for n in range(3000):
    setattr(Prices, f"test_{n:04}", lambda self, n=n: self.assertEqual(n + (n == 1700), n))
"""


async def seen_by_the_model(llm_class):
    """The length of the shell's output, and its lines that tell of the failure."""
    call = shell(f"{shlex.quote(sys.executable)} -m unittest -v 2>&1")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_prices.py").write_text(TESTS)
        async with serving(ResponsesServer()) as api:
            api.model = lambda history: [call] if "role" in history[-1] else "done"
            llm = llm_class(base_url=api.url, api_key="stand-in", mode="request")
            async with llm.create_session() as context:
                context.append_user_message("Run the tests.")
                await llm.create_response(
                    context=context,
                    caller=Participant(id="user", attributes={}),
                    toolkits=[
                        Toolkit(name="sh", tools=[ShellTool(image=None, working_dir=folder)])
                    ],
                )
    text = api.outputs[-1][0]["stdout"]
    return len(text), re.findall(r"(?m)^(?:FAIL: \w+|AssertionError.*|FAILED.*)", text)
