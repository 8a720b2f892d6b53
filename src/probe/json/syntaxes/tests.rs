use proptest::prelude::*;

use super::*;

fn json(text: &str) -> String {
    let converted = Syntax::of_text(text).to_json(text, "it", &Scrubber::default());
    converted.map_or_else(|error| error.to_string(), |json| json.trim_end().to_owned())
}

#[test]
fn the_start_of_a_text_tells_its_syntax() {
    for (text, syntax) in [
        ("# settings\n\nname: x", Syntax::Yaml),
        ("- 1\n- 2", Syntax::Yaml),
        ("---\n{\"a\": 1}", Syntax::Yaml),
        ("[tool.ruff] # lints\na = 1", Syntax::Toml),
        ("[[package]]", Syntax::Toml),
        ("title = \"a: b\"", Syntax::Toml),
        ("\n<?xml version=\"1.0\"?>", Syntax::Xml),
        ("[true]", Syntax::Json),
        ("[NaN]", Syntax::Json),
        ("\"a: b\"", Syntax::Json),
        ("{\"a\": 1,\n", Syntax::Json),
        ("// see: x\n{\n}", Syntax::Json),
        ("INFO: starting\n{\"a\":1}\n", Syntax::Json),
    ] {
        assert_eq!(Syntax::of_text(text), syntax, "{text}");
    }
}

#[test]
fn yaml_keeps_its_scalars_as_they_are_written() {
    assert_eq!(
        json(
            "on: [3.10, 3.1, 1e3, 0x1F, 0755, +49301, 123456789012345678901234567890, .inf, no, ~, 2024-01-31]\n3.10: x"
        ),
        r#"{"on":[3.10,3.1,1e3,31,"0755","+49301",123456789012345678901234567890,".inf","no",null,"2024-01-31"],"3.10":"x"}"#
    );
}

#[test]
fn yaml_has_aliases_merges_tags_and_several_documents() {
    assert_eq!(
        json("a: &a {v: 1.10, w: 1}\nb: {w: 2, <<: *a}\nc: !Ref 2.50\n---\n---\n- x\n"),
        "{\"a\":{\"v\":1.10,\"w\":1},\"b\":{\"w\":2,\"v\":1.10},\"c\":{\"!Ref\":2.50}}\n[\"x\"]"
    );
    assert_eq!(json("```yaml\na: 1\n```\n"), r#"{"a":1}"#);
    assert_eq!(json("pin: [REDACTED:password]"), r#"{"pin":"[REDACTED:password]"}"#);
}

#[test]
fn toml_keeps_its_order_floats_and_dates() {
    assert_eq!(
        json("v = 3.10\nn = 1_000\nx = -inf\nat = 1979-05-27 07:32:00\n[[bin]]\nb.c = { d = [+1_0.50] }\n"),
        r#"{"v":3.10,"n":1000,"x":"-inf","at":"1979-05-27 07:32:00","bin":[{"b":{"c":{"d":[10.50]}}}]}"#
    );
}

#[test]
fn an_xml_element_that_repeats_anywhere_is_a_list_everywhere() {
    assert_eq!(
        json(
            r#"<r x:id="1 &amp; 2"><s><t>3.10</t><t/></s><s><t k="v">a &lt;<![CDATA[<b>]]>&own;</t></s></r>"#
        ),
        r##"{"r":{"@x:id":"1 & 2","s":[{"t":["3.10",null]},{"t":[{"@k":"v","#text":"a <<b>&own;"}]}]}}"##
    );
}

#[test]
fn a_secret_that_xml_names_in_an_attribute_is_masked() {
    let converted = json(
        r#"<c><add key="DbPassword" value="hunter2"/><password kind="plain">hunter2</password>
           <p name="db.password"><value>hunter2</value></p><q name="port">80</q></c>"#,
    );
    assert!(!converted.contains("hunter2") && converted.contains("\"80\""), "{converted}");
}

#[test]
fn a_broken_text_gives_its_line() {
    for text in ["a: 1\nb: [\nc: 'x", "a = 1\nb = 2\nb = 3", "<a>\n<b>\n</a>", "<a>\n<b>\n"] {
        assert!(json(text).contains("is not valid") && json(text).contains("line 3"), "{}", json(text));
    }
}

#[test]
fn a_bomb_is_refused() {
    let level = |n: usize| format!("a{}: &a{} [{}]\n", n + 1, n + 1, vec![format!("*a{n}"); 9].join(","));
    let aliases = "a0: &a0 x\n".to_owned() + &(0..12).map(level).collect::<String>();
    for text in [
        aliases,
        format!("a: {}", "[".repeat(1_000_000)),
        "<a>".repeat(100_000),
        format!("a = {}", "[".repeat(100_000)),
    ] {
        assert!(json(&text).contains("is not valid"));
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn any_text_is_json_or_an_error(text in r#"(a: |- |a = |<a>|</a>|<a b='|[\[\]{}"'\n &*!1.,é]|<<: |\[a\]){1,12}"#) {
        for syntax in [Syntax::Yaml, Syntax::Toml, Syntax::Xml] {
            for line in syntax.to_json(&text, "it", &Scrubber::default()).unwrap_or_default().lines() {
                prop_assert!(serde_json::from_str::<IgnoredAny>(line).is_ok(), "{}", line);
            }
        }
    }

    #[test]
    fn a_damaged_document_is_json_or_an_error(text in crate::testing::mutated_text(&[
        "%YAML 1.2\n---\na: &a {v: 1.10, é: [0x1F, +12345678, ~]}\nb:\n  <<: *a\n  ? [k]\n  : !Ref 2.5\nc: |\n  text\n---\n- !!float 3\n",
        "v = 3.10\n[t.é]\nat = 1979-05-27T07:32:00Z\n[[bin]]\nb.c = { d = [+1_0.5e3, nan, 0xff], s = '''x''' }\n",
        "<?xml version=\"1.0\"?><!DOCTYPE r [<!ENTITY e \"x\">]><r x:id='1 &amp; 2'>é<s><t>&#233;&e;</t><t/></s><!-- c --><![CDATA[<b>]]></r>",
    ])) {
        for syntax in [Syntax::Yaml, Syntax::Toml, Syntax::Xml, Syntax::of_text(&text)].into_iter().filter(|syntax| *syntax != Syntax::Json) {
            for line in syntax.to_json(&text, "it", &Scrubber::default()).unwrap_or_default().lines() {
                prop_assert!(serde_json::from_str::<IgnoredAny>(line).is_ok(), "{}", line);
            }
        }
    }
}
