//! Objects, read as text, in which one member says that others are secret: a Kubernetes Secret's kind,
//! Terraform's `sensitive`, AWS's `SecureString` and a JSON Web Key's type.

use super::finding::Finding;
use super::following::Following;
use super::member_text::{MAX_BYTES_APART, find_around, next_member};
use super::members;
use super::names::{Certainty, SecretKind, SecretName};
use super::slices::{argument, head, tail};
use super::values::{self, Context};

pub const KEYS: &[&str] =
    &["apiVersion", "kind", "data", "stringData", "sensitive", "after_sensitive", "SecureString", "kty"];
/// Metadata may stand between an object's kind and its data.
const MAX_LINES_APART: u64 = 200;

/// What is known of the object that is passing.
#[derive(Default)]
pub struct Manifest {
    is_core: bool,
    is_secret: Option<bool>,
    /// Of its keys. A `kind` elsewhere is that of something that it refers to.
    column: usize,
    line_number: u64,
    /// While the items of a `SecretList` pass, which have no kind of their own: the line of its kind or of the
    /// latest item's data, and the column of its kind.
    list: Option<(u64, usize)>,
    /// The line and the end of the last stretch that [`find_around`] has read.
    read_until: (u64, usize),
}

impl Manifest {
    /// Takes in the key that may start at `start`.
    pub fn read(
        &mut self,
        line: &str,
        start: usize,
        line_number: u64,
        findings: &mut Vec<Finding>,
    ) -> Option<Following> {
        let (before, text) = line.split_at_checked(start)?;
        let key =
            KEYS.iter().find(|key| text.starts_with(**key) && !before.ends_with(char::is_alphanumeric))?;
        let declared = SecretName::new(SecretKind::Secret, Certainty::Declared);
        if *key == "SecureString" {
            self.find_once(line, start, line_number, findings);
            return (before.ends_with(['"', ' ']) && text.len() <= "SecureString\",".len())
                .then_some(Following::Value(declared));
        }
        let value = text[key.len()..].trim_start_matches(['"', '\\', '\'']).strip_prefix(':')?.trim_start();
        let word = argument(head(value, 16)).inside;
        let is_near = line_number - self.line_number <= MAX_LINES_APART && self.column == start;
        if *key == "kind" && word == "SecretList" {
            self.list = Some((line_number, start));
        } else if *key == "kind" {
            self.list.take_if(|(last, column)| *last < line_number && start <= *column);
        }
        self.list.take_if(|(last, _)| line_number - *last > MAX_LINES_APART);
        match *key {
            // An annotation may quote a whole object.
            "apiVersion" | "kind"
                if before.ends_with("\\\"") || (before.ends_with('"') && line.ends_with('}')) => {}
            "apiVersion" => {
                // kubectl sorts the keys, and people write either of the two first.
                let is_secret = self.is_secret.filter(|_| is_near && line_number == self.line_number + 1);
                *self = Self { is_core: word == "v1", is_secret, column: start, line_number, ..*self };
            }
            "kind" if is_near || word == "Secret" => {
                let is_secret = Some(word == "Secret");
                *self = Self { is_secret, column: start, line_number, ..*self };
            }
            "kind" => {}
            "sensitive" if matches!(value, "true" | "true,") => return Some(Following::Value(declared)),
            "sensitive" | "after_sensitive" if value.starts_with("true") => {
                self.find_once(line, start, line_number, findings);
            }
            "sensitive" | "after_sensitive" => {}
            "kty" => {
                let name = SecretName::new(SecretKind::Key, Certainty::Declared);
                let is_open = self.find_once(line, start, line_number, findings) == Some(false);
                return is_open.then_some(Following::KeyParts(name));
            }
            _ if value.is_empty() || value == "{" => {
                let in_list = self
                    .list
                    .as_mut()
                    .filter(|(_, column)| *column < start)
                    .map(|(last, _)| *last = line_number);
                let own = members::kubernetes_data(self.is_secret, self.is_core).filter(|_| is_near);
                let name = own.or(in_list.map(|()| declared))?;
                let column = start - usize::from(before.ends_with('"'));
                return Some(Following::Members { column, member_column: None, name });
            }
            _ => {
                let mut members = value.strip_prefix('{')?;
                let in_list = self.list.filter(|(last, _)| *last == line_number);
                let name = in_list.map(|_| declared).or_else(|| data_on_one_line(before, members))?;
                let values = std::iter::from_fn(|| next_member(&mut members)).map(|(_, value)| value);
                let secrets = values.filter(|value| values::is_secret(value, name, Context::Literal));
                findings.extend(secrets.map(|secret| Finding::of(line, secret, name.label())));
            }
        }
        None
    }

    /// As [`find_around`], unless this keyword's object was read with an earlier one.
    fn find_once(
        &mut self,
        line: &str,
        start: usize,
        line_number: u64,
        findings: &mut Vec<Finding>,
    ) -> Option<bool> {
        if (line_number, start) < self.read_until {
            return None;
        }
        self.read_until = (line_number, flat_end(line, start));
        Some(find_around(line, start, findings))
    }
}

/// Up to here a keyword is of the same object as the one at `start`, and was read with it.
fn flat_end(line: &str, start: usize) -> usize {
    let ahead = head(&line[start..], MAX_BYTES_APART / 2);
    start + ahead.find(['{', '}']).unwrap_or(ahead.len())
}

/// What the `members` of the data are, in an object on one line such as the annotation that `kubectl apply` leaves.
fn data_on_one_line(before: &str, members: &str) -> Option<SecretName> {
    let says = |text: &str, key: &str, value: &str| {
        text.match_indices(key).any(|(at, _)| {
            let rest = text[at + key.len()..].trim_start_matches(['"', '\\', '\'', ':', ' ']);
            rest.strip_prefix(value).is_some_and(|rest| rest.starts_with(['"', '\\', '\'']))
        })
    };
    let before = tail(before, MAX_BYTES_APART);
    let version = before.rfind("apiVersion")?;
    let rest = head(members, MAX_BYTES_APART);
    let own_end = rest.find("apiVersion").map_or(rest, |next| &rest[..next]);
    let own_start = &before[before.floor_char_boundary(version.saturating_sub(24))..];
    let is_secret = says(own_start, "kind", "Secret") || says(own_end, "kind", "Secret");
    let has_kind = [own_start, own_end].iter().any(|text| text.contains("kind"));
    members::kubernetes_data(has_kind.then_some(is_secret), says(own_start, "apiVersion", "v1"))
}
