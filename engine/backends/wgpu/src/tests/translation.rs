//! Every kernel translates for Metal and DirectX, and fits the smallest device's workgroup memory.

use std::path::Path;

use bezel_backend::{BlockType, Codebook, FloatType, Levels, Scheme};
use naga::Module;
use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use crate::Arithmetic::{Floats, Int8, Matrices};
use crate::arithmetic::MatrixShape;
use crate::kernel::{Dialect, Kernel};
use crate::ops::attention::attend_kernel;
use crate::weight::Format;

/// Each with the constants that make it largest.
fn kernels() -> Vec<Kernel> {
    use Kernel::*;
    let format =
        Format::Codes { scheme: Scheme { bits: 6, group: 16, levels: Levels::Centered }, half_factors: true };
    let other =
        |bits, levels| Format::Codes { scheme: Scheme { bits, group: 32, levels }, half_factors: false };
    let up = Some(Format::Float(FloatType::F16));
    let varied = [
        LocalAttention { reach: 12 },
        Norm { threads: 256 },
        Tiled { arithmetic: Floats, format, rows: 64 },
        Tiled { arithmetic: Floats, format: other(5, Levels::Affine), rows: 16 },
        Tiled { arithmetic: Int8, format, rows: 64 },
        Tiled { arithmetic: Int8, format: other(8, Levels::Affine), rows: 32 },
        Vector { format: other(4, Levels::Codebook(Codebook::Iq4)), up: None, rows: 1, threads: 256 },
        Vector { format, up, rows: 4, threads: 256 },
    ];
    [
        Convolution,
        CopyCache,
        Elementwise,
        Gather,
        Heads,
        ListChoices,
        MeanRows,
        Merge,
        Mix,
        ReadCache,
        Reshape,
        RoundF16,
        RoundInt8,
        Route,
        Shortlist,
        Stream,
        SumParts,
    ]
    .into_iter()
    .chain(varied)
    .chain(
        [(4096, 72), (4096, 96), (4096, 192), (4096, 384), (1, 384)]
            .map(|(queries, head)| attend_kernel(queries, head).0),
    )
    .collect()
}

fn validated(kernel: Kernel, dialect: Dialect, optional: Capabilities) -> (Module, ModuleInfo) {
    let source = kernel.source(dialect);
    let module =
        naga::front::wgsl::parse_str(&source).unwrap_or_else(|e| panic!("{}", e.emit_to_string(&source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::IMMEDIATES | optional)
        .validate(&module)
        .unwrap_or_else(|e| panic!("{}", e.emit_to_string(&source)));

    let shared =
        module.global_variables.iter().filter(|(_, global)| global.space == naga::AddressSpace::WorkGroup);
    let bytes: u32 = shared.map(|(_, global)| module.types[global.ty].inner.size(module.to_ctx())).sum();
    assert!(bytes <= 16 << 10, "{kernel:?} takes {bytes} bytes");
    (module, info)
}

/// Real cards have matrices of 16, which no software adapter runs. The SPIR-V is left in
/// `BEZEL_TEST_SPIRV`, if that names a folder, for `spirv-val`.
#[test]
fn cooperative_matrices_translate_at_both_sizes() {
    let format = Format::Codes { scheme: BlockType::Q4K.scheme(), half_factors: true };
    let needed = Capabilities::SUBGROUP | Capabilities::SHADER_FLOAT16 | Capabilities::COOPERATIVE_MATRIX;
    for (size, threads, rows) in [(16, 128, 64), (16, 256, 32), (16, 128, 16), (8, 128, 64)] {
        let dialect = Dialect {
            arithmetic: Matrices,
            matrices: Some(MatrixShape { size, threads }),
            subgroups: true,
            half_tiles: true,
            half_cache: true,
            is_checked: false,
        };
        let (module, info) = validated(Kernel::Tiled { arithmetic: Matrices, format, rows }, dialect, needed);
        let options = spv::Options { lang_version: (1, 6), ..Default::default() };
        let words = spv::write_vec(&module, &info, &options, None).unwrap();
        if let Some(folder) = std::env::var_os("BEZEL_TEST_SPIRV") {
            let path = Path::new(&folder).join(format!("matrices-{size}-{threads}-{rows}.spv"));
            std::fs::write(path, bytemuck::cast_slice(&words)).unwrap();
        }
        if size == 8 {
            let options = msl::Options { lang_version: (2, 3), ..Default::default() };
            let (metal, _) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
            assert!(metal.contains("simdgroup_multiply_accumulate"));
        }
    }
}

#[test]
fn every_kernel_translates() {
    let ways = [(true, true), (true, false), (false, true), (false, false)];
    for (kernel, (is_plain, half_cache)) in
        kernels().into_iter().flat_map(|kernel| ways.map(|way| (kernel, way)))
    {
        let dialect = Dialect {
            arithmetic: Floats,
            matrices: None,
            subgroups: !is_plain,
            half_tiles: !is_plain,
            half_cache,
            is_checked: is_plain,
        };
        let optional = if is_plain {
            Capabilities::empty()
        } else {
            Capabilities::SUBGROUP | Capabilities::SHADER_FLOAT16
        };
        let (module, info) = validated(kernel, dialect, optional);

        let options = msl::Options { lang_version: (2, 3), ..Default::default() };
        let (metal, _) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        assert!(metal.contains("kernel void main_("), "{kernel:?}");

        let options = hlsl::Options {
            shader_model: if is_plain { hlsl::ShaderModel::V5_1 } else { hlsl::ShaderModel::V6_2 },
            immediates_target: Some(hlsl::BindTarget { space: 1, ..Default::default() }),
            ..Default::default()
        };
        let mut directx = String::new();
        hlsl::Writer::new(&mut directx, &options, &Default::default()).write(&module, &info, None).unwrap();
        assert!(directx.contains("[numthreads("), "{kernel:?}");
    }
}
