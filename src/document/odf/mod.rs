//! OpenDocument text and presentations.

mod forms;
mod lists;
pub mod styles;

use std::collections::HashMap;
use std::ops::Range;

use self::lists::Lists;
use self::styles::Styles;
use super::flow::{self, Flow, MAX_SPAN};
use super::marks::{self, MarkedText, Marks, Script};
use super::math::Term;
use super::model::Document;
use super::package::{self, Package};
use super::slides::{self, Role, Shape, Slide};
use super::xml::{self, Element, Node};
use crate::error::Result;

pub const CONTENT: &str = "content.xml";
pub const STYLES: &str = "styles.xml";

pub fn read_text(package: &Package<'_>) -> Result<Document> {
    let (content, styles) = (package.text(CONTENT)?, package.optional(STYLES)?);
    let (content, styles) = (xml::parse(&content)?, styles.as_deref().map(xml::parse).transpose()?);
    let mut reader = Reader::new(package, content.root(), styles.as_ref().map(roxmltree::Document::root));
    for page in styles.iter().flat_map(|styles| styles.root().all("master-page")) {
        for margin in page
            .children()
            .filter(|node| node.name().starts_with("header") || node.name().starts_with("footer"))
        {
            let text = reader.inline(margin)?;
            reader.flow.header_or_footer(&text);
        }
    }
    reader.flow.tracked_changes = content.root().all("changed-region").count();
    for body in content.root_element().each("body") {
        reader.blocks(body, None)?;
    }
    Ok(reader.flow.finish())
}

pub fn read_slides(package: &Package<'_>) -> Result<Document> {
    let (content, styles) = (package.text(CONTENT)?, package.optional(STYLES)?);
    let (content, styles) = (xml::parse(&content)?, styles.as_deref().map(xml::parse).transpose()?);
    let root = content.root();
    let mut reader = Reader::new(package, root, styles.as_ref().map(roxmltree::Document::root));
    let footers: Vec<Node<'_, '_>> =
        root.descendants().filter(|node| matches!(node.name(), "header-decl" | "footer-decl")).collect();
    let mut deck = Vec::new();
    for page in root.all("page") {
        let is_hidden = reader.styles.hides_page(page.attr("style-name"));
        let mut slide = Slide { is_hidden, ..Slide::default() };
        reader.shapes(page, &mut slide)?;
        let used = [page.attr("use-header-name"), page.attr("use-footer-name")];
        let used = footers.iter().filter(|footer| used.contains(&footer.attr("name")));
        slide.shapes.extend(used.map(|footer| Shape { text: footer.all_text(), role: Role::Footer }));
        deck.push(slide);
    }
    Ok(slides::deck(&deck))
}

struct Reader<'a, 'file> {
    package: &'a Package<'file>,
    lists: Lists,
    styles: Styles,
    controls: HashMap<String, String>,
    flow: Flow,
}

/// The list that a paragraph stands in.
#[derive(Clone)]
struct Item {
    style: String,
    /// See [`Lists::open`].
    series: usize,
    depth: usize,
    marker: String,
}

impl<'a, 'file> Reader<'a, 'file> {
    fn new(package: &'a Package<'file>, content: Node<'_, '_>, styles: Option<Node<'_, '_>>) -> Self {
        let mut all_styles = Styles::default();
        for root in styles.into_iter().chain([content]).filter_map(|root| root.first_element_child()) {
            all_styles.add(root);
        }
        Self {
            package,
            lists: Lists::new(styles.into_iter().chain([content])),
            styles: all_styles,
            controls: forms::controls(content),
            flow: Flow::default(),
        }
    }

    fn blocks(&mut self, parent: Node<'_, '_>, mut item: Option<Item>) -> Result<()> {
        for node in parent.children().filter(|node| !is_left_out(*node)) {
            match node.name() {
                "h" => {
                    let title = self.marked(node)?;
                    self.flow.heading(node.number("outline-level").unwrap_or(1), None, &title);
                }
                "p" | "table" => {
                    let text = if node.name() == "p" { self.inline(node)? } else { self.table(node)? };
                    match &mut item {
                        // Only an item's first paragraph has its marker.
                        Some(item) => self.flow.body.item(
                            item.depth,
                            &std::mem::replace(&mut item.marker, " ".into()),
                            &text,
                        ),
                        None => self.flow.body.paragraph(&text),
                    }
                    self.flow.end_paragraph();
                }
                "list" => self.list(node, item.as_ref())?,
                "object" | "object-ole" | "control" => {
                    let shown = self.object(node)?;
                    self.flow.body.paragraph(&shown);
                }
                _ => self.blocks(node, item.clone())?,
            }
        }
        Ok(())
    }

