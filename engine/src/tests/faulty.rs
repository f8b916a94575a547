//! The CPU backend, with a fault at a chosen moment.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::Receiver;

use bezel_backend::{
    Backend, BackendError, CacheShape, CacheWrite, ExpertWeights, LocalAttention, Norm, Queries, Shaped,
    Unary, Weights,
};
use bezel_cpu::Cpu;
use parking_lot::Mutex;

use crate::checkpoint::Checkpoint;
use crate::device::{Candidate, self_test};
use crate::models::ModelSpec;
use crate::testing::{checkpoint, on_cpu};
use crate::{BackendChoice, Cancel, Device, Engine, Error, LoadOptions, Quantize};

#[derive(Clone)]
pub(super) enum Fault {
    None,
    /// At that product, counted from 1.
    Cancels {
        product: usize,
        cancel: Cancel,
    },
    /// Just before that product.
    #[cfg(unix)]
    Truncates {
        product: usize,
        file: std::path::PathBuf,
    },
    /// Every product waits until the other end is dropped.
    Waits(Arc<Mutex<Receiver<()>>>),
    /// From that product on, however often it is opened.
    LostAt {
        product: usize,
    },
    PanicsAt {
        product: usize,
    },
    /// Every product is not a number.
    Overflows,
    NoMemoryForWeights,
    Holds {
        bytes: u64,
    },
    /// Products of this many rows are a tenth too large.
    Miscalculates {
        rows: usize,
    },
}

/// An engine with one device for each fault, in order, and the count of all their products.
pub(super) fn engine<const N: usize>(
    name: &str,
    faults: [Fault; N],
) -> (Engine, impl Fn() -> usize + use<N>) {
    let (engine, products) = try_engine(checkpoint(name), faults);
    (engine.unwrap(), products)
}

pub(super) fn try_engine<const N: usize>(
    checkpoint: Checkpoint,
    faults: [Fault; N],
) -> (Result<Engine, Error>, impl Fn() -> usize + use<N>) {
    let products = Arc::new(AtomicUsize::new(0));
    let count = products.clone();
    let find = move |_: &LoadOptions, _: &dyn Fn(String)| {
        Ok(faults
            .into_iter()
            .zip(1..)
            .map(|(fault, number)| candidate(number, fault, products.clone()))
            .collect())
    };
    let spec = ModelSpec::new(checkpoint).unwrap();
    let engine = Engine::start(spec, &on_cpu(Quantize::Auto), find, &Cancel::new(), |_| {});
    (engine, move || count.load(Ordering::Relaxed))
}

fn candidate(number: usize, fault: Fault, products: Arc<AtomicUsize>) -> Candidate {
    Candidate {
        device: Device {
            backend: BackendChoice::Cpu,
            name: format!("Device {number}"),
            reason: String::new(),
        },
        memory: if let Fault::Holds { bytes } = fault { Some(bytes) } else { None },
        host: None,
        packed_bits: bezel_cpu::packed_bits,
        is_software: false,
        open: Box::new(move |loading| {
            let cpu = Cpu::new(loading.precision(), Some(1));
            let faulty = Faulty { cpu, fault: fault.clone(), products: products.clone() };
            if let Fault::Miscalculates { .. } = fault {
                self_test::run(&faulty, loading)?;
            }
            loading.load_on(faulty)
        }),
    }
}

struct Faulty {
    cpu: Cpu,
    fault: Fault,
    products: Arc<AtomicUsize>,
}

type Matrix = <Cpu as Backend>::Matrix;

macro_rules! unchanged {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        $(fn $name(&self, $($argument: $type),*) -> $result { self.cpu.$name($($argument),*) })*
    };
}

impl Backend for Faulty {
    type Matrix = Matrix;
    type Weight = <Cpu as Backend>::Weight;
    type Experts = <Cpu as Backend>::Experts;
    type Rotation = <Cpu as Backend>::Rotation;
    type Cache = <Cpu as Backend>::Cache;

    fn load_weight(&self, parts: &[Weights]) -> Result<Self::Weight, BackendError> {
        match self.fault {
            Fault::NoMemoryForWeights => Err(BackendError::OutOfMemory("no room for a weight".into())),
            _ => self.cpu.load_weight(parts),
        }
    }

