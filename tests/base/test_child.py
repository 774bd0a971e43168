"""Child processes on hosts where they start badly, or not at all."""

import sys

import pytest

from meshagent_tool_adapter._base import child, workers
from meshagent_tool_adapter._base.child_main import Limits
from reading import Conversation, handles
from samples import file, lines, pdf
from support import send


@pytest.mark.parametrize("executable", ["/bin/false", "/no/such/python"])
async def test_a_child_that_cannot_start_is_not_blamed_on_the_input(
    monkeypatch, caplog, executable
):
    chat = Conversation(supports_files=False)
    (handle,) = handles((await chat.send(lines(3000))).text)
    monkeypatch.setattr(sys, "executable", executable)
    assert "could not be started" in await chat.query(handle, "SELECT 1")
    assert "could not be started" in (await chat.send(file(pdf("a")))).text
    assert [record.levelname for record in caplog.records] == ["WARNING"] * 2


def test_a_childs_failed_import_is_logged(monkeypatch, caplog):
    send(file(pdf("a")))
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if "-packages" not in entry])
    assert "could not be started" in send(file(pdf("a")), supports_files=False).text
    assert "No module named 'pypdfium2'" in caplog.text


def test_a_pdf_that_no_child_can_check_is_attached_as_in_stock(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/bin/false")
    assert send(file(pdf("a").replace(b"startxref", b"startxref x"))).files


def python_that(script, folder):
    """Makes a shell script that stands for the interpreter."""
    path = folder / "python"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return str(path)


def test_a_child_may_end_its_lines_as_windows_does(monkeypatch, tmp_path):
    script = f'"{sys.executable}" "$@" | sed "s/$/\\r/"'
    monkeypatch.setattr(sys, "executable", python_that(script, tmp_path))
    assert send(file(pdf("Total 12")), supports_files=False).text.startswith("Total 12\n")


def test_a_frozen_program_is_not_started_again(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", python_that(f"touch {tmp_path}/ran", tmp_path))
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert "could not be started" in send(file(pdf("a")), supports_files=False).text
    assert not (tmp_path / "ran").exists()


async def test_a_child_that_never_ends_is_ended(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", python_that("exec sleep 600", tmp_path))
    monkeypatch.setattr(child, "GRACE_SECONDS", 0)
    outcome = await child.run(workers.queries, "any", {}, Limits(0.1, 0.1, 0.1))
    assert outcome.fault == child.COULD_NOT_START
