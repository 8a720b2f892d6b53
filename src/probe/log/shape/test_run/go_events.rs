//! The lines of `go test -json`. Each wraps a line of `go test -v`, and those of packages that run at once are mixed.

use crate::probe::log::fields;
use crate::text::{escapes, terminal};

pub struct Event<'a> {
    pub package: &'a str,
    line: &'a str,
}

impl<'a> Event<'a> {
    pub fn of(line: &'a str) -> Option<Self> {
        let may_be_one =
            ["{\"Time\":", "{\"Action\":", "{\"ImportPath\":"].iter().any(|it| line.starts_with(it));
        may_be_one.then(|| fields::find(line, &["Action"]))??;
        // A test binary's path is followed by its own name in brackets.
        let package = fields::find(line, &["Package", "ImportPath"])?.split(' ').next()?;
        Some(Self { package, line })
    }

    /// The line that was printed. Other events only repeat what such lines say.
    pub fn output(&self) -> Option<String> {
        let text = escapes::unescape(fields::find(self.line, &["Output"])?);
        Some(terminal::clean(text.lines().next().unwrap_or_default()).into_owned())
    }
}
