//! What is embedded and when, and what an answer says when meaning cannot be used.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use serde_json::json;

use super::models::{self, json_reply};
use super::{GARAGE, SYNC, best, configure, embedded, functions, project, served_by, with_ollama};
use crate::sandbox::{CCTX, Sandbox, TOKEN, fixture, wait_until};
use crate::server::{Server, reply};

#[test]
fn meaning_finds_what_words_cannot() {
    let (sandbox, _server) = with_ollama();
    sandbox.cctx(&SYNC).exits(0).shows("vectors: 4 of 4 passages, by ollama all-minilm; 4 newly embedded");
    sandbox.cctx(&["search", "automobile", "--mode", "text"]).exits(1).hides("by words only");
    for mode in ["auto", "semantic", "hybrid"] {
        let search =
            |backend| sandbox.cctx(&["search", "automobile", "--mode", mode, "--backend", backend]).exits(0);
        let answer = search("shared").shows("meaning").stdout;
        assert!(answer.lines().nth(1).unwrap().starts_with("garage.py:1-2 def park"), "{answer}");
        assert_eq!(answer, search("local").stdout);
    }
    sandbox.cctx(&["pack", "payment", "--limit", "1"]).exits(0).shows("post(to)");
    sandbox.cctx(&["search", "automobile payment", "--paths", "shop"]).exits(0).hides("garage");
    let status = sandbox.cctx(&["status", "--json"]).json();
    assert_eq!(
        status["embeddings"],
        json!({ "model": "ollama all-minilm", "passages": 4, "with_vectors": 4 })
    );
}

#[test]
fn a_name_keeps_its_definition_first_and_hybrid_has_the_hits_of_both() {
    let (sandbox, _server) = with_ollama();
    sandbox.write("names.py", "def vehicle():\n    nap(nap, nap, nap)\n");
    sandbox.cctx(&SYNC).exits(0);
    assert_eq!(best(&sandbox, &[], "vehicle"), "vehicle");
    let first_two =
        |mode| sandbox.cctx(&["search", "post automobile", "--limit", "2", "--mode", mode]).exits(0);
    first_two("hybrid").shows("def park").shows("def sendInvoice");
    first_two("semantic").shows("def park").hides("def sendInvoice");
}

#[test]
fn nothing_is_embedded_until_sync_asks() {
    let (sandbox, server) = with_ollama();
    let notice =
        "by words only: there are no vectors by ollama all-minilm; `cctx sync --embeddings` makes them";
    sandbox.cctx(&["search", "park"]).exits(0).shows(notice).shows("def park");
    sandbox.cctx(&["search", "automobile"]).exits(1).shows(notice);
    sandbox.cctx(&["pack", "park"]).exits(0).shows(notice);
    sandbox.cctx(&["sync", "--symbols"]).exits(0).hides("vectors");
    configure(&sandbox, "");
    sandbox.cctx(&["search", "park"]).exits(0).hides("words");
    let asked = sandbox.cctx(&["search", "park", "--mode", "semantic", "--json"]).exits(0).json();
    assert!(asked["words_only"].as_str().unwrap().contains("no vectors by local Xenova"), "{asked}");
    assert!(server.requests().is_empty() && !sandbox.state.join("models").exists());
}

#[test]
fn a_project_cannot_choose_where_its_code_goes() {
    let ((sandbox, own), other) = (with_ollama(), Server::start(models::ollama));
    sandbox.write(".cctx.toml", format!("[embeddings]\n{}\n", served_by("ollama", &other)));
    assert!(sandbox.cctx(&SYNC).exits(0).stderr.contains("`embeddings.url` is ignored"));
    assert!(other.requests().is_empty() && !own.requests().is_empty());
}

