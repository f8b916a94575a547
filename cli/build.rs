//! With MSVC, links the Visual C++ runtime in, as Tauri does for the app. A new Windows has no VCRUNTIME140.dll.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    static_vcruntime::metabuild();
}
