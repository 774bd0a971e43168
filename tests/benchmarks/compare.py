"""Times create_messages beside its peers, and measures stalls, memory and growth at ten times.

uv run --with pydantic-ai-slim tests/benchmarks/compare.py [WORD...]    only rows with a WORD
"""

import asyncio
import bisect
import contextlib
import copy
import csv
import gc
import io
import itertools
import json
import multiprocessing
import os
import random
import resource
import sqlite3
import statistics
import subprocess
import sys
import time
import timeit
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import pandas
from meshagent.api import Participant
from meshagent.openai import OpenAIResponsesAdapter as StockLlm
from meshagent.openai import OpenAIResponsesToolResponseAdapter as Stock
from meshagent.openai.tools.responses_adapter import ShellTool
from meshagent.tools import ToolContext, Toolkit, tool
from openai import AsyncOpenAI
from PIL import Image, ImageDraw
from pydantic_ai.messages import ToolReturnPart

from meshagent_tool_adapter import JsonChunk, OpenAIResponsesAdapter, OutputStore, TextChunk
from meshagent_tool_adapter import OpenAIResponsesToolResponseAdapter as Adapter
from meshagent_tool_adapter._base.measure import Budget
from meshagent_tool_adapter._tools.builtin.shells import whole_native_shell
from meshagent_tool_adapter._tools.read_back import query

sys.path.insert(0, str(Path(__file__).parents[1] / "helpers"))
sys.path.insert(0, str(Path(__file__).parents[2] / "examples"))
from documents import docx, edited, workbook
from drawing import at, drawn
from reading import Conversation
from samples import file, lines, pdf, records, saved, speckle
from stand_ins import Call, ResponsesServer, serving
from talk import talking

CALL = SimpleNamespace(call_id="c1", name="probe")
API = SimpleNamespace(client=None)
SECRET_KEYS = ["password", "secret", "token", "api_key"]
ENTRY = "2027-01-02 10:00:01,123 INFO request served"
READ_LINES = 286  # 12 KB
# As multiples of the price of input: a write to the prompt cache, and a read from it.
PRICES = {"default model": (1.25, 0.05), "free writes": (1, 0.1)}
IMPORT = """
import time, meshagent.agents.chat, meshagent.openai
start = time.perf_counter()
import meshagent_tool_adapter
print(time.perf_counter() - start)
"""


class Redacting(Adapter):
    def redact(self, *, text):
        return text.replace("item 7", "[hidden]")


class PydanticAi:
    """It writes the whole value, and has no budget."""

    async def create_messages(self, *, response, **_):
        return ToolReturnPart("probe", response.json, "c1").model_response_str()


