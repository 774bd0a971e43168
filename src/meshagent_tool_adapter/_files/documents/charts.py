"""Writes a chart's saved values as tables. The reader would shift them past a gap."""

import re

from lxml.etree import _Element as Element

from ..sheets.values import dated, shown
from .marks import CHART
from .xml_parts import Parts, attribute

_PART = re.compile(r"(word|ppt)/charts/chart\d*\.xml")
_NEWER_PART = re.compile(r"(word|ppt)/charts/chartEx\d*\.xml")
_NUMBER = re.compile(r"-?\d[\d.]*([eE][-+]?\d+)?")
_DAMAGED = "[A chart is left out: it is damaged.]"
# The reader writes a chart's title in the chart's place.
_EMPTY_CHART = (
    '<c:chartSpace xmlns:c="http://schemas.openxmlformats.org/drawingml/2006/chart" '
    'xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"><c:chart><c:title><c:tx>'
    "<c:rich><a:p><a:r><a:t>{}</a:t></a:r></a:p></c:rich></c:tx></c:title></c:chart></c:chartSpace>"
)

type Points = dict[int, str]  # each point's value, by its index


def take_out(parts: Parts) -> list[str]:
    """Leaves a numbered mark for each chart, and returns their texts."""
    texts: list[str] = []
    for name in filter(_PART.fullmatch, parts.contents):
        chart = parts.parsed(name)
        parts.contents[name] = _EMPTY_CHART.format(f"{CHART}{len(texts)}{CHART}").encode()
        try:
            texts.append(_DAMAGED if chart is None else _written(chart))
        except ValueError:
            texts.append(_DAMAGED)
    return texts


def newer_ones(parts: Parts) -> list[str]:
    """Writes the charts that Office 2016 added, such as waterfalls, which the reader drops."""
    texts = []
    for name in filter(_NEWER_PART.fullmatch, parts.contents):
        chart = parts.parsed(name)
        try:
            texts.append(_DAMAGED if chart is None else _written_newer(chart))
        except ValueError:
            texts.append(_DAMAGED)
    return texts


def _written_newer(chart: Element) -> str:
    tables = []
    for series in chart.iter("{*}series"):
        name = series.findtext("{*}tx//{*}v", "")
        source = attribute(series.find("{*}dataId"), "val")
        for data in chart.iter("{*}data"):
            if data.get("id") == source:
                values = _points(data, "numDim", False)
                tables.append(_table(_points(data, "strDim", False), [(name, values)]))
    return _under_its_title(chart, tables)


def _written(chart: Element) -> str:
    """Writes a heading, and one table for all the series that have the same labels."""
    from_1904 = any(flag.get("val", "1") in ("1", "true") for flag in chart.iter("{*}date1904"))
    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, Points]]] = {}
    for series in chart.iter("{*}ser"):
        labels = _points(series, "cat", from_1904) or _points(series, "xVal", from_1904)
        name = " ".join(_points(series, "tx", False).values()) or series.findtext("{*}tx/{*}v", "")
        for tag, suffix in (("val", ""), ("yVal", ""), ("bubbleSize", " (size)")):
            values = _points(series, tag, from_1904)
            if values:
                tables.setdefault(tuple(labels.items()), []).append((name + suffix, values))
    return _under_its_title(chart, [_table(dict(labels), each) for labels, each in tables.items()])


def _under_its_title(chart: Element, tables: list[str]) -> str:
    titles = ("".join(title.itertext("{*}t", "{*}v")) for title in chart.iter("{*}title"))
    title = "; ".join(filter(None, (" ".join(words.split()) for words in titles)))
    heading = f"chart: {title}" if title else "chart"
    if not tables:
        return f"[{heading}, without saved values]"
    return "\n\n".join([f"[{heading}]", *tables])


def _points(series: Element, tag: str, from_1904: bool) -> Points:
    """Reads values or labels. Labels in several levels are joined, the widest first."""
    source = series.find(f"{{*}}{tag}")
    if source is None:
        return {}
    number_format = source.findtext(".//{*}formatCode", "")
    points: Points = {}
    for point in source.iter("{*}pt"):
        index, text = int(point.get("idx", "")), point.findtext("{*}v", point.text or "")
        is_number = number_format and _NUMBER.fullmatch(text)
        text = shown(dated(float(text), number_format, from_1904) if is_number else text)
        points[index] = f"{text} / {points[index]}" if index in points else text
    return points


def _table(labels: Points, series: list[tuple[str, Points]]) -> str:
    rows = [["", *(name for name, _ in series)], ["---"] * (len(series) + 1)]
    for index in sorted(set(labels).union(*(values for _, values in series))):
        label = labels.get(index, "" if labels else str(index + 1))
        rows.append([label, *(values.get(index, "") for _, values in series)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
