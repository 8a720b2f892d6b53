"""`cctx usage` beside ccusage 20.0.24: the same tokens, and speed and memory on 700 MB of transcripts.

`ccusage` on PATH must be the native binary of its npm package, not the Node.js launcher.
"""

import json
import re
import shutil
import statistics
import time
from pathlib import Path

from harness import CCTX, Sandbox, peer, report, sandbox, unpack

CORPUS_BYTES = 700_000_000
RUNS = 5
OURS = [str(CCTX), "usage", "--all", "--by", "day", "--timezone", "UTC", "--json"]
BUCKETS = {
    "input": "inputTokens",
    "cache_read": "cacheReadTokens",
    "cache_write": "cacheCreationTokens",
    "output": "outputTokens",
}
# The first characters of every message, request and tool call id, and of every UUID.
ID_START = re.compile(rb"(?<=msg_)\w{4}|(?<=req_)\w{4}|(?<=toolu_)\w{4}|\b[0-9a-f]{4}(?=[0-9a-f]{4}-[0-9a-f]{4}-)")


def multiply(source: Path, target: Path) -> int:
    """Copies of the transcripts, each with ids of its own. Returns their size."""
    pieces = {path.relative_to(source): ID_START.split(path.read_bytes()) for path in source.rglob("*.jsonl")}
    written = copy = 0
    while written < CORPUS_BYTES:
        for path, parts in pieces.items():
            file = target / "projects" / f"copy{copy}" / Path(*path.parts[2:])
            file.parent.mkdir(parents=True, exist_ok=True)
            written += file.write_bytes((b"%04x" % copy).join(parts))
        copy += 1
    return written


def compare(box: Sandbox, ccusage: list[str], what: str) -> None:
    ours, theirs = json.loads(box.run(OURS)), json.loads(box.run(ccusage))
    our_days = {day["key"]: [day[bucket] for bucket in BUCKETS] for day in ours["groups"]}
    their_days = {day["date"]: [day[bucket] for bucket in BUCKETS.values()] for day in theirs["daily"]}
    tokens = "equal in every bucket and day" if our_days == their_days else f"{our_days} against {their_days}"
    cost = f"${ours['totals']['cost_usd']:.2f} against ${theirs['totals']['totalCost']:.2f}"
    report(f"Tokens on {what}", f"{tokens} ({ours['totals']['requests']} requests, {cost})", "equal to ccusage")


def forget(box: Sandbox) -> None:
    shutil.rmtree(box.env["CCTX_HOME"], ignore_errors=True)


def seconds(box: Sandbox, command: list[str]) -> float:
    start = time.perf_counter()
    box.run(command)
    return time.perf_counter() - start


def race(box: Sandbox, ccusage: list[str]) -> list[float]:
    """Median seconds of ccusage, of a first run of ours, and of a second."""
    rounds = []
    for _ in range(RUNS):
        forget(box)
        rounds.append([seconds(box, command) for command in (ccusage, OURS, OURS)])
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    ccusage = [peer("ccusage"), "claude", "daily", "--offline", "--json", "-z", "UTC"]
    with sandbox() as box:
        real, large = unpack("claude-transcripts.tar.xz", box.project / "real"), box.project / "large"
        box.env["CLAUDE_CONFIG_DIR"] = str(real)
        compare(box, ccusage, "the real transcripts")
        size = f"{multiply(real, large) / 1e6:.0f} MB"
        box.env["CLAUDE_CONFIG_DIR"] = str(large)
        forget(box)
        compare(box, ccusage, f"{size} of their copies with distinct ids")
        theirs, cold, warm = race(box, ccusage)
        for name, ours, target in (("First", cold, 1.5), ("Later", warm, 10)):
            figure = f"{theirs / ours:.1f} times faster ({ours:.3f} s against {theirs:.3f} s)"
            report(f"{name} run on {size}", figure, f"{target} times")
        forget(box)
        report(f"Peak memory on {size}", f"{box.peak_mb(OURS):.0f} MB (ccusage {box.peak_mb(ccusage):.0f})", "150 MB")
