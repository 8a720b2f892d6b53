"""The symbol and ranked index of the Linux tree, beside ripgrep. The build takes some minutes.

Set CCTX_LINUX to Debian's linux-source-6.1, unpacked outside any Git work tree. The tree is only read.
"""

import json
import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from harness import CCTX, Command, Sandbox, Skipped, peer, report, sandbox

QUERIES = [
    "how the scheduler picks the next task to run",
    "where is a tcp retransmission timer handled",
    "allocate pages from the buddy free list",
    "ext4 journal commit",
    "usb hub port reset",
    "out of memory killer chooses a victim",
    "verify a module signature",
    "copy on write page fault",
    "nvme_queue_rq",
    "mutex_lock",
    "task_struct",
]
EXACT: Command = [CCTX, "grep", "nvme_queue_rq", "--backend", "local"]


def build(box: Sandbox, scan: float) -> None:
    box.run([CCTX, "sync", "--backend", "local"])
    expected, answers = box.run(EXACT), []
    start = time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        peak = pool.submit(box.peak_mb, [CCTX, "sync", "--symbols", "--backend", "local"])
        while not wait([peak], timeout=20).done:
            answers.append(box.run(EXACT) == expected)
    taken = time.perf_counter() - start
    size = sum(file.stat().st_size for file in Path(box.env["CCTX_HOME"]).glob("index/*/symbols-*/*"))
    report("Symbol and ranked index build", f"{taken / scan:.0f} ripgrep scans ({taken:.0f} s)", "350 scans")
    report("Its peak memory and size on disk", f"{peak.result():.0f} MB, {size / 1e6:.0f} MB", "1,500 MB peak")
    report("Exact searches answered right during it", f"{sum(answers)} of {len(answers)}", "all")


def warm(box: Sandbox, scan: float) -> None:
    if not json.loads(box.run([CCTX, "search", QUERIES[0], "--json"]))["coverage"]["complete"]:
        raise RuntimeError("the index is not complete")
    times = box.race(*([str(CCTX), "search", query] for query in QUERIES))
    for what, taken in [("median", statistics.median(times)), ("slowest", max(times))]:
        report(f"Warm `search`, {what}", f"{scan / taken:.0f} times faster ({taken * 1000:.0f} ms)", "20 times")
    (callers,) = box.race([CCTX, "graph", "--op", "callers", "--symbol", "kmem_cache_alloc_bulk"])
    report("Warm `graph --op callers`", f"{callers * 1000:.0f} ms", "")


def main() -> None:
    if "CCTX_LINUX" not in os.environ:
        raise Skipped("set CCTX_LINUX to an unpacked linux-source-6.1")
    with sandbox() as scratch:
        box = Sandbox(Path(os.environ["CCTX_LINUX"]), scratch.env)
        (scan,) = box.race([peer("rg"), "-n", "no_such_name_anywhere", "."], runs=3)
        build(box, scan)
        try:
            warm(box, scan)
        finally:
            box.run([CCTX, "daemon", "stop"])
