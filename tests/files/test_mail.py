import base64
import quopri
from email.message import EmailMessage
from urllib.parse import quote_from_bytes

import pytest

from documents import mail, text_of
from samples import b64, file, lines, png
from support import Adapter, send


@pytest.mark.parametrize(("name", "end"), [("a.eml", b"\n"), ("a", b"\r\n")])
def test_mail(name, end):
    assert send(file(mail().replace(b"\n", end), name)).text.startswith(
        "From: a@b.test\nSubject: Umsätze\n\nSee the **tablé**.\n\n"
        f"Attachments:\n- chärt.png (image/png, {len(png())} bytes)\n"
    )


def test_a_bounce_keeps_its_report():
    report = "Action: failed\nDiagnostic-Code: smtp; 552 mailbox full"
    bounce = (
        "From: a@b.test\nContent-Type: multipart/report; boundary=x\n\n--x\n"
        f"Content-Type: message/delivery-status\n\n{report}\n\n--x--\n"
    )
    assert report in text_of(bounce.encode(), "a.eml")


def raw(headers, body):
    return text_of(b"From: a@b.test\n%s\n\n%s" % (headers, body), "a.eml")


@pytest.mark.parametrize(
    ("label", "codec"), [("iso-8859-1", "cp1252"), ("gb2312", "gb18030"), ("us-ascii", "utf-8")]
)
def test_a_label_is_read_as_browsers_read_it(label, codec):
    header = f"Content-Type: text/plain; charset={label}".encode()
    assert "\nIt’s €5\n" in raw(header, "It’s €5".encode(codec))


def test_a_space_after_a_header_changes_nothing():
    assert "\nhello\n" in raw(b"Content-Transfer-Encoding: base64 ", b"aGVsbG8=")


def test_a_headers_label_is_read_as_browsers_read_it():
    assert "Subject: €5" in raw(b"Subject: =?ISO-8859-1?Q?=805?=", b"")


@pytest.mark.parametrize(
    "headers",
    [
        b"Content-Type: text/plain; name=body.txt",
        b"Content-Disposition: attachment; filename=body.txt",
        b"Content-Type: text/markdown",
    ],
)
def test_the_body_is_found(headers):
    assert "The total is 4711." in raw(headers, b"The total is 4711.")


@pytest.mark.parametrize("page", ['<img src="cid:1" alt="Our offer">', "<img src=a><p>Leave"])
def test_html_that_is_only_a_picture_gives_way_to_the_plain_text(page):
    message = EmailMessage()
    message.set_content("The total is 4711.")
    message.add_alternative(page, subtype="html")
    assert "4711" in text_of(bytes(message), "a.eml")


def test_a_declined_invitation_is_an_attachment_as_written():
    calendar = "METHOD:REPLY\nATTENDEE;PARTSTAT=DECLINED:mailto:b@b.test\nSTATUS:CONFIRMED\n"
    message = EmailMessage()
    message.set_content("I am away.")
    message.add_alternative(calendar, subtype="calendar")
    text = text_of(bytes(message), "a.eml")
    assert text.startswith("I am away.")
    assert calendar in text


@pytest.mark.parametrize(("count", "is_whole"), [(400, True), (700, False)])
def test_the_body_stays_whole_beside_long_attachments_if_it_fits_half_the_budget(count, is_whole):
    message = EmailMessage()
    message.set_content(lines(count))
    for number in range(6):
        message.add_attachment(f"part {number}\n" * 9000, filename=f"{number}.txt")
    text = send(file(bytes(message), "a.eml")).text
    assert (lines(count) in text) == is_whole
    assert "part 5" in text
    assert len(text) < 52_000


THAI = "ใบเสนอราคา.txt".encode("cp874")


@pytest.mark.parametrize(
    "name",
    [f'="=?windows-874?B?{b64(THAI)}?="', f"*=windows-874''{quote_from_bytes(THAI)}"],
    ids=["as a subject", "as a parameter"],
)
def test_an_attachments_name_is_decoded(name):
    part = f"--x\nContent-Disposition: attachment; filename{name}\n\nhello\n--x--"
    assert "ใบเสนอราคา.txt" in raw(b"Content-Type: multipart/mixed; boundary=x", part.encode())


@pytest.mark.parametrize(
    ("name", "encode"),
    [(b"base64", base64.encodebytes), (b"quoted-printable", quopri.encodestring)],
)
def test_an_encoded_mail_inside_a_mail(name, encode):
    headers = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: " + name
    assert "Subject: Umsätze\n\nSee the **tablé**." in raw(headers, encode(mail()))


def with_files(**files):
    message = EmailMessage()
    message["From"], message["Message-ID"] = "a@b.test", "<abc@b.test>"
    message.set_content("See attached.")
    for name, data in files.items():
        name = name.replace("_", ".")
        message.add_attachment(data, maintype="application", subtype="octet-stream", filename=name)
    return message


def sent(message, **options):
    return send(file(bytes(message), "a.eml"), **options)


def test_other_headers_follow_the_body_but_not_those_of_the_encoding():
    expected = "From: a@b.test\n\nSee attached.\n\nOther headers:\nMessage-ID: <abc@b.test>\n["
    assert sent(with_files()).text.startswith(expected)


def test_each_attachment_goes_the_way_of_any_file_under_its_name():
    output = sent(with_files(a_log=b"E4012", b_png=png(), c_zip=b"PK\0\0\0\1\2"))
    assert "[Attachment: a.log]\nE4012\n[Attachment: b.png]" in output.text
    assert output.images == [("image/png", png())]
    assert "c.zip was not in a supported format" in output.text


def test_a_forwarded_mails_attachment_is_opened():
    outer = with_files()
    outer.add_attachment(with_files(a_log=b"E4012"))
    assert sent(outer).text.endswith("[Attachment: a.log]\nE4012")


def test_an_attachments_secret_is_hidden():
    output = sent(with_files(a_env=b"PASSWORD=abc\n"), secret_keys=["password"])
    assert "PASSWORD=[hidden]" in output.text


def test_an_override_gets_each_attachment_and_only_documented_parts():
    class Picky(Adapter):
        async def format_file(self, *, response):
            if response.name == "a.log":
                return ["Logs are private."]
            parts = await super().format_file(response=response)
            return [part for part in parts if isinstance(part, str) or part.text]

    assert sent(with_files(a_log=b"E4012"), cls=Picky).text.endswith("]\nLogs are private.")


def test_only_so_many_attachments_are_opened():
    output = sent(with_files(**{f"n{n}_txt": b"opened!" for n in range(52)})).text
    assert output.count("opened!") == 50
    assert output.count("the limit is 50 attachments") == 2
