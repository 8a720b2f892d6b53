use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::probe::table::grid::{DateOrder, Decimal};

/// The header and rows of `text`, and every note about them.
fn read_with(text: &str, overrides: Overrides) -> Result<(Value, String)> {
    let table = Delimited::open(Data::in_memory(text.as_bytes())?, &overrides, &Scrubber::default())?;
    let width = table.columns().len();
    let (mut rows, mut remarks) = (vec![json!(table.names())], Remarks::default());
    for part in table.parts()? {
        remarks.merge(part?(&mut |row| {
            rows.push((0..width).map(|column| row.value(column, &mut String::new()).to_json()).collect());
        })?);
    }
    let notes = crate::probe::table::notes::notes(&table, 0..width, &remarks, &Scrubber::default());
    Ok((rows.into(), notes.join("\n")))
}

/// `note` is a part of what must be said, or empty if nothing may be.
#[track_caller]
fn check(text: &str, rows: &Value, note: &str) {
    let (read, notes) = read_with(text, Overrides::default()).unwrap();
    assert_eq!(&read, rows, "{text:?}\n{notes}");
    assert!(notes.contains(note) && notes.is_empty() == note.is_empty(), "{text:?}\n{notes}");
}

#[test]
fn every_saving_of_a_table_reads_the_same() {
    let rows = json!([["name", "day", "sum"], ["Zoë", "2024-01-31", 1234.5], ["Li", "2024-02-01", -2]]);
    for (text, note) in [
        ("name,day,sum\nZoë,2024-01-31,1234.5\nLi,2024-02-01,-2", ""),
        ("name\tday\tsum\rZoe\u{308}\t2024-01-31\t1234.5\r\r  \rLi\t2024-02-01\t-2\r", ""),
        ("name , day, sum,\r\n \"Zoë\", 2024-01-31, 1234.5,\r\nLi , 2024-02-01, -2,\r\n,,,\r\n", ""),
        ("sep=;\nname;day;sum\nZoë;31.01.2024;1.234,5\nLi;01.02.2024;-2\n", "\"1.234,5\" is read as 1234.5"),
        (
            "name,day,sum\nZoë,1/31/2024,\"$1,234.5\"\nLi,2/1/2024,($2)\n",
            "\"1/31/2024\" is read as 2024-01-31",
        ),
        ("Sales, 2024\n\nname,day,sum\nZoë,2024-01-31,1234.5\nLi,2024-02-01,-2\n", "starts at line 3"),
        ("Sales;;\nname;day;sum\nZoë;2024-01-31;1234,5\nLi;2024-02-01;-2\n", "starts at line 2"),
        ("who,facts,\nname,day,sum\nZoë,2024-01-31,1234.5\nLi,2024-02-01,-2\n", "starts at line 2"),
        ("name,day,sum\n,-,$\nZoë,2024-01-31,1234.5\nLi,2024-02-01,-2\n", "a second header"),
        ("name,day,sum\n,,[EUR]\nZoë,2024-01-31,1234.5\nLi,2024-02-01,-2\n", "a second header"),
        ("name,day,sum\nZoë,2024-01-31,1234.5\nLi,2024-02-01,-2\nTotal,,1232.5\n\n", "totals at line 4"),
        ("```csv\nname,day,sum\nZoë,2024-01-31,1234.5\nLi,2024-02-01,-2\n```\n", "starts at line 2"),
        (
            "| name | day | sum |\n|---|---|---|\n| Zoë | 2024-01-31 | 1234.5 |\n| Li | 2024-02-01 | -2 |\n",
            "second header",
        ),
    ] {
        check(text, &rows, note);
    }
}

