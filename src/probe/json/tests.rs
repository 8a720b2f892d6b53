use proptest::prelude::*;
use serde_json::{Value, json};

use super::node::{Node, to_value};
use super::*;
use crate::answer::Answer;
use crate::probe::records::Question;

fn with_source<T>(text: &str, read: impl FnOnce(&Source) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.json"), text).unwrap();
    read(&Source::of_file("a.json".into(), "a.json".into(), folder.path().join("a.json")))
}

/// `flags` are pairs such as `("where", "a=1")`.
fn ask(text: &str, flags: &[(&str, &str)]) -> Result<JsonAnswer> {
    let all = |name: &str| -> Vec<&str> {
        flags.iter().filter(|(flag, _)| *flag == name).map(|(_, value)| *value).collect()
    };
    let conditions: Vec<String> = all("where").into_iter().map(str::to_owned).collect();
    let mut question = Question::new(&conditions, all("count-by").pop(), all("stats").pop())?;
    let selected = all("select").into_iter().map(|name| question.field(name)).collect();
    let (path, area) =
        (all("path").pop().map(str::to_owned), all("bbox").pop().map(|area| area.parse().unwrap()));
    let request = Request { path, question, selected, samples: None, area };
    with_source(text, |source| probe(source, request, Budget::PROBE, &Scrubber::default()))
}

fn text(json: &str, flags: &[(&str, &str)]) -> String {
    ask(json, flags).map_or_else(|error| error.to_string(), |answer| answer.text(Budget::PROBE))
}

fn orders(count: usize) -> Vec<Value> {
    let order = |id: usize| json!({ "id": id, "state": format!("s{}", id % 8), "buyer": { "city": format!("c{id}") }, "tags": ["a", if id.is_multiple_of(4) { "b" } else { "c" }] });
    (0..count).map(order).collect()
}

#[track_caller]
fn shows(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no {wanted:?} in:\n{text}");
}

#[test]
fn what_fits_is_printed_whole_with_its_digits() {
    let written =
        "{ // reply\n \"ok\": false, /* id */ \"id\": 123456789012345678901234567890, \"n\": [1.10, NaN,], }";
    assert_eq!(
        text(written, &[]),
        "{\"ok\":false,\"id\":123456789012345678901234567890,\"n\":[1.10,\"NaN\"]}\n"
    );
}

