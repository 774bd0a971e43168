"""Runs the adapter, and checks whatever it returns against the API's rules."""

import asyncio
import io
import json
import re

from meshagent.tools import Toolkit, tool
from openai.types.responses import ResponseFunctionToolCall
from PIL import Image

from meshagent_tool_adapter import OpenAIResponsesToolResponseAdapter as Adapter
from stand_ins.rules import check_items, check_totals, parts_of, split_data_url

CALL = ResponseFunctionToolCall(type="function_call", call_id="c1", name="probe", arguments="{}")
KEY = "sk-" + "A1b2" * 8
TRUNCATED = "The tool call returned too much data and was truncated."


class Sent:
    def __init__(self, items):
        (item,) = items
        assert (item["type"], item["call_id"]) == ("function_call_output", "c1")
        json.dumps(item, ensure_ascii=False).encode()
        check_items(items)
        check_totals(items, max_images=50, max_file_bytes=49_999_999)
        self.output = item["output"]
        self.images = [split_data_url(p["image_url"]) for p in parts_of(items, "input_image")]
        self.files = [
            (p["filename"], *split_data_url(p["file_data"])) for p in parts_of(items, "input_file")
        ]
        self.texts = [p["text"] for p in parts_of(items, "input_text")]
        if not self.images and not self.files:
            assert type(self.output) is str
            self.texts = [self.output]
        self.text = "\n".join(self.texts)

    @property
    def json(self):
        return json.loads(self.text, parse_constant=_not_json)

    @property
    def picture(self):
        ((mime_type, data),) = self.images
        picture = Image.open(io.BytesIO(data))
        assert mime_type == Image.MIME[picture.format].replace("mpo", "jpeg")
        return picture


def _not_json(constant):
    raise AssertionError(constant)


async def convert(adapter, response, **arguments):
    arguments = {"context": None, "tool_call": CALL} | arguments
    return await adapter.create_messages(response=response, **arguments)


def send(response, cls=Adapter, **options):
    return Sent(asyncio.run(convert(cls(**options), response)))


def summary(response, cls=Adapter, **options):
    return asyncio.run(cls(**options).to_plain_text(response=response))


class Tools(Toolkit):
    """One tool for each keyword. It returns the value, or calls it, or raises it."""

    def __init__(self, **results):
        self.runs = []
        super().__init__(name="test", tools=[self._tool(*entry) for entry in results.items()])

    def _tool(self, name, result):
        @tool(name=name)
        async def run():
            self.runs.append(name)
            if isinstance(result, Exception):
                raise result
            return result() if callable(result) else result

        return run


class Redacting(Adapter):
    def redact(self, *, text):
        return re.sub(r"\bsk-\w+", "[key]", text)


class Rewriting(Adapter):
    """Redacts the written text, where `Redacting` gets the strings that it is made of."""

    async def to_plain_text(self, *, response):
        text = await super().to_plain_text(response=response)
        return re.sub(r"sk-[A-Za-z0-9_-]{16,}", "[redacted]", text)


class Tagging(Adapter):
    """Shows in the output which adapter made it."""

    tag = "tagged"

    async def to_plain_text(self, *, response):
        return f"{self.tag}: {await super().to_plain_text(response=response)}"


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)
