"""Exact search on the Linux tree, beside ripgrep.

Set CCTX_LINUX to Debian's linux-source-6.1, unpacked outside any Git work tree. The tree is only read.
"""

import json
import random
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import CCTX, Command, Sandbox, named_folder, peer, sandbox
from mcp_client import Session, session
from results import report, require

IDENTIFIERS = 60
FOLDED = 12
WRITES = 10_000
REGEXES = [
    r"spin_lock_irq(save)?\(&\w+->tx_lock", r"^static int \w+_probe\(struct i2c_client",
    r"EXPORT_SYMBOL_GPL\(dma_\w+\)",
    r"kmem_cache_(alloc|free)_bulk", r"\bTCP_[A-Z]+_RECV\b", r"copy_(to|from)_user_nofault", r"0xdeadbe[ea]f",
    r"#define\s+PAGE_SHIFT\s+\d+", r"struct \w+_operations ext4_\w+ = \{", r"rcu_read_(un)?lock_sched_notrace",
    r"CONFIG_(X86|ARM64)_\w*PTDUMP|CONFIG_PTDUMP", r"hrtimer_start.*HRTIMER_MODE_ABS_PINNED", r"(?i)fixme:? .*deadlock",
    r"MODULE_AUTHOR\(.*Intel", r"ktime_get_(real|boottime)_ts64", r"^SYSCALL_DEFINE[0-6]\(\w*xattr",
    r"wait_event_\w*timeout\(.*HZ", r"alloc_pages?_node\(.*GFP_ATOMIC", r"Björn|Jürgen|François", r"内存屏障",
    r"__attribute__\(\(noreturn\)\);$", r"return -E(DQUOT|NOTEMPTY);", r"nvme_\w+_queue\(", r"\[PATCH v\d+",
    r"compatible = \"rockchip,rk3[0-9]{3}-i2s", r"io_uring_cmd_\w+", r"BUILD_BUG_ON\(sizeof\(struct \w+\) != 64\)",
    r"\w+_lockdep_assert_\w+", r"[A-F0-9]{8}-[A-F0-9]{4}-[A-F0-9]{4}", r"pr_(err|warn)_once\(\".*overflow",
]  # fmt: skip


@dataclass
class Query:
    pattern: str
    regex: bool = False
    ignore_case: bool = False

    def ripgrep(self) -> Command:
        flags = ["-F"] * (not self.regex) + ["-i"] * self.ignore_case
        return [peer("rg"), "-n", "--null", *flags, "--", self.pattern, "."]

    def cctx(self, *more: str, tool: str = "grep") -> Command:
        return [CCTX, tool, *more, *["--regex"] * self.regex, *["-i"] * self.ignore_case, "--", self.pattern]


def sample_queries(tree: Path) -> list[Query]:
    """Identifiers drawn at random from the source, some with their case swapped, and the regexes."""
    chance = random.Random(1)
    files = sorted(tree.rglob("*.c"))
    names: list[str] = []
    while len(names) < IDENTIFIERS + FOLDED:
        found = sorted(set(re.findall(r"\b[A-Za-z]\w*_\w{3,}", chance.choice(files).read_text(errors="replace"))))
        names += chance.sample(found, min(1, len(found)))
    folded = [Query(name.swapcase(), ignore_case=True) for name in names[IDENTIFIERS:]]
    return [Query(name) for name in names[:IDENTIFIERS]] + folded + [Query(regex, regex=True) for regex in REGEXES]


def seconds(work: Callable[[], object], runs: int = 5) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def report_speed(what: str, theirs: float, ours: float, target: int) -> None:
    figure = f"{theirs / ours:.1f} times faster ({ours * 1000:.1f} ms, {theirs * 1000:.0f} ms)"
    report(what, figure, f"{target} times", met=theirs >= target * ours)


