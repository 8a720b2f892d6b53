use proptest::prelude::*;

use super::*;

/// Lines that differ in wording, so that folding alone cannot shrink them.
fn noise(count: usize) -> String {
    let word = |n: usize| ["core", "util", "net", "codec", "store", "parse", "sync"][n % 7];
    (0..count)
        .map(|n| format!("processed module {}/{}/{} in {n} ms\n", word(n), word(n / 7), word(n / 49)))
        .collect()
}

fn answer(log: &str, request: &Request, budget: Budget) -> LogAnswer {
    let reading = Reading::of(&Text(log, &Scrubber::default()), request, &Origin::default(), budget).unwrap();
    LogAnswer { name: "a.log".into(), reference: Some("a.log".into()), reading }
}

fn digest(log: &str) -> String {
    answer(log, &Request::default(), Budget::PROBE).text(Budget::PROBE)
}

fn query(log: &str, queries: &[&str]) -> String {
    let request =
        Request { queries: queries.iter().map(|query| query.to_string()).collect(), ..Request::default() };
    answer(log, &request, Budget::PROBE).text(Budget::PROBE)
}

fn select(
    log: &str,
    regex: Option<&str>,
    level: Option<&str>,
    lines: Option<&str>,
    tail: Option<u64>,
) -> String {
    let request = Request { filter: Filter::new(regex, level, lines).unwrap(), tail, ..Request::default() };
    answer(log, &request, Budget::PROBE).text(Budget::PROBE)
}

#[track_caller]
fn shows(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no {wanted:?} in:\n{text}");
}

#[test]
fn what_fits_is_printed_whole_and_once() {
    let log = "FAILED a\nFAILED b\n\nFAILED a\n";
    assert_eq!(digest(log), log);
    assert_eq!(digest(""), "a.log: 0 lines\n");
}

#[test]
fn a_diagnostic_in_the_middle_comes_as_one_numbered_block() {
    let block = "error[E0308]: mismatched types\n --> src/a.rs:4:5\n  |\n4 |     \"one\"\n  |     ^^^^^ expected `u8`\n";
    let text = digest(&format!("{}{block}{}all done\n", noise(3000), noise(3000)));
    shows(&text, block);
    shows(text.lines().next().unwrap(), "of 6006 lines; more: pctx log a.log --lines A-B");
    assert!(text.ends_with("all done\n"), "{text}");
    let heading =
        text[..text.find(block).unwrap()].rsplit("[line").next().unwrap().trim_start_matches(['s', ' ']);
    let first: usize = heading.split(['-', ']']).next().unwrap().parse().unwrap();
    assert_eq!(first + heading.lines().count() - 1, 3001);
}

#[test]
fn a_failure_without_failure_words_is_found_before_the_clean_up() {
    let log = format!(
        "{}run `make fmt` and commit these:\nsrc/a.c\n##[error]Process completed with exit code 1.\n{}",
        noise(900),
        noise(900)
    );
    shows(&digest(&log), "run `make fmt` and commit these:\nsrc/a.c\n##[error]");
}

#[test]
fn a_step_that_passed_does_not_hide_the_one_that_failed() {
    let decoys: String =
        noise(300).lines().map(|line| format!("ERROR expected in this test: {line}\n")).collect();
    let log = format!(
        "$ make lint\nsrc/a.c is not formatted\nThe command \"make lint\" exited with 2.\n$ make test\n{decoys}The command \"make test\" exited with 0.\n"
    );
    shows(&digest(&log), "$ make lint\nsrc/a.c is not formatted\n");
}

#[test]
fn a_flood_folds_and_spares_the_one_other_error_in_a_huge_log() {
    let flood: String = (1..=40_000).map(|n| format!("ERROR retry {n} failed\n")).collect();
    let text =
        digest(&format!("{flood}panic: the ledger is out of balance\n\tmain.go:12\n{flood}exit status 2\n"));
    shows(&text, "panic: the ledger is out of balance\n\tmain.go:12\n");
    shows(&text, "[1 of 80000 similar]");
}

