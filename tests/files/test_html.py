import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reading import Conversation, handles
from samples import b64, file, png
from support import KEY, Redacting, send


def markdown(page, **options):
    return send(file(page.encode(), "a.html", "text/html"), **options).output.strip()


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("<tr><th>a<th>b<tr><td>c<td>d", ["a | b", "c | d"]),
        ("\n <tr>\n <td>a</td>\n <td>b</td>\n </tr>\n <tr><td>c<td>d", ["a | b", "c | d"]),
        ("<tr><td>a<td>b<tr><td><td>d", ["a | b", "| d"]),
        ("<tr><td colspan=2>a<tr><td>c<td>d", ["a |", "c | d"]),
        ("<tr><td rowspan=2>a<td>b<tr><td>d", ["a | b", "| d"]),
        ("<tr><td>a<tr><td>c<td>d", ["a |", "c | d"]),
        ("<td>a<td>b", ["a | b"]),
        ("<form><tr><td>a<td>b</td></tr></form><tr><td>c<td>d", ["a | b", "c | d"]),
        ("<tr><td><b>a|b</b><td><a href=/x>c</a>", ["**a\\|b** | [c](/x)"]),
        ("<tr><td><ul><li>a<li>b</ul><td>c<br>d", ["a b | c d"]),
    ],
)
def test_tables_keep_every_cell_in_its_column(rows, expected):
    first, rule, *rest = markdown(f"<table>{rows}</table>").splitlines()
    assert rule == "| --- | --- |"
    assert [first, *rest] == [f"| {row} |" for row in expected]


def test_a_table_inside_a_layout_table():
    page = "<table><tr><td><h1>Title</h1><td><table><tr><td>a<td>b</table></table>"
    assert re.sub("\n+", "\n", markdown(page)) == "# Title\n| a | b |\n| --- | --- |"


def test_thousands_of_omitted_end_tags():
    page = "<table>" + "".join(f"<tr><td>k{n}<td>v{n}" for n in range(9000)) + "</table><p>END"
    text = markdown(page, max_tool_call_length=10**6, max_tool_call_lines=10**6)
    assert re.findall(r"\| k(\d+) \| v\1 \|", text) == [str(n) for n in range(9000)]
    assert text.endswith("END")


@pytest.mark.parametrize("tag", ["<div>", "<b>", "<table><tr><td>", "<ul><li>"])
def test_deep_nesting_gives_plain_text(tag):
    text = markdown(f"<p>first</p><script>code</script>{tag * 20_000}last")
    assert text.startswith("first")
    assert "last\n[Plain text only: a.html is" in text
    assert "code" not in text


@pytest.mark.parametrize("tag", ["xmp", "textarea", "title", "noembed", "iframe", "plaintext"])
def test_markup_inside_raw_text_never_reaches_the_converter_as_markup(tag):
    assert markdown(f"<p>ok</p><{tag}>{'<div>' * 50_000}</{tag}>").startswith("ok")


def test_scripts_and_inline_data_are_dropped():
    url = f"data:image/png;base64,{b64(png())}"
    page = f"<style>a{{}}</style><svg><path/></svg><img alt=logo src='{url}'><a href='{url}'>x</a>"
    text = markdown(page)
    assert text.startswith("![logo]()")
    assert len(text) < 60


def test_raised_and_lowered_text_is_kept():
    assert markdown("<p>10<sup>6</sup> t of CO<sub>2</sub></p>") == "10^6^ t of CO~2~"


def test_what_follows_the_end_of_the_page_is_kept():
    assert markdown("<html><body><p>a</p></body></html><p>b</p>") == "a\n\nb"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1251"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(encoding, end):
    page = (
        f'<!DOCTYPE html>{end}<meta charset="{encoding}">{end}<h1>Цены</h1>{end}<pre>a{end}b</pre>'
    )
    output = send(file(page.encode(encoding), "download")).output
    assert output.endswith("# Цены\n\n```\na\nb\n```\n")


def test_a_wrong_label_does_not_flatten_text():
    assert markdown("one\ntwo") == "one\ntwo"


def test_too_many_tags_give_plain_text():
    text = markdown("<table>" + "<tr><td>a</td><td><b>b</b>c</td></tr>" * 76_000 + "</table>END")
    assert text.startswith("| a | bc\n")
    assert "END\n[Plain text only" in text


def test_limits_and_empty_pages():
    assert "limit is 25 MB" in markdown("<p>" + "a " * 13_000_000)
    assert "holds no text" in markdown("<script>render()</script>")


TAGS = (
    "table tr td th caption p div ul li a b h3 pre form span br blockquote sup nav header".split()
)


