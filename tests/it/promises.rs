//! Every JSON field, exit status and MCP argument that was ever released is still there, with its type.
//! Commands and flags are checked beside their definitions.
//!
//! A promise may be added, with `UPDATE_DOCS=1`, and never leaves. If a changed heuristic no longer shows a
//! field for a command here, change the command's input until it does.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::mcp::Session;
use crate::sandbox::{CCTX, Run, Sandbox, fixture, numbered};
use crate::server::{Server, reply};

/// The keys under these come from the data.
const DATA: &[&str] =
    &["samples", "envelope", "by_file", "types", "results", "languages", "levels", "headers", "bodies"];

/// Each line of a snapshot, with the `$ command` line that it stands under.
fn promises_in(snapshot: &str) -> Vec<(&str, &str)> {
    let mut command = "";
    let mut promises = Vec::new();
    for line in snapshot.lines().filter(|line| !line.is_empty()) {
        if line.starts_with("$ ") {
            command = line;
        } else {
            promises.push((command, line));
        }
    }
    promises
}

/// The promises of `snapshot` that `other` lacks, one on each line.
fn absent(snapshot: &str, other: &str) -> String {
    let known: BTreeSet<_> = promises_in(other).into_iter().collect();
    let absent = promises_in(snapshot).into_iter().filter(|promise| !known.contains(promise));
    absent.map(|(command, line)| format!("{command}  {line}\n")).collect()
}

#[track_caller]
pub fn keeps_promises(name: &str, offered: &str) {
    let file = fixture("promises").join(name);
    let promised = std::fs::read_to_string(&file).unwrap().replace("\r\n", "\n");
    let (gone, new) = (absent(&promised, offered), absent(offered, &promised));
    assert!(gone.is_empty(), "users rely on these, which are gone:\n{gone}and these are new:\n{new}");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(file, offered).unwrap();
    }
    assert!(new.is_empty(), "promise what is new, with `UPDATE_DOCS=1 cargo test promises`:\n{new}");
    let moved = promises_in(&promised).into_iter().zip(promises_in(offered)).find(|(old, new)| old != new);
    assert!(moved.is_none(), "the order has changed, first at {moved:?}");
}

/// Adds `path: type` for `value` and all that it holds, in the order of the answer.
pub fn describe(value: &Value, path: &str, is_data: bool, lines: &mut Vec<String>) {
    let json_type = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    let line = format!("{path}: {json_type}");
    if !path.is_empty() && !lines.contains(&line) {
        lines.push(line);
    }
    for item in value.as_array().into_iter().flatten() {
        describe(item, &format!("{path}[]"), is_data, lines);
    }
    for (key, inner) in value.as_object().into_iter().flatten() {
        let name = if is_data { "*" } else { key };
        describe(inner, &format!("{path}.{name}"), DATA.contains(&name), lines);
    }
}

/// Runs `commands` in order, with `URL` standing for `origin`, and checks their answers against a snapshot.
#[track_caller]
fn check(name: &str, sandbox: &Sandbox, origin: &str, commands: &[&str]) {
    check_run_by(|| sandbox.command(CCTX), name, origin, commands);
}

#[track_caller]
fn check_run_by(cctx: impl Fn() -> std::process::Command, name: &str, origin: &str, commands: &[&str]) {
    let mut sections = Vec::new();
    for command in commands {
        let words = shlex::split(&command.replace("URL", origin)).unwrap();
        let run = Run::of(cctx().args(["--json", "--backend", "local"]).args(words));
        let mut lines = vec![format!("$ {command}"), format!("exit {}", run.status)];
        describe(&run.json(), "", false, &mut lines);
        sections.push(lines.join("\n") + "\n");
    }
    keeps_promises(&format!("json/{name}.txt"), &sections.join("\n"));
}

/// A project that holds these fixtures, each under its file name.
fn project_with(fixtures: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in fixtures {
        sandbox.write(name.rsplit('/').next().unwrap(), std::fs::read(fixture(name)).unwrap());
    }
    sandbox
}

