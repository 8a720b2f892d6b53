"""Two builds of cctx taking turns at start-up and the main jobs: is one slower than the other?

A job's figure is the median ratio of the two times over its rounds. Who goes first changes every round, so that
load on the machine and warm caches favour neither. A job that seems too slow gets more rounds before it fails.
Both builds run from fresh copies, since how a program came into the page cache changes its start-up and its memory.
"""

import json
import random
import re
import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import documents
import inputs
from harness import CCTX, REPOSITORY, Sandbox, sandbox, unpack
from inputs import MEGABYTE
from results import attempt, report, require

SECONDS_A_JOB = 3
FEWEST_ROUNDS = 4
MOST_BATCHES = 3
NAMES = 5
MEMORY_RUNS = 5
MEMORY_TOLERANCE = 10


@dataclass
class Job:
    name: str
    # Program names and arguments. A round runs them all.
    commands: list[list[str]]
    # What each answer must hold, so that an empty one is not timed.
    shows: str = ""
    # Standard input, by the number of the round.
    stdin: Callable[[int], bytes] = lambda _: b""
    # Whether each round starts with an empty state folder.
    is_cold: bool = False
    # A command that runs once before the rounds.
    setup: list[str] | None = None
    # Whether its peak memory is compared too.
    is_weighed: bool = False


@dataclass
class Build:
    folder: Path
    box: Sandbox

    def run(self, command: list[str], stdin: bytes = b"") -> str:
        return self.box.run([self.folder / command[0], *command[1:]], stdin)

    def seconds(self, job: Job, turn: int) -> float:
        if job.is_cold:
            shutil.rmtree(self.box.env["CCTX_HOME"], ignore_errors=True)
        stdin = job.stdin(turn)
        start = time.perf_counter()
        answers = [self.run(command, stdin) for command in job.commands]
        taken = time.perf_counter() - start
        require(all(job.shows in answer for answer in answers), f"{self.folder}: no {job.shows!r} in {answers}")
        require(not Path(self.box.env["CCTX_HOME"], "logs").exists() or "hook" not in job.name, "a hook logged a fault")
        return taken


def compare(job: Job, ours: Build, baseline: Build, tolerance: float) -> None:
    for build in (ours, baseline):
        if job.setup:
            build.run(job.setup)
        if not job.is_cold:
            build.seconds(job, 0)
    rounds: list[tuple[float, float]] = []
    for batch in range(1, MOST_BATCHES + 1):
        deadline = time.monotonic() + SECONDS_A_JOB
        while len(rounds) < FEWEST_ROUNDS * batch or time.monotonic() < deadline:
            turn = len(rounds) + 1
            rounds.append((ours.seconds(job, turn), baseline.seconds(job, turn)))
            before = baseline.seconds(job, turn + 1)
            rounds.append((ours.seconds(job, turn + 1), before))
        change = 100 * (statistics.median(new / old for new, old in rounds) - 1)
        if change <= tolerance:
            break
    new, old = (1000 * statistics.median(times) / len(job.commands) for times in zip(*rounds, strict=True))
    figure = f"{change:+.1f}% ({new:.1f} ms, {old:.1f} ms; {len(rounds)} rounds)"
    report(job.name, figure, f"at most +{tolerance:g}%", met=change <= tolerance)


def compare_memory(job: Job, ours: Build, baseline: Build) -> None:
    program, *arguments = job.commands[0]
    new, old = (
        statistics.median(build.box.peak_mb([build.folder / program, *arguments]) for _ in range(MEMORY_RUNS))
        for build in (ours, baseline)
    )
    change = 100 * (new / old - 1)
    figure = f"{change:+.1f}% ({new:.1f} MB, {old:.1f} MB)"
    report(f"{job.name}, memory", figure, f"at most +{MEMORY_TOLERANCE}%", met=change <= MEMORY_TOLERANCE)


def fresh_copy(cctx: Path, folder: Path) -> Path:
    """`pctx` becomes a link, as the installers make it."""
    copy = Path(shutil.copy(cctx, folder / "cctx"))
    (folder / "pctx").symlink_to(copy)
    return copy