#[test]
fn only_new_text_is_embedded() {
    let (sandbox, server) = with_ollama();
    sandbox.write("package-lock.json", "{\"lockfileVersion\": 3}\n");
    sandbox.write("copy/garage.py", GARAGE);
    sandbox.cctx(&SYNC).exits(0).shows("6 of 6 passages");
    let mut expected = vec!["garage park", "garage scrap", "till rest", "till sendInvoice"];
    assert_eq!(embedded(&server), expected);
    // An edit that also moves the other function down. The query embeds it.
    sandbox.write("garage.py", format!("def fine():\n    remove(money, money)\n\n\n{GARAGE}"));
    assert_eq!(best(&sandbox, &[], "payment payment delete"), "fine");
    expected.insert(0, "garage fine");
    // As a branch switch does: away, and back.
    for text in [GARAGE.to_owned(), format!("{GARAGE}\ndef fine():\n    remove(money, money)\n")] {
        sandbox.write("garage.py", text);
        sandbox.cctx(&SYNC).exits(0).shows("; 0 newly embedded");
    }
    let tree = sandbox.temp.join("tree");
    sandbox.write(tree.join("garage.py"), GARAGE);
    sandbox
        .cctx(&["sync", "--embeddings", "--root", tree.to_str().unwrap()])
        .exits(0)
        .shows("2 of 2 passages");
    assert_eq!(embedded(&server), expected);
}

#[test]
fn a_killed_build_answers_by_words_and_resumes() {
    let (answered, is_stuck) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(true)));
    let (count, stuck) = (answered.clone(), is_stuck.clone());
    // The sample and three batches get through.
    let server = Server::start(move |request| {
        if count.fetch_add(1, SeqCst) >= 4 {
            wait_until(|| !stuck.load(SeqCst));
        }
        models::ollama(request)
    });
    let sandbox = project(&served_by("ollama", &server));
    sandbox.write("steps.py", functions(296));
    let mut build = sandbox.command(CCTX).args(SYNC).spawn().unwrap();
    // Both workers are waiting, so all before is stored.
    wait_until(|| answered.load(SeqCst) == 6);
    build.kill().and_then(|()| build.wait()).unwrap();
    is_stuck.store(false, SeqCst);
    let notice =
        "by words only: vectors are partial, 48 of 300 passages; `cctx sync --embeddings` makes the rest";
    for mode in ["auto", "semantic", "hybrid"] {
        sandbox.cctx(&["search", "park", "--mode", mode]).exits(0).shows(notice).shows("def park");
    }
    sandbox.cctx(&SYNC).exits(0).shows("300 of 300 passages, by ollama all-minilm; 252 newly embedded");
    assert_eq!(best(&sandbox, &[], "doze"), "rest");
}

#[test]
fn a_server_that_is_down_or_has_another_model_leaves_words() {
    let phase = Arc::new(AtomicUsize::new(0));
    let seen = phase.clone();
    let server = Server::start(move |request| match seen.load(SeqCst) {
        0 => models::ollama(request),
        1 => Vec::new(),
        2 => reply(503, &[], ""),
        _ => {
            let turned = |vector: Vec<f32>| vector.into_iter().rev().collect::<Vec<_>>();
            let vectors: Vec<_> = models::vectors(request).into_iter().map(turned).collect();
            json_reply(200, &json!({ "embeddings": vectors }))
        }
    });
    let sandbox = project(&served_by("ollama", &server));
    sandbox.cctx(&SYNC).exits(0);
    for (nth, why) in (1..).zip(["did not answer", "answered HTTP 503", "not the one that made the vectors"])
    {
        phase.store(nth, SeqCst);
        sandbox.cctx(&["search", "park"]).exits(0).shows("by words only").shows(why).shows("def park");
    }
    sandbox.cctx(&SYNC).exits(0).shows("4 newly embedded");
    assert_eq!(best(&sandbox, &[], "automobile"), "park");
}

#[test]
fn secrets_do_not_reach_the_model() {
    let (sandbox, server) = with_ollama();
    sandbox.write(".cctx.toml", "scrub.patterns = ['acme_[0-9]+']");
    sandbox.write("notes.md", format!("# Key {TOKEN}\nLog in with acme_12345 on Mondays.\n"));
    sandbox.cctx(&SYNC).exits(0);
    sandbox.cctx(&["search", &format!("who has {TOKEN}")]).exits(0).hides("by words only");
    let sent: String = server.requests().into_iter().map(|request| request.body).collect();
    assert!(sent.contains("on Mondays") && sent.contains("who has"), "{sent}");
    assert!(!sent.contains("aB3dE6gH9") && !sent.contains("12345"), "{sent}");
}

