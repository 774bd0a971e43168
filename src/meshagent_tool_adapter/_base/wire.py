"""The Responses API's dicts, which no other module spells, and its limits on them."""

from collections.abc import Mapping, Sequence
from typing import Any

import pybase64
from openai.types.responses import (
    ResponseFunctionToolCall,
    ResponseInputFileContentParam,
    ResponseInputImageContentParam,
)

MAX_TEXT_LENGTH = 10_485_760 - 4096  # the API's limit, less room for notes
MAX_IMAGE_BYTES = (20_971_520 - 32) // 4 * 3  # what fits in an image_url as base64
MAX_IMAGE_PATCHES = 30_000
_MAX_URL_START = 200  # characters of a data URL before its base64
MAX_ATTACHMENTS = 50  # Azure's limit on images
MAX_ATTACHED_BYTES = 50_000_000 - 1
MAX_SHEET_ROWS = 1000  # The API reads this many rows of an attached sheet.

TEXT, IMAGE, FILE = "input_text", "input_image", "input_file"
FUNCTION_CALL, FUNCTION_OUTPUT = "function_call", "function_call_output"
SHELL_CALL, CUSTOM_CALL = "shell_call", "custom_tool_call"
LOCAL_SHELL_CALL, PATCH_CALL = "local_shell_call", "apply_patch_call"
NATIVE_CALLS = frozenset({SHELL_CALL, CUSTOM_CALL, LOCAL_SHELL_CALL, PATCH_CALL})
STREAMS = ("stdout", "stderr")

WITHHELD = "Error: the tool's result could not be converted"  # the output after a hook has raised

type Attachment = ResponseInputImageContentParam | ResponseInputFileContentParam
type Item = dict[str, Any]
type Output = str | list[Any]


def data_url(mime_type: str, data: bytes) -> str:
    return f"data:{mime_type};base64,{pybase64.b64encode_as_string(data)}"


def text_part(text: object) -> dict[str, Any]:
    return {"type": TEXT, "text": text}


def image_part(mime_type: str, data: bytes) -> Attachment:
    return {"type": "input_image", "image_url": data_url(mime_type, data)}


def file_part(name: str, mime_type: str, data: bytes) -> Attachment:
    return {"type": "input_file", "filename": name, "file_data": data_url(mime_type, data)}


def file_in(part: Mapping[str, Any]) -> tuple[str, str, str]:
    """Gives the name, type and base64 of a file part."""
    label, _, payload = str(part.get("file_data")).removeprefix("data:").partition(";base64,")
    return str(part.get("filename", "")), label, payload


def is_pdf(part: Mapping[str, Any]) -> bool:
    """True for a PDF, and for a `file_id` part, whose type is unknown."""
    return "file_data" not in part or str(part["file_data"]).startswith("data:application/pdf")


def noun_for(part: Mapping[str, Any]) -> str:
    return {IMAGE: "image", FILE: "file"}.get(str(part.get("type")), "text")


def attached_bytes(part: Mapping[str, Any]) -> int:
    """Gives the decoded size of the data URL in an image or file part."""
    url = part.get("image_url") or part.get("file_data")
    if not isinstance(url, str):
        return 0
    characters = len(url) - url.find(",", 0, _MAX_URL_START) - 1
    padding = url[-2:].count("=")
    return characters * 3 // 4 - padding  # Four characters of base64 spell three bytes.


def function_call(fields: Mapping[str, Any]) -> ResponseFunctionToolCall:
    """Makes a call from as many of its fields as are known."""
    known: Item = {"call_id": "", "name": "", "arguments": "{}", **fields, "type": FUNCTION_CALL}
    return ResponseFunctionToolCall.construct(**known)


def field_of(tool_call: Any, name: str) -> Any:
    """Gives a field or None. A tool call may be any object, and may raise anything."""
    try:
        return getattr(tool_call, name)
    except Exception:
        return None


def function_output(call_id: str, output: Output, caller: object = None) -> Item:
    item = {"type": FUNCTION_OUTPUT, "call_id": call_id, "output": output}
    return item if caller is None else {**item, "caller": caller}


