//! Reading a little of a file on the hub, while someone waits to be told whether to download it.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::thread;
use std::time::{Duration, Instant};

use bezel_engine::Cancel;

use super::{Checksum, Client, Listing, RemoteFile, TICK, failures};
use crate::library::error::{LibraryError, Reason, Result};

const ATTEMPTS: u32 = 3;
/// Someone is watching, and would rather be told than wait longer.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const MAX_WHOLE_BYTES: u64 = 16 << 20;
/// Each request asks for as much again as has been read, within these. Gemma 4's header takes 16 MB.
const FIRST_REQUEST_BYTES: u64 = 64 << 10;
const LARGEST_REQUEST_BYTES: u64 = 8 << 20;

/// The start of a file, fetched only about as far as it is read.
pub(in crate::library) struct Head<'a> {
    client: &'a Client,
    url: String,
    file: &'a RemoteFile,
    cancel: &'a Cancel,
    fetched: u64,
    unread: VecDeque<u8>,
    /// Why a read failed, which the reader's own error no longer tells.
    pub failure: Option<LibraryError>,
}

impl Client {
    pub fn head<'a>(&'a self, listing: &Listing, file: &'a RemoteFile, cancel: &'a Cancel) -> Head<'a> {
        let url = self.network.file_url(&listing.repo, &listing.commit, &file.path);
        Head { client: self, url, file, cancel, fetched: 0, unread: VecDeque::new(), failure: None }
    }

    /// A file of settings, verified.
    pub fn read_whole(&self, listing: &Listing, file: &RemoteFile, cancel: &Cancel) -> Result<Vec<u8>> {
        if file.size > MAX_WHOLE_BYTES {
            return Err(LibraryError::invalid(format!("Its {} is too large to be one.", file.path)));
        }
        for _ in 0..2 {
            let mut head = self.head(listing, file, cancel);
            while head.fetched < file.size {
                head.fetch(file.size - head.fetched)?;
            }
            let (bytes, mut checksum) = (Vec::from(head.unread), Checksum::new(file));
            checksum.add(&bytes);
            if checksum.matches() {
                return Ok(bytes);
            }
        }
        let message = format!("Twice {} arrived with another checksum than the hub lists.", file.path);
        Err(LibraryError::new(Reason::Corrupt, message))
    }

    /// Tries a few times, where that may help.
    pub(super) fn retrying<T>(&self, cancel: &Cancel, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        let mut failures = 0;
        loop {
            let mut error = match attempt() {
                Err(error) if matches!(error.reason, Reason::HubBusy | Reason::Interrupted) => error,
                outcome => return outcome,
            };
            failures += 1;
            let pause = error.retry_after.unwrap_or_else(|| self.network.pause_after(failures));
            if failures == ATTEMPTS || pause > LONGEST_PAUSE {
                if error.retry_after.is_some() {
                    error.message += &format!(" Try again in {} s.", pause.as_secs().max(1));
                }
                return Err(error);
            }
            let until = Instant::now() + pause;
            while Instant::now() < until {
                if cancel.is_cancelled() {
                    return Err(LibraryError::cancelled());
                }
                thread::sleep(TICK);
            }
        }
    }
}

impl Head<'_> {
    /// Adds at least a byte and at most `length`, or fails.
    fn fetch(&mut self, length: u64) -> Result<()> {
        let (client, cancel, before) = (self.client, self.cancel, self.fetched);
        let mut ranges_work = true;
        let outcome = client.retrying(cancel, || match self.request(before + length, &mut ranges_work) {
            Err(error) if error.reason == Reason::Cancelled || self.fetched == before => Err(error),
            Ok(()) if self.fetched == before => Err(failures::too_little()),
            _ => Ok(()),
        });
        outcome.map_err(|error| error.about(format_args!("Could not read {}", self.file.path)))
    }

    /// Fetches up to byte `end`.
    fn request(&mut self, end: u64, ranges_work: &mut bool) -> Result<()> {
        let (start, length) = if *ranges_work { (self.fetched, Some(end - self.fetched)) } else { (0, None) };
        let response = self.client.get(&self.url, start, length, self.cancel)?;
        let Some(mut overlap) = response.overlap(self.fetched, self.file)? else {
            *ranges_work = false;
            return Err(failures::wrong_part());
        };
        while self.fetched < end
            && let Some(chunk) = response.next_chunk(self.cancel)?
        {
            let skipped = overlap.min(chunk.len() as u64);
            overlap -= skipped;
            let fresh = (chunk.len() as u64 - skipped).min(end - self.fetched);
            self.unread.extend(&chunk[skipped as usize..][..fresh as usize]);
            self.fetched += fresh;
        }
        Ok(())
    }
}

impl Read for Head<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() && self.fetched < self.file.size {
            let length = self.fetched.clamp(FIRST_REQUEST_BYTES, LARGEST_REQUEST_BYTES);
            if let Err(error) = self.fetch(length.min(self.file.size - self.fetched)) {
                return Err(io::Error::other(self.failure.insert(error).clone()));
            }
        }
        self.unread.read(buffer)
    }
}
