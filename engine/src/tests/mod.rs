//! Whole models, on the tiny checkpoints.

mod accuracy;
mod answers;
mod attachments;
mod batching;
mod cancelling;
mod changed_files;
mod embeddings;
mod fallback;
mod faulty;
mod persistence;
mod reuse;
mod schemas;
mod speculation;
mod steps;
mod tools;
mod transcripts;
