"""SIGKILL in the middle of each kind of write. The next command must work, and all that was acknowledged must stay.

strace sends the signal as a system call that changes a file begins. A kill after a random delay would mostly miss them.
"""

import json
import os
import random
import re
import shutil
import signal
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bench_stress import HOOK, Agent, ask, embedding_server, logged_faults, module, write
from harness import CCTX, REPOSITORY, Command, Sandbox, peer, sandbox
from inputs import hook_payload, write_transcript
from results import attempt, report, require

MOST_KILLS = 80
CALLS = "/^(p?write(v|64)?|rename(at2?)?|(un)?link(at)?|mkdir(at)?|rmdir|f(data)?sync|ftruncate|f?chmod(at)?|flock)$"
LOCAL = ["--backend", "local"]


@dataclass
class Write:
    command: Command
    check: Callable[[], None]
    """Runs after the kill, and raises if anything is wrong."""
    stdin: bytes = b""


Scenario = Callable[[Sandbox], Iterator[Write]]
"""Sets a fresh sandbox up, and yields the write to kill."""


def folding(step: str) -> Scenario:
    def scenario(box: Sandbox) -> Iterator[Write]:
        agent, text = Agent(box, "s"), module("rule")
        earlier, path = write(box.project / "earlier.py", module("early")), write(box.project / "rules.py", text)
        require(agent.fold(earlier) and (step == "fold" or agent.fold(path)), "nothing is folded")
        text += "added = 1\n" * (step == "edit")

        def check() -> None:
            if step == "overwrite":
                copies = Path(box.env["CCTX_HOME"]).glob("lean/v1/[cf]*")
                require(any(copy.read_text() == text for copy in copies), "the former content is gone")
            agent.look_around()
            if step == "edit" or (step == "fold" and agent.fold(path)):
                require(agent.overwrite(path) == text, "the copy is not exact")
            require(agent.overwrite(earlier) == module("early"), "an earlier fold is forgotten")

        tool, written = ("Edit", text) if step == "edit" else ("Write", "pass\n")
        yield Write(HOOK, check, agent.reading(path) if step == "fold" else agent.writing(tool, path, written))

    return scenario


def index(flag: str, is_update: bool) -> Scenario:
    def scenario(box: Sandbox) -> Iterator[Write]:
        sync = ["sync", flag, *LOCAL]
        with embedding_server(box):
            for name in ("old", "kept", "new"):
                if name == "new" and is_update:
                    ask(box, *sync)
                write(box.project / f"{name}.py", module(name, 40))
            (box.project / "old.py").unlink()

            def check() -> None:
                rows = box.run([CCTX, "sql", "SELECT name FROM symbols", *LOCAL])
                require(Counter(re.findall(r"(\w+)_\d+", rows)) == {"kept": 40, "new": 40}, f"wrong symbols: {rows}")
                ask(box, *sync)
                found = ask(box, "search", "new", "--mode", "semantic", *LOCAL)
                require(found["hits"][0]["path"] == "new.py", f"wrong hits: {found}")
                require(("words_only" in found) == (flag == "--symbols"), f"vectors are missing: {found}")

            yield Write([CCTX, *sync], check)

    return scenario


def verdicts(box: Sandbox) -> Iterator[Write]:
    server = write(
        Path(box.env["HOME"], "bin/pyright-langserver"), (REPOSITORY / "fixtures/lsp/server.sh").read_text(), 0o755
    )
    box.env["PATH"] = str(server.parent)
    shelf = write(
        box.project / "shelf.py", "class Shelf:\n    def lend(self): pass\nclass Desk:\n    def lend(self): pass\n"
    )
    place = {"uri": shelf.as_uri(), "range": {"start": {"line": 1, "character": 8}}}
    write(server.with_name("answers"), f"1:6 {json.dumps(place)}\n")
    enrich = [str(CCTX), "lsp", "enrich", *LOCAL]
    for name in ("first", "second", "third"):
        write(box.project / f"{name}.py", f"def {name}(a):\n    a.lend()\n")
        if name == "first":
            box.run(enrich)

    def resolved() -> list[str]:
        edges = ask(box, "graph", "callers", "Shelf.lend", *LOCAL)["edges"]
        require(len(edges) == 3, f"wrong callers: {edges}")
        return [edge["from"] for edge in edges if edge["resolution"] == "resolved"]

    def check() -> None:
        # The mock's own child outlives a cctx that is killed.
        with suppress(ProcessLookupError, ValueError):
            os.killpg(int(server.with_name("pids").read_text().partition(" ")[0]), signal.SIGKILL)
        require("first" in resolved(), "an earlier verdict is lost")
        require(not ask(box, "lsp", "sources", *LOCAL)["running"], "a dead run counts as running")
        box.run(enrich)
        require(len(resolved()) == 3, "the next run leaves calls unresolved")

    server.with_name("pids").write_text("")
    yield Write(enrich, check)


