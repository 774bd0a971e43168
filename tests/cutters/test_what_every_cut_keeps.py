"""Whatever a text is taken for, its start, its last words and most of the budget are kept."""

import json
import random
import re

import pytest

from reading import filled_in
from samples import lines
from support import send

BUDGET = 8000
LAST_WORDS = "fatal: the remote end hung up\nKilled\n"
DENIED = "".join(f"cannot open ./private/{n}: Permission denied\n" for n in range(30))


def cut(text, length=BUDGET):
    return send(text, max_tool_call_length=length).output


def each(line, count=1500):
    return "".join(f"{line(n)}\n" for n in range(count))


def time(n):
    return f"2026-03-01 {n // 3600:02}:{n // 60 % 60:02}:{n % 60:02}"


def subject(n):
    return "Fix an error: it cannot start" if n % 97 == 96 else f"Add step {n}"


def path(n):
    return f"./part{n // 300}/sub{n // 10 % 30}/file_{n}.py"


SHUFFLED = random.Random(0).sample(range(1500), 1500)
BEST_FIRST = {
    "commits": each(lambda n: f"commit {n:040x}\nDate: today\n\n    {subject(n)}\n"),
    "commits by date": each(lambda n: f"{time(9999 - n)} +0000 {subject(n)}"),
    "sizes": each(lambda n: f"{9999 - n}\t{path(n)}"),
    "names by size": each(lambda n: path(SHUFFLED[n])),
    "full times": each(lambda n: f"-rw-r--r-- 1 a a 93 {time(n)}.123 +0000 error {n}"),
    "blame": each(lambda n: f"{n:08x} (dev {time(SHUFFLED[n])} +0000 {n}) {subject(n)}"),
    "changes": each(lambda n: f"## 1.{999 - n}\n\n" + "- It is a fault that was fixed.\n" * 6, 400),
}


@pytest.mark.parametrize("text", BEST_FIRST.values(), ids=BEST_FIRST)
def test_a_text_that_is_not_surely_a_log_keeps_its_start_and_its_end(text):
    output = cut(text)
    assert output.startswith(text[: int(0.7 * BUDGET)])
    assert text.split("\n")[-3] in output


def test_a_table_keeps_a_long_start():
    text = each(lambda n: f"{n * 7919:07x}|dev {n % 40 * n % 23}|{subject(n)}")
    assert cut(text).startswith(text[: int(0.6 * BUDGET)])


def test_room_that_is_left_goes_to_the_start_of_prose():
    text = each(lambda n: f"Paragraph {n} says nothing that stands out.")
    assert cut(text).startswith(text[: int(0.85 * BUDGET)])


def test_a_text_that_quotes_a_log_keeps_its_start():
    text = each(lambda n: f"error: option {n} is unknown" if n % 9 == 8 else f"  --option-{n}")
    assert cut(text).startswith(text[: int(0.7 * BUDGET)])


def test_a_sure_log_gives_its_start_to_its_failures():
    text = each(
        lambda n: f"{time(n)} {f'ERROR no disk {chr(65 + n // 99)}' if n % 99 == 98 else 'ok'}"
    )
    assert cut(text, 2000).count("ERROR") >= 6


KINDS = {
    "find": each(path),
    "tree": each(lambda n: f"│   ├── m{n}.py" if n % 50 else f"├── pkg{n}"),
    "ls -R": each(lambda n: f"m{n}.py" if n % 50 else f"./pkg{n}:"),
    "search": each(lambda n: f"src/m{n // 40}.py:{n}:call(timeout)"),
    "search with headings": each(lambda n: f"{n}:call(timeout)" if n % 50 else f"src/m{n}.py"),
    "table": "id,name,size\n" + each(lambda n: f"{n},item {n},{n % 7}"),
    "diff": each(lambda n: f"diff --git a/{n} b/{n}\n@@ -1 +1,30 @@\n-a" + "\n+b = 1" * 30, 90),
    "source": each(lambda n: f"def work{n}(a):" + "\n    a = add(a, 1)" * 9, 150),
}
every_kind = pytest.mark.parametrize("text", KINDS.values(), ids=KINDS)


