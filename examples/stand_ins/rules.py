"""What the Responses API refuses, going by its specification, its guides and bug reports."""

import base64
import io
import math

from PIL import Image

BAD_IMAGE = "The image data you provided does not represent a valid image."
BAD_FILE = (
    "The file you uploaded is badly formatted or corrupted. Please fix the file and try again."
)
FILE_TYPES = "text/ json pdf msword rtf officedocument opendocument.text vnd.ms- vnd.apple".split()


class Refused(Exception):
    """With `event`, it comes after a 200, in one of the shapes that `responses.py` knows."""

    def __init__(self, message, *, status=400, code=None, event=None, **fields):
        self.status, self.event = status, event
        self.error = {"message": message, "type": "invalid_request_error", "code": code, **fields}


def check_items(items):
    """The rules for each item by itself."""
    for index, item in enumerate(items):
        field = "output" if item.get("type") == "function_call_output" else "content"
        content = item.get(field) or ""
        if isinstance(content, str):
            _check_length(content, f"input[{index}].{field}", 10_485_760)
            continue
        for number, part in enumerate(content):
            _check_part(part, f"input[{index}].{field}[{number}]")


def check_totals(history, max_images, max_file_bytes):
    """The rules for a whole conversation, which is sent again with each request."""
    if len(parts_of(history, "input_image")) > max_images:
        raise Refused(f"Exceeded maximum number of images ({max_images}) allowed in the request.")
    files = parts_of(history, "input_file")
    if sum(len(split_data_url(part["file_data"])[1]) for part in files) > max_file_bytes:
        # The limit is documented; this wording is a guess.
        raise Refused(f"The total size of the files exceeds the limit of {max_file_bytes} bytes.")


def check_window(history, window):
    if (count := tokens(history)) > window:
        raise Refused(
            f"request ({count} tokens) exceeds the available context size ({window} tokens)",
            type="exceed_context_size_error",
        )


def tokens(history):
    """Three characters of text for each token, and a thousand for each attachment."""
    parts = [part for item in history for part in _parts(item)]
    return sum(4 + len(part["text"]) // 3 if "text" in part else 1000 for part in parts)


def parts_of(items, type):
    return [part for item in items for part in _parts(item) if part.get("type") == type]


def _parts(item):
    content = item.get("output") or item.get("content") or ""
    if item.get("type") == "shell_call_output":
        return [{"text": command["stdout"] + command["stderr"]} for command in content]
    if item.get("type") == "computer_call_output":
        return [content | {"type": "input_image"}]
    return [{"text": content}] if isinstance(content, str) else content


def split_data_url(url):
    header, payload = url.split(";base64,")
    return header.removeprefix("data:"), base64.b64decode(payload, validate=True)


def _check_length(text, path, limit):
    if len(text) > limit:
        raise Refused(
            f"Invalid '{path}': string too long. Expected a string with maximum length {limit}, "
            f"but got a string with length {len(text)} instead."
        )


def _check_part(part, path):
    if part["type"] == "input_image":
        _check_length(part["image_url"], f"{path}.image_url", 20_971_520)
        _check_image(part["image_url"])
    elif part["type"] == "input_file":
        _check_file(part, path)
    elif part["type"] in ("input_text", "output_text"):
        _check_length(part["text"], f"{path}.text", 10_485_760)
    else:
        raise Refused(f"Invalid value for '{path}.type'.")


def _check_image(url):
    try:
        picture = Image.open(io.BytesIO(split_data_url(url)[1]))
        picture.load()
    except Exception:
        raise Refused(BAD_IMAGE) from None
    still_gif = picture.format == "GIF" and not picture.is_animated
    if not still_gif and picture.format not in ("PNG", "JPEG", "MPO", "WEBP"):
        raise Refused(BAD_IMAGE)
    if math.ceil(picture.width / 32) * math.ceil(picture.height / 32) > 30_000:
        raise Refused("The image is too large.")


def _check_file(part, path):
    if not part.get("filename") or ";base64," not in part["file_data"]:
        raise Refused(f"Invalid '{path}.file_data'.")
    mime_type, data = split_data_url(part["file_data"])
    if not any(word in mime_type for word in FILE_TYPES):
        raise Refused(f"Invalid '{path}.file_data'.")
    whole = b"%PDF-" in data[:1024] and b"%%EOF" in data
    if mime_type == "application/pdf" and not whole:
        raise Refused(BAD_FILE, code="invalid_file")
