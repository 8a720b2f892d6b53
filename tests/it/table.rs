use std::io::Write;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::sandbox::{PCTX, Run, Sandbox, TOKEN, fixture};
use crate::server::{Server, reply};

/// Enough rows to be read in several parts.
fn orders(rows: u32) -> String {
    let row = |id: u32| {
        let total = if id.is_multiple_of(10) { String::new() } else { format!("{}.5", id % 100) };
        format!(
            "{id},{},2024-01-{:02},{total}\n",
            ["DE", "DE", "FR", "\"Korea, South\""][id as usize % 4],
            id % 28 + 1
        )
    };
    std::iter::once("id,country,day,total\n".to_owned()).chain((0..rows).map(row)).collect()
}

fn rows_of(sandbox: &Sandbox, source: &str, sql: &str) -> Value {
    sandbox.pctx(&["table", source, "--json", "--sql", sql]).exits(0).json()["rows"].take()
}

fn shop(sandbox: &Sandbox) -> Connection {
    let connection = Connection::open(sandbox.project.join("shop.db")).unwrap();
    let schema = "PRAGMA journal_mode = WAL;
        CREATE TABLE users(id INTEGER PRIMARY KEY, name TEXT, password TEXT);
        CREATE TABLE orders(id INTEGER PRIMARY KEY, user_id INTEGER REFERENCES users(id), total REAL);
        CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n;
        INSERT INTO users VALUES (1, 'Zoë', 'hunter2!x'), (2, 'Li', NULL);
        INSERT INTO orders VALUES (1, 1, 2.5), (2, 1, 4), (3, 2, NULL);";
    connection.execute_batch(schema).unwrap();
    connection
}

