use super::*;
use crate::state::ledger::Entry;
use crate::usage::savings::Range;

/// What a token of the first result costs: one write, then one read.
const FIRST: f64 = 3.75;
const REREAD: f64 = 0.3;

fn entry(second: i64, tool: &str, raw: u64, shown: u64) -> Entry {
    Entry {
        at: millisecond(second) + 500,
        tool: tool.into(),
        root: "/app".into(),
        raw,
        shown,
        ..Entry::default()
    }
}

fn savings(calls: &[(&str, Value, usize)], entries: &[Entry]) -> Savings {
    let machine = Machine::with("claude/a.jsonl", &conversation(calls));
    machine.write(
        "state/ledger/v1/2026-12-01.jsonl",
        lines(&entries.iter().map(|entry| json!(entry)).collect::<Vec<_>>()),
    );
    machine.report().savings
}

#[track_caller]
fn assert_range(range: Range, low: f64, high: f64) {
    assert_micros(range.low, low, 1e-6);
    assert_micros(range.high, high, 1e-6);
}

#[test]
fn the_net_is_trimmed_tokens_at_their_carrying_rate_less_the_instructions() {
    let savings =
        savings(&[bash("pctx batch make", 1000), bash("ls", 3)], &[entry(0, "batch", 17_000, 1000)]);
    let (least, most, prefix) = (16_000.0 / 3.2, 16_000.0 / 2.5, FIRST + 2.0 * REREAD);
    assert_range(savings.first_payload_usd, least * FIRST, most * FIRST);
    assert_range(savings.cache_rereads_usd, least * REREAD, most * REREAD);
    assert_range(savings.standing_usd, -1000.0 * prefix, -100.0 * prefix);
    assert_range(
        savings.net_usd,
        least * (FIRST + REREAD) - 1000.0 * prefix,
        most * (FIRST + REREAD) - 100.0 * prefix,
    );
    assert_eq!((savings.cctx_calls, savings.native_calls, savings.avoided_turns_usd), (1, 1, 0.0));
}

#[test]
fn no_more_is_credited_than_the_client_would_have_shown() {
    let savings = savings(&[bash("make", 4000)], &[entry(0, "hook", 50_000_000, 4000)]);
    assert_range(savings.first_payload_usd, -2000.0 / 2.5 * FIRST, 26_000.0 / 2.5 * FIRST);
    assert!(savings.net_usd.low < 0.0);
}

#[test]
fn a_file_that_the_agent_might_not_have_read_whole_counts_only_at_the_high_end() {
    let warm =
        |warm| Entry { warm: Some(warm), session: Some("ended".into()), ..entry(0, "read", 6000, 1000) };
    let savings = savings(
        &[("mcp__code-context__code_read", json!({}), 1000)],
        &[warm(true), Entry { at: 0, ..warm(false) }],
    );
    assert_range(savings.first_payload_usd, 0.0, 5000.0 / 2.5 * FIRST);
    assert_eq!((savings.answers, savings.matched_answers, savings.warm_hit_rate), (2, 1, Some(0.5)));
}

#[test]
fn a_follow_up_costs_its_request_and_its_answer() {
    let follow_up = Entry { follow_up: true, ..entry(10, "log", 0, 800) };
    let savings = savings(&[bash("ls", 3), bash("pctx log @s1 -q error", 800)], &[follow_up]);
    let request = 10_000.0 * REREAD + FIRST + 15.0;
    assert_range(savings.recovery_usd, -request - 800.0 / 2.5 * FIRST, -request - 800.0 / 3.2 * FIRST);
    assert!(savings.break_even.turns.unwrap().high < 0.0);
}

#[test]
fn an_answer_that_this_agent_never_saw_earns_nothing() {
    let batch = || entry(0, "batch", 17_000, 1000);
    for (call, entry) in [
        (bash("make", 1000), batch()),
        (bash("pctx batch make > out", 0), batch()),
        (bash("pctx batch make", 1000), Entry { session: Some("another".into()), ..batch() }),
        (bash("pctx batch make", 1000), Entry { root: "/elsewhere".into(), ..batch() }),
        (bash("pctx batch make", 1000), Entry { at: millisecond(3600), ..batch() }),
    ] {
        assert_eq!(
            savings(&[call], std::slice::from_ref(&entry)).first_payload_usd,
            Range::default(),
            "{entry:?}"
        );
    }
}

#[test]
fn instructions_cost_even_in_a_conversation_that_ignores_them() {
    assert!(savings(&[bash("ls", 3)], &[entry(-60, "batch", 9, 9)]).net_usd.high < 0.0);
    assert_eq!(savings(&[bash("ls", 3)], &[]).net_usd, Range::default());
}

#[test]
fn a_resume_block_is_a_cost_and_the_client_s_instructions_are_its_base() {
    let injected =
        |text: String| with(claude_row("user", 0, json!({"content": text})), [("isMeta", json!(true))]);
    let block = format!("<cctx_journal_state>{}</cctx_journal_state>", "x".repeat(2000));
    let rows = [injected("x".repeat(9000)), injected(block), request(1, [0, 0, 10_000, 0])];
    let report = Machine::with("claude/a.jsonl", &rows).report();
    assert_micros(report.savings.net_usd.high, -2041.0 / 2.84 * FIRST, 0.05);
    assert!(report.attribution.iter().map(|row| &*row.name).eq(["base prompt", "cctx journal", "output"]));
}

#[test]
fn could_save_digests_output_and_data_but_not_code() {
    let read = |path: &str| ("Read", json!({"file_path": path}), 9000);
    let edit = ("Edit", json!({"file_path": "b.json"}), 3);
    let calls = [read("a.rs"), read("b.json"), edit, bash("ls", 4000), read("a.log"), bash("make", 9000)];
    let could = savings(&calls, &[]).could_save.unwrap();
    assert_eq!((could.outputs, could.raw_bytes, could.digest_bytes), (2, 18_000, 2 * DIGEST_BYTES as u64));
    let rate = 2.0 * FIRST + REREAD;
    assert_range(could.gross_usd, 8000.0 / 3.2 * rate, 8000.0 / 2.5 * rate);
    assert!(could.net_usd.high < could.gross_usd.high);
}

#[test]
fn what_the_journal_cost_is_no_part_of_what_digests_could_save() {
    let block = format!("<cctx_journal_state>{}</cctx_journal_state>", "x".repeat(9000));
    let mut rows = vec![with(claude_row("user", 0, json!({"content": block})), [("isMeta", json!(true))])];
    rows.extend(conversation(&[bash("make", 9000)]));
    let savings = Machine::with("claude/a.jsonl", &rows).report().savings;
    let could = savings.could_save.unwrap();
    assert!(savings.standing_usd.high < 0.0);
    assert!(could.net_usd.high <= could.gross_usd.high + 1e-12, "{could:?}");
}

#[test]
fn a_sample_is_replayed_unless_all_are_asked_for_and_token_sizes_are_fitted() {
    let machine = Machine::with("claude/a.jsonl", &conversation(&vec![bash("make", 30_000); 20]));
    let replayed =
        |all| machine.ask(|query| query.replay_all = all).unwrap().savings.could_save.unwrap().replayed;
    assert_eq!((replayed(false), replayed(true)), (16, 20));
    assert!((machine.report().savings.bytes_per_token.median - 3.0).abs() < 0.05);
}
