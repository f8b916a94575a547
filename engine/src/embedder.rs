//! Texts as vectors, whose dot products say how alike their meanings are.

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use sha2::{Digest, Sha256};
use tokenizers::{Tokenizer, TruncationParams};

use crate::checkpoint::Checkpoint;
use crate::device::load_embedder;
use crate::error::{Error, Result, catch_panic};
use crate::models::Quantization;
use crate::models::modernbert::{Config, is_embedder};
use crate::worker::STACK_BYTES;
use crate::{Cancel, Device, LoadOptions, Quantize};

/// Enough rows to fill a device, and few enough that a cancel or another caller waits only a moment.
const TOKENS_A_BATCH: usize = 512;

/// No token is longer, so what lies beyond this many for each is cut off without being tokenised.
const MOST_BYTES_A_TOKEN: usize = 64;

/// A loaded embedding model: a ModernBERT, such as IBM's granite r2. Any thread may use it.
pub struct Embedder {
    tokenizer: Tokenizer,
    checkpoint: Arc<Checkpoint>,
    info: EmbedderInfo,
    thread: Option<(Sender<Batch>, JoinHandle<()>)>,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct EmbedderInfo {
    pub name: String,
    /// The length of its vectors.
    pub dimensions: usize,
    /// The most that it reads of one text.
    pub max_tokens: usize,
    pub device: Device,
    /// Changes with its files, so that vectors which were kept are compared only with their own kind.
    pub fingerprint: String,
}

struct Batch {
    texts: Vec<Vec<u32>>,
    vectors: Sender<Result<Vec<Vec<f32>>>>,
}

impl Embedder {
    /// Of the options, it heeds the backend, the adapter, the threads and [`Quantize::None`]. With
    /// [`BackendChoice::Auto`](crate::BackendChoice::Auto) it runs on the CPU.
    pub fn load(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self> {
        options.check()?;
        let checkpoint = Arc::new(catch_panic(|| Checkpoint::open(path.as_ref()))?);
        if !is_embedder(&checkpoint) {
            return Err(Error::checkpoint(
                path,
                "this is no embedder that Bezel runs: a ModernBERT, such as granite r2",
            ));
        }
        let config = Config::read(&checkpoint)?;
        let quantization =
            if options.quantize == Quantize::None { Quantization::None } else { Quantization::Bits8 };

        let ((batches, inbox), (reporter, report)) = (mpsc::channel::<Batch>(), mpsc::channel());
        let serve = {
            let (checkpoint, config, options) = (checkpoint.clone(), config.clone(), options.clone());
            move || match catch_panic(|| load_embedder(&checkpoint, &config, quantization, &options)) {
                Ok((embed, device)) => {
                    reporter.send(Ok(device)).ok();
                    for Batch { texts, vectors } in inbox {
                        vectors.send(catch_panic(|| embed(&texts))).ok();
                    }
                }
                Err(error) => drop(reporter.send(Err(error))),
            }
        };
        let thread = thread::Builder::new().name("embedder".into()).stack_size(STACK_BYTES).spawn(serve);
        let thread = thread.map_err(|error| Error::Internal(error.to_string()))?;
        let tokenizer = catch_panic(|| read_tokenizer(&checkpoint, &config))?;
        let info = EmbedderInfo {
            name: checkpoint.name.clone(),
            dimensions: config.hidden_size,
            max_tokens: config.max_tokens(),
            device: report.recv().map_err(|_| Error::thread_ended())??,
            fingerprint: hex::encode(
                &Sha256::digest(format!("{quantization:?} {}", checkpoint.fingerprint()))[..16],
            ),
        };
        Ok(Self { tokenizer, checkpoint, info, thread: Some((batches, thread)) })
    }

    pub fn info(&self) -> &EmbedderInfo {
        &self.info
    }

    /// With the markers at its ends. `None` if it has more than [`EmbedderInfo::max_tokens`].
    pub fn count_tokens(&self, text: &str) -> Result<Option<usize>> {
        let (ids, is_whole) = self.tokenize(text)?;
        Ok(is_whole.then_some(ids.len()))
    }

    /// A vector of length 1 for each text. A text that is too long is read as far as it fits.
    pub fn embed(&self, texts: &[impl AsRef<str>], cancel: &Cancel) -> Result<Vec<Vec<f32>>> {
        let mut vectors = Vec::with_capacity(texts.len());
        let mut batch: Vec<Vec<u32>> = Vec::new();
        for (index, text) in texts.iter().enumerate() {
            cancel.check()?;
            batch.push(self.tokenize(text.as_ref())?.0);
            if index + 1 == texts.len() || batch.iter().map(Vec::len).sum::<usize>() >= TOKENS_A_BATCH {
                vectors.extend(self.run(std::mem::take(&mut batch))?);
            }
        }
        Ok(vectors)
    }

    /// Says too whether the ids are those of the whole text.
    fn tokenize(&self, text: &str) -> Result<(Vec<u32>, bool)> {
        let text = text.trim();
        let start = &text[..text.floor_char_boundary(MOST_BYTES_A_TOKEN * self.info.max_tokens)];
        let encoding = self.tokenizer.encode_fast(start, true);
        let encoding = encoding.map_err(|cause| Error::checkpoint(&self.checkpoint.path, cause))?;
        Ok((encoding.get_ids().to_vec(), start.len() == text.len() && encoding.get_overflowing().is_empty()))
    }

    fn run(&self, texts: Vec<Vec<u32>>) -> Result<Vec<Vec<f32>>> {
        let (vectors, answer) = mpsc::channel();
        if let Some((batches, _)) = &self.thread {
            batches.send(Batch { texts, vectors }).ok();
        }
        let vectors = answer.recv().map_err(|_| Error::thread_ended())?;
        self.checkpoint.tensors.check_files()?;
        let vectors = vectors?;
        if vectors.iter().flatten().all(|value| value.is_finite()) {
            Ok(vectors)
        } else {
            Err(Error::NotFinite)
        }
    }
}

impl Drop for Embedder {
    /// Its files are free once this returns.
    fn drop(&mut self) {
        if let Some((batches, thread)) = self.thread.take() {
            drop(batches);
            thread.join().ok();
        }
    }
}

fn read_tokenizer(checkpoint: &Checkpoint, config: &Config) -> Result<Tokenizer> {
    let blame =
        |cause: &dyn std::fmt::Display| Error::checkpoint(checkpoint.path.join("tokenizer.json"), cause);
    let mut tokenizer = checkpoint.tokenizer()?;
    // Text that spells a marker is read as characters.
    tokenizer.set_encode_special_tokens(true);
    tokenizer.with_padding(None);
    let truncation = TruncationParams { max_length: config.max_tokens(), ..TruncationParams::default() };
    tokenizer.with_truncation(Some(truncation)).map_err(|cause| blame(&cause))?;

    let markers = tokenizer.encode_fast("", true).map_err(|cause| blame(&cause))?;
    let mut ids = tokenizer.get_vocab(true).into_values().chain(markers.get_ids().iter().copied());
    if markers.is_empty() || ids.any(|id| id as usize >= config.vocab_size) {
        return Err(blame(&"it is not this model's tokenizer"));
    }
    Ok(tokenizer)
}
