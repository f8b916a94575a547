//! In debug builds, `BEZEL_UI=ui/dist` serves the page from disk, so a change to it needs no Rust build.

use std::borrow::Cow;
use std::path::PathBuf;

use tauri::utils::assets::{AssetKey, AssetsIter, CspHash};
use tauri::{Assets, Context, Wry};

struct Folder(PathBuf);

pub fn serve(mut context: Context) -> Context {
    if let Some(folder) = std::env::var_os("BEZEL_UI") {
        context.set_assets(Box::new(Folder(folder.into())));
    }
    context
}

impl Assets<Wry> for Folder {
    fn get(&self, key: &AssetKey) -> Option<Cow<'_, [u8]>> {
        let name = Some(key.as_ref().trim_start_matches('/')).filter(|name| !name.contains(".."))?;
        std::fs::read(self.0.join(name)).ok().map(Cow::Owned)
    }

    fn iter(&self) -> Box<AssetsIter<'_>> {
        Box::new(std::iter::empty())
    }

    fn csp_hashes(&self, _page: &AssetKey) -> Box<dyn Iterator<Item = CspHash<'_>> + '_> {
        Box::new(std::iter::empty())
    }
}