#[test]
fn a_last_row_is_left_out_only_if_it_sums_up_the_others() {
    let many = "a,1,2\n".repeat(100_000);
    for (rows, is_totals) in [
        ("Shell,10,1\nBP,20,2\nTotal,7,", false),
        ("Shell,10,3\nBP,20,5\nTotal,7,4", false),
        ("Shell,10,0\nBP,20,0\nTotal,45,0", false),
        ("Shell,UK,oil\nBP,UK,oil\nTotal,FR,oil", false),
        (&format!("{many}Total,7,9"), false),
        (&format!("{many}Total,100000,"), true),
        ("a,33,\nb,33,\nc,33,\nTotal,100,", true),
        ("a,10,0.5\nb,20,0.2\nTotal,30,0.3", true),
        ("a,10,1.5\nb,21,2.5\nTotal,15.5,2.0", true),
        ("a,10,\nb,20,\nTotal,2,", true),
        ("a,10,1\nb,20,2\nTotal,,=SUM(C2:C3)", true),
        ("a,10,1\nb,20,2\nSubtotal,30,3\nc,5,1\nTotal,35,4", true),
    ] {
        let (read, notes) = read_with(&format!("name,m,n\n{rows}\n"), Overrides::default()).unwrap();
        let is_kept = read.as_array().unwrap().last().unwrap()[0] == "Total";
        assert_eq!(is_kept, !is_totals, "{:?}", rows.lines().last());
        assert!(
            notes.contains(if is_totals { "left out the row of totals" } else { "is kept as data" }),
            "{notes}"
        );
    }
}

#[test]
fn tabs_on_every_line_win_over_commas_in_some_values() {
    let text = "id\tname\talias\n1\ta,b\tc\td\n2\ta,b\tc\td\te\n3\ta,b\tc\td\te\tf\n4\ta\tc\n";
    assert_eq!(sniff(text, &Overrides::default()), b'\t');
    assert_eq!(sniff("a,b\t\t\n1\t,2\t\t\n3\t\t,4\t\t\n", &Overrides::default()), b',');
}

#[test]
fn a_first_row_of_codes_like_those_below_is_data() {
    let rows = json!([["column1", "column2"], ["74-82-8", "methane"], ["7732-18-5", "water"]]);
    check("74-82-8,methane\n7732-18-5,water\n", &rows, "the first row is data");
}

#[test]
fn values_that_only_look_like_something_stay_text() {
    check(
        "zip,country,v\n80331,NA,1.2.3\n01067,DE,1.10\n1,-,2.0.1\n",
        &json!([
            ["zip", "country", "v"],
            ["80331", "NA", "1.2.3"],
            ["01067", "DE", "1.10"],
            ["1", "-", "2.0.1"]
        ]),
        "",
    );
}

#[test]
fn an_empty_text_is_not_a_missing_one_unless_every_field_is_quoted() {
    check("a,b\nx,\"\"\ny,\n", &json!([["a", "b"], ["x", ""], ["y", null]]), "");
    check("\"a\",\"b\"\n\"x\",\"\"\n\"y\",\"z\"\n", &json!([["a", "b"], ["x", null], ["y", "z"]]), "");
}

#[test]
fn a_header_is_told_from_data() {
    check("1,x\n2,y\n", &json!([["column1", "column2"], [1, "x"], [2, "y"]]), "first row is data");
    check("land,2023,2024\nDE,5,6\n", &json!([["land", "2023", "2024"], ["DE", 5, 6]]), "");
    check(",a,a\n0,x,y\n", &json!([["column1", "a", "a_2"], [0, "x", "y"]]), "");
    check(",a\nx,y\nz,w\n", &json!([["column1", "a"], ["x", "y"], ["z", "w"]]), "");
    check("a,b\n", &json!([["a", "b"]]), "");
    check("From:,me\n\nitem,n\nx,1\ny,2\n", &json!([["item", "n"], ["x", 1], ["y", 2]]), "starts at line 3");
}

#[test]
fn a_tsv_file_may_quote_or_not() {
    check("a\tb\n1\t\"x\n2\ty\"\n", &json!([["a", "b"], [1, "\"x"], [2, "y\""]]), "");
    check("a\tb\n1\t\"x\ny\"\n", &json!([["a", "b"], [1, "x\ny"]]), "");
}

