"""Builds a PDF from drawing commands."""


def stream(data, fields=""):
    return b"<<%s/Length %d>>stream\n%s\nendstream" % (fields.encode(), len(data), data)


def drawn(*pages, objects=(), fields="", count=None):
    """Each page is a content stream. `objects` are numbered from 3, and the first is /X."""
    first = 3 + len(objects)
    kids = " ".join(f"{first + 2 * n} 0 R" for n in range(len(pages)))
    tree = f"<</Type/Pages/Kids[{kids}]/Count {count or len(pages)}>>"
    parts = [b"<</Type/Catalog/Pages 2 0 R>>", tree.encode(), *objects]
    font = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    for content in pages:
        page = f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(parts) + 2} 0 R"
        page += f"/Resources<<{font}/XObject<</X 3 0 R>>>>{fields}>>"
        parts += [page.encode(), stream(content.encode())]
    body, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(parts) + 1)
    for number, part in enumerate(parts, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, part)
    end = b"trailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n"
    return body + table + end % (len(parts) + 1, len(body))


def at(x, y, text, size=12):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n"
