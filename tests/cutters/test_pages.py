"""A web page over budget: its links, and its one text."""

import re

import pytest
from aiohttp import web
from meshagent.tools.web_toolkit import WebToolkit
from talk import talking

from reading import Conversation, handles
from samples import file
from stand_ins import Call, serving
from support import send

MENU = "<nav>" + "".join(f"<li><a href='/menu/{n}'>Menu {n}</a>" for n in range(300)) + "</nav>"
ENTRIES = "".join(f"<li><a href='/api/{n}'>item_{n}</a> does a thing" for n in range(2000))


def paragraphs(count, part=0):
    words = "<p>Part {0} says much, as <a href='/source/{0}'>a source</a> shows.</p>"
    return words.format(part) * count


LONG = MENU + "".join(f"<h2>Part {n}</h2>{paragraphs(30, n)}" for n in range(40))


def page(body):
    return file(body.encode(), "a.html", "text/html")


@pytest.mark.parametrize("around", ["<ul>{}</ul>", f"<p>{'Welcome. ' * 30}</p><nav>{{}}</nav>"])
def test_an_index_keeps_its_links(around):
    output = send(page(around.format(ENTRIES)), max_tool_call_length=8000).output
    assert output.count("](/api/") == output.count("item_") > 150


def test_the_room_that_an_article_leaves_goes_to_its_links():
    output = send(page(MENU + paragraphs(150)), max_tool_call_length=7500).output
    assert output.count("says much") == 150
    assert 100 < output.count("(/source/0)") < 150
    assert "To get a link's target, search the page's HTML" in output


def test_code_that_looks_like_a_link_stays():
    output = send(page("<pre>a[0](b)</pre>" + LONG), max_tool_call_length=8000).output
    assert "a[0](b)" in output


def test_hidden_words_inside_a_line_go_before_the_article():
    formula = "<span hidden><math alttext='x^2'>\n<mi>x</mi>\n</math></span>"
    body = f"<p>It is so <span hidden>{'very ' * 40}</span>{formula} at last.</p>" * 100
    output = send(page(body), max_tool_call_length=4000).output
    assert output.count("at last.") == 100
    assert output.endswith("to fit: hidden text.]")


@pytest.mark.parametrize("body", [LONG, paragraphs(150)], ids=["gaps", "only targets"])
async def test_a_page_has_one_handle_of_which_every_gap_is_true(body):
    chat = Conversation(max_tool_call_length=7000)
    output = (await chat.send(page(body))).text
    (handle,) = set(handles(output))
    whole = await chat.read_all(handle)
    gaps = re.findall(r"lines (\d+)-\d+ omitted from offset (\d+)", output)
    assert "(/source/0)" in whole
    assert [int(line) for line, _ in gaps] == [whole.count("\n", 0, int(at)) + 1 for _, at in gaps]


async def test_the_web_tools_count_in_the_same_text(api):
    class Site:
        async def handle(self, request):
            source = f"<meta charset=windows-1252><p>Café</p>{LONG}"
            return web.Response(body=source.encode("cp1252"), content_type="text/html")

    async with serving(Site()) as site, talking("unstreamed", WebToolkit()) as talk:
        output = await talk.run(api, Call("web_fetch", {"url": site.url}))
        line, offset = re.search(r"Part 30\s+\[lines (\d+)-.*offset (\d+)", output).groups()
        arguments = {"url": site.url, "offset": int(offset)}
        rest = await talk.run(api, Call("web_fetch", arguments))
        found = await talk.run(api, Call("web_grep", arguments | {"pattern": "^$|Part"}))
    assert "web_grep" in output
    assert rest.lstrip().startswith("Part 30 says much, as [a source](/source/30)")
    assert found.startswith(f"{line}: ")
