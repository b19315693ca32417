"""Measures an empty server on loopback with the fleet and the queries of the conformance suite's bench.

    measure.py SUITE URL NODES PROGRAM...

Unlike that bench, it makes the commands before it starts the clock: making one takes Python as long as storing it takes bunraku.
It counts the memory of every process that has the name of a PROGRAM, such as java and postgres, so run it on a machine of its own.
"""

import json
import runpy
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

suite, url, nodes, programs = sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4:]
sys.dont_write_bytecode = True
sys.path.insert(0, suite)
bench = runpy.run_path(f"{suite}/bench")
server = bench["Server"](url)


def request_for(command):
    parameters = {
        "command": command.name,
        "version": bench["fleet"].VERSIONS[command.name],
        "certname": command.body["certname"],
        "producer-timestamp": server.with_times(command.body["producer_timestamp"]),
        "secondsToWaitForCompletion": 25,
    }
    return f"/pdb/cmd/v1?{urlencode(parameters)}", server.with_times(json.dumps(command.body))


def store(requests):
    for target, body in requests:
        answer = server.send("POST", target, body)
        if answer.status != 200 or not answer.json().get("processed") or "error" in answer.json():
            sys.exit(f"{target}: {answer.status} {answer.text[:200]}")


def kibibytes_of(process):
    with suppress(OSError):  # It may have ended meanwhile.
        if (process / "comm").read_text().strip() in programs:
            lines = (process / "smaps_rollup").read_text().splitlines()
            return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return 0


server.require_empty()
fleet = [[request_for(command) for command in bench["commands"](n)] for n in range(nodes)]
start = time.monotonic()
with ThreadPoolExecutor(bench["SENDERS"]) as senders:
    list(senders.map(store, fleet))
print(f"storing: {nodes / (time.monotonic() - start):.1f} nodes a second", flush=True)
for name, query in bench["QUERIES"].items():
    rows, seconds = bench["measure"](server, query)
    print(f"{name}: {rows} rows, {seconds * 1000:.1f} ms", flush=True)
print(f"memory: {sum(map(kibibytes_of, Path('/proc').glob('[0-9]*'))) * 1024 / 1e6:.0f} MB")
