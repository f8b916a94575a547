//! How fast each model has been on this machine's devices, from which waits are foretold.

mod pace;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use bezel_engine::{Cancel, Engine, Workload};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

pub(crate) use self::pace::Pace;
use crate::files;

/// Long enough to fill a device, and over within seconds on a slow one.
const TRIAL: Workload = Workload::new(192, 4);

// What transcribing a second of speech takes, for a guess until that has been measured.
const TOKENS_HEARD_A_SECOND: f64 = 25.0;
const TOKENS_SPOKEN_A_SECOND: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Work {
    /// In tokens of a prompt.
    Text,
    /// In tokens of a prompt whose pictures or sounds are encoded along the way.
    Media,
    /// In seconds of sound.
    Transcribing,
    /// In tokens of an answer.
    Writing,
}

/// So much work took so long.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Measure {
    amount: f64,
    seconds: f64,
}

impl Measure {
    fn seconds_for(self, amount: f64) -> Option<f64> {
        (self.amount > 0.0 && self.seconds > 0.0).then(|| amount * self.seconds / self.amount)
    }
}

/// Of one model on one device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Speed(BTreeMap<Work, Measure>);

impl Speed {
    pub fn seconds_for(&self, work: Work, amount: f64) -> Option<f64> {
        let measured = self.0.get(&work).and_then(|measure| measure.seconds_for(amount));
        measured.or_else(|| match work {
            Work::Media => self.seconds_for(Work::Text, amount),
            Work::Transcribing => Some(
                self.seconds_for(Work::Media, amount * TOKENS_HEARD_A_SECOND)?
                    + self.seconds_for(Work::Writing, amount * TOKENS_SPOKEN_A_SECOND)?,
            ),
            Work::Text | Work::Writing => None,
        })
    }

    /// Longer measures weigh more, and each earlier one half as much as it did.
    fn add(&mut self, work: Work, new: Measure) {
        let old = self.0.entry(work).or_default();
        *old = Measure { amount: old.amount / 2.0 + new.amount, seconds: old.seconds / 2.0 + new.seconds };
    }
}

/// `speeds.json`, in the cache. Losing it costs only the next estimate.
pub(crate) struct Speeds {
    path: PathBuf,
    known: Mutex<BTreeMap<String, Speed>>,
    /// Held throughout a trial.
    trying: Mutex<()>,
}

impl Speeds {
    pub fn open(cache: &Path) -> Self {
        let path = cache.join("speeds.json");
        let known = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self { path, known: Mutex::new(known.unwrap_or_default()), trying: Mutex::default() }
    }

    pub fn of(&self, name: &str, engine: &Engine) -> Speed {
        self.known.lock().get(&key(name, engine)).cloned().unwrap_or_default()
    }

    pub fn learn(&self, name: &str, engine: &Engine, measures: Vec<(Work, Measure)>) {
        if measures.is_empty() {
            return;
        }
        let mut known = self.known.lock();
        let speed = known.entry(key(name, engine)).or_default();
        for (work, measure) in measures {
            speed.add(work, measure);
        }
        if let Ok(bytes) = serde_json::to_vec(&*known) {
            files::replace(&self.path, &bytes).ok();
        }
    }

    /// Only a trial measures writing.
    pub fn has_tried(&self, name: &str, engine: &Engine) -> bool {
        self.of(name, engine).0.contains_key(&Work::Writing)
    }

    /// Times a short run, once for each model and device.
    pub fn try_once(&self, name: &str, engine: &Engine, cancel: &Cancel) {
        let _alone = self.trying.lock();
        if !self.has_tried(name, engine)
            && let Ok(speed) = engine.benchmark(TRIAL, cancel)
        {
            let measure =
                |tokens: usize, rate: f64| Measure { amount: tokens as f64, seconds: tokens as f64 / rate };
            let reading = (Work::Text, measure(TRIAL.prompt_tokens, speed.prefill));
            self.learn(
                name,
                engine,
                vec![reading, (Work::Writing, measure(TRIAL.generated_tokens, speed.decode))],
            );
        }
    }
}

fn key(name: &str, engine: &Engine) -> String {
    let info = engine.info();
    let split = if info.placement.is_split() { " and the CPU" } else { "" };
    format!("{name} on {}{split}", info.device.name)
}
