use std::io::{Cursor, Write};

use proptest::prelude::*;

use super::*;
use crate::text::budget::Budget;

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/fixtures/documents/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read_bytes(name: &str, bytes: &[u8], anchor: &str) -> Result<String> {
    let document = Document::open(Format::of(name).unwrap(), name, bytes, Some(anchor))?;
    Ok(match document.select(anchor)? {
        Selection::Contents => document.contents(Budget::UNLIMITED).text,
        Selection::Parts(parts) => document.text(parts),
    })
}

fn read(name: &str, anchor: &str) -> String {
    read_bytes(name, &sample(name), anchor).unwrap()
}

#[track_caller]
fn refused(name: &str, bytes: &[u8], anchor: &str, cause: &str) {
    let error = read_bytes(name, bytes, anchor).unwrap_err().to_string();
    assert!(error.contains(cause) && error.contains("hint: "), "{error}");
}

fn docx(body: &str) -> Vec<u8> {
    let relations = r#"<Relationships><Relationship Id="1" Type="x/officeDocument" Target="word/d.xml"/></Relationships>"#;
    archive(&[("_rels/.rels", relations), ("word/d.xml", body)])
}

pub fn archive(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn word_processors_agree_on_sections_tables_lists_and_footnotes() {
    let expected = "# Planting\n\nPlant in late autumn, while the soil is still warm.[^1]\n\n[^1]: Above eight degrees.\n\n\
        ## Spacing\n\n| Tree | Metres |\n|-|-|\n| Quince | 4 |\n| Walnut | 12 |\n\n\
        ## Steps\n\n1. Dig the hole\n2. Set the stake\n  - on the windward side\n";
    for name in ["handbook.docx", "handbook.odt", "handbook.rtf"] {
        assert_eq!(read(name, "planting"), expected, "{name}");
        assert_eq!(read(name, "outline"), read(name, "toc"));
    }
}

#[test]
fn a_heading_is_found_by_slug_title_escapes_or_id() {
    for name in
        ["handbook.md", "handbook.html", "handbook.epub", "handbook.docx", "handbook.odt", "handbook.rtf"]
    {
        for anchor in ["обрезка", "Обрезка", "%D0%BE%D0%B1%D1%80%D0%B5%D0%B7%D0%BA%D0%B0"] {
            let text = read(name, anchor);
            assert!(text.contains("Prune in winter") && !text.contains("Quince"), "{name}: {text}");
        }
        let text = read(name, "gaps");
        assert!(text.contains("Walnut") && !text.contains("Dig"), "{name}: {text}");
    }
}

#[test]
fn deletions_are_left_out_and_bookmarks_lead_to_their_section() {
    for name in ["tracked.docx", "tracked.odt", "tracked.rtf"] {
        assert_eq!(read(name, "due_date"), "# Terms\n\nPayment is due in thirty days.\n", "{name}");
        assert_eq!(read(name, "all").matches("Orchard Works").count(), 1);
    }
}

#[test]
fn tracked_changes_are_noted() {
    for name in ["tracked.docx", "tracked.odt", "tracked.rtf"] {
        let document = Document::open(Format::of(name).unwrap(), name, &sample(name), None).unwrap();
        assert_eq!(document.notes, ["shown with its 2 tracked changes accepted"], "{name}");
        assert!(!document.is_partial);
    }
}

const MERGED_TABLE: &str =
    "| Zone | Part | Count |\n|-|-|-|\n| West | Bolt | 12 |\n| West | Nut | 7 |\n| All |  | 19 |\n";

#[test]
fn word_processors_agree_on_marks_equations_fields_and_merged_cells() {
    let prose = "Due in ~~30~~45 days. [hidden: Ask for more.]\n\nAt most 10^6 litres of H_(2)O.\n\n\
        Ratio: 1/4+2^8\n\nInsured: [x] [field: sea]\n\n";
    for name in ["marked.docx", "marked.odt", "marked.rtf"] {
        // LibreOffice writes no check box's state to RTF.
        let prose =
            prose.replace("[x]", if name == "marked.rtf" { "[check box, state not saved]" } else { "[x]" });
        assert_eq!(read(name, "all"), format!("{prose}{MERGED_TABLE}"), "{name}");
    }
}

#[test]
fn slides_keep_marks_and_merged_cells() {
    let expected = format!("## Slide 1\n\n~~30~~45 of 10^6\n\n[hidden: Ask for more.]\n\n{MERGED_TABLE}");
    for name in ["marked.pptx", "marked.odp"] {
        assert_eq!(read(name, "all"), expected, "{name}");
    }
}

#[test]
fn word_says_what_is_unfilled_or_embedded_and_reads_symbol_fonts() {
    let body = r#"<d><p><sdt><sdtPr><showingPlcHdr/></sdtPr><sdtContent><r><t>Enter a date</t></r></sdtContent></sdt></p>
        <p><r><object><OLEObject ProgID="Equation.3"/></object></r></p>
        <p><r><sym font="Symbol" char="F0A3"/><t>5 </t></r><r><rPr><rFonts ascii="Symbol"/></rPr><t>m</t></r>
        <r><rPr><strike val="0"/></rPr><t>g</t></r></p></d>"#;
    let expected = "[empty field: Enter a date]\n\n[embedded Equation.3, not read]\n\n≤5 μg\n";
    assert_eq!(read_bytes("a.docx", &docx(body), "all").unwrap(), expected);
    let rtf =
        br"{\rtf1{\fonttbl{\f3\fcharset2 Symbol;}}5 \f3 m\plain g\strike a\strike0 b\up6 2\up0{\xe\v index}}";
    assert_eq!(read_bytes("a.rtf", rtf, "all").unwrap(), "5 μg~~a~~b^2\n");
    let rtf =
        br"{\rtf1{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres1}}}{\fldrslt}}}";
    assert_eq!(read_bytes("a.rtf", rtf, "all").unwrap(), "[x]\n");
    let initial =
        r#"<d><p><pPr><framePr dropCap="drop"/></pPr><r><rPr><position val="-9"/></rPr><t>D</t></r></p></d>"#;
    assert_eq!(read_bytes("a.docx", &docx(initial), "all").unwrap(), "D\n");
}

#[test]
fn a_heading_with_marks_keeps_the_anchor_of_its_plain_text() {
    let body = r#"<d><p><pPr><outlineLvl val="0"/></pPr><r><t>CO</t></r><r><rPr><vertAlign val="subscript"/></rPr><t>2</t></r></p></d>"#;
    assert_eq!(read_bytes("a.docx", &docx(body), "co2").unwrap(), "# CO_2\n");
}

#[test]
fn a_pdf_keeps_marks_fractions_fields_and_comments() {
    let text = read("marked.pdf", "all");
    for line in ["Due in ~~30~~45 days.", "At most 10^6 litres of H_(2)O.", "Ratio: (1/4)+2^8"] {
        assert!(text.contains(line), "{text}");
    }
    let lines = [
        "[page-1]\nDue in ~~30~~45 days, 10^6 of H_(2)O.",
        "Amount: [field amount: 4180.00]",
        "[field paid: checked] Paid",
        "Ruled",
        "On black",
        "[hidden: On white]",
        "[hidden: Not painted]",
        "Comment: Check the sum\n",
    ];
    assert_eq!(read("form.pdf", "all"), lines.join("\n\n"));
}

#[test]
fn a_sheet_keeps_formats_and_says_what_is_hidden_merged_or_not_calculated() {
    let text = read("marked.xlsx", "Offer");
    let expected = "## Offer A1:H4\n\nMerged: A2:A3\nFormulas with no saved value are shown as written.\n\n\
        | row | A | B | C | D | E | F | G | H (hidden) |\n|-|-|-|-|-|-|-|-|-|\n\
        | 1 | region | units | fee | zip | price | remark | sum | old |\n\
        | 2 | North | 5 | 4.5% | 01067 | 1200.50 € | ~~not~~ of 10^6 | =B2*E2 | 1 |\n\
        | 3 | North | 16 | 12.0% | 00501 | 80.00 € | ~~gone~~ | =B3*E3 | 2 |\n\
        | 4 (hidden) | South | 2 | 100.0% | 90210 | 3.00 € |  | =B4*E4 | 3 |\n\nComment on B2: Counted twice\n";
    assert_eq!(text, expected);
    // LibreOffice calculated the formulas as it saved the copy.
    assert_eq!(read("marked.ods", "Offer!A:F"), read("marked.xlsx", "Offer!A:F"));
    assert!(read("marked.ods", "Offer!G1:H2").contains("| row | G | H (hidden) |"));
    assert!(read("marked.xlsx", "Offer!A3:B3").contains("| 3 | North | 16 |"));
}

#[test]
fn a_notebook_keeps_equations_styled_tables_and_the_state_of_its_cells() {
    let cell =
        |data: serde_json::Value| serde_json::json!({"cell_type": "code", "outputs": [{"data": data}]});
    let notebook = serde_json::json!({"cells": [
        cell(serde_json::json!({"text/plain": "<IPython.core.display.Math object>", "text/latex": "$x^2$"})),
        cell(serde_json::json!({"text/plain": "<Styler at 0x7f>", "text/html": "<del>30</del>45"})),
        {"cell_type": "code", "execution_count": null, "outputs": []},
        {"cell_type": "markdown", "metadata": {"jupyter": {"source_hidden": true}}},
    ]});
    let text = read_bytes("a.ipynb", notebook.to_string().as_bytes(), "all").unwrap();
    for shown in ["Output:\n$x^2$", "Output:\n~~30~~45", "[cell-3] (not run)", "[cell-4] (hidden)"] {
        assert!(text.contains(shown), "{text}");
    }
}

#[test]
fn a_book_follows_its_linked_style_sheet() {
    let listing = r#"<package><item id="a" href="t/a.xhtml"/><itemref idref="a"/></package>"#;
    let book = archive(&[
        ("META-INF/container.xml", r#"<container><rootfile full-path="b.opf"/></container>"#),
        ("b.opf", listing),
        ("s.css", ".c1 { text-decoration: line-through }"),
        ("t/a.xhtml", r#"<link rel="stylesheet" href="../s.css"/><span class="c1">30</span>45"#),
    ]);
    assert_eq!(read_bytes("a.epub", &book, "all").unwrap(), "~~30~~45\n");
}

#[test]
fn slides_come_in_presentation_order_with_notes_tables_and_chart_data() {
    for name in ["deck.pptx", "deck.odp"] {
        assert!(read(name, "toc").starts_with("62 slide-1 Welcome\n"));
        let harvest =
            "## Slide 2: Harvest\n\n- Pick at dawn\n- Cool within an hour\n\nNotes: Mention the frost.\n";
        assert_eq!(read(name, "slide-2"), harvest);
        let text = read(name, "slide-3-9");
        assert!(text.contains("| Quince | 4.20 |") && text.contains("| North | 12.5 |"), "{text}");
        assert_eq!(read(name, "all").matches("Orchard Works").count(), 1);
        refused(name, &sample(name), "slide-5", "from #slide-1 to #slide-4");
        refused(name, &sample(name), "slide-3-2", "from low to high");
    }
}

#[test]
fn sheets_are_pruned_and_ranges_cut_them() {
    for name in ["plan.xlsx", "plan.ods"] {
        let whole = "## Q1 plan B2:D9\n\n| row | B | D |\n|-|-|-|\n| 2 | Task | Due |\n| 3 | Prune | 2026-02-14 |\n| 9 | Graft |\n";
        assert_eq!(read(name, "Q1 plan"), whole);
        assert_eq!(
            read(name, "'q1 plan'!$C3:D20"),
            "## Q1 plan D3:D3\n\n| row | D |\n|-|-|\n| 3 | 2026-02-14 |\n"
        );
        refused(name, &sample(name), "Costs!A1:", "no range of cells");
        refused(name, &sample(name), "Cots", "nearest anchors: Costs");
    }
}

#[test]
fn pdf_and_epub_have_pages_and_an_outline() {
    assert!(read("handbook.pdf", "page-1").contains("Quince 4\n"));
    assert!(read("handbook.pdf", "toc").contains("  spacing (page-1)\n"));
    assert!(read("handbook.pdf", "обрезка").contains("Prune in winter"));
    assert_eq!(read("handbook.epub", "page-2-3"), read("handbook.epub", "chapter-2-3"));
    assert!(read("handbook.epub", "page-3").starts_with("# Обрезка"));
}

#[test]
fn notebook_outputs_are_clipped_and_images_named() {
    let text = read("analysis.ipynb", "cell-1-3");
    assert!(text.contains("9\n[5 lines left out]\n15\n") && text.contains("#output-2"), "{text}");
    assert!(
        text.ends_with("[image/png] <Figure size 640x480>\nKeyError: 'pear'\n") && !text.contains("iVBOR")
    );
    assert_eq!(read("analysis.ipynb", "output-2").lines().count(), 25);
    assert_eq!(read("analysis.ipynb", "yield"), text);
}

#[test]
fn cues_and_translation_units_are_read() {
    let srt = "1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>One</i> < two\r\n2\r\n00:00:03,000 --> 00:00:04,000\r\n42\r\n";
    let cues = "1 [00:00:01,000 - 00:00:02,000] One < two\n\n2 [00:00:03,000 - 00:00:04,000] 42\n";
    assert_eq!(read_bytes("a.srt", srt.as_bytes(), "cue-1-2").unwrap(), cues);
    let vtt = "WEBVTT\n\nintro\n00:01.000 --> 00:02.000 line:0\n<v Ann>Hello\n\nNOTE skip me\n";
    assert_eq!(
        read_bytes("a.vtt", vtt.as_bytes(), "intro").unwrap(),
        "1 [00:01.000 - 00:02.000] Ann: Hello\n"
    );
    let xliff = r#"<xliff srcLang="en" trgLang="ko"><file><unit id="Hi.1"><segment state="final">
        <source>Hi <ph id="name"/></source><target>안녕 <ph id="name"/></target></segment></unit></file></xliff>"#;
    let unit = "[unit-Hi.1] (final)\nen: Hi {name}\nko: 안녕 {name}\n";
    assert_eq!(read_bytes("a.xlf", xliff.as_bytes(), "unit-Hi.1").unwrap(), unit);
}

#[test]
fn rtf_decodes_code_pages_and_surrogate_pairs() {
    let rtf = br"{\rtf1\ansi\ansicpg1252{\fonttbl{\f1\fcharset129 Batang;}}caf\'e9 {\f1 \'c7\'d1} \u-10179?\u-8704?}";
    assert_eq!(read_bytes("saved-as.doc", rtf, "all").unwrap(), "café 한 😀\n");
}

#[test]
fn each_unreadable_file_has_its_own_message() {
    let compound = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";
    let locked: Vec<u8> =
        compound.iter().copied().chain("EncryptedPackage".bytes().flat_map(|byte| [byte, 0])).collect();
    refused("a.doc", compound, "all", "old binary Office");
    refused("a.docx", &locked, "all", "encrypted");
    refused("a.pdf", &sample("locked.pdf"), "all", "encrypted");
    refused("a.pdf", &sample("scan.pdf"), "all", "it is a scan");
    refused("a.pdf", &sample("scan.pdf"), "page-1", "it is a scan");
    refused("a.pptx", &sample("deck.pptx")[..9000], "all", "damaged or cut short");
    refused("a.pdf", b"", "all", "empty");
}

#[test]
fn limits_and_entities_are_refused() {
    refused("a.docx", &docx(&"<p>".repeat(100_000)), "all", "nests more than 128");
    refused("a.rtf", format!(r"{{\rtf1{}", "{".repeat(100_000)).as_bytes(), "all", "256 levels");
    let entity = r#"<!DOCTYPE d [<!ENTITY e SYSTEM "other.xml">]><d><p><t>&e;</t></p></d>"#;
    refused("a.docx", &docx(entity), "all", "never expanded or fetched");
    let mut bomb = docx("<d/>");
    let directory = memchr::memmem::rfind(&bomb, b"PK\x01\x02").unwrap();
    bomb[directory + 24..directory + 28].copy_from_slice(&2_000_000_000_u32.to_le_bytes());
    refused("a.docx", &bomb, "all", "unpacks to more than 100 MB");
}

#[test]
fn a_long_table_of_contents_drops_its_deepest_level_and_says_so() {
    let source = format!("# A\n{}", "## B\n".repeat(50));
    let contents = flow::of_markdown(&source).contents(Budget::of(100));
    assert_eq!((contents.text.as_str(), contents.is_cut), ("254 a\n", true));
    assert!(contents.caption.starts_with("1 of 51 anchors"));
}

proptest! {
    #![proptest_config(crate::testing::seeded(128))]

    // These call the readers without the net that turns a panic into an error.
    #[test]
    fn text_formats_never_panic(
        text in r#"(\{|\}|\\(u-?9?|'|par|bin9|footnote|cell|\*|s1|stylesheet) ?|0:1 --> 0:2|\n|<v |>|# |é|<xliff>|"cells":\[){0,24}"#,
        anchor in "(cue|cell|page)?[-0-9!é%]{0,5}",
    ) {
        for format in [Format::Markdown, Format::Rtf, Format::Subtitles, Format::Xliff, Format::Notebook] {
            if let Ok(document) = format.read(text.as_bytes(), None) {
                document.contents(Budget::of(40));
                if let Ok(Selection::Parts(parts)) = document.select(&anchor) {
                    prop_assert!(document.text(parts).ends_with('\n'));
                }
            }
        }
    }

    #[test]
    fn a_damaged_package_never_panics(
        name in prop::sample::select(vec!["handbook.docx", "handbook.odt", "handbook.epub", "deck.pptx", "deck.odp"]),
        at: prop::sample::Index,
        byte: u8,
    ) {
        let mut bytes = sample(name);
        *at.get_mut(&mut bytes) = byte;
        if let Err(error) = Format::of(name).unwrap().read(&bytes, None) {
            prop_assert!(error.hint.is_some());
        }
    }
}

fn xlsx(sheet: &str) -> Vec<u8> {
    let relation = |kind: &str, target: &str| {
        format!(r#"<Relationship Id="{kind}" Type="x/{kind}" Target="{target}"/>"#)
    };
    let relations = |inside: String| format!("<Relationships>{inside}</Relationships>");
    archive(&[
        ("_rels/.rels", &relations(relation("officeDocument", "xl/workbook.xml"))),
        ("xl/_rels/workbook.xml.rels", &relations(relation("worksheet", "s.xml"))),
        (
            "xl/workbook.xml",
            r#"<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets><sheet name="S" r:id="worksheet"/></sheets></workbook>"#,
        ),
        ("xl/s.xml", &format!("<worksheet>{sheet}</worksheet>")),
    ])
}

fn odt(styles: &str, body: &str) -> String {
    let content =
        format!("<document><automatic-styles>{styles}</automatic-styles><body>{body}</body></document>");
    read_bytes("a.odt", &archive(&[("mimetype", "opendocument.text"), ("content.xml", &content)]), "all")
        .unwrap()
}

#[test]
fn a_row_or_a_column_of_no_size_is_hidden() {
    let sheet = r#"<cols><col min="1" max="1" width="0.5"/><col min="2" max="2" width="0"/></cols>
        <sheetData><row ht="0"><c><v>1</v></c><c><v>2</v></c></row></sheetData>"#;
    let text = read_bytes("a.xlsx", &xlsx(sheet), "all").unwrap();
    assert!(text.ends_with("| row | A | B (hidden) |\n|-|-|-|\n| 1 (hidden) | 1 | 2 |\n"), "{text}");
}

#[test]
fn merged_cells_keep_their_columns_when_the_covered_ones_are_not_written() {
    let cell = |text: &str, rows: u8, columns: u8| {
        format!(
            r#"<table-cell number-rows-spanned="{rows}" number-columns-spanned="{columns}"><p>{text}</p></table-cell>"#
        )
    };
    let rows = [
        cell("A", 1, 2) + &cell("C", 1, 1) + &cell("D", 1, 1),
        cell("w", 2, 2) + &cell("1", 1, 1) + &cell("z", 2, 1),
        cell("2", 1, 1),
    ];
    let rows = rows.map(|cells| format!("<table-row>{cells}</table-row>")).concat();
    let expected = "| A |  | C | D |\n|-|-|-|-|\n| w |  | 1 | z |\n| w |  | 2 | z |\n";
    assert_eq!(odt("", &format!("<table>{rows}</table>")), expected);
}

#[test]
fn a_list_starts_where_its_style_says_or_goes_on_from_an_earlier_one() {
    let style = r#"<list-style name="L"><list-level-style-number level="1" num-format="1" start-value="5"/>
        <list-level-style-number level="2" num-format="a"/></list-style>"#;
    let item = |text: &str| format!("<list-item><p>{text}</p></list-item>");
    let inner = format!("<list-item><p>six</p><list>{}</list></list-item>", item("first"));
    let resumed = format!("<list-item><list>{}</list></list-item>", item("second"));
    let lists = [
        format!(r#"<list style-name="L" id="one">{}{inner}</list>"#, item("five")),
        format!(r#"<list style-name="L" continue-numbering="true">{resumed}{}</list>"#, item("seven")),
        format!(r#"<list style-name="L">{}</list>"#, item("again")),
        format!(r#"<list style-name="L" continue-list="one">{}</list>"#, item("eight")),
    ];
    let text = odt(style, &lists.concat());
    assert_eq!(text, "5. five\n6. six\n  a. first\n  b. second\n7. seven\n5. again\n8. eight\n");
    let twice = format!("<list>{}</list><p/>", item("one")).repeat(2);
    let text =
        odt(style, &format!(r#"<list style-name="L"><list-item><p>five</p>{twice}</list-item></list>"#));
    assert_eq!(text.matches("a. one").count(), 2, "{text}");
}
