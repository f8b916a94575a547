//! Runs the VNNI kernels on a processor without VNNI, which qemu cannot. Their one instruction that is
//! not AVX2 traps, and a signal handler carries it out.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::{mem, ptr, slice};

use bezel_backend::suite::{Operands, Storage};
use bezel_backend::{Backend, Precision};
use proptest::prelude::*;

use super::int8::{extreme_samples, samples};
use super::{bits, seeded};
use crate::Cpu;
use crate::simd::Isa;
use crate::simd::avx2::Avx2;
use crate::simd::dot::check;
use crate::simd::dot::x86::Vnni;

/// Places in the XSAVE area: of the registers' low and high halves, and of the flags that they are in use.
const LOW_HALVES: usize = 160;
const HIGH_HALVES: usize = 576;
const IN_USE: usize = 512;

fn vnni_sets() -> Vec<Isa> {
    let Some(simd) = Avx2::detect() else { return Vec::new() };
    // SAFETY: the action is whole, and its handler touches only the interrupted thread's registers.
    // With it in place, the instruction runs on every processor.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        (action.sa_sigaction, action.sa_flags) =
            (on_illegal_instruction as *const () as usize, libc::SA_SIGINFO);
        assert_eq!(libc::sigaction(libc::SIGILL, &action, ptr::null_mut()), 0);
        vec![Isa::AvxVnni(Vnni::assume(simd))]
    }
}

extern "C" fn on_illegal_instruction(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: Linux passes the thread's context, whose saved vectors are an XSAVE area where there is AVX.
    let (next, code, vectors) = unsafe {
        let machine = &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext;
        let next = &mut machine.gregs[libc::REG_RIP as usize];
        let code = *(*next as *const [u8; 6]);
        (next, code, slice::from_raw_parts_mut(machine.fpregs.cast::<u8>(), HIGH_HALVES + 16 * 16))
    };
    let (length, [sums, unsigned, signed]) = decode(code).expect("the illegal instruction is vpdpbusd");
    for half in [LOW_HALVES, HIGH_HALVES] {
        for lane in 0..4 {
            let bytes =
                |register: usize| half + 16 * register + 4 * lane..half + 16 * register + 4 * lane + 4;
            let factors = vectors[bytes(unsigned)].iter().zip(&vectors[bytes(signed)]);
            let product: i32 = factors.map(|(&a, &b)| i32::from(a) * i32::from(b.cast_signed())).sum();
            let sum = &mut vectors[bytes(sums)];
            sum.copy_from_slice(
                &bytemuck::pod_read_unaligned::<i32>(sum).wrapping_add(product).to_ne_bytes(),
            );
        }
    }
    vectors[IN_USE] |= 0b110;
    *next += length;
}

/// The length and the registers of a `vpdpbusd` on three of the first sixteen 256-bit registers.
fn decode(code: [u8; 6]) -> Option<(i64, [usize; 3])> {
    let (length, first, second, operands) = match code {
        [0xc4, first, second, 0x50, operands, _] | [0x62, first, second, 0x28, 0x50, operands] => {
            (if code[0] == 0xc4 { 5 } else { 6 }, first, second, operands)
        }
        _ => return None,
    };
    let registers =
        [(!first >> 4 & 8) | (operands >> 3 & 7), !second >> 3 & 15, (!first >> 2 & 8) | (operands & 7)];
    (first & 0x0f == 2 && second & 0x87 == 5 && operands >> 6 == 3)
        .then(|| (length, registers.map(usize::from)))
}

#[test]
fn extreme_products_are_exact() {
    for isa in vnni_sets() {
        assert!(check::passes(isa), "{}", isa.name());
        extreme_samples().for_each(|sample| assert!(sample.is_exact(isa), "{}: {sample:?}", isa.name()));
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn products_are_exact(sample in samples()) {
        vnni_sets().into_iter().for_each(|isa| assert!(sample.is_exact(isa), "{}", isa.name()));
    }
}

/// So whatever holds of AVX2's results holds of these.
#[test]
fn every_format_gives_the_bits_of_avx2() {
    let mut make = Operands::new(5);
    for storage in Storage::all() {
        let stored = [make.weights(storage, 35, 256)];
        for rows in [1, 7] {
            let x = make.values(rows * 256, 3.0);
            let product = |isa| {
                let cpu = Cpu::with_isa(isa, Precision::Fast, 2);
                bits(&cpu, &cpu.matmul(&cpu.upload(&x, 256), &cpu.load_weight(&stored).unwrap()))
            };
            for isa in vnni_sets() {
                let avx2 = Isa::Avx2(isa.native().unwrap());
                assert!(product(isa) == product(avx2), "{storage:?}, {rows} rows, {}", isa.name());
            }
        }
    }
}
