"""The symbol and ranked index of the Linux tree, beside ripgrep. The build takes some minutes.

Set CCTX_LINUX to Debian's linux-source-6.1, unpacked outside any Git work tree. The tree is only read.
"""

import json
import statistics
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from harness import CCTX, Command, Sandbox, named_folder, sandbox
from results import note, report, require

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
    figure = f"{taken / scan:.0f} ripgrep scans ({taken:.0f} s)"
    report("Symbol and ranked index build", figure, "300 scans", met=taken <= 300 * scan)
    require(size, "the index is not where this benchmark looks")
    figure = f"{peak.result():.0f} MB, {size / 1e6:.0f} MB"
    report("Its peak memory and size on disk", figure, "1,000 MB peak", met=peak.result() <= 1000)
    figure = f"{sum(answers)} of {len(answers)}"
    report("Exact searches answered right during it", figure, "all", met=bool(answers) and all(answers))


def warm(box: Sandbox, scan: float) -> None:
    coverage = json.loads(box.run([CCTX, "search", QUERIES[0], "--json"]))["coverage"]
    require(coverage["complete"], "the index is not complete")
    times = box.race(*([str(CCTX), "search", query] for query in QUERIES))
    for what, taken in [("median", statistics.median(times)), ("slowest", max(times))]:
        figure = f"{scan / taken:.0f} times faster ({taken * 1000:.0f} ms)"
        report(f"Warm `search`, {what}", figure, "25 times", met=scan >= 25 * taken)
    (callers,) = box.race([CCTX, "graph", "--op", "callers", "--symbol", "kmem_cache_alloc_bulk"])
    note("Warm `graph --op callers`", f"{callers * 1000:.0f} ms")


def main() -> None:
    with sandbox() as scratch:
        box = Sandbox(named_folder("CCTX_LINUX", "an unpacked linux-source-6.1"), scratch.env)
        scan = box.scan_seconds()
        build(box, scan)
        try:
            warm(box, scan)
        finally:
            box.run([CCTX, "daemon", "stop"], status=(0, 1))
