"""Runs a program as an agent in a stand-in room."""

import asyncio
import contextlib
import os
from pathlib import Path

import jwt

from stand_ins import RoomServer, serving

ROOT = Path(__file__).parents[2]


def settings_for(room, directory):
    """The environment in which an agent joins this room."""
    claims = {"name": "bot", "grants": [], "version": "0.50.0"}
    return {
        "HOME": str(directory),
        "MESHAGENT_API_URL": room.url,
        "MESHAGENT_ROOM_URL": room.url,
        "MESHAGENT_ROOM": "stand-in",
        "MESHAGENT_PROJECT_ID": "stand-in",
        "MESHAGENT_TOKEN": jwt.encode(claims, "stand-in" * 4),
        "MESHAGENT_DISABLE_VERSION_CHECK": "1",
    }


@contextlib.asynccontextmanager
async def agent_process(command, directory, **environment):
    async with serving(RoomServer()) as room:
        environment = {**os.environ, **settings_for(room, directory), **environment}
        process = await asyncio.create_subprocess_exec(*command, cwd=directory, env=environment)
        try:
            yield room
        finally:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.wait()
