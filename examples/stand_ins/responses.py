"""A Responses API with a scripted model, over JSON, server-sent events and websocket."""

import itertools
import json
from typing import NamedTuple

from aiohttp import web

from .rules import Refused, check_items, check_totals, check_window


class Call(NamedTuple):
    name: str
    arguments: dict | None = None


class Native(NamedTuple):
    """An item of any other type, such as a native call or reasoning."""

    type: str
    fields: dict


def shell(*commands, **action):
    return Native("shell_call", {"action": {"commands": commands, **action}})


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
        # For the next streams: None, or how each breaks off in the place of its last event.
        self.endings = []  # a Refused with an `event`, "silence" or "disconnect"
        self.requests = []  # every body, refused or not
        self.refusals = 0
        self.history = []  # the whole input of the last request that was accepted
        self.last_call_id = None
        self._ids = itertools.count(1)

    @property
    def outputs(self):
        """The tool outputs that the model last saw."""
        return [i["output"] for i in self.history if i.get("type", "").endswith("_call_output")]

    async def handle(self, request):
        if request.path.endswith("/responses/compact"):
            return self._compact(await request.json())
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
            response, events = _failed(refusal), _error_events(refusal)
        if not body.get("stream"):
            return web.json_response(response)
        events, ending = self._ended(events)
        stream = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await stream.prepare(request)
        await stream.write("".join(f"data: {json.dumps(event)}\n\n" for event in events).encode())
        if ending == "disconnect":
            request.transport.close()
        return stream

    def _compact(self, body):
        self.requests.append(body)
        try:
            self.whole_rule(body["input"])
            check_window(body["input"], self.window)
        except Refused as refusal:
            return web.json_response({"error": refusal.error}, status=refusal.status)
        summary = {"type": "compaction", "id": "item_0", "encrypted_content": "a summary"}
        return web.json_response({"id": "resp_0", "output": [summary]})

    def _ended(self, events):
        events, ending = list(events), self.endings.pop(0) if self.endings else None
        if ending:
            events[-1:] = _error_events(ending) if isinstance(ending, Refused) else []
            for event in events:
                event.get("response", {})["id"] = events[0]["response"]["id"]
        return events, ending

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
                events = _error_events(refusal)
            else:
                earlier = {response["id"]: self.history + response["output"]}
                events = _events(response)
            events, ending = self._ended(events)
            for event in events:
                await socket.send_json(event)
            if ending in ("silence", "disconnect"):
                await socket.close()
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
            output = list(map(self._call, answer))
        return {"id": f"resp_{next(self._ids)}", "status": "completed", "output": output}

    def _call(self, call):
        if isinstance(call, Native) and not call.type.endswith("_call"):
            return self._item(call.type, **call.fields)
        self.last_call_id = f"call_{next(self._ids)}"
        if isinstance(call, Native):
            return self._item(call.type, call_id=self.last_call_id, **call.fields)
        arguments = json.dumps(call.arguments or {})
        return self._item(
            "function_call", call_id=self.last_call_id, name=call.name, arguments=arguments
        )

    def _item(self, type, **fields):
        return {"type": type, "id": f"item_{next(self._ids)}", "status": "completed", **fields}


def _failed(refusal):
    error = {"code": refusal.error["code"], "message": refusal.error["message"]}
    return {"id": "resp_failed", "status": "failed", "output": [], "error": error}


def _error_events(refusal):
    """Gives the events that report a refusal, in the shape that it names."""
    failed = {"type": "response.failed", "response": _failed(refusal)}
    no_reason = {"type": "response.failed", "response": _failed(refusal) | {"error": None}}
    nested = {"type": "error", "error": refusal.error}
    shapes = {
        None: [nested | {"status": refusal.status}],
        "response.failed": [failed],
        "error": [{"type": "error", **_failed(refusal)["error"]}],
        "nested error": [nested],
        "no reason": [no_reason],
        "no reason, then error": [no_reason, nested],
        "error, then response.failed": [nested, failed],
    }
    return shapes[refusal.event]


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
