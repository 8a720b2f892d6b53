//! HTML as the Markdown that a reader would want: the content, without scripts, styles or site navigation.
//!
//! A heading that can be linked to ends in `{#id}`. Text is not escaped: the result is for reading.

mod spans;
mod styles;
#[cfg(test)]
mod tests;
mod widgets;

use std::cell::Cell;

use scraper::{ElementRef, Html, Node};

use self::spans::Spans;
use self::styles::StyleSheet;
use super::markdown;
use super::marks::{self, MarkedText, Marks, Script};
use super::slug::slug;
use crate::text::terminal::{flatten, one_line};
use crate::text::units;

/// Deeper elements give up their structure and keep their text, so that the stack stays bounded.
const MAX_DEPTH: usize = 150;
const NEVER_READ: [&str; 13] = [
    "head", "script", "style", "template", "svg", "canvas", "iframe", "object", "rp", "datalist", "audio",
    "video", "noscript",
];
const BLOCKS: [&str; 27] = [
    "address",
    "article",
    "aside",
    "body",
    "caption",
    "center",
    "dd",
    "details",
    "dialog",
    "div",
    "dl",
    "dt",
    "fieldset",
    "figcaption",
    "figure",
    "footer",
    "form",
    "header",
    "legend",
    "li",
    "main",
    "nav",
    "p",
    "section",
    "summary",
    "td",
    "th",
];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Page {
    pub title: Option<String>,
    pub markdown: String,
}

/// What to do with navigation, banners, footers and elements with the `hidden` attribute.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Navigation {
    Keep,
    Drop,
}

pub fn to_markdown(html: &str, navigation: Navigation) -> Page {
    to_styled_markdown(html, navigation, |_| None)
}

/// `linked` gives the style sheet at an address, if it is at hand.
pub fn to_styled_markdown(
    html: &str,
    navigation: Navigation,
    mut linked: impl FnMut(&str) -> Option<String>,
) -> Page {
    let document = Html::parse_document(html);
    let root = document.root_element();
    let (mut title, mut css) = (None, String::new());
    for element in root.descendent_elements() {
        match name(element) {
            "title" if title.is_none() => title = Some(one_line(&element.text().collect::<String>())),
            "style" | "link" if element.attr("media") == Some("print") => {}
            "style" => css.extend(element.text()),
            "link" if element.attr("rel") == Some("stylesheet") => {
                css.extend(element.attr("href").and_then(&mut linked))
            }
            _ => {}
        }
    }
    let mut page = Context { navigation, styles: StyleSheet::new(&css), hidden_left_out: Cell::new(0) };
    let mut markdown = Writer::new(&page).inside(root);
    if markdown.is_empty() && navigation == Navigation::Drop {
        page.navigation = Navigation::Keep;
        markdown = Writer::new(&page).inside(root);
    } else if page.hidden_left_out.get() > 0 {
        markdown +=
            &format!("\n\n[left out: {}]", units::count(page.hidden_left_out.get(), "hidden element"));
    }
    if !markdown.is_empty() {
        markdown.push('\n');
    }
    Page { title: title.filter(|title| !title.is_empty()), markdown }
}

/// What all the writers of one page share.
struct Context {
    navigation: Navigation,
    styles: StyleSheet,
    hidden_left_out: Cell<usize>,
}

struct Writer<'a> {
    page: &'a Context,
    depth: usize,
    /// What the elements around already mark.
    marks: Marks,
    text: String,
    /// White space was seen, and is written only if more text follows on the line.
    has_pending_space: bool,
    /// Where the script that was just written starts and ends, while it has no brackets.
    bare_script: Option<(usize, usize)>,
}

impl<'a> Writer<'a> {
    fn new(page: &'a Context) -> Self {
        Self {
            page,
            depth: 0,
            marks: Marks::default(),
            text: String::new(),
            has_pending_space: false,
            bare_script: None,
        }
    }

    /// An empty writer for something within this one's element.
    fn nested(&self) -> Self {
        Self { depth: self.depth, marks: self.marks, ..Self::new(self.page) }
    }

    /// The Markdown of what `element` holds, by itself.
    fn inside(&self, element: ElementRef<'_>) -> String {
        let mut writer = self.nested();
        writer.children(element);
        writer.text.trim().to_owned()
    }

