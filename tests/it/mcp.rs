//! The MCP server, spoken to line by line. `tests/mcp_sdk.py` does the same with the official client.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::sandbox::{CCTX, Sandbox};

pub struct Session {
    server: Child,
    replies: Lines<BufReader<ChildStdout>>,
    /// What `roots/list` is answered with.
    roots: Value,
}

impl Session {
    fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        let mut server =
            sandbox.command(CCTX).args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { replies: BufReader::new(server.stdout.take().unwrap()).lines(), server, roots: json!([]) }
    }

    pub fn open(sandbox: &Sandbox, args: &[&str]) -> Self {
        let mut session = Self::start(sandbox, args);
        session.initialize("2025-11-25");
        session
    }

    fn initialize(&mut self, version: &str) -> Value {
        let client = json!({ "protocolVersion": version, "capabilities": { "roots": {} }, "clientInfo": { "name": "test", "version": "1" } });
        let reply = self.request("initialize", client);
        self.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        reply["result"].clone()
    }

    fn send(&mut self, message: impl std::fmt::Display) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params }));
        loop {
            let message: Value = serde_json::from_str(&self.replies.next().unwrap().unwrap()).unwrap();
            if message["method"] != "roots/list" {
                assert_eq!(message["id"], method);
                return message;
            }
            self.send(json!({ "jsonrpc": "2.0", "id": message["id"], "result": { "roots": self.roots } }));
        }
    }

    /// The text of a tool's result, or of its error.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let result =
            self.request("tools/call", json!({ "name": tool, "arguments": arguments }))["result"].clone();
        assert!(result.get("structuredContent").is_none());
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    fn grep_in(&mut self, root: &Path) -> Result<String, String> {
        self.call("code_grep", json!({ "pattern": "needle", "root": root }))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let status = self.server.wait().unwrap();
        assert!(status.success() || std::thread::panicking());
    }
}

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("src/a.py", "def needle():\n    return 1\n");
    sandbox
}

#[test]
fn unknown_methods_are_answered_before_initialize() {
    let sandbox = project();
    let mut session = Session::start(&sandbox, &["shared-mcp"]);
    session.send("not json");
    for method in ["server/discover", "no/such"] {
        let meta = json!({ "_meta": { "io.modelcontextprotocol/protocolVersion": "2026-07-28" } });
        assert_eq!(
            session.request(method, if method == "no/such" { json!({}) } else { meta })["error"]["code"],
            -32601
        );
    }
    let server = session.initialize("2025-06-18");
    assert_eq!(
        (&server["protocolVersion"], &server["serverInfo"]["name"]),
        (&json!("2025-06-18"), &json!("code-context"))
    );
    assert!(server["instructions"].as_str().unwrap().contains("code_context"));
}

