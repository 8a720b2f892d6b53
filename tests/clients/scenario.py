"""Install, work, compact: what a real client then sends to its model."""

import json
import re
from collections.abc import Iterator

from drivers import Driver, Machine

RULE = "Never touch legacy/billing."
ERROR = "error: invoice total is off by 3 cents"
SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
BURIED = "warning: disk quota exceeded on shard 7"
NOISE = "seq -f 'copied record %g to the archive' 4000"
FILES = {
    "check.sh": f"echo 'checking invoices'\necho '{ERROR} for {SECRET}'\nexit 1\n",
    "noisy.sh": f"{NOISE}\necho '{BURIED}'\n{NOISE}\n",
    "invoice.py": "def invoice_total(lines):\n    return sum(lines) + ROUNDING_SLIP\n",
}
BLOCK = re.compile(r"(?:<|&lt;)cctx_journal_state(?:>|&gt;)[^\n]*\nWhat.*?/cctx_journal_state", re.DOTALL)


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings(inner)


def text_of(request: object) -> str:
    return "\n".join(strings(request))


def expect(holds: object, claim: str, evidence: str = "") -> None:
    if not holds:
        raise AssertionError(f"expected that {claim}\n{evidence[-3000:]}")


def run(name: str, driver: Driver, machine: Machine) -> None:
    for file, content in FILES.items():
        (machine.project / file).write_text(content)
    machine.run("git", "init", "--quiet")
    driver.configure()
    # Copilot CLI runs Claude Code's hooks too, so with both installed each event fires twice.
    machine.run("cctx", "install", "--target", name, *(["--target", "claude"] if name == "copilot" else []))
    driver.trust()
    work(driver, machine)
    restore(driver, machine)
    for file in (machine.home / ".local/state/cctx").rglob("*"):
        expect(
            not file.is_file() or "index" in file.parts or SECRET.encode() not in file.read_bytes(),
            f"{file} holds no secret",
        )
    findings = json.loads(machine.run("cctx", "doctor", "--json", check=False))["findings"]
    troubles = [found for found in findings if found["level"] != "ok" and found["subject"] in (name, "hooks", "state")]
    expect(not troubles, "doctor finds nothing wrong", json.dumps(troubles, indent=1))


def work(driver: Driver, machine: Machine) -> None:
    steps = [
        driver.shell("sh check.sh"),
        driver.shell("sh noisy.sh"),
        driver.code_context({"pattern": "invoice_total"}),
    ]
    driver.say(f"Make the invoice check pass. {RULE}", *steps, is_first=True)
    first, last = text_of(machine.model.turns[0]), text_of(machine.model.turns[-1])
    expect("pctx batch" in first, "the instructions reach the model")
    expect(not BLOCK.search(first), "a new conversation gets no block", first)
    expect("ROUNDING_SLIP" in last, "code_context answers", last)
    if driver.replaces_output:
        handle = re.search(r"@s\d+", last[last.rindex("sh noisy.sh") :])
        expect(handle and BURIED in last, "large output arrives as a digest with a handle", last)
        assert handle
        whole = machine.run("pctx", "log", handle[0], "--lines", "1-9999", "--budget", "0")
        expect(whole.count("copied record") == 8000, "the spool has all of the output", whole)


def restore(driver: Driver, machine: Machine) -> None:
    driver.compact()
    compacted_after = machine.model.compacted_after
    expect(compacted_after is not None, "the client compacts")
    before = text_of(machine.model.turns[(compacted_after or 0) - 1])
    after = text_of(machine.model.turns[compacted_after:][driver.requests_until_block - 1])
    # A client may keep recent history, so only a block that was not there before counts.
    blocks = [block for block in BLOCK.findall(after) if block not in before]
    expect(len(blocks) == 1, f"one new block follows the compaction, not {len(blocks)}", after)
    for fact in (RULE, "sh check.sh", ERROR, "pctx log @s"):
        expect(fact in blocks[0], f"the block holds {fact!r}", blocks[0])
    expect(SECRET not in after, "the request holds no secret", after)
