//! The first decoding of a file, which gives its facts or refuses it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use tempfile::NamedTempFile;

use super::collector::{Collector, Opened};
use crate::Cancel;
use crate::decoders::{Decoded, Decoder, FileType, Report, SIGNATURE_BYTES, Task, read_signature};
use crate::error::Cause;
use crate::limits::{MAX_FILE_BYTES, MAX_NESTING};
use crate::off_disk;
use crate::process::{self, Lane, Origin};
use crate::source::{Location, Source};
use crate::spool::Spool;

/// Where a picture or a page is read from later.
#[derive(Clone, Copy)]
pub(crate) enum Keep {
    InPlace,
    Copy,
}

pub(crate) fn file(name: &str, path: &Path, keep: Keep, cancel: &Cancel) -> Result<Opened, Cause> {
    let (file, start) = read_signature(path)?;
    let Some(path) = shared_path(path) else { return stream(name, start.chain(file), cancel) };
    let decoder = FileType::of(&start)?.decoder;
    decode(name, decoder, Origin::File(&path), 0, cancel, || match keep {
        Keep::InPlace => Ok(Location::File(path.clone())),
        Keep::Copy => copy(File::open(&path)?),
    })
}

pub(crate) fn stream(name: &str, mut reader: impl Read, cancel: &Cancel) -> Result<Opened, Cause> {
    let mut content = Vec::new();
    reader.by_ref().take(SIGNATURE_BYTES as u64).read_to_end(&mut content)?;
    reader.take(FileType::of(&content)?.decoder.max_bytes()).read_to_end(&mut content)?;
    if content.len() as u64 > MAX_FILE_BYTES {
        return Err(Cause::FileTooLarge);
    }
    bytes(name, &content, cancel)
}

pub(crate) fn bytes(name: &str, bytes: &[u8], cancel: &Cancel) -> Result<Opened, Cause> {
    nested_bytes(name, bytes, 0, cancel)
}

/// `depth` counts the documents that these bytes are inside.
fn nested_bytes(name: &str, bytes: &[u8], depth: usize, cancel: &Cancel) -> Result<Opened, Cause> {
    if depth > MAX_NESTING {
        return Err(Cause::NestedTooDeep);
    }
    let decoder = FileType::of(bytes)?.decoder;
    if let Decoder::Video(_) = decoder {
        if off_disk::is_on() {
            let (_file, path) = off_disk::video_file(bytes)?;
            return decode(name, decoder, Origin::File(&path), depth, cancel, || copy(bytes));
        }
        // ffmpeg has to seek, so it needs a file. A child process that is killed could not remove one.
        let mut file = NamedTempFile::new().map_err(Cause::no_room)?;
        file.write_all(bytes).map_err(Cause::no_room)?;
        return decode(name, decoder, Origin::File(file.path()), depth, cancel, || copy(bytes));
    }
    decode(name, decoder, Origin::Bytes(bytes), depth, cancel, || copy(bytes))
}

/// `locate` is called only for content that is read again.
fn decode(
    name: &str,
    decoder: Decoder,
    origin: Origin,
    depth: usize,
    cancel: &Cancel,
    locate: impl FnOnce() -> Result<Location, Cause>,
) -> Result<Opened, Cause> {
    let lane = Lane::of(decoder);
    let mut collector = Collector::default();
    let Report { mime, digest, len, decoded } =
        process::run(Task::Decode, origin, lane, cancel, &mut |chunk| collector.add(chunk))?;
    let location = match &decoded {
        Decoded::Picture { .. } => locate()?,
        Decoded::Document { sections, .. } if sections.iter().any(|it| it.page.is_some()) => locate()?,
        Decoded::Sound | Decoded::Video { .. } | Decoded::Document { .. } | Decoded::Words(_) => {
            Location::NotNeeded
        }
    };
    let source = Source { name: name.into(), mime: intern(mime), digest, len, location: location.into() };
    collector
        .finish(decoded, Arc::new(source), lane, &|name, bytes| nested_bytes(name, bytes, depth + 1, cancel))
}

fn copy(bytes: impl Read) -> Result<Location, Cause> {
    Ok(Location::Copy(Spool::copy_of(bytes)?.into()))
}

/// A path by which another process finds the same file, now and later. A pipe has none, and `/dev/stdin`
/// means something else to each process.
fn shared_path(path: &Path) -> Option<PathBuf> {
    let path = if cfg!(unix) { path.canonicalize() } else { std::path::absolute(path) };
    path.ok().filter(|path| path.is_file() && !path.starts_with("/dev/fd"))
}

/// There are only as many as [`FileType`] knows.
fn intern(mime: String) -> &'static str {
    static KNOWN: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut known = KNOWN.lock();
    let mime = known.get(mime.as_str()).copied().unwrap_or_else(|| mime.leak());
    known.insert(mime);
    mime
}