def mock_client(box: Sandbox, answer: str) -> Path:
    """Commits the project, and makes a script the only Claude Code on PATH. Returns the file that it prints."""
    git, folder = peer("git"), Path(box.env["HOME"], "bin")
    write(box.project / "cart.py", "def total(prices):\n    return sum(prices)\n")
    for words in (["init"], ["add", "--all"], ["commit", "--message", "Cart"]):
        box.run([git, "-c", "user.name=A", "-c", "user.email=a@example.com", *words])
    write(
        folder / "claude", f'#!/bin/sh\n[ "$1" = --version ] && echo 9999.1.0 || {peer("cat")} "$HOME/reply"\n', 0o755
    )
    (folder / "git").symlink_to(git)
    box.env["PATH"] = str(folder)
    reply = {"type": "result", "result": answer, "modelUsage": {"m": {"inputTokens": 1200, "outputTokens": 100}}}
    return write(folder.with_name("reply"), json.dumps(reply))


def answers(box: Sandbox) -> Iterator[Write]:
    mock_client(box, "cart.py:2")
    ask(box, "ask", "first total?", *LOCAL)

    def check() -> None:
        require(ask(box, "ask", "first total?", *LOCAL)["cached"], "an earlier answer is lost")
        before = ask(box, "usage", "--all")["handoffs"]["runs"]
        second = ask(box, "ask", "second total?", *LOCAL)
        require("sum(prices)" in second["hits"][0]["text"], f"wrong answer: {second}")
        after = ask(box, "usage", "--all")["handoffs"]["runs"]
        require(before >= 1 and after == before + (not second["cached"]), "a run is not in the log")
        require(ask(box, "cache")["entries"] == 2, "the cache is miscounted")

    yield Write([CCTX, "ask", "second total?", *LOCAL], check)


def installation(killed: str, then: str) -> Scenario:
    def scenario(box: Sandbox) -> Iterator[Write]:
        write(box.project / ".claude/settings.json", '{ "model":  "opus",\n\t"hooks": {} }')
        write(box.project / "CLAUDE.md", "Be brief.")
        flags = {"install": ["--target", "claude", "--target", "codex", "--lean", "--statusline"], "uninstall": []}

        def files(after: str | None = None) -> dict[Path, tuple[int, bytes]]:
            if after:
                box.run([CCTX, after, *flags[after]])
            return {path: (path.stat().st_mode, path.read_bytes()) for path in box.project.rglob("*") if path.is_file()}

        own, installed = files(), files("install")
        if killed == "install":
            files("uninstall")
            shutil.rmtree(box.env["CCTX_HOME"])

        def check() -> None:
            whole = all(
                content in (own.get(path), installed[path]) for path, content in files().items() if path in installed
            )
            require(whole, "a file is neither as it was nor as it should be")
            if then == "install":
                now = files("install")
                require(now == installed, f"the next install differs, with {sorted(path.name for path in now)}")
                listed = [file.read_text() for file in Path(box.env["CCTX_HOME"]).glob("install/projects-v1/*")]
                require(listed == [str(box.project)], f"the project list is {listed}")
            require(files("uninstall") == own, "uninstall does not restore the files")

        yield Write([CCTX, killed, *flags[killed]], check)

    return scenario


def requests(session: str, numbers: range) -> str:
    """Lines of a transcript, each of a request that costs three cents."""
    row = {"type": "assistant", "sessionId": session, "timestamp": "2026-01-05T10:00:00Z"}
    message = {"model": "claude-sonnet-4-5", "usage": {"input_tokens": 10_000}}
    return "".join(json.dumps(row | {"message": message | {"id": f"{session}-{n}"}}) + "\n" for n in numbers)


def status_line(box: Sandbox) -> Iterator[Write]:
    transcript, command = write(box.project / "s.jsonl", requests("s", range(40))), [str(CCTX), "statusline"]
    payload = hook_payload(box.project, "s", "Status", transcript_path=str(transcript))
    box.run(command, payload)
    write(transcript, requests("s", range(100)))
    yield Write(command, lambda: require("$3.00" in box.run(command, payload), "the cost is wrong"), payload)