#[test]
fn the_digest_covers_every_row_and_labels_its_samples() {
    let sandbox = Sandbox::new();
    sandbox.write("orders.csv", orders(60_000));
    insta::assert_snapshot!(sandbox.pctx(&["table", "orders.csv"]).exits(0).stdout, @r"
    orders.csv: CSV, 1.6 MB, 60000 rows, 4 columns
    id: integer, 0 to 59999
    country: text, values: DE (30000), FR (15000), Korea, South (15000)
    day: date, 2024-01-01 to 2024-01-28
    total: number, 6000 nulls, 1.5 to 99.5
    first 5 rows (more with --samples N):
    id	country	day	total
    0	DE	2024-01-01	NULL
    1	DE	2024-01-02	1.5
    2	FR	2024-01-03	2.5
    3	Korea, South	2024-01-04	3.5
    4	DE	2024-01-05	4.5
    ");
}

#[test]
fn filters_counts_statistics_and_sql_agree() {
    let sandbox = Sandbox::new();
    sandbox.write("orders.csv", orders(60_000));
    let ask =
        ["table", "orders.csv", "--json", "--where", "total>50", "--count-by", "Country", "--stats", "total"];
    let answer = sandbox.pctx(&ask).exits(0).json();
    let sql = "SELECT count(*), sum(total), sum(country = 'DE') FROM t WHERE total > 50";
    let figures = json!([[answer["matched"], answer["stats"]["sum"].as_f64(), answer["counts"][0]["count"]]]);
    assert_eq!(figures, json!([[27_000, 2_038_500.0, 13_200]]));
    assert_eq!(rows_of(&sandbox, "orders.csv", sql), figures);
    sandbox
        .pctx(&["table", "orders.csv", "--where", "id>=59999", "--select", "day,id"])
        .shows("day\tid\n2024-01-24\t59999");
    sandbox.pctx(&["table", "orders.csv", "--where", "country=XX"]).exits(1).shows("0 of 60000 rows match");
}

#[test]
fn every_answer_keeps_its_budget_and_says_what_it_cut() {
    let sandbox = Sandbox::new();
    let line = |row: usize| {
        (0..60).map(|column| format!("value {row}é{column}")).collect::<Vec<_>>().join(",") + "\n"
    };
    sandbox.write("wide.csv", (0..40).map(line).collect::<String>());
    for ask in
        [&[][..], &["--where", "value 0é1?"], &["--count-by", "value 0é1"], &["--sql", "SELECT * FROM t"]]
    {
        for budget in [300, 4096].into_iter().filter(|budget| *budget == 300 || !ask.contains(&"--count-by"))
        {
            let arguments =
                [&["table", "wide.csv", "--budget", if budget == 300 { "300" } else { "4096" }], ask]
                    .concat();
            let (text, json) =
                (sandbox.pctx(&arguments).stdout, sandbox.pctx(&[&arguments[..], &["--json"]].concat()));
            assert!(text.len() <= budget && text.lines().next().unwrap().contains("--budget 0"), "{text}");
            assert!(json.stdout.len() <= budget && json.json()["truncated"] == true, "{json:?}");
        }
    }
}

#[test]
fn packed_and_recoded_text_says_what_was_undone() {
    let sandbox = Sandbox::new();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(b"name;n\r\nZo\xeb;1,5\r\n").unwrap();
    let utf16: Vec<u8> =
        "\u{feff}name\tn\r\nZoë\t1.5\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, detected) in
        [(gzip.finish().unwrap(), "CSV, semicolons, gzip, windows-1252"), (utf16, "TSV, UTF-16LE")]
    {
        sandbox.write("export", bytes);
        sandbox.pctx(&["table", "export"]).exits(0).shows(detected).shows("Zoë\t1.5");
    }
    sandbox.write("polish", b"skip me\na:b\n\xa3:1\n");
    let overridden =
        ["table", "polish", "--encoding", "windows-1250", "--delimiter", ":", "--skip-rows", "1"];
    sandbox.pctx(&overridden).shows("a\tb\nŁ\t1");
}

#[test]
fn bad_input_names_its_cause() {
    let sandbox = Sandbox::new();
    for (content, cause) in [
        (&b""[..], "it is empty"),
        (b"a,b\n1,\"2\n3,4\n", "line 2 is never closed"),
        (b"<!DOCTYPE html>", "HTML"),
        (b"PK\x03\x04cut", "workbook cannot be read"),
        (b"SQLite format 3\0cut short, as a copy in progress is", "not a database"),
        (b"{\n\"a\": [1]\n}", "pctx json"),
    ] {
        sandbox.write("bad", content);
        sandbox.pctx(&["table", "bad"]).fails_with(cause);
    }
    sandbox.write("a.csv", orders(3));
    sandbox.pctx(&["table", "a.csv", "--stats", "totl"]).fails_with("nearest columns: total");
    sandbox.pctx(&["table", "a.csv", "--sql", "SELECT contry FROM t"]).fails_with("nearest columns: country");
    sandbox.pctx(&["table", "a.csv", "--sql", "SELECT * FROM orders"]).fails_with("tables: t");
}

#[test]
fn json_lines_keep_their_types_and_nested_keys_can_be_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.jsonl",
        "{\"id\":\"7\",\"user\":{\"city\":\"Oslo\"}}\nbroken\n{\"late\":9007199254740993}\n",
    );
    assert_eq!(
        rows_of(&sandbox, "a.jsonl", "SELECT id, user->>'city', late FROM t"),
        json!([["7", "Oslo", null], [null, null, 9_007_199_254_740_993_u64]])
    );
    sandbox.pctx(&["table", "a.jsonl", "--count-by", "user.city"]).shows("Oslo 1").shows("first at line 2");
    sandbox.write("a.json", "[\n {\"n\": 1},\n {\"n\":\n 2}\n]");
    assert_eq!(rows_of(&sandbox, "a.json", "SELECT sum(n) FROM t"), json!([[3]]));
}

