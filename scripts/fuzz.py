#!/usr/bin/env python3
"""Runs the property test of each parser of ours with one new seed after another.

    python3 scripts/fuzz.py [--seconds 300] [--seed 2] [--jobs 1] [--program UNIT_TESTS] [PARSER...]
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

PARSERS = {
    "json": ["damaged_json_is_an_answer", "whatever_serde_accepts"],
    "yaml-toml-xml": ["a_damaged_document_is_json", "any_text_is_json_or_an_error"],
    "csv": ["a_damaged_table_is_rows", "any_text_is_a_table", "a_cut_between_records"],
    "cells": ["what_is_accepted_is_a_number", "what_is_accepted_is_iso"],
    "parquet": ["what_is_cut_from_a_damaged_footer", "no_bytes_expand_to_more_values"],
    "workbooks": ["a_damaged_workbook_is_an_error", "no_format_loses_a_digit"],
    "text-documents": ["text_formats_never_panic"],
    "office-documents": ["a_damaged_package_never_panics"],
    "html": ["no_markup_loses_the_words"],
    "logs": ["every_view_fits_by_itself", "any_line_gets_a_weight"],
    "shapes": ["any_shape_of_any_damaged_output"],
    "scrubber": ["any_text_keeps_its_lines"],
    "shell": ["text::shell::tests::no_line_panics", "quoted_words_are_read_back"],
    "transcripts": ["no_value_makes_a_reader_panic", "size_is_the_decoded_length"],
    "hook-input": ["no_payload_panics", "sql_todos::tests::no_sql_panics", "rules::tests::no_text_panics"],
    "outlines": ["every_symbol_lies_within_the_file", "damaged_files_give_sound_ranges"],
    "routes": ["any_path_fits_itself", "a_file_with_a_piece_cut_out"],
    "arguments": ["a_parsed_condition_has_a_field", "any_text_parses_to_one_of_its", "any_text_is_a_query"],
    "instructions": ["it_is_idempotent_and_never_grows", "every_line_is_accounted_for_once"],
}
FIRST_CASES = 50
# A round is sized to take this long, so one that takes ten times as long has hung.
ROUND_SECONDS = 10


def unit_tests() -> str:
    command = ["cargo", "test", "--locked", "--lib", "--no-run", "--message-format=json"]
    # Faster, and still with the checks for overflow.
    command += ["--config", "profile.dev.package.cctx.opt-level=1"]
    messages = map(json.loads, subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines())
    return str(next(message["executable"] for message in messages if message.get("executable")))


def used_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def one_round(program: str, test: str, seed: int, cases: int) -> str | None:
    """What went wrong, if anything did."""

    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (10 * ROUND_SECONDS, 10 * ROUND_SECONDS))

    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "CCTX_HOME": home, "FUZZ_SEED": str(seed), "FUZZ_CASES": str(cases)}
        run = subprocess.run([program, test], env=env, preexec_fn=limit, capture_output=True, check=False)
    output = run.stdout.decode(errors="replace")
    if run.returncode == 0 and " 1 passed" in output:
        return None
    return f"FUZZ_SEED={seed} FUZZ_CASES={cases} cargo test --lib {test}: status {run.returncode}\n{output[-1500:]}"


def fuzz(program: str, seconds: float, first_seed: int, parser: str) -> bool:
    total, used_before = 0, used_seconds()
    for test in PARSERS[parser]:
        end, seed, cases = used_seconds() + seconds / len(PARSERS[parser]), first_seed - 1, FIRST_CASES
        while (start := used_seconds()) < end:
            seed += 1
            if fault := one_round(program, test, seed, cases):
                print(f"{parser}: {fault}", flush=True)
                return False
            total += cases
            now = used_seconds()
            cases = max(1, int(cases * min(20, min(ROUND_SECONDS, end - now + 1) / max(now - start, 0.001))))
    used = used_seconds() - used_before
    print(f"{parser}: no fault in {total:,} cases, {used:.0f} s of a processor", flush=True)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parsers", nargs="*", metavar="PARSER", help=f"of {', '.join(PARSERS)} (default: all)")
    parser.add_argument("--seconds", type=float, default=300, help="of a processor's time, for each parser (300)")
    parser.add_argument("--seed", type=int, default=2, help="of the first round (2)")
    parser.add_argument("--jobs", type=int, default=1, help="parsers at a time (1)")
    parser.add_argument("--program", type=os.path.abspath, help="the built unit tests (default: cargo builds them)")
    given = parser.parse_args()
    if unknown := set(given.parsers) - set(PARSERS):
        parser.error(f"there is no parser {', '.join(unknown)}; --help lists them")
    os.chdir(Path(__file__).resolve().parent.parent)
    program = given.program or unit_tests()
    with ProcessPoolExecutor(given.jobs) as workers:
        results = list(workers.map(partial(fuzz, program, given.seconds, given.seed), given.parsers or PARSERS))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