def failed_output(kind: str, call: Mapping[str, Any], error: str) -> Item:
    """Writes the output for a native call of this type that was not run."""
    item: Item = {"type": f"{kind}_output", "call_id": call.get("call_id"), "output": error}
    if kind == SHELL_CALL:
        outcome = {"type": "exit", "exit_code": 1}
        item["output"] = [{"outcome": outcome, "stdout": "", "stderr": error}]
    elif kind == PATCH_CALL:
        item["status"] = "failed"
    elif kind == LOCAL_SHELL_CALL:
        item["id"] = call.get("call_id")
    return item


def with_caller(item: Item, call: Mapping[str, Any]) -> Item:
    """Copies a call's `caller` to its output, as the API asks and MeshAgent does not."""
    if call.get("caller") is None or item.get("caller") is not None:
        return item
    return {**item, "caller": call["caller"]}


def text_of(output: str | Sequence[Mapping[str, Any]]) -> str:
    if isinstance(output, str):
        return output
    return "\n".join(part.get("text", f"[{part['type']}]") for part in output)


def type_of(item: object) -> str:
    return str(item.get("type") or "") if isinstance(item, dict) else ""


def is_call(item: object) -> bool:
    return type_of(item).endswith("_call")


def with_a_name(call: Item) -> Item:
    """Gives a copy of a call in which a native one is named after its type."""
    return call | {"name": call.get("name") or type_of(call).removesuffix("_call")}


def arguments_of(call: Mapping[str, Any]) -> Any:
    """Gives what the model passed in a call of any type."""
    for field in ("arguments", "action", "operation", "input"):
        if call.get(field):
            return call[field]
    return ""


def is_native_output(item: Any) -> bool:
    """Whether it is the output of a shell, a patch or a custom tool."""
    kind = type_of(item)
    if not kind.endswith("_output") or kind.removesuffix("_output") not in NATIVE_CALLS:
        return False
    return isinstance(item.get("output"), str | list)


def is_failed_patch(item: Any) -> bool:
    """Whether it is a patch's output with any status but "completed". The API has one other."""
    is_a_patch = type_of(item) == f"{PATCH_CALL}_output"
    return is_a_patch and item.get("status", "completed") != "completed"


def holds_parts(item: object) -> bool:
    """Whether the item's output may be a list of texts, images and files."""
    return type_of(item) in (FUNCTION_OUTPUT, f"{CUSTOM_CALL}_output")


def streams_of(item: Item) -> list[str]:
    """Gives the texts of a native output, in order."""
    output = item["output"]
    if isinstance(output, str):
        return [output]
    return [str(entry.get(name) or "") for entry in output for name in _text_fields(item, entry)]


def with_streams(item: Item, texts: Sequence[str]) -> Item:
    """Replaces a native output's texts. Any beyond its streams go into the last of them."""
    last = len(streams_of(item)) - 1
    remaining = iter([*texts[:last], "\n".join(texts[last:])])
    if isinstance(item["output"], str):
        return {**item, "output": next(remaining)}
    entries = []
    for entry in item["output"]:
        fields = {name: next(remaining, "") for name in _text_fields(item, entry)}
        entries.append(entry | fields if fields else entry)
    return {**item, "output": entries}


def _text_fields(item: Item, entry: object) -> tuple[str, ...]:
    """Names the fields that hold text in a shell's command, or in a custom tool's part."""
    if not isinstance(entry, dict):
        return ()
    if not holds_parts(item):
        return STREAMS
    return ("text",) if "text" in entry else ()


def failed_outcomes(commands: object) -> list[str]:
    """Says how each of a shell's commands ended, if it did not end well."""
    failures = []
    for command in commands if isinstance(commands, list) else []:
        match command:
            case {"outcome": {"type": "timeout"}}:
                failures.append("[timed out]")
            case {"outcome": {"exit_code": code}} if code:
                failures.append(f"[exit code {code}]")
    return failures


def screenshot_in(item: Any) -> dict[str, Any] | None:
    """Gives the screenshot of a computer's output as an image part, or None."""
    if type_of(item) != "computer_call_output" or not isinstance(item.get("output"), dict):
        return None
    return {"type": IMAGE, "image_url": item["output"].get("image_url")}


def with_screenshot(item: Item, image: Mapping[str, Any]) -> Item:
    kept = {key: value for key, value in item["output"].items() if key != "file_id"}
    return {**item, "output": kept | {"image_url": image["image_url"]}}