#[test]
fn times_colour_redraws_and_a_shared_prefix_cost_nothing() {
    let lines = noise(400) + "10%\r\x1b[31merror\x1b[0m: no disk\n";
    let log: String = lines
        .split_inclusive('\n')
        .map(|line| format!("2026-01-02T03:04:05.1234567Z web-1  | {line}"))
        .collect();
    let text = digest(&log);
    assert!(!text.contains("2026") && !text.contains("10%") && text.matches("web-1").count() == 1, "{text}");
    shows(&text, "\nerror: no disk\n");
}

#[test]
fn a_service_log_gives_levels_span_templates_and_the_rare() {
    for layout in [
        "2026-01-02 03:MM:00 LEVEL TEXT\n",
        "{\"ts\":\"2026-01-02 03:MM:00\",\"level\":\"LEVEL\",\"msg\":\"TEXT\"}\n",
    ] {
        let entry = |n: usize| {
            let (level, text) = match n {
                700 => ("INFO", "leader changed".to_owned()),
                _ if n % 100 == 1 => ("ERROR", format!("upstream {n} is down")),
                _ => ("INFO", format!("served request {n}")),
            };
            layout.replace("MM", &format!("{:02}", n / 50)).replace("LEVEL", level).replace("TEXT", &text)
        };
        let text = digest(&(0..2000).map(entry).collect::<String>());
        shows(&text, "levels: error 20, info 1980\ntime: 2026-01-02 03:00:00 to 2026-01-02 03:39:00\n");
        shows(&text, "1979× ");
        shows(&text, "leader changed");
        assert_eq!(text.matches("upstream 1 is down").count(), 1, "{text}");
        assert!(text.len() < 1200, "{text}");
    }
}

#[test]
fn queries_find_parts_and_typos_and_share_the_budget() {
    let trace =
        "Traceback (most recent call last):\n  File \"a.py\", line 3, in loadUserProfile\nKeyError: 'id'\n";
    let log = format!("{}{trace}{}connection refused by db\n{}", noise(500), noise(500), noise(500));
    let text = query(&log, &["module", "user_profile", "conection refsued", "zebra"]);
    shows(&text, trace);
    shows(&text, "connection refused by db");
    shows(&text, "of 1500 matching blocks");
    shows(&text, "`zebra`: no match");
}

#[test]
fn a_match_deep_in_a_long_line_is_shown() {
    let log = format!("{} needle {}\nend\n", "x ".repeat(50_000), "y ".repeat(50_000));
    shows(&query(&log, &["needle"]), " needle ");
    shows(&select(&log, Some("needle"), None, None, None), " needle ");
}

#[test]
fn exact_selections_page_without_a_gap() {
    let log = noise(1000);
    let text = select(&log, None, None, Some("101-900"), None);
    let last: u64 = text
        .lines()
        .nth(1)
        .unwrap()
        .strip_prefix("[lines 101-")
        .unwrap()
        .trim_end_matches(']')
        .parse()
        .unwrap();
    shows(&text, &format!("more: pctx log a.log --lines {}-900\n", last + 1));
    assert!(select(&log, None, None, None, Some(500)).ends_with(" in 999 ms\n"));
    assert_eq!(select(&log, Some(" 99[89] ms"), None, None, Some(1)).lines().count(), 2);
}

#[test]
fn a_level_brings_worse_ones_and_their_traces() {
    let log = "INFO an error was handled\nWARN slow\nFATAL down\n\tat a.B(B.java:1)\nDEBUG x\n  y\n";
    let expected = "a.log: 3 matches in 6 lines\n2: WARN slow\n3: FATAL down\n4: \tat a.B(B.java:1)\n";
    assert_eq!(select(log, None, Some("warning"), None, None), expected);
}

#[test]
fn a_comparison_shows_the_new_and_the_gone_but_not_new_timings() {
    let earlier = format!("{}FAILED case_1 (3 ms)\nFAILED case_2 (4 ms)\n", noise(400));
    let later = format!("{}FAILED case_2 (9 ms)\nFAILED case_3 (1 ms)\n", noise(400).replace(" ms", "0 ms"));
    let scrubber = Scrubber::default();
    let reading =
        Reading::since(&Text(&later, &scrubber), &Text(&earlier, &scrubber), "old", &Origin::default())
            .unwrap();
    assert_eq!(
        reading.view(Budget::PROBE, Format::Text).body(),
        "new since old: 1 line\n[line 402]\nFAILED case_3 (1 ms)\ngone: 1 line, numbered as in old\n[line 401]\nFAILED case_1 (3 ms)\n"
    );
}

