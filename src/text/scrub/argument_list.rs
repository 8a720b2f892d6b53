//! A command that is written as a list of arguments, as Docker, Compose and Kubernetes have them.

use super::commands;
use super::names::{Certainty, SecretKind, SecretName};
use super::slices::range_in;
use super::triggers::{self, Tables};

/// Takes a list's items in order, and tells which of them are secrets.
#[derive(Debug, Clone, Default)]
pub struct ArgumentList {
    /// What the last item, a flag such as `--password`, said of the next.
    announced: Option<SecretName>,
    /// The items since a program that takes a password, each in quotes.
    command: String,
}

impl ArgumentList {
    /// The list that `item` starts, if that is a program which takes a password.
    pub fn of_program(item: &str) -> Option<Self> {
        let mut list = Self::default();
        list.read(item, |_| None);
        (!list.command.is_empty()).then_some(list)
    }

    pub fn is_full(&self) -> bool {
        self.command.len() >= commands::MAX_COMMAND_BYTES
    }

    /// What the next item is. `classify` judges the name of a flag.
    #[inline]
    pub fn read(&mut self, item: &str, classify: impl Fn(&str) -> Option<SecretName>) -> Option<SecretName> {
        let is_flag = item.starts_with('-') && !item.contains(['=', ' ']);
        let announced = std::mem::replace(&mut self.announced, is_flag.then(|| classify(item)).flatten());
        if self.is_full() || (self.command.is_empty() && !commands::may_take_a_password(item)) {
            return announced;
        }
        let start = self.command.len();
        self.command.extend(["\"", &item.replace(['"', '\\', '\n'], "'"), "\" "]);
        let password = SecretName::new(SecretKind::Password, Certainty::Sure);
        announced.or(self.has_password_from(start).then_some(password))
    }

    fn has_password_from(&self, start: usize) -> bool {
        let command = self.command.as_str();
        let keywords =
            std::iter::successors(triggers::next(command, 0), |(at, _)| triggers::next(command, at + 1));
        let programs =
            keywords.take_while(|(at, _)| *at < start).filter(|(_, it)| it.include(Tables::COMMANDS));
        programs
            .filter_map(|(at, _)| commands::password(command, at))
            .any(|password| range_in(command, password).start >= start)
    }
}
