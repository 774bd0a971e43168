import ast
import asyncio
import json
import logging
import re
import subprocess
import sys

import pytest

from custom_adapter import TidyAdapter
from processes import ROOT, agent_process
from support import send

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = {
    f"{page.name}-{number}": code
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))
}


def quickstart(*paths):
    command = [sys.executable, ROOT / "examples" / "quickstart.py", *paths]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_quickstart():
    result = quickstart()
    assert (result.returncode, result.stderr) == (0, "") and "stand-ins" in result.stdout
    for label in ("summary", "model", "log"):
        assert result.stdout.count(f"\n  {label} ") == 14
    assert "raises TypeError" in result.stdout and "is refused" in result.stdout


def test_quickstart_with_files(tmp_path):
    (tmp_path / "a.csv").write_text("tea,3", "utf-16")
    assert "model    'tea,3'" in quickstart(tmp_path / "a.csv").stdout
    assert "cannot read" in quickstart(tmp_path / "absent").stderr


async def test_live_chatbot(api, tmp_path):
    command = [sys.executable, ROOT / "examples" / "live_chatbot.py"]
    async with agent_process(command, tmp_path) as room:
        assert await room.chat("call clock") == "done"
    assert json.loads(api.outputs[0])["now"].endswith("+00:00")


def test_custom_adapter(caplog):
    caplog.set_level(logging.INFO)
    text = "\x1b[31mFAIL\x1b[0m sk-" + "a" * 20
    assert send(text, TidyAdapter).output == send({"a": text}, TidyAdapter).json["a"]
    assert caplog.messages[0] == "probe returned 'FAIL [redacted]'"


@pytest.mark.parametrize("code", BLOCKS.values(), ids=BLOCKS)
async def test_the_docs_code_runs_and_prints_what_it_says(code, capsys):
    result = eval(compile(code, "docs", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), {})
    if asyncio.iscoroutine(result):
        await result
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# > (.*)", code, re.MULTILINE)
