//! Every kernel translates for Metal and DirectX, and fits the smallest device's workgroup memory.

use bezel_backend::{FloatType, Levels, Scheme};
use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::kernel::{Dialect, Kernel};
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
        Attend { head_dim: 72, teams: 8 },
        Attend { head_dim: 512, teams: 1 },
        LocalAttention { reach: 12 },
        Norm { threads: 256 },
        Tiled { format },
        Tiled { format: other(5, Levels::Affine) },
        Vector {
            format: other(4, Levels::Codebook(bezel_backend::Codebook::Iq4)),
            up: None,
            rows: 1,
            threads: 256,
        },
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
        Route,
    ]
    .into_iter()
    .chain(varied)
    .collect()
}

#[test]
fn every_kernel_translates() {
    let ways = [(true, true), (true, false), (false, true), (false, false)];
    for (kernel, (is_plain, half_cache)) in
        kernels().into_iter().flat_map(|kernel| ways.map(|way| (kernel, way)))
    {
        let dialect =
            Dialect { subgroups: !is_plain, half_tiles: !is_plain, half_cache, is_checked: is_plain };
        let source = kernel.source(dialect);
        let module =
            naga::front::wgsl::parse_str(&source).unwrap_or_else(|e| panic!("{}", e.emit_to_string(&source)));
        let optional = if is_plain {
            Capabilities::empty()
        } else {
            Capabilities::SUBGROUP | Capabilities::SHADER_FLOAT16
        };
        let info = Validator::new(ValidationFlags::all(), Capabilities::IMMEDIATES | optional)
            .validate(&module)
            .unwrap();

        let shared = module
            .global_variables
            .iter()
            .filter(|(_, global)| global.space == naga::AddressSpace::WorkGroup);
        let bytes: u32 = shared.map(|(_, global)| module.types[global.ty].inner.size(module.to_ctx())).sum();
        assert!(bytes <= 16 << 10, "{kernel:?} takes {bytes} bytes");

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
