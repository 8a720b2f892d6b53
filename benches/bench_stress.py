"""Eight agents at once in one project, with folding, a policy and search by meaning on. Every answer is checked.

Set CCTX_CHECKOUTS as for `search`. The mocks here also serve `kills` and `sizes`.
"""

import json
import re
import shutil
import threading
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import mcp_client
from harness import CCTX, Sandbox, named_folder, sandbox
from inputs import SYLLABLES, hook_payload
from results import note, report, require

AGENTS, ROUNDS = 8, 12
DIMENSIONS = 384
HOOK = [str(CCTX), "hook", "claude", "--lean"]
POLICY = '[policy]\ndeny = ["git push *"]\ndeny_paths = ["private/"]\n'
DENIED_WORD = "zanzibar"


def vectors(texts: list[str]) -> bytes:
    """Ollama's reply, from a model to which texts are near if they share words."""
    rows = [[0] * DIMENSIONS for _ in texts]
    for row, text in zip(rows, texts, strict=True):
        for word in set(re.findall(r"[a-z]+", text.lower())):
            for salt in range(4):
                row[zlib.crc32(f"{salt}{word}".encode()) % DIMENSIONS] += 1
    return json.dumps({"embeddings": rows}).encode()


@dataclass
class Model:
    reply: Callable[[list[str]], bytes] = vectors
    texts: list[str] = field(default_factory=list)


@contextmanager
def embedding_server(box: Sandbox) -> Iterator[Model]:
    model = Model()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            # A client may be killed, or refuse a long reply.
            with suppress(ConnectionError, json.JSONDecodeError):
                texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
                model.texts += texts
                body = model.reply(texts)
                self.wfile.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n" % len(body))
                self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket.listen(64)
        settings = f'[embeddings]\nbackend = "ollama"\nurl = "http://127.0.0.1:{server.server_port}"\n'
        write(Path(box.env["HOME"], ".config/cctx/config.toml"), settings)
        threading.Thread(target=server.serve_forever).start()
        try:
            yield model
        finally:
            server.shutdown()


def write(path: Path, text: str, mode: int = 0o644) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


def module(name: str, functions: int = 16) -> str:
    """Source code that is large enough to be folded."""
    steps = "".join(f"    total += weigh(order, {{0}}, {step})\n" for step in range(30))
    return "".join(
        f"def {name}_{{0}}(order):\n{steps}    return total * {{0}}\n\n\n".format(n) for n in range(functions)
    )


def ask(box: Sandbox, *words: str | Path) -> Any:
    return json.loads(box.run([CCTX, *words, "--json"], status=(0, 1)))


def logged_faults(box: Sandbox) -> list[str]:
    return [line for log in Path(box.env["CCTX_HOME"]).glob("logs/*") for line in log.read_text().splitlines()]


@dataclass
class Agent:
    """The hooks of one conversation of Claude Code."""

    box: Sandbox
    session: str
    calls: int = 0

    def payload(self, tool: str, given: object, result: object = None, event: str = "PostToolUse") -> bytes:
        self.calls += 1
        call = {"tool_name": tool, "tool_input": given, "tool_response": result, "tool_use_id": f"t{self.calls}"}
        return hook_payload(self.box.project, self.session, event, **call)

    def reading(self, path: Path) -> bytes:
        text = path.read_text()
        file = {"content": text, "startLine": 1, "numLines": text.count("\n") + 1, "totalLines": text.count("\n") + 1}
        return self.payload("Read", {"file_path": str(path)}, {"type": "text", "file": file})

    def writing(self, tool: str, path: Path, text: str) -> bytes:
        path.write_text(text)
        return self.payload(tool, {"file_path": str(path), "content" if tool == "Write" else "new_string": text}, {})

    def send(self, payload: bytes) -> Any:
        return json.loads(self.box.run(HOOK, payload) or "{}").get("hookSpecificOutput", {})

    def tell(self, event: str, **fields: object) -> str:
        return str(self.send(hook_payload(self.box.project, self.session, event, **fields)).get("additionalContext"))

    def fold(self, path: Path) -> str:
        """Nothing if the file comes whole."""
        output = self.send(self.reading(path)).get("updatedToolOutput")
        return str(output["file"]["cells"][0]["source"]) if output else ""

    def look_around(self) -> None:
        self.send(self.payload("Bash", {"command": "ls"}, {"stdout": ""}))

    def is_refused(self, tool: str, **given: str) -> bool:
        return bool(self.send(self.payload(tool, given, event="PreToolUse")).get("permissionDecision") == "deny")

    def overwrite(self, path: Path) -> str | None:
        """The content that the warning offers to restore."""
        warning = self.send(self.writing("Write", path, "pass\n")).get("additionalContext", "")
        copy = re.search(r"`cp (\S+)", warning)
        return Path(copy[1]).read_text() if copy else None


def is_exact(fold: str, path: Path) -> bool:
    lines, shown = path.read_text().split("\n"), re.findall(r"(?m)^(\d+)\t(.*)$", fold)
    counted = f" {len(shown)} of {len(lines) - 1} lines" in fold
    return counted and all(lines[int(number) - 1] == text for number, text in shown)


