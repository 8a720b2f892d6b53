//! Calls as models really write them: with grep's flags, and with the arguments of their clients' own tools.

use serde_json::json;

use crate::mcp::Session;
use crate::sandbox::Sandbox;

const SHELF: &str = "\
class Shelf:
    def lend(self, title):
        return title

    def lender(self):
        return self.lend('a')


class Desk:
    def lend(self):
        return 0
";

fn library() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("src/shelf.py", SHELF);
    sandbox.write("web/app.js", "lend();\n--verbose\n");
    sandbox
}

#[test]
fn grep_takes_greps_flags() {
    let sandbox = library();
    for (line, expected) in [
        ("grep -rnI lender .", "1 match in 1 file\nsrc/shelf.py\n5:    def lender(self):\n"),
        ("grep -rl lend", "5 matches in 2 files\nsrc/shelf.py\nweb/app.js\n"),
        ("grep -wc lend src", "3 matches in 1 file\nsrc/shelf.py:3\n"),
        ("grep -Ec 'Shelf|Desk'", "2 matches in 1 file\nsrc/shelf.py:2\n"),
        ("grep -c -e 'lend()' -e --verbose web", "2 matches in 1 file\nweb/app.js:2\n"),
        ("grep -l lend --include='*.js'", "1 match in 1 file\nweb/app.js\n"),
        ("grep -l lend --exclude-dir src", "1 match in 1 file\nweb/app.js\n"),
        ("grep -l lend -t py", "4 matches in 1 file\nsrc/shelf.py\n"),
        ("grep -l lend 'w*/*.js'", "1 match in 1 file\nweb/app.js\n"),
        (
            "grep -A1 class",
            "2 matches in 1 file\nsrc/shelf.py\n1:class Shelf:\n2-    def lend(self, title):\n--\n9:class Desk:\n10-    def lend(self):\n",
        ),
        ("grep -B 1 verbose", "1 match in 1 file\nweb/app.js\n1-lend();\n2:--verbose\n"),
    ] {
        assert_eq!(sandbox.local_line(line).exits(0).stdout, expected, "{line}");
    }
    let found = &sandbox.local_line("grep -C1 'return title' --json").json()["matches"][0];
    assert_eq!((&found["before"], &found["after"]), (&json!(["    def lend(self, title):"]), &json!([""])));
    sandbox.local_line("grep lend -t pyton").fails_with("python");
}

#[test]
fn context_lines_that_cannot_fit_are_cut_and_the_match_stays() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", format!("needle\n{}", "some hay here\n".repeat(2000)));
    sandbox
        .local_line("grep needle -A 5000")
        .shows("context cut to ")
        .shows("1:needle\n2-some hay")
        .hides("[cut");
}

#[test]
fn a_literal_that_finds_nothing_shows_what_the_regex_finds() {
    let sandbox = library();
    for line in ["grep 'Shelf|Desk'", r"grep 'Shelf\|Desk'", "context 'Shelf|Desk'"] {
        sandbox
            .local_line(line)
            .exits(1)
            .shows("no match as literal text; with --regex: 2 matches")
            .shows("9:class Desk:");
    }
    let answer = sandbox.local_line("grep 'Shelf|Desk' --json").exits(1).json();
    assert_eq!(
        (&answer["total"], &answer["matches"], &answer["as_regex"]["total"]),
        (&json!(0), &json!([]), &json!(2))
    );
    for line in ["grep -F 'Shelf|Desk'", "grep 'x || y'", "grep '(|'"] {
        sandbox.local_line(line).exits(1).shows("no match in 2 files");
    }
}

#[test]
fn context_finds_a_method_by_its_type() {
    let sandbox = library();
    for name in ["Desk.lend", "Desk::lend", "Desk.lend()"] {
        let found = sandbox.local_line(&format!("context '{name}'")).exits(0).shows("1 definition");
        found
            .shows("10:    def lend(self):\n11\t        return 0")
            .shows("only `lend` are not counted")
            .hides("title");
    }
    sandbox.local_line("context Desk.lender").exits(1);
    sandbox.local_line("graph callers Shelf.lend").exits(0).shows("Shelf.lender");
}

#[test]
fn mcp_takes_the_spellings_of_the_clients_own_tools() {
    let sandbox = library();
    let mut session = Session::open(&sandbox, &["mcp", "--backend", "local"]);
    let absolute = sandbox.project.join("src/shelf.py");
    for (tool, arguments, command) in [
        ("code_read", json!({ "file_path": absolute, "offset": 2, "limit": 2 }), "read src/shelf.py:2-3"),
        ("code_read", json!({ "filePath": "src/shelf.py", "offset": 0, "limit": 1 }), "read src/shelf.py:1"),
        ("code_read", json!({ "path": "src/shelf.py", "symbol": "Desk" }), "read src/shelf.py#Desk"),
        ("code_read", json!({ "paths": ["web/app.js", "src/shelf.py:1"] }), "read web/app.js src/shelf.py:1"),
        ("code_read", json!({ "paths": ["*.js"] }), "read web/app.js"),
        ("code_files", json!({ "paths": ["web/*.js"] }), "files *.js"),
        ("code_graph", json!({ "symbol": "lender", "file_path": "src/shelf.py" }), "graph callers lender"),
        ("code_context", json!({ "symbol": "lender" }), "context lender"),
        ("code_search", json!({ "q": "lender" }), "search lender"),
        ("code_graph", json!({ "symbol": "Shelf.lend" }), "graph callers Shelf.lend"),
        ("code_files", json!({ "pattern": "*.js", "path": "web" }), "files *.js"),
        ("code_grep", json!({ "pattern": "lend", "paths": ["**/*.{js,ts}"] }), "grep lend web"),
        (
            "code_grep",
            json!({ "pattern": "DESK", "-i": true, "-n": true, "-A": 1, "output_mode": "content" }),
            "grep Desk -A1",
        ),
    ] {
        assert_eq!(
            session.call(tool, arguments.clone()).unwrap(),
            sandbox.local_line(command).stdout,
            "{arguments}"
        );
    }
}
