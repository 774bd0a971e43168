"""A Responses API with a scripted model, over JSON, server-sent events and websocket."""

import itertools
import json
from typing import NamedTuple

from aiohttp import web

from .rules import Refused, check_items, check_totals, check_window


class Call(NamedTuple):
    name: str
    arguments: dict | None = None


def obey(history):
    """The default model. Told "call a b", it calls those tools; then it says "done"."""
    last = history[-1]
    said = last["content"] if last.get("role") == "user" else ""
    said = said if isinstance(said, str) else said[0].get("text", "")
    names = said.partition("call ")[2].split()
    return [Call(name) for name in names] or "done"


class ResponsesServer:
    def __init__(self):
        self.model = obey  # takes the history; returns a reply or a list of calls
        self.rule = lambda items: None  # a further check on each request's input
        self.max_images = 1500
        self.max_file_bytes = 50_000_000
        self.window = 10**9  # in tokens
        self.whole_rule = lambda history: None  # and one on the whole conversation
        self.requests = []  # every body, refused or not
        self.refusals = 0
        self.history = []  # the whole input of the last request that was accepted
        self.last_call_id = None
        self._ids = itertools.count(1)

    @property
    def outputs(self):
        """The tool outputs that the model last saw."""
        return [i["output"] for i in self.history if i.get("type") == "function_call_output"]

    async def handle(self, request):
        if not request.path.endswith("/responses"):
            raise web.HTTPNotFound()
        if request.method == "GET":
            return await self._websocket(request)
        body = await request.json()
        try:
            response = self._respond(body, [])
            events = _events(response)
        except Refused as refusal:
            self.refusals += 1
            if not refusal.event:
                return web.json_response({"error": refusal.error}, status=refusal.status)
            response, events = _failed(refusal), [_error_event(refusal)]
        if not body.get("stream"):
            return web.json_response(response)
        stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
        return web.Response(text=stream, content_type="text/event-stream")

    async def _websocket(self, request):
        socket = web.WebSocketResponse(max_msg_size=0, compress=False)
        await socket.prepare(request)
        earlier = {}
        async for message in socket:
            body = message.json()
            try:
                response = self._respond(body, earlier.get(body.get("previous_response_id"), []))
            except Refused as refusal:
                self.refusals += 1
                events = [_error_event(refusal)]
            else:
                earlier = {response["id"]: self.history + response["output"]}
                events = _events(response)
            for event in events:
                await socket.send_json(event)
        return socket

    def _respond(self, body, earlier):
        self.requests.append(body)
        history = earlier + body["input"]
        check_items(body["input"])
        check_totals(history, self.max_images, self.max_file_bytes)
        self.rule(body["input"])
        self.whole_rule(history)
        check_window(history, self.window)
        self.history = history
        answer = self.model(history)
        if isinstance(answer, str):
            content = [{"type": "output_text", "text": answer, "annotations": []}]
            output = [self._item("message", role="assistant", content=content)]
        else:
            output = [
                self._item(
                    "function_call",
                    call_id=f"call_{next(self._ids)}",
                    name=call.name,
                    arguments=json.dumps(call.arguments or {}),
                )
                for call in answer
            ]
            self.last_call_id = output[-1]["call_id"]
        return {"id": f"resp_{next(self._ids)}", "status": "completed", "output": output}

    def _item(self, type, **fields):
        return {"type": type, "id": f"item_{next(self._ids)}", "status": "completed", **fields}


def _failed(refusal):
    error = {"code": refusal.error["code"], "message": refusal.error["message"]}
    return {"id": "resp_failed", "status": "failed", "output": [], "error": error}


def _error_event(refusal):
    if refusal.event == "response.failed":
        return {"type": "response.failed", "response": _failed(refusal)}
    if refusal.event == "error":
        return {"type": "error", **_failed(refusal)["error"]}
    return {"type": "error", "status": refusal.status, "error": refusal.error}


def _events(response):
    yield {"type": "response.created", "response": {**response, "output": []}}
    for index, item in enumerate(response["output"]):
        yield {"type": "response.output_item.added", "output_index": index, "item": item}
        for part in item.get("content", []):
            place = {"item_id": item["id"], "output_index": index, "content_index": 0}
            yield {"type": "response.content_part.added", "part": part | {"text": ""}, **place}
            yield {"type": "response.output_text.done", "text": part["text"], **place}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": response}
