//! `pctx log --list`.

use std::time::Duration;

use serde_json::{Value, json};

use super::Spool;
use crate::answer::Answer;
use crate::env::Env;
use crate::text::budget::{self, Budget, clip};
use crate::text::units;

pub struct Listing(Vec<Spool>);

impl Listing {
    pub fn of(env: &Env) -> Self {
        Self(Spool::list(env))
    }

    fn text_of(&self, shown: usize) -> String {
        let now = jiff::Timestamp::now().as_second();
        let row = |spool: &Spool| {
            let about = &spool.about;
            let age = units::duration(Duration::from_secs(now.abs_diff(about.created).max(1)));
            let status = about.status.map(|status| format!("exit {status}, ")).unwrap_or_default();
            let label = about.label.replace('\n', " ");
            format!(
                "{} {age} ago, {status}{}: {}\n",
                spool.handle(),
                units::bytes(about.bytes),
                clip(&label, 100)
            )
        };
        let all = units::count(self.0.len(), "spool");
        let heading = if shown < self.0.len() {
            format!("newest {shown} of {all}; all with --budget 0")
        } else {
            format!("{all} in this project")
        };
        format!("{heading}\n{}", self.0[..shown].iter().map(row).collect::<String>())
    }
}

impl Answer for Listing {
    fn text(&self, budget: Budget) -> String {
        self.text_of(budget::largest(self.0.len(), |shown| budget.holds(self.text_of(shown).len())))
    }

    fn json(&self, _: Budget) -> Value {
        let row = |spool: &Spool| {
            let about = &spool.about;
            json!({ "handle": spool.handle(), "label": about.label, "status": about.status, "bytes": about.bytes, "created": about.created })
        };
        json!({ "total": self.0.len(), "truncated": false, "spools": self.0.iter().map(row).collect::<Value>() })
    }
}
