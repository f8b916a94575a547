//! The tiny checkpoints stand in for large ones, on a device that packs their weights 4,000 times as large.

use proptest::prelude::*;

use super::*;
use crate::Quantize;
use crate::device::cpu;
use crate::testing::{checkpoint, seeded};

const GB: u64 = 1_000_000_000;

fn card(memory: u64) -> Candidate {
    Candidate {
        memory: Some(memory),
        host: Some(Host { memory: Some(24 * GB), is_shared: false }),
        packed_bits: |scheme| 4000.0 * bezel_wgpu::packed_bits(scheme),
        ..cpu::find(Some(1))
    }
}

fn plan(model: &str, options: &LoadOptions, device: &Candidate) -> Plan {
    let options = LoadOptions { quantize: Quantize::Bits8, ..options.clone() };
    Plan::new(&ModelSpec::new(checkpoint(model)).unwrap(), &options, device, 0)
}

/// What a card of each size is given, from the largest down, each said once.
fn ladder(model: &str) -> Vec<String> {
    let sizes = (1..=48).rev().map(|quarters| card(quarters * GB / 4));
    let mut said: Vec<_> =
        sizes.map(|card| plan(model, &LoadOptions::default(), &card).placement.to_string()).collect();
    said.dedup();
    said
}

#[test]
fn experts_leave_the_gpu_first_and_then_layers() {
    let ladder = ladder("moe");
    let place = |words: &str| ladder.iter().position(|said| said.contains(words));
    let order = [
        "all on the GPU",
        "the experts of",
        "the experts on the CPU",
        "without their experts",
        "all on the CPU",
    ];
    let places = order.map(place);
    assert!(places[0].is_some() && places.is_sorted(), "{ladder:#?}");
    assert!(self::ladder("unified").contains(&"3 of 6 layers on the GPU and the rest on the CPU".into()));
}

#[test]
fn the_gpu_takes_the_last_layers_that_write_keys_first() {
    let on_gpu = |count| {
        let options = LoadOptions { gpu_layers: Some(count), ..LoadOptions::default() };
        let placement = plan("edge", &options, &card(100 * GB)).placement;
        (0..7).filter(|&layer| placement.side_of(ModelPart::Layer(layer)) == Side::Gpu).collect::<Vec<_>>()
    };
    assert_eq!([0, 2, 6].map(on_gpu), [vec![], vec![3, 4], vec![0, 1, 2, 3, 4, 5]]);
}

#[test]
fn memory_that_is_shared_is_not_counted_twice() {
    let with_host = |is_shared| {
        let device = Candidate { host: Some(Host { memory: Some(6 * GB), is_shared }), ..card(5 * GB) };
        plan("unified", &LoadOptions::default(), &device)
    };
    assert!(with_host(false).placement.is_split() && with_host(false).shortage.is_none());
    assert!(with_host(true).shortage.unwrap().contains("5.0 GB can be had"));
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn the_gpus_share_fits_with_its_context(
        model in prop::sample::select(vec!["edge", "unified", "moe"]),
        memory in 0..12 * GB,
        context in prop::option::of(1..131_072usize),
        cpu_experts: bool,
    ) {
        let (options, device) = (LoadOptions { context, cpu_experts, ..LoadOptions::default() }, card(memory));
        let Plan { placement, context, shortage, .. } = plan(model, &options, &device);
        let spec = ModelSpec::new(checkpoint(model)).unwrap();
        let whole = Footprint::choose(&spec, Quantize::Bits8, None, device.packed_bits);
        prop_assert_eq!(shortage.is_some(), placement.gpu_layers == 0);
        prop_assert!(shortage.is_some() || whole.on(Side::Gpu, &placement).bytes(context) <= memory);
        prop_assert!(!cpu_experts || placement.gpu_expert_layers == 0);
    }
}