#[test]
fn sql_searches_by_meaning() {
    let (sandbox, _server) = with_ollama();
    let sql = |select: &str| sandbox.cctx(&["sql", select, "--json"]);
    let hybrid = "SELECT symbol FROM hybrid_search('post automobile', 2) ORDER BY 1";
    sql("SELECT * FROM vector_search('automobile', 1)")
        .fails_with("hint: `cctx sync --embeddings` makes them");
    assert_eq!(sql(hybrid).exits(0).shows("words_only").json()["rows"], json!([["sendInvoice"]]));
    sandbox.cctx(&["sql", hybrid]).exits(0).shows("; by words only: there are no vectors");
    sandbox.cctx(&SYNC).exits(0);
    assert_eq!(sql(hybrid).hides("words_only").json()["rows"], json!([["park"], ["sendInvoice"]]));
    let joined =
        "SELECT c.symbol, v.score > 0.99 FROM vector_search('delete', 4) v JOIN chunks c ON c.id = v.chunk_id
        WHERE regexp_like(c.text, 'era[s]e')";
    assert_eq!(sql(joined).json()["rows"], json!([["scrap", 1]]));
    assert_eq!(
        sql("SELECT count(*) FROM vector_search('car', 9223372036854775807)").json()["rows"],
        json!([[4]])
    );
    sql("SELECT * FROM vector_search('', 1)").fails_with("the query is empty");
}

#[test]
fn the_nearest_is_found_among_more_than_are_compared_exactly() {
    let (sandbox, _server) = with_ollama();
    sandbox.write("a.py", functions(1100).replace("return", "return money +"));
    sandbox.cctx(&SYNC).exits(0);
    assert_eq!(best(&sandbox, &[], "doze"), "rest");
}

fn folder_of_vectors(sandbox: &Sandbox) -> std::path::PathBuf {
    sandbox.state.join("index").read_dir().unwrap().next().unwrap().unwrap().path().join("vectors-v1")
}

#[test]
fn a_store_of_version_1_opens() {
    let (sandbox, server) = with_ollama();
    sandbox.cctx(&["sync", "--symbols"]).exits(0);
    for (path, bytes) in sandbox.files_in(&fixture("stores/vectors-v1")) {
        sandbox.write(folder_of_vectors(&sandbox).join(path.file_name().unwrap()), bytes);
    }
    assert_eq!(best(&sandbox, &[], "automobile"), "park");
    assert_eq!(embedded(&server), [""; 0]);
}

#[test]
fn damaged_files_are_made_again() {
    let (sandbox, _server) = with_ollama();
    sandbox.cctx(&SYNC).exits(0);
    assert_eq!(best(&sandbox, &[], "automobile"), "park");
    for path in sandbox.files_in(&folder_of_vectors(&sandbox)).into_keys() {
        sandbox.write(path, "not what was written");
    }
    sandbox.cctx(&["search", "park"]).exits(0).shows("by words only: there are no vectors");
    sandbox.cctx(&SYNC).exits(0).shows("4 newly embedded");
    assert_eq!(best(&sandbox, &[], "automobile"), "park");
}

#[test]
fn a_file_that_changes_during_a_search_needs_no_sync() {
    let sandbox = project("");
    let (garage, is_due) = (sandbox.project.join("garage.py"), Arc::new(AtomicBool::new(false)));
    let should_write = Arc::clone(&is_due);
    let server = Server::start(move |request| {
        if should_write.swap(false, SeqCst) {
            std::fs::write(&garage, GARAGE).unwrap();
        }
        models::ollama(request)
    });
    configure(&sandbox, &served_by("ollama", &server));
    sandbox.cctx(&SYNC).exits(0);
    sandbox.write("garage.py", functions(1));
    is_due.store(true, SeqCst);
    sandbox.cctx(&["search", "post"]).shows("files changed during the search; ask again").hides("cctx sync");
    assert_eq!(best(&sandbox, &[], "automobile"), "park");
}
