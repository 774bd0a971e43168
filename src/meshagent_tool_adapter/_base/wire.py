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
MAX_ATTACHMENTS = 50  # Azure's limit on images
MAX_ATTACHED_BYTES = 50_000_000 - 1
MAX_SHEET_ROWS = 1000
SHEET_ROWS_NOTE = f"Of an attached sheet, the API reads only the first {MAX_SHEET_ROWS} rows"

TEXT, IMAGE, FILE = "input_text", "input_image", "input_file"
FUNCTION_CALL, FUNCTION_OUTPUT = "function_call", "function_call_output"
NATIVE_CALLS = frozenset({"shell_call", "local_shell_call", "apply_patch_call"})
STREAMS = ("stdout", "stderr")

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
    """The name, type and base64 of a file part."""
    label, _, payload = str(part.get("file_data")).removeprefix("data:").partition(";base64,")
    return str(part.get("filename", "")), label, payload


def is_pdf(part: Mapping[str, Any]) -> bool:
    """A file given by its id may be one."""
    return "file_data" not in part or str(part["file_data"]).startswith("data:application/pdf")


def noun_for(part: Mapping[str, Any]) -> str:
    return {IMAGE: "image", FILE: "file"}.get(str(part.get("type")), "text")


def attached_bytes(part: Mapping[str, Any]) -> int:
    """The decoded size of the data URL in an image or file part."""
    url = part.get("image_url") or part.get("file_data")
    if not isinstance(url, str):
        return 0
    return (len(url) - url.find(",", 0, 200) - 1) * 3 // 4 - url[-2:].count("=")


def function_call(fields: Mapping[str, Any]) -> ResponseFunctionToolCall:
    """From as many of a call's fields as are known."""
    known: Item = {"call_id": "", "name": "", "arguments": "{}", **fields, "type": FUNCTION_CALL}
    return ResponseFunctionToolCall.construct(**known)


def function_output(call_id: str, output: Output, caller: object = None) -> Item:
    item = {"type": FUNCTION_OUTPUT, "call_id": call_id, "output": output}
    return item if caller is None else {**item, "caller": caller}


def text_of(output: str | Sequence[Mapping[str, Any]]) -> str:
    if isinstance(output, str):
        return output
    return "\n".join(part.get("text", f"[{part['type']}]") for part in output)


def type_of(item: object) -> str:
    return str(item.get("type") or "") if isinstance(item, dict) else ""


def is_call(item: object) -> bool:
    return type_of(item).endswith("_call")


def arguments_of(call: Mapping[str, Any]) -> Any:
    return call.get("arguments") or call.get("action") or call.get("operation") or ""


def is_native_output(item: Any) -> bool:
    """A shell's holds a list of commands, and a patch's a string."""
    name, _, rest = type_of(item).rpartition("_output")
    return name in NATIVE_CALLS and not rest and isinstance(item.get("output"), str | list)


def streams_of(item: Item) -> list[str]:
    """The texts of a native output, in order."""
    if isinstance(output := item["output"], str):
        return [output]
    return [str(c.get(name) or "") for c in output if isinstance(c, dict) for name in STREAMS]


def with_streams(item: Item, texts: Sequence[str]) -> Item:
    """Streams for which there is no text are left empty, and texts beyond them go in the last."""
    count = len(streams_of(item))
    rest = iter([*texts[: count - 1], "\n".join(texts[count - 1 :])])
    if isinstance(item["output"], str):
        return {**item, "output": next(rest)}
    commands = [
        c | {name: next(rest, "") for name in STREAMS} if isinstance(c, dict) else c
        for c in item["output"]
    ]
    return {**item, "output": commands}


def screenshot_in(item: Any) -> dict[str, Any] | None:
    """That of a computer's output, as an image part."""
    if type_of(item) != "computer_call_output" or not isinstance(item.get("output"), dict):
        return None
    return {"type": IMAGE, "image_url": item["output"].get("image_url")}


def with_screenshot(item: Item, image: Mapping[str, Any]) -> Item:
    kept = {key: value for key, value in item["output"].items() if key != "file_id"}
    return {**item, "output": kept | {"image_url": image["image_url"]}}