#[test]
fn a_fold_hides_no_status_result_or_rare_value() {
    for (layout, usual, odd) in [
        ("GET /items/N -> VALUE", "200", "500"),
        ("fetched page N: HTTP VALUE in N ms", "200", "404"),
        ("compared shard N, mismatches VALUE", "0", "17"),
        ("time=2026-03-01T10:00:00Z level=info msg=served id=N user=VALUE", "ana", "mallory"),
        (
            "{\"time\":\"2026-03-01T10:00:00Z\",\"level\":\"info\",\"msg\":\"served\",\"id\":N,\"status\":VALUE}",
            "200",
            "204",
        ),
        (
            "{\"time\":\"2026-03-01T10:00:00Z\",\"level\":\"info\",\"msg\":\"served\",\"id\":N,\"cached\":VALUE}",
            "true",
            "false",
        ),
    ] {
        let line = |n: usize| {
            layout.replace('N', &n.to_string()).replace("VALUE", if n == 150 { odd } else { usual }) + "\n"
        };
        let text = digest(&(0..400).map(line).collect::<String>());
        shows(&text, &line(150));
        shows(&text, "[1 of 399 similar]");
    }
}

#[test]
fn a_rare_value_outlasts_a_log_that_is_too_large_to_hold() {
    let line = |n: usize| format!("shard {n} has {} mismatches\n", if n == 9000 { 17 } else { 0 });
    let text = digest(&(0..45_000).map(line).collect::<String>());
    shows(&text, "shard 9000 has 17 mismatches\n");
    shows(&text, "[1 of 44999 similar]");
}

#[test]
fn a_comparison_sets_counters_aside_but_not_values() {
    let run = |first: usize, odd: usize, last: &str| {
        let line = |n: usize| format!("shard {} has {} rows left\n", first + n, if n == 9 { odd } else { 0 });
        (0..50).map(line).collect::<String>() + last
    };
    let (earlier, later, scrubber) =
        (run(0, 0, "coverage: 91%"), run(500, 17, "coverage: 43%"), Scrubber::default());
    let reading =
        Reading::since(&Text(&later, &scrubber), &Text(&earlier, &scrubber), "old", &Origin::default());
    let text = reading.unwrap().view(Budget::PROBE, Format::Text).body();
    shows(
        &text,
        "new since old: 2 lines\n[line 10]\nshard 509 has 17 rows left\n[line 51]\ncoverage: 43%\ngone: 1 line",
    );
}

#[test]
fn a_run_that_passed_is_not_searched_for_failure_words() {
    let log = format!(
        "{}the retry failed as it should\n{}warning: old api\n{}make: *** [all] Error 1 (ignored)\n",
        noise(300),
        noise(300),
        noise(300)
    );
    let of = |command: &str| {
        let output = CommandOutput { text: &log, command: Some(command), status: Some(0), handle: None };
        digest_output(output, &Scrubber::default(), Budget::PROBE).1
    };
    shows(&of("make"), "warning: old api");
    assert!(!of("make").contains("retry failed"));
    shows(&of("make | tee out"), "retry failed");
}

#[test]
fn a_level_is_found_in_its_column_and_its_repeats_fold() {
    let entry = |n: usize| {
        let message =
            if n.is_multiple_of(3) { "FATAL data TLB interrupt" } else { "INFO cache: error corrected" };
        format!(
            "- 1117838570 2005.06.03 R02-M1-N0-C:J12-U11 2005-06-03-15.42.50.675872 R02-M1-N0-C:J12-U11-R02-M1 RAS KERNEL {message} {n}\n"
        )
    };
    let text = select(&(0..900).map(entry).collect::<String>(), None, Some("error"), None, None);
    shows(&text, "of 300 matches in 900 lines; more: pctx log a.log --level error --lines A-B\n");
    assert!(!text.contains("INFO") && text.len() < 900, "{text}");
    shows(
        &select("03-17 16:13:38.811  1702  2395 E Tag: boom\n", None, Some("error"), None, None),
        "1: 03-17",
    );
    shows(
        &select("all is well\n", None, Some("error"), None, None),
        "no line has a level that is recognised",
    );
}

