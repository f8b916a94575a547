//! The files of an export: a zip, or what was unpacked from one.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use super::json::{self, Fault};
use crate::error::{Error, ErrorCode, Result};

type Zip = ZipArchive<BufReader<File>>;

pub(crate) struct Export {
    path: PathBuf,
    /// For the attached files. The conversations are read through a handle of their own.
    zip: Option<RefCell<Zip>>,
    /// The lists of conversations, in order, as paths in the zip or on the disk.
    lists: Vec<PathBuf>,
    /// By the last part of their paths, which begins with their id.
    files: BTreeMap<String, PathBuf>,
}

impl Export {
    /// `None` if it is neither JSON nor a zip with conversations in it.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let mut head = Vec::new();
        let read = File::open(path).and_then(|file| file.take(64).read_to_end(&mut head));
        read.map_err(Error::file("read", path))?;
        let is_json = matches!(json::without_bom(&head).trim_ascii_start().first(), Some(b'[' | b'{'));
        let zip = if is_json { None } else { open_zip(path).ok() };
        let entries: Vec<PathBuf> = match &zip {
            Some(zip) => zip.file_names().flatten().map(|name| PathBuf::from(&*name)).collect(),
            None if is_json => beside(path),
            None => return Ok(None),
        };

        let is_list = |entry: &&PathBuf| match zip {
            Some(_) => is_shard(entry) || name(entry) == "conversations.json",
            None => is_shard(entry) && is_shard(path),
        };
        let mut lists: Vec<_> = entries.iter().filter(is_list).cloned().collect();
        lists.sort();
        if is_json && lists.is_empty() {
            lists.push(path.to_owned());
        }
        let files = entries.iter().map(|entry| (name(entry).to_owned(), entry.clone())).collect();
        let export = Self { path: path.to_owned(), zip: zip.map(RefCell::new), lists, files };
        // OpenAI's privacy portal wraps the export in another zip.
        let inner =
            entries.iter().find(|it| name(it).starts_with("Conversations") && name(it).ends_with(".zip"));
        match inner {
            _ if !export.lists.is_empty() => Ok(Some(export)),
            Some(inner) => Err(export.refusal(format!("unzip it, and import {}", inner.display()))),
            None => Ok(None),
        }
    }

    /// Gives `take` the JSON of each conversation in turn.
    pub(super) fn read_conversations(&self, mut take: impl FnMut(&str) -> Result<()>) -> Result<()> {
        let zip = self.zip.as_ref().map(|_| open_zip(&self.path)).transpose();
        let mut zip = zip.map_err(Error::file("read", &self.path))?;
        for list in &self.lists {
            let outcome = read_entry(zip.as_mut(), list, |file| Ok(json::each_item(file, &mut take)));
            match outcome.map_err(Error::file("read", list))? {
                Ok(()) => {}
                Err(Fault::Refused(error)) => return Err(error),
                Err(Fault::Damaged(cause)) => {
                    return Err(self.refusal(format!("{} is damaged or cut off ({cause})", name(list))));
                }
            }
        }
        Ok(())
    }

    /// The file with this id is named `<id>.dat`, `<id>-<its own name>` or the like.
    pub(super) fn read_file<T>(
        &self,
        id: &str,
        read: impl FnOnce(&mut dyn Read) -> io::Result<T>,
    ) -> io::Result<T> {
        let later = self.files.range(id.to_owned()..);
        let mut rests = later.map_while(|(name, entry)| Some((name.strip_prefix(id)?, entry)));
        // Only what is named as ChatGPT's files are, so that an export cannot ask for the user's other files.
        let is_file_id =
            ["file-", "file_"].iter().any(|start| id.len() > start.len() && id.starts_with(start));
        match rests.find(|(rest, _)| is_file_id && !rest.starts_with(char::is_alphanumeric)) {
            Some((_, entry)) => {
                read_entry(self.zip.as_ref().map(RefCell::borrow_mut).as_deref_mut(), entry, read)
            }
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    pub(super) fn refusal(&self, cause: impl Display) -> Error {
        Error::new(ErrorCode::Archive, format!("{} cannot be imported: {cause}.", self.path.display()))
    }
}

fn open_zip(path: &Path) -> io::Result<Zip> {
    Ok(ZipArchive::new(BufReader::new(File::open(path)?))?)
}

fn read_entry<T>(
    zip: Option<&mut Zip>,
    entry: &Path,
    read: impl FnOnce(&mut dyn Read) -> io::Result<T>,
) -> io::Result<T> {
    match zip {
        Some(zip) => read(&mut zip.by_name(&entry.to_string_lossy())?),
        None => read(&mut File::open(entry)?),
    }
}

/// The files in the same folder, and in those of its folders where ChatGPT puts the pictures that it made.
fn beside(path: &Path) -> Vec<PathBuf> {
    let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut entries: Vec<_> = list(path.parent().unwrap_or(path)).collect();
    let folders =
        entries.iter().filter(|it| name(it) == "dalle-generations" || name(it).starts_with("user-"));
    let pictures: Vec<_> = folders.flat_map(|folder| list(folder)).collect();
    entries.extend(pictures);
    entries.retain(|entry| entry.is_file());
    entries
}

/// Such as `conversations-007.json`.
fn is_shard(entry: &Path) -> bool {
    let number = name(entry).strip_prefix("conversations-").and_then(|rest| rest.strip_suffix(".json"));
    number.is_some_and(|number| number.parse::<u32>().is_ok())
}

fn name(entry: &Path) -> &str {
    entry.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
