"""Install, work, compact: what a real client then sends to its model."""

import json
import re
from collections.abc import Iterator

from drivers import Driver, Machine
from model import Json

RULE = "Never touch legacy/billing."
ERROR = "error: invoice total is off by 3 cents"
DECISION = "Amounts stay in integer cents"
SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
BURIED = "warning: disk quota exceeded on shard 7"
NOISE = "seq -f 'copied record %g to the archive' 4000"
FILES = {
    "check.sh": f"echo 'checking invoices'\necho '{ERROR} for {SECRET}'\nexit 1\n",
    # OpenCode loses what it has not yet read when a command ends.
    "noisy.sh": f"{NOISE}\necho '{BURIED}'\n{NOISE}\nsleep 2\n",
    "invoice.py": "def invoice_total(lines):\n    return sum(lines) + ROUNDING_SLIP\n",
}
BLOCK = re.compile(r"(?:<|&lt;)cctx_journal_state(?:>|&gt;)[^\n]*\nWhat.*?/cctx_journal_state", re.DOTALL)


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings(inner)


def text_of(request: Json) -> str:
    return "\n".join(strings({key: part for key, part in request.items() if key != "tools"}))


def expect(holds: object, claim: str, evidence: str = "") -> None:
    if not holds:
        raise AssertionError(f"expected that {claim}\n{evidence[-3000:]}")


def run(name: str, scope: str, driver: Driver, machine: Machine) -> None:
    for file, content in FILES.items():
        (machine.project / file).write_text(content)
    machine.run("git", "init", "--quiet")
    driver.configure()
    # Copilot CLI runs Claude Code's hooks too, so with both installed each event fires twice.
    machine.run("cctx", "install", "--scope", scope, "--target", "copilot,claude" if name == "copilot" else name)
    driver.trust()
    work(driver, machine)
    restore(driver, machine)
    check_up(name, machine)
    work_without_cctx(driver, machine)


def work(driver: Driver, machine: Machine) -> None:
    steps = [
        driver.shell("sh check.sh"),
        driver.shell("sh noisy.sh"),
        driver.code_context({"pattern": "invoice_total"}),
    ]
    steps.append(driver.shell(f"cctx journal record --kind decision -s '{DECISION}' && cctx journal search invoice"))
    driver.say(f"Make the invoice check pass. {RULE}", *steps, is_first=True)
    first, last = text_of(machine.model.turns[0]), text_of(machine.model.turns[-1])
    expect("pctx batch" in first, "the instructions reach the model")
    expect(not BLOCK.search(first), "a new conversation gets no block", first)
    expect("ROUNDING_SLIP" in last, "code_context answers", last)
    expect(re.search(r"#\d+ prompt", last), "the agent's shell can search the journal", last)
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
    for fact in (RULE, DECISION, "sh check.sh", ERROR, "pctx log @s"):
        expect(fact in blocks[0], f"the block holds {fact!r}", blocks[0])
    expect(SECRET not in after, "the request holds no secret", after)


def check_up(name: str, machine: Machine) -> None:
    for file in (machine.home / ".local/state/cctx").rglob("*"):
        expect(not file.is_file() or SECRET.encode() not in file.read_bytes(), f"{file} holds no secret")
    findings = json.loads(machine.run("cctx", "doctor", "--json", check=False))["findings"]
    troubles = [found for found in findings if found["level"] != "ok" and found["subject"] in (name, "hooks", "state")]
    expect(not troubles, "doctor finds nothing wrong", json.dumps(troubles, indent=1))


def work_without_cctx(driver: Driver, machine: Machine) -> None:
    """As a teammate does who has the committed settings and not the program."""
    (machine.home.parent / "bin/cctx").unlink()
    driver.say("One more thing.", driver.shell("echo $((6000 * 7))"))
    last = text_of(machine.model.turns[-1])
    expect("42000" in last and "cctx hook" not in last, "the client works on undisturbed", last)
