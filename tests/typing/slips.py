"""Slips in a host's subclass, which mypy must report.

Under `--strict`, an `ignore` that is not needed is an error. So this passes only if each is found.
"""

from typing import override

from meshagent_tool_adapter import OpenAIResponsesAdapter, OpenAIResponsesToolResponseAdapter


class Careless(OpenAIResponsesToolResponseAdapter):
    @override
    def redacts(self, *, text: str) -> str:  # type: ignore[misc]
        return text

    def redact(self, *, text: str) -> bytes:  # type: ignore[override]
        return text.encode()

    async def summarize(self, *, response: object, words: str) -> str:  # type: ignore[override]
        return words[: self.max_tool_call_lenght]  # type: ignore[attr-defined]


adapter = OpenAIResponsesToolResponseAdapter(supports_files="false")  # type: ignore[arg-type]
adapter.secrets_keys = ["password"]  # type: ignore[attr-defined]
llm = OpenAIResponsesAdapter(tool_adapter=adapter, read_back="false")  # type: ignore[arg-type]
