//! The engine's thread, and all that happens on it.
//!
//! A request becomes a [`Job`]. In each turn, the runner gives the first jobs a sequence each, and
//! takes them all through one ragged step. A job knows no device, so it outlasts one that fails.

mod answer;
mod author;
mod batch;
mod benchmark;
mod encodings;
mod job;
mod launch;
mod lookup;
mod pacer;
mod queue;
mod runner;
mod seats;
mod sequence;
mod supervisor;
mod thread;

pub(crate) use self::author::Author;
pub(crate) use self::benchmark::benchmark;
pub use self::benchmark::{Speed, Workload};
pub(crate) use self::job::Job;
pub(crate) use self::launch::Launch;
pub(crate) use self::queue::Order;
pub(crate) use self::runner::Runner;
pub(crate) use self::supervisor::{Report, Supervisor, Whereabouts};
pub(crate) use self::thread::{EngineThread, contain};
