"""Runs the benchmarks on the release build: all of them, or those named (`run.py probes`)."""

import importlib
import sys
from pathlib import Path

from harness import CCTX, Skipped


def main() -> None:
    if not CCTX.exists():
        sys.exit(f"{CCTX} is missing: run `cargo build --release --locked` first")
    known = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    for name in sys.argv[1:] or known:
        if name not in known:
            sys.exit(f"no benchmark `{name}`; there are: {', '.join(known)}")
        print(f"\n## {name}\n\n| What | Measured | Target |\n|---|---|---|", flush=True)
        try:
            importlib.import_module(f"bench_{name}").main()
        except Skipped as reason:
            print(f"skipped: {reason}")


if __name__ == "__main__":
    main()