def build(box: Sandbox) -> None:
    scan = box.scan_seconds()
    start = time.perf_counter()
    peak = box.peak_mb([CCTX, "sync", "--backend", "local"])
    taken = time.perf_counter() - start
    size = sum(file.stat().st_size for file in Path(box.env["CCTX_HOME"]).rglob("*.segment")) / 1e6
    report("Text index build", f"{taken / scan:.1f} ripgrep scans ({taken:.1f} s)", "25 scans", met=taken <= 25 * scan)
    met = 0 < size <= 250 and peak <= 500
    report("Its size on disk and peak memory", f"{size:.0f} MB, {peak:.0f} MB", "250 MB, 500 MB", met=met)


def without_daemon(box: Sandbox, queries: list[Query]) -> None:
    pairs = [box.race(query.ripgrep(), query.cctx("--backend", "local"), runs=1) for query in queries[::20]]
    theirs, ours = map(statistics.median, zip(*pairs, strict=True))
    report_speed("With no daemon, median", theirs, ours, 2)


def warm(box: Sandbox, mcp: Session, queries: list[Query]) -> None:
    equal, theirs, cli, served = 0, [], [], []
    for query in queries:
        start = time.perf_counter()
        output = box.run(query.ripgrep())
        theirs.append(time.perf_counter() - start)
        expected = {(path, int(line)) for path, line in re.findall(r"(?m)^\./([^\0\n]*)\0(\d+):", output)}
        matches = json.loads(box.run(query.cctx("--json", "--budget", "0")))["matches"]
        if sorted(expected) == sorted((match["path"], match["line"]) for match in matches):
            equal += 1
        else:
            print(f"{query}: {len(matches)} lines, ripgrep {len(expected)}")
        over_mcp = partial(mcp.call, "code_grep", **vars(query))
        answer = over_mcp()
        require(any(path in answer for path, _ in expected), f"{query} finds nothing over MCP: {answer}")
        cli.append(seconds(partial(box.run, query.cctx())))
        served.append(seconds(over_mcp))
    report("Queries with ripgrep's lines", f"{equal} of {len(queries)}", "all", met=equal == len(queries))
    report_speed("Warm query by CLI, median", statistics.median(theirs), statistics.median(cli), 200)
    report_speed("Warm query over MCP, median", statistics.median(theirs), statistics.median(served), 600)
    heap = json.loads(box.run([CCTX, "ping", "--json"]))["heap_bytes"] / 1e6
    report("The daemon's heap after those", f"{heap:.0f} MB", "100 MB", met=0 < heap <= 100)


def common_word(box: Sandbox) -> None:
    query = Query("mutex_lock")
    theirs, grep, context = box.race(query.ripgrep(), query.cctx(), query.cctx(tool="context"))
    report_speed("`grep mutex_lock`", theirs, grep, 20)
    report_speed("`context mutex_lock`", theirs, context, 30)


def freshness() -> None:
    """In a project of its own, by each way of writing a file."""
    with sandbox() as box, session(box) as mcp, tempfile.TemporaryDirectory(dir=box.project.parent) as outside:
        stale = 0
        for turn in range(WRITES):
            word, file = f"word{turn:06}", box.project / f"folder{turn // 500}" / f"{turn % 60}.txt"
            file.parent.mkdir(exist_ok=True)
            if turn % 3 == 0:
                Path(outside, "new").write_text(word)
                Path(outside, "new").replace(file)
            else:
                with file.open("w" if turn % 3 == 1 else "a") as opened:
                    opened.write(word)
            stale += not mcp.call("code_grep", pattern=word).startswith("1 match in")
        report(f"Stale answers in {WRITES:,} writes", str(stale), "0", met=stale == 0)


def main() -> None:
    with sandbox() as scratch:
        box = Sandbox(named_folder("CCTX_LINUX", "an unpacked linux-source-6.1"), scratch.env)
        queries = sample_queries(box.project)
        build(box)
        without_daemon(box, queries)
        with session(box) as mcp:
            warm(box, mcp, queries)
            common_word(box)
    freshness()
