//! Turning text into vectors, with a model in this process or behind a server.

mod bedrock;
mod hub;
mod local;
mod server;
mod settings;
mod tokens;

use std::sync::{Arc, Mutex};

pub use self::hub::download_if_absent;
use self::local::Local;
use self::server::Server;
pub use self::server::Urgency;
pub use self::settings::Settings;
use crate::config::EmbeddingBackend;
use crate::error::{Error, Result};
use crate::panics;
use crate::state::State;

/// A model is known by its vector of this text. A name would not do: a server can load another model under it.
const SAMPLE: &str = "hello world";
/// No model has more. A longer list is a broken reply.
const MAX_DIMENSIONS: usize = 16_384;
/// Few enough that an interrupted build loses a moment's work.
const LOCAL_BATCH: usize = 8;
const MAX_LOCAL_WORKERS: usize = 16;

/// The last one used, so that a process that lasts loads a model once, and keeps its connections.
static LATEST: Mutex<Option<Arc<Embedder>>> = Mutex::new(None);

pub struct Embedder {
    settings: Settings,
    model: Model,
}

enum Model {
    Local(Box<Local>),
    Server(Box<Server>),
}

pub struct QueryVector {
    pub values: Vec<f32>,
    /// What the model made of the sample at that moment, unless its name says all.
    pub sample: Option<Vec<f32>>,
}

impl Embedder {
    /// The model that `settings` name. This downloads nothing and contacts no server.
    pub fn get(settings: &Settings, state: &State) -> Result<Arc<Self>> {
        let mut latest = panics::lock(&LATEST);
        if let Some(known) = latest.as_ref().filter(|known| known.settings == *settings && known.is_current())
        {
            return Ok(known.clone());
        }
        let model = match settings.backend() {
            EmbeddingBackend::Local => Model::Local(Box::new(hub::load(settings, state)?)),
            _ => Model::Server(Box::new(Server::new(settings)?)),
        };
        Ok(latest.insert(Arc::new(Self { settings: settings.clone(), model })).clone())
    }

    /// How many passages one call of [`Self::passages`] should get.
    pub fn batch_size(&self) -> usize {
        match &self.model {
            Model::Local(_) => LOCAL_BATCH,
            Model::Server(server) => server.batch_size(),
        }
    }

    /// How many such calls should run at once.
    pub fn workers(&self) -> usize {
        match &self.model {
            Model::Local(_) => {
                std::thread::available_parallelism().map_or(1, usize::from).min(MAX_LOCAL_WORKERS)
            }
            Model::Server(server) => server.workers(),
        }
    }

    /// The vector that tells this model from others.
    pub fn sample(&self) -> Result<Vec<f32>> {
        Ok(self.embed(&[SAMPLE.to_owned()], Urgency::Build)?.swap_remove(0))
    }

    pub fn passages<'a>(
        &self,
        texts: impl Iterator<Item = &'a str>,
        urgency: Urgency,
    ) -> Result<Vec<Vec<f32>>> {
        let texts: Vec<String> =
            texts.map(|text| format!("{}{text}", self.settings.passage_prefix)).collect();
        self.embed(&texts, urgency)
    }

    pub fn query(&self, text: &str) -> Result<QueryVector> {
        let mut texts = vec![format!("{}{text}", self.settings.query_prefix)];
        // Bedrock's ids carry the version, and it would charge a second request.
        if self.settings.backend() != EmbeddingBackend::Bedrock {
            texts.push(SAMPLE.to_owned());
        }
        let mut vectors = self.embed(&texts, Urgency::Query)?;
        Ok(QueryVector { values: vectors.remove(0), sample: vectors.pop() })
    }

    /// One sound vector for each text.
    fn embed(&self, texts: &[String], urgency: Urgency) -> Result<Vec<Vec<f32>>> {
        let vectors = match &self.model {
            Model::Local(local) => local.embed(texts)?,
            Model::Server(server) => server.embed(texts, urgency)?,
        };
        let fault = if vectors.len() != texts.len() {
            format!("{} vectors for {} texts", vectors.len(), texts.len())
        } else if let Some(odd) = vectors.iter().find(|it| !(1..=MAX_DIMENSIONS).contains(&it.len())) {
            format!("a vector of {} numbers", odd.len())
        } else if vectors.iter().flatten().any(|value| !value.is_finite()) {
            "a vector with a value that is no number".to_owned()
        } else {
            return Ok(vectors);
        };
        Err(Error::system(format!("{} gave {fault}", self.settings.label()))
            .hint("check that embeddings.model names an embedding model"))
    }

    fn is_current(&self) -> bool {
        match &self.model {
            Model::Local(local) => local.is_current(),
            Model::Server(_) => true,
        }
    }
}
