"""Word processing documents say nothing false, and name what they leave out."""

import io
import re
import zipfile

import pytest
from docx import Document
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from documents import edited, open_document, saved_document, text_of


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(data):
    start = f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar></w:r>'
    return f'{start}<w:r><w:fldChar w:fldCharType="end"/></w:r>'


def word(runs, document=None):
    document = document or Document()
    document.element.body.sectPr.addprevious(parse_xml(f"<w:p {nsdecls('w')}>{runs}</w:p>"))
    return saved_document(document)


def with_other_prefix(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        xml = archive.read("word/document.xml")
    return edited(data, "word/document.xml", xml, re.sub(rb"\bw(?=[:=])", b"ns0", xml))


def rtf(body):
    return rb"{\rtf1\ansi{\fonttbl{\f0 Arial;}{\f1\fcharset2 Symbol;}}%s\par}" % body


def odt(body, properties=""):
    style = f'<style:style style:name="T"><style:text-properties {properties}/></style:style>'
    return open_document("text", f"<text:p>{body}</text:p>", style)


SYMBOL, SPAN = '<w:rFonts w:ascii="Symbol"/>', '<text:span text:style-name="T">{}</text:span>'
LIST = (
    '<w:ddList><w:result w:val="1"/><w:listEntry w:val="no"/><w:listEntry w:val="yes"/></w:ddList>'
)
DELETED = '<w:del w:id="1" w:author="A"><w:r><w:delText>30</w:delText></w:r></w:del>'
COMMENT = "<office:annotation><text:p>7</text:p></office:annotation>"
RAISED = 'style:text-position="super 58%"'
RUBY = f"<w:r><w:ruby><w:rt>{run('x')}</w:rt><w:rubyBase>{run('b')}</w:rubyBase></w:ruby></w:r>"
READINGS = [
    (word(run("5 ") + '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>' + run("g")), "5 µg"),
    (word(run("5 ") + run("m", SYMBOL) + run("g ") + run("\uf0b3", SYMBOL)), "5 µg ≥"),
    (word('<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>'), "☑"),
    (word(run("5") + '<w:r><w:sym w:font="Own" w:char="F06D"/></w:r>'), "5\ufffd"),
    (word(run("10") + "<w:r><w:noBreakHyphen/></w:r>" + run("20")), "10-20"),
    (word(run("10") + run("6", '<w:position w:val="8"/>')), "10^6^"),
    (word(field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>')), "☒"),
    (word(field('<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>')), "☐"),
    (word(field(LIST)), "yes"),
    (word(run("a") + run(" b", "<w:vanish/>") + run(" c", "<w:vanish/>")), "a [hidden: b c]"),
    (word(run("a", '<w:vanish w:val="0"/>')), "a"),
    (word(run("a", '<w:rPrChange w:id="1"><w:rPr><w:vanish/></w:rPr></w:rPrChange>')), "a"),
    (rtf(rb"5 {\f1 m}g {\f1\'b3} {\f1\u-3987?}"), "5 µg ≥ µ"),
    (rtf(rb'5 {\field{\*\fldinst SYMBOL 109 \\f "Symbol"}{\fldrslt}}g'), "5 µg"),
    (rtf(rb"10\super -\'36\nosupersub  g"), "10^-6^ g"),
    (rtf(rb"a {\v b} c"), "a [hidden: b] c"),
    (rtf(rb"Pay {\deleted 30}{\revised 60}"), "Pay 60"),
    (rtf(rb"{\field{\*\fldinst FORMCHECKBOX {\*\formfield{\fftype1\ffres1}}}{\fldrslt}}"), "☒"),
    (odt(f"5 {SPAN.format('m')}g", 'style:font-name="Symbol1"'), "5 µg"),
    (odt(f"a {SPAN.format('b')}", 'text:display="none"'), "a [hidden: b]"),
    (odt(f"Pay {COMMENT}60"), "Pay 60"),
    (odt("10" + SPAN.format("<text:span>6</text:span>7"), RAISED), "10^67^"),
    (
        odt(SPAN.format("a<text:s/>b<text:span>c</text:span>"), 'text:display="none"'),
        "[hidden: a bc]",
    ),
    (odt("a" + SPAN.format("b"), 'style:text-position="0% 100%"'), "ab"),
    (with_other_prefix(word(run("10") + run("6", '<w:vertAlign w:val="superscript"/>'))), "10^6^"),
    (word(run("a") + RUBY + run("c")), "abc"),
    (word(run("a") + '<w:r><w:sym w:font="Own" w:char="0001"/></w:r>'), "a"),
]


@pytest.mark.parametrize(("data", "expected"), READINGS, ids=range(len(READINGS)))
def test_a_line_reads_as_it_is_shown(data, expected):
    assert text_of(data).splitlines()[0] == expected


def test_text_that_a_character_style_hides_is_marked():
    document = Document()
    document.styles["Emphasis"].font.hidden = True
    assert "[hidden: a]" in text_of(word(run("a", '<w:rStyle w:val="Emphasis"/>'), document))


def test_text_that_a_paragraphs_style_or_its_ancestor_hides_is_marked():
    document = Document()
    document.styles["Normal"].font.hidden = True
    document.add_paragraph("a", "Body Text")
    assert text_of(saved_document(document)).startswith("[hidden: a]")


def test_an_entity_is_not_fetched(tmp_path):
    (tmp_path / "private").write_text("not for the model")
    doctype = f'?><!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "private").as_uri()}">]>'
    data = edited(word(run("a few words HERE")), "word/document.xml", b"?>", doctype.encode())
    text = text_of(edited(data, "word/document.xml", b"HERE", b"&e;"))
    assert text.startswith("a few words")
    assert "not for the model" not in text


def test_a_part_that_cannot_be_marked_is_named():
    assert "Not told apart from ordinary text: any super" in text_of(odt("a<no:such/>"))


def annotated():
    document = Document()
    document.add_comment(document.add_paragraph("a").runs, "b")
    document.sections[0].footer.paragraphs[0].text = "Draft"
    return document


NOTES = [
    (word(run("a")), "Left out: layout."),
    (word("", annotated()), "Left out: comments, headers or footers, layout."),
    (word(run("a") + DELETED), "Left out: layout. Tracked changes read as if they were accepted."),
    (with_other_prefix(word("", annotated())), "Left out: comments, headers or footers, layout."),
    (odt(f"a{COMMENT}"), "Left out: comments, layout."),
    (rtf(rb"{\footer\pard\par}a"), "Left out: layout."),
    (rtf(rb"{\footer\pard Draft\par}a"), "Left out: headers or footers, layout."),
]


@pytest.mark.parametrize(("data", "expected"), NOTES, ids=range(len(NOTES)))
def test_the_note_names_only_what_the_file_has(data, expected):
    assert text_of(data).endswith(f"no files. {expected}]")
