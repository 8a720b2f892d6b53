"""`graph --op callers` of sampled functions, against the call hierarchies of Pyright and the TypeScript compiler.

The projects and both servers come from PyPI and npm. The servers list the functions too, so one that cctx does
not know counts against it. An edge that a server does not find counts as wrong, even if the server is.
"""

import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness import CCTX, Sandbox, peer, report, sandbox
from lsp_client import Server, server

PYTHON = {"werkzeug": "3.1.3", "click": "8.1.8"}
TYPESCRIPT = {"rxjs": "7.8.1", "mobx": "6.13.5", "@tanstack/query-core": "5.62.0"}
SERVERS = ["pyright@1.1.391", "typescript@5.6.3", "typescript-language-server@4.3.3"]
TSCONFIG = {"compilerOptions": {"target": "esnext", "moduleResolution": "node", "strict": True}}
FUNCTIONS = 50
# The servers count `Shelf()` as a call of the class, and cctx as one of its constructor too.
CONSTRUCTORS = ["__init__", "constructor"]


def compare(box: Sandbox, lsp: Server, root: Path, files: list[Path]) -> Counter[str]:
    """Counts over functions, drawn at random, that the server knows a caller of."""
    named = [(file, name, position) for file in files for name, position in lsp.functions(file)]
    functions = [(file, position) for file, name, position in named if name.isidentifier() and name not in CONSTRUCTORS]
    random.Random(1).shuffle(functions)
    counts: Counter[str] = Counter()
    for file, position in functions:
        expected = {(path, line) for path, line in lsp.callers(file, position) if path in files}
        if not expected:
            continue
        symbol = f"{file.relative_to(root)}:{position['line'] + 1}"
        command = [str(CCTX), "--root", str(root), "--backend", "local", "--json", "--budget", "0"]
        edges = json.loads(box.run([*command, "graph", "--op", "callers", "--symbol", symbol]))["edges"]
        found = {(root / edge["path"], edge["line"]) for edge in edges}
        resolved = {(root / edge["path"], edge["line"]) for edge in edges if edge["resolution"] == "resolved"}
        for label, places in [("missed", expected - found), ("unconfirmed", resolved - expected)]:
            for path, line in sorted(places):
                print(f"{symbol}: {label} {path.relative_to(root)}:{line}", file=sys.stderr)
        counts.update(functions=1, calls=len(expected), found=len(found & expected), listed=len(found))
        counts.update(resolved=len(resolved), confirmed=len(resolved & expected))
        if counts["functions"] == FUNCTIONS:
            break
    return counts


def measure(box: Sandbox, program: Path, language: str, roots: list[Path], pattern: str) -> None:
    total: Counter[str] = Counter()
    for root in roots:
        files = sorted(root.rglob(pattern))
        with server(box, [program, "--stdio"], root) as lsp:
            for file in files:
                lsp.open(file, language)
            total += compare(box, lsp, root, files)
    what = f"{total['functions']} {language} functions with {total['calls']} calls"
    precision = f"{total['confirmed'] / total['resolved']:.1%} of {total['resolved']}"
    recall = f"{total['found'] / total['calls']:.1%}, listing {total['listed'] - total['resolved']} name-only"
    report(f"Precision of resolved edges, {what}", precision, "95%")
    report("Recall with name-only edges", recall, "95%")


def python_project(into: Path, name: str, version: str) -> Path:
    flags = ["--quiet", "--no-deps", "--no-compile", "--disable-pip-version-check", "--root-user-action=ignore"]
    pip = [sys.executable, "-m", "pip", "install", *flags]
    subprocess.run([*pip, "-t", into / name, f"{name}=={version}"], check=True)
    return into / name


def typescript_project(into: Path, package: Path) -> Path:
    """Only the package's sources, away from `node_modules`."""
    root = into / package.name
    root.mkdir()
    (package / "src").rename(root / "src")
    for config in root.rglob("tsconfig*.json"):
        config.unlink()
    (root / "tsconfig.json").write_text(json.dumps(TSCONFIG))
    return root


def main() -> None:
    with sandbox() as box, tempfile.TemporaryDirectory() as scratch:
        tools, projects = Path(scratch).resolve(), box.project.resolve()
        packages = [*SERVERS, *(f"{name}@{version}" for name, version in TYPESCRIPT.items())]
        npm = [peer("npm"), "install", "--silent", "--ignore-scripts"]
        subprocess.run([*npm, "--prefix", tools, *packages], check=True)
        modules = tools / "node_modules"
        roots = [python_project(projects, name, version) for name, version in PYTHON.items()]
        measure(box, modules / ".bin/pyright-langserver", "python", roots, "*.py")
        roots = [typescript_project(projects, modules / name) for name in TYPESCRIPT]
        measure(box, modules / ".bin/typescript-language-server", "typescript", roots, "*.ts")
