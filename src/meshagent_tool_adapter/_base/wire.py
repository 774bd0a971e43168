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
