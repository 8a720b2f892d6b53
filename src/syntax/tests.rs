use std::fmt::Write;
use std::path::Path;

use proptest::prelude::*;

use super::languages::LANGUAGES;
use super::*;
use crate::text::budget::Budget;

/// The name and text of each file in `fixtures/languages/`.
pub fn samples() -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/languages");
    let read = |entry: std::fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), std::fs::read_to_string(entry.path()).unwrap())
    };
    let mut samples: Vec<_> = folder.read_dir().unwrap().flatten().map(read).collect();
    samples.sort();
    samples
}

fn sample(name: &str) -> Outline {
    Outline::parse(name, &samples().into_iter().find(|sample| sample.0 == name).unwrap().1)
}

fn describe(outline: &Outline) -> String {
    outline.symbols.iter().fold(String::new(), |mut text, symbol| {
        let Symbol { lines, kind, signature, .. } = symbol;
        let mark = if symbol.is_prototype { " (prototype)" } else { "" };
        writeln!(text, "{lines} {kind} {}{mark} | {signature}", symbol.qualified_name()).unwrap();
        text
    })
}

#[track_caller]
fn check_blocks(path: &str, source: &str, expected: &[(u32, &str)]) {
    let outline = Outline::parse(path, source);
    for (line, lines) in expected {
        assert_eq!(outline.block_at(*line).lines.to_string(), *lines, "line {line} of {path}");
    }
}

#[test]
fn every_language_has_a_sample_and_its_outline() {
    let mut seen = vec!["text"];
    for (name, source) in samples() {
        let language = Language::of(&name, &source).map_or("unknown", |language| language.name);
        insta::assert_snapshot!(language, describe(&Outline::parse(&name, &source)), &name);
        seen.push(language);
    }
    for language in LANGUAGES {
        assert!(seen.contains(&language.name), "{} has no sample", language.name);
    }
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    for (name, source) in samples() {
        let saved = format!("\u{feff}{}", source.trim_end().replace('\n', "\r\n"));
        assert_eq!(
            describe(&Outline::parse(&name, &saved)),
            describe(&Outline::parse(&name, &source)),
            "{name}"
        );
    }
}

#[test]
fn a_language_is_told_by_name_then_by_text() {
    for (path, source, name) in [
        ("docker/Dockerfile.dev", "", "dockerfile"),
        ("dockerfile.go", "", "go"),
        ("bin/deploy", "#!/usr/bin/env python3\n", "python"),
        ("shelf.h", "/* one\nclass of things */\nint f(void);\n", "c"),
        ("shelf.h", "namespace library {\n}\n", "cpp"),
    ] {
        assert_eq!(Language::of(path, source).unwrap().name, name);
    }
}

#[test]
fn a_block_has_its_comments_and_attributes_but_no_neighbour() {
    let outline = sample("sample.rs");
    let block = outline.block_at(33);
    assert_eq!((block.lines.to_string(), block.header.to_string()), ("27-35".into(), "29-32".into()));
    assert_eq!(outline.block_at(15).symbol.unwrap().name, "State");
    check_blocks(
        "a.py",
        "x = 1  # of x\ndef f():\n    pass\n\n# loose\n\ndef g():\n    pass\n",
        &[(3, "2-3"), (8, "7-8")],
    );
}

#[test]
fn only_the_name_is_a_definition() {
    let outline = Outline::parse("a.py", "def lend(shelf=lend_all):\n    lend()\n");
    assert!(outline.definition_at(1, 4..8).is_some());
    assert!(outline.definition_at(1, 15..19).is_none());
    assert!(outline.definition_at(2, 4..8).is_none());
    assert!(looks_like_definition("func (s *Shelf) Lend() {", 16..20));
    assert!(looks_like_definition("static struct loan *lend(int a)", 20..24));
    assert!(!looks_like_definition("    return lend(a)", 11..15));
}

