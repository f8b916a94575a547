//! The x86 instruction sets give the same bits, whatever the width of their vectors.

use bezel_backend::suite::{Operands, Storage};
use bezel_backend::{Backend, CacheShape, CacheWrite, FloatType, Precision, Queries};

use super::bits;
use crate::Cpu;
use crate::simd::Isa;

fn assert_all_agree(work: impl Fn(&Cpu, &mut Operands) -> Vec<Vec<u32>>) {
    let sets = Isa::detect().filter(|isa| isa.native().is_some());
    let results: Vec<_> =
        sets.map(|isa| work(&Cpu::with_isa(isa, Precision::Fast, 2), &mut Operands::new(5))).collect();
    assert!(results.windows(2).all(|pair| pair[0] == pair[1]));
}

#[test]
fn products_agree() {
    assert_all_agree(|cpu, make| {
        let mut results = Vec::new();
        // Only AVX-512 has products of bf16.
        for storage in
            Storage::all().into_iter().filter(|storage| !matches!(storage, Storage::Float(FloatType::Bf16)))
        {
            let weight = cpu.load_weight(&[make.weights(storage, 70, 1280)]).unwrap();
            results.extend(
                [1, 13].map(|rows| bits(cpu, &cpu.matmul(&make.matrix(cpu, rows, 1280, 1.0), &weight))),
            );
        }
        results
    });
}

#[test]
fn attention_agrees_and_an_encoders_is_near_the_exact_one() {
    let attend = |cpu: &Cpu, make: &mut Operands| {
        let mut cache = cpu.new_cache(CacheShape { heads: 2, head_dim: 72, capacity: 700 }).unwrap();
        let [keys, values, q] = [700, 700, 31].map(|rows| make.matrix(cpu, rows, 144, 1.5));
        cpu.write_cache(&keys, &values, &mut [CacheWrite { cache: &mut cache, positions: 0..700 }]);
        let keys = &vec![0..700; 31];
        [cpu.attend(&q, &[Queries { cache: &cache, keys }], 1.0), cpu.attend_to_all(&q, &cache, 700, 1.0)]
    };
    assert_all_agree(|cpu, make| attend(cpu, make).iter().map(|x| bits(cpu, x)).collect());
    let [exact, fast] = [Precision::Exact, Precision::Fast].map(|precision| {
        let cpu = Cpu::new(precision, Some(1));
        cpu.read(&attend(&cpu, &mut Operands::new(5))[1]).unwrap()
    });
    let worst = exact.iter().zip(fast).map(|(exact, fast)| (exact - fast).abs()).fold(0.0, f32::max);
    assert!(worst < 0.01, "{worst}");
}

#[test]
fn an_encoders_largest_sums_do_not_overflow_and_a_nan_stays() {
    for isa in Isa::detect() {
        let cpu = Cpu::with_isa(isa, Precision::Fast, 1);
        let mut cache = cpu.new_cache(CacheShape { heads: 1, head_dim: 128, capacity: 128 }).unwrap();
        let same = cpu.upload(&[-3.0; 128 * 128], 128);
        cpu.write_cache(&same, &same, &mut [CacheWrite { cache: &mut cache, positions: 0..128 }]);
        let q = cpu.upload(&[[-3.0; 128], [f32::NAN; 128]].concat(), 128);
        let out = cpu.read(&cpu.attend_to_all(&q, &cache, 128, 1.0)).unwrap();
        assert!((out[0] + 3.0).abs() < 1e-4 && out[128].is_nan(), "{}: {}, {}", isa.name(), out[0], out[128]);
    }
}
