//! `bezel-cli read`

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use bezel_engine::{Attachment, AttachmentKind, Cancel, Part, Reading};
use clap::Args;
use serde_json::{Value, json};

use crate::input::{self, Forms};
use crate::progress::{note, show};

/// In pixels, of a saved picture.
const LONGEST_SIDE: u32 = 4096;

#[derive(Args)]
pub struct Read {
    /// A picture, sound, video or document; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    forms: Forms,
    /// Print a line of JSON for each file
    #[arg(long)]
    json: bool,
    /// Save the pictures in this folder, as NAME-1.png and so on
    #[arg(long, value_name = "DIR")]
    pictures: Option<PathBuf>,
}

impl Read {
    /// A file that fails does not keep the others from being read.
    pub fn run(self) -> Result<()> {
        input::takes_stdin(&self.files, false)?;
        let mut failures = 0;
        for path in &self.files {
            match self.forms.open(path) {
                Ok(file) => self.print(path, &file)?,
                Err(error) if self.files.len() == 1 => return Err(error),
                Err(error) => {
                    eprintln!("error: {error}");
                    failures += 1;
                }
            }
        }
        ensure!(failures == 0, "{failures} of {} files were not read", self.files.len());
        Ok(())
    }

    fn print(&self, path: &Path, file: &Attachment) -> Result<()> {
        let reading = Reading::of(file);
        if let Some(folder) = &self.pictures {
            save_pictures(&reading, &folder.join(file.name()))?;
        }
        if self.json {
            writeln!(io::stdout(), "{}", as_json(path, file, &reading))?;
        } else if self.files.len() > 1 {
            show(io::stdout(), &format!("==> {} <==\n{}\n", path.display(), as_text(&reading)))?;
        } else {
            show(io::stdout(), &as_text(&reading))?;
        }
        for sentence in &reading.notes {
            note(&format!("{}: {sentence}", file.name()));
        }
        Ok(())
    }
}

fn as_text(reading: &Reading) -> String {
    let mut text = String::new();
    for section in &reading.sections {
        if let Some(label) = &section.label {
            text += &format!("[{label}]\n");
        }
        for part in &section.parts {
            match part {
                Part::Text(more) => text += more,
                Part::Attachment(file) => text += &describe(file),
                _ => {}
            }
            if !text.ends_with('\n') {
                text.push('\n');
            }
        }
    }
    text
}

fn describe(file: &Attachment) -> String {
    let (width, height) = file.dimensions().unwrap_or_default();
    let seconds = file.duration().unwrap_or_default().as_secs_f64();
    match file.kind() {
        AttachmentKind::Audio => format!("[sound, {seconds:.1} s]"),
        AttachmentKind::Video => format!("[video, {seconds:.1} s]"),
        _ => format!("[picture, {width} x {height}]"),
    }
}

fn as_json(path: &Path, file: &Attachment, reading: &Reading) -> Value {
    let sections = reading.sections.iter().map(|section| {
        json!({ "label": section.label, "parts": section.parts.iter().filter_map(part_json).collect::<Value>() })
    });
    json!({
        "file": path.to_string_lossy(),
        "mime": file.mime(),
        "text": as_text(reading),
        "sections": sections.collect::<Value>(),
        "notes": reading.notes,
    })
}

fn part_json(part: &Part) -> Option<Value> {
    Some(match part {
        Part::Text(text) => json!({ "type": "text", "text": text }),
        Part::Attachment(file) if file.kind() == AttachmentKind::Image => {
            let (width, height) = file.dimensions()?;
            json!({ "type": "image", "width": width, "height": height })
        }
        Part::Attachment(file) => {
            let kind = if file.kind() == AttachmentKind::Audio { "audio" } else { "video" };
            json!({ "type": kind, "seconds": file.duration()?.as_secs_f64() })
        }
        _ => return None,
    })
}

fn save_pictures(reading: &Reading, stem: &Path) -> Result<()> {
    for (number, picture) in (1..).zip(reading.pictures()) {
        let png = picture.preview(LONGEST_SIDE, &Cancel::new())?.context("a picture has pixels")?;
        let mut path = stem.as_os_str().to_owned();
        path.push(format!("-{number}.png"));
        let written = stem.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, png));
        written.map_err(|error| anyhow!("{} cannot be written: {error}", path.display()))?;
    }
    Ok(())
}
