//! Builds the UI when it is missing or stale, so that `cargo build` alone gives a working app.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

const UI_SOURCES: [&str; 6] =
    ["ui/src", "ui/index.html", "ui/quick.html", "ui/snip.html", "vite.config.ts", "package-lock.json"];

fn main() {
    let built = modified("ui/dist/index.html".as_ref());
    if UI_SOURCES.iter().any(|source| modified(source.as_ref()) > built) {
        if modified("package-lock.json".as_ref()) > modified("node_modules/.package-lock.json".as_ref()) {
            npm(&["ci", "--include=dev", "--no-audit", "--no-fund"]);
        }
        npm(&["run", "build"]);
    }
    for source in UI_SOURCES {
        println!("cargo::rerun-if-changed={source}");
    }
    // The window has no capabilities. Left to itself, Tauri would watch their folder, and Cargo builds a
    // program anew each time that it watches something that is not there.
    let attributes = tauri_build::Attributes::new().capabilities_path_pattern("src-tauri/capabilities/*");
    tauri_build::try_build(attributes).expect("Tauri's configuration is sound");
}

/// The latest change to a file, or to anything in a folder.
fn modified(path: &Path) -> Option<SystemTime> {
    let own = fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
    let entries = fs::read_dir(path).into_iter().flatten().flatten();
    entries.map(|entry| modified(&entry.path())).fold(own, Option::max)
}

fn npm(arguments: &[&str]) {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    match Command::new(program).args(arguments).status() {
        Ok(status) => assert!(status.success(), "`npm {}` failed", arguments.join(" ")),
        Err(error) => panic!("building Bezel's window needs Node.js 20.19 or later, with npm: {error}"),
    }
}
