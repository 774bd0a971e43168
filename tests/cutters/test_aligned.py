"""Tables as commands print them."""

import random

import pytest

from support import send

ODD = {700: "CrashLoopBackOff", 820: "Pending", 821: "Evicted", 1180: "Init:0/1"}


def pods():
    """The names get wider half-way, as they do in a listing that is fetched in parts."""
    yield "Warning: v1 is old\nNAME          READY   STATUS             AGE"
    for n in range(1500):
        name = f"worker-{n:04}" + "-of-many" * (n > 750)
        yield f"{name}   1/1     {ODD.get(n, 'Running'):16}   {n % 300}m"


def containers():
    rng = random.Random(0)
    yield "CONTAINER ID   IMAGE   STATUS                       PORTS    NAMES"
    for n in range(1500):
        state = ODD.get(n, f"Up {rng.randrange(2, 200)} hours")
        yield f"{rng.getrandbits(48):012x}   web:1   {state:26}   {'80/tcp' * (n % 2):6}   web-{n}"


def processes():
    yield "USER      PID %CPU STAT             COMMAND"
    for n in range(1500):
        yield f"root {n:8} {n / 100:4.1f} {ODD.get(n, 'S'):16} python work.py --part {n}"


@pytest.mark.parametrize("table", [pods, containers, processes])
def test_the_start_and_the_odd_rows_are_kept_and_no_figure_is_stated(table):
    text = "\n".join(table())
    output = send(text, max_tool_call_length=8000).output
    assert [state for state in ODD.values() if state not in output] == []
    assert output.startswith(text[:2400])
    assert "rows in all" not in output


def test_prose_under_a_heading_in_capitals_keeps_its_long_start():
    rng = random.Random(0)
    words = "a the party shall not be liable for any damages".split()
    text = "TERMS  AND CONDITIONS\n" + "\n".join(" ".join(rng.sample(words, 9)) for _ in range(999))
    assert send(text, max_tool_call_length=8000).output.startswith(text[:5500])
