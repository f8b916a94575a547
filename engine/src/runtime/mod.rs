//! The engine's thread, and all that happens on it.

mod answer;
mod benchmark;
mod encodings;
mod launch;
mod placement;
mod runner;
mod thread;

pub(crate) use self::answer::{Author, Task};
pub use self::benchmark::{Speed, Workload};
pub(crate) use self::launch::Launch;
pub(crate) use self::placement::{Placement, Report};
pub(crate) use self::runner::Runner;
pub(crate) use self::thread::{EngineThread, contain};
