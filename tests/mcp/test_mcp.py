import json

import pytest
from mcp import types
from mcp.server.fastmcp import FastMCP, Image
from mcp.shared.memory import create_connected_server_and_client_session

from samples import b64, file, lines, mcp, pdf, png, records
from support import TRUNCATED, Adapter, Sent, convert, send, summary


def resource(uri, **fields):
    return {"type": "resource", "resource": {"uri": uri, **fields}}


def test_every_block_of_a_real_result_in_order():
    blob = types.BlobResourceContents(uri="file:///docs/a%20b.pdf", blob=b64(pdf("a")))
    note = types.TextResourceContents(uri="file:///n.txt", text="note")
    result = types.CallToolResult(
        content=[
            types.TextContent(type="text", text="first"),
            types.ImageContent(type="image", data=b64(png()), mimeType="image/jpeg"),
            types.EmbeddedResource(type="resource", resource=note),
            types.ResourceLink(type="resource_link", name="n", uri="file:///x"),
            types.EmbeddedResource(type="resource", resource=blob),
            types.AudioContent(type="audio", data=b64(bytes(99)), mimeType="audio/wav"),
        ]
    )
    sent = send(result.model_dump_json())  # as the bridge does
    assert [part["type"][6:] for part in sent.output] == ["text", "image", "text", "file", "text"]
    assert sent.texts == [
        "first",
        '[resource file:///n.txt]\nnote\n{"name":"n","url":"file:///x"}'
        "\n[resource file:///docs/a%20b.pdf]",
        "audio (block 6) was not in a supported format: audio/wav is not supported",
    ]
    assert sent.images == [("image/png", png())]
    assert sent.files[0][0] == "a b.pdf"


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (mcp("a", "b"), "a\nb"),
        (mcp(), "ok"),
        (mcp("no table", error=True), "Error: no table"),
        (mcp(error=True), "Error: the tool reported a failure"),
        (mcp(structured={"a": 1}), '{"a":1}'),
        (mcp("2 rows", structured={"count": 2}), '2 rows\n{"count":2}'),
        (mcp("2", structured={"total": 2}), '2\n{"total":2}'),
        (mcp('{"a": 1}', structured={"a": 1}), '{"a": 1}'),
        (mcp("hi", structured={"result": "hi"}), "hi"),
        (mcp("1", "2", structured={"result": [1, 2]}), "1\n2"),
        (mcp("a\ud800"), "a\ufffd"),
        (mcp(mcp("inner").text), mcp("inner").text),
    ],
)
def test_text_results(result, expected):
    assert send(result).output == summary(result) == expected


@pytest.mark.parametrize(
    "text",
    [
        mcp("a").text[:-1],
        mcp("a").text.replace("false", '"false"'),
        mcp("a").text.replace(',"isError":false', ""),
        mcp("a").text.replace('"isError"', '"page":2,"isError"'),
        mcp({"type": "video"}).text,
        mcp({"type": "text", "text": 1}).text,
        '{"meta":' + "[" * 9000,
    ],
    ids=range(7),
)
def test_look_alikes_are_untouched(text):
    assert send(text).output == text


def test_unwrapping_can_be_off_and_spares_files():
    text = mcp("a").text
    assert send(text, unwrap_mcp=False).output == send(file(text.encode())).output == text


def test_a_bad_block_costs_only_itself():
    broken = {"type": "image", "data": "a", "mimeType": "image/png"}
    sent = send(mcp("before", png()[:999], broken, png()))
    assert len(sent.images) == 1
    assert sent.text.count("damaged") == 2
    assert "before" in sent.text


def test_texts_share_one_budget():
    sent = send(mcp(lines(9000), png(), "caption", png(), lines(9000) + "END"))
    assert sent.texts[1] == "caption"
    assert sent.texts[2].endswith("END")
    assert 50_000 < len(sent.text) < 51_700
    assert sent.text.count(TRUNCATED) == 2
    sent = send(mcp(lines(8), png(), lines(8)), max_tool_call_lines=10)
    assert len(sent.text.splitlines()) == 10 + 1  # The first marker's line is free.


@pytest.mark.parametrize(
    "blocks",
    [["a short block"] * 9000, [lines(99), png()] * 70, [png()[:99]] * 2000, ["{" * 4000] * 19],
    ids=len,
)
def test_many_blocks_stay_bounded(blocks):
    assert len(send(mcp(*blocks)).text) < 52_224


def test_json_in_a_block_stays_json():
    assert send(mcp(json.dumps({"rows": records(9000), "next": 1}))).json["next"] == 1


def test_at_most_50_images():
    sent = send(mcp(*[png(n) for n in range(60)]))
    assert len(sent.images) == 50
    assert "10 more images" in sent.text


