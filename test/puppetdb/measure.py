"""Measures an empty server on loopback with the fleet and the queries of the conformance suite's bench.

    measure.py SUITE URL NODES PROGRAM...

It counts the processor time and the memory of every process that has the name of a PROGRAM, such as java and postgres,
so run it on a machine of its own. Unlike the clock, those hold while the processors have other work.
"""

import json
import runpy
import statistics
import sys
from contextlib import suppress
from pathlib import Path

WARM_UPS, ROUNDS = 5, 11
suite, url, nodes, programs = sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4:]
sys.path.insert(0, suite)
bench = runpy.run_path(f"{suite}/bench")


def read(pattern):
    """Yields the text of some files of each of the programs' processes, which may end meanwhile."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "comm").read_text().strip() in programs:
                yield from (file.read_text() for file in process.glob(pattern))


def milliseconds(work):
    def used():
        return sum(int(text.split()[0]) for text in read("task/*/schedstat"))

    before = used()
    work()
    return (used() - before) / 1e6


def ask(query):
    answer = server.send("POST", bench["QUERY"], json.dumps({"query": query}))
    if answer.status != 200:
        sys.exit(f"{query}: {answer.status} {answer.text[:200]}")
    return answer


server = bench["Server"](url)
server.require_empty()
loading = milliseconds(lambda: bench["load"](server, nodes, 3600))
print(f"storing a node: {loading / nodes:.1f} ms", flush=True)
for name, query in bench["QUERIES"].items():
    rows = len(ask(query).json())
    times = [milliseconds(lambda: ask(query)) for _ in range(WARM_UPS + ROUNDS)]
    print(f"{name}: {rows} rows, {statistics.median(times[WARM_UPS:]):.1f} ms", flush=True)
kibibytes = sum(int(line.split()[1]) for text in read("smaps_rollup") for line in text.splitlines() if line.startswith("Pss:"))
print(f"memory: {kibibytes * 1024 / 1e6:.0f} MB")
