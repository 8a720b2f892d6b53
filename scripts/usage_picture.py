"""Redraws docs/usage.svg: what `cctx usage` prints for made-up conversations, in a throw-away home.

python3 scripts/usage_picture.py target/release/cctx
"""

import html
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parent.parent
PROJECT = "/home/dev/shop"
ARGUMENTS = ["usage", "--all"]
COLUMNS = 100
# In pixels. A character of a 14-pixel monospaced font is a little narrower than this.
CHARACTER_WIDTH, LINE_HEIGHT, MARGIN = 8.5, 19, 18


def tool_call(chance: random.Random) -> tuple[str, dict[str, str], str]:
    """A tool's name, its input and its result."""
    name = chance.choice(["cart", "tax", "invoice", "refunds", "stock", "search", "users", "mail", "coupons"])
    path = f"{PROJECT}/src/{name}.py"
    tool = chance.choices(["Read", "Bash", "Grep", "Edit"], [5, 3, 2, 4])[0]
    if tool == "Read":
        return tool, {"file_path": path, "offset": str(chance.randrange(500))}, "total += price\n" * 400
    if tool == "Bash" and chance.random() < 0.08:
        return tool, {"command": "pytest -v"}, (REPOSITORY / "fixtures/probes/pytest.log").read_text()
    if tool == "Bash":
        return tool, {"command": f"git diff src/{name}.py"}, "+total += price\n" * 80
    if tool == "Grep":
        return tool, {"pattern": name}, f"{path}\n" * 20
    return tool, {"file_path": path}, "The file has been updated."


def conversation(number: int, model: str) -> Iterator[dict[str, Any]]:
    """Rows of a Claude Code transcript. One pause in it is long enough for the cache to go cold."""
    chance = random.Random(number)
    at = datetime(2026, 12, 14 + number, 9, tzinfo=UTC)
    cached, added = 0, 18_000
    for turn in range(40):
        at += timedelta(minutes=20) if turn == 25 else timedelta(seconds=30)
        if turn == 25:
            cached, added = 0, cached + added
        tool, arguments, result = tool_call(chance)
        key, output = f"{number}-{turn}", chance.randrange(100, 600)
        usage = {"cache_read_input_tokens": cached, "cache_creation_input_tokens": added, "output_tokens": output}
        call = {"type": "tool_use", "id": key, "name": tool, "input": arguments}
        reply = {"id": key, "model": model, "stop_reason": "tool_use", "content": [call]}
        row = {"sessionId": f"session-{number}", "cwd": PROJECT, "timestamp": at.isoformat()}
        yield row | {"type": "assistant", "message": reply | {"usage": usage | {"input_tokens": 4}}}
        answer = {"type": "tool_result", "tool_use_id": key, "content": result}
        yield row | {"type": "user", "message": {"content": [answer]}}
        cached, added = cached + added, output + len(result) // 3


def report(cctx: Path) -> str:
    with tempfile.TemporaryDirectory() as home:
        transcripts = Path(home, ".claude/projects/shop")
        transcripts.mkdir(parents=True)
        for number, model in enumerate(["claude-opus-5", "claude-sonnet-5"] * 3):
            rows = "".join(json.dumps(row) + "\n" for row in conversation(number, model))
            (transcripts / f"session-{number}.jsonl").write_text(rows)
        variables = {"HOME": home, "CCTX_HOME": f"{home}/state", "TZ": "UTC", "COLUMNS": str(COLUMNS)}
        return subprocess.check_output([cctx, *ARGUMENTS], cwd=home, env=variables, text=True)


def picture(lines: list[str]) -> str:
    width, height = round(COLUMNS * CHARACTER_WIDTH) + 2 * MARGIN, len(lines) * LINE_HEIGHT + 2 * MARGIN
    rows = "".join(
        f'<text x="{MARGIN}" y="{MARGIN + 14 + row * LINE_HEIGHT}" xml:space="preserve">{html.escape(line)}</text>\n'
        for row, line in enumerate(lines)
        if line
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">\n'
        '<rect width="100%" height="100%" rx="8" fill="#161b22"/>\n'
        '<g fill="#e6edf3" font-size="14" font-family="Menlo, Consolas, DejaVu Sans Mono, monospace">\n'
        f"{rows}</g>\n</svg>\n"
    )


if __name__ == "__main__":
    printed = report(Path(sys.argv[1]).resolve())
    (REPOSITORY / "docs/usage.svg").write_text(picture([f"$ cctx {' '.join(ARGUMENTS)}", *printed.splitlines()]))
