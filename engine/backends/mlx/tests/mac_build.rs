//! `scripts/lib/mlx.sh` on imitated Macs. This needs no MLX.

#![cfg(unix)]

use std::process::Command;

const READY_MAC: &str = "
    uname() { echo Darwin; }
    rustc() { echo aarch64-apple-darwin; }
    sw_vers() { echo 15.3.1; }
    cmake() { echo 'cmake version 4.0.2'; }
    xcrun() { true; }
";

/// Whether MLX is built once `change` is made to a Mac that is ready for it, and what is said.
fn decide(change: &str) -> (bool, String) {
    let script = format!("set -euo pipefail; {READY_MAC} {change}\n . scripts/lib/mlx.sh; can_build_mlx");
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../../..");
    let output = Command::new("bash").args(["-c", &script]).current_dir(root).output().unwrap();
    (output.status.success(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_ready_mac_builds_mlx_and_other_systems_do_not() {
    assert_eq!(decide(""), (true, String::new()));
    assert_eq!(decide("uname() { echo Linux; }"), (false, String::new()));
}

#[test]
fn any_other_mac_is_told_what_it_lacks() {
    for (change, lack) in [
        ("rustc() { echo x86_64-apple-darwin; }", "Apple silicon"),
        ("sw_vers() { echo 13.7; }", "macOS 14"),
        ("cmake() { return 127; }", "CMake 3.25"),
        ("cmake() { echo 'cmake version 3.9.6'; }", "CMake 3.25"),
        ("xcrun() { false; }", "Metal compiler"),
    ] {
        let (builds, said) = decide(change);
        assert!(!builds && said.starts_with("Building without MLX") && said.contains(lack), "{said}");
    }
}
