//! The cache's folders, which the user may delete at any time.

use std::fs::DirBuilder;
use std::io;
use std::path::Path;

/// With any of its parents that are missing. Caches hold what was said, so other users may not look in.
pub(crate) fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

#[cfg(unix)]
#[test]
fn a_cache_that_is_made_again_is_private() {
    use std::os::unix::fs::PermissionsExt;

    let parent = tempfile::tempdir().unwrap();
    let cache = parent.path().join("cache");
    super::replace(&cache.join("chats/file"), |file| file.write_all(b"said")).unwrap();
    assert_eq!(cache.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}
