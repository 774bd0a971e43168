import datetime

import pytest
from documents import saved_document, text_of
from pptx import Presentation
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls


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
