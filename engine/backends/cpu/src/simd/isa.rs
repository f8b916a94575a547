//! The choice of an instruction set at run time.

#[cfg(target_arch = "x86_64")]
use super::avx2::Avx2;
#[cfg(target_arch = "x86_64")]
use super::avx512::Avx512;
#[cfg(target_arch = "aarch64")]
use super::dot::arm::{Dotprod, I8mm};
use super::dot::check;
#[cfg(target_arch = "x86_64")]
use super::dot::x86::AvxVnni;

/// An instruction set that this processor runs.
#[derive(Debug, Clone, Copy)]
pub enum Isa {
    #[cfg(target_arch = "x86_64")]
    AvxVnni(AvxVnni),
    #[cfg(target_arch = "x86_64")]
    Avx512Vnni(Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "aarch64")]
    I8mm(I8mm),
    #[cfg(target_arch = "aarch64")]
    Dotprod(Dotprod),
    Portable,
}

impl Isa {
    /// All that the processor claims, the fastest first.
    pub fn detect() -> impl Iterator<Item = Self> {
        let found = [
            #[cfg(target_arch = "x86_64")]
            Avx512::detect().map(Self::Avx512Vnni),
            #[cfg(target_arch = "x86_64")]
            AvxVnni::detect().map(Self::AvxVnni),
            #[cfg(target_arch = "x86_64")]
            Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "aarch64")]
            I8mm::detect().map(Self::I8mm),
            #[cfg(target_arch = "aarch64")]
            Dotprod::detect().map(Self::Dotprod),
            Some(Self::Portable),
        ];
        found.into_iter().flatten()
    }

    /// The fastest that also gets a sample of products right.
    pub fn best() -> Self {
        Self::detect().find(|&isa| check::passes(isa)).unwrap_or(Self::Portable)
    }

    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::AvxVnni(_) => "AVX-VNNI",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Vnni(_) => "AVX-512 VNNI",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "AVX2",
            #[cfg(target_arch = "aarch64")]
            Self::I8mm(_) => "NEON i8mm",
            #[cfg(target_arch = "aarch64")]
            Self::Dotprod(_) => "NEON dotprod",
            Self::Portable => "portable",
        }
    }

    /// Its vectors, unless they are the portable ones. Sets that differ only in their int8 products
    /// share one copy of all other kernels.
    #[inline]
    pub fn native(self) -> Option<Native> {
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        use super::dot::Dot;
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::AvxVnni(dot) => Some(dot.simd()),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Vnni(wide) => Some(super::lines::Lines::simd(wide)),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(dot) => Some(dot.simd()),
            #[cfg(target_arch = "aarch64")]
            Self::I8mm(dot) => Some(dot.simd()),
            #[cfg(target_arch = "aarch64")]
            Self::Dotprod(dot) => Some(dot.simd()),
            Self::Portable => None,
        }
    }
}

#[cfg(target_arch = "x86_64")]
type Native = Avx2;
#[cfg(target_arch = "aarch64")]
type Native = super::neon::Neon;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
type Native = super::portable::Portable;

/// Evaluates `$kernel` with `$simd` bound to the `Simd` of an [`Isa`], and compiled for it.
macro_rules! with_simd {
    ($isa:expr, |$simd:pat_param| $kernel:expr) => {
        match $isa.native() {
            Some(simd) => with_simd!(@enable simd, $simd, $kernel),
            None => with_simd!(@enable $crate::simd::portable::Portable, $simd, $kernel),
        }
    };
    (@enable $proof:expr, $simd:pat_param, $kernel:expr) => {{
        let $simd = $proof;
        $crate::simd::Simd::enable($proof, #[inline(always)] || $kernel)
    }};
}
pub(crate) use with_simd;

/// Evaluates `$kernel` with `$dot` bound to the `Dot` of an [`Isa`], and compiled for it.
macro_rules! with_dot {
    ($isa:expr, |$dot:ident| $kernel:expr) => {
        match $isa {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Isa::AvxVnni(dot) => with_dot!(@enable dot, $dot, $kernel),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Isa::Avx512Vnni(wide) => with_dot!(@enable $crate::simd::dot::x86::Vnni::of(wide), $dot, $kernel),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Isa::Avx2(dot) => with_dot!(@enable dot, $dot, $kernel),
            #[cfg(target_arch = "aarch64")]
            $crate::simd::Isa::I8mm(dot) => with_dot!(@enable dot, $dot, $kernel),
            #[cfg(target_arch = "aarch64")]
            $crate::simd::Isa::Dotprod(dot) => with_dot!(@enable dot, $dot, $kernel),
            $crate::simd::Isa::Portable => with_dot!(@enable $crate::simd::portable::Portable, $dot, $kernel),
        }
    };
    (@enable $proof:expr, $dot:ident, $kernel:expr) => {{
        let $dot = $proof;
        $crate::simd::dot::Dot::run($dot, #[inline(always)] || $kernel)
    }};
}
pub(crate) use with_dot;
