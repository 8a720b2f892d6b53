use proptest::prelude::*;

use super::*;

const EXAMPLE: &str = "```js\nconst client = connect({ retries: 3, timeout: 1000 });\nclient.on('error', report);\nclient.on('close', reopen);\nawait client.send(message, { priority: 'high' });\n```\n";

/// The standing text after its first line, the marker.
fn standing(source: &str) -> String {
    let text = compile(source, "G.md", Options::default()).unwrap().text;
    text.split_once('\n').unwrap().1.trim_start().to_owned()
}

#[test]
fn rules_stand_and_examples_become_a_pointer() {
    let source = format!(
        "## Client\n\nNever share sockets between threads. A wrapper hides the protocol from callers.\n\n{EXAMPLE}\n## Style\n\n- Tabs\n"
    );
    let expected = "## Client (examples: `cctx read G.md#client`)\nNever share sockets between threads.\n## Style\nTabs\n";
    assert_eq!(standing(&source), expected);
}

#[test]
fn a_rule_keeps_its_lead_in_its_subject_and_its_exception() {
    for kept in [
        "In `vendor/`:\n- Never edit files\n",
        "Never do any of these:\n- Force pushes\n- Direct deploys\n",
        "Generated code lives in `gen/`. Do not edit it.\n",
        "Use tabs for all files. Makefiles are different, however odd that seems, so never touch them.\n",
        "Indent with spaces everywhere. Except in Makefiles.\n",
    ] {
        let text = standing(&format!("## A\n\n{kept}\n## B\n\n{EXAMPLE}"));
        assert!(text.contains(kept), "{text}");
    }
}

#[test]
fn a_rule_keeps_the_paragraph_or_the_summary_that_it_leans_on() {
    stands_with("The tables in `legacy/` are shared with billing.\n\nNever alter them.", &["legacy/"]);
    stands_with(
        "<details><summary>On macOS</summary>\n\nAlways pass `--fast`.\n\n</details>",
        &["macOS", "</details>"],
    );
}

#[track_caller]
fn stands_with(section: &str, expected: &[&str]) {
    let story =
        "The service began as a prototype for one warehouse and grew with every customer that joined.";
    let source = format!("## A\n\n{}\n\n## B\n\n{EXAMPLE}", section.replace("STORY", story));
    let text = standing(&source);
    assert!(expected.iter().all(|part| text.contains(part)) && !text.contains("Further rules"), "{text}");
}

#[test]
fn a_scope_stays_however_it_is_written() {
    for scoped in [
        "**In the `cli` package:**\nNever print to the screen.",
        "**In the `cli` package:**\nSTORY Never print to the screen.",
        "**In the `cli` package:** STORY\n\nNever print to the screen.",
        "**In the `cli` package:**\n\nSTORY\n\n- Never print to the screen.",
        "- **In the `cli` package:**\n  Never print to the screen.",
        "In the `cli` package:\n\nSTORY\n\nNever print to the screen.",
        "STORY In the `cli` package:\nnever print to the screen.",
        "This section applies to the `cli` package.\n\nSTORY\n\n### Output\n\nNever print to the screen.",
        "The `cli` package is special. STORY Never print to the screen.",
    ] {
        stands_with(scoped, &["`cli` package", "ever print to screen"]);
    }
}

#[test]
fn a_lead_in_keeps_its_code_or_shows_the_gap() {
    let code = "a --one\nb --two\nc --three\nd --four\ne --five\n";
    stands_with(&format!("STORY Use the git CLI instead:\n\n```\n{code}```"), &["instead:", code]);
    stands_with(&format!("Release a version:\n\n```sh\n{code}```"), &[code]);
    stands_with(&format!("Use the builder for clients:\n\n{EXAMPLE}"), &["for clients: …\n"]);
    stands_with(&format!("- Extend the base with this:\n```json\n{code}```\n- STORY"), &[code]);
    stands_with(&format!("Use this:\n\n```\n{}```", code.repeat(9)), &["Use this: …\n"]);
}

#[test]
fn a_list_stays_whole_or_shows_the_gap() {
    let facts = "- STORY\n- Dates are UTC\n- Never round twice\n- Sums are exact\n- Rates come from banks";
    let all = ["Dates are UTC", "Never round twice", "Sums are exact", "Rates come from banks"];
    stands_with(&format!("Five things hold for money:\n\n{facts}"), &all);
    stands_with(&facts.replace("- ", "1. "), &all);
    stands_with(&format!("1) Never forget these:\n{facts}\n\n2) Ship it"), &all);
    stands_with(facts, &["…\nNever round twice"]);
    stands_with("|Job|Note|\n|-|-|\n|a|Never run it twice|\n|b|STORY|", &["twice|\n|…|"]);
}

