import json

import httpx
import openai
import pytest

from meshagent_tool_adapter._recovery.refusals import read_refusal, will_recur


def read(status, body):
    return read_refusal(raised(status, body))


def raised(status, body):
    """What the real client raises for this answer."""
    body = {"error": {"message": body}} if isinstance(body, str) else body
    transport = httpx.MockTransport(lambda request: httpx.Response(status, json=body))
    client = openai.OpenAI(
        api_key="k", max_retries=0, http_client=httpx.Client(transport=transport)
    )
    with pytest.raises(openai.APIError) as caught:
        client.responses.create(model="m", input="")
    return caught.value


def error(message, **fields):
    return {"error": {"message": message, **fields}}


@pytest.mark.parametrize(
    ("status", "body", "limit", "sent"),
    [
        (400, error("Please shorten it.", code="context_length_exceeded"), None, None),
        (400, error("Too big.", type="exceed_context_size_error", n_ctx=512, n_prompt_tokens=900), 512, 900),
        (500, "request (9000 tokens) exceeds the available context size (2048 tokens)", 2048, 9000),
        (400, "The maximum context length of m-70b-2411 is 8,192 tokens. However, you requested 12,000 tokens (11,000 in the messages, 1000 in the completion).", 7192, 11_000),
        (400, "The prompt (length 7000) is longer than the maximum model length of 4096. The number of image tokens depends on the number of images.", 4096, 7000),
        (400, "prompt is too long: 210000 tokens > 200000 maximum", 200_000, 210_000),
        (400, "ContextWindowExceededError: Model=a3.1-8b, Max Input Tokens=32000, Got=45000", 32_000, 45_000),
        (400, "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).", 1_048_576, 1_200_000),
        (400, {"error": "This model's maximum prompt length is 131072 but the request contains 200000 tokens."}, 131_072, 200_000),
        (429, "Request too large for m on tokens per min (TPM): Limit 450000, Requested 3856108.", 450_000, 3_856_108),
        (400, "prompt token count of 140000 exceeds the limit of 128000", 128_000, 140_000),
        (400, "Maximum context length is 4096 tokens. However, your prompt has at least 4097 input tokens.", None, None),
    ],
)  # fmt: skip
def test_a_full_window(status, body, limit, sent):
    refusal = read(status, body)
    assert (refusal.complaint, refusal.limit, refusal.sent) == ("window", limit, sent)
    assert will_recur(raised(status, body), [])


WRAPPED = json.dumps(error("Exceeded maximum number of images (20) allowed."))


@pytest.mark.parametrize(
    ("status", "body", "complaint", "general", "limit"),
    [
        (400, error("Provider returned error", code=400, metadata={"raw": WRAPPED}), "count", True, 20),
        (400, "At most 4 image(s) may be provided in 1 request.", "count", True, 4),
        (400, "Error 2: too many images for model v3 in message 1: 31, maximum allowed: 30", "count", True, 30),
        (400, "Total image size is 21.5MB in 3 messages, which exceeds the limit of 20MB.", "bytes", True, 20 * 10**6),
        (400, {"error": "Could not read the request body: length limit exceeded"}, "bytes", True, None),
        (413, "<html><h1>413 Request Entity Too Large</h1>nginx/1.25.3</html>", "bytes", True, None),
        (400, "messages.7.content.1.image: image exceeds 4 MB maximum", "image", False, 4 * 10**6),
        (400, "Invalid 'input[3].output': string too long. Expected maximum length 65536, but got length 70000.", "length", True, 65_536),
        (400, error("String too long. Maximum length 3000.", param="messages[3].content"), "length", True, 3000),
        (404, "No endpoints found that support image input", "image", True, None),
        (500, error("image input is not supported here", type="server_error"), "image", True, None),
        (400, "Invalid value: 'input_image'. Supported values are: 'input_text'.", "image", True, None),
        (400, "tiny-3b is not a multimodal model", "attachment", True, None),
        (400, "Unsupported content part type: 'input_file'", "file", True, None),
        (400, "Expected file type to be a supported format: .pdf but got .docx.", "pdf only", True, None),
        (400, "input[2]: cannot unmarshal array into Go struct field Item.output of type string", "strings", True, None),
        (400, "Invalid type for 'input[2].output': expected a string, but got an array.", "strings", True, None),
        (400, {"code": "invalid_image", "error": "Both sides must be at least 8 pixels."}, "image", False, None),
        (400, 'GatewayException - {"code":"invalid_image","error":"Too few pixels."}', "image", False, None),
        (400, "You uploaded an unsupported image. Use one of png, jpeg.", "image", False, None),
        (400, "The image needs 45000 patches, exceeding the limit of 30000", "image", False, None),
        (400, error("Unsupported MIME type. See /file-search#types", param="input[2].output[0].file_data"), "file", False, None),
    ],
)  # fmt: skip
def test_other_refusals(status, body, complaint, general, limit):
    refusal = read(status, body)
    assert (refusal.complaint, refusal.is_general, refusal.limit) == (complaint, general, limit)


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (429, "Too many images; slow down."),
        (429, "Request too large: the context window allows it, but tokens per min (TPM) do not."),
        (413, error("Request too large for this model", code="rate_limit_exceeded")),
        (500, "Failed to process the image."),
        (503, "Image input is not supported while we restart."),
        (404, "No endpoints found that support tool use."),
        (400, error("Bad image.", param="input[0].content[1].image_url")),
        (400, error("The image size is invalid.", param="tools[0].size")),
        (400, error("Timeout while downloading http://a.test/b.png", code="invalid_image_url")),
        (400, "Invalid 'input[9].name': string too long. Expected maximum length 64."),
        (422, {"detail": "data did not match any variant"}),
    ],
)
def test_errors_that_no_output_caused(status, body):
    assert read(status, body) is None


@pytest.mark.parametrize("limit", ["Too many images.", "Total image size exceeds the limit."])
def test_the_kind_of_part_is_read_from_the_whole_message(limit):
    refusal = read(400, f"{'A long start. ' * 30}{limit}{' A long end.' * 30}")
    assert refusal.kinds == ("input_image",)
