import json

import pytest
from meshagent.api import RoomException

from documents import docx, workbook
from meshagent_tool_adapter import OpenAIResponsesAdapter
from samples import file, lines, pdf, png
from stand_ins import Refused
from stand_ins.rules import BAD_IMAGE, parts_of, split_data_url
from support import Tools
from talk import images, talking


def refuse(kinds, message, **details):
    def rule(history):
        if any(parts_of(history, kind) for kind in kinds):
            raise Refused(message, **details)

    return rule


def shots():
    tools = Tools(shot=lambda: file(png(len(tools.runs))))
    return tools


async def test_a_server_that_takes_only_strings_costs_one_refusal(api, transport):
    api.whole_rule = refuse(
        ["input_image", "input_file"], "Output of tool call should be 'Input text'"
    )
    tools = Tools(chart={"chart": png()}, doc=file(pdf("Total 12")))
    async with talking(transport, tools) as talk:
        for name in ("chart", "doc", "chart"):
            await talk.say(f"call {name}")
    assert api.outputs[0].startswith('{"chart":"[image 1 was removed.]"}\n[An image was removed')
    assert api.outputs[1].startswith("Total 12\n")
    assert "takes no images" in json.loads(api.outputs[2])["chart"]
    assert api.refusals == 1 + (transport == "websocket")  # A chain is first sent in full.


async def test_a_refused_document_becomes_its_text_and_images_stay(api):
    api.whole_rule = refuse(["input_file"], "file inputs are not currently supported")
    long = workbook(Orders=[[n] for n in range(900)])
    tools = Tools(book=file(long, "a.xlsx"), doc=file(docx(), "a.docx"), shot=file(png()))
    async with talking("unstreamed", tools) as talk:
        await talk.say("call book shot")
        await talk.say("call doc")
    assert api.outputs[0].startswith("## Orders (900 rows")
    assert "# Quarterly report" in api.outputs[2]
    assert images(api) == [png()]
    assert api.refusals == 1


async def test_a_server_that_takes_only_pdfs_keeps_getting_them(api):
    def rule(history):
        if any(not p["filename"].endswith(".pdf") for p in parts_of(history, "input_file")):
            raise Refused("Expected file type to be a supported format: .pdf but got .docx.")

    api.whole_rule = rule
    async with talking("unstreamed", Tools(doc=file(docx()), pdf=file(pdf("a")))) as talk:
        await talk.say("call pdf doc")
        await talk.say("call doc pdf")
    assert [isinstance(output, str) for output in api.outputs] == [False, True, True, False]
    assert api.refusals == 1


@pytest.mark.parametrize(
    "stated",
    ["Total image size is {:.3f}MB, over the limit of 0.030MB.", "Images exceed 30 KB in total."],
)
async def test_a_total_counted_in_base64_is_learnt(api, stated):
    def rule(history):
        size = sum(len(part["image_url"]) for part in parts_of(history, "input_image"))
        if size > 30_000:
            raise Refused(stated.format(size / 1e6))

    api.whole_rule = rule
    async with talking("websocket", shots()) as talk:
        for _ in range(6):
            await talk.say("call shot")
    assert images(api)[-2:] == [png(5), png(6)]
    assert api.refusals == 1


async def test_one_bad_image_teaches_nothing(api):
    def rule(history):
        if any(
            split_data_url(p["image_url"])[1] == png(1) for p in parts_of(history, "input_image")
        ):
            raise Refused(BAD_IMAGE)

    api.whole_rule = rule
    async with talking("unstreamed", shots()) as talk:
        await talk.say("call shot")
        await talk.say("call shot")
    assert images(api) == [png(2)]


async def test_a_lesson_holds_for_one_conversation_and_one_model(api):
    api.whole_rule = refuse(["input_image"], "This model does not support image input.")
    async with talking("unstreamed", shots()) as talk:
        await talk.say("call shot")
        api.whole_rule = lambda history: None
        await talk.say("call shot")
        assert images(api) == []
        await talk.say("call shot", model="another")
        assert images(api) == [png(3)]
        talk.context = talk.llm.create_session()
        await talk.say("call shot")
    assert images(api) == [png(4)]


async def test_only_the_mention_of_the_removed_image_changes(api):
    api.max_images = 2
    async with talking("unstreamed", Tools(charts={"all": [png(1), png(2), png(3)]})) as talk:
        await talk.say("call charts")
    assert json.loads(api.outputs[0][0]["text"])["all"] == [
        "[image 1 was removed.]",
        "[image 2 is attached.]",
        "[image 3 is attached.]",
    ]


async def test_seventeen_outputs_that_are_each_too_long(api):
    def rule(items):
        for index, item in enumerate(items):
            if len(item.get("output", "")) > 4000:
                raise Refused(
                    f"Invalid 'input[{index}].output': string too long. Maximum length 4000."
                )

    api.rule = rule
    async with talking("unstreamed", Tools(log=lines(200) + "END")) as talk:
        await talk.say("call" + " log" * 17)
        await talk.say("call log")
    assert [output.endswith("END") for output in api.outputs] == [True] * 18
    assert api.refusals == 1


@pytest.mark.parametrize("status", [429, 500])
async def test_a_passing_fault_that_mentions_an_image_costs_none(api, status):
    def rule(items):
        if len(api.requests) == 2:
            raise Refused("Could not handle the image just now.", status=status)

    api.rule = rule
    async with talking("websocket", shots()) as talk:
        assert await talk.say("call shot") == "done"
    assert images(api) == [png(1)]


async def test_a_lesson_from_a_repair_that_did_not_help_is_forgotten(api):
    def rule(items):
        raise Refused("Invalid type for 'input'.")

    async with talking("unstreamed", shots()) as talk:
        await talk.say("call shot")
        api.rule = rule
        with pytest.raises(RoomException):
            await talk.say("hello")
        api.rule = lambda items: None
        await talk.say("call shot")
    assert images(api) == [png(1), png(2)]


async def test_max_tool_images_drops_in_batches(api):
    seen = []
    async with talking("websocket", shots(), max_tool_images=4) as talk:
        for count in range(1, 9):
            await talk.say("call shot")
            seen.append(len(images(api)))
            assert images(api)[-1] == png(count)
    assert seen == [1, 2, 3, 4, 2, 3, 4, 2]


def test_max_tool_images_is_checked_and_survives_the_rebuild():
    with pytest.raises(ValueError, match="max_tool_images"):
        OpenAIResponsesAdapter(max_tool_images=0)
    rebuilt = OpenAIResponsesAdapter(max_tool_images=3).with_runtime_api_key(api_key="k")
    assert rebuilt._tool_settings.max_tool_images == 3
