//! Which adapters are tried. They are the test's one adapter under other names.

use std::time::Duration;

use super::*;
use crate::device::speed::Microbenchmark;

fn adapter(name: &str, api: &'static str, kind: AdapterKind) -> Adapter {
    let mut adapter = ADAPTER.clone();
    (adapter.name, adapter.api, adapter.kind) = (name.into(), api, kind);
    adapter.card = Some((0, name.len() as u32));
    adapter
}

fn card() -> Adapter {
    adapter("GeForce RTX 4060", "Vulkan", AdapterKind::Discrete)
}

fn integrated() -> Adapter {
    adapter("Iris Xe", "Vulkan", AdapterKind::Integrated)
}

fn names(adapters: &[Adapter]) -> Vec<String> {
    adapters.iter().map(name_of).collect()
}

#[test]
fn an_adapter_is_chosen_by_part_of_its_name() {
    let found = |wanted| named(vec![card(), integrated()], Some(wanted)).map(|found| names(&found));
    assert_eq!(found("").unwrap(), ["GeForce RTX 4060, Vulkan", "Iris Xe, Vulkan"]);
    assert_eq!(found("iris").unwrap(), ["Iris Xe, Vulkan"]);
    assert_eq!(
        found("Radeon").unwrap_err().to_string(),
        r#"no adapter is named "Radeon"; this machine has "GeForce RTX 4060, Vulkan" and "Iris Xe, Vulkan""#
    );
}

#[test]
fn a_card_with_two_apis_is_one_device_unless_the_second_is_named() {
    let listed =
        || vec![card(), adapter("GeForce RTX 4060", "DirectX 12", AdapterKind::Discrete), integrated()];
    assert_eq!(names(&named(listed(), None).unwrap()), ["GeForce RTX 4060, Vulkan", "Iris Xe, Vulkan"]);
    assert_eq!(names(&named(listed(), Some("4060, DirectX 12")).unwrap()), ["GeForce RTX 4060, DirectX 12"]);
}

#[test]
fn the_budget_is_what_other_programs_leave() {
    let budget = |free_bytes| {
        let mut card = card();
        (card.memory_bytes, card.free_bytes) = (Some(12_000_000_000), free_bytes);
        memory_budget(&card, Options::default()).unwrap()
    };
    assert_eq!([Some(7_000_000_000), Some(1), None].map(budget), [6_400_000_000, 0, 10_800_000_000]);
}

#[test]
fn an_integrated_gpu_is_timed_once_for_each_driver() {
    let cache_dir = tempfile::tempdir().unwrap();
    let load = LoadOptions { cache_dir: Some(cache_dir.path().into()), ..LoadOptions::default() };
    let timings = Cell::new(0);
    let choose = |load: &LoadOptions, driver: &str, ratio| {
        let mut integrated = integrated();
        integrated.driver = driver.into();
        Choice::among(vec![card(), integrated], load, |_| {
            timings.update(|count| count + 1);
            Ok(ratio)
        })
    };
    let slow = choose(&load, "old", 0.6);
    assert_eq!(names(&slow.adapters), ["GeForce RTX 4060, Vulkan"]);
    assert!(slow.passed_over.unwrap().contains("faster than Iris Xe") && slow.notices.is_empty());
    assert_eq!((choose(&load, "old", 2.0).adapters.len(), timings.get()), (1, 1));
    assert_eq!((choose(&load, "new", 2.0).adapters.len(), timings.get()), (2, 2));
    let insisting = LoadOptions { gpu_layers: Some(3), ..load };
    assert_eq!((choose(&insisting, "old", 0.6).adapters.len(), timings.get()), (2, 2));
}

#[test]
fn the_trial_runs_on_both_sides() {
    let load = LoadOptions { threads: Some(1), ..LoadOptions::default() };
    let ratio =
        choice::speed_ratio(&ADAPTER, &load, Options::default(), &Microbenchmark::new(256, 2)).unwrap();
    assert!(ratio > 0.0 && ratio.is_finite());
}

#[test]
fn a_driver_that_crashed_is_passed_over_until_it_has_worked_by_name() {
    let cache_dir = tempfile::tempdir().unwrap();
    let load = LoadOptions { cache_dir: Some(cache_dir.path().into()), ..LoadOptions::default() };
    let mut as_card = ADAPTER.clone();
    as_card.kind = AdapterKind::Discrete;
    let choose = || Choice::among(vec![as_card.clone()], &load, |_| unreachable!("a card is not timed"));
    let hardware = crate::Hardware::new(cache_dir.path());
    opening_marker(Some(cache_dir.path()), &as_card).crash(Duration::ZERO);

    let after_crash = choose();
    assert!(after_crash.adapters.is_empty() && hardware.has_crashed(&name_of(&as_card)));
    assert!(matches!(&after_crash.notices[..], [notice] if notice.contains("closed unexpectedly")));
    Rig::loading("toy", &load, Options::default());
    assert!(choose().adapters.len() == 1 && !hardware.has_crashed(&name_of(&as_card)));

    listing_marker(Some(cache_dir.path())).crash(Duration::ZERO);
    assert!(hardware.devices().iter().all(|device| device.backend != BackendChoice::Wgpu));
}
