//! The answer to no question in particular: why a run failed, or what a service has been doing.

use std::fmt::Write;

use foldhash::HashMap;
use serde_json::{Map, Value, json};

use super::excerpt::{Excerpt, Offer, line_cost};
use super::level::Level;
use super::scan::{Line, Scan, Template};
use super::{View, score, stamp};
use crate::answer::Format;
use crate::text::budget::{Budget, clip};
use crate::text::failure::{Role, STATED};

const TOP_TEMPLATES: usize = 8;
/// A shorter prefix is not worth the note that names it.
const MIN_SHARED_PREFIX: usize = 6;

pub struct Digest {
    pub scan: Scan,
    pub worth: Vec<f32>,
    is_service: bool,
    /// What every line starts with after its time.
    shared_prefix: String,
}

impl Digest {
    /// `failed` is what the run's exit status says, if that is known.
    pub fn new(scan: Scan, failed: Option<bool>) -> Self {
        let is_service = failed != Some(true) && scan.is_service_log();
        let worth = if is_service { score::for_service(&scan) } else { score::for_run(&scan, failed) };
        let shared_prefix = if is_service { String::new() } else { shared_prefix(&scan.lines).to_owned() };
        Self { scan, worth, is_service, shared_prefix }
    }

    pub fn view(&self, budget: Budget, format: Format) -> View {
        let mut view = View { total: self.scan.total, is_cut: true, ..View::default() };
        if self.is_service {
            self.summarise(&mut view, budget, format);
        } else if !self.shared_prefix.is_empty() {
            view.summary = format!("each line starts with `{}`\n", self.shared_prefix);
            view.fields.insert("prefix".into(), self.shared_prefix.as_str().into());
        }
        view.excerpt = Excerpt::choose(&self.offers(), budget.minus(view.cost(format)), format);
        view
    }

    /// The whole log, if it was small enough to hold.
    pub fn whole(&self, budget: Budget, format: Format) -> Option<Excerpt> {
        let cost: usize = self.scan.lines.iter().map(|line| line_cost(format, &line.text)).sum();
        (self.scan.is_complete && budget.holds(cost)).then(|| {
            let mut excerpt = Excerpt::default();
            self.scan.lines.iter().for_each(|line| excerpt.push(line.number, line.text.clone(), 1.0));
            excerpt
        })
    }

    pub fn offers(&self) -> Vec<Offer<'_>> {
        let mut copies: HashMap<&str, u32> = HashMap::default();
        self.scan.lines.iter().for_each(|line| *copies.entry(line.message()).or_default() += 1);
        let offer = |(line, worth): (&'_ Line, &f32)| {
            let alike = self.scan.count_alike(line);
            let is_stated = line.traits.signal.weight >= STATED;
            // Errors that differ only in a number are different errors, unless there is a flood of them.
            let folds_alike = self.is_service || alike > if is_stated { 200 } else { 20 };
            let is_part = line.traits.continues && line.traits.level.is_none() && alike < 50
                || line.traits.signal.role == Role::Frame;
            let repeats = match () {
                () if is_part || line.message().trim().len() < 12 => 1,
                () if folds_alike => alike,
                () => Some(copies[line.message()]).filter(|copies| *copies > 2).unwrap_or(1),
            };
            let likeness = if folds_alike && !is_part {
                0.02
            } else if is_stated {
                0.85
            } else {
                0.75
            };
            (*worth, repeats, likeness)
        };
        let weighed = self.scan.lines.iter().zip(&self.worth).map(|pair| (pair.0, offer(pair)));
        weighed
            .map(|(line, (worth, repeats, likeness))| Offer {
                number: line.number,
                text: self.shown_text(line),
                worth,
                template: line.traits.template,
                likeness,
                repeats,
                continues: line.traits.continues,
            })
            .collect()
    }

    fn shown_text<'a>(&self, line: &'a Line) -> &'a str {
        let is_stamped = self.scan.timed_entries * 10 >= self.scan.entries * 7;
        let text = if is_stamped && !self.is_service { line.message() } else { &line.text };
        text.strip_prefix(self.shared_prefix.as_str()).unwrap_or(text).trim_end()
    }

    /// Levels, time span and the commonest messages, in at most a third of the budget.
    fn summarise(&self, view: &mut View, budget: Budget, format: Format) {
        let counted = Level::ALL.iter().rev().map(|level| (level.name(), self.scan.levels[*level as usize]));
        let levels: Vec<_> = counted.filter(|(_, count)| *count > 0).collect();
        if !levels.is_empty() {
            let listed: Vec<String> = levels.iter().map(|(name, count)| format!("{name} {count}")).collect();
            let _ = writeln!(view.summary, "levels: {}", listed.join(", "));
        }
        let levels: Map<String, Value> =
            levels.into_iter().map(|(name, count)| (name.into(), count.into())).collect();
        view.fields.insert("levels".into(), levels.into());
        if let Some((first, last)) = &self.scan.span {
            let [first, last] = [first, last].map(|time| clip(&stamp::readable(time), 40).into_owned());
            let _ = writeln!(view.summary, "time: {first} to {last}");
            view.fields.insert("span".into(), json!({ "first": first, "last": last }));
        }
        let mut common: Vec<&Template> =
            self.scan.templates.values().filter(|template| template.text.is_some()).collect();
        common.sort_by_key(|template| (std::cmp::Reverse(template.count), template.first_line));
        let mut listed = Vec::new();
        for template in common.into_iter().take(TOP_TEMPLATES) {
            let text = clip(template.text.as_deref().unwrap_or_default(), 120);
            let level = template.level.map(Level::name);
            let unsaid = level.filter(|level| !text.to_lowercase().contains(level));
            let heading = if listed.is_empty() { "commonest messages (# and * vary):\n" } else { "" };
            let row = format!(
                "{heading}{}× {}{text}\n",
                template.count,
                unsaid.map_or(String::new(), |level| format!("{level} "))
            );
            let overhead = if format == Format::Json { 50 * (listed.len() + 1) } else { 0 };
            if !budget.holds((view.summary.len() + row.len() + overhead) * 3) {
                break;
            }
            view.summary += &row;
            listed.push(
                json!({ "text": text, "count": template.count, "level": level, "line": template.first_line }),
            );
        }
        view.fields.insert("templates".into(), listed.into());
        view.summary += "errors, rare messages and the end:\n";
    }
}

/// The words that every line starts with, such as a container's name.
fn shared_prefix(lines: &[Line]) -> &str {
    let mut messages = lines.iter().filter(|line| !line.traits.is_blank).map(Line::message);
    let first = messages.next().unwrap_or_default();
    let common = |length: usize, message: &str| {
        first.bytes().zip(message.bytes().chain([b' '])).take(length).take_while(|(a, b)| a == b).count()
    };
    let length = first.floor_char_boundary(messages.fold(first.len().min(80), common));
    // It must end as a label does, or it is the start of what the lines say.
    let label_end = ["| ", "] ", "> "].iter().filter_map(|end| first[..length].rfind(end)).max();
    label_end
        .map(|at| &first[..at + 2])
        .filter(|prefix| prefix.len() >= MIN_SHARED_PREFIX && lines.len() > 10)
        .unwrap_or_default()
}
