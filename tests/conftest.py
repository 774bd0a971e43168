"""Fixtures import MeshAgent themselves, so that the process that starts the workers need not."""

import os
import sys

# Compiling MeshAgent anew takes seconds in every process that a test starts.
sys.dont_write_bytecode = False
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import asyncio
import functools
import gc
import logging
import ssl
from pathlib import Path
from types import SimpleNamespace

import certifi
import pytest
from hypothesis import settings

TURN_END_SECONDS = 0.25

shared_ssl_context = functools.cache(ssl.create_default_context)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=100
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # what was imported need not be searched for garbage again and again
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def one_certificate(tmp_path_factory):
    path = tmp_path_factory.mktemp("trust") / "one.pem"
    first, end, _ = Path(certifi.where()).read_bytes().partition(b"-----END CERTIFICATE-----")
    path.write_bytes(first + end)
    return str(path)


@pytest.fixture(autouse=True)
def offline(monkeypatch, one_certificate):
    """No client may fall back to a real service or a real key."""
    for name in ("MESHAGENT_API_URL", "MESHAGENT_ROOM_URL", "OPENAI_BASE_URL"):
        monkeypatch.setenv(name, "http://127.0.0.1:9")
    for name in ("OPENAI_API_KEY", "MESHAGENT_TOKEN", "MESHAGENT_TOOL_ADAPTER"):
        monkeypatch.delenv(name, raising=False)
    # MeshAgent makes a client for each request, which would spend 50 ms loading certificates.
    # The variable also reaches the processes that a test starts.
    monkeypatch.setenv("SSL_CERT_FILE", one_certificate)
    monkeypatch.setattr(ssl, "create_default_context", shared_ssl_context)


def hurry(monkeypatch, module, **functions):
    """Replaces some of asyncio's functions for one module alone."""
    monkeypatch.setattr(module, "asyncio", SimpleNamespace(**vars(asyncio) | functions))


@pytest.fixture(autouse=True)
def quick_stop(monkeypatch):
    """A bot that stops waits three seconds for each of its threads."""
    from meshagent.agents import thread_adapter

    hurry(monkeypatch, thread_adapter, sleep=lambda seconds: asyncio.sleep(min(seconds, 0.01)))


@pytest.fixture(autouse=True)
def quick_turn_end(monkeypatch):
    """A process agent waits a quarter of a second after each turn, in case a user adds to it."""
    from meshagent.agents import process

    def wait_for(awaitable, timeout):
        return asyncio.wait_for(awaitable, 0.01 if timeout == TURN_END_SECONDS else timeout)

    hurry(monkeypatch, process, wait_for=wait_for)


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    """The openai client waits half a second or more before each of its own retries."""
    monkeypatch.setattr("openai._base_client.MAX_RETRY_DELAY", 0.001)


@pytest.fixture
def caplog(caplog, monkeypatch):
    """Leaves out what asyncio logs when it collects a client that an earlier test left open."""
    monkeypatch.setattr(logging.getLogger("asyncio"), "disabled", True)
    return caplog


@pytest.fixture
async def api(offline, monkeypatch):
    from stand_ins import ResponsesServer, serving

    async with serving(ResponsesServer()) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


@pytest.fixture(params=["request", "websocket"])
def mode(request):
    return request.param


@pytest.fixture(params=["unstreamed", "streamed", "websocket"])
def transport(request):
    return request.param
