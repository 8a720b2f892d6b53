//! How a feature's result becomes bytes. Whatever a feature renders, the budget holds on what leaves here.

pub mod fit;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::error::Result;
use crate::text::budget::{self, Budget};

/// The exit status of an error. An answer has 0, and a negative one 1.
pub const ERROR_STATUS: u8 = 2;
/// As in a shell, the status after a signal is this plus the signal's number.
pub const SIGNAL_STATUS: i32 = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    Text,
    Json,
}

/// A result that can be shown within a budget.
///
/// Each form should fit by itself and say what it left out; [`render`] cuts bluntly what does not.
pub trait Answer {
    fn text(&self, budget: Budget) -> String;

    fn json(&self, budget: Budget) -> Value;

    /// The exit status: 0 for an answer, 1 for a negative one.
    fn status(&self) -> u8 {
        0
    }
}

/// An answer ready to be written.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Output {
    pub body: String,
    /// Lines for standard error.
    pub warnings: Vec<String>,
    /// Lines for standard error that report no fault.
    pub notes: Vec<String>,
    pub status: u8,
}

impl Output {
    /// Text that has no budget and no JSON form.
    pub fn plain(body: impl Into<String>) -> Self {
        Self { body: body.into(), ..Self::default() }
    }
}

pub fn render(answer: &(impl Answer + ?Sized), format: Format, budget: Budget) -> Result<Output> {
    let body = match format {
        Format::Text => budget::fit_text(answer.text(budget), budget),
        Format::Json => budget::fit_json(answer.json(budget), budget)?,
    };
    Ok(Output { body, status: answer.status(), ..Output::default() })
}

/// The JSON form of an answer's struct, with its fields in their written order.
pub fn to_json(answer: &impl Serialize) -> Value {
    // This fails only for a map whose keys are not text, which no answer has.
    serde_json::to_value(answer).unwrap_or_default()
}

/// Serialises pairs as an object that keeps their order.
pub fn as_object<S: Serializer>(
    pairs: &[(impl Serialize, impl Serialize)],
    output: S,
) -> Result<S::Ok, S::Error> {
    output.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}