#[test]
fn a_digest_covers_all_records_and_labels_its_samples() {
    let wrapped =
        json!({ "errors": ["quota"], "page": { "next": 2 }, "data": { "orders": orders(8000) } }).to_string();
    let digest = text(&wrapped, &[]);
    shows(
        digest.lines().next().unwrap(),
        "8000 records at data.orders; 3 of 8000 shown; more: pctx json a.json",
    );
    shows(&digest, r#"{"errors":["quota"],"page":{"next":2},"data":{"orders":["…8000 items"]}}"#);
    shows(&digest, "id: integer, 0..7999\n");
    (0..8).for_each(|state| shows(&digest, &format!("\"s{state}\" ×1000")));
    shows(&digest, "samples, the first 3 of 8000:\n");
}

#[test]
fn every_layout_gives_the_same_counts() {
    let records = orders(6000);
    let lines: Vec<String> = records.iter().map(Value::to_string).collect();
    let pages: Vec<String> = records.chunks(3000).map(|page| json!(page).to_string()).collect();
    let keyed: Value = records.iter().map(|record| (format!("k{}", record["id"]), record.clone())).collect();
    for layout in [
        json!(records).to_string(),
        serde_json::to_string_pretty(&json!({ "meta": [{ "a": 1 }], "result": records })).unwrap(),
        format!("[\r\n{},\r\n]", lines.join(",\r\n")),
        lines.join("\r\n\r\n"),
        lines.join(""),
        format!("```json\n{}\n```\n", lines.join("\n")),
        format!("```json\n{}\n```", json!({ "data": records })),
        records.iter().map(|record| serde_json::to_string_pretty(record).unwrap() + "\n").collect(),
        pages.join(""),
        keyed.to_string(),
    ] {
        let answer = text(&layout, &[("where", "id>=4000"), ("count-by", "tags")]);
        shows(&answer, "2000 of 6000 records match");
        shows(&answer, "a 2000\nc 1500\nb 500\n");
    }
}

#[test]
fn an_object_keyed_by_data_is_one_line_of_the_schema() {
    let records: Value =
        (0..300).map(|n| json!({ "needs": { format!("lib{}", n % 90): "1.0" }, "name": n })).collect();
    shows(
        &text(&records.to_string(), &[]),
        "\nneeds: object, keyed by data such as lib0, lib1, lib2\nname: ",
    );
}

#[test]
fn the_array_with_the_named_field_is_chosen() {
    let document = json!({ "orders": orders(50), "users": [{ "role": "admin" }] }).to_string();
    shows(&text(&document, &[("count-by", "role")]), "1 record at users; or --path orders (50)\n");
}

#[test]
fn null_empty_and_absent_stay_apart() {
    let rows = "{\"a\":null,\"b\":1}\n{\"a\":\"\",\"b\":2}\n{\"b\":3}\n";
    shows(&text(rows, &[("select", "b"), ("select", "a")]), "b\ta\n1\tnull\n2\t\"\"\n3\t(absent)\n");
    shows(&text(rows, &[("count-by", "a")]), "(3 values)");
}

#[test]
fn paths_reach_dotted_keys_positions_and_single_values() {
    let document = r#"{"a": [{"log.level": "x", "n": [5, 6]}, {"log.level": "y", "n": [7]}]}"#;
    shows(&text(document, &[("path", "a"), ("where", "n[1]=6"), ("select", "log.level")]), "log.level\nx\n");
    assert_eq!(text(document, &[("path", "$.a[1].n.0")]), "7\n");
    shows(&text(document, &[("path", "aa")]), "nearest paths: a");
}

#[test]
fn a_misspelt_field_names_the_nearest() {
    let document = json!(orders(9)).to_string();
    shows(&text(&document, &[("where", "id<0"), ("stats", "buyer.cty")]), "nearest fields: buyer.city");
    assert_eq!(ask(&document, &[("where", "refund?")]).unwrap().status(), 1);
}

#[test]
fn broken_json_gives_line_and_column() {
    shows(&text("{\n  \"é\": 1 \"b\": 2\n}", &[]), "line 2, column 10: expected `,` or `}`");
    shows(&text("[\n{\"a\":1},\n{\"a\":2}\n{\"a\":3}\n]", &[]), "line 4, column 1");
    shows(&text("{\"a\":1}}", &[]), "line 1, column 8: expected the end");
    shows(&text(&"[".repeat(1_000_000), &[]), "nesting deeper than the limit");
    let large = serde_json::to_string_pretty(&orders(9000)).unwrap();
    shows(
        &text(&large[..large.len() - 2], &[]),
        &format!("line {}, column 4: the text ends", large.lines().count() - 1),
    );
}

#[test]
fn bad_rows_are_located_and_the_rest_is_answered() {
    let rows = "starting up\n{\"a\":1}\n{\"a\":\n{\"a\":1}\n{\"a\":1} oops\n{\"a\":2}\n{\"a\":\"x";
    let answer = text(rows, &[("count-by", "a")]);
    shows(
        &answer,
        "3 records; 4 bad rows skipped (line 1, column 1: expected a value; line 3; line 5; line 7)",
    );
    shows(&answer, "1 2\n2 1\n");
}

#[test]
fn features_are_filtered_by_area_and_property() {
    let feature = |n: i32| json!({ "type": "Feature", "properties": { "odd": n % 2 == 1 }, "geometry": { "type": "Point", "coordinates": [n - 179, 10] } });
    let document =
        json!({ "type": "FeatureCollection", "features": (0..359).map(feature).collect::<Value>() })
            .to_string();
    shows(&text(&document, &[]), "bbox: -179,10,179,10\n");
    shows(&text(&document, &[("bbox", "177,0,-179,20"), ("count-by", "odd")]), "false 3\ntrue 1\n");
}

#[test]
fn no_question_gets_round_a_mask() {
    let record = json!({ "db": { "password": "hunter2" }, "env": [{ "value": "hunter2", "name": "API_TOKEN" }], "url": "pg://a:hunter2@h" });
    let document = json!(vec![record; 300]).to_string();
    for flags in [
        &[][..],
        &[("count-by", "db.password")],
        &[("select", "env.value"), ("select", "db.*"), ("select", "url")],
        &[("path", "0.db.password")],
    ] {
        let answer = text(&document, flags);
        assert!(answer.contains("[REDACTED:") && !answer.contains("hunter2"), "{answer}");
    }
    assert_eq!(ask(&document, &[("where", "db.password~=hunt")]).unwrap().status(), 1);
}

fn search_where(json: &str, condition: Option<&str>, query: &str) -> String {
    let question = Question::new(&Vec::from_iter(condition.map(str::to_owned)), None, None).unwrap();
    let (request, queries) = (Request { question, ..Request::default() }, [query.to_owned()]);
    with_source(json, |source| {
        SearchAnswer::run(source, &request, &queries, Budget::PROBE, &Scrubber::default())
    })
    .map_or_else(|error| error.to_string(), |answer| answer.text(Budget::PROBE))
}

#[test]
fn a_value_too_large_to_parse_at_once_is_masked_as_a_small_one_is() {
    let padding = json!(vec!["pad"; 60_000]);
    for object in [
        json!({ "name": "DB_PASSWORD", "value": "hunter2", "pad": padding }),
        json!({ "value": "hunter2", "name": "DB_PASSWORD", "pad": padding }),
    ] {
        let document = object.to_string();
        for answer in
            [text(&document, &[]), text(&document, &[("path", "value")]), search(&document, "value")]
        {
            assert!(answer.contains("[REDACTED:") && !answer.contains("hunter2"), "{answer}");
        }
    }
    shows(&text(r#"["--password", "hunter2"]"#, &[("count-by", ".")]), "[REDACTED:password]");
}

#[test]
fn a_search_refuses_a_filter_on_a_misspelt_field() {
    shows(&search_where(r#"[{"age": 9}]"#, Some("agee>8"), "age"), "has a field `agee`");
}

#[test]
fn a_search_reads_escapes_as_what_they_stand_for() {
    shows(&search(r#"{"n": "C:\\new\\tools"}"#, "new"), "1 match");
    shows(&search(r#"{"n": "one\ntwo"}"#, "two"), "1 match");
}

#[test]
fn a_line_that_opens_a_comment_swallows_no_rows() {
    let rows = "{\"a\":1}\n/*.js matched\n{\"a\":2}\n/* fine */\n{\"a\":3}\n";
    let answer = ask(rows, &[("count-by", "a")]).unwrap();
    assert_eq!((answer.findings.tally.records, answer.bad_rows.count), (3, 1));
}

#[test]
fn a_user_s_pattern_masks_keys_too() {
    let document = json!(vec![json!({ "acme-4471": 1 }); 900]).to_string();
    let scrubber = Scrubber::new(&["acme-[0-9]+".to_owned()], &[]).unwrap();
    let answer = with_source(&document, |source| probe(source, Request::default(), Budget::PROBE, &scrubber));
    assert!(!answer.unwrap().text(Budget::PROBE).contains("4471"));
}

#[test]
fn a_version_is_counted_as_it_is_written() {
    shows(&text(r#"[{"v": 3.10}, {"v": 3.1}, {"v": 3.10}]"#, &[("count-by", "v")]), "3.10 2\n3.1 1\n");
}

#[test]
fn a_filter_or_a_count_that_met_a_mask_says_so() {
    let document = r#"[{"password": "hunter2", "n": 1}, {"password": "hunter3", "n": 2}]"#;
    for flags in [("where", "password=hunter2"), ("count-by", "password"), ("stats", "password")] {
        shows(text(document, &[flags]).lines().next().unwrap(), "values of password were masked");
        assert_eq!(ask(document, &[flags]).unwrap().json(Budget::PROBE)["masked"], json!(["password"]));
    }
    for flags in [("where", "n=1"), ("where", "password?")] {
        assert!(!text(document, &[flags]).contains("were masked"));
    }
}

#[test]
fn a_package_s_own_facts_come_before_its_versions_and_their_hashes() {
    let hash = "sha512-".to_owned() + &"Zm9v".repeat(22);
    let version = |n: usize| json!({ "version": format!("1.{n}.0"), "main": "index.js", "dist": { "integrity": hash, "shasum": "7b33".repeat(10) } });
    // With a long readme the versions are too small a part to be the records.
    for (count, readme) in [(900, 10), (30, 3000)] {
        let keyed = |value: &dyn Fn(usize) -> Value| {
            (0..count).map(|n| (format!("1.{n}.0"), value(n))).collect::<Value>()
        };
        let tags = json!({ "alpha": "3.0.0-a", "beta": "3.0.0-b", "canary": "3.0.0-c", "next": "3.0.0", "latest": "1.29.0" });
        let document = json!({
            "name": "left-right", "dist-tags": tags, "versions": keyed(&version), "time": keyed(&|_| json!("2024-01-31")),
            "readme": "words ".repeat(readme), "license": "MIT", "repository": { "url": "https://example.com/lr.git" },
        });
        let digest = text(&document.to_string(), &[]);
        for fact in [&tags.to_string(), r#""license":"MIT""#, "https://example.com/lr.git"] {
            shows(&digest, fact);
        }
        assert!(!digest.contains(&hash), "{digest}");
    }
}

fn search(json: &str, query: &str) -> String {
    search_where(json, None, query)
}

#[test]
fn a_query_finds_a_record_by_words_of_different_fields_and_a_key_by_its_path() {
    let document = json!({ "paging": { "retry.after": 30 }, "data": orders(30_000) }).to_string();
    let found = search(&document, "s3 c20003");
    assert!(found.lines().nth(1).unwrap().starts_with(r#"data[20003]: {"id":20003,"#), "{found}");
    assert_eq!(search(&document, "retry"), "a.json: 1 match\npaging: {\"retry.after\":30}\n");
    shows(search(&document, "city").lines().next().unwrap(), "a.json: 30000 matches, best first; ");
}

#[test]
fn a_match_in_a_large_record_names_the_record_and_is_shown_around_its_words() {
    let body = format!("{0}the disk is full\n{0}", "filler ".repeat(200));
    let found = search(
        &json!([{ "number": 7, "a.b": { "body": body, "password": "hunter2" } }]).to_string(),
        "disk full",
    );
    shows(&found, "long texts clipped");
    shows(&found, r#"[0]["a.b"].body (in number 7): "…"#);
    shows(&found, "the disk is full");
    shows(&search(r#"{"password": "hunter2"}"#, "hunter2"), "no match; secrets in 1 value were masked");
}

fn any_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        "[a한😀\"\\\\\n\u{1}]{0,60}".prop_map(Value::from)
    ];
    leaf.prop_recursive(5, 400, 14, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..14).prop_map(Value::from),
            prop::collection::vec(("[a-c.\"\n]{0,3}", inner), 0..14).prop_map(Value::from_iter)
        ]
    })
}

proptest! {
    #![proptest_config(crate::testing::seeded(128))]

    #[test]
    fn values_parse_as_serde_wrote_them_and_fit_any_budget(value in any_value(), bytes in 400..2000_usize) {
        let written = serde_json::to_string_pretty(&value).unwrap().replace('😀', "\\ud83d\\ude00");
        let compact = Node::of(&written, &mut Vec::new()).unwrap().to_masked(None, &Scrubber::default());
        prop_assert_eq!(&to_value(&compact), &value);
        let answer = ask(&written, &[]).unwrap().text(Budget::of(bytes));
        prop_assert!(answer.len() <= bytes, "{}", answer);
    }

    #[test]
    fn whatever_serde_accepts_is_accepted_and_nothing_panics(written in r#"([\[\]{},:" \n/*\\e.0-9é-]|"a"|"a":|null|\\u00){1,14}"#) {
        let is_valid = serde_json::from_str::<Value>(&written).is_ok();
        prop_assert!(ask(&written, &[]).is_ok() || !is_valid);
    }

    #[test]
    fn damaged_json_is_an_answer_or_an_error(
        written in crate::testing::mutated_text(&[
            r#"{"data": [{"id": 1, "a": {"b": [1.5e3, -0, null]}, "é": "x\u00e9\ud83d\ude00\n"}, {"id": NaN, "token": "t"}], "n": true} // end"#,
            "{\"a\":1,\"lat\":5,\"lon\":6}\r\n{\"a\":[\"2024-01-31\",{}]} /* c */\n```\n[1,[2],]\n",
            r#"{"type": "Feature", "geometry": {"coordinates": [[1, 2], [3, 4]]}, "properties": {"name": "password", "value": 12345678901234567890}}"#,
        ]),
        path in crate::testing::mutated_text(&[r#"data[0].a["b"][*]"#, "$.a.1", "/data/0/~1é"]),
    ) {
        let condition = format!("{path}>=1");
        for flags in [&[][..], &[("path", path.as_str())], &[("where", condition.as_str()), ("count-by", "a"), ("stats", "id")]] {
            match ask(&written, flags) {
                Ok(answer) => prop_assert!(!answer.text(Budget::of(300)).is_empty() && answer.json(Budget::of(600)).is_object()),
                Err(error) => prop_assert!(error.hint.is_some(), "{}", error),
            }
        }
        let found = with_source(&written, |source| SearchAnswer::run(source, &Request::default(), std::slice::from_ref(&path), Budget::PROBE, &Scrubber::default()));
        prop_assert!(found.map_or(true, |answer| answer.text(Budget::PROBE).starts_with("a.json: ")));
    }
}