#[test]
fn schemas_are_flat_read_only_and_small() {
    let sandbox = project();
    let mut session = Session::start(&sandbox, &["mcp"]);
    let instructions = session.initialize("2025-11-25")["instructions"].to_string();
    let mut tools = session.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone();
    tools.retain(|tool| tool["name"] != "code_search" && tool["name"] != "code_graph");
    assert_eq!(tools.len(), 7);
    assert!(tools.iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    let text = json!(tools).to_string();
    for refused in ["$schema", "$ref", "anyOf", "null", "format"] {
        assert!(!text.contains(refused), "{refused}");
    }
    let tokens = tiktoken_rs::o200k_base_singleton().encode_ordinary(&(text + &instructions)).len();
    assert!(tokens <= 900, "{tokens}");
}

#[test]
fn all_nine_tools_are_small_and_compact_offers_three() {
    let sandbox = project();
    let offer = |args: &[&str]| {
        let mut session = Session::start(&sandbox, args);
        let instructions = session.initialize("2025-11-25")["instructions"].to_string();
        let tools = session.request("tools/list", json!({}))["result"]["tools"].take();
        let names: Vec<Value> = tools.as_array().unwrap().iter().map(|tool| tool["name"].clone()).collect();
        (names, tools.to_string() + &instructions)
    };
    let (names, text) = offer(&["mcp"]);
    let tokens = tiktoken_rs::o200k_base_singleton().encode_ordinary(&text).len();
    assert!(names.len() == 9 && tokens <= 1200, "{tokens} tokens for {names:?}");
    assert_eq!(text.matches(r#""anthropic/alwaysLoad":true"#).count(), 3);
    let (names, text) = offer(&["mcp", "--compact"]);
    assert_eq!(names, ["code_context", "code_read", "code_search"]);
    assert!(!text.contains("code_graph") && !text.contains("code_grep"), "{text}");
}

#[test]
fn tools_answer_as_the_command_line_does() {
    let sandbox = project();
    let mut session = Session::open(&sandbox, &["mcp"]);
    let calls: [(&str, Value, &[&str]); 9] = [
        ("code_search", json!({ "query": "a needle", "mode": "symbol" }), &["search", "needle"]),
        ("code_search", json!({ "query": "needle", "pack": true }), &["pack", "needle"]),
        ("code_graph", json!({ "op": "def", "symbol": "needle" }), &["graph", "--op", "def", "-s", "needle"]),
        ("code_context", json!({ "pattern": "needle" }), &["context", "needle"]),
        (
            "code_grep",
            json!({ "pattern": "NEE.LE", "regex": true, "ignore_case": true, "glob": "*.py" }),
            &["grep", "needle"],
        ),
        ("code_files", json!({ "glob": "a" }), &["files", "a"]),
        ("code_read", json!({ "path": "src/a.py", "start": 2, "end": 2 }), &["read", "src/a.py:2"]),
        (
            "code_read",
            json!({ "ranges": [{ "path": "src/a.py#needle" }], "page": true }),
            &["read", "src/a.py#needle"],
        ),
        ("code_sync", json!({}), &["status"]),
    ];
    for (tool, arguments, command) in calls {
        assert_eq!(session.call(tool, arguments).unwrap(), sandbox.cctx(command).stdout, "{tool}");
    }
    assert!(session.call("code_grep", json!({ "pattern": "absent" })).unwrap().starts_with("no match"));
}

#[test]
fn loose_arguments_are_forgiven_and_wrong_ones_cost_one_request() {
    let sandbox = project();
    let mut session = Session::open(&sandbox, &["mcp", "--backend", "local"]);
    let loose = json!({ "pattern": 1, "limit": "5", "regex": "false", "path": "src", "glob": ["*.py"], "root": null });
    assert!(session.call("code_grep", loose).unwrap().contains("2:    return 1"));
    for (arguments, complaint) in [
        (json!({}), "needs `pattern`"),
        (json!({ "pattern": "a", "limit": -1 }), "`limit` must be a whole number"),
        (json!({ "pattern": "a", "ignorecase": true }), "nearest arguments: ignore_case"),
        (json!({ "pattern": "(", "regex": true }), "unclosed group"),
    ] {
        let error = session.call("code_grep", arguments).unwrap_err();
        assert!(error.contains(complaint), "{error}");
    }
    assert_eq!(session.request("tools/call", json!({ "name": "code_grap" }))["error"]["code"], -32602);
    sandbox.write("b.txt", "fresh");
    assert!(session.call("code_grep", json!({ "pattern": "fresh" })).unwrap().contains("b.txt"));
}

#[test]
fn roots_are_limited_to_what_the_user_has_opened() {
    let sandbox = project();
    let [tree, shared, registered, private] = ["tree", "shared", "registered", "private"].map(|name| {
        sandbox.write(sandbox.home.join(name).join("a.txt"), "needle");
        sandbox.home.join(name)
    });
    let record = sandbox.project.join(".git/worktrees/tree");
    sandbox.write(tree.join(".git"), format!("gitdir: {}\n", record.display()));
    sandbox.write(record.join("commondir"), "../..\n");
    sandbox.write(record.join("gitdir"), format!("{}\n", tree.join(".git").display()));
    sandbox.write(".git/worktrees/stale/gitdir", format!("{}\n", private.join(".git").display()));
    sandbox.write(".hidden/a.txt", "needle");
    sandbox.cctx(&["register", "--root", registered.to_str().unwrap()]).exits(0);
    sandbox.cctx(&["sync", "--root", private.to_str().unwrap()]).exits(0);
    let mut session = Session::open(&sandbox, &["mcp"]);
    session.roots = [&shared, &sandbox.home]
        .map(|root| json!({ "uri": url::Url::from_file_path(root).unwrap().as_str() }))
        .into();
    for root in [&tree, &shared, &registered, &sandbox.project.join("src")] {
        assert!(session.grep_in(root).unwrap().starts_with("1 match"), "{root:?}");
    }
    for root in [&private, &sandbox.home, &sandbox.project.join("../home/private")] {
        assert!(session.grep_in(root).unwrap_err().contains("not an allowed root"), "{root:?}");
    }
    assert!(session.grep_in(&sandbox.project.join(".hidden")).unwrap_err().contains("hidden"));
    let listed = session.call("code_workspaces", json!({})).unwrap();
    assert!(listed.starts_with("4 workspaces") && !listed.contains("home/private"), "{listed}");
}

#[test]
fn a_server_started_in_the_home_folder_serves_only_the_clients_roots() {
    let sandbox = project();
    sandbox.write(sandbox.home.join("private/a.txt"), "needle");
    let mut session = Session::open(&sandbox, &["mcp", "--root", sandbox.home.to_str().unwrap()]);
    assert!(session.grep_in(Path::new("")).unwrap_err().contains("is not a project"));
    assert!(session.grep_in(Path::new("private")).unwrap_err().contains("not an allowed root"));
    session.roots = json!([{ "uri": url::Url::from_file_path(&sandbox.project).unwrap().as_str() }]);
    assert!(session.grep_in(Path::new("")).unwrap().contains("src/a.py"));
}

#[test]
fn a_server_started_in_another_folder_serves_the_clients_root() {
    let sandbox = project();
    let opened = sandbox.home.join("opened");
    sandbox.write(opened.join("b.txt"), "needle");
    let mut session = Session::open(&sandbox, &["mcp", "--backend", "local"]);
    session.roots = json!([{ "uri": opened }]);
    assert!(session.grep_in(Path::new("")).unwrap().contains("b.txt"));
    session.roots = json!([{ "uri": opened }, { "uri": sandbox.project }]);
    session.send(json!({ "jsonrpc": "2.0", "method": "notifications/roots/list_changed" }));
    crate::sandbox::wait_until(|| session.grep_in(Path::new("")).unwrap().contains("src/a.py"));
}

#[test]
fn the_schemas_cost_no_more_than_in_the_first_release() {
    const RELEASED_TOKENS: usize = 675;
    let sandbox = project();
    let listing = Session::open(&sandbox, &["mcp"]).request("tools/list", json!({}));
    let tools = listing["result"]["tools"].as_array().unwrap().iter();
    let shown: Value =
        tools.map(|tool| json!([tool["name"], tool["description"], tool["inputSchema"]])).collect();
    let tokens = tiktoken_rs::o200k_base_singleton().encode_ordinary(&shown.to_string()).len();
    assert!(tokens <= RELEASED_TOKENS, "{tokens}");
}

#[test]
fn a_client_may_write_more_than_a_pipe_holds_before_it_reads() {
    const REQUESTS: usize = 100;
    let sandbox = Sandbox::new();
    let mut session = Session::open(&sandbox, &["mcp", "--backend", "local"]);
    for id in 0..REQUESTS {
        let request = json!({ "jsonrpc": "2.0", "id": id, "method": "tools/list" });
        session.send(format!("{}{request}", " ".repeat(20_000)));
    }
    let replies = session.replies.by_ref().take(REQUESTS);
    assert_eq!(replies.filter(|reply| reply.as_ref().unwrap().contains("code_context")).count(), REQUESTS);
}
