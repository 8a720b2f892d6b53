//! The four back ends: their requests, limits, keys and errors.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::json;

use super::models::{self, json_reply};
use super::{SYNC, best, configure, embedded, functions, project, run, served_by, with_ollama};
use crate::server::{Request, Server, reply};

/// Any model that it is asked for has these weights, behind a redirect as on the real hub.
fn hub(weights: Vec<u8>) -> Server {
    Server::start(move |request| match request.target.split_once("/resolve/main/") {
        Some(("/acme/private", _)) => reply(401, &[], ""),
        Some((_, "tokenizer.json")) => reply(200, &[], models::tokenizer_json()),
        Some((_, "onnx/model.onnx")) => reply(302, &["Location: /blob"], ""),
        None if weights.is_empty() => b"HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\ncut".to_vec(),
        None => reply(200, &[], &weights),
        Some(_) => reply(404, &[], ""),
    })
}

#[test]
fn a_model_is_downloaded_once_and_again_if_it_is_damaged() {
    let (sandbox, hub) = (project("model = 'acme/tiny'"), hub(models::model_onnx()));
    let sync = || run(&sandbox, &[("HF_ENDPOINT", &hub.url(""))], &SYNC).exits(0);
    sync().shows("vectors: 4 of 4 passages, by local acme/tiny; 4 newly embedded");
    // `sendInvoice` is two words to the model.
    assert_eq!(best(&sandbox, &[], "payment"), "sendInvoice");
    let requests = hub.requests().len();
    sync();
    assert_eq!(hub.requests().len(), requests);
    let changed = models::tokenizer_json().replace("payment", "pavement");
    sandbox.write(sandbox.state.join("models/v1/acme--tiny/tokenizer.json"), changed);
    sandbox.cctx(&["search", "park"]).exits(0).shows("by words only").shows("its files are damaged");
    sync().shows("; 0 newly embedded");
    assert_eq!(best(&sandbox, &[], "payment"), "sendInvoice");
}

#[test]
fn a_bad_download_is_refused_and_not_kept() {
    for (settings, weights, fault) in [
        ("", models::model_onnx(), "its checksum is not the one that this release knows"),
        ("model = 'acme/tiny'", b"<html>Log in</html>".to_vec(), "its weights"),
        ("model = 'acme/tiny'", Vec::new(), "onnx/model.onnx broke off"),
        ("model = 'acme/private'", Vec::new(), "is not a public model"),
        ("model = '../model'", Vec::new(), "is no model on Hugging Face and no folder"),
        ("model = 'nomic-embed-text'", Vec::new(), "set embeddings.backend too"),
    ] {
        let (sandbox, hub) = (project(settings), hub(weights));
        run(&sandbox, &[("HF_ENDPOINT", &hub.url(""))], &SYNC).fails_with(fault);
        assert!(sandbox.files_in(&sandbox.state.join("models")).values().all(Vec::is_empty), "{fault}");
    }
}

