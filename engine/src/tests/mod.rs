//! Whole models, on the tiny checkpoints.

mod accuracy;
mod answers;
mod cancelling;
mod fallback;
mod faulty;
mod reuse;
mod steps;
