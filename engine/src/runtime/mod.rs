//! Continuous batching on one backend.
//!
//! The [`RequestProcessor`] turns a request into a [`Job`]. In each step the scheduler gives the first jobs of the
//! [`Queue`] a slot each, and the [`Runner`] takes them all through one ragged batch. A job knows no device, so it
//! outlasts one that fails.

mod answer;
mod batch;
mod calls;
mod constraints;
mod draft_controller;
mod encoder_cache;
mod job;
mod load;
mod lookup;
mod preprocess;
mod processor;
mod queue;
mod runner;
mod scheduler;
mod sequence;

pub(crate) use self::job::Job;
pub(crate) use self::load::LoadContext;
pub(crate) use self::processor::RequestProcessor;
pub(crate) use self::queue::{Command, Queue};
pub(crate) use self::runner::Runner;
pub(crate) use self::scheduler::MAX_SLOTS;
