"""As much of a room server as a ChatBot needs, with one user in it."""

import asyncio
import json

from aiohttp import web
from meshagent.api.messaging import EmptyContent, JsonContent, pack_message, unpack_message
from meshagent.api.websocket_protocol import WebSocketServerProtocol

ANSWERS = {
    "room.list_toolkits": {"tools": {}},
    "room.register_toolkit": {"id": "toolkit"},
    "storage.list": {"files": []},
    "storage.exists": {"exists": False},
}
USER = {"id": "user", "role": "user", "attributes": {"name": "user"}}


class RoomServer:
    def __init__(self, agent_name="bot"):
        self.agent_name = agent_name
        self.logs = []  # developer log events: {"type": ..., "data": ...}
        self.messages = asyncio.Queue()  # (type, message) from the agent to the user
        self.ready = asyncio.Event()

    def logged(self, type):
        return [event["data"] for event in self.logs if event["type"] == type]

    async def chat(self, text, thread="main.thread"):
        """Says something as the user, and returns the agent's reply."""
        await self.send("chat", {"path": thread, "text": text})
        return (await self.receive("chat"))["text"]

    async def send(self, type, message):
        async with asyncio.timeout(60):
            await self.ready.wait()
        self._message(type, message)

    async def receive(self, type):
        async with asyncio.timeout(60):
            while (received := await self.messages.get())[0] != type:
                pass
        return received[1]

    async def handle(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self.protocol = WebSocketServerProtocol(socket)
        self.protocol.register_handler("*", self._on_request)
        async with self.protocol:
            self._push("room_ready", room_name="stand-in", room_url=self.url, session_id="1")
            agent = {"participantId": self.agent_name, "attributes": {"name": self.agent_name}}
            self._push("connected", type="init", **agent)
            await self.protocol.wait_for_close()
        return socket

    def _on_request(self, protocol, request_id, operation, data):
        header, _ = unpack_message(data)
        if operation == "room.invoke_tool":
            operation = f"{header['toolkit']}.{header['tool']}"
        arguments = header.get("arguments", {}).get("json")
        answer = JsonContent(json=ANSWERS[operation]) if operation in ANSWERS else EmptyContent()
        packed = answer.pack()
        match operation:
            case "developer.log":
                self.logs.append(arguments)
            case "messaging.send":
                self.messages.put_nowait((arguments["type"], json.loads(arguments["message_json"])))
            case "messaging.enable":
                self._message("messaging.enabled", {"participants": [USER]})
                self.ready.set()
            case "sync.open":
                packed = pack_message({"type": "control", "method": "open"})
            case "room.tool_call_request_chunk":
                self._on_document_chunk(header["tool_call_id"], header["chunk"])
        if protocol.is_open:
            protocol.send_nowait("__response__", packed, message_id=request_id)

    def _on_document_chunk(self, stream, chunk):
        """Every document opens empty, and its changes are forgotten."""
        opening = chunk.get("headers", {})
        if opening.get("kind") == "start":
            state = {"kind": "state", "path": opening["path"], "schema": opening["schema"]}
            chunk = {"type": "binary", "headers": state}
        elif chunk["type"] != "control":
            return
        self._push("room.tool_call_response_chunk", tool_call_id=stream, chunk=chunk)

    def _message(self, type, message):
        self._push("messaging.send", from_participant_id=USER["id"], type=type, message=message)

    def _push(self, event, **header):
        if self.protocol.is_open:
            self.protocol.send_nowait(event, pack_message(header))