#[test]
fn other_files_are_clamped_by_indentation_and_braces() {
    check_blocks("a.yml", "a:\n  b: 1\n  c:\n    - 2\nd:\n  e: 3\n", &[(4, "1-4"), (5, "5-6")]);
    check_blocks(
        "a.css",
        "a {\n  top: 0;\n}\n/* wide */\nb {\nleft: 0;\n}\n",
        &[(2, "1-3"), (4, "4-7"), (6, "4-7")],
    );
    check_blocks("a.lua", "function f()\n  g()\nend\nfunction g()\nend\n", &[(2, "1-3"), (5, "4-5")]);
    check_blocks("a.txt", "one\n\ntwo\nthree\n\nfour\n", &[(3, "3-4"), (99, "99")]);
}

#[test]
fn a_parse_error_costs_no_neighbour() {
    let c = "int a(void)\n{\n#if X\n\tif (x) {\n#else\n\tif (y) {\n#endif\n\t}\nout:\n\treturn 0;\n}\n\nint b(void)\n{\n\treturn 1;\n}\n";
    check_blocks("a.c", c, &[(10, "1-11"), (15, "13-16")]);
    check_blocks("a.rs", "fn a() {\n    if x {\n}\n\nfn b() {\n    y();\n}\n", &[(2, "1-3"), (6, "5-7")]);
    check_blocks("a.py", "def a():\n    x = (\n\ndef b():\n    pass\n", &[(2, "1-2"), (5, "4-5")]);
}

#[test]
fn anchors_name_symbols_and_headings() {
    let lines = |file: &str, anchor: &str| -> Vec<String> {
        sample(file).find(anchor).unwrap().iter().map(|symbol| symbol.lines.to_string()).collect()
    };
    assert_eq!(lines("sample.rs", "lend"), ["21", "27-35"]);
    assert_eq!(lines("sample.rs", "Shelf::lend"), ["27-35"]);
    assert_eq!(lines("sample.go", "Shelf.Lend"), ["28-33"]);
    assert_eq!(lines("sample.go", "(*Shelf).Lend"), ["28-33"]);
    assert_eq!(lines("sample.md", "limits--fines"), ["15-17"]);
    assert_eq!(lines("sample.md", "lending"), ["9-17"]);
    let error = sample("sample.rs").find("Laon").unwrap_err();
    assert!(error.to_string().contains("nearest symbols: Loan"), "{error}");
}

#[test]
fn a_tight_skeleton_keeps_types_and_functions() {
    let outline = sample("sample.py");
    let whole = outline.toc(Budget::UNLIMITED);
    assert_eq!(whole.shown, whole.total);
    assert_eq!(outline.toc(Budget::of(60)).text, "9-28 class Shelf(Base)\n 16-18 def free(self) -> int\n");
}

#[test]
fn deep_nesting_and_minified_text_are_bounded() {
    let nested = "function f() {\n".repeat(2000) + &"}\n".repeat(2000);
    assert_eq!(Outline::parse("a.js", &nested).symbols.len(), MAX_DEPTH);
    assert!(Outline::parse("a.js", &"function f(){};".repeat(9000)).symbols.is_empty());
}

#[test]
fn a_long_text_after_ruby_s_shift_is_no_heredoc() {
    for (opening, closing) in [("<<\"", "\""), ("<<~'", "'"), ("<<-", ""), ("<<<`", "`")] {
        let source = format!("def a\n  x = {opening}{}{closing}\nend\n\ndef b\nend\n", "y".repeat(300));
        assert!(Outline::parse("a.rb", &source).symbols.iter().any(|symbol| symbol.name == "b"), "{opening}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(200))]

    #[test]
    fn damaged_files_give_sound_ranges(
        (name, source) in prop::sample::select(samples()),
        cut in any::<(prop::sample::Index, u8)>(),
        noise in "[{}()\"'#/*<>\n\t aé한]{0,8}",
    ) {
        let start = cut.0.index(source.len());
        let rest = source.get(start + usize::from(cut.1 % 40)..).unwrap_or_default();
        let source = format!("{}{noise}{rest}", &source[..start]);
        let outline = Outline::parse(&name, &source);
        let last = source.lines().count() as u32;
        for symbol in &outline.symbols {
            prop_assert!(symbol.lines.start >= 1 && symbol.lines.end <= last, "{symbol:?}");
        }
        for line in 1..=last {
            prop_assert!(outline.block_at(line).lines.contains(line));
        }
    }
}