    fn children(&mut self, element: ElementRef<'_>) {
        if self.depth >= MAX_DEPTH {
            return element.text().for_each(|text| self.words(text));
        }
        self.depth += 1;
        for child in element.children() {
            match (child.value(), ElementRef::wrap(child)) {
                (Node::Text(text), _) => self.words(text),
                (_, Some(child)) if !self.skips(child) => self.element(child),
                _ => {}
            }
        }
        self.depth -= 1;
    }

    fn skips(&self, element: ElementRef<'_>) -> bool {
        let drops_extras = self.page.navigation == Navigation::Drop;
        let is_never_read = NEVER_READ.contains(&name(element)) && widgets::shown(element).is_none();
        if is_never_read || is_ornament(element) || (drops_extras && is_navigation(element)) {
            return true;
        }
        let is_left_out = drops_extras && styles::has_hidden_attribute(element);
        if is_left_out && element.text().any(|text| !text.trim().is_empty()) {
            self.page.hidden_left_out.update(|count| count + 1);
        }
        is_left_out
    }

    /// The marks that `element` has and those around it have not.
    fn added_marks(&self, element: ElementRef<'_>) -> Marks {
        let own = Marks::default().with(self.page.styles.formatting(element));
        // A page that hides all of itself does so until its script has loaded.
        let is_shown = || name(element) == "body" || widgets::holds_only_equation(element);
        Marks {
            is_struck: own.is_struck && !self.marks.is_struck,
            is_hidden: own.is_hidden && !self.marks.is_hidden && !is_shown(),
            script: own.script,
        }
    }

    fn element(&mut self, element: ElementRef<'_>) {
        let added = self.added_marks(element);
        if added == Marks::default() {
            return self.unmarked(element);
        }
        let mut writer = self.nested();
        writer.marks.is_struck |= added.is_struck;
        writer.marks.is_hidden |= added.is_hidden;
        writer.unmarked(element);
        let is_block = writer.text.contains("\n\n") || writer.text.ends_with('\n');
        let mut text = writer.text.trim().to_owned();
        if !is_block && !text.is_empty() {
            text = added.script.write(&one_line(&text), self.text.chars().next_back(), None);
        }
        let text = with_marks(text, added);
        if is_block {
            return self.block(&text);
        }
        self.spaced(element, &text);
        if added.script != Script::Baseline
            && text.starts_with(['^', '_'])
            && text.ends_with(char::is_alphanumeric)
        {
            self.bare_script = Some((self.text.len() - text.len(), self.text.len()));
        }
    }

    fn unmarked(&mut self, element: ElementRef<'_>) {
        if let Some(shown) = widgets::shown(element) {
            let is_field = matches!(name(element), "input" | "textarea" | "select");
            if element.attr("display") == Some("block") {
                return self.block(&shown);
            }
            self.has_pending_space |= is_field && !shown.is_empty();
            self.words(&shown);
            self.has_pending_space |= is_field && !shown.is_empty();
            return;
        }
        match name(element) {
            tag @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => {
                self.heading(element, usize::from(tag.as_bytes()[1] - b'0'));
            }
            "pre" => self.block(&fenced(element, &self.verbatim(element).render())),
            "ul" | "ol" | "menu" => self.list(element),
            "table" => self.table(element),
            "blockquote" => self.block(&prefix_lines(&self.inside(element), "> ", "> ")),
            "hr" => self.block("---"),
            "br" => self.end_line(1),
            "code" | "kbd" | "samp" | "tt" => {
                let code = one_line(&self.verbatim(element).render());
                self.wrapped(element, |text| match code.as_str() {
                    "" => text.to_owned(),
                    code if code.contains('`') => format!("`` {code} ``"),
                    code => format!("`{code}`"),
                });
            }
            "strong" | "b" => self.wrapped(element, |text| format!("**{text}**")),
            "rt" => self.wrapped(element, |text| format!("({text})")),
            "a" => self.link(element),
            "img" => {
                if let Some(alt) = element.attr("alt").map(one_line).filter(|alt| !alt.is_empty()) {
                    self.inline(&format!("[image: {alt}]"));
                }
            }
            "button" | "label" | "option" => {
                self.has_pending_space = true;
                self.children(element);
                self.has_pending_space = true;
            }
            tag if BLOCKS.contains(&tag) => {
                let newlines = if tag == "dd" { 1 } else { 2 };
                self.end_line(newlines);
                self.children(element);
                self.end_line(if tag == "dt" { 1 } else { 2 });
            }
            _ => self.children(element),
        }
    }

