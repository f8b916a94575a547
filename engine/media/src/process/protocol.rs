//! What crosses the pipes. Each message is a line of JSON, followed by any raw bytes that it announces.

use std::ffi::OsString;
use std::io::{self, BufRead, ErrorKind, Read, Write};

use image::RgbImage;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Origin;
use crate::decoders::{Chunk, Report, Sink, Task};
use crate::error::Cause;
use crate::{MediaErrorKind, Pixels};

/// The exit codes of a child that its watchdog ends.
pub(super) const OVER_TIME: i32 = 70;
pub(super) const OVER_MEMORY: i32 = 71;
pub(super) const STALLED: i32 = 72;

/// More than any sound reply has, so that a child that has gone wrong cannot fill its parent's memory.
const MAX_REPLY_BYTES: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub task: Task,
    pub file: RequestFile,
}

#[derive(Serialize, Deserialize)]
pub(super) enum RequestFile {
    /// Unlike a `PathBuf`, this need not be Unicode.
    Path(OsString),
    /// So many bytes follow.
    Bytes(u64),
}

#[derive(Serialize, Deserialize)]
enum Reply {
    Picture { width: u32, height: u32 },
    Frame { width: u32, height: u32 },
    Samples(u32),
    File(u64),
    Note(String),
    Done(Report),
    Failed(MediaErrorKind, String),
}

pub(super) fn write_request(pipe: &mut impl Write, task: Task, origin: Origin) -> io::Result<()> {
    let file = match origin {
        Origin::File(path) => RequestFile::Path(path.into()),
        Origin::Bytes(bytes) => RequestFile::Bytes(bytes.len() as u64),
        Origin::Spool(spool) => RequestFile::Bytes(spool.len() as u64),
    };
    write_line(pipe, &Request { task, file })?;
    match origin {
        Origin::File(_) => Ok(()),
        Origin::Bytes(bytes) => pipe.write_all(bytes),
        Origin::Spool(spool) => spool.write_to(pipe),
    }
}

/// With the bytes that follow it.
pub(super) fn read_request(pipe: &mut impl BufRead) -> io::Result<(Request, Vec<u8>)> {
    let request: Request = read_line(pipe)?;
    let len = if let RequestFile::Bytes(len) = request.file { len } else { 0 };
    let mut bytes = vec![0; len as usize];
    pipe.read_exact(&mut bytes)?;
    Ok((request, bytes))
}

pub(super) fn write_chunk(pipe: &mut impl Write, chunk: &Chunk) -> io::Result<()> {
    let (reply, bytes) = match chunk {
        Chunk::Picture(it) => (Reply::Picture { width: it.width(), height: it.height() }, it.rgb()),
        Chunk::Frame(it) => (Reply::Frame { width: it.width(), height: it.height() }, it.rgb()),
        Chunk::Samples(samples) => (Reply::Samples(samples.len() as u32), bytemuck::cast_slice(samples)),
        Chunk::File(bytes) => (Reply::File(bytes.len() as u64), *bytes),
        Chunk::Note(note) => (Reply::Note(note.clone()), &[][..]),
    };
    write_line(pipe, &reply)?;
    pipe.write_all(bytes)
}

pub(super) fn write_outcome(pipe: &mut impl Write, outcome: Result<Report, Cause>) -> io::Result<()> {
    let reply = match outcome {
        Ok(report) => Reply::Done(report),
        Err(cause) => Reply::Failed(cause.kind(), cause.to_string()),
    };
    write_line(pipe, &reply)?;
    pipe.flush()
}

/// Hands each chunk to `sink`, and gives the outcome. The outer error means that the replies broke off.
pub(super) fn read_replies(pipe: &mut impl BufRead, sink: Sink) -> io::Result<Result<Report, Cause>> {
    loop {
        let taken = match read_line(pipe)? {
            Reply::Picture { width, height } => sink(Chunk::Picture(read_pixels(pipe, width, height)?)),
            Reply::Frame { width, height } => sink(Chunk::Frame(read_pixels(pipe, width, height)?)),
            Reply::Samples(count) => {
                let mut samples = vec![0.0; checked_count(count.into(), size_of::<f32>())?];
                pipe.read_exact(bytemuck::cast_slice_mut(&mut samples))?;
                sink(Chunk::Samples(&samples))
            }
            Reply::File(len) => {
                let mut bytes = Vec::new();
                pipe.take(len.min(MAX_REPLY_BYTES)).read_to_end(&mut bytes)?;
                sink(Chunk::File(&bytes))
            }
            Reply::Note(note) => sink(Chunk::Note(note)),
            Reply::Done(report) => return Ok(Ok(report)),
            Reply::Failed(kind, message) => Err(Cause::FromChild(kind, message)),
        };
        if let Err(cause) = taken {
            return Ok(Err(cause));
        }
    }
}

fn read_pixels(pipe: &mut impl Read, width: u32, height: u32) -> io::Result<Pixels> {
    let mut rgb = vec![0; 3 * checked_count(u64::from(width) * u64::from(height), 3)?];
    pipe.read_exact(&mut rgb)?;
    Ok(Pixels::new(RgbImage::from_raw(width, height, rgb).expect("three bytes a pixel")))
}

fn checked_count(count: u64, bytes_each: usize) -> io::Result<usize> {
    if (1..=MAX_REPLY_BYTES / bytes_each as u64).contains(&count) {
        Ok(count as usize)
    } else {
        Err(ErrorKind::InvalidData.into())
    }
}

fn write_line(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    pipe.write_all(&line)
}

fn read_line<T: DeserializeOwned>(pipe: &mut impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    pipe.take(MAX_REPLY_BYTES).read_until(b'\n', &mut line)?;
    Ok(serde_json::from_slice(&line)?)
}
