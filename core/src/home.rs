//! Where Bezel keeps its files.

use std::env;
use std::io;
use std::path::{Path, PathBuf};

/// Bezel's three folders. They never overlap, so clearing the cache or the models costs no chat.
///
/// None is created here: whoever writes to a folder creates it.
#[derive(Clone, Debug)]
pub struct Home {
    data: PathBuf,
    cache: PathBuf,
    models: PathBuf,
    other_apps: Vec<PathBuf>,
}

impl Home {
    /// The platform's folders, moved by `BEZEL_HOME` (data and cache) and `HF_HOME` or `HF_HUB_CACHE` (models).
    pub fn from_env() -> io::Result<Self> {
        let user = env::home_dir();
        let (data, cache) = match path_variable("BEZEL_HOME") {
            Some(root) => (root.join("data"), root.join("cache")),
            None => platform_folders().ok_or_else(|| homeless("BEZEL_HOME"))?,
        };
        let models = path_variable("HF_HUB_CACHE")
            .or_else(|| Some(hugging_face_home()?.join("hub")))
            .ok_or_else(|| homeless("HF_HOME"))?;
        let other_apps = user.as_deref().map(lm_studio_folders).unwrap_or_default();
        Ok(Self { data, cache, models, other_apps })
    }

    /// Everything under `root`, whatever the environment says.
    #[cfg(test)]
    pub(crate) fn at(root: impl AsRef<Path>) -> Self {
        let root = root.as_ref();
        Self {
            data: root.join("data"),
            cache: root.join("cache"),
            models: root.join("models"),
            other_apps: lm_studio_folders(root),
        }
    }

    /// What cannot be made again: chats, attachments and settings.
    pub fn data(&self) -> &Path {
        &self.data
    }

    /// What may be deleted at any time, such as weights quantised at load.
    pub fn cache(&self) -> &Path {
        &self.cache
    }

    /// The Hugging Face cache, which other programs share.
    pub(crate) fn models(&self) -> &Path {
        &self.models
    }

    /// Where other apps keep their models, if they are installed.
    pub(crate) fn other_apps(&self) -> &[PathBuf] {
        &self.other_apps
    }
}

/// The folder that holds the hub's cache and token. It is under `~/.cache` on every platform.
pub(crate) fn hugging_face_home() -> Option<PathBuf> {
    path_variable("HF_HOME").or_else(|| {
        let cache = path_variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")))?;
        Some(cache.join("huggingface"))
    })
}

/// The variable as an absolute path, since paths under it are stored. Empty counts as unset.
pub(crate) fn path_variable(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env::var_os(name)?);
    match path.strip_prefix("~") {
        Ok(rest) => Some(env::home_dir()?.join(rest)),
        Err(_) => std::path::absolute(path).ok(),
    }
}

fn platform_folders() -> Option<(PathBuf, PathBuf)> {
    let name = if cfg!(target_os = "linux") { "bezel" } else { "Bezel" };
    let (data, cache) = (dirs::data_local_dir()?.join(name), dirs::cache_dir()?.join(name));
    // Windows has one folder for both.
    Some(if data == cache { (data.join("data"), cache.join("cache")) } else { (data, cache) })
}

fn lm_studio_folders(user: &Path) -> Vec<PathBuf> {
    vec![user.join(".lmstudio").join("models"), user.join(".cache").join("lm-studio").join("models")]
}

fn homeless(variable: &str) -> io::Error {
    io::Error::new(io::ErrorKind::NotFound, format!("this account has no home folder: set {variable}"))
}