@given(st.lists(st.tuples(st.sampled_from(TAGS), st.booleans()), max_size=40))
def test_no_tag_soup_loses_a_word(tags):
    page = "<p>go</p>" + "".join(f"<{'/' * end}{tag}>w{n}." for n, (tag, end) in enumerate(tags))
    assert set(re.findall(r"w(\d+)", markdown(page))) == {str(n) for n in range(len(tags))}


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("<input type=checkbox checked>", "[x]"),
        ("<input type=radio>", "[ ]"),
        ("<select><option>S<option selected>M</select>", "M"),
        ("<input value='4|2'><input type=password value=x><input type=hidden value=y>", "4\\|2"),
        ("<svg><title>Yes</title><path/></svg>", "Yes"),
        ("<pre>if a:\n  b</pre>", "if a:<br>  b"),
        ("1<wbr>000", "1000"),
        ("<h2>SSO</h2>", "SSO"),
        ("<span hidden>0042</span>42", "[hidden: 0042]42"),
    ],
)
def test_a_cell_keeps_its_meaning(cell, expected):
    page = f"<table><tr><th>a<th>b<tr><td>{cell}<td>z</table>"
    assert markdown(page).splitlines()[-1] == f"| {expected} | z |"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<p hidden>Sold out</p>", "[hidden: Sold out]"),
        ("<div style='color:red; DISPLAY : none'><b>Sold</b> out</div>", "[hidden: **Sold** out]"),
        ("<dialog>Sold out</dialog>", "[hidden: Sold out]"),
        ("<ul hidden><li>Sold out</ul>", "- [hidden: Sold out]"),
        ("<template><p>Sold out</p></template>", ""),
    ],
)
def test_hidden_text_does_not_read_as_shown(source, expected):
    assert markdown(f"<p>In stock</p>{source}").removeprefix("In stock").strip() == expected


def test_an_element_with_very_many_attributes_keeps_those_that_matter():
    crowd = " ".join(f"a{n}='>'" for n in range(60_000))
    assert markdown(f"<p><a {crowd} href=/x>link</a>") == "[link](/x)"


LINKS = "".join(f"<li><a href='/section/{n}'>Section {n}</a>" for n in range(200))
ARTICLE = "".join(
    f"<p>Sentence {n} of the story, with <a href='/{'x' * 40}'>a link</a>." for n in range(60)
)


@pytest.mark.parametrize(
    "page",
    [
        f"<ul>{LINKS}</ul><main>{ARTICLE}</main><ul>{LINKS}</ul>",
        f"<nav>{LINKS}</nav>{ARTICLE}<footer>small print</footer>",
        f"<div class='site-menu'>{LINKS}</div><div class=has-menu><h1>T</h1>{ARTICLE}</div>",
        f"<aside>{LINKS}</aside>{ARTICLE}",
        f"<div hidden>{LINKS}</div>{ARTICLE}",
        f"{ARTICLE}{ARTICLE}",
    ],
    ids=range(6),
)
def test_over_budget_what_surrounds_the_content_comes_last(page):
    text = markdown(page, max_tool_call_length=7000)
    assert set(re.findall(r"Sentence (\d+)", text)) == {str(n) for n in range(60)}


def test_a_page_that_fits_keeps_its_surroundings():
    assert markdown("<nav>Home</nav><main>Story</main>").split() == ["Home", "Story"]


def test_a_page_that_is_all_links_is_not_emptied():
    assert "Section 199" in markdown(f"<nav>{LINKS}</nav>", max_tool_call_length=2000)


async def test_what_was_moved_can_be_read_back_redacted():
    chat = Conversation(Redacting, max_tool_call_length=7000)
    page = f"<html><nav>{KEY}{LINKS}</nav>{ARTICLE}"
    whole = await chat.read_all(*handles((await chat.send(file(page.encode()))).text))
    assert "[key]" in whole
    assert "[Section 199](/section/199)" in whole


def test_metadata_follows_the_article_of_a_long_page():
    tags = "".join(f'<meta property="og:{n}" content="{"words " * 20}">' for n in range(20))
    page = f"<html><head><title>Tea</title>{tags}</head><p>{'Tea is good. ' * 100}"
    text = send(file(page.encode(), "a.html"), max_tool_call_length=2000).text
    assert text.count("Tea is good.") == 100
    assert "Tea" in text.partition("Tea is good.")[0]


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("vertical-align: super", "10^6^"),
        ("font-size:8px;VERTICAL-ALIGN:sub", "10~6~"),
        ("text-decoration: underline line-through", "10~~6~~"),
    ],
)
def test_a_mark_that_is_made_by_an_inline_style_is_kept(style, expected):
    assert markdown(f'<p>10<span style="{style}">6</span></p>').strip() == expected
