use crate::Cpu;
use crate::simd::Isa;

bezel_backend::operation_suite!(best, |precision| Cpu::new(precision, Some(2)));
bezel_backend::operation_suite!(portable, |precision| Cpu::with_isa(Isa::PORTABLE, precision, 1));
