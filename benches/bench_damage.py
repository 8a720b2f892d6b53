"""One bit or one byte changed at each of 500 seeded places of the journal, and of the usage history."""

import json
import random
import shutil
from collections.abc import Callable
from pathlib import Path

from harness import CCTX, Sandbox, sandbox
from inputs import write_transcript
from results import report, require

PLACES = 500
RECORDED, TRANSCRIPTS = 40, 60

Reader = Callable[[], tuple[set[str], bool]]
"""What a store holds, and whether reading it gave a warning."""


def damage(box: Sandbox, what: str, stored: str, read: Reader) -> None:
    state, pristine = Path(box.env["CCTX_HOME"]), box.project.parent / "pristine"
    whole, warned = read()
    require(whole and not warned, f"the {what} is not sound to begin with")
    shutil.copytree(state, pristine)
    files = sorted(file.relative_to(pristine) for file in pristine.glob(stored))
    sizes = [(pristine / file).stat().st_size for file in files]
    chance, losses, faults = random.Random(17), 0, 0
    for place in range(PLACES):
        shutil.rmtree(state)
        shutil.copytree(pristine, state)
        [file] = chance.choices(files, sizes)
        content = bytearray((state / file).read_bytes())
        # One bit can change a value's type and leave its length, which a random byte seldom does.
        change = 1 << chance.randrange(8) if place % 2 else chance.randrange(1, 256)
        content[chance.randrange(len(content))] ^= change
        (state / file).write_bytes(content)
        left, warned = read()
        losses += left != whole
        faults += len(whole - left) > 1 or (left != whole and not warned)
    figure = f"{faults} of {PLACES}; {losses} cost the damaged one, of {len(whole)}"
    report(f"Changed bytes in the {what} that cost another entry, or one unreported", figure, "none", met=faults == 0)


def journal() -> None:
    with sandbox() as box:
        write_transcript(box.project / "past.jsonl", box.project, 400, 3)
        box.run([CCTX, "journal", "import", "past.jsonl"])
        for number in range(RECORDED):
            box.run([CCTX, "journal", "record", "--pin", "-s", f"Decision {number}: " + "because " * number])

        def read() -> tuple[set[str], bool]:
            done = box.complete([CCTX, "journal", "export", "--json"], b"", [0])
            return {json.dumps(entry) for entry in json.loads(done.stdout)["entries"]}, b"damaged" in done.stderr

        damage(box, "journal", "journal/*.db*", read)


def usage() -> None:
    with sandbox() as box:
        folder = Path(box.env["HOME"], ".claude/projects/shop")
        folder.mkdir(parents=True)
        for number in range(TRANSCRIPTS):
            rows = []
            for turn in range(1 + number * 3):
                tokens = {"input_tokens": 100 + turn, "output_tokens": 9}
                message = {"id": f"{number}-{turn}", "model": "claude-sonnet-4-5", "usage": tokens}
                row = {"type": "assistant", "sessionId": f"s{number}", "timestamp": "2026-01-05T10:00:00Z"}
                rows.append(json.dumps(row | {"message": message}) + "\n")
            (folder / f"s{number}.jsonl").write_text("".join(rows))

        def read() -> tuple[set[str], bool]:
            answer = json.loads(box.run([CCTX, "usage", "--all", "--by", "session", "--json"]))
            return {json.dumps(group) for group in answer["groups"]}, bool(answer["warnings"])

        read()
        shutil.rmtree(folder)
        damage(box, "usage history", "usage/*.db", read)


def main() -> None:
    journal()
    usage()
