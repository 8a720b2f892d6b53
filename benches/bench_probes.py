"""`pctx log` and `pctx json`: recall on labelled CI logs, and speed and memory beside rg, jq and DuckDB."""

import json
import random
import sys
from pathlib import Path

from harness import PCTX, Command, Sandbox, peer, report, sandbox, shared, unpack

MEGABYTE = 1_000_000


def write_log(path: Path, size: int, logs: Path) -> None:
    """The real CI logs, joined and repeated."""
    joined = b"".join(log.read_bytes() for log in sorted(logs.rglob("*.log")))
    path.write_bytes((joined * (size // len(joined) + 1))[:size])


def write_orders(path: Path, size: int) -> None:
    chance = random.Random(1)

    def order(number: int) -> dict[str, object]:
        return {
            "id": number,
            "status": chance.choice(["paid", "open", "refunded", "failed"]),
            "total": round(chance.uniform(1, 900), 2),
            "customer": {"name": f"customer {chance.randrange(90_000)}", "country": chance.choice(["DE", "KR", "US"])},
            "tags": chance.sample(["gift", "rush", "bulk", "new"], 2),
            "created": f"2026-{chance.randrange(1, 13):02}-{chance.randrange(1, 29):02}T08:00:00Z",
        }

    block = ",".join(json.dumps(order(number)) for number in range(500))
    with path.open("w") as file:
        file.write("[" + block)
        while file.tell() < size:
            file.write("," + block)
        file.write("]")


def logs(box: Sandbox) -> None:
    scores = box.run([sys.executable, shared("tools/score-logs"), "--", PCTX, "log", "{log}", "--budget", "{budget}"])
    for line, target in zip(scores.splitlines(), ["0.90", "0.83"], strict=True):
        source, figures = line.split(": ")
        report(f"Recall on `{source}`", figures, target)
    real = unpack("ci-logs.tar.xz", box.project / "logs")
    write_log(box.project / "big.log", 100 * MEGABYTE, real)
    scan: Command = [peer("rg"), "-ci", "error|fail", "big.log"]
    for what, flags in [("Digest", []), ("Query", ["-q", "connection refused"])]:
        command: Command = [PCTX, "log", "big.log", *flags]
        ours, theirs = box.race(command, scan, runs=3)
        figure = f"{ours / theirs:.0f} times `rg -ci` ({ours:.2f} s), {box.peak_mb(command):.0f} MB"
        report(f"{what} of a 100 MB log", figure, "40 times, 100 MB")
    box.run([PCTX, "log"], stdin=b"".join((box.project / "big.log").open("rb").readlines(MEGABYTE)[:2400]))
    start_up(box, "Query on a 2,400-line spool", [PCTX, "log", "@latest", "-q", "install packages"], 7)
    (box.project / "small.log").write_text("building\nerror: no such file\n")
    start_up(box, "`pctx log` on two lines", [PCTX, "log", "small.log"], 3)


def start_up(box: Sandbox, what: str, command: Command, target: int) -> None:
    ours, theirs = box.race(command, [peer("rg"), "--version"], runs=60)
    report(what, f"{ours / theirs:.1f} times `rg --version` ({ours * 1000:.1f} ms)", f"{target} times")


def records(box: Sandbox) -> None:
    write_orders(box.project / "a.json", MEGABYTE)
    start_up(box, "Digest of 1 MB of JSON", [PCTX, "json", "a.json"], 5)
    command: Command = [PCTX, "json", "a.json", "--where", "total>450", "--count-by", "status", "--json"]
    sql = "select status as value, count(*) as count from read_json('a.json') where total > 450 group by 1"
    duckdb: Command = [peer("duckdb"), "-json", "-c", sql]
    jq: Command = [peer("jq"), "reduce (.[] | select(.total > 450)) as $o ({}; .[$o.status] += 1)", "a.json"]
    for size in (100, 1000):
        write_orders(box.project / "a.json", size * MEGABYTE)
        counted = [json.loads(box.run(command))["counts"], json.loads(box.run(duckdb))]
        if len({frozenset((row["value"], row["count"]) for row in rows) for rows in counted}) != 1:
            raise RuntimeError(f"pctx and DuckDB disagree: {counted}")
        ours, by_duckdb, by_jq = box.race(command, duckdb, jq, runs=3 if size == 100 else 1)
        figure = f"{by_jq / ours:.1f} times jq, {by_duckdb / ours:.1f} times DuckDB ({ours:.2f} s)"
        what = f"`--where` and `--count-by` on a {size} MB array"
        report(what, f"{figure}, {box.peak_mb(command):.0f} MB", "8 times jq, 1 times DuckDB, 64 MB")
    texts = sorted((unpack("format-samples.tar.xz", box.project / "samples") / "json").glob("*.json"))
    printed = [json.loads(box.run([PCTX, "json", text, "--jq", "."])) for text in texts]
    same = sum(value == json.loads(text.read_bytes()) for value, text in zip(printed, texts, strict=True))
    report("JSONTestSuite texts read as Python reads them", f"{same} of {len(texts)}", "all")


def main() -> None:
    for part in (logs, records):
        with sandbox() as box:
            part(box)
