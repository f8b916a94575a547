//! The parent's side: gives a child process its task, takes its replies, and kills it if it is cancelled.

use std::io::{BufReader, ErrorKind, Read};
use std::process::{Child, ChildStdin, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Origin;
use super::lanes::CANCEL_POLL;
use super::protocol::{self, OVER_MEMORY, OVER_TIME, STALLED};
use crate::Cancel;
use crate::allowance::MAX_PICTURE_BYTES;
use crate::decoders::{Report, Sink, Task};
use crate::error::Cause;

/// How long a child has to stop its ffmpeg and end by itself, before it is killed.
const GRACE: Duration = Duration::from_millis(200);

pub(super) fn run(
    mut child: Child,
    task: Task,
    origin: Origin,
    cancel: &Cancel,
    sink: Sink,
) -> Result<Report, Cause> {
    let stdin = Mutex::new(child.stdin.take());
    let mut stdout = BufReader::new(child.stdout.take().expect("it is piped"));
    let mut stderr = child.stderr.take().expect("it is piped");
    let mut complaint = Vec::new();

    let replies = thread::scope(|scope| {
        let (in_progress, ended) = mpsc::channel::<()>();
        let supervise = || supervise(&mut child, &stdin, cancel, ended);
        thread::Builder::new().name("decoder".into()).spawn_scoped(scope, supervise).ok()?;

        let sent = stdin.lock().as_mut().map(|pipe| protocol::write_request(pipe, task, origin));
        let replies = match sent {
            Some(Err(error)) if error.kind() != ErrorKind::BrokenPipe => Ok(Err(error.into())),
            _ => protocol::read_replies(&mut stdout, sink),
        };
        drop(in_progress);
        Some(replies)
    });
    let Some(replies) = replies else {
        stop(&mut child, &stdin);
        return Err(Cause::OutOfMemory);
    };
    cancel.check()?;
    replies.unwrap_or_else(|_| {
        let _ = stderr.read_to_end(&mut complaint);
        Err(cause_of_death(child.wait()?, &String::from_utf8_lossy(&complaint)))
    })
}

/// Stops the child when its replies have ended or it is cancelled.
fn supervise(child: &mut Child, stdin: &Mutex<Option<ChildStdin>>, cancel: &Cancel, ended: Receiver<()>) {
    while !cancel.is_cancelled() && ended.recv_timeout(CANCEL_POLL) == Err(RecvTimeoutError::Timeout) {}
    stop(child, stdin);
}

fn stop(child: &mut Child, stdin: &Mutex<Option<ChildStdin>>) {
    // A child ends when this pipe closes. While it is locked the request is still being sent.
    if let Some(mut stdin) = stdin.try_lock() {
        *stdin = None;
    }
    let asked = Instant::now();
    while asked.elapsed() < GRACE && matches!(child.try_wait(), Ok(None)) {
        thread::sleep(Duration::from_millis(1));
    }
    let _ = child.kill();
    let _ = child.wait();
}

fn cause_of_death(status: ExitStatus, complaint: &str) -> Cause {
    match (status.code(), failed_allocation(complaint)) {
        (Some(OVER_TIME), _) => Cause::OverTime,
        (Some(OVER_MEMORY), _) => Cause::OverMemory,
        (Some(STALLED), _) => Cause::Stalled,
        (_, Some(bytes)) if bytes > MAX_PICTURE_BYTES => Cause::OverMemory,
        (_, Some(_)) => Cause::OutOfMemory,
        _ if was_killed(status) => Cause::OutOfMemory,
        _ => Cause::damaged("its decoder crashed"),
    }
}

/// The size in what Rust prints before it aborts for want of memory.
fn failed_allocation(complaint: &str) -> Option<u64> {
    let (_, rest) = complaint.split_once("memory allocation of ")?;
    rest.split(' ').next()?.parse().ok()
}

/// As the system does to a process when memory runs out.
#[cfg(unix)]
fn was_killed(status: ExitStatus) -> bool {
    const SIGKILL: i32 = 9;
    std::os::unix::process::ExitStatusExt::signal(&status) == Some(SIGKILL)
}

#[cfg(not(unix))]
fn was_killed(_: ExitStatus) -> bool {
    false
}