#[test]
fn the_span_is_from_the_least_time_to_the_greatest() {
    let log: String = (0..400)
        .map(|n| format!("2026-03-{:02} 10:00:00 INFO served order {n}\n", 1 + (n + 5) % 28))
        .collect();
    shows(&digest(&log), "time: 2026-03-01 10:00:00 to 2026-03-28 10:00:00\n");
}

#[test]
fn a_window_keeps_its_entries_with_their_traces_and_numbers() {
    let log = "23:58:00 a\n23:59:30 b\n  at b\n00:00:59 c\n00:01:00 d\n";
    let between = |log: &str, from: &str, to: &str| {
        let request = Request { window: Window::new(Some(from), Some(to)).unwrap(), ..Request::default() };
        answer(log, &request, Budget::PROBE).text(Budget::PROBE)
    };
    assert_eq!(
        between(log, "23:59", "0:00"),
        "a.log: 3 matches in 5 lines\n[lines 2-4]\n23:59:30 b\n  at b\n00:00:59 c\n"
    );
    shows(&between("no time\n", "1:00", "2:00"), "no line has a time that is recognised");
}

#[test]
fn context_lines_are_told_from_matches() {
    let mut filter = Filter::new(Some("x"), None, None).unwrap();
    filter.context = Some(1);
    let text = answer("a\nb\nx\nc\nx\nd\ne\n", &Request { filter, ..Request::default() }, Budget::PROBE)
        .text(Budget::PROBE);
    assert_eq!(text, "a.log: 2 matches in 7 lines\n2- b\n3: x\n4- c\n5: x\n6- d\n");
}

#[test]
fn carriage_returns_alone_and_spelled_out_colours_read_like_a_clean_log() {
    let log = format!("test session starts\n{}", "a.py::test_b PASSED [ 50%]\n".repeat(9));
    assert_eq!(digest(&log.replace('\n', "\r")), log);
    assert_eq!(digest("^[[31merror^[[0m: no disk\n"), "error: no disk\n");
}

#[test]
fn clipped_lines_are_counted_on_the_first_line() {
    let log: String = (0..15).map(|n| format!("error: {} {n}\n", "word ".repeat(400))).collect();
    shows(select(&log, None, None, Some("1-15"), None).lines().next().unwrap(), "15 of 15 lines, 15 clipped");
}

proptest! {
    #![proptest_config(crate::testing::seeded(96))]

    #[test]
    fn every_view_fits_by_itself_and_numbers_its_lines_rightly(
        lines in prop::collection::vec("(error: |FAILED |  at a\\(|```|12:00:01 |\\{\"msg\":\"|INFO |[a-c한\" \t}0-9]{1,90}){0,6}", 0..150),
        bytes in 500..3000_usize,
        kind in 0..4_usize,
    ) {
        let log: String = lines.iter().map(|line| format!("{line}\n")).collect();
        let request = Request {
            queries: if kind == 1 { vec!["error".into(), "한".into()] } else { Vec::new() },
            filter: Filter::new((kind == 2).then_some("한"), None, None).unwrap(),
            tail: (kind == 3).then_some(40),
..Request::default()
        };
        let budget = Budget::of(bytes);
        let answer = answer(&log, &request, budget);
        let (text, json) = (answer.text(budget), answer.json(budget));
        prop_assert!(text.len() <= bytes, "{}", text);
        prop_assert!(kind != 0 || log.is_empty() || text.len() <= log.len());
        prop_assert!(budget::json_size(&json) <= bytes, "{}", json);
        for block in json["blocks"].as_array().unwrap() {
            let originals = &lines[block["start"].as_u64().unwrap() as usize - 1..];
            for (shown, original) in block["text"].as_str().unwrap().split('\n').zip(originals) {
                let shown = shown.split(" [1 of ").next().unwrap();
                prop_assert!(shown.split('…').all(|part| original.contains(part)), "{} / {}", shown, original);
            }
        }
    }
}

