//! Every JSON field and MCP argument that was ever released is still there. Commands and flags are
//! checked beside their definitions.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::mcp::Session;
use crate::sandbox::{CCTX, Run, Sandbox, fixture};

const COMMANDS: &[&str] = &[
    "probe log pytest.log",
    "probe log pytest.log -q rounds",
    "probe log pytest.log -e FAILED",
    "probe log pytest.log --since shop.py",
    "probe batch -- cctx --version",
    "probe log --list",
    "probe json orders.json",
    "probe json orders.json --count-by status --stats total",
    "probe json orders.json --jq .page",
    "probe table orders.xlsx",
    "probe table orders.xlsx --sql 'select 1'",
    "probe image dot.svg",
    "journal record -s 'never round twice'",
    "journal search round",
    "journal list",
    "journal resume",
    "context total",
    "grep total",
    "files shop",
    "read shop.py#total",
    "sync",
    "status",
    "search 'sum of prices'",
    "pack 'sum of prices'",
    "graph --op callers --symbol total",
    "outline shop.py",
    "map",
    "sql 'select path from files'",
    "usage --all",
    "prompt",
    "prompt --compress 'Please just fix it.'",
    "install --target claude --dry-run",
];
/// The keys under these come from the data.
const DATA: &[&str] = &["samples", "envelope", "by_file", "types", "results", "languages"];

fn fields(value: &Value, at: &str, found: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| fields(item, &format!("{at}[]"), found)),
        Value::Object(object) => {
            for (key, inner) in object {
                found.insert(format!("{at}.{key}"));
                if !DATA.contains(&key.as_str()) {
                    fields(inner, &format!("{at}.{key}"), found);
                }
            }
        }
        _ => {}
    }
}

#[track_caller]
fn keeps_promises(name: &str, offered: &BTreeSet<String>) {
    let file = fixture("promises").join(name);
    let promised = std::fs::read_to_string(&file).unwrap();
    let gone: Vec<&str> = promised.lines().filter(|line| !offered.contains(*line)).collect();
    assert!(gone.is_empty(), "clients rely on {gone:?}");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(file, offered.iter().flat_map(|line| [line, "\n"]).collect::<String>())
            .unwrap();
    }
    assert!(promised.lines().count() > 20, "{name} has lost its promises");
}

#[test]
fn released_json_fields_still_exist() {
    let sandbox = Sandbox::new();
    for name in ["probes/pytest.log", "probes/orders.json", "tables/orders.xlsx"] {
        sandbox.write(name.rsplit('/').next().unwrap(), std::fs::read(fixture(name)).unwrap());
    }
    sandbox.write(
        sandbox.home.join(".claude/projects/shop/a.jsonl"),
        std::fs::read(fixture("transcripts/claude.jsonl")).unwrap(),
    );
    sandbox.write(
        "shop.py",
        "def total(prices):\n    return sum(prices)\n\n\ndef bill():\n    return total([1])\n",
    );
    sandbox.write(
        "dot.svg",
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"><circle r="4"/></svg>"#,
    );
    let mut offered = BTreeSet::new();
    for command in COMMANDS {
        let run = Run::of(
            sandbox.command(CCTX).args(["--json", "--backend", "local"]).args(shlex::split(command).unwrap()),
        );
        fields(&run.exits(0).json(), &format!("{command}: "), &mut offered);
    }
    keeps_promises("json-fields.txt", &offered);
}

#[test]
fn released_mcp_tools_keep_their_arguments() {
    let sandbox = Sandbox::new();
    let listing = Session::open(&sandbox, &["mcp", "--backend", "local"]).request("tools/list", json!({}));
    let mut offered = BTreeSet::new();
    for tool in listing["result"]["tools"].as_array().unwrap() {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        offered.insert(format!("{name} requires {}", schema.get("required").unwrap_or(&json!([]))));
        for (argument, form) in schema["properties"].as_object().into_iter().flatten() {
            offered.insert(format!("{name} {argument}: {}", form["type"]));
            offered.extend(
                form["enum"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(|choice| format!("{name} {argument} = {choice}")),
            );
        }
    }
    keeps_promises("mcp-tools.txt", &offered);
}