def log(size):
    return lines(1000) * (size // len(lines(1000)) or 1)


def failing_log(scale):
    """A test run in which one test in twenty fails, each with a traceback."""
    rng, words = random.Random(0), "cache socket parser queue index retry token page".split()
    entries = []
    for number in range(10_000 * scale):
        time = f"2027-01-02T03:{number // 60 % 60:02}:{number % 60:02}.123Z"
        module, name = rng.choice(words), "_".join(rng.choices(words, k=3))
        result = "\x1b[32mPASSED" if number % 20 else "\x1b[31mFAILED"
        entries.append(f"{time} tests/test_{module}.py::test_{name} {result}\x1b[0m\n")
        if number % 20 == 0:
            entries.append(
                f'{time} Traceback (most recent call last):\n{time}   File "{module}.py", '
                f"line {number % 900}, in {name}\n{time} KeyError: '{name}'\n"
            )
    return TextChunk(text="".join(entries))


def word_file(scale):
    line = b"<w:p><w:r><w:t>Paragraph %d says little, at some length.</w:t></w:r></w:p>"
    body = b"<w:body>" + b"".join(line % number for number in range(5000 * scale))
    return file(edited(docx(), "word/document.xml", b"<w:body>", body), "a.docx")


def sheet(scale):
    rows = [[n, f"customer {n}", n * 0.25, "EUR", n % 7] for n in range(10_000 * scale)]
    return file(workbook(Sales=rows), "a.xlsx")


def rows(scale):
    return JsonChunk(json={"rows": records(82_000 * scale)})


def accounts(scale):
    people = (f"{n},user{n}@a.test,pw-{n * 7919:x},town {n % 99}\n" for n in range(24_000 * scale))
    return TextChunk(text="id,mail,password,town\n" + "".join(people))


def tree(scale):
    """Nested, with no table in it, as a lock file or an API's description is."""
    leaves = ({f"part {m}": {"size": m, "tags": ["a", n]} for m in range(40)} for n in range(3500))
    branch = {f"package {n}": {"parts": leaf} for n, leaf in enumerate(leaves)}
    return JsonChunk(
        json={f"root {n}": branch if not n else copy.deepcopy(branch) for n in range(scale)}
    )


def diff(scale):
    hunk = "@@ -{0},4 +{0},4 @@\n context\n-old = call({0})\n+new = call({0}, 1)\n more\n end\n"
    body = "".join(hunk.format(10 * n + 1) for n in range(60))
    names = (f"src/module_{n}.py" for n in range(80 * scale))
    files = (f"diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n{body}" for name in names)
    return TextChunk(text="".join(files))


def screenshot(scale):
    picture = Image.new("RGB", (1920, 1080 * scale), "white")
    ImageDraw.Draw(picture).multiline_text((9, 9), lines(70 * scale), fill="black")
    return file(saved(picture), "a.png", "image/png")


def photo(scale):
    size = (int(4000 * scale**0.5), int(3000 * scale**0.5))
    return file(saved(speckle(500).resize(size), "JPEG", quality=90), "a.jpg", "image/jpeg")


def page(scale):
    row = "<h3>Item</h3><p>A <i>short</i> entry that has <a href='/more'>one link</a> in it.</p>"
    return file(row.encode() * 5900 * scale, "a.html", "text/html")


# Each takes a scale: 1, or 10.
WORK = {
    "100 B text": lambda n: TextChunk(text="word " * 20 * n),
    "2 KB JSON": lambda n: JsonChunk(json={"rows": records(38 * n)}),
    "40 KB JSON": lambda n: JsonChunk(json={"rows": records(720 * n)}),
    "5 MB nested JSON": tree,
    "5 MB JSON table": rows,
    "5 MB JSON table, with `redact`": rows,
    "1 MB CSV, with `secret_keys`": accounts,
    "100,000-row data frame": lambda n: JsonChunk(json={"a": pandas.DataFrame(records(10**5 * n))}),
    "400 KB diff": diff,
    "1 MB log": lambda n: TextChunk(text=log(1_000_000 * n)),
    "1 MB log, 500 failures": failing_log,
    "50 MB log": lambda n: TextChunk(text=log(50_000_000) * n),
    "5 MB text file": lambda n: file(log(5_000_000 * n).encode(), "a.log"),
    "4.5 MB PDF": lambda n: file(pdf("a", ballast=4_500_000 * n), "a.pdf", "application/pdf"),
    "20-page PDF, as text": lambda n: file(pdf(*["a line of text"] * 20 * n), "a.pdf"),
    "1080p PNG": screenshot,
    "500 KB HTML": page,
    "12 MP JPEG": photo,
    "5,000-paragraph docx": word_file,
    "5,000-paragraph docx, as text": word_file,
    "50-row workbook": lambda n: file(workbook(Sales=[[1, "tea", 2.5]] * 50 * n), "a.xlsx"),
    "10,000-row workbook": sheet,
    "10,000-row workbook, as text": sheet,
}
ADAPTERS = {
    "with `redact`": Redacting(store=OutputStore()),
    "with `secret_keys`": Adapter(store=OutputStore(), secret_keys=SECRET_KEYS),
    "as text": Adapter(store=OutputStore(), supports_files=False),
}
# An agent's turn lends a store. This one also holds the largest result here.
STORING = Adapter(store=OutputStore(max_bytes=600_000_000))


async def timed(adapter, response, calls=1):
    start = time.perf_counter()
    for _ in range(calls):
        await adapter.create_messages(context=None, tool_call=CALL, response=response)
    return (time.perf_counter() - start) / calls


async def stall(adapter, response):
    """Through a whole turn with an event handler, as under a ChatBot."""

    @tool(name="probe")
    async def probe():
        return response

    # Without a client, MeshAgent makes one for each request, which itself stalls the loop.
    llm = OpenAIResponsesAdapter(client=API.client, mode="request", tool_adapter=adapter)
    async with llm.create_session() as context:
        context.append_user_message("call probe")
        turn = llm.create_response(
            context=context,
            caller=Participant(id="user", attributes={}),
            toolkits=[Toolkit(name="tools", tools=[probe])],
            event_handler=lambda event: None,
        )
        work, ticks = asyncio.create_task(turn), [time.perf_counter()]
        while not work.done():
            await asyncio.sleep(0.001)
            ticks.append(time.perf_counter())
        assert await work == "done"
    return max(after - before for before, after in itertools.pairwise(ticks))


async def peak(adapter, response):
    tracemalloc.start()
    await timed(adapter, response)
    used = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return used


async def speed_beside(peer, ours, response, calls):
    """Ours as a multiple of the peer's; a dash if it cannot take the result."""
    with contextlib.suppress(Exception):
        calls = max(1, min(calls, int(0.05 / await timed(peer, response))))
        runs = [[await timed(each, response, calls) for each in (ours, peer)] for _ in range(15)]
        return f"{statistics.median(theirs / mine for mine, theirs in runs):.3g}x"
    return "-"


async def measured(ours, response):
    gc.freeze()  # or a collection of the sample itself would count as a stall
    await timed(ours, response)
    calls = max(1, min(500, int(0.05 / await timed(ours, response))))
    took = statistics.median([await timed(ours, response, calls) for _ in range(7)])
    pause = statistics.median([await stall(ours, response) for _ in range(3)])
    return took, pause, await peak(ours, response), calls


async def shell_beside_stock():
    """A command that prints 15 MB: the time until the tool has it all, before any cut."""
    tool = ShellTool(image=None)
    context = ToolContext(caller=Participant(id="user", attributes={}), event_handler=len)

    async def seconds(shell):
        start = time.perf_counter()
        await shell.execute_shell_command(context, commands=["seq 2000000"], item_id="1")
        return time.perf_counter() - start

    runs = [(await seconds(whole_native_shell(tool)), await seconds(tool)) for _ in range(7)]
    return report("15 MB command", "stock's shell", runs)


async def query_beside_a_plain_load():
    """One query of 700,000 rows, beside `csv.reader` feeding `sqlite3` in this process."""
    rows = (f"{n},{'NSEW'[n % 4]},shop {n % 5000},{n % 977}.5\n" for n in range(700_000))
    text, sql = "id,region,shop,amount\n" + "".join(rows), "SELECT sum(amount) FROM rows"

    def plain():
        with contextlib.closing(sqlite3.connect(":memory:")) as database:
            database.execute("CREATE TABLE rows (id, region, shop, amount)")
            cells = csv.reader(io.StringIO(text))
            database.executemany("INSERT INTO rows VALUES (?, ?, ?, ?)", cells)
            database.execute(sql).fetchall()

    runs = []
    for _ in range(5):
        start = time.perf_counter()
        assert "[1 row]" in (await query.answer(text, {}, sql, Budget(51_200, 2000))).text
        runs.append((time.perf_counter() - start, timeit.timeit(plain, number=1)))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1000
    return report(f"Query of 700,000 rows, in {peak} MB", "`csv.reader` into `sqlite3`", runs)


async def pdf_beside_plain_text():
    """200 pages of prose, beside PDFium's plain text in a child process."""
    line = "Line {} of a paragraph that goes on for a while, as prose in a report does."
    data = drawn(*["".join(at(72, 740 - 14 * n, line.format(n), 11) for n in range(48))] * 200)
    response, adapter = file(data, "a.pdf"), Adapter(supports_files=False)

    def plain():
        subprocess.run(
            [sys.executable, "-c", PLAIN_TEXT], input=data, capture_output=True, check=True
        )

    runs = []
    for _ in range(7):
        start = time.perf_counter()
        await adapter.format_file(response=response)
        runs.append((time.perf_counter() - start, timeit.timeit(plain, number=1)))
    return report("PDF of 200 pages as text", "PDFium's plain text in a child", runs)


async def stream_beside_stock():
    """The CPU time of a reply that is streamed in 3,000 pieces, after a history of 1,000 items."""

    @tool(name="probe")
    async def probe():
        return ""

    async def seconds(cls):
        toolkit = Toolkit(name="tools", tools=[probe])
        async with talking("websocket", toolkit, cls, client=API.client) as talk:
            for _ in range(500):
                talk.add_result(lines(40))
            start = time.process_time()
            await talk.say("stream")
            return time.process_time() - start

    runs = [(await seconds(OpenAIResponsesAdapter), await seconds(StockLlm)) for _ in range(9)]
    return report("Streamed reply after 1,000 items, CPU", "stock's LLM adapter", runs)


async def hiding_per_megabyte():
    """The CPU time that `secret_keys` adds for each MB. Most have a secret in each record."""
    shapes = {
        "CSV": accounts(1).text,
        "JSON": json.dumps([{"id": n, "token": f"t{n}", "town": "Oslo"} for n in range(30_000)]),
        "log": "".join(f"{ENTRY} user={n} token=t{n * 7919:x} ok\n" for n in range(15_000)),
        "settings": "".join(f"db{n}:\n  host: h{n}\n  password: p{n}\n" for n in range(30_000)),
        "source": Path(asyncio.base_events.__file__).read_text() * 9 + "password = get(a)\n" * 9000,
        "blank lines": "password=a" + "\n" * 10**6,
    }
    costs = {}

    async def cpu(keys, text):
        start = time.process_time()
        await Conversation(secret_keys=keys).send(text)  # in a turn, which notes each replacement
        return time.process_time() - start

    for name, text in shapes.items():
        runs = [[await cpu(keys, text) for keys in ((), SECRET_KEYS)] for _ in range(7)]
        plain, hiding = map(min, zip(*runs, strict=True))
        costs[name] = (hiding - plain) * 1e6 / len(text)
    each = ", ".join(f"{name} {cost:.2f}" for name, cost in costs.items())
    return f"| `secret_keys`, CPU for each MB | {max(costs.values()):.2f} s | {each} | |"


async def cost_of_a_job(calls, cls=OpenAIResponsesAdapter, long_read=None, **options):
    """Gives the bytes of all requests of a job, and their cost at each set of prices."""
    reads = itertools.count(1)

    @tool(name="read")
    async def read():
        number = next(reads)
        return f"# module {number}\n{lines(READ_LINES * (10 if number == long_read else 1))}"

    async with serving(ResponsesServer()) as api:
        api.model = lambda history: [Call("read")] if len(api.outputs) < calls else "done"
        llm = cls(base_url=api.url, api_key="k", mode="request", **options)
        async with llm.create_session() as context:
            context.append_user_message("Go.")
            caller, toolkits = (
                Participant(id="user", attributes={}),
                [Toolkit(name="k", tools=[read])],
            )
            await llm.create_response(context=context, caller=caller, toolkits=toolkits)
    texts = [json.dumps([request["tools"], request["input"]]) for request in api.requests]
    sent = sum(map(len, texts))
    cached = sum(same_start(*pair) for pair in itertools.pairwise(texts))
    return sent, *(write * (sent - cached) + read * cached for write, read in PRICES.values())


def same_start(one, other):
    """Counts the characters with which two texts both start."""
    return bisect.bisect(range(1, len(one) + 1), False, key=lambda n: one[:n] != other[:n])


async def long_jobs():
    rows = []
    for calls in (10, 20, 40, 80, 160):
        bounded = await cost_of_a_job(calls, max_tool_text=100_000)
        plain = await cost_of_a_job(calls)
        sent, *costs = (mine / theirs for mine, theirs in zip(bounded, plain, strict=True))
        each = ", ".join(f"{cost:.0%} ({name})" for cost, name in zip(costs, PRICES, strict=True))
        rows.append(f"| {calls} calls | {sent:.0%} of the bytes | {each} | |")
    return "\n".join(rows)


async def jobs_beside_stock():
    rows = []
    for calls, long_read in [(1, None), (10, None), (40, None), (10, 8), (40, 38)]:
        _, ours, _ = await cost_of_a_job(calls, long_read=long_read)
        _, stocks, _ = await cost_of_a_job(calls, StockLlm, long_read)
        cut = f"read {long_read} is cut" if long_read else "no cut"
        rows.append(f"| {calls} calls, {cut} | | stock's cost | {ours / stocks:.2f} |")
    return "\n".join(rows)


def report(name, peer, runs):
    took = statistics.median(mine for mine, _ in runs)
    ratio = statistics.median(mine / theirs for mine, theirs in runs)
    return f"| {name} | {took:.2f} s | {peer} | {ratio:.2f} |"


PLAIN_TEXT = """
import sys, pypdfium2
for page in pypdfium2.PdfDocument(sys.stdin.buffer.read()):
    print(page.get_textpage().get_text_range())
"""
STEPS = {
    "command": shell_beside_stock,
    "query": query_beside_a_plain_load,
    "stream": stream_beside_stock,
    "hiding": hiding_per_megabyte,
    "jobs": long_jobs,
    "costs": jobs_beside_stock,
    "prose": pdf_beside_plain_text,
}


def import_time():
    cached = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    runs = (subprocess.check_output([sys.executable, "-c", IMPORT], env=cached) for _ in range(5))
    return statistics.median(map(float, runs))


class StreamingServer(ResponsesServer):
    """Told "stream", it sends its reply in many pieces."""

    def _ended(self, events):
        (first, *rest), ending = super()._ended(events)
        place = {"item_id": "m", "output_index": 0, "content_index": 0}
        piece = {"type": "response.output_text.delta", "delta": "word ", **place}
        count = 3000 if self.history[-1].get("content") == "stream" else 0
        return [first, *[piece] * count, *rest], ending


async def serve(urls):
    async with serving(StreamingServer()) as api:
        urls.put(api.url)
        await asyncio.Event().wait()


def start_api():
    """In another process, so that its work is not taken for a stall."""
    context = multiprocessing.get_context("fork")
    urls = context.Queue()
    context.Process(target=lambda: asyncio.run(serve(urls)), daemon=True).start()
    API.client = AsyncOpenAI(base_url=urls.get(), api_key="stand-in")


async def main(words):
    # These come first, since a child's peak memory starts from that of the process that made it.
    steps = [await measure() for name, measure in STEPS.items() if not words or name in words]
    print("| Result | Time | Stock | pydantic-ai | Stall | Memory | At 10x: time, memory, stall |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, build in WORK.items():
        if words and not any(word in name for word in words):
            continue
        ours, response = ADAPTERS.get(name.rpartition(", ")[2], STORING), build(1)
        took, pause, memory, calls = await measured(ours, response)
        peers = [await speed_beside(p, ours, response, calls) for p in (Stock(), PydanticAi())]
        larger, longer, more, _ = await measured(ours, build(10))
        now = [f"{took * 1e3:.{3 if took < 1e-3 else 1}f} ms", *peers, f"{pause * 1e3:.0f} ms"]
        tenfold = f"{larger / took:.1f}x, {more / memory:.1f}x, {longer * 1e3:.0f} ms"
        print(f"| {' | '.join([name, *now])} | {memory / 1e6:.2f} MB | {tenfold} |", flush=True)
    print("\n| Work | Time | Beside | Our time over theirs |\n|---|--:|---|--:|")
    print(*steps, sep="\n")
    print(f"\nImporting the package takes {import_time() * 1e3:.0f} ms beyond MeshAgent's own.")


if __name__ == "__main__":
    start_api()
    asyncio.run(main(sys.argv[1:]))
