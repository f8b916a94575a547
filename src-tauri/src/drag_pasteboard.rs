//! What was last dragged on a Mac. A page is given no paths, and a folder or a long video needs its own.

use std::path::PathBuf;

use objc2::ClassType;
use objc2_app_kit::{NSFilePromiseReceiver, NSPasteboard, NSPasteboardNameDrag};
use objc2_foundation::{NSArray, NSURL};

/// None where files are promised: a path beside a promise may be a preview's, or one that Bezel may not read.
#[expect(unsafe_code, reason = "AppKit is reached through FFI")]
pub fn paths() -> Vec<PathBuf> {
    // SAFETY: AppKit's constant is never changed.
    let pasteboard = NSPasteboard::pasteboardWithName(unsafe { NSPasteboardNameDrag });
    if pasteboard.availableTypeFromArray(&NSFilePromiseReceiver::readableDraggedTypes()).is_some() {
        return Vec::new();
    }
    // SAFETY: NSURL implements NSPasteboardReading, and there are no options.
    let urls =
        unsafe { pasteboard.readObjectsForClasses_options(&NSArray::from_slice(&[NSURL::class()]), None) };
    // Finder refers to a file by its id, and a web address has no path.
    let path = |url: &NSURL| Some(url.filePathURL()?.path()?.to_string().into());
    urls.into_iter().flatten().filter_map(|url| path(url.downcast_ref()?)).collect()
}