#[test]
fn sheets_are_listed_chosen_and_joined() {
    let sandbox = Sandbox::new();
    for name in ["tables/orders.xlsx", "tables/orders.ods"] {
        sandbox.write("book", std::fs::read(fixture(name)).unwrap());
        sandbox
            .pctx(&["table", "book"])
            .shows("sheet Orders: 3 rows")
            .shows("sheet Price list")
            .shows("starts at line 3");
        let sql =
            "SELECT zip, max(ordered), sum(shipping) FROM Orders JOIN \"Price list\" USING (zip) GROUP BY 1";
        assert_eq!(
            rows_of(&sandbox, "book", sql),
            json!([["01067", "2024-03-15", 9.8], ["80331", "2024-03-01", 5.9]])
        );
    }
    sandbox.pctx(&["table", "book", "--stats", "total"]).shows("sum 1212.5");
    sandbox.pctx(&["table", "book", "--count-by", "zip"]).fails_with("--table: Orders, Price list");
    sandbox.pctx(&["table", "book", "--table", "order"]).fails_with("nearest sheets: Orders");
    sandbox
        .pctx(&["table", "book", "--table", "price list", "--sql", "SELECT count(*) AS n FROM t"])
        .shows("n\n2");
}

#[test]
fn a_live_database_is_read_and_never_changed() {
    let sandbox = Sandbox::new();
    let _writer = shop(&sandbox);
    let digest =
        sandbox.pctx(&["table", "shop.db"]).exits(0).shows("table orders: 3 rows").shows("endless (view)");
    digest.shows("integer -> users.id").hides("hunter2");
    assert_eq!(
        rows_of(
            &sandbox,
            "shop.db",
            "SELECT name, sum(total) FROM users u JOIN orders ON user_id = u.id GROUP BY 1"
        ),
        json!([["Li", null], ["Zoë", 6.5]])
    );
    for sql in ["VACUUM INTO 'copy.db'", "ATTACH 'copy.db' AS c", "DELETE FROM users"] {
        sandbox.pctx(&["table", "shop.db", "--sql", sql]).fails_with("can only read");
    }
    assert!(!sandbox.project.join("copy.db").exists());
    sandbox.pctx(&["table", "shop.db", "--table", "endless", "--timeout", "0.05"]).fails_with("deadline");
}

#[test]
fn piped_input_is_kept_without_its_secrets_and_reads_the_same() {
    let sandbox = Sandbox::new();
    let text = format!(
        "Users\n\nid;password;note\n{}",
        format!("1;hunter2!x;\"a;\"\"b\"\" {TOKEN}\"\n").repeat(300)
    );
    let piped = |arguments: &[&str], text: &str| {
        Run::with_input(sandbox.command(PCTX).arg("table").args(arguments), text)
    };
    let first = piped(&[], &text).exits(0).shows("@s1: ").hides("hunter2").hides(TOKEN);
    let again = sandbox.pctx(&["table", "@s1"]);
    assert_eq!(first.stdout.split_once('\n').unwrap().1, again.stdout.split_once('\n').unwrap().1);
    sandbox.pctx(&["log", "@s1", "--budget", "0"]).exits(0).shows("[REDACTED:").hides("hunter2").hides(TOKEN);
    piped(&["--count-by", "note"], &text).shows("[REDACTED:").hides(TOKEN);
    piped(&["--where", "password~=hunter"], &text).exits(1);
    piped(&["--stats", "typo"], &text).fails_with("kept as @s4");
    piped(&[], "a,b\n1,2\n").shows("stdin: ").hides("@s");
}

#[test]
fn a_url_is_a_source() {
    let server = Server::start(|request| match request.target.as_str() {
        "/a.csv" => reply(200, &[], orders(8)),
        _ => reply(404, &[], "no such export"),
    });
    let sandbox = Sandbox::new();
    sandbox.pctx(&["table", &server.url("/a.csv"), "--count-by", "country"]).exits(0).shows("DE 4");
    sandbox.pctx(&["table", &server.url("/b.csv")]).fails_with("HTTP 404 Not Found: no such export");
}