    fn words(&mut self, text: &str) {
        self.has_pending_space |= text.starts_with(char::is_whitespace);
        let words = flatten(text);
        let (first, rest) = words.split_at(words.find(' ').unwrap_or(words.len()));
        if !first.is_empty() {
            self.inline(first);
            self.text.push_str(rest);
            self.has_pending_space = text.ends_with(char::is_whitespace);
        }
    }

    fn inline(&mut self, text: &str) {
        if std::mem::take(&mut self.has_pending_space) && !self.text.is_empty() && !self.text.ends_with('\n')
        {
            self.text.push(' ');
        }
        if let Some((start, end)) = self.bare_script.take()
            && end == self.text.len()
            && text.starts_with(char::is_alphanumeric)
        {
            self.text.insert(start + 1, '(');
            self.text.push(')');
        }
        // A line of prose must not be taken for a heading or a fence.
        let at_line_start = self.text.ends_with('\n') || self.text.is_empty();
        if at_line_start && (text.bytes().all(|byte| byte == b'#') || text.starts_with("```")) {
            self.text.push('\\');
        }
        self.text.push_str(text);
    }

    /// Ends the text so far with `newlines`, unless it has them.
    fn end_line(&mut self, newlines: usize) {
        let present = self.text.bytes().rev().take_while(|byte| *byte == b'\n').count();
        if !self.text.is_empty() {
            self.text.extend(std::iter::repeat_n('\n', newlines.saturating_sub(present)));
        }
    }

    fn block(&mut self, text: &str) {
        if !text.is_empty() {
            self.end_line(2);
            self.text.push_str(text);
            self.end_line(2);
        }
    }

    /// Marks up inline content. White space at its edges stays outside the marks.
    fn wrapped(&mut self, element: ElementRef<'_>, mark: impl FnOnce(&str) -> String) {
        let inner = self.inside(element);
        if inner.contains("\n\n") || inner.starts_with("# ") || inner.starts_with("##") {
            return self.block(&inner);
        }
        self.spaced(element, &if inner.is_empty() { inner } else { mark(&one_line(&inner)) });
    }

    /// Writes `text` for `element`, with the white space at the element's edges.
    fn spaced(&mut self, element: ElementRef<'_>, text: &str) {
        let mut texts = element.text().filter(|text| !text.is_empty()).peekable();
        self.has_pending_space |= texts.peek().is_some_and(|first| first.starts_with(char::is_whitespace));
        if !text.is_empty() {
            self.inline(text);
        }
        self.has_pending_space |= texts.last().is_some_and(|last| last.ends_with(char::is_whitespace));
    }

    fn link(&mut self, element: ElementRef<'_>) {
        let leads_away = |target: &&str| {
            !target.is_empty() && !["#", "javascript:", "data:"].iter().any(|start| target.starts_with(start))
        };
        match element.attr("href").map(str::trim).filter(leads_away) {
            Some(target) => self.wrapped(element, |text| {
                let target = target.replace(char::is_whitespace, "%20");
                if text == target { target } else { format!("[{text}]({target})") }
            }),
            None => self.children(element),
        }
    }

    fn heading(&mut self, element: ElementRef<'_>, level: usize) {
        // Without emphasis or link targets, the title gives the slug that a person would guess.
        let text = self.verbatim(element);
        let title = one_line(&text.render());
        let title = if title.is_empty() { one_line(&self.inside(element)) } else { title };
        if !title.is_empty() {
            let guessed = slug(&one_line(text.plain()));
            let guessed =
                Some(guessed.as_str()).filter(|guessed| !guessed.is_empty() && *guessed != slug(&title));
            let id = heading_id(element).or(guessed).map(|id| format!(" {{#{id}}}")).unwrap_or_default();
            self.block(&format!("{} {title}{id}", "#".repeat(level)));
        }
    }

