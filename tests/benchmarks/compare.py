"""Times create_messages beside stock's, and measures stalls, memory and growth at ten times."""

import asyncio
import itertools
import statistics
import sys
import time
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

from meshagent.openai import OpenAIResponsesToolResponseAdapter as Stock
from PIL import Image, ImageDraw

from meshagent_tool_adapter import JsonChunk, OpenAIResponsesToolResponseAdapter, TextChunk

sys.path.insert(0, str(Path(__file__).parent.parent))
from samples import file, lines, pdf, records, saved, speckle

CALL = SimpleNamespace(call_id="c1", name="probe")


def log(size):
    return lines(1000) * (size // len(lines(1000)) or 1)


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
    "5 MB JSON": lambda n: JsonChunk(json={"rows": records(82_000 * n)}),
    "5 MB JSON, integer keys": lambda n: JsonChunk(json=dict(enumerate(records(72_000 * n)))),
    "1 MB log": lambda n: TextChunk(text=log(1_000_000 * n)),
    "50 MB log": lambda n: TextChunk(text=log(50_000_000) * n),
    "5 MB text file": lambda n: file(log(5_000_000 * n).encode(), "a.log"),
    "4.5 MB PDF": lambda n: file(pdf("a", ballast=4_500_000 * n), "a.pdf", "application/pdf"),
    "1080p PNG": screenshot,
    "500 KB HTML": page,
    "12 MP JPEG": photo,
}


async def timed(adapter, response, calls=1):
    start = time.perf_counter()
    for _ in range(calls):
        await adapter.create_messages(context=None, tool_call=CALL, response=response)
    return (time.perf_counter() - start) / calls


async def stall(adapter, response):
    work, ticks = asyncio.create_task(timed(adapter, response)), [time.perf_counter()]
    while not work.done():
        await asyncio.sleep(0.001)
        ticks.append(time.perf_counter())
    return max(after - before for before, after in itertools.pairwise(ticks))


async def peak(adapter, response):
    tracemalloc.start()
    await timed(adapter, response)
    used = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return used


async def main():
    ours, stock = OpenAIResponsesToolResponseAdapter(), Stock()
    print("| Result | Time | Speed, stock = 1 | Stall | Memory | At 10x: time, memory, stall |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, build in WORK.items():
        response = build(1)
        await timed(ours, response)
        calls = max(1, min(500, int(0.05 / await timed(stock, response))))
        runs = [[await timed(each, response, calls) for each in (ours, stock)] for _ in range(7)]
        took = statistics.median(mine for mine, _ in runs)
        ratio = statistics.median(theirs / mine for mine, theirs in runs)
        pause = statistics.median([await stall(ours, response) for _ in range(3)])
        memory = await peak(ours, response)
        response = build(10)
        calls = max(1, min(calls, int(0.05 / await timed(ours, response))))
        larger = statistics.median([await timed(ours, response, calls) for _ in range(7)])
        more, longer = await peak(ours, response), await stall(ours, response)
        digits = 3 if took < 1e-3 else 1
        now = f"{took * 1e3:.{digits}f} ms | {ratio:,.2f} | {pause * 1e3:.0f} ms"
        tenfold = f"{larger / took:.1f}x, {more / memory:.1f}x, {longer * 1e3:.0f} ms"
        print(f"| {name} | {now} | {memory / 1e6:.2f} MB | {tenfold} |", flush=True)


if __name__ == "__main__":
    asyncio.run(main())