@every_kind
def test_every_kind_keeps_the_last_words(text):
    middle = text.index("\n", len(text) // 2) + 1
    text = text[:middle] + DENIED + text[middle:] + LAST_WORDS
    output = cut(text)
    assert output.endswith(LAST_WORDS)
    assert filled_in(output, text) == text


@pytest.mark.parametrize(
    "text", [each(path, 3000), BEST_FIRST["changes"], KINDS["search"]], ids=len
)
def test_markers_take_a_fifth_at_most_and_the_budget_is_used(text):
    output = cut(text)
    assert sum(map(len, re.findall(r"(?m)^\[.*\]\n", output))) <= 0.2 * BUDGET
    assert len(output) > 0.9 * BUDGET


@every_kind
def test_no_marker_stands_for_a_line_or_two(text):
    gaps = re.findall(r"lines (\d+)-(\d+) omitted", cut(text))
    assert [(first, last) for first, last in gaps if int(last) - int(first) < 2] == []


@pytest.mark.parametrize("number", ["{:6}\t", "{}:", "src/a.py:{}:"])
def test_numbered_source_is_shown_in_order(number):
    source = each(lambda n: f"def work{n}(a):" + "\n    a = add(a, 1)" * 30, 80).splitlines(True)
    text = "".join(number.format(n) + line for n, line in enumerate(source, 200))
    output = cut(text)
    assert output.startswith(text[: int(0.7 * BUDGET)])
    assert "Line numbers count this output's lines." in output


def test_a_text_of_no_sure_kind_has_six_gaps_at_most():
    text = each(lambda n: f"FATAL: no disk {chr(65 + n // 99)}" if n % 99 == 98 else subject(n))
    output = cut(text)
    assert output.startswith(text[: int(0.7 * BUDGET)])
    assert 2 <= output.count("omitted") <= 6


@pytest.mark.parametrize("line", [lambda n: f"{time(n)} INFO step {n}", subject], ids=range(2))
def test_a_kept_line_stands_under_its_own_files_name(line):
    failures = {3: "FATAL: no disk\n", 7: "panic: no queue\n"}
    half = each(line, 200)
    text = "".join(f"==> s{n}.log <==\n{half}{failures.get(n, '')}{half}\n" for n in range(10))
    output = cut(text)
    for number, failure in failures.items():
        above = output[: output.index(failure)]
        assert re.findall(r"==> s(\d)", above)[-1] == str(number)


def test_a_diagnostic_keeps_its_rule_with_its_place():
    quoted = "  |\n9 | import os\n  | ^^^^^^^^^\n  |\nhelp: Remove it\n"
    output = cut(each(lambda n: f"F{n:03} `m{n}` is unused\n --> m{n}.py:9:1\n{quoted}", 900))
    pairs = re.findall(r"`m(\d+)`.*\n --> m(\d+)", output)
    assert len(pairs) > 50
    assert all(rule == place for rule, place in pairs)


def test_a_diagnostic_keeps_the_name_of_its_file():
    def report(n):
        severity = "error  'x' is not defined" if n == 150 else "warning  too long"
        return f"/src/m{n}.js\n" + "  1:1  warning  too long  max-len\n" * 40 + f"  9:5  {severity}"

    assert "/src/m150.js\n" in cut(each(report, 300)).partition("is not defined")[0]


def test_a_search_that_is_mostly_one_line_is_still_a_search():
    hits = each(lambda n: f"src/m{n // 30}.py:{n % 30}:{'call(timeout) ' * 9}", 2100)
    output = cut(f"a.min.js:1:{'f(timeout);' * 60_000}\n{hits}", 16_000)
    assert len(set(re.findall(r"src/m\d+", output))) == 70


@pytest.mark.parametrize("failure", ["panic: no queue", "could not reach the queue"])
@pytest.mark.parametrize("as_json", [False, True])
def test_a_log_in_rows_keeps_its_failure(failure, as_json):
    rows = [{"time": time(n), "log": line} for n, line in enumerate(lines(3000).splitlines())]
    rows[1777]["log"] = failure
    written = (
        map(json.dumps, rows) if as_json else ["time,log", *(",".join(r.values()) for r in rows)]
    )
    assert failure in cut("\n".join(written))