#[test]
fn one_column_is_not_split_at_its_commas() {
    check("sum\n1,5\n2,25\n", &json!([["sum"], [1.5], [2.25]]), "\"1,5\" is read as 1.5");
    check("note\nfine\nyes, good\nok\n", &json!([["note"], ["fine"], ["yes, good"], ["ok"]]), "");
}

#[test]
fn what_is_ambiguous_is_said_with_its_line_and_a_flag_decides() {
    let text = "day;n\n01/02/2024;1.234\n";
    check(text, &json!([["day", "n"], ["01/02/2024", 1.234]]), "\"01/02/2024\" at line 2 is ambiguous");
    check(text, &json!([["day", "n"], ["01/02/2024", 1.234]]), "\"1.234\" at line 2 is ambiguous");
    let overrides =
        Overrides { dates: Some(DateOrder::DayFirst), decimal: Some(Decimal::Comma), ..Overrides::default() };
    assert_eq!(read_with(text, overrides).unwrap().0[1], json!(["2024-02-01", 1234]));
    assert_eq!(
        read_with(text, Overrides { raw: true, ..Overrides::default() }).unwrap().0[1],
        json!(["01/02/2024", "1.234"])
    );
}

#[test]
fn odd_values_and_rows_are_counted_and_located() {
    check("n\n1\nn/a\nca. 3\n4\n", &json!([["n"], [1], [null], ["ca. 3"], [4]]), "first \"ca. 3\" at line 4");
    check("a,b\n1,2\n3\n", &json!([["a", "b"], [1, 2], [3, null]]), "too few fields, first at line 3");
}

#[test]
fn a_row_with_more_fields_than_the_header_gets_more_columns() {
    let (header, ann) = (json!(["name", "city", "column3", "column4"]), json!(["Ann", "Oslo", null, null]));
    check(
        "name,city\nAnn,Oslo\nBo,Rome,x,y\n",
        &json!([header, ann, ["Bo", "Rome", "x", "y"]]),
        "1 row with more than 2 fields, first at line 3",
    );
    check(
        "a,b\n1,2\n3,4,,,note\n",
        &json!([["a", "b", "column3"], [1, 2, null], [3, 4, "note"]]),
        "first at line 3",
    );
    let (rows, notes) =
        read_with("a,b\n1,2\n1,2,3\n3,4\n", Overrides { skip_bad_rows: true, ..Overrides::default() })
            .unwrap();
    assert_eq!((rows, notes.contains("line 3")), (json!([["a", "b"], [1, 2], [3, 4]]), true));
}

#[test]
fn a_preamble_with_commas_is_not_taken_for_a_short_header() {
    let rows = json!([["land", "code", "2023", "2024"], ["Peru", "PE", 5, 6], ["Mali", "ML", 7, 8]]);
    let table = "land,code,2023,2024\nPeru,PE,5,6\nMali,ML,7,8\n";
    check(&format!("Source,Survey,\n\nUpdated,2024-01-31,\n\n{table}"), &rows, "starts at line 5");
    check(
        &format!("# Notes\n# one, two, three, four\n{}{table}", "#\n".repeat(120)),
        &rows,
        "starts at line 123",
    );
}

#[test]
fn of_several_header_rows_the_one_with_the_names_is_the_header() {
    let rows = json!([
        ["year", "co2", "ch4"],
        [2000, 1.5, 3],
        [2001, 2.5, 4],
        [2002, 3, 5],
        [2003, 4, 6],
        [2004, 5, 7],
        [2005, 6, 8],
        [2006, 7, 9]
    ]);
    let body = "2000,1.5,3\n2001,2.5,4\n2002,3,5\n2003,4,6\n2004,5,7\n2005,6,8\n2006,7,9\n";
    check(&format!("Column:,1,2\nUnit:,Gt,Mt\nyear,co2,ch4\n{body}"), &rows, "starts at line 3");
    check(&format!("year,co2,ch4\nunit,Gt,Gt\nid,x_co2,x_ch4\n{body}"), &rows, "left out line 3");
    check(&format!("# Source: Li, Wu, 2013, p. 4\nyear,co2,ch4\n{body}"), &rows, "starts at line 2");
}

