"""Shows what the model gets from a tool. Needs no key or account.

python examples/quickstart.py            built-in samples, beside the stock adapter
python examples/quickstart.py FILE...    your own files
"""

import argparse
import asyncio
import datetime
import io
import json
import sys
import textwrap
from itertools import zip_longest
from pathlib import Path
from types import SimpleNamespace

from meshagent.openai import OpenAIResponsesAdapter as StockLLM
from meshagent.openai import OpenAIResponsesToolResponseAdapter as Stock
from meshagent.tools import Toolkit, tool
from PIL import Image

from comparisons import ORDERS, failing_tests, long_table
from meshagent_tool_adapter import (
    ChatBot,
    EmptyChunk,
    ErrorChunk,
    FileChunk,
    JsonChunk,
    LinkChunk,
    OpenAIResponsesAdapter,
    RawOutputsChunk,
    TextChunk,
)
from stand_ins import Refused, ResponsesServer, running, serving
from stand_ins.rules import check_items, split_data_url

WIDTHS = (12, 48, 13, 21)
SCREENFUL = 2000  # characters of a file's output


def picture(format):
    buffer = io.BytesIO()
    Image.linear_gradient("L").save(buffer, format)
    return buffer.getvalue()


def file(name, data, mime_type="application/octet-stream"):
    return FileChunk(name=name, mime_type=mime_type, data=data)


def samples():
    mcp = {"meta": None, "content": [{"type": "text", "text": "3 rows"}]}
    return {
        "text": TextChunk(text="It is sunny."),
        "JSON": JsonChunk(json={"city": "Köln"}),
        "link": LinkChunk(name="Map", url="/map"),
        "nothing": EmptyChunk(),
        "error": ErrorChunk(text="no such city", code=404),
        "raw outputs": RawOutputsChunk(outputs=[]),
        "MCP result": TextChunk(
            text=json.dumps(mcp | {"structuredContent": None, "isError": False})
        ),
        "date in JSON": JsonChunk(json={"due": datetime.date(2027, 1, 2)}),
        "PNG": file("map.png", picture("PNG"), "image/png"),
        "bitmap": file("scan.bmp", picture("BMP"), "image/bmp"),
        "cut-off PNG": file("a.png", picture("PNG")[:200], "image/png"),
        "web page": file("page.html", b"<h1>Prices</h1><p>Tea: 3", "text/html"),
        "UTF-16 CSV": file("a.csv", "name,city\nZoë,Köln".encode("utf-16"), "text/csv"),
    }


def describe(output):
    if isinstance(output, list):
        return "\n".join(describe(part.get("text", part)) for part in output)
    if isinstance(output, dict):
        mime_type, _ = split_data_url(output.get("image_url") or output["file_data"])
        return f"<{mime_type} attached>"
    return output.strip()


def shortened(text):
    if len(text) <= SCREENFUL:
        return text
    half = SCREENFUL // 2
    return f"{text[:half]}\n(shortened for this screen)\n{text[-half:]}"


def print_row(*cells):
    columns = map(textwrap.wrap, cells, WIDTHS)
    for line in zip_longest(*columns, fillvalue=""):
        print("  ".join(map(str.ljust, line, WIDTHS)).rstrip())


async def from_stock(result, ours):
    try:
        call = SimpleNamespace(call_id="call")
        items = await Stock().create_messages(context=None, tool_call=call, response=result)
        if not isinstance(result, RawOutputsChunk):
            check_items(items)
    except Refused:
        return "the API refuses it"
    except TypeError:
        return "raises TypeError"
    theirs = describe(items[0]["output"])
    if theirs == ours:
        return "the same"
    return theirs if len(theirs) <= WIDTHS[-1] else f"{len(theirs)} chars of JSON"


async def through_a_bot(results):
    """For each result: what the model got, and the summary that the room logged."""
    waiting, seen = iter(results), []

    @tool(name="fetch")
    async def fetch():
        result = next(waiting)
        if isinstance(result, RawOutputsChunk):  # the tool answers the call itself
            call_id = api.last_call_id
            result.outputs = [{"type": "function_call_output", "call_id": call_id, "output": "hi"}]
        return result

    async with serving(ResponsesServer()) as api:
        llm = OpenAIResponsesAdapter(base_url=api.url, api_key="stand-in")
        bot = ChatBot(llm_adapter=llm, toolkits=[Toolkit(name="demo", tools=[fetch])])
        async with running(bot) as room:
            for number in range(len(results)):
                await room.chat("call fetch", thread=f"{number}.thread")
                seen.append((describe(api.outputs[-1]), room.logged("llm.message")[-1]["summary"]))
    return seen


async def compare(title, job):
    print(f"{title} The model gets:")
    print(f"this adapter  {await job(OpenAIResponsesAdapter)}")
    print(f"stock         {await job(StockLLM)}\n")


async def show_samples():
    await compare("MeshAgent's real shell runs 3,000 tests, and one fails.", failing_tests)
    total = sum(order["total"] for order in ORDERS if order["town"] == "Oslo")
    await compare(f"A tool returns 5,000 orders, and Oslo's add up to {total}.", long_table)

    results = samples()
    seen = await through_a_bot(results.values())
    print_row("Tool returns", "The model gets", "The room logs", "Stock adapter")
    print_row(*("-" * width for width in WIDTHS))
    for (title, result), (output, summary) in zip(results.items(), seen, strict=True):
        logged = "the same" if summary == output else summary
        print_row(title, output, logged, await from_stock(result, output))
    print("\nAll settings are the defaults. The agents and their clients are real; the room and")
    print("the API are stand-ins on loopback, and the model follows a script.")


async def show_files(files):
    for path, (output, _) in zip(files, await through_a_bot(files.values()), strict=True):
        print(f"== {path}: the model gets")
        print(shortened(output))


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path, help="files to return from the tool")
    paths = parser.parse_args(arguments).files
    try:
        files = {str(path): file(path.name, path.read_bytes()) for path in paths}
    except OSError as error:
        parser.error(f"cannot read {error.filename}: {error.strerror}")
    sys.stdout.reconfigure(errors="backslashreplace")
    asyncio.run(show_files(files) if files else show_samples())


if __name__ == "__main__":
    main()
