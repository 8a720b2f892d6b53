use std::io::Write;
use std::net::TcpListener;
use std::sync::Barrier;

use serde_json::{Value, json};

use crate::conversation::is_on_disk;
use crate::sandbox::{PCTX, Run, Sandbox};
use crate::server::{Request, Server, reply};

const JSON: &str = "Content-Type: application/json";
/// Nothing about it looks secret, so only knowing its value can hide it.
const SECRET: &str = "plain/words-only";

fn orders(count: u32) -> String {
    let order = |id: u32| json!({ "id": id, "status": if id.is_multiple_of(4) { "open" } else { "paid" } });
    json!({ "orders": (0..count).map(order).collect::<Value>() }).to_string()
}

fn serving(headers: &'static [&'static str], body: impl Into<Vec<u8>>) -> Server {
    let body = body.into();
    Server::start(move |_| reply(200, headers, &body))
}

fn redirect(status: u16, location: &str) -> Vec<u8> {
    reply(status, &[&format!("Location: {location}")], "")
}

/// Nothing listens there: the port was ours a moment ago.
fn closed_port() -> String {
    format!("http://{}/", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
}

fn with_variables(sandbox: &Sandbox, variables: &[(&str, &str)], arguments: &[&str]) -> Run {
    Run::of(sandbox.command(PCTX).envs(variables.iter().copied()).arg("http").args(arguments))
}

#[test]
fn a_matrix_runs_at_once_and_like_replies_are_folded() {
    // No reply is sent until all four requests are in.
    let together = Barrier::new(4);
    let server = Server::start(move |request| {
        together.wait();
        match request.target.trim_start_matches("/users/") {
            "a%20b%2F" => reply(404, &[JSON], r#"{"error":"no such user"}"#),
            id => reply(
                200,
                &[JSON],
                json!({ "biography": "long ".repeat(30), "active": id != "2" }).to_string(),
            ),
        }
    });
    let run = Sandbox::new().pctx(&["http", &server.url("/users/{id}"), "--var", "id=1,2,3,a b/"]).exits(1);
    assert_eq!(run.stdout.matches("biography").count(), 1, "{run:?}");
    run.shows("4 requests: 3 x 200, 1 x 404")
        .shows("id=2 @s2, same shape as #1 with active=false")
        .shows("id=3 @s3, same body as #1")
        .shows("no such user");
}

#[test]
fn json_is_digested_filtered_and_kept_for_later() {
    let (server, sandbox) = (serving(&[], orders(2000)), Sandbox::new());
    let run = sandbox.pctx(&["http", &server.url("/")]).exits(0).shows("2000");
    assert!(run.stdout.lines().next().unwrap().ends_with("more: pctx json @s1]"), "{run:?}");
    sandbox.pctx(&["json", "@s1", "--count-by", "status"]).shows("open 500");
    assert_eq!(server.requests().len(), 1);
    let answer =
        sandbox.pctx(&["http", &server.url("/"), "--json", "--where", "id<8", "--count-by", "status"]).json();
    assert_eq!(
        json!([answer["requests"][0]["status"], answer["matched"], answer["counts"][0]]),
        json!([200, 8, { "value": "paid", "count": 6 }])
    );
    sandbox.pctx(&["http", &server.url("/"), "--jq", ".orders[7].id"]).shows("\n7\n");
    sandbox.pctx(&["http", &server.url("/"), "--where", "id=-1"]).exits(1);
    sandbox
        .pctx(&["http", &server.url("/"), "--count-by", "stauts"])
        .shows("200 ")
        .fails_with("nearest fields: status");
    sandbox.pctx(&["json", &server.url("/"), "--count-by", "status"]).exits(0).shows("paid 1500");
}

#[test]
fn many_replies_keep_the_budget_and_a_failure_is_never_crowded_out() {
    let server = Server::start(|request| match request.target.as_str() {
        "/77" => reply(500, &[], "the disk is full"),
        _ => reply(200, &[JSON], orders(100 + request.target.len() as u32)),
    });
    let ids = format!("id={}", (0..90).map(|id| id.to_string()).collect::<Vec<_>>().join(","));
    let (sandbox, url) = (Sandbox::new(), server.url("/{id}"));
    let run =
        sandbox.pctx(&["http", &url, "--var", &ids]).exits(1).shows("#78 500").shows("the disk is full");
    assert!(
        run.stdout.len() <= 4096 && run.stdout.lines().next().unwrap().contains("of 90 listed"),
        "{run:?}"
    );
    let run = sandbox.pctx(&["http", &url, "--var", &ids, "--json"]).shows("the disk is full");
    assert!(run.stdout.len() <= 4096 && run.json()["truncated"] == true);
}

#[test]
fn an_api_description_becomes_its_operations() {
    let yaml = "openapi: 3.0.0\ninfo: {title: Pets, version: v1}\npaths:
  /pets:
    get: {summary: List pets, parameters: [{name: limit, in: query, required: true}], responses: {200: {}}}
    post:
      summary: Adopt an animal
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Pet'}}}}
components: {schemas: {Pet: {required: [name], properties: {tag: {}, name: {}}}}}";
    let (server, sandbox) = (serving(&[], yaml), Sandbox::new());
    let listing = sandbox.pctx(&["http", &server.url("/")]).shows("OpenAPI Pets v1: 2 operations");
    listing.shows("GET /pets: List pets; params limit*; replies 200").shows("body Pet{name*, tag}");
    sandbox.pctx(&["http", &server.url("/"), "-q", "adopt"]).shows("POST /pets").hides("GET /pets");
    sandbox.pctx(&["json", "@s1", "--jq", ".info.title"]).shows("\"Pets\"");
}

#[test]
fn a_page_is_markdown_that_is_searched_by_section() {
    let section = |number| format!("<h2>Part {number}</h2><p>{}", "Filler about nothing. ".repeat(20));
    let page = format!(
        "<nav>Menu</nav><script>track()</script><h1>Guide</h1>{}<h2>Quotas</h2><p>The rate limit is <b>50</b>.<p>Caf\u{e9}",
        (1..40).map(section).collect::<String>()
    );
    let server = serving(
        &["Content-Type: text/html; charset=iso-8859-1"],
        page.chars().map(|c| c as u8).collect::<Vec<_>>(),
    );
    let sandbox = Sandbox::new();
    sandbox
        .pctx(&["http", &server.url("/")])
        .exits(0)
        .shows("# Guide")
        .shows("159 ## Quotas")
        .hides("Menu")
        .hides("track");
    sandbox.pctx(&["log", "@s1", "--lines", "159-163"]).shows("The rate limit");
    let found = sandbox.pctx(&["http", &server.url("/"), "-q", "rate limit"]).exits(0).hides("Filler");
    found.shows("## Quotas\n\nThe rate limit is **50**.\n\nCafé");
    sandbox.pctx(&["http", &server.url("/"), "-q", "zebra"]).exits(1);
}

#[test]
fn other_bodies_get_the_probe_that_suits_them() {
    let sandbox = Sandbox::new();
    let table = serving(&["Content-Type: text/csv"], "name,password\na,hunter2!x\na,\n");
    sandbox.pctx(&["http", &table.url("/"), "--count-by", "name"]).shows("a 2");
    sandbox.pctx(&["log", "@s1"]).shows("name,password").hides("hunter2");
    sandbox.pctx(&["http", &serving(&[], vec![0_u8; 99]).url("/")]).exits(0).shows("99 B").shows("binary");
    sandbox.pctx(&["http", &serving(&[JSON], "oops").url("/"), "--jq", "."]).fails_with("not JSON");
}

#[test]
fn a_body_is_sent_with_its_type_and_survives_only_the_redirects_that_say_so() {
    let server = Server::start(|request| match request.target[1..].parse() {
        Ok(status) => redirect(status, "/end"),
        Err(_) => reply(204, &[], ""),
    });
    let sandbox = Sandbox::new();
    sandbox.write("order.json", r#"{"item":7}"#);
    sandbox.pctx(&["http", &server.url("/307"), "--body", "@order.json"]).exits(0).shows("redirected to");
    sandbox.pctx(&["http", &server.url("/303"), "-X", "put", "--body", "a=1"]).exits(0);
    let seen = |request: &Request| {
        format!("{} {} {:?}", request.method, request.body, request.header("content-type"))
    };
    let (json, form) = (
        r#"POST {"item":7} Some("application/json")"#,
        r#"PUT a=1 Some("application/x-www-form-urlencoded")"#,
    );
    assert_eq!(server.requests().iter().map(seen).collect::<Vec<_>>(), [json, json, form, "GET  None"]);
}

#[test]
fn a_credential_reaches_only_its_origin_and_is_never_shown_or_kept() {
    let other = serving(&[], "fine");
    let away = other.url("/");
    let server = Server::start(move |request| match request.target.as_str() {
        "/near" => redirect(302, "/echo"),
        "/far" => redirect(302, &away),
        _ => reply(
            200,
            &[&format!("X-Seen: {SECRET}")],
            json!({ "seen": request.header("x-tenant") }).to_string(),
        ),
    });
    let sandbox = Sandbox::new();
    let arguments = [
        &server.url("/{to}"),
        "--var",
        "to=near,far",
        "-i",
        "--env-header",
        "X-Tenant=KEY",
        "--env-header",
        "Authorization=Bearer KEY",
    ];
    with_variables(&sandbox, &[("KEY", SECRET)], &arguments)
        .exits(0)
        .shows(r#""seen":"[REDACTED:"#)
        .hides(SECRET);
    assert!(
        server
            .requests()
            .iter()
            .all(|request| request.header("authorization") == Some(&format!("Bearer {SECRET}")))
    );
    assert_eq!(
        (other.requests()[0].header("x-tenant"), other.requests()[0].header("authorization")),
        (None, None)
    );
    sandbox.pctx(&["http", &other.url("/").replace("://", "://me:words-only@")]).exits(0).hides("words-only");
    assert_eq!(other.requests()[1].header("authorization"), Some("Basic bWU6d29yZHMtb25seQ=="));
    assert!(is_on_disk(&sandbox, "seen") && !is_on_disk(&sandbox, "words-only"));
    sandbox
        .pctx(&["http", &server.url("/"), "--env-header", "X-Tenant=KEY"])
        .fails_with("KEY for the header X-Tenant is not set");
}

#[test]
fn each_failure_reads_differently_and_hides_no_other_result() {
    let server = Server::start(|request| match request.target.as_str() {
        "/loop" => redirect(302, "/loop"),
        "/file" => redirect(302, "file:///notes.txt"),
        "/cut" => b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nthe start".to_vec(),
        _ => reply(200, &[], "healthy"),
    });
    let sandbox = Sandbox::new();
    let run =
        sandbox.pctx(&["http", &server.url("/{path}"), &closed_port(), "--var", "path=loop,file,cut,ok"]);
    let run = run.fails_with("check that the server is running").shows("healthy").shows("connection refused");
    run.shows("probably a loop").shows("not http or https").shows("INCOMPLETE").shows("the start");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    sandbox
        .pctx(&["http", &format!("http://{}/", silent.local_addr().unwrap()), "--timeout", "0.2"])
        .fails_with("timed out after 200ms");
    sandbox.pctx(&["http", "ftp://127.0.0.1/"]).fails_with("not an http or https URL");
}

#[test]
fn a_body_is_capped_by_its_unpacked_size() {
    let gzip = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let sandbox = Sandbox::new();
    sandbox.pctx(&["http", &serving(&["Content-Encoding: gzip"], gzip(b"packed")).url("/")]).shows("packed");
    let bomb = serving(&["Content-Encoding: gzip"], gzip(&vec![b' '; 1_000_000]).repeat(70));
    sandbox.pctx(&["http", &bomb.url("/")]).fails_with("larger than the limit of 64 MB");
}

#[test]
fn a_certificate_must_be_trusted() {
    let (server, certificate) = Server::start_tls(|_| reply(200, &[], "private"));
    let sandbox = Sandbox::new();
    sandbox.pctx(&["http", &server.url("/")]).fails_with("TLS failed").fails_with("SSL_CERT_FILE");
    assert!(server.requests().is_empty());
    let file = sandbox.write("ca.pem", certificate);
    with_variables(&sandbox, &[("SSL_CERT_FILE", file.to_str().unwrap())], &[&server.url("/")])
        .exits(0)
        .shows("private");
}

#[test]
fn a_proxy_is_asked_for_the_host_and_its_refusal_is_named() {
    let proxy = Server::start(|_| reply(403, &[], ""));
    let (server, sandbox) = (serving(&[], "direct"), Sandbox::new());
    with_variables(&sandbox, &[("HTTP_PROXY", &proxy.url(""))], &[&server.url("/")]).exits(0).shows("direct");
    with_variables(
        &sandbox,
        &[("HTTP_PROXY", &proxy.url("")), ("NO_PROXY", "<-loopback>")],
        &[&server.url("/")],
    )
    .fails_with("the proxy");
    let asked = proxy.requests().into_iter().map(|request| format!("{} {}", request.method, request.target));
    assert_eq!(asked.collect::<Vec<_>>(), [server.url("").replace("http://", "CONNECT ")]);
}

#[test]
fn a_reply_that_only_describes_a_packed_body_is_not_unpacked() {
    let sandbox = Sandbox::new();
    for (method, status) in [("HEAD", 200), ("GET", 304), ("DELETE", 204)] {
        let head = format!("HTTP/1.1 {status} X\r\nContent-Encoding: gzip\r\nContent-Length: 120\r\n\r\n");
        let server = Server::start(move |_| head.clone().into_bytes());
        sandbox
            .pctx(&["http", "-X", method, &server.url("/")])
            .exits(0)
            .shows(&status.to_string())
            .hides("INCOMPLETE");
    }
    sandbox.pctx(&["http", &serving(&["Content-Encoding: gzip"], "").url("/")]).exits(0);
    let cut_short = Server::start(|_| {
        b"HTTP/1.1 200 X\r\nContent-Encoding: gzip\r\nContent-Length: 120\r\n\r\n".to_vec()
    });
    sandbox.pctx(&["http", &cut_short.url("/")]).exits(2).shows("INCOMPLETE");
}
