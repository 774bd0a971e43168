import pytest

from documents import OUTPUTS, notebook, text_of
from samples import b64, file, lines, png
from support import send


def test_a_notebook():
    sent = send(file(notebook(*OUTPUTS), "a.ipynb"))
    assert sent.texts[0] == (
        "[cell 1: markdown]\n# Plan\nwords\n\n[cell 2: code]\n```python\nplot(a)\n```\n"
        "[output]\none\ntwo\n[image 1 is attached.]\nKeyError: 3"
    )
    assert sent.images == [("image/png", png())]


def test_a_plot_that_the_cut_leaves_out_is_not_attached():
    log = {"output_type": "stream", "text": lines(2000)}
    assert send(file(notebook(log, OUTPUTS[1], log)), max_tool_call_lines=6).images == []


def read(output):
    return text_of(notebook(output)).partition("[output]\n")[2].rpartition("\n[a was")[0]


PLOT = {"data": [{"y": {"dtype": "i1", "bdata": b64(b"\1\2")}}], "layout": {"template": {}}}


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"application/json": {"total": 7}}, '{"total":7}'),
        ({"text/latex": ["$x", "^2$"]}, "$x^2$"),
        ({"text/html": "<b>7</b>"}, "**7**"),
        (
            {"image/svg+xml": "<svg><text>a&lt;b</text>"},
            "[An SVG drawing is left out. Its text: a<b]",
        ),
        (
            {"text/html": "<script>draw()</script>", "application/vnd.plotly.v1+json": PLOT},
            '[A Plotly chart] {"layout":{},"data":[{"y":[1,2]}]}',
        ),
        ({"text/latex": "$x^2$", "text/plain": "x**2"}, "x**2"),
    ],
)
def test_the_most_telling_form_of_an_output(data, expected):
    assert read({"data": {"text/plain": "<IPython.display.Thing object>"} | data}) == expected


@pytest.mark.parametrize("traceback", [["in cell 1"], ["in cell 1", "KeyError: 3"]])
def test_an_error_gives_its_message_once(traceback):
    error = {"ename": "KeyError", "evalue": "3", "traceback": traceback}
    assert read(error) == "in cell 1\nKeyError: 3"
