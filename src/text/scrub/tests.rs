use proptest::prelude::*;
use serde_json::json;

use super::*;

fn scrub(text: &str) -> String {
    Scrubber::default().text(text).into_owned()
}

/// Built at run time, so that secret scanners do not take the samples for leaks.
fn token(prefix: &str) -> String {
    format!("{prefix}{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6uX9zA2")
}

#[test]
fn provider_tokens_are_masked_wherever_they_stand() {
    let prefixes = [
        "ghp_",
        "github_pat_",
        "glpat-",
        "sk-ant-api03-",
        "sk-proj-",
        "sk_live_",
        "xoxb-",
        "npm_",
        "hf_",
        "AIza",
    ];
    let mut secrets = prefixes.map(token).to_vec();
    secrets.push(["AKIA", "IOSFODNN7EXAMPLE"].concat());
    secrets.push(format!("{}.{}.{}", token("eyJ"), token("eyJ"), token("")));
    for secret in secrets {
        for (before, after) in
            [("", ""), ("using ", " now"), ("\"a\\n", "\""), ("\x1b[1m", "\x1b[0m"), ("키", "를")]
        {
            let masked = scrub(&format!("{before}{secret}{after}"));
            assert!(masked.contains(MARKER_START) && !masked.contains(&secret[8..]), "{masked}");
        }
    }
}

#[test]
fn must_mask() {
    for (text, expected) in [
        ("postgres://app:p@ss@db:5432/x", "postgres://app:[REDACTED:password]@db:5432/x"),
        ("Authorization: Bearer abc", "Authorization: Bearer [REDACTED:authorization]"),
        ("-H 'authorization: Basic dTpw' x", "-H 'authorization: Basic [REDACTED:authorization]' x"),
        ("sent Bearer abc123def456.", "sent Bearer [REDACTED:token]"),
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
        text in r#"(password|token|Cookie|Authorization|Bearer|mysql|curl | -u| -p|--|://|-----(BEGIN|END) PRIVATE KEY-----|eyJ|[=:>@"'\\ \n<é한a1]){0,24}"#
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
