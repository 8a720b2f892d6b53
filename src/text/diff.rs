//! The differences between two sequences. `similar::TextDiff` would add most of a megabyte of other algorithms.

use std::fmt::Write;
use std::hash::Hash;
use std::time::{Duration, Instant};

use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::udiff::UnifiedHunkHeader;
use similar::{ChangeTag, DiffOp};

const CONTEXT_LINES: usize = 2;

/// After `time_limit` the rest counts as changed, which is right but not the shortest.
pub fn operations<T: Hash + Eq>(old: &[T], new: &[T], time_limit: Option<Duration>) -> Vec<DiffOp> {
    let deadline = time_limit.map(|limit| Instant::now() + limit);
    let mut found = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff_deadline(&mut found, old, 0..old.len(), new, 0..new.len(), deadline);
    found.into_inner().into_inner().into_ops()
}

/// As `diff -U2` prints it; nothing if the texts are equal.
pub fn unified(path: &str, before: &str, after: &str) -> String {
    let [old, new] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut text = if before == after { String::new() } else { format!("--- {path}\n+++ {path}\n") };
    for hunk in similar::group_diff_ops(operations(&old, &new, None), CONTEXT_LINES) {
        let _ = writeln!(text, "{}", UnifiedHunkHeader::new(&hunk));
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
            let (sign, line): (ChangeTag, &str) = (change.tag(), change.value());
            let ending = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            let _ = write!(text, "{sign}{line}{ending}");
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn it_prints_what_the_crate_s_own_form_does(before in "([ab]\n){0,12}a?", after in "([ab]\n){0,12}a?") {
            let whole = similar::TextDiff::from_lines(&before, &after);
            let expected = whole.unified_diff().context_radius(CONTEXT_LINES).header("p", "p").to_string();
            prop_assert_eq!(unified("p", &before, &after), expected);
        }
    }
}