    /// The text of `element` as it stands, with a newline for each break.
    fn verbatim(&self, element: ElementRef<'_>) -> MarkedText {
        let mut text = MarkedText::default();
        let mut pending: Vec<_> = element.children().rev().map(|node| (node, Marks::default())).collect();
        while let Some((node, outer)) = pending.pop() {
            if let Node::Text(piece) = node.value() {
                text.push(piece, outer);
            }
            let Some(inner) = ElementRef::wrap(node).filter(|inner| !is_ornament(*inner)) else { continue };
            if let Some(shown) = widgets::shown(inner) {
                text.push(&shown, outer);
            } else if !NEVER_READ.contains(&name(inner)) {
                // Some highlighters put each line in a block and write no newline.
                let is_mid_line = !text.plain().is_empty() && !text.plain().ends_with('\n');
                if name(inner) == "br" || (name(inner) == "div" && is_mid_line) {
                    text.push_plain("\n");
                }
                let added = self.added_marks(inner);
                let marks = Marks {
                    is_struck: outer.is_struck || added.is_struck,
                    is_hidden: outer.is_hidden || added.is_hidden,
                    script: if added.script == Script::Baseline { outer.script } else { added.script },
                };
                pending.extend(node.children().rev().map(|child| (child, marks)));
            }
        }
        text
    }

    fn list(&mut self, list: ElementRef<'_>) {
        let count = list.child_elements().filter(|child| name(*child) == "li").count() as i64;
        let (first, step) = if list.attr("reversed").is_some() { (count, -1) } else { (1, 1) };
        let stated =
            |element: ElementRef<'_>, key| element.attr(key)?.trim().parse::<i32>().ok().map(i64::from);
        let mut next = stated(list, "start").unwrap_or(first);
        let format = match list.attr("type") {
            Some("a") => "lowerLetter",
            Some("A") => "upperLetter",
            Some("i") => "lowerRoman",
            Some("I") => "upperRoman",
            _ => "decimal",
        };
        let mut items = Vec::new();
        for child in list.children() {
            let item = ElementRef::wrap(child);
            let mut writer = Self { depth: self.depth + 1, ..self.nested() };
            match (child.value(), item) {
                (Node::Text(text), _) => writer.words(text),
                (_, Some(item)) if self.depth >= MAX_DEPTH => writer.children(item),
                (_, Some(item)) if !self.skips(item) => writer.element(item),
                _ => {}
            }
            let marker = match (item.map(name), name(list)) {
                (Some("li"), "ol") => {
                    let number = item.and_then(|item| stated(item, "value")).unwrap_or(next);
                    next = number + step;
                    format!("{}. ", super::numerals::numeral(number, format))
                }
                (Some("li"), _) => "- ".to_owned(),
                _ => "  ".to_owned(),
            };
            let text = writer.text.trim();
            if !text.is_empty() {
                let text = if text.contains("```") { text.to_owned() } else { text.replace("\n\n", "\n") };
                items.push(prefix_lines(&text, &marker, &" ".repeat(marker.len())));
            }
        }
        self.block(&items.join("\n"));
    }

    fn table(&mut self, table: ElementRef<'_>) {
        let is_structure =
            |element: ElementRef<'_>| matches!(name(element), "table" | "pre" | "h1" | "h2" | "h3");
        if table.descendent_elements().skip(1).any(is_structure) {
            // It lays out a page, and is no table of data.
            return self.children(table);
        }
        let mut lines = Vec::new();
        for group in table.child_elements() {
            if name(group) == "caption" {
                self.block(&self.inside(group));
            }
            // No cell spans beyond its group of rows.
            let mut spans = Spans::default();
            for row in group.child_elements().filter(|row| name(*row) == "tr") {
                lines.push(self.cells(group, row, &mut spans));
            }
        }
        lines.retain(|cells| cells.iter().any(|cell| !cell.is_empty()));
        let width = lines.iter().map(Vec::len).max().unwrap_or(0);
        if let Some(header) = lines.first_mut() {
            header.resize(width, String::new());
            lines.insert(1, vec!["-".to_owned(); width]);
        }
        let lines: Vec<String> = lines.iter().map(|cells| format!("| {} |", cells.join(" | "))).collect();
        self.block(&lines.join("\n"));
    }