def history(box: Sandbox) -> Iterator[Write]:
    folder = Path(box.env["HOME"], ".claude/projects/shop")
    write(folder / "gone.jsonl", requests("gone", range(50)))
    write(folder / "grown.jsonl", requests("grown", range(50)))
    ask(box, "usage", "--all")
    (folder / "gone.jsonl").unlink()
    for name in ("grown", "new"):
        write(folder / f"{name}.jsonl", requests(name, range(500)))

    def check() -> None:
        answer = ask(box, "usage", "--all")
        require(
            answer["totals"]["requests"] == 1050 and not answer["warnings"], f"{answer['totals']} {answer['warnings']}"
        )

    yield Write([CCTX, "usage", "--all"], check)


def journal(is_first: bool) -> Scenario:
    def scenario(box: Sandbox) -> Iterator[Write]:
        transcript = box.project / "past.jsonl"
        write_transcript(transcript, box.project, 60, 1)
        payload = hook_payload(box.project, "s0", "Stop", transcript_path=str(transcript))
        recorded = [] if is_first else [ask(box, "journal", "record", "Releases go out on Mondays")["summary"]]

        def check() -> None:
            box.run(HOOK, payload)
            done = box.complete([CCTX, "journal", "export", "--json"], b"", [0])
            entries = Counter((entry["kind"], entry["summary"]) for entry in json.loads(done.stdout)["entries"])
            require(
                not done.stderr and all(entries["note", text] for text in recorded),
                f"an entry is lost: {done.stderr!r}",
            )
            commands = Counter(kind for kind, text in entries.elements() if text.startswith("cargo test"))
            require(max(entries.values()) == 1 and commands.total() == 33, f"wrong entries: {commands}")

        yield Write(HOOK, check, payload)

    return scenario


SCENARIOS: dict[str, list[Scenario]] = {
    "lean state and its copies": [folding(step) for step in ("fold", "edit", "overwrite")],
    "the symbol index": [index("--symbols", is_update) for is_update in (False, True)],
    "the vector store": [index("--embeddings", is_update) for is_update in (False, True)],
    "a language server's verdicts": [verdicts],
    "the cache and the log of `ask`": [answers],
    "`install` and `uninstall`": [
        installation(a, b) for a in ("install", "uninstall") for b in ("install", "uninstall")
    ],
    "the status line's tally": [status_line],
    "the journal": [journal(is_first) for is_first in (True, False)],
    "the usage history": [history],
}


def trial(scenario: Scenario, moment: tuple[str, int] | None) -> tuple[str, str | None]:
    """strace's log, and what was wrong afterwards. A moment is the nth call of its kind in any one thread."""
    with sandbox() as box, contextmanager(scenario)(box) as victim:
        log = box.project.with_name("calls")
        strace = [peer("strace"), "--follow-forks", "--detach-on=execve", f"--output={log}", f"--trace={CALLS}"]
        strace += [f"--inject={moment[0]}:signal=KILL:when={moment[1]}"] if moment else []
        box.run([*strace, *victim.command], victim.stdin, status=(0, -signal.SIGKILL))
        try:
            victim.check()
            require(not logged_faults(box), f"logged: {logged_faults(box)}")
        except (RuntimeError, LookupError, ValueError) as fault:
            return log.read_text(), f"at {moment}: {fault!r:.200}"
        return log.read_text(), None


def main() -> None:
    for what, scenarios in SCENARIOS.items():
        with attempt(what):
            moments: list[tuple[Scenario, tuple[str, int]]] = []
            for scenario in scenarios:
                log, fault = trial(scenario, None)
                require(not fault, f"with no kill: {fault}")
                counts = Counter(re.findall(r"(?m)^(\d+) +(\w+)\(", log))
                calls = {(call, nth + 1) for (_, call), count in counts.items() for nth in range(count)}
                moments += [(scenario, call) for call in sorted(calls)]
            trials = [trial(*chosen) for chosen in random.Random(17).sample(moments, min(MOST_KILLS, len(moments)))]
            kills = sum("killed by SIGKILL" in log for log, _ in trials)
            require(kills * 2 > len(trials), "most runs ended before their kill")
            faults = [fault for _, fault in trials if fault]
            figure = "; ".join([f"{len(faults)} of {kills}", *faults[:3]])
            report(f"Kills that cost something in {what}", figure, "none", met=not faults)
