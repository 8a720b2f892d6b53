//! The answer of a command that has only one line to say.

use serde::Serialize;
use serde_json::Value;

use crate::answer::{self, Answer};
use crate::text::budget::Budget;

pub struct Notice {
    text: String,
    json: Value,
    is_negative: bool,
}

impl Notice {
    pub fn new(text: impl Into<String>, json: &impl Serialize) -> Self {
        Self { text: text.into(), json: answer::to_json(json), is_negative: false }
    }

    pub fn negative_if(self, is_negative: bool) -> Self {
        Self { is_negative, ..self }
    }
}

impl Answer for Notice {
    fn text(&self, _budget: Budget) -> String {
        self.text.clone()
    }

    fn json(&self, _budget: Budget) -> Value {
        self.json.clone()
    }

    fn status(&self) -> u8 {
        u8::from(self.is_negative)
    }
}
