//! What the command line asks for.

use std::ffi::OsString;
use std::path::{self, PathBuf};

use serde::{Deserialize, Serialize};

pub const USAGE: &str = "Usage: bezel [--model M] [FILE...]
       bezel --quick | --snip | --background

Opens Bezel's window.

  FILE...        start a new chat with these files attached
  --model M      start a new chat with M: a checkpoint folder, a .gguf file or a downloaded repo id
  --quick        open the quick-ask window
  --snip         take a region of the screen, and ask about it in that window
  --background   open no window, and wait for a shortcut
  --version      print the version";

/// Its paths are absolute, to mean the same to a Bezel that was started in another folder.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub model: Option<String>,
    pub files: Vec<OsString>,
    pub opens: Opens,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Opens {
    #[default]
    MainWindow,
    QuickAsk,
    Snip,
    Nothing,
}

impl Launch {
    /// `None` if they do not follow [`USAGE`].
    pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> Option<Self> {
        let mut launch = Self::default();
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            match &*argument.to_string_lossy() {
                "--quick" => launch.opens = Opens::QuickAsk,
                "--snip" => launch.opens = Opens::Snip,
                "--background" => launch.opens = Opens::Nothing,
                "--model" => launch.model = Some(model(&arguments.next()?.to_string_lossy())),
                flag if flag.starts_with('-') => launch.model = Some(model(flag.strip_prefix("--model=")?)),
                _ => launch.files.push(path::absolute(&argument).ok()?.into()),
            }
        }
        (launch.files.is_empty() || launch.opens == Opens::MainWindow).then_some(launch)
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.files.iter().map(PathBuf::from).collect()
    }
}

fn model(name: &str) -> String {
    match path::absolute(name) {
        Ok(path) if path.exists() => path.to_string_lossy().into_owned(),
        _ => name.to_owned(),
    }
}

#[test]
fn flags_and_files_are_told_apart() {
    let parse = |line: &str| Launch::parse(line.split_whitespace().map(OsString::from));
    let launch = parse("a.png --model=me/it").unwrap();
    assert_eq!(
        (launch.paths(), launch.model),
        (vec![path::absolute("a.png").unwrap()], Some("me/it".into()))
    );
    assert_eq!(parse("--snip --model x").unwrap().opens, Opens::Snip);
    assert_eq!(["--model", "--nonsense", "--quick a.png"].map(parse), [None, None, None]);
}
