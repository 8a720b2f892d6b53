//! A command that is written as a list of arguments, as Docker, Compose and Kubernetes have them.

use super::commands;
use super::names::{Certainty, SecretKind, SecretName};
use super::slices::range_in;

/// Each item is read with all those before it, so a long list would be slow.
const MAX_ITEMS: usize = 32;

/// Takes a list's items in order, and tells which of them are secrets.
#[derive(Debug, Clone, Default)]
pub struct ArgumentList {
    /// What the last item, a flag such as `--password`, said of the next.
    announced: Option<SecretName>,
    /// The items since a program that takes a password, each in quotes.
    command: String,
    items: usize,
    /// Where the last two programs start in it, as `sshpass` and `ssh` do.
    programs: [Option<usize>; 2],
}

impl ArgumentList {
    /// The list that `item` starts, if that is a program which takes a password.
    pub fn of_program(item: &str) -> Option<Self> {
        let mut list = Self::default();
        list.read(item, |_| None);
        (!list.command.is_empty()).then_some(list)
    }

    pub fn is_full(&self) -> bool {
        self.items >= MAX_ITEMS || self.command.len() >= commands::MAX_COMMAND_BYTES
    }

    /// What the next item is. `classify` judges the name of a flag.
    #[inline]
    pub fn read(&mut self, item: &str, classify: impl Fn(&str) -> Option<SecretName>) -> Option<SecretName> {
        let is_flag = item.starts_with('-') && !item.contains(['=', ' ']);
        let announced = std::mem::replace(&mut self.announced, is_flag.then(|| classify(item)).flatten());
        if self.is_full() || (self.command.is_empty() && !commands::may_take_a_password(item)) {
            return announced;
        }
        let (start, item) = (self.command.len(), item.replace(['"', '\\', '\n'], "'"));
        self.command.extend(["\"", &item, "\" "]);
        self.items += 1;
        let mut passwords =
            self.programs.iter().flatten().filter_map(|at| commands::password(&self.command, *at));
        let is_password = passwords.any(|password| range_in(&self.command, password).start >= start);
        if commands::may_take_a_password(&item) {
            self.programs =
                [self.programs[1], Some(start + 1 + item.rfind('/').map_or(0, |slash| slash + 1))];
        }
        announced.or(is_password.then_some(SecretName::new(SecretKind::Password, Certainty::Sure)))
    }
}
