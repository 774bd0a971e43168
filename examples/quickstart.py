"""Shows what the model gets for each kind of tool result. Needs no key or account.

python examples/quickstart.py            built-in samples, some beside the stock adapter
python examples/quickstart.py FILE...    your own files
"""

import argparse
import asyncio
import datetime
import io
import json
import sys
from pathlib import Path
from types import SimpleNamespace

from meshagent.openai import OpenAIResponsesToolResponseAdapter as Stock
from meshagent.tools import Toolkit, tool
from PIL import Image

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


def picture(format):
    buffer = io.BytesIO()
    Image.linear_gradient("L").save(buffer, format)
    return buffer.getvalue()


def file(name, data, mime_type="application/octet-stream"):
    return FileChunk(name=name, mime_type=mime_type, data=data)


def ordinary_results():
    mcp = {"meta": None, "content": [{"type": "text", "text": "3 rows"}]}
    return {
        "text": TextChunk(text="It is sunny."),
        "JSON": JsonChunk(json={"city": "Köln", "degrees": 21}),
        "link": LinkChunk(name="Forecast", url="https://example.com/forecast"),
        "empty": EmptyChunk(),
        "error": ErrorChunk(text="no such city", code=404),
        "image": file("map.png", picture("PNG"), "image/png"),
        "HTML": file("page.html", b"<h1>Prices</h1><table><tr><td>tea<td>3", "text/html"),
        "MCP": TextChunk(text=json.dumps(mcp | {"structuredContent": None, "isError": False})),
        "raw outputs": RawOutputsChunk(outputs=[]),
    }


def awkward_results():
    return {
        "a date in JSON": JsonChunk(json={"due": datetime.date(2027, 1, 2)}),
        "a long log": TextChunk(text="step ok\n" * 100_000 + "FATAL disk full"),
        "a bitmap": file("scan.bmp", picture("BMP"), "image/bmp"),
        "a cut-off PNG": file("shot.png", picture("PNG")[:200], "image/png"),
        "a UTF-16 CSV": file("a.csv", "name,city\nZoë,Köln\n".encode("utf-16"), "text/csv"),
    }


def describe(output, width):
    if isinstance(output, list):
        return " + ".join(describe(part.get("text", part), width) for part in output)
    if isinstance(output, dict):
        mime_type, data = split_data_url(output.get("image_url") or output["file_data"])
        return f"<{output['type']}: {mime_type}, {len(data)} bytes>"
    if len(output) > width:
        return f"{output[: width // 4]!r} ... {output[-width * 3 // 4 :]!r}"
    return repr(output)


async def from_stock(result):
    try:
        call = SimpleNamespace(call_id="call")
        items = await Stock().create_messages(context=None, tool_call=call, response=result)
        check_items(items)
    except Refused as refusal:
        return f"is refused: {refusal.error['message']}"
    except TypeError as error:
        return f"raises TypeError: {error}"
    return describe(items[0]["output"], 120)


async def show(results, compared, width):
    print("The ChatBot, RoomClient and openai client are real.")
    print("The room and the Responses API are stand-ins on loopback.")
    waiting = iter(results.values())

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
            for number, (title, result) in enumerate(results.items()):
                await room.chat("call fetch", thread=f"{number}.thread")
                event = room.logged("llm.message")[-1]
                print(f"\n{title}")
                print(f"  summary  {describe(event['summary'], 120)}")
                print(f"  model    {describe(api.outputs[-1], width)}")
                if title in compared:
                    print(f"  stock    {await from_stock(result)}")
                line = json.dumps(event, ensure_ascii=False)
                print(f"  log      llm.message {line[:400]}{' ...' if line[400:] else ''}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path, help="files to return from the tool")
    try:
        files = {
            str(path): file(path.name, path.read_bytes()) for path in parser.parse_args().files
        }
    except OSError as error:
        parser.error(f"cannot read {error.filename}: {error.strerror}")
    sys.stdout.reconfigure(errors="backslashreplace")
    if files:
        asyncio.run(show(files, compared=(), width=2000))
    else:
        awkward = awkward_results()
        asyncio.run(show(ordinary_results() | awkward, compared=awkward, width=120))


if __name__ == "__main__":
    main()
