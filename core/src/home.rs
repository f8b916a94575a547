//! Where Bezel keeps its files.

use std::env;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

/// Bezel's three folders. They never overlap, so clearing the cache or the models costs no chat.
///
/// Finding them creates none.
#[derive(Clone, Debug)]
pub struct Home {
    data: PathBuf,
    cache: PathBuf,
    models: PathBuf,
    user: Option<UserFolders>,
}

/// The account's own folders, under which other apps keep their settings and models.
#[derive(Clone, Debug)]
pub(crate) struct UserFolders {
    pub home: PathBuf,
    pub config: PathBuf,
    pub data: PathBuf,
    pub local_data: PathBuf,
    /// The stores of an Ollama that keeps none in the home folder.
    pub ollama: Vec<PathBuf>,
}

impl UserFolders {
    fn from_env() -> Option<Self> {
        // Where the Linux service keeps it, from Ollama's installer and from distributions.
        let services = ["/usr/share/ollama/.ollama/models", "/var/lib/ollama", "/var/lib/ollama/models"];
        Some(Self {
            home: env::home_dir()?,
            config: dirs::config_dir()?,
            data: dirs::data_dir()?,
            local_data: dirs::data_local_dir()?,
            ollama: path_variable("OLLAMA_MODELS").map_or(services.map(PathBuf::from).into(), |it| vec![it]),
        })
    }
}

impl Home {
    /// The platform's folders, moved by `BEZEL_HOME` (data and cache) and `HF_HOME` or `HF_HUB_CACHE` (models).
    pub fn from_env() -> io::Result<Self> {
        let (data, cache) = match path_variable("BEZEL_HOME") {
            Some(root) => (root.join("data"), root.join("cache")),
            None => platform_folders().ok_or_else(|| homeless("BEZEL_HOME"))?,
        };
        let models = path_variable("HF_HUB_CACHE")
            .or_else(|| path_variable("HUGGINGFACE_HUB_CACHE"))
            .or_else(|| Some(hugging_face_home()?.join("hub")))
            .ok_or_else(|| homeless("HF_HOME"))?;
        Ok(Self { data, cache, models, user: UserFolders::from_env() })
    }

    /// Everything under `root`, whatever the environment says.
    #[cfg(test)]
    pub(crate) fn at(root: impl AsRef<Path>) -> Self {
        let root = root.as_ref();
        Self {
            data: root.join("data"),
            cache: root.join("cache"),
            models: root.join("models"),
            user: Some(UserFolders {
                home: root.to_owned(),
                config: root.join(".config"),
                data: root.join(".local/share"),
                local_data: root.join(".local/share"),
                ollama: Vec::new(),
            }),
        }
    }

    /// Creates the data and cache folders, and closes them to the machine's other users, also where they exist.
    ///
    /// A failure is only logged: reading may still work, and a write that fails will say why.
    pub fn create_private_folders(&self) {
        for folder in [&self.data, &self.cache] {
            if let Err(error) = fs::create_dir_all(folder).and_then(|()| close_to_others(folder)) {
                tracing::warn!("{} could not be made private: {error}", folder.display());
            }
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

    pub(crate) fn user(&self) -> Option<&UserFolders> {
        self.user.as_ref()
    }
}

/// The owner's own permissions stay as they are.
#[cfg(unix)]
fn close_to_others(folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    const GROUP_AND_OTHERS: u32 = 0o077;
    let mode = fs::metadata(folder)?.permissions().mode();
    if mode & GROUP_AND_OTHERS == 0 {
        return Ok(());
    }
    fs::set_permissions(folder, fs::Permissions::from_mode(mode & !GROUP_AND_OTHERS))
}

/// On Windows a folder inherits its access from the user's profile, which others cannot read.
#[cfg(not(unix))]
fn close_to_others(_: &Path) -> io::Result<()> {
    Ok(())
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

fn homeless(variable: &str) -> io::Error {
    io::Error::new(io::ErrorKind::NotFound, format!("this account has no home folder: set {variable}"))
}

#[cfg(unix)]
#[test]
fn the_data_and_cache_folders_are_private_and_no_other_is_changed() {
    use std::os::unix::fs::PermissionsExt;
    let root = tempfile::tempdir().unwrap();
    let home = Home::at(root.path());
    for existing in [root.path(), home.data(), home.models()] {
        fs::create_dir_all(existing).unwrap();
        fs::set_permissions(existing, fs::Permissions::from_mode(0o755)).unwrap();
    }
    crate::chats::Store::open(&home).unwrap();
    let mode = |folder: &Path| fs::metadata(folder).unwrap().permissions().mode() & 0o777;
    assert_eq!(
        [home.data(), home.cache(), home.models(), root.path()].map(mode),
        [0o700, 0o700, 0o755, 0o755]
    );
}
