from meshagent_tool_adapter._layout import allot, assemble
from meshagent_tool_adapter._model import Budget, Media, Text

IMAGE = {"type": "input_image", "image_url": "data:image/png;base64,AAAA"}


def test_long_texts_split_what_short_ones_leave_and_notes_are_free():
    pieces = [
        Text("a" * 900),
        Text("b" * 100),
        Media(IMAGE),
        Text("note", is_note=True),
        Text("c" * 900),
    ]
    shares = [share and share.length for _, share in allot(pieces, Budget(1000, 9))]
    assert shares == [450, 450, None, None, 450]


def test_text_alone_is_one_string():
    assert assemble([Text("a"), Text("b")]) == "a\nb"


def test_an_attachment_goes_only_with_its_mention():
    pieces = [Text("see image 2"), Media(IMAGE, "image 1"), Media(IMAGE, "image 2")]
    assert assemble(pieces) == [{"type": "input_text", "text": "see image 2"}, IMAGE]
