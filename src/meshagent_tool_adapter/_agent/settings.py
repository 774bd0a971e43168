"""The options that our LLM adapter has beyond stock's."""

from dataclasses import dataclass

from meshagent.agents.adapter import ToolResponseAdapter

from .._base.typed_base import AnyToolAdapter
from .._core.options import check_limit, check_switch


@dataclass(frozen=True)
class Settings:
    """Checked when it is made. `OpenAIResponsesAdapter` says what each field means."""

    tool_adapter: AnyToolAdapter | None = None
    max_tool_images: int | None = None
    max_tool_text: int | None = None
    whole_results: bool = True
    read_back: bool = True

    def __post_init__(self) -> None:
        check_tool_adapter(self.tool_adapter)
        if self.max_tool_images is not None:
            check_limit("max_tool_images", self.max_tool_images)
        if self.max_tool_text is not None:
            check_limit("max_tool_text", self.max_tool_text)
        check_switch("whole_results", self.whole_results)
        check_switch("read_back", self.read_back)


def check_tool_adapter(tool_adapter: object) -> None:
    if tool_adapter is not None and not isinstance(tool_adapter, ToolResponseAdapter):
        raise TypeError(f"tool_adapter must be a ToolResponseAdapter instance: {tool_adapter!r}")
