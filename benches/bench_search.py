"""Ranked search: NDCG@10 on labelled queries, beside semble's published scores.

Set CCTX_CHECKOUTS to a folder that holds each repository under its name in the query files, laid out so that
the labelled paths exist. Absent ones are skipped. A labelled file earns 1 at its first hit among the top ten.
"""

import json
import math
import os
import statistics
from pathlib import Path
from typing import Any

from harness import CCTX, REPOSITORY, Sandbox, Skipped, report, sandbox, shared


def ndcg(hits: list[str], labelled: set[str]) -> float:
    gain = sum(1 / math.log2(hits.index(path) + 2) for path in labelled if path in hits)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(len(labelled), 10)))


def score(box: Sandbox, root: Path, repo: dict[str, Any]) -> float:
    local = [str(CCTX), "--root", str(root), "--backend", "local"]
    box.run([*local, "sync", "--symbols"])
    scores = []
    for case in repo["queries"]:
        answer = box.run([*local, "search", case["query"], "--limit", "10", "--json", "--budget", "0"])
        hits = json.loads(answer)["hits"]
        scores.append(ndcg([str(Path(repo["root"], hit["path"])) for hit in hits], set(case["files"])))
    return statistics.mean(scores)


def measure(title: str, queries: Path, checkouts: Path) -> None:
    ours, theirs = [], []
    with sandbox() as box:
        for repo in json.loads(queries.read_text())["repos"]:
            if (root := checkouts / repo["name"] / repo["root"]).is_dir():
                ours.append(score(box, root, repo))
                theirs += [repo["semble_ndcg10"]] if "semble_ndcg10" in repo else []
                report(f"NDCG@10, {repo['name']}", f"{ours[-1]:.3f}", f"semble {theirs[-1]:.3f}" if theirs else "")
    if ours:
        target = f"semble {statistics.mean(theirs):.3f}" if theirs else ""
        report(f"Mean of {len(ours)} repositories, {title}", f"{statistics.mean(ours):.3f}", target)


def main() -> None:
    if "CCTX_CHECKOUTS" not in os.environ:
        raise Skipped("set CCTX_CHECKOUTS to a folder of the labelled repositories")
    checkouts = Path(os.environ["CCTX_CHECKOUTS"]).resolve()
    measure("semble's queries", shared("data/search-queries.json"), checkouts)
    measure("our model-labelled queries", REPOSITORY / "benches/data/search-queries.json", checkouts)
