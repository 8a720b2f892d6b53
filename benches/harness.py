"""What every benchmark shares: a throw-away home, timing beside a peer, and the result table."""

import json
import os
import shutil
import statistics
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("CCTX_SHARED", REPOSITORY.parent / "shared"))
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", REPOSITORY / "target")) / "release"
CCTX = RELEASE / "cctx"
PCTX = RELEASE / "pctx"

Command = Sequence[str | Path]


class Skipped(Exception):
    """A peer or an input is not on this machine."""


@dataclass
class Sandbox:
    """A project folder, and an environment that shows nothing of the user's own."""

    project: Path
    env: dict[str, str]

    def run(self, command: Command, stdin: bytes = b"") -> str:
        """Standard output of a command that must answer, if only negatively."""
        done = subprocess.run(command, input=stdin, capture_output=True, cwd=self.project, env=self.env, check=False)
        if done.returncode not in (0, 1):
            raise RuntimeError(f"{command} exited {done.returncode}: {done.stderr.decode(errors='replace')}")
        return done.stdout.decode(errors="replace")

    def race(self, *commands: Command, runs: int = 5, stdin: bytes = b"") -> list[float]:
        """Median seconds of each command, after a warm-up unless there is one run.

        They take turns, so that load on the machine hits all alike.
        """
        times: list[list[float]] = [[] for _ in commands]
        for _ in range(runs + (runs > 1)):
            for command, taken in zip(commands, times, strict=True):
                start = time.perf_counter()
                self.run(command, stdin)
                taken.append(time.perf_counter() - start)
        return [statistics.median(taken[-runs:]) for taken in times]

    def peak_mb(self, command: Command) -> float:
        """Peak resident memory by GNU time: a child of Python would inherit Python's own peak."""
        report = self.project.parent / "peak"
        self.run([peer("time"), "--quiet", "--format=%M", f"--output={report}", *command])
        return int(report.read_text()) / 1024


@contextmanager
def sandbox() -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="cctx-bench-") as scratch:
        home, project = Path(scratch, "home"), Path(scratch, "project")
        home.mkdir()
        project.mkdir()
        path = f"{RELEASE}{os.pathsep}{os.environ['PATH']}"
        env = {"HOME": str(home), "CCTX_HOME": f"{scratch}/state", "PATH": path, "LANG": "C.UTF-8"}
        yield Sandbox(project, env)


def peer(name: str) -> str:
    found = shutil.which(name)
    if found is None:
        raise Skipped(f"{name} is not on PATH")
    return found


def shared(name: str) -> Path:
    if not (SHARED / name).exists():
        raise Skipped(f"{name} is not in {SHARED}; set CCTX_SHARED")
    return SHARED / name


def unpack(archive: str, into: Path) -> Path:
    with tarfile.open(shared(f"data/{archive}")) as opened:
        opened.extractall(into, filter="data")
    return into


def tokens(box: Sandbox, text: str) -> int:
    """The length of `text` in o200k tokens."""
    return int(json.loads(box.run([CCTX, "prompt", "--json", "--compress", "-"], text.encode()))["tokens_before"])


def report(what: str, figure: str, target: str) -> None:
    """One row of a table in docs/benchmarks.md."""
    print(f"| {what} | {figure} | {target} |", flush=True)
