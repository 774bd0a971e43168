"""Loopback stand-ins for a MeshAgent room and the Responses API. Neither is the real service."""

from contextlib import asynccontextmanager

from aiohttp import web
from meshagent.api import RoomClient
from meshagent.api.websocket_protocol import WebSocketClientProtocol

from .responses import Call, Native, Refused, ResponsesServer, shell
from .room import RoomServer

__all__ = [
    "Call",
    "Native",
    "Refused",
    "ResponsesServer",
    "RoomServer",
    "connected",
    "running",
    "serving",
    "shell",
]


@asynccontextmanager
async def serving(server):
    """Serves a stand-in on a free loopback port, and sets its `url`."""
    app = web.Application(client_max_size=1 << 30)
    app.router.add_route("*", "/{path:.*}", server.handle)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    server.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    try:
        yield server
    finally:
        await runner.cleanup()


def connected(room):
    """A real RoomClient for a stand-in room."""
    protocol = WebSocketClientProtocol(url=room.url, token="stand-in")
    return RoomClient(protocol_factory=protocol.create_factory())


@asynccontextmanager
async def running(bot, name="bot"):
    """Starts a real agent in a new stand-in room."""
    async with serving(RoomServer(name)) as room, connected(room) as client:
        await bot.start(room=client)
        try:
            yield room
        finally:
            await bot.stop()
