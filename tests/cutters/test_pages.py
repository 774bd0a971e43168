"""A web page over budget: its links, and its one text."""

import re

import pytest
from aiohttp import web
from meshagent.tools.web_toolkit import WebToolkit

from reading import Conversation, handles
from samples import file
from stand_ins import Call, serving
from support import TRUNCATED, send
from talk import talking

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


async def test_a_long_page_is_its_content_then_its_links_targets_then_the_rest():
    chat = Conversation(max_tool_call_length=7000)
    output = (await chat.send(page(LONG))).text
    whole = await chat.read_all(*handles(output))
    assert whole.rindex("shows.") < whole.index("/source/0") < whole.index("Menu 0")


def test_a_page_that_fits_keeps_its_order():
    output = send(page(MENU + paragraphs(3))).output
    assert output.index("Menu 0") < output.index("[a source](/source/0)")


def test_code_that_looks_like_a_link_stays():
    output = send(page("<pre>a[0](b)</pre>" + LONG), max_tool_call_length=8000).output
    assert "a[0](b)" in output


def test_a_hidden_block_goes_after_the_article():
    body = f"<div hidden><p>{'very ' * 40}</p></div><p>It is so at last.</p>" * 100
    assert send(page(body), max_tool_call_length=4000).output.count("at last.") == 100


async def test_the_first_page_is_the_start_of_the_stored_text():
    chat = Conversation(max_tool_call_length=7000)
    output = (await chat.send(page(LONG))).text
    whole = await chat.read_all(*handles(output))
    offset = int(re.search(r"next offset=(\d+)\]$", output)[1])
    assert output.startswith(f"{whole[:offset]}\n[{TRUNCATED}")


async def test_the_web_tools_count_in_the_same_text(api):
    class Site:
        async def handle(self, request):
            source = f"<meta charset=windows-1252><p>Café</p>{LONG}"
            return web.Response(body=source.encode("cp1252"), content_type="text/html")

    async with serving(Site()) as site, talking("unstreamed", WebToolkit()) as talk:
        output = await talk.run(api, Call("web_fetch", {"url": site.url}))
        offset = int(re.search(r"next offset=(\d+)\]", output)[1])
        arguments = {"url": site.url, "offset": offset}
        rest = await talk.run(api, Call("web_fetch", arguments))
        found = await talk.run(api, Call("web_grep", arguments | {"pattern": "^$|Part"}))
        arguments = {"handle": handles(output)[0], "offset": offset, "find": None}
        stored = await talk.run(api, Call("read_tool_output", arguments))
    assert "Café" in output
    assert rest[:500] == stored[:500]
    assert found.startswith(f"{output.count('\n', 0, offset) + 1}: ")
