//! Has a folder scanned when something in it changes.

use std::path::Path;
use std::sync::Arc;

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

use super::folder::Folder;

/// It watches until it is dropped. A system limits how many subfolders can be watched.
pub(super) fn watch(folder: &Arc<Folder>) -> notify::Result<RecommendedWatcher> {
    let weak = Arc::downgrade(folder);
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
        if let Some(folder) = weak.upgrade()
            && event
                .ok()
                .is_none_or(|event| matters(&event, folder.index.folder(), |path| folder.index.skips(path)))
        {
            folder.scan_soon();
        }
    })?;
    watcher.watch(folder.index.folder(), RecursiveMode::Recursive)?;
    Ok(watcher)
}

/// Reading a file is an event too, as is all that happens in `.git`.
fn matters(event: &Event, root: &Path, is_skipped: impl Fn(&Path) -> bool) -> bool {
    let is_hidden = |path: &Path| {
        let mut steps =
            path.strip_prefix(root).unwrap_or(Path::new("")).iter().map(|step| step.to_string_lossy());
        steps.any(|step| step.starts_with('.') && !step.ends_with("ignore"))
    };
    let is_seen =
        event.paths.is_empty() || event.paths.iter().any(|path| !is_hidden(path) && !is_skipped(path));
    is_seen && !event.kind.is_access()
}
