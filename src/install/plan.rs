//! The change to one file, worked out before any file is written.

use std::path::Path;

use super::file::SettingsFile;
use super::launcher::Launcher;
use super::piece::{self, Piece};
use super::receipt::Receipt;
use super::report::{Action, Change};
use super::site::Site;
use crate::error::Result;

pub struct Plan {
    file: SettingsFile,
    pieces: Vec<Piece>,
    /// What the file is to hold; nothing deletes it.
    content: Option<String>,
    step: Step,
}

enum Step {
    Add(Receipt),
    Remove,
}

impl Plan {
    /// An earlier installation is brought up to date, and the receipt then leads back to before that one.
    pub fn adding(site: &Site<'_>, path: &Path, pieces: &[Piece], launcher: &Launcher) -> Result<Self> {
        let file = site.open(path)?;
        let content = file.edit(file.content(), |text| piece::add_all(pieces, text, launcher))?;
        let all = Piece::sharing_a_file_with(pieces);
        let rest = file.edit(&content, |text| piece::remove_all(&all, text))?;
        let original = site.without(&file, &all)?;
        let mut receipt = Receipt::new(&file.real_path, original.as_deref(), &rest);
        if original != file.original {
            receipt.follow(Receipt::load(&site.env.state, &file.real_path));
        }
        Ok(Self { file, pieces: pieces.to_vec(), content: Some(content), step: Step::Add(receipt) })
    }

    pub fn removing(site: &Site<'_>, path: &Path, pieces: &[Piece]) -> Result<Self> {
        let file = site.open(path)?;
        let content = site.without(&file, pieces)?;
        Ok(Self { file, pieces: pieces.to_vec(), content, step: Step::Remove })
    }

    pub fn carry_out(self, site: &Site<'_>, dry_run: bool) -> Result<Change> {
        let Self { file, pieces, content, step } = self;
        let (env, path) = (site.env, site.display(&file.path));
        let action = Action::between(file.original.as_deref(), content.as_deref());
        let mut diff = String::new();
        if dry_run {
            diff = crate::text::diff::unified(&path, file.content(), content.as_deref().unwrap_or_default());
        } else if action != Action::Unchanged {
            if let Step::Add(receipt) = &step {
                receipt.save(&env.state, &file.real_path)?;
            }
            file.write(content.as_deref())?;
            if let Step::Remove = step {
                let receipt = Receipt::load(&env.state, &file.real_path);
                receipt.settle(&env.state, &file.real_path, env.home.as_deref(), &env.root);
            }
        }
        let mut pieces: Vec<&str> = pieces.iter().map(|piece| piece.label()).collect();
        pieces.dedup();
        Ok(Change { path, action, pieces, diff: env.scrubber.secrets(&diff).into_owned() })
    }
}
