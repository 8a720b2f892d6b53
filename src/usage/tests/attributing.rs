use clap::ValueEnum;
use proptest::prelude::*;

use super::*;
use crate::usage::attribution::misses::Cause;

fn compaction() -> Value {
    json!({"type": "system", "subtype": "compact_boundary"})
}

fn row<'r>(report: &'r Report, name: &str) -> &'r Row {
    report.attribution.iter().find(|row| row.name == name).unwrap()
}

fn advisory<'r>(report: &'r Report, kind: &str) -> Option<&'r Advisory> {
    report.advisories.iter().find(|advisory| advisory.kind == kind)
}

#[test]
fn a_result_is_written_once_and_read_until_compaction() {
    let mut rows =
        conversation(&[("Read", json!({"file_path": "/app/a.rs"}), 30_000), bash("ls", 3), bash("pwd", 3)]);
    rows.extend([compaction(), request(100, [0, 0, 12_000, 1])]);
    let report = Machine::with("claude/a.jsonl", &rows).report();
    let output = &report.costliest_outputs[0];
    assert_eq!((&*output.subject, output.carried_by_requests), ("a.rs", 3));
    assert_micros(output.cost_usd, 10_000.0 * (3.75 + 2.0 * 0.3), 0.01);
    assert_micros(row(&report, "base prompt").cost_usd, 22_000.0 * 3.75 + 3.0 * 10_000.0 * 0.3, 1e-9);
    assert_micros(row(&report, "output").cost_usd, 5.0 * 15.0, 1e-9);
}

#[test]
fn a_window_charges_only_its_own_requests_for_an_earlier_result() {
    let machine = Machine::with("claude/a.jsonl", &conversation(&[bash("make", 30_000), bash("ls", 3)]));
    let report = machine.ask(|query| query.window.since = Some(millisecond(15))).unwrap();
    assert_micros(report.costliest_outputs[0].cost_usd, 10_000.0 * 0.3, 0.01);
}

#[test]
fn growth_that_nothing_recorded_accounts_for_is_unexplained() {
    let mut rows = conversation(&[bash("ls", 3)]);
    rows.push(request(20, [0, 10_001, 5000, 1]));
    assert_micros(
        row(&Machine::with("claude/a.jsonl", &rows).report(), "unexplained").cost_usd,
        5000.0 * 3.75,
        0.01,
    );
}

#[test]
fn a_cache_miss_has_its_cause_and_its_price() {
    let long_cache = with(
        request(0, [0, 0, 10_000, 1]),
        [("message.usage.cache_creation.ephemeral_1h_input_tokens", json!(10_000))],
    );
    let switched = with(request(10, [0, 0, 10_000, 1]), [("message.model", json!("claude-sonnet-4-5"))]);
    for (first, second, cause, tokens) in [
        (request(0, [0, 0, 10_000, 1]), request(400, [0, 0, 10_000, 1]), Cause::Idle, 10_000.0),
        (long_cache, request(400, [0, 0, 10_000, 1]), Cause::PrefixChanged, 10_000.0),
        (request(0, [0, 0, 10_000, 1]), switched, Cause::ModelSwitch, 10_000.0),
        (request(0, [0, 0, 10_000, 1]), request(10, [0, 2000, 6000, 1]), Cause::ContextEdited, 6000.0),
    ] {
        let report = Machine::with("claude/a.jsonl", &[first, second]).report();
        assert_eq!(report.cache_misses[0].cause, cause);
        assert_micros(report.cache_misses[0].cost_usd, tokens * (3.75 - 0.3), 1e-9);
        assert_eq!(advisory(&report, "idle_gaps").is_some(), cause == Cause::Idle);
    }
}

#[test]
fn a_read_is_repeated_only_for_the_same_range_of_an_unedited_file() {
    let read = |offset: u32| ("Read", json!({"file_path": "/app/a.rs", "offset": offset}), 9000);
    let edit = ("Edit", json!({"file_path": "/app/a.rs"}), 30);
    let report = |calls: &[_]| Machine::with("claude/a.jsonl", &conversation(calls)).report();
    assert!(report(&[read(1), read(200), edit, read(1)]).advisories.is_empty());
    let repeated = report(&[read(1), read(1)]);
    let found = advisory(&repeated, "repeated_reads").unwrap();
    assert!(found.evidence.ends_with("a.rs, 2 times"), "{found:?}");
    assert_micros(found.cost_usd, 3000.0 * 3.75, 0.03);
}

