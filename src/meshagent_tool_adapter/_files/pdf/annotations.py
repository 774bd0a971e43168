"""What lies on top of a page, and is no part of its text: form values, comments and links."""

import ctypes
import itertools
from collections.abc import Iterator
from typing import Any

from pypdfium2 import PdfDocument, PdfPage, raw

_LABELS = {raw.FPDF_ANNOT_FREETEXT: "typed on the page", raw.FPDF_ANNOT_STAMP: "stamp"}
_CHANGES = {raw.FPDF_ANNOT_STRIKEOUT: "[some text on this page is struck out]"}


def annotations(document: PdfDocument, page: PdfPage) -> list[str]:
    """Writes a line for each of a page's form values, comments and links."""
    lines: list[str] = []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        lines += _lines(document, annotation)
        raw.FPDFPage_CloseAnnot(annotation)
    # A link that is wrapped has an annotation on each line.
    return [line for line, _ in itertools.groupby(lines)]


def _lines(document: PdfDocument, annotation: Any) -> Iterator[str]:
    """Writes what one annotation says, which may be nothing."""
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    if kind == raw.FPDF_ANNOT_WIDGET:
        if document.formenv:
            yield from _field(document.formenv, annotation)
    elif kind == raw.FPDF_ANNOT_LINK:
        action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
        target = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(document, action, None, 0))
        if raw.FPDFAction_GetURIPath(document, action, target, len(target)):
            yield f"[link] {target.value.decode(errors='replace')}"
    elif kind != raw.FPDF_ANNOT_POPUP:  # A pop-up repeats its parent.
        if kind in _CHANGES:
            yield _CHANGES[kind]
        words = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        if words:
            yield f"[{_LABELS.get(kind, 'comment')}] {words}"


def _field(form: Any, field: Any) -> Iterator[str]:
    value = _string(raw.FPDFAnnot_GetFormFieldValue, form, field)
    kind = raw.FPDFAnnot_GetFormFieldType(form, field)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        value = (value or "checked") if raw.FPDFAnnot_IsChecked(form, field) else ""
    label = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, field)
    if value:
        label = label or _string(raw.FPDFAnnot_GetFormFieldName, form, field)
        yield f"[form field] {label}: {value}"


def _string(getter: Any, *arguments: object) -> str:
    """Calls one of PDFium's getters twice: for the length, and then for the text."""
    buffer = ctypes.create_string_buffer(getter(*arguments, None, 0))
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), len(buffer))
    return "\n".join(buffer.raw.decode("utf-16-le", "replace").rstrip("\0").splitlines())
