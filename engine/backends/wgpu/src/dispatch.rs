//! One run of a kernel: its buffers and its immediates.

use bezel_backend::Activation;

use crate::gpu::Buffer;
use crate::kernel::Kernel;

/// What every device allows.
pub(crate) const MAX_BINDINGS: usize = 8;
pub(crate) const MAX_IMMEDIATES: usize = 32;
pub(crate) const MAX_WORKGROUPS: usize = 65_535;

/// `NONE` in `common.wgsl`.
pub(crate) const NONE: u32 = u32::MAX;

/// Where an operand lies, in 32-bit values unless its kernel says otherwise.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub buffer: &'a Buffer,
    pub start: usize,
    pub stride: usize,
}

impl<'a> Place<'a> {
    /// Rows from the start of `buffer`.
    pub fn rows(buffer: &'a Buffer, stride: usize) -> Self {
        Self { buffer, start: 0, stride }
    }

    /// The same rows from column `col` on.
    pub fn skip(self, col: usize) -> Self {
        Self { start: self.start + col, ..self }
    }
}

pub(crate) struct Binding<'a> {
    /// `None` for an absent operand, and for the table.
    pub buffer: Option<&'a Buffer>,
    pub is_written: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Immediates {
    words: [u32; MAX_IMMEDIATES],
    len: usize,
}

impl Immediates {
    /// Padded as WGSL pads a structure that has a `vec2`.
    pub fn words(&self) -> &[u32] {
        &self.words[..self.len.next_multiple_of(2)]
    }
}

/// Built in the order of the kernel's `Params`.
#[must_use]
pub(crate) struct Dispatch<'a> {
    pub kernel: Kernel,
    pub bindings: Vec<Binding<'a>>,
    pub immediates: Immediates,
    /// Integers from the host that are too many to be immediates.
    pub table: &'a [u32],
    table_start_at: Option<usize>,
    /// In multiplications, where there are enough to matter.
    pub work: usize,
    /// For [`crate::Counters`].
    pub weight_bytes: usize,
}

impl<'a> Dispatch<'a> {
    pub fn new(kernel: Kernel) -> Self {
        let (bindings, immediates) = (Vec::with_capacity(MAX_BINDINGS), Immediates::default());
        Self { kernel, bindings, immediates, table: &[], table_start_at: None, work: 0, weight_bytes: 0 }
    }

    pub fn input(self, place: impl Into<Option<Place<'a>>>) -> Self {
        self.bind(place.into(), false)
    }

    /// At most one output is absent.
    pub fn output(self, place: impl Into<Option<Place<'a>>>) -> Self {
        self.bind(place.into(), true)
    }

    /// An input with rows of `stride` words, which travels with its batch.
    pub fn table(mut self, table: &'a [u32], stride: usize) -> Self {
        self.bindings.push(Binding { buffer: None, is_written: false });
        Self { table, table_start_at: Some(self.immediates.len), ..self }.sizes([0, stride])
    }

    pub fn sizes<const N: usize>(self, sizes: [usize; N]) -> Self {
        sizes.into_iter().fold(self, |dispatch, size| dispatch.word(size as u32))
    }

    pub fn floats<const N: usize>(self, floats: [f32; N]) -> Self {
        floats.into_iter().fold(self, |dispatch, float| dispatch.word(float.to_bits()))
    }

    pub fn flag(self, flag: bool) -> Self {
        self.word(flag.into())
    }

    pub fn activation(self, activation: Option<Activation>) -> Self {
        self.word(match activation {
            Some(Activation::Gelu) => 0,
            Some(Activation::Silu) => 1,
            Some(Activation::Relu) => 2,
            Some(Activation::Sigmoid) => 3,
            None => NONE,
        })
    }

    pub fn work(self, work: usize) -> Self {
        Self { work, ..self }
    }

    pub fn weight_bytes(self, weight_bytes: usize) -> Self {
        Self { weight_bytes, ..self }
    }

    pub fn immediates(&self) -> &[u32] {
        self.immediates.words()
    }

    /// Tells the kernel where its table starts among those of the batch.
    pub fn place_table(&mut self, start: usize) {
        if let Some(at) = self.table_start_at {
            self.immediates.words[at] = start as u32;
        }
    }

    fn bind(mut self, place: Option<Place<'a>>, is_written: bool) -> Self {
        self.bindings.push(Binding { buffer: place.map(|place| place.buffer), is_written });
        match place {
            Some(Place { start, stride, .. }) => self.sizes([start, stride]),
            None => self.word(NONE).word(0),
        }
    }

    fn word(mut self, word: u32) -> Self {
        self.immediates.words[self.immediates.len] = word;
        self.immediates.len += 1;
        self
    }
}