#[test]
fn a_fold_hides_no_status_after_a_comma_and_no_extreme_number() {
    let log = |line: &dyn Fn(usize) -> String| digest(&(1..=900).map(|n| line(n) + "\n").collect::<String>());
    shows(&log(&|n| format!("{n},{}", if n == 200 { 500 } else { 200 })), "200,500");
    shows(&log(&|n| format!("replica lag {}", if n == 300 { 900 } else { n * n % 83 })), "lag 900");
    shows(&log(&|n| format!("step {n} loss {}.{n}", if n == 400 { 9999 } else { 0 })), "loss 9999.400");
}

#[test]
fn an_answer_says_when_masks_may_have_decided_it() {
    let (scrubber, [earlier, later]) =
        (Scrubber::default(), ["password=abc123xyz\n", "password=def456uvw\n"]);
    shows(&select(earlier, Some("abc123"), None, None, None), "masked before the search");
    shows(&query(earlier, &["abc123xyz"]), "masked before the search");
    assert!(!select("plain\n", Some("abc123"), None, None, None).contains("masked"));
    let reading =
        Reading::since(&Text(later, &scrubber), &Text(earlier, &scrubber), "a", &Origin::default()).unwrap();
    shows(
        &LogAnswer { name: "b".into(), reference: None, reading }.text(Budget::PROBE),
        "a change in one is not seen",
    );
}

#[test]
fn a_level_s_letter_outranks_a_word_that_every_message_has() {
    let log =
        ["I", "I", "E", "I"].map(|level| format!("03-17 16:13:38.811 1702 2395 {level} Tag: boom error\n"));
    shows(&select(&log.concat(), None, Some("error"), None, None), "1 match");
}

#[test]
fn a_level_is_not_taken_from_a_word_that_every_message_has() {
    let layouts: [&dyn Fn(bool) -> String; 3] = [
        &|is_bad| format!("{}: App.Db[0]\n      no error", if is_bad { "fail" } else { "info" }),
        &|is_bad| {
            format!(
                "2026-03-01 10:00:00 UTC [7] {}:  select error from jobs",
                if is_bad { "ERROR" } else { "LOG" }
            )
        },
        &|is_bad| format!(r#"{{"level": {}, "msg": "no error"}}"#, if is_bad { 50 } else { 30 }),
    ];
    for layout in layouts {
        let log: String = (0..400).map(|n| layout(n == 150) + "\n").collect();
        let text = select(&log, None, Some("error"), None, None);
        shows(&text, layout(true).lines().next().unwrap());
        assert!(!text.contains(layout(false).lines().next().unwrap()), "{text}");
    }
}

#[test]
fn a_value_far_from_the_others_is_not_folded_away() {
    let log = |value: &dyn Fn(usize) -> String| -> String {
        (0..400).map(|n| format!("2026-03-01T10:00:00Z INFO backup {}\n", value(n))).collect()
    };
    shows(
        &digest(&log(&|n| format!("wrote {} bytes", if n == 150 { 0 } else { 4000 + n * 7 }))),
        "wrote 0 bytes",
    );
    for (odd, is_shown) in [("30000ms", true), ("30.5s", true), ("1200ms", false)] {
        let text =
            digest(&log(&|n| if n == 150 { format!("took {odd}") } else { format!("took {}ms", 5 + n) }));
        assert_eq!(text.contains(odd), is_shown, "{text}");
    }
}

#[test]
fn a_flood_of_errors_is_shown_from_its_start() {
    let word = |n: usize| ["tax", "cart", "price", "stock", "order", "user", "rate"][n % 7];
    let flood: String = (0..300)
        .map(|n| format!("error: {} has no {} of {}\n", word(n), word(n / 7), word(n / 49)))
        .collect();
    let earlier = "error: an earlier check\n\n".repeat(10);
    let log = format!(
        "##[group]Run check\n{earlier}{}{flood}##[error]Process completed with exit code 1.\n",
        noise(50)
    );
    shows(&digest(&log), &flood.lines().take(5).collect::<Vec<_>>().join("\n"));
}

#[test]
fn a_log_that_is_printed_after_the_failed_step_is_read() {
    let failed = format!("##[group]Run make\n{}##[error]Process completed with exit code 2.\n", noise(400));
    let report = "valid/null\nexpected: null\nactual: nil\n";
    shows(
        &digest(&format!("{failed}##[group]Run cat test.log\n{report}Post job cleanup.\n{}", noise(400))),
        report,
    );
}