def probe_jobs(project: Path) -> Iterator[Job]:
    inputs.write_log(project / "big.log", 15 * MEGABYTE, unpack("ci-logs.tar.xz", project / "logs"))
    inputs.write_log(project / "huge.log", 60 * MEGABYTE, project / "logs")
    inputs.write_orders(project / "small.json", MEGABYTE)
    inputs.write_orders(project / "big.json", 20 * MEGABYTE)
    inputs.write_csv(project / "big.csv", 20 * MEGABYTE)
    (project / "small.log").write_text("building\nerror: no such file\n")
    shutil.copy(REPOSITORY / "fixtures/documents/handbook.docx", project)
    yield Job("start-up: `cctx --version`", [["cctx", "--version"]], "cctx")
    yield Job("start-up: a log of two lines", [["pctx", "log", "small.log"]], "no such file")
    yield Job("start-up: a docx section", [["cctx", "read", "--backend=local", "handbook.docx#spacing"]], "Quince")
    yield Job("log: digest of 15 MB", [["pctx", "log", "big.log"]], "lines", is_weighed=True)
    yield Job("log: digest of 60 MB", [["pctx", "log", "huge.log"]], "lines", is_weighed=True)
    yield Job("log: query on 15 MB", [["pctx", "log", "big.log", "-q", "install packages"]], "nstall", is_weighed=True)
    yield Job("json: digest of 1 MB", [["pctx", "json", "small.json"]], "customer")
    count = ["pctx", "json", "big.json", "--where", "total>450", "--count-by", "status"]
    yield Job("json: filter and count 20 MB", [count], "refunded", is_weighed=True)
    yield Job("table: count 20 MB", [["pctx", "table", "big.csv", "--count-by", "country"]], "Kenya", is_weighed=True)
    sql = "SELECT country, sum(amount) FROM t GROUP BY country"
    yield Job("table: SQL on 20 MB", [["pctx", "table", "big.csv", "--sql", sql]], "Kenya")


def document_jobs(project: Path) -> Iterator[Job]:
    for name, write, size in [
        ("big.docx", documents.write_docx, 10_000),
        ("big.html", documents.write_html, 10_000),
        ("big.pdf", documents.write_pdf, 100),
        ("big.xlsx", documents.write_xlsx, 20_000),
    ]:
        write(project / name, size)
        yield Job(f"documents: read {name}", [["cctx", "read", "--backend=local", f"{name}#all"]], "invoice")
    yield Job("documents: table of big.xlsx", [["pctx", "table", "big.xlsx"]], "invoice")


def conversation_jobs(project: Path) -> Iterator[Job]:
    inputs.write_transcript(project / "past.jsonl", project, events=10_000, sessions=20)
    inputs.copy_transcripts(unpack("claude-transcripts.tar.xz", project / "real"), project / "claude", 60 * MEGABYTE)
    hook = [["cctx", "hook", "claude"]]
    start = inputs.hook_payload(project, "s19", "SessionStart", source="compact")
    history = ["cctx", "journal", "import", "past.jsonl"]
    yield Job("hook: restore from 10,000 events", hook, "Still failing", lambda _: start, setup=history)
    yield Job("hook: after a tool", hook, stdin=lambda turn: inputs.tool_payload(project, "s19", turn))
    usage = [["cctx", "usage", "--all", "--by", "day", "--json"]]
    yield Job("usage: first run on 60 MB", usage, '"key"', is_cold=True)
    yield Job("usage: later run", usage, '"key"')


def sample_names(tree: Path) -> list[str]:
    """Names of functions that the tree calls or defines."""
    suffixes = {".c", ".cpp", ".go", ".java", ".js", ".py", ".rb", ".rs", ".ts"}
    files = sorted(file for file in tree.rglob("*") if file.suffix in suffixes and file.is_file())
    chance = random.Random(1)
    texts = [file.read_text(errors="replace") for file in chance.sample(files, min(len(files), 50))]
    names = sorted({name for text in texts for name in re.findall(r"\b([a-z]\w{9,})\(", text)})
    require(len(names) >= NAMES, f"{tree} holds too little source code")
    return chance.sample(names, NAMES)


def code_jobs(tree: Path) -> Iterator[Job]:
    names, cctx = sample_names(tree), ["cctx", "--root", str(tree)]
    local, symbols = [*cctx, "--backend=local"], [*cctx, "--backend=shared", "sync", "--symbols"]
    yield Job("index: text build", [[*local, "sync"]], is_cold=True)
    yield Job("index: symbol build", [[*local, "sync", "--symbols"]], is_cold=True)
    yield Job("grep: with no daemon", [[*local, "grep", name] for name in names], setup=[*local, "sync"])
    for tool in ("grep", "context"):
        yield Job(f"{tool}: warm", [[*cctx, "--backend=shared", tool, name] for name in names], setup=symbols)
    queries = [[*cctx, "--backend=shared", "search", name.replace("_", " "), "--json"] for name in names]
    yield Job("search: warm", queries, json.dumps("start_line"), setup=symbols)


def main(baseline: Path, tree: Path, tolerance: float, only: str) -> None:
    with ExitStack() as stack:
        project = stack.enter_context(sandbox()).project
        builds = []
        for original in (CCTX, baseline):
            cctx = fresh_copy(original, stack.enter_context(sandbox()).project)
            env = stack.enter_context(sandbox(cctx)).env | {"CLAUDE_CONFIG_DIR": str(project / "claude")}
            builds.append(Build(cctx.parent, Sandbox(project, env)))
            stack.callback(builds[-1].box.run, [cctx, "daemon", "stop"], status=(0, 1))
        jobs = [*probe_jobs(project), *document_jobs(project), *conversation_jobs(project), *code_jobs(tree.resolve())]
        jobs = [job for job in jobs if re.search(only, job.name)]
        require(jobs, f"no job matches {only}")
        for job in jobs:
            with attempt(job.name):
                compare(job, builds[0], builds[1], tolerance)
                if job.is_weighed:
                    compare_memory(job, builds[0], builds[1])