#[test]
fn what_a_rule_asks_for_is_not_cut() {
    let rule = "Always audit each handler for consistency, readability, and testability.";
    stands_with(rule, &["for consistency, readability and testability"]);
    stands_with("Refactor to improve readability.", &["to improve readability"]);
}

#[test]
fn the_check_restores_what_the_compiler_misses() {
    let source = format!("## A\n\n[Never push on a Friday](friday.md)\n\n{EXAMPLE}");
    let compiled = compile(&source, "G.md", Options::default()).unwrap();
    assert!(compiled.restored == 1 && compiled.text.contains("Never push on a Friday"), "{compiled:?}");
}

#[test]
fn many_pointers_become_one_line_and_a_mark_each() {
    let text = standing(&["A", "B", "C", "D"].map(|title| format!("## {title}\n\n{EXAMPLE}\n")).concat());
    assert!(text.ends_with("as in `cctx read G.md#a`\n## A …\n## B …\n## C …\n## D …\n"), "{text}");
}

#[test]
fn a_repeat_is_merged_and_its_scope_is_named() {
    let source =
        "## Git\n\n- Never commit secrets.\n- never commit **secrets**\n\n## CI\n\n- Never commit secrets\n";
    assert_eq!(standing(source), "## Git\nNever commit secrets. (also under CI)\n");
    let stretches = compile(source, "G.md", Options::default()).unwrap().stretches;
    let merged: Vec<usize> = stretches.iter().filter(|s| s.fate == Fate::Merged).map(|s| s.start).collect();
    assert_eq!(merged, [4, 8]);
}

#[test]
fn commands_imports_front_matter_and_kept_text_stand() {
    let source = format!(
        "---\npaths: [src]\n---\n## Build\n\n```sh\nmake all\n```\n\nSee @docs/more.md\n\n<!-- keep -->\nThe sky is blue.\n<!-- /keep -->\n\n{EXAMPLE}"
    );
    let text = compile(&source, "G.md", Options::default()).unwrap().text;
    assert!(text.starts_with("---\npaths: [src]\n---\n"), "{text}");
    for kept in ["```sh\nmake all\n```", "@docs/more.md", "The sky is blue."] {
        assert!(text.contains(kept), "{text}");
    }
}

#[test]
fn whatever_a_client_imports_stands() {
    stands_with("STORY\n\nThe targets of this project are in @Makefile\n\nSTORY", &["@Makefile"]);
}

#[test]
fn korean_rules_and_all_prose_of_other_languages_stand() {
    let korean = standing(&format!("## 배포\n\n금요일에는 배포하지 않는다.\n\n{EXAMPLE}"));
    assert!(korean.contains("금요일에는 배포하지 않는다.") && korean.contains("G.md#배포"), "{korean}");
    assert!(standing(&format!("## Regeln\n\nDie Tests nie löschen.\n\n{EXAMPLE}")).contains("nie löschen"));
}

#[test]
fn a_limit_is_filled_by_priority_and_the_stated_need_is_enough() {
    let source = format!(
        "## Test\n\nNever skip tests.\n\n```sh\ncargo test --workspace --all-features\n```\n\n## Tips\n\nConsider smaller fixtures.\n\n{EXAMPLE}"
    );
    let within = |limit| compile(&source, "G.md", Options { max_tokens: Some(limit), ..Options::default() });
    assert!(within(500).unwrap().text.contains("Consider") && !standing(&source).contains("Consider"));
    let message = within(5).unwrap_err().message;
    let needed: usize = message.split(' ').find_map(|word| word.parse().ok()).unwrap();
    let tight = within(needed).unwrap();
    assert!(tight.text.contains("Never skip tests") && tokens::count(&tight.text) <= needed);
    assert_eq!(tight.commands_left_out, 1);
    assert!(within(needed - 1).is_err());
}

proptest! {
    #![proptest_config(crate::testing::seeded(96))]

    #[test]
    fn every_line_is_accounted_for_once(
        source in "(# |## a\n|\n|\n\n|- |  - |1\\. |> |never |the use |:|\\*\\*|`|```\n|\\|a\\|\n\\|-\\|\n|<keep>|</keep>|<x>|\\[a\\]: b\n|---\n|한){0,30}"
    ) {
        let stretches = compile(&source, "G.md", Options::default()).unwrap().stretches;
        let lines: Vec<usize> = stretches.iter().flat_map(|stretch| stretch.start..=stretch.end).collect();
        prop_assert_eq!(lines, (1..=source.lines().count()).collect::<Vec<_>>());
    }
}
