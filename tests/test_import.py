"""What a host's own process sees. Starting one takes seconds, so one serves all the claims."""

import json
import subprocess
import sys

from samples import pdf

BOT = """
import asyncio, json, pathlib, sys
from meshagent import openai
from meshagent.agents import chat
from PIL import Image

def state():
    classes = (openai.OpenAIResponsesAdapter, chat.ChatBot)
    return [(cls, dict(vars(cls))) for cls in classes], Image.MAX_IMAGE_PIXELS

before, loaded = state(), set(sys.modules)
import meshagent_tool_adapter._agent.cli
from meshagent_tool_adapter import FileChunk, OpenAIResponsesToolResponseAdapter as Adapter
new = {name.partition(".")[0] for name in set(sys.modules) - loaded} - sys.stdlib_module_names
seen = {"is unchanged": state() == before, "libraries": sorted(new)}

for name in ("json", "pypdfium2"):  # as an agent might write them beside the script
    pathlib.Path(f"{name}.py").write_text("raise SystemExit(9)")
result = FileChunk(name="a.pdf", mime_type="application/pdf", data=sys.stdin.buffer.read())
text, _ = asyncio.run(Adapter(supports_files=False).format_file(response=result))
print(json.dumps(seen | {"text": text.text, "has PDFium": "pypdfium2" in sys.modules}))
"""


def test_importing_patches_nothing_and_only_a_clean_child_reads_a_pdf(tmp_path):
    (tmp_path / "bot.py").write_text(BOT)
    printed = subprocess.check_output([sys.executable, "bot.py"], input=pdf("read"), cwd=tmp_path)
    seen = json.loads(printed)
    assert seen["is unchanged"]
    assert set(seen["libraries"]) <= {"meshagent_tool_adapter", "orjson", "pybase64"}
    assert seen["text"] == "read"
    assert not seen["has PDFium"]
