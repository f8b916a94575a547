//! WebKitGTK's DMA-BUF renderer draws a blank window on NVIDIA's own driver.

use std::env;
use std::path::Path;

const SWITCH: &str = "WEBKIT_DISABLE_DMABUF_RENDERER";

/// Call it before any thread starts.
#[expect(unsafe_code, reason = "WebKit takes this setting only from the environment")]
pub fn avoid_blank_window() {
    if needs_switch(Path::new("/sys/module"), env::var_os(SWITCH).is_some()) {
        // SAFETY: the process still has one thread, so nothing reads the environment meanwhile.
        unsafe { env::set_var(SWITCH, "1") };
    }
}

fn needs_switch(kernel_modules: &Path, user_has_chosen: bool) -> bool {
    !user_has_chosen && kernel_modules.join("nvidia").exists()
}

#[test]
fn the_renderer_is_turned_off_only_on_nvidia_and_never_against_the_user() {
    let modules = tempfile::tempdir().unwrap();
    std::fs::create_dir(modules.path().join("nouveau")).unwrap();
    assert!(!needs_switch(modules.path(), false));

    std::fs::create_dir(modules.path().join("nvidia")).unwrap();
    assert!(needs_switch(modules.path(), false));
    assert!(!needs_switch(modules.path(), true));
}
