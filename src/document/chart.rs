//! The text of Office drawings that live in parts of their own: chart data and SmartArt.

use std::collections::BTreeMap;

use super::flow;
use super::package::{Package, Relations};
use super::xml::{self, Element, Node};
use crate::error::Result;

/// The chart or diagram that `reference` links to; empty for any other element.
pub fn linked(reference: Node<'_, '_>, package: &Package<'_>, relations: &Relations) -> Result<String> {
    let id = if reference.name() == "relIds" { "dm" } else { "id" };
    let Some(part) = relations.target(reference.attr(id)) else { return Ok(String::new()) };
    let Some(text) = package.optional(part)? else { return Ok(String::new()) };
    let tree = xml::parse(&text)?;
    Ok(if id == "dm" { diagram(tree.root()) } else { chart(tree.root()) })
}

fn words(node: Node<'_, '_>) -> String {
    node.descendants().filter(|node| matches!(node.name(), "t" | "v")).map(Element::all_text).collect()
}

fn diagram(root: Node<'_, '_>) -> String {
    let points = root.all("p").map(words).filter(|text| !text.is_empty());
    points.map(|text| format!("- {text}\n")).collect()
}

/// The values that the chart was last drawn from, with a column for each series.
fn chart(root: Node<'_, '_>) -> String {
    let titles: Vec<String> = root.all("title").map(words).filter(|title| !title.is_empty()).collect();
    let mut header = vec![String::new()];
    let mut rows: BTreeMap<(usize, String), Vec<String>> = BTreeMap::new();
    for series in root.all("ser") {
        let categories = points(series.child("cat").or(series.child("xVal")));
        for (index, value) in points(series.child("val").or(series.child("yVal"))) {
            let category = categories.get(&index).cloned().unwrap_or_default();
            let row = rows.entry((index, category.clone())).or_insert_with(|| vec![category]);
            row.resize(header.len(), String::new());
            row.push(value);
        }
        let name = series.child("tx").map(words).filter(|name| !name.is_empty());
        header.push(name.unwrap_or_else(|| format!("series {}", header.len())));
    }
    let rows: Vec<Vec<String>> = [header].into_iter().chain(rows.into_values()).collect();
    format!("Chart: {}\n{}", titles.join(", "), flow::table(&rows))
}

/// By position. Categories on several levels are joined.
fn points(data: Option<Node<'_, '_>>) -> BTreeMap<usize, String> {
    let mut points: BTreeMap<usize, String> = BTreeMap::new();
    for point in data.into_iter().flat_map(|data| data.all("pt")) {
        let text = points.entry(point.number("idx").unwrap_or(0)).or_default();
        *text = format!("{} {text}", words(point)).trim().to_owned();
    }
    points
}