    fn list(&mut self, list: Node<'_, '_>, outer: Option<&Item>) -> Result<()> {
        let depth = outer.map_or(0, |outer| outer.depth + 1);
        let style = list.attr("style-name").or(outer.map(|outer| outer.style.as_str())).unwrap_or_default();
        let series = self.lists.open(list, style, outer.map(|outer| (outer.series, depth)));
        for entry in list.children().filter(Node::is_element) {
            let marker = self.lists.marker(entry, style, series, depth);
            self.blocks(entry, Some(Item { style: style.to_owned(), series, depth, marker }))?;
        }
        Ok(())
    }

    fn table(&mut self, table: Node<'_, '_>) -> Result<String> {
        let is_own =
            |row: &Node<'_, '_>| row.ancestors().find(|outer| outer.name() == "table") == Some(table);
        let mut rows: Vec<Vec<String>> = Vec::new();
        // For each column, the rows of the last merged cell in it.
        let mut merged: HashMap<usize, Range<usize>> = HashMap::new();
        for row in table.all("table-row").filter(is_own) {
            let mut cells = Vec::new();
            for cell in row.children().filter(Node::is_element) {
                let is_covered = cell.name() == "covered-table-cell";
                if !is_covered {
                    add_unwritten_cells(&mut cells, &rows, &merged);
                }
                let span = |name| cell.number(name).unwrap_or(1).max(1);
                let (height, width) =
                    (span("number-rows-spanned"), span("number-columns-spanned").min(MAX_SPAN));
                if height > 1 || width > 1 {
                    let spanned = rows.len()..rows.len().saturating_add(height);
                    merged.extend((cells.len()..cells.len() + width).map(|column| (column, spanned.clone())));
                }
                let text = self.inline(cell)?;
                for _ in 0..span("number-columns-repeated").min(MAX_SPAN) {
                    let is_below = merged
                        .get(&cells.len())
                        .is_some_and(|spanned| spanned.start < rows.len() && rows.len() < spanned.end);
                    cells.push(if is_covered && is_below {
                        flow::cell_below(&rows, cells.len())
                    } else {
                        text.clone()
                    });
                }
            }
            add_unwritten_cells(&mut cells, &rows, &merged);
            rows.push(cells);
        }
        Ok(flow::table(&rows))
    }

    /// A form control, an equation, or a chart, which carries its data as a table of its own.
    fn object(&mut self, object: Node<'_, '_>) -> Result<String> {
        if let Some(id) = object.attr("control") {
            return Ok(self.controls.get(id).cloned().unwrap_or_default());
        }
        if let Some(math) = object.child("math") {
            return Ok(Term::of_xml(math).to_line());
        }
        let part = package::resolve("", &format!("{}/{CONTENT}", object.attr("href").unwrap_or_default()));
        let text = if part == CONTENT { None } else { self.package.optional(&part)? };
        let Some(text) = text else { return Ok(flow::embedded(None)) };
        let tree = xml::parse(&text)?;
        if tree.root_element().name() == "math" {
            return Ok(Term::of_xml(tree.root_element()).to_line());
        }
        let data = tree.root().all("chart").find_map(|chart| chart.child("table"));
        // An object inside an object could lead back to the first.
        let Some(data) =
            data.filter(|data| !data.descendants().any(|inner| inner.name().starts_with("object")))
        else {
            return Ok(flow::embedded(None));
        };
        let titles: Vec<String> = tree.root().all("title").map(Element::all_text).collect();
        Ok(format!("\nChart: {}\n{}\n", titles.join(", ").trim(), self.table(data)?))
    }

    fn inline(&mut self, parent: Node<'_, '_>) -> Result<String> {
        Ok(self.marked(parent)?.render())
    }

    fn marked(&mut self, parent: Node<'_, '_>) -> Result<MarkedText> {
        let mut text = MarkedText::default();
        let marks = Marks { is_hidden: parent.ancestors().any(is_hidden), ..Marks::default() };
        self.write_inline(parent, marks, &mut text)?;
        Ok(text)
    }