#[test]
fn a_wider_row_far_down_adds_its_columns() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", orders(60_000) + "60000,DE,2024-01-01,1.5,,checked\n");
    let note = "1 row with more than 4 fields, first at line 60002";
    sandbox.pctx(&["table", "a.csv"]).exits(0).shows("60001 rows, 6 columns").shows(note);
    sandbox
        .pctx(&["table", "a.csv", "--where", "column6?", "--select", "id"])
        .shows(note)
        .shows("id\n60000\n");
    assert_eq!(
        rows_of(&sandbox, "a.csv", "SELECT count(*), max(column6) FROM t"),
        json!([[60_001, "checked"]])
    );
    sandbox
        .pctx(&["table", "a.csv", "--skip-bad-rows"])
        .shows("60000 rows, 4 columns")
        .shows("skipped 1 row");
}

#[test]
fn a_version_is_not_another_version() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "pkg,version\na,1.10\nb,1.1\nc,1.9\nd,2.20\n");
    sandbox.pctx(&["table", "a.csv", "--count-by", "version"]).shows("(4 values)").shows("\"2.20\" 1");
    sandbox.pctx(&["table", "a.csv", "--where", "version=1.1"]).shows("1 of 4 rows match");
    assert_eq!(rows_of(&sandbox, "a.csv", "SELECT version FROM t WHERE pkg = 'a'"), json!([["1.10"]]));
}

#[test]
fn twenty_thousand_equal_headers_are_read_and_sql_names_its_limit() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", format!("{}\n{}\n", ["x"; 20_000].join(","), ["7"; 20_000].join(",")));
    sandbox.pctx(&["table", "a.csv", "--where", "x_20000=7"]).exits(0).shows("1 of 1 row match");
    sandbox
        .pctx(&["table", "a.csv", "--sql", "SELECT x FROM t"])
        .fails_with("20000 columns, and the limit for --sql is 2000");
}

/// The same users in a database and in a CSV file, and settings beside them.
fn accounts(sandbox: &Sandbox) {
    sandbox.write("a.csv", "id,password\n1,hunter2!x\n2,hunter2!x\n3,swordfish9\n4,\n");
    let schema = "CREATE TABLE users(id INTEGER, password TEXT);
        INSERT INTO users VALUES (1, 'hunter2!x'), (2, 'hunter2!x'), (3, 'swordfish9'), (4, NULL);
        CREATE VIEW logins AS SELECT id, password AS phrase FROM users;
        CREATE TABLE settings(key TEXT, value TEXT);
        INSERT INTO settings VALUES ('db_password', 'hunter2!x'), ('port', '80');";
    Connection::open(sandbox.project.join("a.db")).unwrap().execute_batch(schema).unwrap();
}

#[test]
fn no_alias_or_expression_shows_a_column_that_its_name_masks() {
    let sandbox = Sandbox::new();
    accounts(&sandbox);
    for source in [&["a.csv"][..], &["a.db", "--table", "users"]] {
        let sql = |sql: &str| sandbox.pctx(&[&["table"], source, &["--sql", sql]].concat()).exits(0);
        for select in [
            "SELECT password AS p FROM t",
            "SELECT lower(password) || '!' AS p FROM t",
            "SELECT group_concat(password) AS p FROM t",
            "WITH u(a, b) AS (SELECT id, password FROM t) SELECT b FROM u",
        ] {
            sql(select).hides("hunter2").hides("\u{fdd1}").shows("values of password were masked");
        }
        sql("SELECT * FROM t").shows("1\t[REDACTED:password]\n").hides("note:");
        sql("SELECT count(password), count(DISTINCT password), sum(password = 'swordfish9') FROM t")
            .shows("\n3\t2\t1\n");
    }
    let sql = |sql: &str| sandbox.pctx(&["table", "a.db", "--sql", sql]).hides("hunter2");
    sql("SELECT phrase FROM logins").exits(0).shows("[REDACTED:password]");
    sql("SELECT value AS v FROM settings").exits(0).shows("[REDACTED:password]\n80\n");
    sql("SELECT password AS p FROM main.users").fails_with("cannot be masked");
    sql("SELECT rowid, id FROM main.users").exits(0).shows("4\t4");
}