#[test]
fn a_folder_is_a_model() {
    let sandbox = project("model = '~/model'");
    let folder = sandbox.home.join("model");
    sandbox.cctx(&SYNC).fails_with("it has no model.onnx");
    sandbox.write(folder.join("model.onnx"), models::model_onnx());
    sandbox.write(folder.join("tokenizer.json"), r#"{"model": {"type": "BPE", "vocab": {}, "merges": []}}"#);
    sandbox.cctx(&SYNC).fails_with("tokenizer.json is not a WordPiece tokenizer");
    sandbox.write(folder.join("tokenizer.json"), models::tokenizer_json());
    sandbox.cctx(&SYNC).exits(0);
    assert_eq!(best(&sandbox, &[], "automobile"), "park");
    // Its first token is the same in every text, so this is plainly another model.
    sandbox.write(folder.join("1_Pooling/config.json"), r#"{"pooling_mode_cls_token": true}"#);
    sandbox.cctx(&["search", "park"]).exits(0).shows("not the one that made the vectors");
}

#[test]
fn ollama_gets_the_prefixes_and_names_a_missing_model() {
    let (sandbox, server) = with_ollama();
    let settings = served_by("ollama", &server);
    configure(&sandbox, &format!("{settings}\nmodel = 'other'"));
    sandbox.cctx(&SYNC).fails_with("HTTP 404: model not found").fails_with("run `ollama pull other`");
    configure(&sandbox, &format!("{settings}\nquery_prefix = 'q: '\npassage_prefix = 'p: '"));
    sandbox.cctx(&SYNC).exits(0);
    assert_eq!(best(&sandbox, &[], "automobile"), "park");
    assert_eq!(embedded(&server)[0], "p: garage park");
    assert_eq!(models::texts(server.requests().last().unwrap())[0], "q: automobile");
}

#[test]
fn a_reply_that_is_not_one_vector_for_each_text_is_refused() {
    for (body, fault) in [
        (r#"{"embeddings": []}"#, "gave 0 vectors for 1 texts"),
        (r#"{"embeddings": [[]]}"#, "gave a vector of 0 numbers"),
        (r#"{"embeddings": [[1e39]]}"#, "ollama all-minilm"),
        ("<html>", "something other than vectors"),
        (r#"{"embeddings": [[1]]}"#, "stopped at 0 of 4 passages"),
    ] {
        let server = Server::start(move |_| reply(200, &[], body));
        project(&served_by("ollama", &server)).cctx(&SYNC).fails_with(fault);
    }
}

#[test]
fn a_reply_past_the_limit_points_to_the_settings() {
    let server = Server::start(|_| reply(200, &[], vec![b' '; 33 << 20]));
    let sandbox = project(&served_by("ollama", &server));
    sandbox.cctx(&SYNC).fails_with("larger than the limit").fails_with("embeddings.url");
}

/// Answers the second request, the first with passages, by `status`.
fn failing_once(status: u16, then: impl Fn(&Request) -> Vec<u8> + Send + Sync + 'static) -> Server {
    let count = AtomicUsize::new(0);
    Server::start(move |request| match count.fetch_add(1, SeqCst) {
        1 => reply(status, &["Retry-After: 0"], r#"{"error": "busy"}"#),
        _ => then(request),
    })
}

#[test]
fn tei_gets_its_key_and_batches_within_its_limit() {
    let key = [("CCTX_EMBEDDINGS_KEY", "k3y")];
    for (too_many, passing) in [(413, 429), (422, 503)] {
        let server = failing_once(passing, move |request| models::tei(request, too_many));
        let sandbox = project(&served_by("tei", &server));
        sandbox.write("steps.py", functions(20) + &"    go(a, b, c, d)\n".repeat(60));
        run(&sandbox, &key, &SYNC).exits(0).shows("24 of 24 passages, by tei");
        // The daemon starts without the key, and gets it with the next call.
        sandbox.cctx(&["search", "park"]).exits(0).shows("HTTP 401; set CCTX_EMBEDDINGS_KEY");
        assert_eq!(best(&sandbox, &key, "automobile"), "park");
    }
    let server = failing_once(424, |request| models::tei(request, 413));
    run(&project(&served_by("tei", &server)), &key, &SYNC).fails_with("tei answered HTTP 424: busy");
}

#[test]
fn bedrock_takes_an_api_key_and_one_text_a_request() {
    let server = failing_once(429, |request| models::bedrock(request, "Bearer right"));
    let sandbox = project(&served_by("bedrock", &server));
    sandbox.write("wide.py", format!("def wide():\n    return '{}'\n", "é ".repeat(9000)));
    sandbox.cctx(&SYNC).fails_with("Bedrock needs credentials");
    assert!(server.requests().is_empty());
    let key = [("AWS_BEARER_TOKEN_BEDROCK", "right")];
    run(&sandbox, &key, &SYNC).exits(0).shows("by bedrock amazon.titan-embed-text-v2:0");
    assert_eq!(best(&sandbox, &key, "automobile"), "park");
    let wrong = [("AWS_BEARER_TOKEN_BEDROCK", "expired")];
    run(&sandbox, &wrong, &["search", "park"]).exits(0).shows("HTTP 403").hides("Bearer expired");
    run(&sandbox, &[("AWS_BEARER_TOKEN_BEDROCK", "a\nb")], &SYNC)
        .fails_with("a character that no header may");
    configure(&sandbox, &format!("{}\nmodel = 'other'", served_by("bedrock", &server)));
    run(&sandbox, &key, &SYNC).fails_with("identifier is invalid").fails_with("a Titan text embedding model");
}

/// `.ci/embeddings` checks the signature itself against botocore's.
#[test]
fn bedrock_requests_are_signed() {
    let server = Server::start(|request| models::bedrock(request, "AWS4-HMAC-SHA256 Credential=EXAMPLE/"));
    let (sandbox, url) = (project("backend = 'bedrock'"), server.url(""));
    let mut variables = vec![
        ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", &*url),
        ("AWS_ACCESS_KEY_ID", "EXAMPLE"),
        ("AWS_SECRET_ACCESS_KEY", "not-a-secret"),
        ("AWS_SESSION_TOKEN", "for-now"),
    ];
    run(&sandbox, &variables, &SYNC).fails_with("Bedrock needs a region");
    variables.push(("AWS_REGION", "no/region"));
    run(&sandbox, &variables, &SYNC).fails_with("`no/region` is not an AWS region");
    variables.push(("AWS_REGION", "eu-west-1"));
    run(&sandbox, &variables, &SYNC).exits(0);
    assert_eq!(best(&sandbox, &variables, "automobile"), "park");
    let request = server.requests().pop().unwrap();
    let signed =
        "/eu-west-1/bedrock/aws4_request, SignedHeaders=content-type;host;x-amz-date;x-amz-security-token,";
    assert!(request.header("authorization").unwrap().contains(signed), "{request:?}");
    assert_eq!(request.header("x-amz-security-token"), Some("for-now"));
    assert!(!format!("{request:?}").contains("not-a-secret"));
}

#[test]
fn a_key_is_not_sent_in_the_clear() {
    // Were the request made, it would go to this proxy and no further.
    let proxy = Server::start(|_| json_reply(502, &json!({})));
    let sandbox = project("backend = 'tei'\nurl = 'http://models.invalid'");
    let variables = [("CCTX_EMBEDDINGS_KEY", "k3y"), ("HTTP_PROXY", &proxy.url(""))];
    run(&sandbox, &variables, &SYNC).fails_with("not sent to another machine over plain http");
    assert!(proxy.requests().is_empty());
}
