//! Where a decoder runs: in a child process of this program if it has asked for that, and otherwise here.

mod child;
mod lanes;
mod parent;
mod program;
mod protocol;
mod watchdog;

use std::path::Path;

pub(crate) use self::lanes::Lane;
use crate::Cancel;
use crate::decoders::{self, Input, Report, Sink, Task};
use crate::error::Cause;
use crate::spool::Spool;

/// Has files decoded and drawn in a child process of this program, which has limits on time and memory,
/// and which a [`Cancel`] kills. Call it first in `main`: in that child it does the work and never returns.
///
/// A program that does not call it decodes in its own process, with no such limits.
pub fn run_decoder_if_asked() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == program::ARGUMENT) {
        child::serve();
    }
    program::remember();
}

/// Where the bytes of a file are.
#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    File(&'a Path),
    Bytes(&'a [u8]),
    Spool(&'a Spool),
}

/// Blocks until the lane has room and the task is done.
pub(crate) fn run(
    task: Task,
    origin: Origin,
    lane: Lane,
    cancel: &Cancel,
    sink: Sink,
) -> Result<Report, Cause> {
    let _permit = lane.enter(cancel)?;
    let child = if lane == Lane::PlainText { None } else { program::spawn()? };
    match child {
        Some(child) => parent::run(child, task, origin, cancel, sink),
        None => run_here(task, origin, cancel, sink),
    }
}

fn run_here(task: Task, origin: Origin, cancel: &Cancel, sink: Sink) -> Result<Report, Cause> {
    let mut run = |input: Input| {
        decoders::run(task, input, &mut |chunk| {
            cancel.check()?;
            sink(chunk)
        })
    };
    match origin {
        Origin::File(path) => Input::from_file(path, cancel, run),
        Origin::Bytes(bytes) => run(Input::of(bytes, cancel)),
        Origin::Spool(spool) => run(Input::of(&spool.read(0..spool.len())?, cancel)),
    }
}