#[test]
fn a_filter_or_a_count_that_met_a_mask_says_so() {
    let sandbox = Sandbox::new();
    accounts(&sandbox);
    let note = "note: values of password were masked";
    sandbox.pctx(&["table", "a.csv", "--where", "password=swordfish9"]).exits(1).shows(note);
    sandbox.pctx(&["table", "a.csv", "--count-by", "password"]).exits(0).shows(note);
    sandbox.pctx(&["table", "a.csv", "--count-by", "id"]).exits(0).hides("masked");
}

#[test]
fn the_user_s_patterns_mask_a_title_row_and_a_server_s_error() {
    let sandbox = Sandbox::new();
    sandbox.write(".cctx.toml", "[scrub]\npatterns = ['acme-[0-9]{8}']\n");
    // The note cuts the title inside the secret.
    sandbox.write("a.csv", format!("{} acme-44714471\n\na,b,c\n1,2,3\n4,5,6\n", "x".repeat(46)));
    sandbox.pctx(&["table", "a.csv"]).shows("starts at line 3").hides("acme-4");
    let server = Server::start(|_| reply(403, &[], format!("{} acme-44714471", "x".repeat(186))));
    for probe in ["table", "json"] {
        sandbox.pctx(&[probe, &server.url("/")]).fails_with("HTTP 403").hides("acme-4");
    }
}

#[cfg(feature = "parquet")]
mod parquet {
    use super::*;
    use crate::server::Request;

    fn bytes() -> Vec<u8> {
        std::fs::read(fixture("tables/orders.parquet")).unwrap()
    }

    fn range(request: &Request) -> std::ops::Range<usize> {
        let (start, end) =
            request.header("range").unwrap().trim_start_matches("bytes=").split_once('-').unwrap();
        start.parse().unwrap()..end.parse::<usize>().unwrap() + 1
    }

