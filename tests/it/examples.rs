//! Every `console` block of the manual runs in a copy of `fixtures/`, and prints what it shows.
//! In an expected line `…` stands for any text, and alone on a line for any lines.

use std::path::{Path, PathBuf};

use crate::sandbox::{Run, Sandbox, fixture};
use crate::server::{Server, reply};

/// How far down a page its first example may start.
const OPENING_LINES: usize = 12;

/// The pages that do not open with an example that runs here.
const WITHOUT_OPENING_EXAMPLE: [&str; 7] = [
    // Reference, with no task of its own.
    "architecture.md",
    "benchmarks.md",
    "commands.md",
    "systems.md",
    "usage-counting.md",
    // Its task downloads a model, which `.ci/embeddings` tests.
    "embeddings.md",
    // Its task needs an editor, which `.ci/vscode` tests.
    "vscode.md",
];

fn pages() -> Vec<PathBuf> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = repository.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain(["README.md", "CONTRIBUTING.md"].map(|name| repository.join(name)));
    pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")).collect()
}

fn line_matches(expected: &str, actual: &str) -> bool {
    match expected.split_once('…') {
        None => expected.trim_end() == actual.trim_end(),
        Some((start, rest)) => actual.strip_prefix(start).is_some_and(|actual| {
            (0..=actual.len())
                .any(|skipped| actual.get(skipped..).is_some_and(|actual| line_matches(rest, actual)))
        }),
    }
}

fn lines_match(expected: &[&str], actual: &[&str]) -> bool {
    match (expected, actual) {
        (["…", rest @ ..], _) => (0..=actual.len()).any(|skipped| lines_match(rest, &actual[skipped..])),
        ([first, rest @ ..], [line, others @ ..]) => line_matches(first, line) && lines_match(rest, others),
        _ => expected.is_empty() && actual.is_empty(),
    }
}

/// A project with a copy of `fixtures/`, and a home with one conversation for `cctx usage`.
fn example_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    Run::of(sandbox.command("cp").arg("-R").arg(fixture("")).arg("fixtures")).exits(0);
    let conversation = std::fs::read(fixture("examples/conversation.jsonl")).unwrap();
    sandbox.write(sandbox.home.join(".claude/projects/shop/example.jsonl"), conversation);
    sandbox
}

/// Both streams of `command`. The stand-in for `claude` is first on `PATH`, so no example starts the real one.
fn output_of(command: &str, sandbox: &Sandbox, api: &Server) -> String {
    let script = format!("exec 2>&1; PATH=\"$PWD/fixtures/examples/bin:$PATH\"; {command}");
    Run::of(sandbox.command("bash").env("API", api.url("")).args(["-c", &script])).stdout
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn examples_print_what_they_show() {
    let (mut examples, mut wrong) = (0, String::new());
    let orders = std::fs::read(fixture("probes/orders.json")).unwrap();
    let api = Server::start(move |_| reply(200, &["Content-Type: application/json"], &orders));
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let sandbox = example_sandbox();
        for block in text.split("```console").skip(1).map(|rest| rest.split("\n```").next().unwrap()) {
            for example in block.split("\n$ ").skip(1) {
                let (command, expected) = example.split_once('\n').unwrap_or((example, ""));
                let printed = output_of(command, &sandbox, &api);
                if !lines_match(&expected.lines().collect::<Vec<_>>(), &printed.lines().collect::<Vec<_>>()) {
                    wrong += &format!("{}: `{command}` printed:\n{printed}\n", page.display());
                }
                examples += 1;
            }
        }
        sandbox.cctx(&["daemon", "stop"]);
    }
    assert!(wrong.is_empty() && examples > 5, "{examples} examples\n{wrong}");
}

#[test]
fn every_manual_page_opens_with_an_example() {
    for page in pages().into_iter().filter(|page| page.parent().unwrap().ends_with("docs")) {
        let text = std::fs::read_to_string(&page).unwrap();
        let name = page.file_name().unwrap().to_str().unwrap();
        let has_example = text.lines().take(OPENING_LINES).any(|line| line == "```console");
        assert!(
            has_example || WITHOUT_OPENING_EXAMPLE.contains(&name),
            "{name} has no `console` block in its first {OPENING_LINES} lines"
        );
    }
}

#[test]
fn links_between_pages_lead_somewhere() {
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.is_empty() && !target.contains("://")) {
            assert!(page.parent().unwrap().join(target).exists(), "{} links to {target}", page.display());
        }
    }
}
