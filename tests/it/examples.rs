//! Every `console` block of the manual runs in a copy of `fixtures/`, and prints what it shows.
//! In an expected line `…` stands for any text, and alone on a line for any lines.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::sandbox::{Run, Sandbox, fixture};
use crate::server::{Server, reply};

/// How far down a page its first example may start.
const OPENING_LINES: usize = 12;

/// Follows `console` where a block downloads a model. `.ci/embeddings` runs those.
const DOWNLOADS: &str = " download";
/// What a download needs of the environment.
const NETWORK_VARIABLES: [&str; 5] =
    ["SSL_CERT_FILE", "SSL_CERT_DIR", "HTTPS_PROXY", "https_proxy", "HF_ENDPOINT"];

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

/// Runs each command of a page's chosen blocks, and fails unless both its streams are as shown. Gives their number.
fn check_blocks(page: &Path, is_chosen: impl Fn(&str) -> bool, shell: impl Fn() -> Command) -> usize {
    let text = std::fs::read_to_string(page).unwrap();
    let blocks = text.split("```console").skip(1).map(|rest| rest.split("\n```").next().unwrap());
    let examples: Vec<&str> =
        blocks.filter(|block| is_chosen(block)).flat_map(|block| block.split("\n$ ").skip(1)).collect();
    for example in &examples {
        let (command, expected) = example.split_once('\n').unwrap_or((example, ""));
        // The stand-in for `claude` is first on `PATH`, so no example starts the real one.
        let script = format!("exec 2>&1; PATH=\"$PWD/fixtures/examples/bin:$PATH\"; {command}");
        let printed = Run::of(shell().args(["-c", &script])).stdout;
        assert!(
            lines_match(&expected.lines().collect::<Vec<_>>(), &printed.lines().collect::<Vec<_>>()),
            "{}: `{command}` printed:\n{printed}",
            page.display()
        );
    }
    examples.len()
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn examples_print_what_they_show() {
    let orders = std::fs::read(fixture("probes/orders.json")).unwrap();
    let api = Server::start(move |_| reply(200, &["Content-Type: application/json"], &orders));
    let mut examples = 0;
    for page in pages() {
        let sandbox = example_sandbox();
        examples += check_blocks(
            &page,
            |block| !block.starts_with(DOWNLOADS),
            || {
                let mut shell = sandbox.command("bash");
                shell.env("API", api.url(""));
                shell
            },
        );
        sandbox.cctx(&["daemon", "stop"]);
    }
    assert!(examples >= pages().len(), "only {examples} examples ran");
}

#[test]
#[ignore = "downloads a model"]
fn examples_with_a_real_model_print_what_they_show() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.py", "def charge_card(amount):\n    bank.debit(amount)\n");
    sandbox.write("files.py", "def erase_folder(path):\n    rmtree(path)\n");
    let shell = || {
        let mut shell = sandbox.command("bash");
        shell.envs(NETWORK_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        shell
    };
    let examples: usize =
        pages().iter().map(|page| check_blocks(page, |block| block.starts_with(DOWNLOADS), shell)).sum();
    sandbox.cctx(&["daemon", "stop"]);
    assert!(examples > 0);
}

#[test]
fn every_manual_page_opens_with_an_example() {
    for page in pages().into_iter().filter(|page| page.parent().unwrap().ends_with("docs")) {
        let text = std::fs::read_to_string(&page).unwrap();
        let has_example = text.lines().take(OPENING_LINES).any(|line| line.starts_with("```console"));
        assert!(has_example, "{} has no `console` block in its first {OPENING_LINES} lines", page.display());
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