#[test]
fn reruns_start_with_the_third_run_of_the_whole_command() {
    let report = |calls: &[_]| Machine::with("claude/a.jsonl", &conversation(calls)).report();
    assert!(
        report(&["sh <<E\n1", "sh <<E\n2", "sh <<E\n1"].map(|script| bash(script, 4000)))
            .advisories
            .is_empty()
    );
    let looped = report(&["make"; 4].map(|command| bash(command, 4000)));
    assert!(advisory(&looped, "reruns").unwrap().evidence.starts_with("2 reruns"));
}

#[test]
fn heavy_openings_and_long_contexts_are_priced_by_their_excess() {
    let report = Machine::with(
        "claude/a.jsonl",
        &[request(0, [0, 0, 50_000, 1]), request(9, [0, 50_000, 110_000, 1])],
    )
    .report();
    assert_micros(advisory(&report, "heavy_instructions").unwrap().cost_usd, 30_000.0 * (3.75 + 0.3), 1e-9);
    assert_micros(advisory(&report, "long_conversations").unwrap().cost_usd, 10_000.0 * 0.3, 1e-9);
}

/// Anything that a transcript may hold next, given its time.
fn steps() -> impl Strategy<Value = Vec<Value>> {
    let size = || prop_oneof![Just(0_u64), 0..40_000_u64];
    let step = (0..12_u8, [size(), size(), size(), size()], 0..3_usize, 0..40_000_i64);
    prop::collection::vec(step, 1..40).prop_map(|steps| {
        let rows = steps.into_iter().flat_map(|(kind, tokens, which, second)| {
            let model = json!([SONNET, "claude-haiku-5-5", "unknown"][which]);
            let turn = with(request(second * 100, tokens), [("message.model", model), ("gitBranch", json!(which))]);
            let samples = json!([{"type": "message"}, {"type": "advisor_message", "input_tokens": 9}, {"type": "message", "input_tokens": tokens[1]}]);
            match kind {
                0 => vec![compaction()],
                1..4 => tool(second, ["Bash", "Read", "output"][which], json!({}), tokens[0] as usize).into(),
                4 => vec![with(turn, [("isSidechain", json!(true))])],
                5 => vec![with(turn, [("message.usage.iterations", samples)])],
                6 => vec![with(turn, [("message.usage.server_tool_use.web_search_requests", json!(1))])],
                7 => vec![with(turn, [("message.usage.cache_creation.ephemeral_1h_input_tokens", json!(500))])],
                _ => vec![turn],
            }
        });
        rows.collect()
    })
}

proptest! {
    #![proptest_config(crate::testing::seeded(32))]

    #[test]
    fn attribution_and_every_grouping_sum_to_the_spend(rows in steps(), since in 0..2_000_000_i64) {
        let machine = Machine::with("claude/a.jsonl", &rows);
        machine.write("claude/fork.jsonl", lines(&rows[..rows.len() / 2]));
        for by in Grouping::value_variants() {
            let report = machine.ask(|query| (query.by, query.window.since) = (*by, Some(millisecond(since)))).unwrap();
            let micros = report.totals.cost_usd * 1e6;
            assert_micros(report.attribution.iter().map(|row| row.cost_usd).sum(), micros, 1e-9);
            assert_micros(report.groups.iter().filter_map(|group| group.cost_usd).sum(), micros, 1e-9);
            assert_micros(report.timeline.bars.iter().map(|bar| bar.cost_usd).sum(), micros, 1e-9);
            let sums: [u64; 5] = std::array::from_fn(|at| report.groups.iter().map(|group| buckets(&group.counts)[at]).sum());
            prop_assert_eq!(sums, buckets(&report.totals.counts), "{:?}", by);
        }
    }
}
