//! An ONNX sentence model, run in this process by rten.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rten::{Model, ModelOptions, NodeId, RunOptions, ThreadPool, Value};
use sha2::{Digest, Sha256};

use super::tokens::Tokenizer;
use crate::error::{Context, Error, Result};
use crate::panics;
use crate::platform::Stamp;
use crate::text::units;

pub const TOKENIZER: &str = "tokenizer.json";
/// The first of these that exists. Eight-bit weights are a quarter of the size, and faster.
pub const WEIGHTS: [&str; 4] =
    ["onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx"];
/// Without it, a text's vector is the mean of its tokens'.
pub const POOLING: &str = "1_Pooling/config.json";
/// The most that an ONNX file can hold.
pub const MAX_FILE_BYTES: u64 = 2 << 30;

pub struct Local {
    tokenizer: Tokenizer,
    model: Model,
    inputs: Vec<(NodeId, Input)>,
    output: NodeId,
    uses_first_token: bool,
    /// Of all its files together.
    pub sha256: String,
    files: Vec<(PathBuf, Option<Stamp>)>,
    /// A text runs on one thread, which wastes no time in waiting for others. These are the idle ones.
    threads: Mutex<Vec<Arc<ThreadPool>>>,
}

#[derive(Clone, Copy)]
enum Input {
    Tokens,
    /// The same number for each token.
    Constant(i32),
}

impl Local {
    pub fn load(folder: &Path) -> Result<Self> {
        let weights = WEIGHTS.iter().find(|name| folder.join(name).is_file());
        let weights = weights.ok_or_else(|| Error::user("it has no model.onnx and no onnx/model.onnx"))?;
        let paths = [TOKENIZER, weights, POOLING].map(|name| folder.join(name));
        let files = paths.iter().map(|path| (path.clone(), Stamp::at(path))).collect();
        let (tokenizer, weights) = (read(&paths[0])?, read(&paths[1])?);
        let pooling = if paths[2].exists() { read(&paths[2])? } else { Vec::new() };
        let digest = Sha256::new().chain_update(&tokenizer).chain_update(&weights).chain_update(&pooling);
        let tokenizer = Tokenizer::parse(&tokenizer)?;
        let model = panics::contain(|| ModelOptions::with_all_ops().prepack_weights(true).load(weights))
            .map_err(|_| Error::user("its weights are damaged"))?
            .context(|| "cannot read its weights")?;
        let output = *model.output_ids().first().ok_or_else(|| Error::user("it has no output"))?;
        Ok(Self {
            tokenizer,
            inputs: model
                .input_ids()
                .iter()
                .map(|id| Ok((*id, input(&model, *id)?)))
                .collect::<Result<_>>()?,
            model,
            output,
            uses_first_token: uses_first_token(&pooling)?,
            sha256: units::hex(&digest.finalize()),
            files,
            threads: Mutex::default(),
        })
    }

    pub fn is_current(&self) -> bool {
        self.files.iter().all(|(path, stamp)| Stamp::at(path) == *stamp)
    }

    /// Each text runs alone. In a batch, eight-bit arithmetic would make its vector depend on the others.
    pub fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let idle = || panics::lock(&self.threads);
        let thread = idle().pop().unwrap_or_else(|| Arc::new(ThreadPool::with_num_threads(1)));
        let vectors = texts.iter().map(|text| self.run(text, &thread)).collect();
        idle().push(thread);
        vectors
    }

    fn run(&self, text: &str, thread: &Arc<ThreadPool>) -> Result<Vec<f32>> {
        let action = || "cannot run the model";
        let tokens = self.tokenizer.encode(text)?;
        let mut inputs = Vec::new();
        for (id, input) in &self.inputs {
            let values = match input {
                Input::Tokens => tokens.clone(),
                Input::Constant(value) => vec![*value; tokens.len()],
            };
            inputs.push((*id, Value::from_shape([1, tokens.len()], values).context(action)?.into()));
        }
        let mut options = RunOptions::default();
        options.thread_pool = Some(thread.clone());
        let output = self.model.run(inputs, &[self.output], Some(options)).context(action)?.swap_remove(0);
        let ([_, count, width], states) = output
            .into_shape_vec::<f32, 3>()
            .context(|| "the model's first output is not a vector for each token")?;
        let mut sum = vec![0.0; width];
        for token in states.chunks(width.max(1)).take(if self.uses_first_token { 1 } else { count }) {
            sum.iter_mut().zip(token).for_each(|(sum, value)| *sum += value);
        }
        Ok(sum)
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let action = || format!("cannot read {}", path.display());
    let file = path.metadata().context(action)?;
    if !file.is_file() || file.len() > MAX_FILE_BYTES {
        return Err(Error::user(format!("{} is not a file of at most 2 GiB", path.display())));
    }
    std::fs::read(path).context(action)
}

fn input(model: &Model, id: NodeId) -> Result<Input> {
    match model.node_info(id).and_then(|node| node.name()).unwrap_or_default() {
        "input_ids" => Ok(Input::Tokens),
        "attention_mask" => Ok(Input::Constant(1)),
        "token_type_ids" => Ok(Input::Constant(0)),
        other => Err(Error::user(format!("it takes `{other}`, which no sentence model does"))),
    }
}

fn uses_first_token(pooling: &[u8]) -> Result<bool> {
    if pooling.is_empty() {
        return Ok(false);
    }
    let modes: serde_json::Value =
        serde_json::from_slice(pooling).context(|| format!("cannot read {POOLING}"))?;
    match (modes["pooling_mode_cls_token"] == true, modes["pooling_mode_mean_tokens"] == true) {
        (false, false) => {
            Err(Error::user(format!("{POOLING} asks for neither the mean nor the first token")))
        }
        (first, _) => Ok(first),
    }
}