    fn matmul(&self, x: &Matrix, weight: &Self::Weight) -> Matrix {
        let number = self.products.fetch_add(1, Ordering::Relaxed) + 1;
        #[cfg(unix)]
        if let Fault::Truncates { product, file } = &self.fault
            && *product == number
        {
            std::fs::write(file, "").unwrap();
        }
        let result = self.cpu.matmul(x, weight);
        match &self.fault {
            Fault::Cancels { product, cancel } if *product == number => cancel.cancel(),
            Fault::Waits(held) => drop(held.lock().recv()),
            Fault::PanicsAt { product } if *product == number => panic!("a bug"),
            Fault::Overflows => return self.cpu.map(&result, Unary::Scale(f32::NAN)),
            Fault::Miscalculates { rows } if *rows == bezel_backend::Shaped::rows(x) => {
                return self.cpu.map(&result, Unary::Scale(1.1));
            }
            _ => {}
        }
        result
    }

    fn wait(&self, _: &Matrix) -> Result<(), BackendError> {
        match self.fault {
            Fault::LostAt { product } if self.products.load(Ordering::Relaxed) >= product => {
                Err(BackendError::Failed("it was lost".into()))
            }
            _ => Ok(()),
        }
    }

    fn read(&self, x: &Matrix) -> Result<Vec<f32>, BackendError> {
        self.wait(x).and_then(|()| self.cpu.read(x))
    }

    fn norm(&self, x: &Matrix, Norm { kind, width, eps, weight }: &Norm<Self>) -> Matrix {
        let weight = weight.as_ref().map(|weight| self.cpu.gather_rows(weight, &[Some(0)]));
        self.cpu.norm(x, &Norm { kind: *kind, width: *width, eps: *eps, weight })
    }

    fn write_cache(&self, keys: &Matrix, values: &Matrix, writes: &mut [CacheWrite<Self>]) {
        let writes = writes
            .iter_mut()
            .map(|write| CacheWrite { cache: write.cache, positions: write.positions.clone() });
        self.cpu.write_cache(keys, values, &mut writes.collect::<Vec<_>>());
    }

    fn attend(&self, q: &Matrix, sequences: &[Queries<Self>], scale: f32) -> Matrix {
        let sequences = sequences.iter().map(|&Queries { cache, keys }| Queries { cache, keys });
        self.cpu.attend(q, &sequences.collect::<Vec<_>>(), scale)
    }

    fn attend_to_all(&self, q: &Matrix, cache: &Self::Cache, positions: usize, scale: f32) -> Matrix {
        self.cpu.attend_to_all(q, cache, positions, scale)
    }

    fn local_attention(&self, qkv: [&Matrix; 3], form: &LocalAttention<Self>) -> Matrix {
        let relative_keys = self.cpu.columns(&form.relative_keys, 0..qkv[0].cols());
        self.cpu
            .local_attention(qkv, &LocalAttention { head_dim: form.head_dim, relative_keys, cap: form.cap })
    }

    unchanged! {
        fn load_experts(experts: &ExpertWeights) -> Result<Self::Experts, BackendError>;
        fn upload(values: &[f32], cols: usize) -> Matrix;
        fn columns(x: &Matrix, columns: Range<usize>) -> Matrix;
        fn gather_rows(x: &Matrix, rows: &[Option<u32>]) -> Matrix;
        fn reshape(x: Matrix, cols: usize) -> Matrix;
        fn mean_rows(x: &Matrix, run: usize) -> Matrix;
        fn add(x: &Matrix, y: &Matrix) -> Matrix;
        fn mul(x: &Matrix, y: &Matrix) -> Matrix;
        fn map(x: &Matrix, function: Unary) -> Matrix;
        fn causal_conv(x: &Matrix, taps: &Matrix) -> Matrix;
        fn mix_experts(x: &Matrix, logits: &Matrix, experts: &Self::Experts) -> Matrix;
        fn rotation(frequencies: &[f32], positions: &[&[u32]]) -> Self::Rotation;
        fn rope(x: &Matrix, rotation: &Self::Rotation) -> Matrix;
        fn new_cache(shape: CacheShape) -> Result<Self::Cache, BackendError>;
        fn read_cache(cache: &Self::Cache, positions: Range<usize>) -> Matrix;
        fn copy_cache(from: &Self::Cache, to: &mut Self::Cache, positions: Range<usize>) -> ();
    }
}