def test_a_pdf_over_the_outputs_total_is_sent_as_text():
    blobs = [b64(pdf(text, ballast=26_000_000)) for text in ("first", "second")]
    sent = send(mcp(*[resource("file:///a.pdf", blob=blob) for blob in blobs]))
    assert len(sent.files) == 1
    assert sent.texts[1].startswith("[resource file:///a.pdf]\nsecond\n")


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (mcp(lines(700), structured={"content": lines(700)}), lines(700)),
        (mcp(lines(9), structured={"file": lines(9)}), lines(9)),
        (mcp('{"a":1,"b":2}', "c", structured={"row": {"b": 2, "a": 1}}), '{"a":1,"b":2}\nc'),
        (
            mcp(lines(9), structured={"file": lines(9), "n": 9}),
            lines(9) + '\n{"file":"[given above]","n":9}',
        ),
        (mcp("a", structured={"content": "a", "next": 2}), 'a\n{"content":"a","next":2}'),
        (mcp("a", structured=[1, 2]), "a\n[1,2]"),
        (mcp("[1, 2]", structured=[1, 2]), "[1, 2]"),
        (
            mcp("a").text[:-1] + ',"resultType":"done","nextCursor":"c","ttl":null}',
            'a\n{"nextCursor":"c"}',
        ),
    ],
    ids=range(8),
)
def test_structured_content_is_sent_if_it_adds_something(result, expected):
    assert send(result).output == expected


def test_a_block_for_the_user_alone_is_left_out():
    def block(text, *audience):
        return types.TextContent(type="text", text=text, annotations={"audience": audience})

    result = types.CallToolResult(content=[block("both", "user", "assistant"), block("x", "user")])
    expected = "both\n[1 block was meant for the user alone, and left out.]"
    assert send(result.model_dump_json()).output == expected


def test_a_text_resource_that_is_labelled_html_comes_as_written():
    source = '<template>\n  <h1 v-if="a">Prices</h1>\n</template>\n'
    page = resource("repo://a.vue", mimeType="text/html", text=source)
    assert send(mcp(page)).output == f"[resource repo://a.vue]\n{source}"


def test_a_blocks_other_fields_follow_it():
    block = {"type": "text", "text": "body", "url": "https://a.test/7", "icons": ["a"]}
    assert send(mcp(block, "next")).output == 'body\n{"url":"https://a.test/7"}\nnext'


def test_an_error_that_is_json_is_shrunk_as_json():
    text = json.dumps({"rows": records(2000), "why": "boom", "more": records(2000)})
    output = send(mcp(text, error=True)).output
    assert json.loads(output.removeprefix("Error: "))["why"] == "boom"


def test_a_result_that_is_mostly_one_string_keeps_every_escape():
    text = 'é\\ "😀\n' * 300_000
    limits = {"max_tool_call_length": 10**7, "max_tool_call_lines": 10**7}
    quiet = text.replace('"', "'")
    assert send(mcp(text), **limits).output == text
    assert send(mcp(quiet), **limits).output == quiet


async def test_a_real_server():
    server = FastMCP()
    server.tool(name="towns")(towns)
    server.tool(name="chart")(lambda: ["a chart", Image(data=png(), format="png")])
    server.tool(name="fail")(lambda: 1 / 0)
    async with create_connected_server_and_client_session(server) as session:
        results = [await session.call_tool(name) for name in ("towns", "chart", "fail")]
    rows, chart, failure = [Sent(await convert(Adapter(), r.model_dump_json())) for r in results]
    (marker,) = [row for row in rows.json if row not in records(2000)]
    assert marker.startswith(f"[{TRUNCATED} {2001 - len(rows.json)} items omitted. 2000 rows")
    assert (chart.text, chart.images) == ("a chart", [("image/png", png())])
    assert failure.output == "Error: Error executing tool fail: division by zero"


def towns() -> list[dict]:
    return records(2000)


def test_a_resource_with_an_empty_text_keeps_its_blob():
    block = resource("file:///a.png", text="", blob=b64(png()), mimeType="image/png")
    assert send(mcp(block)).images == [("image/png", png())]


def test_a_copy_points_only_to_a_block_that_was_given():
    report, summary = "The quarter went well. " * 20, "In short, it went well. " * 20
    block = {"type": "text", "text": report, "annotations": {"audience": ["user"]}}
    result = json.loads(mcp(summary, structured={"report": report, "short": summary}).text)
    result["content"].append(block)
    text = send(json.dumps(result)).text
    assert f'{{"report":"{report}","short":"[given above]"}}' in text


@pytest.mark.parametrize("start", ["", "data:image/png;base64,"])
def test_an_image_in_a_block_and_in_the_structured_content_is_attached_once(start):
    structured = {"shots": [{"png": start + b64(png())}, {"png": b64(png(2))}]}
    sent = send(mcp(png(), structured=structured))
    assert [data for _, data in sent.images] == [png(), png(2)]
