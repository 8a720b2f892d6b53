//! What can be told of a line from its text and the lines just before it.

use foldhash::HashMap;

use super::level::{Column, Level};
use super::sightings::Sightings;
use super::values::{Standing, Values};
use super::{fields, stamp, template};
use crate::text::failure::{self, Cue, Role, Signal, Strength};

/// As many as a table of 32,768 places holds.
const MAX_REMEMBERED_SHAPES: usize = 28_000;
/// Few, since a shape that is missed only has to be judged again.
const RECENT_SHAPES: usize = 1 << 12;
const MAX_RESULT_BYTES: usize = 16;

#[derive(Debug, Clone, Copy, Default)]
pub struct Traits {
    /// The length of its leading time.
    pub stamp: usize,
    pub signal: Signal,
    pub level: Option<Level>,
    pub template: u64,
    pub family: u32,
    pub values: Values,
    /// Whether it belongs to the block of the line before it.
    pub continues: bool,
    pub is_blank: bool,
}

#[derive(Debug, Clone)]
pub struct Line {
    pub number: u64,
    pub text: String,
    pub traits: Traits,
    /// The same for the lines that it may be folded with, and how many they are, itself included.
    pub fold: u64,
    pub alike: u32,
    pub standing: Standing,
    /// How many of them came before it.
    pub earlier_alike: u32,
}

impl Line {
    /// The line without its leading time.
    pub fn message(&self) -> &str {
        self.text.get(self.traits.stamp..).unwrap_or(&self.text)
    }

    /// The line as its tool printed it.
    pub fn bare(&self) -> &str {
        without_origin(self.message()).trim_end()
    }
}

/// What all lines of one shape have in common.
#[derive(Clone, Copy)]
struct Meaning {
    signal: Signal,
    level: Option<Level>,
    template: u64,
    family: u32,
    is_blank: bool,
}

/// Reads consecutive lines. Most repeat an earlier one's shape, so each shape is judged once.
#[derive(Default)]
pub struct Analyser {
    shape: Vec<u8>,
    template: Vec<u8>,
    meanings: HashMap<u64, Meaning>,
    /// Set once there were too many shapes to remember.
    sightings: Option<Sightings<RECENT_SHAPES>>,
    blocks: Blocks,
    level_column: Option<Column>,
}

impl Analyser {
    pub fn new(level_column: Option<Column>) -> Self {
        Self { level_column, ..Self::default() }
    }

    pub fn traits(&mut self, line: &str) -> Traits {
        let stamp = stamp::length(line);
        let whole = without_origin(&line[stamp..]);
        let message = message_of(whole);
        let mut values = template::write_shape(message, &mut self.shape);
        if message.len() < whole.len() {
            self.add_fields(whole, message, &mut values);
        }
        let in_column = self.level_column.and_then(|column| column.level(line));
        let Meaning { mut signal, level, template, family, is_blank } = self.meaning(message, in_column);
        let level = in_column.or_else(|| Level::given(whole, level));
        let is_frame = signal.role == Role::Frame && message.len() == whole.len();
        if level >= Some(Level::Error) && !signal.is_stated() && !is_frame {
            signal = Cue::ErrorLevel.signal();
        }
        let template = template::hash((template, level, signal.role, signal.strength > Strength::None));
        let continues = self.blocks.continues(whole) || is_frame;
        Traits { stamp, signal, level, template, family, values, continues, is_blank }
    }

    /// The fields beside a JSON line's message are values too, and its result is part of its shape.
    fn add_fields(&mut self, line: &str, message: &str, values: &mut Values) {
        for (name, value) in fields::all(line).filter(|(_, value)| value.as_ptr() != message.as_ptr()) {
            if value.len() <= MAX_RESULT_BYTES && template::ends_in_result_word(name.as_bytes()) {
                self.shape.extend([" ", name, "=", value].iter().flat_map(|part| part.bytes()));
            } else if !name.ends_with("ime") {
                values.push(value.as_bytes());
                if ["_ms", "Ms", "uration", "atency"].iter().any(|end| name.ends_with(end)) {
                    values.make_last_a_duration(value.as_bytes(), 0);
                }
            }
        }
    }

    /// The template of the last line.
    pub fn template_text(&mut self) -> &[u8] {
        template::write(&self.shape, &mut self.template);
        &self.template
    }

    fn meaning(&mut self, message: &str, level: Option<Level>) -> Meaning {
        let key = template::hash(&self.shape);
        if let Some(known) = self.meanings.get(&key) {
            return *known;
        }
        if self.meanings.len() >= MAX_REMEMBERED_SHAPES {
            // A new table is small again, and so stays in the processor's cache.
            self.meanings = HashMap::default();
            self.sightings.get_or_insert_with(Sightings::new);
        }
        let text = self.template_text();
        let (template, family, is_blank) =
            (template::hash(text), template::hash(template::family(text)) as u32, text.is_empty());
        let meaning = Meaning {
            signal: failure::signal(message),
            level: level.or_else(|| Level::of_words(message)),
            template,
            family,
            is_blank,
        };
        if self.sightings.as_mut().is_none_or(|sightings| sightings.is_repeat(key)) {
            self.meanings.insert(key, meaning);
        }
        meaning
    }
}

/// `line` without the name of its origin, as Docker Compose (`web-1  | `) and BuildKit (`#7 0.41 `) add it.
pub fn without_origin(line: &str) -> &str {
    let may_have_one = line.starts_with('#') || memchr::memchr(b'|', line.as_bytes()).is_some();
    let Some((first, rest)) = may_have_one.then(|| line.split_once(' ')).flatten() else { return line };
    if first.strip_prefix('#').is_some_and(|step| step.parse::<u16>().is_ok()) {
        return rest
            .split_once(' ')
            .filter(|(seconds, _)| seconds.parse::<f32>().is_ok())
            .map_or(line, |(_, text)| text);
    }
    let is_container = first.starts_with(char::is_alphabetic)
        && first.ends_with(|c: char| c.is_ascii_digit())
        && first.contains(['-', '_']);
    rest.trim_start_matches(' ').strip_prefix("| ").filter(|_| is_container).unwrap_or(line)
}

/// The message field of a JSON line, or else the line.
pub fn message_of(line: &str) -> &str {
    if fields::is_json(line) { fields::message(line).unwrap_or(line) } else { line }
}

/// Tells where diagnostics, stack traces, diffs and code fences go on.
#[derive(Debug, Clone, Default)]
pub struct Blocks {
    in_fence: bool,
    in_traceback: bool,
}

impl Blocks {
    pub fn continues(&mut self, line: &str) -> bool {
        // Maven labels each line of a compiler's message, and indents its details after the label.
        let line = line.strip_prefix("[ERROR] ").filter(|rest| rest.starts_with(' ')).unwrap_or(line);
        let was_in_fence = self.in_fence;
        self.in_fence ^= line.trim_start().starts_with("```");
        let is_indented = line.starts_with([' ', '\t']);
        // Python names the exception after the frames, at the margin.
        let ends_traceback = self.in_traceback && !is_indented;
        self.in_traceback = line.starts_with("Traceback (") || (self.in_traceback && is_indented);
        let is_gutter =
            line.trim_start_matches(|c: char| c.is_ascii_digit()).trim_start().starts_with(['|', '│']);
        was_in_fence
            || is_indented
            || ends_traceback
            || is_gutter
            || ["E ", "> ", "+ ", "- ", "? ", "Caused by", "note: ", "help: "]
                .iter()
                .any(|start| line.starts_with(start))
    }
}
