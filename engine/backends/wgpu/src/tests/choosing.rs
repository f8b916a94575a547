use wgpu::Backend::{Dx12, Vulkan};

use crate::AdapterKind::{Discrete, Integrated, Software};
use crate::adapter::{directx_compiler, rank};
use crate::{Arithmetic, Options};

#[test]
fn a_discrete_adapter_comes_first_wherever_it_is_listed() {
    let best_first = [
        (Discrete, Vulkan, Some(16)),
        (Discrete, Vulkan, Some(8)),
        (Discrete, Dx12, Some(17)),
        (Integrated, Vulkan, Some(32)),
        (Integrated, Vulkan, None),
        (Software, Vulkan, Some(64)),
    ];
    let mut listed = best_first;
    listed.reverse();
    listed.sort_by_key(|&(kind, api, memory)| rank(kind, api, memory));
    assert_eq!(listed, best_first);
}

#[test]
fn options_come_from_variables() {
    let with =
        |name: &str, value: &str| Options::from_variables(|asked| (asked == name).then(|| value.into()));
    let none = Options::default();
    assert_eq!(with("BEZEL_WGPU_PLAIN", "1"), Ok(Options { plain_kernels: true, ..none }));
    assert_eq!(with("BEZEL_WGPU_PLAIN", "0"), Ok(none));
    assert_eq!(with("BEZEL_WGPU_MAX_BUFFER", ""), Ok(none));
    assert_eq!(with("BEZEL_WGPU_MAX_BUFFER", "4096"), Ok(Options { max_buffer_bytes: Some(4096), ..none }));
    assert_eq!(with("BEZEL_WGPU_MAX_MEMORY", "7"), Ok(Options { max_memory_bytes: Some(7), ..none }));
    let int8 = Options { arithmetic: Some(Arithmetic::Int8), ..none };
    assert_eq!(with("BEZEL_WGPU_ARITHMETIC", "int8"), Ok(int8));
    assert!(with("BEZEL_WGPU_ARITHMETIC", "int4").unwrap_err().ends_with("not matrices, int8 or floats"));
    let refusal = r#"BEZEL_WGPU_MAX_MEMORY is "8 GB", which is not a number of bytes"#;
    assert_eq!(with("BEZEL_WGPU_MAX_MEMORY", "8 GB"), Err(refusal.into()));
}

#[test]
fn a_compiler_beside_the_program_is_used() {
    let folder = tempfile::tempdir().unwrap();
    let (program, dxc) = (folder.path().join("bezel.exe"), folder.path().join("dxcompiler.dll"));
    assert_eq!(directx_compiler(&program), wgpu::Dx12Compiler::Auto);
    std::fs::write(&dxc, []).unwrap();
    let dxc_path = dxc.to_str().unwrap().into();
    assert_eq!(directx_compiler(&program), wgpu::Dx12Compiler::DynamicDxc { dxc_path });
}
