"""Turns whatever a MeshAgent tool returns into an output the OpenAI Responses API accepts."""

from ._agent.bindings import ChatBot, OpenAIResponsesAdapter
from ._base.internal_chunks import Part
from ._core.hooks import current_call_failed, current_tool_call
from .adapter import OpenAIResponsesToolResponseAdapter
from .chunks import (
    EmptyChunk,
    ErrorChunk,
    FileChunk,
    JsonChunk,
    LinkChunk,
    RawOutputsChunk,
    TextChunk,
)
from .store import OutputStore

__all__ = [
    "ChatBot",
    "EmptyChunk",
    "ErrorChunk",
    "FileChunk",
    "JsonChunk",
    "LinkChunk",
    "OpenAIResponsesAdapter",
    "OpenAIResponsesToolResponseAdapter",
    "OutputStore",
    "Part",
    "RawOutputsChunk",
    "TextChunk",
    "current_call_failed",
    "current_tool_call",
]
