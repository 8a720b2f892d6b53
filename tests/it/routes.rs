//! Routes of each framework with their whole paths, through the real binary.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, fixture};

/// A line `--- path` starts each file of `fixtures/routes/NAME.txt`.
fn project(name: &str) -> Sandbox {
    let (sandbox, files) =
        (Sandbox::new(), std::fs::read_to_string(fixture("routes").join(format!("{name}.txt"))).unwrap());
    for file in format!("\n{files}").split("\n--- ").skip(1) {
        let (path, text) = file.split_once('\n').unwrap_or((file, ""));
        sandbox.write(path, format!("{text}\n"));
    }
    sandbox
}

/// Each route of `map` must be a `=> ` comment of the project, with the definitions that `graph` leads to.
#[track_caller]
fn check(name: &str) {
    let sandbox = project(name);
    let map = sandbox.local(&["map", "--json", "--budget", "0"]).exits(0).json();
    let describe = |route: &Value| {
        let symbol = route["symbol"].as_str().unwrap();
        let answer = sandbox.local(&["graph", "def", symbol, "--json"]).exits(0).json();
        let handlers = answer["definitions"].as_array().unwrap().iter().filter(|it| it["kind"] != "route");
        let handlers: Vec<&str> = handlers.map(|it| it["symbol"].as_str().unwrap()).collect();
        let doubt = if route["may_lack_prefix"] == true { "…" } else { "" };
        format!("{doubt}{symbol} {}", handlers.join(" ")).trim_end().to_owned()
    };
    let mut found: Vec<String> = map["routes"].as_array().unwrap().iter().map(describe).collect();
    let files = std::fs::read_to_string(fixture("routes").join(format!("{name}.txt"))).unwrap();
    let listed = files.lines().filter_map(|line| line.split_once("# => ").or(line.split_once("// => ")));
    let mut expected: Vec<&str> = listed.flat_map(|(_, routes)| routes.split("; ")).collect();
    found.sort();
    expected.sort_unstable();
    assert_eq!(found, expected);
}

macro_rules! frameworks {
    ($($name:ident)*) => { $(#[test] fn $name() { check(stringify!($name)); })* };
}

frameworks!(flask fastapi django express next spring rails laravel symfony go axum);

#[test]
fn search_takes_a_route_in_any_spelling_and_cites_its_handler() {
    let sandbox = project("flask");
    for query in [
        "GET /api/orders/{id}",
        "get /api/orders/:number",
        "/api/orders/<int:id>",
        "http://localhost:5000/api/orders/42?full=1",
        "where is GET /api/orders/42 handled?",
    ] {
        let hit = sandbox.local(&["search", query, "--json"]).exits(0).json()["hits"][0].take();
        let cited = [&hit["symbol"], &hit["kind"], &hit["start_line"], &hit["end_line"]];
        assert_eq!(cited, [&json!("GET /api/orders/{id}"), &json!("route"), &json!(6), &json!(8)], "{query}");
    }
    sandbox.local(&["search", "/orders"]).shows("POST /api/orders/ -> create").shows("GET /api/orders/{id}");
    sandbox.local(&["pack", "GET /api/orders/7"]).shows("return load(id)").shows("def load(id)");
    sandbox.local(&["sql", "SELECT name FROM symbols WHERE kind = 'route'"]).shows("GET /api/orders/{id}");
}

#[test]
fn the_graph_leads_from_a_route_to_its_handler_and_back() {
    let sandbox = project("flask");
    let graph = |args: &[&str]| sandbox.local(&[&["graph"], args].concat());
    graph(&["callees", "GET /api/orders/42", "--depth", "2"]).shows("def show(id)").shows("def load(id)");
    graph(&["callers", "show"]).exits(0).shows("6 GET /api/orders/{id}");
    graph(&["impact", "load"]).shows("GET /api/orders/{id} -> show");
    graph(&["path", "GET /api/orders/{id}", "load"]).exits(0).shows("2 steps");
    graph(&["callers", "GET /api/orders/{id}"]).shows("requests for a route are strings");
    graph(&["def", "DELETE /api/orders/1"]).exits(1).shows("nearest symbols").shows("GET /api/orders/{id}");

    let sandbox = project("express");
    sandbox.local(&["graph", "callers", "audit"]).shows("DELETE /api/orders/{id}");
    sandbox.local(&["graph", "callees", "DELETE /api/orders/1"]).shows("function audit()");
    sandbox.local(&["search", "GET /api/orders"]).shows("-> orders.list").shows("function list(");
}

#[test]
fn an_edit_to_a_mount_renames_the_routes_of_another_file() {
    let sandbox = project("flask");
    sandbox.local(&["map"]).shows("GET /api/orders/{id} -> show");
    let app = std::fs::read_to_string(sandbox.project.join("shop/app.py")).unwrap();
    sandbox.write("shop/app.py", app.replace("\"/api\"", "\"/v2\""));
    sandbox.local(&["map"]).shows("GET /v2/orders/{id} -> show").hides("/api/orders");
    sandbox.write("shop/app.py", "");
    sandbox.local(&["map"]).shows("shop/orders.py (no mount found").shows("GET /orders/{id}");
    sandbox.local(&["graph", "def", "GET /v2/orders/1"]).exits(0).shows("a prefix may be missing");
}

#[test]
fn named_requests_are_symbols() {
    let sandbox = Sandbox::new();
    sandbox.write("api.http", std::fs::read(fixture("languages/shelf.http")).unwrap());
    sandbox.local(&["search", "lend a book"]).shows("api.http:3-8 Lend a book: POST {{host}}/loans");
    sandbox.local(&["graph", "def", "listBooks"]).exits(0).shows("GET {{host}}/books");
    sandbox.local(&["read", "api.http#listBooks"]).shows("GET {{host}}/books").hides("loans");
}

#[test]
fn the_map_says_when_a_file_has_more_routes_than_are_read() {
    let sandbox = Sandbox::new();
    let actions: String = (0..3000).map(|n| format!("  resources :item{n}s\n")).collect();
    sandbox.write("config/routes.rb", format!("Rails.application.routes.draw do\n{actions}end\n"));
    sandbox.local(&["map"]).shows("those past a file's limit are not counted");
    assert_eq!(sandbox.local(&["map", "--json"]).json()["total_routes_is_lower_bound"], true);
}