#[test]
fn a_rising_scale_is_a_header_though_the_rows_hold_numbers_too() {
    let (rows, _) =
        read_with("type,0,0.5,1,1.5,2,2.5,3,3.5\nA,0,0,1,4,9,9,9,0\n", Overrides::default()).unwrap();
    assert_eq!(rows[0][2], "0.5");
    check(
        "land,1990,2000,2010\nPeru,1850,7,3\n",
        &json!([["land", "1990", "2000", "2010"], ["Peru", 1850, 7, 3]]),
        "",
    );
}

#[test]
fn the_names_that_r_gives_to_rows_do_not_shift_the_header() {
    check(
        "\"mpg\",\"cyl\"\n\"Fiat\",32,4\n\"Volvo\",21,6\n",
        &json!([["column1", "mpg", "cyl"], ["Fiat", 32, 4], ["Volvo", 21, 6]]),
        "rows' names",
    );
}

#[test]
fn codes_stay_as_they_were_written() {
    for (name, values) in [
        ("version", ["1.9", "2.5"]),
        ("python", ["3.9", "3.10"]),
        ("diagnosis_code", ["250.00", "250.1"]),
        ("plate", ["12E3", "4e10"]),
    ] {
        check(
            &format!("{name}\n{}\n", values.join("\n")),
            &json!([[name], [values[0]], [values[1]]]),
            "taken for a code",
        );
    }
}

#[test]
fn quantities_are_not_taken_for_codes() {
    for column in
        ["price\n1.5\n2.50", "x\n1.10\n2.25", "x\n1.05\n2.10\n3.5", "x\n1e+05\n2", "user_id\n12.0\n13.0"]
    {
        let (_, notes) = read_with(column, Overrides::default()).unwrap();
        assert_eq!(notes, "", "{column}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(512))]

    #[test]
    fn any_text_is_a_table_or_an_error(text in "([a1é,,;\t\"\n\n\r #.]|Total|sep=|```|1/2/2024){0,30}", skip in prop::option::of(0..4_u64)) {
        match read_with(&text, Overrides { skip_rows: skip, ..Overrides::default() }) {
            Ok((rows, _)) => prop_assert!(rows[0].as_array().is_some_and(|names| !names.is_empty())),
            Err(error) => prop_assert!(error.hint.is_some(), "{}", error),
        }
    }

    #[test]
    fn a_damaged_table_is_rows_of_one_width_or_an_error(text in crate::testing::mutated_text(&[
        "# Source: a, b\nSales;;\n\nname;day;sum\n;;[EUR]\nZoë;31.01.2024 2:05 PM;1.234,5 €\n\"L\"\"i\n\";1.2.24;(3,75)\nTotal;;1\n",
        "\"v\",\"2023\",\"2024\"\r\n\"a\",3.10,12E3,=\"007\"\r\n\"b\",3.9,1e-7,true,,note\r\n",
        "sep=\t\nid\tat\n+4930123456\tFeb 3, 2024\n-\t03-FEB-24 23:59:60\n| a | 40 % |\n|---|\n```\n",
    ]), skip_bad_rows: bool, raw: bool) {
        match read_with(&text, Overrides { skip_bad_rows, raw, ..Overrides::default() }) {
            Ok((rows, _)) => {
                let widths: Vec<usize> = rows.as_array().unwrap().iter().map(|row| row.as_array().unwrap().len()).collect();
                prop_assert!(widths.iter().all(|width| *width > 0 && *width == widths[0]));
            }
            Err(error) => prop_assert!(error.hint.is_some(), "{}", error),
        }
    }
}
