"""`cctx usage` beside ccusage 20.0.24: the same tokens, and speed and memory on 700 MB of transcripts.

`ccusage` on PATH must be the native binary of its npm package, not the Node.js launcher.
"""

import json
import math
import shutil
import statistics
import time

from harness import CCTX, Sandbox, peer, sandbox, unpack
from inputs import copy_transcripts
from results import report

CORPUS_BYTES = 700_000_000
RUNS = 5
OURS = [str(CCTX), "usage", "--all", "--by", "day", "--timezone", "UTC", "--json"]
BUCKETS = {
    "input": "inputTokens",
    "cache_read": "cacheReadTokens",
    "cache_write": "cacheCreationTokens",
    "output": "outputTokens",
}


def compare(box: Sandbox, ccusage: list[str], what: str) -> None:
    ours, theirs = json.loads(box.run(OURS)), json.loads(box.run(ccusage))
    our_days = {day["key"]: [day[bucket] for bucket in BUCKETS] for day in ours["groups"]}
    their_days = {day["date"]: [day[bucket] for bucket in BUCKETS.values()] for day in theirs["daily"]}
    tokens = "equal in every bucket and day" if our_days == their_days else f"{our_days} against {their_days}"
    cost = f"${ours['totals']['cost_usd']:.2f} against ${theirs['totals']['totalCost']:.2f}"
    met = bool(our_days) and our_days == their_days
    met &= math.isclose(ours["totals"]["cost_usd"], theirs["totals"]["totalCost"], rel_tol=0.001)
    figure = f"{tokens} ({ours['totals']['requests']} requests, {cost})"
    report(f"Tokens and cost on {what}", figure, "equal to ccusage", met=met)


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
        size = f"{copy_transcripts(real, large, CORPUS_BYTES) / 1e6:.0f} MB"
        box.env["CLAUDE_CONFIG_DIR"] = str(large)
        forget(box)
        compare(box, ccusage, f"{size} of their copies with distinct ids")
        compare(box, ccusage, "the same, read from the history")
        theirs, cold, warm = race(box, ccusage)
        for name, ours, target in (("First", cold, 2), ("Later", warm, 10)):
            figure = f"{theirs / ours:.1f} times faster ({ours:.3f} s against {theirs:.3f} s)"
            report(f"{name} run on {size}", figure, f"{target} times", met=theirs >= target * ours)
        forget(box)
        peak = box.peak_mb(OURS)
        figure = f"{peak:.0f} MB (ccusage {box.peak_mb(ccusage):.0f})"
        report(f"Peak memory on {size}", figure, "150 MB", met=peak <= 150)