def work(box: Sandbox, mcp: mcp_client.Session, number: int) -> Iterator[tuple[str, bool]]:
    """Each thing that one agent checks, and whether it held."""
    agent, library = Agent(box, f"agent{number}"), box.project / "click/core.py"
    agent.tell("SessionStart", source="startup")
    agent.tell("UserPromptSubmit", prompt=f"Fix the totals. Never touch legacy{number}/billing.")
    yield "a file that all read is folded exactly", is_exact(agent.fold(library), library)
    for turn in range(ROUNDS):
        word = f"qu{SYLLABLES[number]}{SYLLABLES[turn]}x"
        path, target = write(box.project / f"{word}.py", module("rule")), f"target_{word}"
        yield "a fold is exact", is_exact(agent.fold(path), path)
        yield "a denied command is refused", agent.is_refused("Bash", command=f"make {word} && git push")
        yield "a denied file is refused", agent.is_refused("Read", file_path=f"{box.project}/private/plan.py")
        yield "another command is not", not agent.is_refused("Bash", command=f"git commit -m {word}")
        edited = f"{path.read_text()}def {target}():\n    pass\n\n\ndef caller():\n    {target}()\n"
        yield "an edit gets no warning", not agent.send(agent.writing("Edit", path, edited))
        last = edited.count("\n")
        lines = [(match["path"], match["line"]) for match in ask(box, "grep", target)["matches"]]
        yield "grep sees the edit", lines == [(path.name, last - 5), (path.name, last)]
        edges = ask(box, "graph", "callers", target).get("edges", [])
        yield "the graph sees the edit", [(edge["path"], edge["line"]) for edge in edges] == [(path.name, last)]
        yield "MCP sees the edit", f"def {target}():" in mcp.call("code_context", pattern=target)
        yield "MCP reads the edit", f"{target}()" in mcp.call("code_read", path=path.name, start=last, end=last)
        found = ask(box, "search", f"def target {word} pass", "--mode", "semantic")
        yield "search finds the edit", [hit["path"] for hit in found["hits"][:1]] == [path.name]
        yield "meaning", "words_only" not in found
        yield "MCP's search finds the edit", path.name in mcp.call("code_search", query=target)
        hidden = ask(box, "grep", DENIED_WORD)
        yield "a denied file is left out, and counted", hidden["total"] == 0 and "denied" in json.dumps(hidden)
        if turn == 0:
            # Another agent's `>` has emptied the file, and its command has yet to fill it.
            path.write_text("")
            agent.look_around()
            path.write_text(edited)
            agent.look_around()
        yield "an overwritten file can be restored", agent.overwrite(path) == edited
        yield "MCP sees the overwrite", f"def {target}" not in mcp.call("code_grep", pattern=target)
        entry = ask(box, "journal", "record", f"Finished {word}")
        yield "an entry is kept", word in box.run([CCTX, "journal", "show", str(entry["id"])])
    yield "a second read is whole", not agent.fold(library)
    agent.tell("PreCompact")
    rules = set(re.findall(r"legacy\d+", agent.tell("SessionStart", source="compact")))
    yield "the block has its own rule and no other's", rules == {f"legacy{number}"}


def main() -> None:
    with sandbox() as box, embedding_server(box) as model:
        click = named_folder("CCTX_CHECKOUTS", "the repositories of the search queries") / "click"
        shutil.copytree(click, box.project, dirs_exist_ok=True)
        write(box.project / ".cctx.toml", POLICY)
        write(box.project / "private/plan.py", f"def {DENIED_WORD}():\n    return 'confidential'\n")
        box.run([CCTX, "install", "--target", "claude", "--lean"])
        require(" ".join(HOOK[1:]) in (box.project / ".claude/settings.json").read_text(), "the hook has other words")
        everyone = threading.Barrier(AGENTS)

        def agent(number: int) -> list[tuple[str, bool]]:
            with mcp_client.session(box) as mcp:
                try:
                    return list(work(box, mcp, number))
                finally:
                    # The end of a session stops the daemon.
                    everyone.wait()

        box.run([CCTX, "sync", "--embeddings"])
        with ThreadPoolExecutor(AGENTS) as pool:
            checks = [check for checks in pool.map(agent, range(AGENTS)) for check in checks]
        by_meaning = [held for what, held in checks if what == "meaning"]
        checks = [check for check in checks if check[0] != "meaning"]
        checks.append(("no denied file reaches the model", not any("confidential" in text for text in model.texts)))
        wrong = [what for what, held in checks if not held] + logged_faults(box)
        figure = "; ".join([f"{len(wrong)} of {len(checks)}", *sorted(set(wrong))])
        report(f"Wrong answers and logged faults, with {AGENTS} agents in one project", figure, "none", met=not wrong)
        note("Their searches that went by words, and said so", f"{by_meaning.count(False)} of {len(by_meaning)}")
