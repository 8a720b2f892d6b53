"""The journal: what a hook costs, how fast and how complete the resume block is, and writers that get killed."""

import json
import random
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

from harness import CCTX, Sandbox, peer, report, sandbox, shared

EVENTS = 100_000
WRITERS, WRITES_EACH = 16, 40
SCORE_TARGETS = {"rule": "1.0", "request": "1.0", "files": "0.95", "commands": "0.7"}
WORDS = "parser cache invoice schema retry socket index render token queue billing export layout worker".split()  # noqa: SIM905


def write_transcript(path: Path, project: Path, sessions: int) -> None:
    """Events that all differ, since the journal stores a repeat only once."""
    chance, start = random.Random(1), datetime.now(UTC) - timedelta(days=7)
    with path.open("w") as file:
        for number in range(EVENTS):
            topic, call = f"{chance.choice(WORDS)}_{number}", f"call{number}"
            prose = " ".join(chance.choices(WORDS, k=20))
            use = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": f"cargo test {topic}"}}
            result = {"type": "tool_result", "tool_use_id": call, "content": "ok", "is_error": False}
            rows: list[tuple[str, object]] = [("assistant", [use]), ("user", [result])]
            if number % 20 == 0:
                rows = [("user", f"Fix {topic}: {prose}." + (f" Never rename {topic}." if number % 200 == 0 else ""))]
            elif number % 20 < 4:
                rows = [("assistant", [{"type": "text", "text": f"The {topic} is done: {prose}."}])]
            elif number % 20 < 10:
                use |= {"name": "Edit", "input": {"file_path": f"{project}/src/{topic}.rs"}}
            elif number % 20 == 10:
                result |= {"content": f"Exit code 1\nerror: {topic} failed", "is_error": True}
            common = {"sessionId": f"s{number * sessions // EVENTS}", "cwd": str(project)}
            common["timestamp"] = (start + timedelta(seconds=5 * number)).isoformat()
            for role, content in rows:
                print(json.dumps(common | {"type": role, "message": {"content": content}}), file=file)


def payload(box: Sandbox, session: str, event: str, **fields: object) -> bytes:
    return json.dumps({"session_id": session, "cwd": str(box.project), "hook_event_name": event} | fields).encode()


def compare(box: Sandbox, what: str, command: list[str], stdin: bytes, target: int) -> None:
    ours, theirs = box.race([CCTX, *command], [peer("rg"), "--version"], runs=200, stdin=stdin)
    report(what, f"{ours * 1000:.1f} ms, {ours / theirs:.1f} times `rg --version`", f"{target} times")


def speed(sessions: int) -> None:
    with sandbox() as box:
        write_transcript(box.project / "past.jsonl", box.project, sessions)
        stored = json.loads(box.run([CCTX, "journal", "import", "past.jsonl", "--json"]))["entries"]
        assert stored >= EVENTS, stored
        session, size = f"s{sessions - 1}", f"{EVENTS:,} events in {sessions} conversation{'s' * (sessions > 1)}"
        start = payload(box, session, "SessionStart", source="compact")
        assert "Still failing" in box.run([CCTX, "hook", "claude"], start)
        compare(box, f"The hook that restores, {size}", ["hook", "claude"], start, 15)
        compare(box, f"`journal resume`, {size}", ["journal", "resume", "--session", session], b"", 15)
        if sessions > 1:
            tool = {"tool_name": "Bash", "tool_input": {"command": "cargo test"}, "tool_response": {"stdout": "ok"}}
            compare(
                box, f"A per-tool hook, {size}", ["hook", "claude"], payload(box, session, "PostToolUse", **tool), 4
            )
            [search] = box.race([CCTX, "journal", "search", "invoice_4242 schema"])
            report(f"`journal search`, {size}", f"{search * 1000:.0f} ms", "none")
        assert not (Path(box.env["CCTX_HOME"]) / "logs").exists(), "a hook logged a fault"


def killed_writers() -> None:
    with sandbox() as box:

        def write(number: int) -> tuple[str, str, str]:
            summary, pipe = f"entry {number}", subprocess.PIPE
            command = [str(CCTX), "journal", "record", "-s", summary]
            process = subprocess.Popen(command, cwd=box.project, env=box.env, stdout=pipe, stderr=pipe, text=True)
            if number % 3 == 0:
                time.sleep(random.Random(number).uniform(0, 0.04))
                process.kill()
            return summary, *process.communicate()

        with ThreadPoolExecutor(WRITERS) as pool:
            results = list(pool.map(write, range(WRITERS * WRITES_EACH)))
        stored = {entry["summary"] for entry in json.loads(box.run([CCTX, "journal", "export", "--json"]))["entries"]}
    acknowledged = {summary for summary, stdout, _ in results if stdout}
    errors = sum(bool(stderr) for _, _, stderr in results)
    figure = f"{len(acknowledged - stored)} of {len(acknowledged)} acknowledged entries lost, {errors} errors"
    report(f"{WRITERS} writers, {len(results) - len(acknowledged)} of {len(results)} killed first", figure, "0, 0")


def recall() -> None:
    scorer = [sys.executable, "-B", str(shared("tools/score-journal")), str(CCTX)]
    scores = subprocess.run(scorer, capture_output=True, text=True, check=True).stdout
    for kind, ours, baseline, count in re.findall(r"(\w+): recall (\S+) \(baseline (\S+)\) over (\d+)", scores):
        figure = f"{ours} (the newest 2,048 bytes of a plain list: {baseline})"
        report(f"Recall of {kind}, {count} real compactions", figure, SCORE_TARGETS[kind])


def main() -> None:
    killed_writers()
    speed(sessions=200)
    speed(sessions=1)
    recall()