    fn write_inline(&mut self, parent: Node<'_, '_>, outer: Marks, text: &mut MarkedText) -> Result<()> {
        let mut marks = outer;
        if matches!(parent.name(), "p" | "h" | "span" | "a") {
            marks = marks.with(self.styles.formatting(parent.attr("style-name")));
        }
        marks.is_hidden |= is_hidden(parent) || parent.each("hidden-paragraph").any(is_hidden);
        // What is not text is still struck or hidden with its run, but no script.
        let level = Marks { script: Script::Baseline, ..marks };
        for node in parent.children().filter(|node| !is_left_out(*node)) {
            match node.name() {
                _ if node.is_text() => {
                    text.push(&node.text().unwrap_or_default().replace(['\n', '\t'], " "), marks)
                }
                "s" => text.push(&" ".repeat(node.number("c").unwrap_or(1).min(MAX_SPAN)), marks),
                "tab" => text.push("\t", level),
                "line-break" => text.push("\n", level),
                "bookmark" | "bookmark-start" => self.flow.bookmark(node.attr("name").unwrap_or_default()),
                "a" => {
                    let mut label = MarkedText::default();
                    self.write_inline(node, marks, &mut label)?;
                    flow::push_link(text, &label, node.attr("href"));
                }
                "note" | "annotation" => {
                    let author =
                        node.child("creator").map(|author| format!("Comment by {}: ", author.all_text()));
                    let note = author.unwrap_or_default() + &self.inline(node)?;
                    text.push_plain(&self.flow.footnote(&note));
                }
                "image" if is_picture(node) => text.push(&picture(node), level),
                "object" | "object-ole" | "control" => text.push(&self.object(node)?, level),
                "fieldmark" => text.push(&forms::field_mark(node).unwrap_or_default(), level),
                "placeholder" => text.push(&flow::unfilled_field(&node.all_text()), level),
                "content-control" if node.attr("showing-place-holder") == Some("true") => {
                    text.push(&flow::unfilled_field(&node.all_text()), level);
                }
                "hidden-text" if is_hidden(node) => {
                    text.push_plain(&marks::hidden(node.attr("string-value").unwrap_or_default()));
                }
                "ruby-text" => text.push(&format!("({})", node.all_text()), level),
                "p" | "h" => {
                    text.push_plain("\n");
                    self.write_inline(node, level, text)?;
                    text.push_plain("\n");
                }
                _ => self.write_inline(node, marks, text)?,
            }
        }
        Ok(())
    }

    fn shapes(&mut self, parent: Node<'_, '_>, slide: &mut Slide) -> Result<()> {
        for node in parent.children().filter(Node::is_element) {
            match (node.name(), node.attr("class")) {
                ("forms", _) => {}
                ("annotation", _) => slide.comments.push(self.inline(node)?),
                ("control", _) => slide.shapes.push(Shape { text: self.object(node)?, role: Role::Content }),
                ("g" | "a", _) => self.shapes(node, slide)?,
                ("notes", _) => {
                    let frames = node.children().filter(|frame| frame.attr("class") == Some("notes"));
                    slide.notes = frames.map(|frame| self.shape_text(frame)).collect::<Result<_>>()?;
                }
                (_, Some("page-number")) => {}
                (_, Some("title")) if slide.title.is_empty() => slide.title = self.inline(node)?,
                (_, class) => {
                    let role = match class {
                        Some("header" | "footer" | "date-time") => Role::Footer,
                        None if node.child("table").or(node.child("object")).is_none() => Role::Loose,
                        _ => Role::Content,
                    };
                    let pictures: String =
                        node.each("image").filter(|image| is_picture(*image)).map(picture).collect();
                    slide.shapes.push(Shape { text: pictures + &self.shape_text(node)?, role });
                }
            }
        }
        Ok(())
    }

    fn shape_text(&mut self, shape: Node<'_, '_>) -> Result<String> {
        self.blocks(shape, None)?;
        Ok(std::mem::take(&mut self.flow.body).finish())
    }
}

/// Adds the next cells of a row for as long as merged ones cover them. pandoc writes no element for these.
fn add_unwritten_cells(cells: &mut Vec<String>, rows: &[Vec<String>], merged: &HashMap<usize, Range<usize>>) {
    for _ in 0..MAX_SPAN {
        let Some(spanned) = merged.get(&cells.len()).filter(|spanned| spanned.contains(&rows.len())) else {
            return;
        };
        cells.push(if spanned.start < rows.len() {
            flow::cell_below(rows, cells.len())
        } else {
            String::new()
        });
    }
}

/// Deleted text, which is stored apart from its place, and what describes a thing without being its text.
fn is_left_out(node: Node<'_, '_>) -> bool {
    [
        "tracked-changes",
        "forms",
        "note-citation",
        "creator",
        "date",
        "creator-initials",
        "title",
        "desc",
        "binary-data",
        "page-number",
    ]
    .contains(&node.name())
        && !(matches!(node.name(), "title" | "date" | "creator")
            && node.parent().is_some_and(|parent| matches!(parent.name(), "p" | "span" | "h")))
}

/// A section, a shape or a field that is switched off.
fn is_hidden(node: Node<'_, '_>) -> bool {
    match node.name() {
        "section" | "frame" | "custom-shape" | "g" => {
            node.attr("display") == Some("none") || node.attr("is-hidden") == Some("true")
        }
        "hidden-text" | "hidden-paragraph" => node.attr("is-hidden") == Some("true"),
        _ => false,
    }
}

/// A later image in a frame is only the preview of a table, a chart or another image.
fn is_picture(image: Node<'_, '_>) -> bool {
    image.prev_sibling_element().is_none()
}

fn picture(image: Node<'_, '_>) -> String {
    let description = image.next_siblings().find(|node| matches!(node.name(), "title" | "desc"));
    flow::image(description.and_then(|description| description.text()))
}
