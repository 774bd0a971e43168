import datetime
import io
import zipfile

import pytest
from pptx import Presentation
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls

from documents import docx, pptx, saved_document, text_of
from samples import file
from support import send


def deck(*titles):
    slides = (presentation := Presentation()).slides
    for title in titles:
        slides.add_slide(presentation.slide_layouts[5]).shapes.title.text = title
    return presentation


def rows_of(chart, kind=XL_CHART_TYPE.LINE):
    (presentation := deck("Sales")).slides[0].shapes.add_chart(kind, 0, 0, 99, 99, chart)
    lines = text_of(saved_document(presentation)).splitlines()
    return [line for line in lines if line.startswith("|") and "---" not in line]


@pytest.mark.parametrize(
    "labels", [["a", "b", "c"], [datetime.date(2027, 1, n) for n in (1, 2, 3)]]
)
def test_a_charts_values_stay_beside_their_labels(labels):
    chart = CategoryChartData()
    chart.categories = labels
    chart.add_series("Tea", [10, None, 2.5])
    rows = [f"| {label} | {n} |" for label, n in zip(labels, (10, "", 2.5), strict=True)]
    assert rows_of(chart) == ["|  | Tea |", *rows]


def test_series_with_their_own_labels_get_their_own_tables():
    chart = XyChartData()
    chart.add_series("a").add_data_point(1, 2)
    chart.add_series("b").add_data_point(3, 4)
    expected = ["|  | a |", "| 1 | 2 |", "|  | b |", "| 3 | 4 |"]
    assert rows_of(chart, XL_CHART_TYPE.XY_SCATTER) == expected


def test_a_hidden_slide_is_marked():
    (presentation := deck("One", "Two")).slides[1].element.set("show", "0")
    assert "[slide 1]\n\n## One\n\n[slide 2, hidden]" in text_of(saved_document(presentation))


def test_a_letter_in_the_symbol_font():
    presentation = deck("m")
    presentation.slides[0].shapes.title.text_frame.paragraphs[0].runs[0].font.name = "Symbol"
    assert "## µ" in text_of(saved_document(presentation))


def test_only_the_symbol_is_in_the_font_for_symbols():
    presentation = deck("\uf0e0 next \uf0fc done")
    properties = presentation.slides[0].shapes.title.text_frame.paragraphs[0].runs[0].font._rPr
    properties.append(parse_xml(f'<a:sym {nsdecls("a")} typeface="Wingdings"/>'))
    assert "## → next ✓ done" in text_of(saved_document(presentation))


def test_a_deck_without_slides_says_so():
    assert text_of(saved_document(deck())).endswith("the presentation has no slides.")


def test_an_attached_decks_charts_come_as_text_beside_it():
    chart, presentation = CategoryChartData(), deck("Sales")
    chart.categories = ["May", "June"]
    chart.add_series("Tea", [10, 2.5])
    presentation.slides[0].shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 99, 99, chart)
    sent = send(file(saved_document(presentation), "a.pptx"))
    assert len(sent.files) == 1
    assert "| May | 10 |\n| June | 2.5 |" in sent.text


WATERFALL = """<cx:chartSpace xmlns:cx="http://schemas.microsoft.com/office/drawing/2014/chartex">
<cx:chartData><cx:data id="0">
<cx:strDim type="cat"><cx:lvl>
<cx:pt idx="0">Sales</cx:pt><cx:pt idx="1">Rent</cx:pt></cx:lvl></cx:strDim>
<cx:numDim type="val"><cx:lvl>
<cx:pt idx="0">900</cx:pt><cx:pt idx="1">-40</cx:pt></cx:lvl></cx:numDim>
</cx:data></cx:chartData><cx:chart><cx:plotArea><cx:plotAreaRegion><cx:series layoutId="waterfall">
<cx:tx><cx:txData><cx:v>Cash</cx:v></cx:txData></cx:tx><cx:dataId val="0"/>
</cx:series></cx:plotAreaRegion></cx:plotArea></cx:chart></cx:chartSpace>"""


@pytest.mark.parametrize("supports_files", [True, False])
@pytest.mark.parametrize(("build", "folder"), [(pptx, "ppt"), (docx, "word")])
def test_a_chart_of_a_newer_kind_gives_its_values(build, folder, supports_files):
    with zipfile.ZipFile(data := io.BytesIO(build()), "a") as archive:
        archive.writestr(f"{folder}/charts/chartEx1.xml", WATERFALL)
    sent = send(file(data.getvalue()), supports_files=supports_files)
    assert "| Sales | 900 |\n| Rent | -40 |" in sent.text
