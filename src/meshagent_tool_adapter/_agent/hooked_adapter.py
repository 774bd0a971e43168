"""Overrides the private methods through which MeshAgent's LLM adapter reports to the runner.

`_private.py` lists these names, so that a release which lacks one is noticed.
"""

import asyncio
import contextlib
import json
from types import SimpleNamespace
from typing import Any

from meshagent.api import RoomException
from meshagent.openai import OpenAIResponsesAdapter as StockAdapter
from openai import APIError

from .._base import wire
from .._base.typed_base import AnyToolAdapter
from .._recovery.errors import failure
from .._recovery.stops import raise_if_stopped
from .runner import current_runner

REASON_SECONDS = 0.2  # how long a websocket is given to say why a response failed


class HookedAdapter(StockAdapter):
    """Stock's LLM adapter, with its private methods tied to the running turn."""

    def _choose_tool_adapter(self) -> AnyToolAdapter:
        raise NotImplementedError

    def _make_tool_response_adapter(self) -> Any:
        return self._choose_tool_adapter()

    def _set_function_tool_name_resolver(self, *, event_handler: Any, resolver: Any) -> None:
        # Stock sets a resolver before each request, and clears it when the turn is over.
        runner = current_runner()
        if runner and resolver is not None:
            runner.starting_request()
        handler = getattr(event_handler, "hosts_handler", event_handler)
        super()._set_function_tool_name_resolver(event_handler=handler, resolver=resolver)

    @staticmethod
    def _normalize_responses_input_messages(*, messages: Any) -> Any:
        # Stock gives a failed patch the status "incomplete", which the API's schema lacks.
        items = StockAdapter._normalize_responses_input_messages(messages=messages)
        for item in filter(wire.is_failed_patch, items if isinstance(items, list) else []):
            item["status"] = "failed"
        return items

    def _should_publish_stream_event(self, *, event: Any) -> bool:
        runner = current_runner()
        # Stock passes over these two, and sends the same request again without limit.
        if runner and event.type in ("response.failed", "error"):
            fields = event.model_dump(warnings=False)
            if _lacks_its_reason(fields):
                runner.failed_without_reason()
                return False
            response = fields.get("response") or {}
            error = failure(response.get("error") or fields)
            # After this type of error, stock drops the websocket with whatever is left in it.
            raise RoomException(f"Error from OpenAI: {error}") from error
        if runner:
            runner.retries.response_began()
        if runner and event.type in ("response.completed", "response.incomplete"):
            runner.answered()
        return super()._should_publish_stream_event(event=event)

    async def _create_response_with_retries(self, *, openai: Any, create_kwargs: Any) -> Any:
        runner = current_runner()

        async def create(**arguments: Any) -> Any:
            response = await openai.responses.create(**arguments)
            if runner and getattr(response, "status", None) == "failed":
                raise failure(response.model_dump(warnings=False).get("error"))
            if runner:
                runner.answered()
            return response

        # Raised inside stock's loop, a passing fault gets its bounded retries.
        client: Any = SimpleNamespace(responses=SimpleNamespace(create=create))
        return await super()._create_response_with_retries(
            openai=client, create_kwargs=create_kwargs
        )

    async def _receive_websocket_payload(self, *, websocket: Any, **options: Any) -> dict[str, Any]:
        runner = current_runner()
        tap: Any = _RememberingSocket(websocket)
        try:
            payload = await super()._receive_websocket_payload(websocket=tap, **options)
        except RoomException as error:
            if runner and str(error).startswith("Error from OpenAI websocket"):
                raise error from failure(json.loads(tap.last.data))
            raise
        if runner:
            raise_if_stopped(payload)  # Once a user has steered, stock passes over such an event.
        if runner and _lacks_its_reason(payload):
            # Stock reads no further, but an error event may follow. Receiving that raises it.
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(REASON_SECONDS):
                    await self._receive_websocket_payload(websocket=websocket, **options)
        return payload

    async def _client_tool_search_output(
        self, *, toolkits: Any, **options: Any
    ) -> tuple[dict[str, Any], list[Any]]:
        search = super()._client_tool_search_output
        runner = current_runner()
        if runner is None:
            return await search(toolkits=toolkits, **options)
        # The runner keeps what is found, since stock would forget it when it is asked again.
        return await runner.search_tools(lambda among: search(toolkits=among, **options)), []

    def _emit_retry_event(self, **event: Any) -> None:
        runner = current_runner()
        if runner is None:
            super()._emit_retry_event(**event)
            return
        delay = event.get("delay_seconds")
        runner.retries.report(event["error"], event["retry_number"], event["state"], delay)

    def _is_retryable_room_error(self, *, error: RoomException) -> bool:
        return super()._is_retryable_room_error(error=error) and _may_stock_retry(error)

    def _is_retryable_openai_error(self, *, error: APIError) -> bool:
        return super()._is_retryable_openai_error(error=error) and _may_stock_retry(error)


class _RememberingSocket:
    """Remembers a websocket's last message. Of an error, stock keeps only the words."""

    def __init__(self, websocket: Any) -> None:
        self.websocket = websocket

    async def receive(self) -> Any:
        self.last = await self.websocket.receive()
        return self.last

    def __getattr__(self, name: str) -> Any:
        return getattr(self.websocket, name)


def _lacks_its_reason(event: dict[str, Any]) -> bool:
    """Whether a response failed and does not say why. Azure says that in the next event."""
    response = event.get("response") or {}
    return event.get("type") == "response.failed" and not response.get("error")


def _may_stock_retry(error: Exception) -> bool:
    runner = current_runner()
    return runner is None or runner.may_stock_retry(error)
