//! What OpenDocument styles say about marks, hidden sheets and slides, and number formats.

use std::collections::HashMap;

use crate::document::marks::{Formatting, Script};
use crate::document::xml::{Element, Node};

/// Ends a cycle of styles that are based on each other.
const MAX_ANCESTORS: usize = 16;
const MAX_DIGITS: usize = 40;
/// In percent of the font's height.
const LEAST_RISE: f64 = 5.0;

#[derive(Default)]
pub struct Styles {
    styles: HashMap<String, Style>,
    /// Each number style as the format code that Excel would write.
    number_formats: HashMap<String, String>,
}

struct Style {
    parent: Option<String>,
    formatting: Formatting,
    number_style: Option<String>,
    hides_page: bool,
    has_no_size: bool,
}

impl Styles {
    /// Takes in the styles under `root`, in place of any that have their names.
    pub fn add(&mut self, root: Node<'_, '_>) {
        let lists = root.children().filter(|list| matches!(list.name(), "styles" | "automatic-styles"));
        for node in lists.flat_map(|list| list.children()) {
            let Some(name) = node.attr("name") else { continue };
            match node.name() {
                "style" => drop(self.styles.insert(name.to_owned(), Style::new(node))),
                "number-style" | "percentage-style" | "currency-style" | "text-style" => {
                    let code = self.with_sections(node);
                    self.number_formats.insert(name.to_owned(), code);
                }
                _ => {}
            }
        }
    }

    pub fn formatting(&self, name: Option<&str>) -> Formatting {
        self.ancestry(name).fold(Formatting::default(), |own, base| own.or(base.formatting))
    }

    /// Whether it hides the sheet or the slide that has it.
    pub fn hides_page(&self, name: Option<&str>) -> bool {
        self.ancestry(name).any(|style| style.hides_page)
    }

    /// Whether it gives a row no height, or a column no width.
    pub fn has_no_size(&self, name: Option<&str>) -> bool {
        self.ancestry(name).any(|style| style.has_no_size)
    }

    pub fn number_format(&self, name: Option<&str>) -> Option<&str> {
        let number_style = self.ancestry(name).find_map(|style| style.number_style.as_ref())?;
        self.number_formats.get(number_style).map(String::as_str)
    }

    fn ancestry(&self, name: Option<&str>) -> impl Iterator<Item = &Style> {
        let own = name.and_then(|name| self.styles.get(name));
        std::iter::successors(own, |style| self.styles.get(style.parent.as_ref()?)).take(MAX_ANCESTORS)
    }

    /// A style names others, defined before it, for the values that meet a condition.
    fn with_sections(&self, style: Node<'_, '_>) -> String {
        let section = |map: Node<'_, '_>| {
            let condition = map.attr("condition")?.strip_prefix("value()")?;
            let code = self
                .number_formats
                .get(map.attr("apply-style-name")?)
                .filter(|code| !code.starts_with('['))?;
            Some(format!("[{condition}]{code};"))
        };
        style.each("map").filter_map(section).take(3).collect::<String>() + &format_code(style)
    }
}

impl Style {
    fn new(style: Node<'_, '_>) -> Self {
        let text = |name| style.child("text-properties").and_then(|properties| properties.attr(name));
        let hides = |properties: Node<'_, '_>| match properties.name() {
            "table-properties" => properties.attr("display") == Some("false"),
            _ => properties.attr("visibility") == Some("hidden"),
        };
        let mut sizes =
            style.children().filter_map(|sized| sized.attr("column-width").or(sized.attr("row-height")));
        Self {
            parent: style.attr("parent-style-name").map(str::to_owned),
            formatting: Formatting {
                struck: text("text-line-through-style")
                    .or(text("text-line-through-type"))
                    .map(|line| line != "none"),
                hidden: text("display").map(|display| display == "none"),
                script: text("text-position").map(script),
            },
            number_style: style.attr("data-style-name").map(str::to_owned),
            hides_page: style.children().any(hides),
            has_no_size: sizes.any(|size| size.trim_end_matches(char::is_alphabetic).parse() == Ok(0.0)),
        }
    }
}

/// `super 58%`, `sub` or `-33% 58%`: the rise, then the size.
fn script(position: &str) -> Script {
    match position.split(['%', ' ']).next().unwrap_or_default() {
        "super" => Script::Super,
        "sub" => Script::Sub,
        rise => Script::of_rise(rise.parse().unwrap_or(0.0), LEAST_RISE),
    }
}

fn format_code(style: Node<'_, '_>) -> String {
    let mut code = String::new();
    for part in style.children() {
        match part.name() {
            "number" => code += &digits(part),
            "scientific-number" | "fraction" | "text-content" => code += "General",
            "text" if style.name() == "percentage-style" => code += &quoted(part).replace('%', "\"%\""),
            "text" | "currency-symbol" => code += &quoted(part),
            _ => {}
        }
    }
    code
}

fn digits(number: Node<'_, '_>) -> String {
    let count = |name| number.number(name).map(|count| count.min(MAX_DIGITS));
    let required = count("min-integer-digits").unwrap_or(1);
    let embedded: Vec<(usize, String)> = number
        .each("embedded-text")
        .filter_map(|text| Some((text.number("position")?, quoted(text))))
        .collect();
    let width =
        embedded.iter().map(|(position, _)| position.saturating_add(1)).fold(required.max(1), usize::max);
    let mut code = String::from(if number.attr("grouping") == Some("true") { "#," } else { "" });
    // A position counts the digits to its right.
    for position in (0..width.min(MAX_DIGITS)).rev() {
        code.push(if position < required { '0' } else { '#' });
        code.extend(embedded.iter().filter(|(at, _)| *at == position).map(|(_, text)| text.as_str()));
    }
    let decimals = count("min-decimal-places").or(count("decimal-places")).unwrap_or(0);
    if decimals > 0 {
        code += &format!(".{}", "0".repeat(decimals));
    }
    if number.attr("display-factor").is_some_and(|factor| factor != "1") {
        code.push(',');
    }
    code
}

fn quoted(text: Node<'_, '_>) -> String {
    format!("\"{}\"", text.all_text().replace('"', "″"))
}