#[test]
fn log_answers_keep_their_fields() {
    let sandbox = project_with(&["probes/pytest.log", "documents/handbook.docx"]);
    sandbox.write("shop.py", "def total(prices):\n    return sum(prices)\n");
    let event = |n: usize| match n % 50 {
        7 => format!("2026-03-01T10:{:02}:{:02}Z ERROR cannot reach shard {n}", n / 60, n % 60),
        _ => format!("2026-03-01T10:{:02}:{:02}Z INFO served request {n}", n / 60, n % 60),
    };
    sandbox.write("service.log", numbered(0..900, event));
    sandbox.write("job.log", numbered(0..900, |n| format!("warehouse-worker-1  | step {n} is done")));
    let commands = [
        "probe log pytest.log",
        "probe log pytest.log -q rounds",
        "probe log pytest.log -q zebra",
        "probe log pytest.log -e FAILED",
        "probe log pytest.log --since shop.py",
        "probe log pytest.log --lines 2-4",
        "probe log pytest.log --tail 3",
        "probe log service.log",
        "probe log service.log --level error",
        "probe log service.log -e served --budget 600",
        "probe log job.log",
        "probe log handbook.docx -q the",
    ];
    check("log", &sandbox, "", &commands);
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn batch_answers_keep_their_fields() {
    let sandbox = project_with(&["probes/pytest.log"]);
    sandbox.write("plan.json", r#"[{"name":"a","cmd":"exit 3"},{"name":"b","cmd":"true","needs":["a"]}]"#);
    sandbox.write("twice.sh", "test -e ran && cat pytest.log && exit 1\ntouch ran\necho 3 passed\n");
    let commands = [
        "probe batch -- cctx --version",
        "probe log --list",
        "probe batch 'cat pytest.log' -q rounds",
        "probe batch -c 'seq 5000' -c 'exit 1'",
        "probe batch --plan plan.json",
        "probe batch 'kill -TERM $$'",
        "probe batch 'sleep 60' --timeout 0.1",
        "probe batch 'sh twice.sh'",
        "probe batch --cmd 'sh twice.sh'",
        "probe batch -c 'sh twice.sh'",
        "probe log --list --budget 300",
    ];
    check("batch", &sandbox, "", &commands);
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn lsp_answers_keep_their_fields() {
    let project = crate::lsp::Project::new();
    project.sandbox.write("main.rs", "fn main() {}\n");
    check_run_by(|| project.command(), "lsp", "", &["lsp enrich", "lsp sources"]);
}

#[test]
fn json_answers_keep_their_fields() {
    let sandbox = project_with(&["probes/orders.json"]);
    sandbox.write("rows.jsonl", "{\"a\":1,\"on\":true}\n{\"a\":oops}\n{\"a\":2.5}\n{\"b\":null}\n");
    let point = r#"{"type":"Feature","properties":{},"geometry":{"type":"Point","coordinates":[1.5,2.5]}}"#;
    sandbox.write("map.geojson", format!(r#"{{"type":"FeatureCollection","features":[{point},{point}]}}"#));
    let commands = [
        "probe json orders.json",
        "probe json orders.json --count-by status --stats total",
        "probe json orders.json --where status=none",
        "probe json orders.json --select id,status --samples 2",
        "probe json orders.json --budget 500",
        "probe json orders.json --jq .page",
        "probe json orders.json --jq .. --budget 300",
        "probe json rows.jsonl",
        "probe json rows.jsonl --count-by a",
        "probe json rows.jsonl --jq .a",
        "probe json map.geojson --bbox 0,0,5,5",
        "probe json map.geojson",
    ];
    check("json", &sandbox, "", &commands);
}

#[test]
fn table_answers_keep_their_fields() {
    let sandbox = project_with(&["tables/orders.xlsx"]);
    let row = |n: usize| format!("{n},{},{n}.5", ["paid", "open"][n % 2]);
    sandbox.write("sales.csv", "id,status,total\n".to_owned() + &numbered(0..400, row));
    let database = rusqlite::Connection::open(sandbox.project.join("shop.db")).unwrap();
    let schema = "create table a(id integer); insert into a values (1); create view b as select * from a";
    database.execute_batch(schema).unwrap();
    let commands = [
        "probe table orders.xlsx",
        "probe table orders.xlsx --sql 'select 1'",
        "probe table sales.csv",
        "probe table sales.csv --budget 400",
        "probe table sales.csv --count-by status --stats total",
        "probe table sales.csv --where status=paid",
        "probe table sales.csv --sql 'select * from t' --budget 400",
        "probe table shop.db",
        "probe table shop.db --table a --count-by id",
    ];
    check("table", &sandbox, "", &commands);
}

#[test]
fn http_answers_keep_their_fields() {
    const API: &str = "openapi: 3.0.0\ninfo: {title: Pets, version: v1}\npaths:\n  /pets:\n    post: {summary: Adopt, \
        parameters: [{name: limit, in: query}], responses: {200: {}}, requestBody: {content: \
        {application/json: {schema: {properties: {name: {}}}}}}}\n";
    let server = Server::start(|request| {
        let (json, html) = (&["Content-Type: application/json"], &["Content-Type: text/html"]);
        let user = |active: bool| json!({ "about": "long ".repeat(30), "active": active }).to_string();
        let section = |n: usize| format!("<h2>Part {n}</h2><p>{}", "Words about quotas. ".repeat(20));
        match request.target.as_str() {
            "/1" | "/2" => reply(200, json, user(true)),
            "/3" => reply(200, json, user(false)),
            "/moved" => reply(302, &["Location: /1"], ""),
            "/api" => reply(200, &[], API),
            "/note" => reply(200, html, "<h1>Note</h1><p>Short."),
            "/guide" => reply(200, html, numbered(0..40, section)),
            "/hang-up" => Vec::new(),
            _ => reply(404, &["Content-Type: text/plain"], "no such thing"),
        }
    });
    let commands = [
        "probe http URL/1 -i",
        "probe http URL/moved --jq .active",
        "probe http URL/{id} --var id=1,2,3",
        "probe http URL/missing",
        "probe http URL/1 URL/hang-up",
        "probe http URL/api",
        "probe http URL/note",
        "probe http URL/guide",
        "probe http URL/guide -q quotas",
        "probe json URL/1 --jq .active",
    ];
    check("http", &Sandbox::new(), &server.url(""), &commands);
}

#[test]
fn image_answers_keep_their_fields() {
    let sandbox = Sandbox::new();
    let svg =
        |body: &str| format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8">{body}</svg>"#);
    sandbox.write("dot.svg", svg(r#"<circle r="4"/>"#));
    sandbox.write("word.svg", svg(r#"<circle r="7" fill="red"/><text>a</text>"#));
    let frame = |grey| image::Frame::new(image::RgbaImage::from_pixel(8, 8, image::Rgba([grey, 0, 0, 255])));
    let mut gif = Vec::new();
    image::codecs::gif::GifEncoder::new(&mut gif).encode_frames([frame(0), frame(200)]).unwrap();
    sandbox.write("blink.gif", gif);
    let mut jpeg = Vec::new();
    let mut encoder = image::codecs::jpeg::JpegEncoder::new(&mut jpeg);
    let turned_right = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    image::ImageEncoder::set_exif_metadata(&mut encoder, turned_right.to_vec()).unwrap();
    image::RgbImage::new(8, 4).write_with_encoder(encoder).unwrap();
    sandbox.write("turned.jpg", jpeg);
    let commands = [
        "probe image dot.svg",
        "probe image word.svg blink.gif absent.png",
        "probe image turned.jpg",
        "probe image dot.svg --expect 9x9",
        "probe image dot.svg --diff word.svg",
        "probe image blink.gif --fit 4 --out small.png",
    ];
    check("image", &sandbox, "", &commands);
}

#[test]
fn journal_answers_keep_their_fields() {
    let sandbox = project_with(&["transcripts/claude.jsonl"]);
    let commands = [
        "journal record -s 'never round twice'",
        "journal search round",
        "journal list",
        "journal resume",
        "journal record -s 'round once' --kind decision --pin --supersedes 1",
        "journal show 1",
        "journal unpin 2",
        "journal pin 2",
        "journal import claude.jsonl",
        "journal export",
        "journal list --budget 300",
        "journal search zebra",
        "journal forget 2",
    ];
    check("journal", &sandbox, "", &commands);
}

#[test]
fn code_answers_keep_their_fields() {
    let sandbox = project_with(&["documents/handbook.docx"]);
    let shop = "def total(prices):\n    return sum(prices)\n\n\ndef bill():\n    return total([1])\n";
    sandbox.write("shop.py", shop);
    sandbox.write("tests/test_shop.py", "from shop import bill\n\n\ndef test_bill():\n    assert bill()\n");
    sandbox.write(
        "app/main.py",
        "class Till:\n    def ring(self):\n        pass\n\n\ndef main():\n    Till()\n",
    );
    sandbox.write("many.txt", numbered(0..300, |n| format!("a parcel, number {n}")));
    sandbox.write("policy.md", "# Returns\n\nReturns are free.\n");
    sandbox.write("wide.txt", "word ".repeat(4000));
    let commands = [
        "sync --symbols",
        "sync",
        "status",
        "search lend --mode semantic",
        "context total",
        "context parcel --budget 900",
        "context zebra",
        "grep total",
        "grep total --count",
        "grep parcel --budget 500",
        "grep zebra",
        "files shop",
        "files '*.py' --limit 1",
        "read shop.py#total",
        "read shop.py#toc",
        "read many.txt --budget 700",
        "read wide.txt",
        "read handbook.docx",
        "read shop.py absent.py",
        "search 'sum of prices'",
        "search bill",
        "pack 'sum of prices'",
        "pack bill",
        "search returns --glob '*.md'",
        "pack returns --glob '*.md'",
        "graph --op def --symbol total",
        "graph --op refs --symbol total",
        "graph --op callers --symbol total",
        "graph --op callees --symbol total",
        "graph --op path --symbol test_bill --to total",
        "graph --op impact --symbol total",
        "outline shop.py",
        "outline app",
        "map",
        "sql 'select path from files'",
        "sql 'select name from symbols'",
        "register --include .github --exclude wide.txt --paths app",
        "workspaces",
        "register --remove",
    ];
    check("code", &sandbox, "", &commands);
}

#[test]
fn daemon_answers_keep_their_fields() {
    check(
        "daemon",
        &Sandbox::new(),
        "",
        &["ping", "daemon stop", "daemon start", "ping --root .", "daemon stop --root ."],
    );
}

#[test]
fn usage_answers_keep_their_fields() {
    let sandbox = Sandbox::new();
    let transcripts = [
        ("claude", ".claude/projects/shop/a.jsonl"),
        ("codex", ".codex/sessions/2026/01/01/rollout-a.jsonl"),
    ];
    for (client, path) in transcripts {
        let transcript = std::fs::read(fixture(&format!("transcripts/{client}.jsonl"))).unwrap();
        sandbox.write(sandbox.home.join(path), transcript);
    }
    let commands = [
        "usage --all",
        "usage --all --details --by tool",
        "usage --since 2001-01-01 --until 2001-01-02 --by day",
    ];
    check("usage", &sandbox, "", &commands);
}

/// A large output, a cache that went cold, a client's own figure and a plan's limit each have fields of their own.
#[test]
fn usage_findings_keep_their_fields() {
    let sandbox = Sandbox::new();
    let row = |role: &str, hour: u32, message: Value| {
        let time = format!("2026-01-01T{hour:02}:00:00Z");
        json!({ "type": role, "sessionId": "s", "cwd": "/shop", "timestamp": time, "message": message })
    };
    let request = |hour: u32, written: u32, content: Value| {
        let usage = json!({ "input_tokens": 9, "cache_creation_input_tokens": written, "output_tokens": 9 });
        let (id, model) = (format!("m{hour}"), "claude-sonnet-4-6");
        row("assistant", hour, json!({ "id": id, "model": model, "usage": usage, "content": content }))
    };
    let call = json!([{ "type": "tool_use", "id": "t", "name": "Bash", "input": { "command": "make" } }]);
    let output = numbered(0..2000, |n| format!("compiled unit {n}"));
    let claude = [
        request(1, 20_000, call),
        row(
            "user",
            1,
            json!({ "content": [{ "type": "tool_result", "tool_use_id": "t", "content": output }] }),
        ),
        request(4, 32_000, json!([])),
        request(7, 33_000, json!([])),
        json!({ "type": "cost-state", "totalCostUSD": 0.5 }),
    ];
    sandbox
        .write(sandbox.home.join(".claude/projects/shop/s.jsonl"), numbered(0..5, |n| claude[n].to_string()));
    let limit = json!({ "used_percent": 40.5, "window_minutes": 300, "resets_at": 4_000_000_000_u64 });
    let payload = json!({ "type": "token_count", "info": null, "rate_limits": { "primary": limit } });
    let limited = json!({ "timestamp": "2026-12-31T00:00:00Z", "type": "event_msg", "payload": payload });
    let codex = std::fs::read_to_string(fixture("transcripts/codex.jsonl")).unwrap();
    sandbox.write(sandbox.home.join(".codex/sessions/rollout-a.jsonl"), format!("{codex}{limited}\n"));
    check("usage-findings", &sandbox, "", &["usage --all --details"]);
}

#[test]
fn prompt_answers_keep_their_fields() {
    let sandbox = Sandbox::new();
    let story = "The service began as a prototype and grew with every customer that joined. ".repeat(9);
    let guide = format!("## Git\n\nNever push to main.\n\nEdit `src/gone.rs` first.\n\n## Past\n\n{story}\n");
    sandbox.write("src/here.rs", "");
    sandbox.write("AGENTS.md", guide);
    sandbox.write("CLAUDE.md", "Never push to main.\n\n@more.md\n");
    sandbox.write("styles.md", "## Python\n\nAlways annotate.\n");
    sandbox.write("more.md", "Be brief.\n");
    sandbox.write(".claude/rules/api.md", "---\npaths:\n  - api/**\n---\nVersion it.\n");
    let commands = [
        "prompt",
        "prompt --compress 'Please just fix it.'",
        "prompt --compile AGENTS.md",
        "prompt --compile AGENTS.md --out small.md --check",
        "prompt --compile styles.md --out style.md --path-rules cursor",
        "prompt --audit",
    ];
    check("prompt", &sandbox, "", &commands);
}

#[test]
fn install_answers_keep_their_fields() {
    let sandbox = Sandbox::new();
    sandbox.write(".gemini/settings.json", "{ not JSON");
    let commands = [
        "doctor",
        "install --target claude --dry-run",
        "install --target claude --target gemini",
        "uninstall --dry-run",
        "uninstall",
    ];
    check("install", &sandbox, "", &commands);
}

#[test]
fn mcp_tools_keep_their_arguments() {
    let sandbox = Sandbox::new();
    let listing = Session::open(&sandbox, &["mcp", "--backend", "local"]).request("tools/list", json!({}));
    let mut offered = BTreeSet::new();
    for tool in listing["result"]["tools"].as_array().unwrap() {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        let required = schema["required"].as_array().cloned().unwrap_or_default();
        offered.insert(format!("{name} exists\n"));
        let promised = std::fs::read_to_string(fixture("promises/mcp-tools.txt")).unwrap();
        for argument in
            required.iter().filter_map(Value::as_str).filter(|_| promised.contains(&format!("{name} exists")))
        {
            assert!(promised.contains(&format!("{name} {argument}: ")), "{name} newly requires `{argument}`");
        }
        for (argument, form) in schema["properties"].as_object().into_iter().flatten() {
            if !required.contains(&json!(argument)) {
                offered.insert(format!("{name} {argument} is optional\n"));
            }
            offered.insert(format!("{name} {argument}: {}\n", form["type"]));
            for choice in form["enum"].as_array().into_iter().flatten() {
                offered.insert(format!("{name} {argument} = {choice}\n"));
            }
        }
    }
    keeps_promises("mcp-tools.txt", &offered.into_iter().collect::<String>());
}
