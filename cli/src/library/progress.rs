//! A download's progress on standard error: a bar on a terminal, and a few lines in a log.

use std::env;

use bezel_core::library::{Download, DownloadState, spell_size};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Shows nothing until a download starts, and clears its bar when dropped.
#[derive(Default)]
pub struct Progress {
    bar: Option<ProgressBar>,
    logged_tenths: u64,
    /// The trouble last told, which is not repeated while it lasts.
    trouble: Option<String>,
}

impl Progress {
    pub fn show(&mut self, download: &Download) {
        let bar = self.bar.get_or_insert_with(|| start(download));
        let status = format!("{}, {}", amount(download), activity(&download.state));
        let tenths = download.done_bytes * 10 / download.total_bytes.max(1);
        if tenths > self.logged_tenths && bar.is_hidden() {
            eprintln!("{status}");
        }
        self.logged_tenths = tenths;

        let trouble = match &download.state {
            DownloadState::Waiting { problem, .. } => Some(format!("{problem} Bezel will try again.")),
            DownloadState::Elsewhere => {
                Some("Waiting for another program that is downloading it.".to_owned())
            }
            _ => None,
        };
        if let Some(news) = trouble.filter(|trouble| Some(trouble) != self.trouble.as_ref()) {
            bar.suspend(|| eprintln!("{news}"));
            self.trouble = Some(news);
        }
        bar.set_position(download.done_bytes);
        bar.set_message(status);
    }
}

fn start(download: &Download) -> ProgressBar {
    let verb = match download.done_bytes {
        _ if download.repairing => "Checking",
        0 => "Downloading",
        _ => "Resuming",
    };
    eprintln!("{verb} {} ({})", download.name, spell_size(download.total_bytes));
    let style =
        ProgressStyle::with_template("{bar:24} {percent:>3}%  {wide_msg}").expect("the template is valid");
    let is_unwanted = env::var("HF_HUB_DISABLE_PROGRESS_BARS")
        .is_ok_and(|value| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str()));
    let bar = if is_unwanted { ProgressBar::hidden() } else { ProgressBar::new(download.total_bytes) };
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

pub fn amount(download: &Download) -> String {
    format!("{} of {}", spell_size(download.done_bytes), spell_size(download.total_bytes))
}

fn activity(state: &DownloadState) -> String {
    match state {
        DownloadState::Fetching { bytes_per_second, seconds_left: Some(seconds), .. } => {
            format!("{}/s, {} left", spell_size(*bytes_per_second as u64), spell_time(*seconds))
        }
        DownloadState::Fetching { file, .. } => format!("fetching {file}"),
        DownloadState::Verifying { file } => format!("checking {file}"),
        DownloadState::Moving { file } => format!("moving {file} to the new folder"),
        DownloadState::Waiting { seconds_left, .. } => {
            format!("trying again in {}", spell_time(*seconds_left))
        }
        _ => "waiting".to_owned(),
    }
}

fn spell_time(seconds: u32) -> String {
    match seconds {
        ..60 => format!("{seconds} s"),
        60..3600 => format!("{} min", seconds / 60),
        _ => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}
