//! A desktop that prints whatever it is told.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;
use std::{io, thread};

use bezel_core::{Host, Incoming, OnSamples, Theme};
use serde_json::{Value, json};

#[derive(Default)]
pub struct Desktop {
    picked: Mutex<Option<PathBuf>>,
}

impl Desktop {
    pub fn will_pick(&self, path: Option<PathBuf>) {
        *self.picked.lock().unwrap() = path;
    }

    fn pick(&self) -> Option<PathBuf> {
        self.picked.lock().unwrap().take()
    }
}

impl Host for Desktop {
    fn send(&self, event: Value) {
        println!("{}", json!({ "event": event }));
    }

    fn pick_files(&self, _title: &str) -> Vec<PathBuf> {
        self.pick().into_iter().collect()
    }

    fn pick_file(&self, _title: &str) -> Option<PathBuf> {
        self.pick()
    }

    fn pick_folder(&self, _title: &str) -> Option<PathBuf> {
        self.pick()
    }

    fn pick_destination(&self, _title: &str, _name: &str) -> Option<PathBuf> {
        self.pick()
    }

    fn clipboard(&self) -> Vec<Incoming> {
        self.pick().into_iter().map(Incoming::Path).collect()
    }

    fn listen(&self, listener: &mut OnSamples) -> io::Result<()> {
        while listener(&[0.5; 1600], 16_000).is_continue() {
            thread::sleep(Duration::from_millis(100));
        }
        Ok(())
    }

    fn open_link(&self, url: &str) -> io::Result<()> {
        self.send(json!({ "type": "host.openLink", "url": url }));
        Ok(())
    }

    fn open_path(&self, path: &Path) -> io::Result<()> {
        self.send(json!({ "type": "host.openPath", "path": path }));
        Ok(())
    }

    fn set_theme(&self, theme: Option<Theme>) {
        let theme = match theme {
            Some(Theme::Light) => "light",
            Some(Theme::Dark) => "dark",
            None => "system",
        };
        self.send(json!({ "type": "host.setTheme", "theme": theme }));
    }
}