    fn cells(&self, group: ElementRef<'_>, row: ElementRef<'_>, spans: &mut Spans) -> Vec<String> {
        let shared = [self.added_marks(group), self.added_marks(row)];
        for cell in row.child_elements().filter(|cell| matches!(name(*cell), "td" | "th")) {
            let all = [shared[0], shared[1], self.added_marks(cell)];
            let (is_struck, is_hidden) =
                (all.iter().any(|it| it.is_struck), all.iter().any(|it| it.is_hidden));
            let text = one_line(&self.inside(cell)).replace('|', "\\|");
            let span = |name| cell.attr(name).and_then(|span| span.trim().parse().ok()).unwrap_or(1);
            let marks = Marks { is_struck, is_hidden, script: Script::Baseline };
            spans.add(with_marks(text, marks), span("colspan"), span("rowspan"));
        }
        spans.end_row()
    }
}

fn name(element: ElementRef<'_>) -> &str {
    element.value().name()
}

fn prefix_lines(text: &str, first: &str, others: &str) -> String {
    let prefixed = text.lines().enumerate().map(|(index, line)| {
        format!("{}{line}", if index == 0 { first } else { others }).trim_end().to_owned()
    });
    prefixed.collect::<Vec<_>>().join("\n")
}

/// `markdown` struck and hidden as `marks` say.
fn with_marks(mut markdown: String, marks: Marks) -> String {
    if marks.is_struck {
        markdown = marks::mark_blocks(&markdown, marks::struck);
    }
    if marks.is_hidden {
        markdown = marks::mark_blocks(&markdown, marks::hidden);
    }
    markdown
}

fn fenced(pre: ElementRef<'_>, code: &str) -> String {
    let code = code.trim_start_matches('\n').trim_end();
    if code.is_empty() {
        return String::new();
    }
    let holders =
        pre.child_elements().take(1).chain([pre]).chain(pre.ancestors().take(2).filter_map(ElementRef::wrap));
    let language = holders.flat_map(|holder| holder.value().classes()).find_map(|class| {
        ["language-", "lang-", "highlight-source-", "highlight-"]
            .iter()
            .find_map(|start| class.strip_prefix(start))
    });
    markdown::fenced(language.unwrap_or_default(), code)
}

/// The id of the heading, of an anchor in or just before it, or of the section that it opens.
fn heading_id(heading: ElementRef<'_>) -> Option<&str> {
    let before = heading.prev_siblings().find_map(ElementRef::wrap);
    let is_bare_anchor = |element: &ElementRef<'_>| element.text().all(|text| text.trim().is_empty());
    let opens_parent =
        heading.prev_siblings().filter_map(ElementRef::wrap).all(|other| is_bare_anchor(&other));
    let parent = heading.parent().and_then(ElementRef::wrap).filter(|parent| {
        opens_parent
            && (name(*parent) == "section" || parent.value().classes().any(|class| class.starts_with("sect")))
    });
    let anchor = before.filter(|before| matches!(name(*before), "a" | "span") && is_bare_anchor(before));
    let ids = heading.descendent_elements().chain(parent).chain(anchor);
    ids.filter_map(|element| element.attr("id").or_else(|| element.attr("name")))
        .find(|id| !id.is_empty() && !id.contains(|c: char| c.is_whitespace() || c == '}'))
}

/// The `¶` or `#` that documentation generators put beside a heading.
fn is_permalink(element: ElementRef<'_>) -> bool {
    name(element) == "a"
        && element.attr("href").is_some_and(|target| target.contains('#'))
        && matches!(element.text().collect::<String>().trim(), "¶" | "#" | "§" | "🔗" | "\u{200b}")
}

fn is_ornament(element: ElementRef<'_>) -> bool {
    is_permalink(element) || widgets::is_drawn_equation(element)
}

fn is_navigation(element: ElementRef<'_>) -> bool {
    let is_in_content = || {
        let mut ancestors = element.ancestors().filter_map(ElementRef::wrap);
        ancestors.any(|ancestor| matches!(name(ancestor), "main" | "article" | "section" | "blockquote"))
    };
    match (name(element), element.attr("role")) {
        ("nav", _) | (_, Some("navigation" | "search" | "contentinfo")) => true,
        ("footer", _) => !is_in_content(),
        ("header", _) | (_, Some("banner")) => {
            !is_in_content() && !element.descendent_elements().any(|inner| name(inner) == "h1")
        }
        _ => false,
    }
}
