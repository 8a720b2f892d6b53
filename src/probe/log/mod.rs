//! `pctx log`: a digest of any tool's output, ranked queries, exact selections and comparisons.
//!
//! Each reads its log in bounded memory, and can then be shown at any budget.

mod compare;
mod digest;
mod exact;
mod excerpt;
mod fields;
mod input;
mod level;
mod line;
mod masks;
mod origin;
mod reading;
mod relay;
mod scan;
mod score;
mod search;
mod shape;
mod sightings;
mod stamp;
mod template;
#[cfg(test)]
mod tests;
mod time;
mod values;
mod view;
mod weights;
mod window;

use serde::Serialize;
use serde_json::Value;

pub use self::exact::Filter;
pub use self::input::{Log, Stored, Text};
pub use self::origin::Origin;
pub use self::reading::{Reading, Request};
pub use self::scan::Scan;
pub use self::shape::{Outcomes, Shape, errors};
pub use self::template::identity;
pub use self::time::Time;
pub use self::view::{View, ViewJson};
pub use self::window::Window;
use crate::answer::{self, Answer, Format};
use crate::text::budget::{self, Budget};
use crate::text::scrub::Scrubber;

/// An answer that leaves more of its budget than this had no use for it.
const MAX_UNUSED_BYTES: usize = 200;

/// A command's output that is already in memory, with whatever is known of it.
#[derive(Clone, Copy, Default)]
pub struct CommandOutput<'a> {
    pub text: &'a str,
    pub command: Option<&'a str>,
    pub status: Option<i32>,
    /// The spool that holds it, for the digest to name.
    pub handle: Option<&'a str>,
}

/// The shape of `output` and its digest, or all of it, scrubbed, if that fits.
pub fn digest_output(output: CommandOutput<'_>, scrubber: &Scrubber, budget: Budget) -> (Shape, String) {
    let origin = Origin::of_command(output.command, output.status);
    let Ok(reading) = Reading::of(&Text(output.text, scrubber), &Request::default(), &origin, budget) else {
        // Only reading a file can fail.
        return (Shape::Run, budget::fit_text(scrubber.text(output.text).into_owned(), budget));
    };
    let shape = reading.shape();
    let name = output.handle.unwrap_or("output").to_owned();
    let answer = LogAnswer { name, reference: output.handle.map(str::to_owned), reading };
    (shape, budget::fit_text(answer.text(budget), budget))
}

pub struct LogAnswer {
    pub name: String,
    /// The word that names the log in a follow-up command, if it can be read again.
    pub reference: Option<String>,
    pub reading: Reading,
}

#[derive(Serialize)]
struct LogJson<'a> {
    source: &'a str,
    #[serde(flatten)]
    view: ViewJson,
}

impl LogAnswer {
    pub fn is_whole(&self, budget: Budget, format: Format) -> bool {
        self.whole(budget, format).is_some()
    }

    fn whole(&self, budget: Budget, format: Format) -> Option<View> {
        let wrapping =
            if format == Format::Json { self.name.len() + View::overhead(None, format) } else { 0 };
        self.reading.whole(budget.minus(wrapping), format)
    }

    fn view(&self, budget: Budget, format: Format) -> View {
        // In text, the first line has the name or the reference, and never both.
        let is_named_once =
            format == Format::Text && self.reference.as_ref().is_some_and(|it| it.len() >= self.name.len());
        let name = if is_named_once { 0 } else { self.name.len() };
        let first_line = name + View::overhead(self.reference.as_deref(), format);
        if let Some(whole) = self.whole(budget, format) {
            return whole;
        }
        let view = self.reading.view(budget.minus(first_line), format);
        if format == Format::Json || !view.is_cut {
            return view;
        }
        // The first line and the headings were allowed their greatest lengths. What they left may hold one more line.
        let unused = budget.minus(self.text_of(&view).len()).bytes();
        if unused > MAX_UNUSED_BYTES {
            return view;
        }
        let fuller = self.reading.view(Budget::of(budget.minus(first_line).bytes() + unused), format);
        if budget.holds(self.text_of(&fuller).len()) { fuller } else { view }
    }

    fn text_of(&self, view: &View) -> String {
        let extent = view.extent(self.reference.as_deref());
        if view.is_whole && view.total > 0 {
            view.body()
        } else if view.is_cut && self.reference.is_some() {
            // The command that gets the rest already names it.
            format!("{extent}\n{}", view.body())
        } else {
            format!("{}: {extent}\n{}", self.name, view.body())
        }
    }
}

impl Answer for LogAnswer {
    fn text(&self, budget: Budget) -> String {
        self.text_of(&self.view(budget, Format::Text))
    }

    fn json(&self, budget: Budget) -> Value {
        let view = self.view(budget, Format::Json).json(self.reference.as_deref());
        answer::to_json(&LogJson { source: &self.name, view })
    }

    fn status(&self) -> u8 {
        u8::from(!self.reading.has_match())
    }
}
