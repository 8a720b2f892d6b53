"""Policies: what the hook costs, and how it judges commands. No command here is run."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import CCTX, REPOSITORY, Sandbox, sandbox, start_up, unpack
from inputs import hook_payload
from results import attempt, note, report, require

CASES = REPOSITORY / "fixtures/policy"
HOOK = [str(CCTX), "hook", "claude"]
TARGET = 2.5
# Rules that the commands of real conversations break often, each with a plain search for its words.
REAL_RULES = {
    "git push *": r"\bgit\b.*\bpush\b",
    "git commit *": r"\bgit\b.*\bcommit\b",
    "rm *": r"\brm\b",
    "curl *": r"\bcurl\b",
}


def payload(box: Sandbox, command: str, turn: int = 0) -> bytes:
    return hook_payload(box.project, f"s{turn}", "PreToolUse", tool_name="Bash", tool_input={"command": command})


def is_refused(box: Sandbox, command: str) -> bool:
    return '"deny"' in box.run(HOOK, payload(box, command))


def prepare(box: Sandbox) -> None:
    (box.project / ".cctx.toml").write_bytes((CASES / "policy.toml").read_bytes())
    for name in ("secrets/token", ".env", "config/prod.yml", "keys/server.pem", "src/secrets.rs", ".git/HEAD"):
        (box.project / name).parent.mkdir(exist_ok=True)
        (box.project / name).touch()
    (box.project / "shortcut").symlink_to("secrets")


def speed() -> None:
    with sandbox() as box:
        prepare(box)
        for what, command, refused in [
            ("passes a command", "cd src && cargo test --manifest-path ../Cargo.toml 2>&1 | tail -20", False),
            ("refuses a command", "git add -A && sudo bash -c 'git push origin main'", True),
            ("refuses a path", "grep -n KEY .env.local", True),
        ]:
            require(is_refused(box, command) == refused, f"it misjudged {command}")
            start_up(box, f"The policy hook {what}", HOOK, TARGET, partial(payload, box, command))


def labelled() -> None:
    with sandbox() as box:
        prepare(box)
        for name, what, refused in [("refused", "Commands refused", True), ("look-alikes", "Others passed", False)]:
            commands = [line.replace("␤", "\n") for line in (CASES / f"{name}.txt").read_text().splitlines()]
            right = sum(is_refused(box, command) == refused for command in commands)
            report(what, f"{right} of {len(commands)}", "all", met=right == len(commands))


def recorded_commands(folder: Path) -> Iterator[str]:
    for file in sorted(folder.rglob("*.jsonl")):
        for line in file.read_text(errors="replace").split("\n"):
            if '"Bash"' in line:
                content = json.loads(line).get("message", {}).get("content", [])
                calls = [block for block in content if isinstance(block, dict) and block.get("name") == "Bash"]
                yield from (call["input"]["command"] for call in calls if "command" in call["input"])


def real() -> None:
    """A refusal of a command that lacks the rule's words is wrong. Where they are only text, a search would refuse."""
    with sandbox() as box:
        commands = sorted(set(recorded_commands(unpack("claude-transcripts.tar.xz", box.project.parent / "data"))))
        (box.project / ".cctx.toml").write_text(f"policy.deny = {json.dumps(list(REAL_RULES))}")
        refused = {command for command in commands if is_refused(box, command)}
    mentioning = {command for command in commands if re.search("|".join(REAL_RULES.values()), command, re.DOTALL)}
    require(refused, "no recorded command was refused")
    what = f"Of {len(commands):,} recorded commands"
    report(f"{what}, refused without a rule's words", str(len(refused - mentioning)), "0", met=refused <= mentioning)
    note(f"{what}, those with a rule's words", f"{len(refused)} refused, {len(mentioning - refused)} passed")


def main() -> None:
    for part in (speed, labelled, real):
        with attempt("policy"):
            part()
