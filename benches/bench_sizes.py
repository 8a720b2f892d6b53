"""Each kind of input at ten times a large everyday size, and past its stated limit, with 1 GB of memory.

A figure is the peak resident memory and the processor time.
"""

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench_kills import LOCAL, mock_client, requests
from bench_stress import HOOK, Agent, embedding_server, logged_faults, module, vectors, write
from harness import CCTX, PANIC, PCTX, Command, Sandbox, peer, sandbox
from inputs import MEGABYTE, SYLLABLES, hook_payload
from results import attempt, report

MEMORY_CAP = 1000 * MEGABYTE
MOST_ANSWER_BYTES = 8500
ANSWER_SECONDS, REFUSAL_SECONDS = 20, 2
COUNT = 100_000


@dataclass
class Case:
    what: str
    command: Command
    expected: str
    """A pattern for the answer, the error or the logged fault."""
    stdin: bytes = b""
    status: tuple[int, ...] = (0,)
    seconds: float = ANSWER_SECONDS


def refusal(what: str, command: Command, expected: str, stdin: bytes = b"", status: int = 2) -> Case:
    return Case(f"{what}, refused", command, expected, stdin, (status,), REFUSAL_SECONDS)


def repeat(template: str, count: int = COUNT) -> str:
    """With a number for each `#`, and a made-up word for each `%`. A digest would fold a number."""
    words = ("".join(SYLLABLES[n // 60**place % 60] for place in range(4)) for n in range(count))
    return "".join(template.replace("#", str(n + 1)).replace("%", word) for n, word in enumerate(words))


def logs(box: Sandbox) -> Iterator[Case]:
    hunk = "@@ -#,2 +#,2 @@ def %():\n context\n-    return old(%)\n+    return new(%)\n"
    diff = "diff --git a/%/a.py b/%/a.py\n--- a/%/a.py\n+++ b/%/a.py\n"
    commit = "commit <#>\nAuthor: A <a@example.com>\nDate:   Mon Jan 5 10:00:00 2026 +0000\n\n    Fix %\n\n"
    commits = re.sub(r"<(\d+)>", lambda number: number[1].rjust(40, "a"), repeat(commit))
    failure = (
        "_____ test_% _____\n    def test_%():\n>       assert %()\nE       assert %\n\ntests/%.py:#: AssertionError\n"
    )
    pytest = f"===== test session starts =====\n===== FAILURES =====\n{repeat(failure)}"
    pytest += "===== short test summary info =====\n"
    pytest += repeat("FAILED tests/%.py::test_% - assert %\n") + f"===== {COUNT} failed in 9.00s =====\n"
    junit = repeat('<testcase classname="a" name="%"><failure message="bad %">at %.java:#</failure></testcase>')
    resource = (
        '  ^ aws_instance.% will be destroyed\n  - resource "aws_instance" "%" {\n      - ami = "%" -> null\n    }\n\n'
    )
    plan = repeat(resource).replace("^", "#")
    plan += f"Plan: 0 to add, 0 to change, {COUNT} to destroy.\n"
    for what, shape, text in [
        ("A diff of 100,000 files", "diff", repeat(diff + hunk)),
        ("A diff of 100,000 hunks", "diff", diff + repeat(hunk)),
        ("100,000 commits", "history", commits),
        (
            "100,000 diagnostics",
            "diagnostics",
            repeat("src/%.c:#:5: error: unknown type name %\n  # | % x;\n    | ^~~\n"),
        ),
        ("100,000 failed tests", "tests", pytest),
        (
            "JUnit XML of as many, on one line",
            "tests",
            f'<?xml version="1.0"?>\n<testsuite name="a">{junit}</testsuite>',
        ),
        ("A plan of 100,000 resources", "plan", f"Terraform will perform the following actions:\n\n{plan}"),
        ("A listing of a million paths", "listing", repeat("src/%/file#.py\n", 10 * COUNT)),
    ]:
        total = "1,?000,?000" if shape == "listing" else "100,?000"
        command: Command = [PCTX, "log", write(box.project / "output.txt", text), "--json"]
        yield Case(what, command, rf'(?=.*"shape":"{shape}").*\b{total}\b')


def data(box: Sandbox) -> Iterator[Case]:
    forms = {
        "yaml": ("", "- id: #\n  name: %\n  tags: [a, b]\n  price: 1.50\n", ""),
        "toml": ("", '[[item]]\nid = #\nname = "%"\ntags = ["a", "b"]\nprice = 1.50\n', ""),
        "xml": (
            "<items>",
            '<item id="#"><name>%</name><tag>a</tag><tag>b</tag><price>1.50</price></item>\n',
            "</items>",
        ),
    }
    for syntax, (start, record, end) in forms.items():
        records, file = repeat(record), box.project / f"items.{syntax}"
        command: Command = [PCTX, "json", write(file, start + records + end), "--count-by", "price"]
        yield Case(f"{syntax.upper()} of 100,000 records", command, "100,?000")
        write(file, start + records * (63 * MEGABYTE // len(records)) + end)
        yield Case(
            "The same just under 64 MB, or a clear error",
            command,
            r"1\.50\D+\d{3}|error: .*memory.*hint",
            status=(0, 2),
        )
        write(file, start + records * (70 * MEGABYTE // len(records) + 1) + end)
        yield refusal("The same over 64 MB", command, "64")
    aliases = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
    yield refusal(
        "YAML whose aliases double 40 times", [PCTX, "json", write(box.project / "a.yaml", aliases)], "alias|repetition"
    )
    orders = write(
        box.project / "orders.json", "[" + repeat('{"id":#,"name":"%","tags":["a","b"]},', 5 * COUNT) + "{}]"
    )
    yield Case("`--jq` sorting 500,000 records", [PCTX, "json", orders, "--jq", "sort_by(.name) | length"], "500001")
    endless = [str(PCTX), "json", "-", "--jq", '[repeat("x" * 100000)]']
    yield Case("`--jq` with an endless list, refused", endless, "memory", b"1", status=(2,))


def hooks(box: Sandbox) -> Iterator[Case]:
    agent = Agent(box, "s")
    for what, functions, expected in [("just under 1 MiB", 880, "cctx folded"), ("of 10 MB", 8800, "^$")]:
        path = write(box.project / f"rules{functions}.py", module("rule", functions))
        yield Case(f"A file to fold {what}", HOOK, expected, agent.reading(path))
    output = {"stdout": repeat("test %::case_# ... ok\n", 5 * COUNT) + "test result: ok. 500000 passed; 0 failed;\n"}
    yield Case(
        "A hook with the output of 500,000 tests",
        HOOK,
        "500,?000 passed",
        agent.payload("Bash", {"command": "cargo test"}, output),
    )
    prompt = hook_payload(box.project, "s", "UserPromptSubmit", prompt=repeat("Never touch %/billing. "))
    yield Case("A prompt of 100,000 rules", HOOK, "^$", prompt)
    flood = agent.payload("Bash", {"command": "make"}, {"stdout": "x" * 140 * MEGABYTE})
    yield refusal("A hook's payload over 128 MiB", HOOK, "payload is larger|no whole payload", flood, status=0)
    transcript = write(box.project / "s.jsonl", requests("s", range(3 * COUNT)))
    payload = hook_payload(box.project, "s", "Status", transcript_path=str(transcript))
    yield Case("A status line of 300,000 requests", [CCTX, "statusline"], r"\$9,?000", payload)


def policies(box: Sandbox) -> Iterator[Case]:
    def before(command: str) -> bytes:
        return Agent(box, "s").payload("Bash", {"command": command}, event="PreToolUse")

    commands, paths = repeat('"% push *",', 2000), repeat('"%/*.pem",', 2000)
    policy = f'[policy]\ndeny = [{commands} "git push *"]\ndeny_paths = [{paths} "private/"]\n'
    write(box.project / ".cctx.toml", policy)
    yield Case(
        "4,000 rules, on 1,000 commands", HOOK, '"deny"', before(repeat("cat %.txt && ", 1000) + "cat private/a")
    )
    write(box.project / ".cctx.toml", small := '[policy]\ndeny = ["git push *"]\ndeny_paths = ["private/"]\n')
    for what, command in [
        ("A line of 20,000 commands", repeat("cat %.txt; ", 20_000)),
        ("A command of 100,000 words", f"rm {repeat('%.txt ')}; "),
        ("A pipeline of 5,000 commands", repeat("grep % | ", 5000)),
        ("A heredoc of 2 MB", f"cat > a <<EOF\n{repeat('the line # of %$x' + chr(10))}EOF\n"),
        ("Substitutions 5,000 deep", "echo " + "$(echo " * 5000 + ")" * 5000 + "; "),
    ]:
        yield Case(f"{what}, then a denied one", HOOK, '"deny"', before(command + "git push"))
        yield Case("The same, then a denied file", HOOK, '"deny"', before(command + "cat private/a"))
    write(box.project / ".cctx.toml", small + "# A comment.\n" * COUNT)
    yield refusal(
        "A policy file over 1 MB", HOOK, "policy cannot be read", hook_payload(box.project, "s", "SessionStart"), 0
    )


def routes(box: Sandbox) -> Iterator[Case]:
    start = "from flask import Flask\napp = Flask(__name__)\n"
    for count, expected in [(10_000, "/babababa/"), (30_000, "not counted")]:
        write(box.project / "app.py", start + repeat('@app.get("/%/<int:id>")\ndef %(id):\n    return id\n', count))
        yield Case(f"A map of {count:,} routes in one file", [CCTX, "map", *LOCAL], expected)


def replies(box: Sandbox) -> Iterator[Case]:
    question = [str(CCTX), "run", "total?", "--no-cache", *LOCAL]
    reply = mock_client(box, "cart.py:2 " * 20_000)
    yield Case("A client's answer with 20,000 citations", question, "citations")
    write(reply, repeat('{"type":"user","text":"' + "x" * 500 + '"}\n') + reply.read_text())
    yield Case("The same after 50 MB of events", question, "citations")
    write(reply, reply.read_text() * 2)
    yield refusal("A client's output over 64 MiB", question, "printed more than")
    with embedding_server(box) as model:
        sync = [str(CCTX), "sync", "--embeddings", *LOCAL]
        model.reply = lambda texts: json.dumps({"embeddings": [[0.5] * 4096] * len(texts)}).encode()
        write(box.project / "rules.py", module("rule", 1000))
        yield Case("1,000 vectors of 4,096 numbers", sync, r"1,?00\d")
        model.reply = lambda _: b'{"embeddings":[' + b"[1]," * 7 * MEGABYTE + b"[1]]}"
        yield refusal("7 million vectors for one text", sync, "vectors for")
        model.reply = lambda texts: vectors(texts) + b" " * 40 * MEGABYTE
        yield refusal("An embedding server's reply over 32 MiB", sync, "larger than.*embeddings.url")


def language_servers(box: Sandbox) -> Iterator[Case]:
    source = write(box.project / "a.py", "class A:\n    def f(self): pass\nclass B:\n    def f(self): pass\nx.f()\n")
    sent, enrich = write(Path(box.env["HOME"], "sent"), ""), [str(CCTX), "lsp", "enrich", "--timeout", "30", *LOCAL]
    server = sent.with_name("bin") / "pyright-langserver"
    box.env["PATH"] = str(server.parent)

    def serve(script: str) -> None:
        write(server, f"#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n", 0o755)

    places = [{"uri": source.as_uri(), "range": {"start": {"line": 1, "character": 8}}}] * COUNT
    messages = [json.dumps({"id": n + 1, "result": result}) for n, result in enumerate([{}, places])]
    write(sent, "".join(f"Content-Length: {len(message)}\r\n\r\n{message}" for message in messages))
    serve('cat "$HOME/sent"; cat >/dev/null')
    yield Case("A language server's 100,000 definitions of one call", enrich, "1 newly resolved")
    write(sent, "Content-Length: 5000000000\r\n\r\n")
    yield refusal("Its message of 5 GB", enrich, "protocol")
    for stream, name, expected in [("1", "output", "protocol"), ("2", "error", "ended early")]:
        serve(f"head -c {600 * MEGABYTE} /dev/zero >&{stream}")
        yield refusal(f"Its line of 600 MB on standard {name}", enrich, expected)


def measure(box: Sandbox, case: Case, time: str, prlimit: str) -> None:
    figures, logged = box.project.with_name("figures"), len(logged_faults(box))
    capped = [time, "--quiet", "--format=%M %U %S", f"--output={figures}", prlimit, f"--data={MEMORY_CAP}", "--core=0"]
    done = subprocess.run([*capped, *case.command], input=case.stdin, capture_output=True, cwd=box.project, env=box.env)
    said = (done.stdout + done.stderr).decode(errors="replace") + "".join(logged_faults(box)[logged:])
    kilobytes, user, system = map(float, figures.read_text().split())
    is_bounded = len(said) <= MOST_ANSWER_BYTES or "cctx folded" in said
    is_right = done.returncode in case.status and re.search(case.expected, said, re.DOTALL) and not PANIC.search(said)
    figure = f"{kilobytes / 1024:.0f} MB, {user + system:.1f} s"
    if not (is_right and is_bounded):
        figure += f"; status {done.returncode}, {len(said)} bytes: {said[:500]!r}"
    report(case.what, figure, f"{case.seconds} s", met=bool(is_right) and is_bounded and user + system <= case.seconds)


def main() -> None:
    time, prlimit = peer("time"), peer("prlimit")
    for cases in (logs, data, hooks, policies, routes, replies, language_servers):
        with attempt(cases.__name__), sandbox() as box:
            for case in cases(box):
                measure(box, case, time, prlimit)
