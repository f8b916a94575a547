//! The files that `ask` writes: a table, and a picture with the answer's boxes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bezel_core::boxes::{self, Scene};
use bezel_core::tables::{Format, Sheet};
use bezel_engine::Attachment;

use crate::progress::note;

#[derive(Clone)]
pub struct TableFile {
    path: PathBuf,
    format: Format,
}

impl TableFile {
    /// A mistake is found before the table is filled, which may take hours.
    pub fn parse(path: &str) -> Result<Self> {
        let path = in_a_folder(path)?;
        let is_named =
            |format: &Format| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(format.extension()));
        let format =
            Format::ALL.into_iter().find(is_named).context("its name must end in .csv, .json or .xlsx")?;
        Ok(Self { path, format })
    }

    pub fn write(&self, sheet: &Sheet) -> Result<()> {
        write(&self.path, &sheet.write(self.format)?)
    }
}

pub fn picture_file(path: &str) -> Result<PathBuf> {
    let path = in_a_folder(path)?;
    ensure!(path.extension().is_some_and(|it| it.eq_ignore_ascii_case("png")), "its name must end in .png");
    Ok(path)
}

/// With boxes on several pictures, each gets a file with its number.
pub fn write_marked(path: &Path, files: &[Attachment], answer: &str) -> Result<()> {
    let scene = Scene::of(files);
    let listed: Vec<_> = boxes::segments(answer).into_iter().flat_map(|segment| segment.boxes).collect();
    let marks = scene.marks(&listed, 0);
    ensure!(!marks.is_empty(), "{} was not written: the answer has no box on any picture", path.display());
    if listed.iter().any(|listed| scene.is_ambiguous(listed)) {
        note(&format!("a box does not say which picture it is on, and was put on {}.", scene.names()[0]));
    }
    let is_one = marks.iter().all(|mark| mark.view == marks[0].view);
    for (index, view) in scene.views.iter().enumerate() {
        let own: Vec<_> = marks.iter().filter(|mark| mark.view == index).collect();
        if !own.is_empty() {
            let numbered = path.with_extension(format!("{}.png", index + 1));
            write(if is_one { path } else { &numbered }, &view.marked(own)?)?;
        }
    }
    Ok(())
}

fn in_a_folder(path: &str) -> Result<PathBuf> {
    let is_there = std::path::absolute(path)?.parent().is_some_and(Path::is_dir);
    ensure!(is_there, "there is no such folder");
    Ok(path.into())
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    fs::write(path, bytes).map_err(|cause| anyhow::anyhow!("could not write {}: {cause}", path.display()))
}
