use proptest::prelude::*;
use serde_json::json;

use super::sample::Sample;
use super::*;

fn scrub(text: &str) -> String {
    Scrubber::default().text(text).into_owned()
}

/// Built at run time, so that secret scanners do not take the samples for leaks.
fn token(prefix: &str) -> String {
    format!("{prefix}{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6uX9zA2")
}

/// `marked` without its marks, and with `#` for each secret.
fn unmark(marked: &str) -> (String, String) {
    let marked = marked.replace('…', &token(""));
    let shape =
        marked.split(['«', '»']).enumerate().map(|(index, piece)| if index % 2 == 0 { piece } else { "#" });
    (marked.replace(['«', '»'], ""), shape.collect())
}

/// `text` scrubbed, with `#` for each marker.
fn shape_of(text: &str) -> String {
    let scrubbed = scrub(text);
    assert_eq!(scrub(&scrubbed), scrubbed, "masking twice");
    regex::Regex::new(r"\[REDACTED:[a-z-]+\]").unwrap().replace_all(&scrubbed, "#").into_owned()
}

/// Checks that exactly what stands between `«` and `»` is masked.
fn check<'t>(cases: impl IntoIterator<Item = &'t str>) {
    let mut wrong = Vec::new();
    for (text, expected) in cases.into_iter().map(unmark) {
        let shape = shape_of(&text);
        // A number's marker is a string.
        if shape != expected && shape != expected.replace(": #}", ": \"#\"}") {
            wrong.push(format!("{text}\n  gives\n{shape}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

fn samples() -> Vec<&'static Sample> {
    let mut samples: Vec<&Sample> = names::NOUNS.iter().map(|row| &row.sample).collect();
    samples.extend(values::HARMLESS.iter().map(|row| &row.sample));
    samples.extend(syntax::SYNTAXES.iter().map(|row| &row.sample));
    samples.extend(tokens::SHAPES.iter().map(|row| &row.sample));
    samples.extend(addresses::ADDRESSES.iter().map(|row| &row.sample));
    samples.extend(commands::COMMANDS.iter().map(|row| &row.sample));
    samples
}

#[test]
fn every_row_masks_its_sample_and_keeps_its_look_alike() {
    assert!(samples().iter().all(|sample| sample.hides.contains('«') && !sample.keeps.contains('«')));
    check(samples().iter().flat_map(|sample| [sample.hides, sample.keeps]));
}

#[test]
fn each_written_form_is_masked_exactly() {
    check(include_str!("../../../fixtures/secrets/written.txt").split("\n\n"));
}

#[test]
fn no_secret_is_left_in_what_real_tools_printed() {
    for case in include_str!("../../../fixtures/secrets/recorded.txt").split("\n## ") {
        let scrubbed = scrub(&case.replace(['«', '»'], ""));
        for secret in case.split(['«', '»']).skip(1).step_by(2) {
            assert!(!scrubbed.contains(secret), "{scrubbed}");
        }
    }
}

#[test]
fn provider_tokens_are_masked_wherever_they_stand() {
    for (before, after) in
        [("", ""), ("using ", " now"), ("\"a\\n", "\""), ("\x1b[1m", "\x1b[0m"), ("키", "를")]
    {
        let masked = scrub(&format!("{before}{}{after}", token("ghp_")));
        assert!(masked.contains("[REDACTED:github-token]") && !masked.contains("aB3"), "{masked}");
    }
}

#[test]
fn a_secret_of_any_length_is_masked_whole() {
    let long = token("").repeat(500);
    let cases = [
        "DB_PASSWORD=«@»",
        r#"{"token": "«@»", "n": 1}"#,
        "<password>«@»</password>",
        "deploy --token «@» now",
    ];
    check(cases.map(|case| case.replace('@', &long)).iter().map(String::as_str));
}

#[test]
fn must_mask() {
    for (text, expected) in [
        ("postgres://app:p@ss@db:5432/x", "postgres://app:[REDACTED:password]@db:5432/x"),
        ("Authorization: Bearer abc", "Authorization: Bearer [REDACTED:authorization]"),
        ("-H 'authorization: Basic dTpw' x", "-H 'authorization: Basic [REDACTED:authorization]' x"),
        ("sent Bearer abc123def456.", "sent Bearer [REDACTED:token]."),
        ("Cookie: sid=abc; theme=dark", "Cookie: [REDACTED:cookie]"),
        ("< Set-Cookie: sid=abc; Path=/", "< Set-Cookie: [REDACTED:cookie]"),
        ("X-Api-Key: 0a1b2c3d", "X-Api-Key: [REDACTED:key]"),
        ("export PGPASSWORD=hunter make", "export PGPASSWORD=[REDACTED:password] make"),
        ("AWS_SECRET_ACCESS_KEY=wJalr/K7+bPx", "AWS_SECRET_ACCESS_KEY=[REDACTED:key]"),
        ("  password: hunter", "  password: [REDACTED:password]"),
        ("login failed, password: hunter2 given", "login failed, password: [REDACTED:password] given"),
        ("db_pass = 'two words'", "db_pass = '[REDACTED:password]'"),
        (r#"{"clientSecret": "a\"b", "n": 1}"#, r#"{"clientSecret": "[REDACTED:secret]", "n": 1}"#),
        (r#""{\"token\":\"abc\"}""#, r#""{\"token\":\"[REDACTED:token]\"}""#),
        ("GET /a?access_token=abc&page=2", "GET /a?access_token=[REDACTED:token]&page=2"),
        ("Server=a;Pwd=abc;Db=b", "Server=a;Pwd=[REDACTED:password];Db=b"),
        ("<password>abc</password>", "<password>[REDACTED:password]</password>"),
        ("deploy --token t0k3n --fast", "deploy --token [REDACTED:token] --fast"),
        ("curl -u me:abc host", "curl -u me:[REDACTED:password] host"),
        ("mysql -u root -pabc shop", "mysql -u root -p[REDACTED:password] shop"),
        ("//host/:_authToken=abc-123", "//host/:_authToken=[REDACTED:token]"),
        ("API key: 0a1b2c3d4e", "API key: [REDACTED:key]"),
    ] {
        assert_eq!(scrub(text), expected);
        assert_eq!(scrub(expected), expected, "masking twice");
    }
}

#[test]
fn must_survive() {
    for text in [
        r#"if token == "" {"#,
        "password: undefined",
        "max_tokens=4096 token_count: 12 token=5",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "id 550e8400-e29b-41d4-a716-446655440000",
        "the bearer of bad news",
        "SyntaxError: Unexpected token: '}'",
        "error: invalid password: authentication failed for user",
        "Authorization: failed for this user",
        "test auth::token::refresh ... ok",
        "test_password: FAILED",
        "    password: String,",
        "token = get_token(user)",
        "login(password=password, token=self.token)",
        "password = os.environ['DB_PASSWORD']",
        "GITHUB_TOKEN: ***",
        "token: ${{ secrets.TOKEN }}",
        "PASSWORD=$DB_PASSWORD PWD=/home/me",
        r#"url = "password=" + value + "&x""#,
        "npm_config_user_agent_for_this_long_name sk-learn-pipeline-for-the-model",
        "--password PASSWORD  the --token flag is required",
        "https://example.com:8080/a@b git@example.com:a/b.git",
        "next_page_token=CiAKGjBpNDd2 has_password=1",
        "pass: 12, fail: 0",
        "credentials: 'include'",
    ] {
        assert_eq!(scrub(text), text);
    }
}

#[test]
fn a_private_key_is_masked_and_keeps_its_lines() {
    let (begin, end) = (["-----BEGIN RSA", " PRIVATE KEY-----"].concat(), "-----END RSA PRIVATE KEY-----");
    let (body, mask) = (token("MIIE+/"), "[REDACTED:private-key]");
    assert_eq!(
        scrub(&format!("{begin}\n12:00 {body}\nQw==\n{end}\nerror: after")),
        format!("{begin}\n12:00 {mask}\n{mask}\n{end}\nerror: after")
    );
    assert_eq!(scrub(&format!(r#""{begin}\n{body}\n{end}\n""#)), format!(r#""{begin}{mask}{end}\n""#));
    let quoted = format!("expected {begin} in the file\nerror: bad key\nFAILED");
    assert_eq!(scrub(&quoted), quoted);
}

#[test]
fn json_is_masked_by_key() {
    let mut value = json!({
        "password": 1234, "api_key": ["a"], "token": "", "secret": null, "max_tokens": 9,
        "env": [{"name": "DB_PASSWORD", "value": "x"}, {"name": "PORT", "value": "80"}],
    });
    assert!(Scrubber::default().json(&mut value));
    let expected = json!({
        "password": "[REDACTED:password]", "api_key": ["[REDACTED:key]"], "token": "", "secret": null, "max_tokens": 9,
        "env": [{"name": "DB_PASSWORD", "value": "[REDACTED:password]"}, {"name": "PORT", "value": "80"}],
    });
    assert_eq!(value, expected);
}

#[test]
fn users_add_patterns_and_exceptions() {
    let scrubber =
        Scrubber::new(&[r"acme-(\d+)".into()], &["design_token".into(), "changeme".into()]).unwrap();
    let text = "acme-42 design_token=blue5 PASSWORD=changeme";
    assert_eq!(scrubber.text(text), text.replace("42", "[REDACTED:custom]"));
    assert!(Scrubber::new(&["(".into()], &[]).is_err());
}

proptest! {
    #![proptest_config(crate::testing::seeded(1000))]

    #[test]
    fn any_text_keeps_its_lines(
        text in r#"(password|DB_PASS|token|CREATE TABLE t|kty|sensitive|true|SecureString|SecretList|kind|redis-cli| -a|- |\\u003c|Private-Key|secrets|Cookie|Authorization|Bearer|mysql|curl |IDENTIFIED BY|name|value|apiVersion: v1|kind: Secret|data|INSERT INTO t |VALUES|<<EOT|-----| -u| -p|--|://|-----(BEGIN|END) PRIVATE KEY-----|eyJ|cG9zdGdy|\[REDACTED:|[=:>@"'\\ \n\t<é한│a1,;|(){}\[\]/&$-]){0,24}"#
    ) {
        prop_assert_eq!(scrub(&text).split('\n').count(), text.split('\n').count());
    }
}

#[test]
fn a_value_is_masked_by_the_name_beside_it_and_no_further() {
    let yaml = "- name: DB_PASSWORD\n  value: hunter\n- name: MODE\n  value: fast\n- name: API_KEY\n  from: vault\n  value: far";
    assert_eq!(scrub(yaml), yaml.replace("hunter", "[REDACTED:password]"));
    let json = r#"[{"name":"NPM_TOKEN","value":"abc"},{"name":"HOME","value":"/h"}]"#;
    assert_eq!(scrub(json), json.replace("abc", "[REDACTED:token]"));
}

#[test]
fn a_member_is_masked_by_what_stands_beside_it() {
    for marked in [
        r#"{"kind":"Secret","data":{"anything":"«eA==»"},"stringData":{"a":"«true story»"}}"#,
        r#"{"kind":"ConfigMap","apiVersion":"v1","data":{"mode":"ZmFzdCBtb2Rl"}}"#,
        r#"{"data":{"id":"VXNlcjoxMjM0"}}"#,
        r#"{"auths":{"r":{"auth":"«dXNlcjpwYXNz»"}},"auth":"basic"}"#,
        r#"{"ParameterKey":"DbPassword","ParameterValue":"«abc»"}"#,
        r#"{"Name":"/shop/db","Type":"SecureString","Value":"«abc»"}"#,
        r#"{"db":{"sensitive":true,"value":"«abc»"},"port":{"sensitive":false,"value":"80"}}"#,
        r#"{"args":["deploy","--password","«abc»","--port","80"]}"#,
        r#"{"value":"«a,b{c»","name":"DB_PASSWORD"}"#,
        r#"{"db":{"value":"«abc»","type":["list","string"],"sensitive":true},"port":{"value":"80"}}"#,
        r#"{"a":{"before":"«old»","after":"«abc»","after_sensitive":true},"b":{"after":"abc","after_sensitive":false}}"#,
        r#"{"db_password":{"default":"«abc»"},"port":{"default":"80"}}"#,
        r#"{"Value":"«abc»","Type":"SecureString"}"#,
        r#"{"d":"«abc»","kty":"EC","x":"abc"}"#,
        r#"{"cmd":["/usr/bin/redis-cli","-h","db","-a","«abc»","ping"],"other":["ls","-a","abc"]}"#,
        r#"["docker","login","-u","me","-p","«abc»","host"]"#,
        r#"["mysqladmin","ping","«-pabc»"]"#,
        r#"["docker","run","--name","mongo","-p","27017:27017","mongo"]"#,
        "{'user': ['me'], 'password': ['«abc»']}",
        r#"{"kty":"EC","x":"abc","d":"«abc»"}"#,
        r#"{"secrets":{"db":"«9f8e7d6c5b4a»","version_id":"9f8e7d6c5b4a"}}"#,
        r#"{"jsonwebtoken":"^9.0.2","csrf-token":"1.0.3","token":"ETH","customer_key":"9f8e7d6c5b4a"}"#,
    ] {
        let (text, expected) = unmark(marked);
        let scrubber = Scrubber::default();
        let mut copier = JsonCopier::new(&scrubber);
        let streamed = [text.as_str(), ""].map(|chunk| copier.push(chunk).to_string()).concat();
        assert_eq!(shape_of(&streamed), expected);
        assert_eq!(shape_of(&scrubber.redact_json_line(&text)), expected);
    }
}

#[test]
fn a_table_straight_after_another_is_masked_by_its_own_header() {
    let text = scrub("id|password|role\n1|hunter2|x\nid|name|password\n1|bob|s3cr3tpw");
    assert!(!text.contains("hunter2") && !text.contains("s3cr3tpw"), "{text}");
}