    #[test]
    fn ids_intervals_and_variants_are_read() {
        let (sandbox, file) = (Sandbox::new(), fixture("tables/types.parquet"));
        let (file, id) = (file.to_str().unwrap(), "550e8400-e29b-41d4-a716-446655440000");
        let rows = json!([
            [id, format!("[\"{id}\"]"), "P1Y2M3DT4H5M6.5S", r#"{"a":1,"b":[1.5,"x"]}"#],
            [null, "[]", null, 42],
            [null, "[]", "P1D", r#"{"a":"hi","c":null}"#],
            [null, null, "PT0S", null],
        ]);
        assert_eq!(rows_of(&sandbox, file, "SELECT u, us, i, v FROM t"), rows);
        sandbox.pctx(&["table", file, "--where", &format!("u={id}"), "--select", "v.a"]).shows("v.a\n1\n");
    }

    #[test]
    fn values_keep_their_types_across_row_groups() {
        let sandbox = Sandbox::new();
        sandbox.write("a", bytes());
        sandbox
            .pctx(&["table", "a"])
            .shows("3 row groups")
            .shows("total: decimal(9,2), 0.00 to 123.75")
            .shows("615 nulls");
        let row = json!([[
            6143,
            "KR",
            53.75,
            "2024-10-14",
            "2024-02-29 12:30:03",
            0,
            "{\"city\":\"c1\",\"tags\":[1,7]}"
        ]]);
        assert_eq!(
            rows_of(
                &sandbox,
                "a",
                "SELECT id, country, total, day, seen, paid, address FROM t ORDER BY id DESC LIMIT 1"
            ),
            row
        );
        sandbox
            .pctx(&["table", "a", "--where", "address.city=c1", "--stats", "id"])
            .shows("count 3072, min 1, max 6143");
    }

    #[test]
    fn counts_by_column_equal_counts_by_row() {
        let sandbox = Sandbox::new();
        sandbox.write("a", bytes());
        for column in ["country", "day", "seen", "paid", "note", "id"] {
            let counts = |more: &[&str]| {
                let arguments =
                    [&["table", "a", "--json", "--budget", "0", "--count-by", column], more].concat();
                let answer = sandbox.pctx(&arguments).exits(0).json();
                json!([answer["matched"], answer["counts"]])
            };
            assert!(counts(&[]) == counts(&["--where", "total?"]), "{column}");
        }
    }

    #[test]
    fn only_the_footer_and_the_named_columns_are_downloaded() {
        let server = Server::start(|request| {
            let (file, range) = (bytes(), range(request));
            reply(
                206,
                &[&format!("Content-Range: bytes {}-{}/{}", range.start, range.end - 1, file.len())],
                &file[range],
            )
        });
        let sandbox = Sandbox::new();
        sandbox.pctx(&["table", &server.url("/a")]).shows("6144 rows").shows("id: int32, 0 to 6143");
        sandbox.pctx(&["table", &server.url("/a"), "--count-by", "country"]).shows("KR 2048");
        let past_the_start =
            server.requests().iter().map(range).filter(|range| range.start > 0).flatten().count();
        assert!(past_the_start < bytes().len() / 3, "{past_the_start}");
    }

    #[test]
    fn damage_is_an_error_or_goes_unnoticed_but_never_panics() {
        let (sandbox, whole) = (Sandbox::new(), bytes());
        sandbox.write("a", &whole[..whole.len() - 9]);
        sandbox.pctx(&["table", "a"]).fails_with("has no footer");
        for at in (4..40).step_by(6).chain((whole.len() - 1500..whole.len() - 8).step_by(97)) {
            let mut damaged = whole.clone();
            damaged[at] ^= 0x55;
            sandbox.write("a", damaged);
            let run = sandbox.pctx(&["table", "a", "--stats", "id"]).hides("panicked");
            assert!(
                run.status == 0 || (run.status == 2 && run.stderr.contains("hint:")),
                "byte {at}: {run:?}"
            );
        }
    }
}

#[test]
fn a_view_cannot_rename_a_secret() {
    let sandbox = Sandbox::new();
    let schema = "CREATE TABLE users(name, password); INSERT INTO users VALUES('a', 'Vq7mZt4pLx9w');
        CREATE VIEW v AS SELECT name, password AS p FROM users";
    rusqlite::Connection::open(sandbox.project.join("d.db")).unwrap().execute_batch(schema).unwrap();
    sandbox.pctx(&["table", "d.db", "--table", "v"]).fails_with("--sql");
    sandbox.pctx(&["table", "d.db"]).exits(0).hides("Vq7m");
}

#[test]
fn a_runtime_s_version_keeps_its_zero() {
    let sandbox = Sandbox::new();
    sandbox.write("v.csv", "pkg,python\na,3.10\nb,3.11\n");
    sandbox.pctx(&["table", "v.csv", "--sql", "select * from t"]).shows("3.10");
}

#[test]
fn a_record_is_masked_by_its_siblings_in_every_answer() {
    let sandbox = Sandbox::new();
    let records = [
        json!({"kind": "Secret", "apiVersion": "v1", "data": {"foo": "VnE3bVp0NHBMeDl3"}}),
        json!({"kind": "Secret", "apiVersion": "v1", "data": {"foo": "VnE3bVp0NHBMeDl4"}}),
        json!({"kind": "ConfigMap", "apiVersion": "v1", "data": {"foo": "plain"}}),
        json!({"sensitive": true, "value": "VnE3one"}),
        json!({"Type": "SecureString", "Value": "VnE3two"}),
        json!({"kty": "EC", "d": "VnE3three"}),
        json!({"env": [{"name": "DB_PASSWORD", "value": "VnE3four"}]}),
    ];
    sandbox.write("a.jsonl", records.map(|record| record.to_string() + "\n").concat());
    for question in [
        &[][..],
        &["--json"],
        &["--select", "data.foo,env.value,value,Value_2,d"],
        &["--count-by", "data.foo"],
        &["--sql", "SELECT data ->> 'foo', value, Value_2, d FROM t"],
    ] {
        sandbox.pctx(&[&["table", "a.jsonl"], question].concat()).exits(0).shows("plain").hides("VnE3");
    }
    assert_eq!(rows_of(&sandbox, "a.jsonl", "SELECT count(DISTINCT data ->> 'foo') FROM t"), json!([[3]]));
}
