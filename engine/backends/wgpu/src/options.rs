use std::env;

use bezel_backend::Precision;

use crate::{Adapter, Arithmetic};

/// Ways to ask less of a device than it offers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Options {
    /// Kernels with neither subgroups nor f16, and with all of wgpu's run-time checks.
    pub plain_kernels: bool,
    /// In place of the fastest that the device has hardware for. Plain and exact kernels use floats.
    pub arithmetic: Option<Arithmetic>,
    /// Splits whatever is larger than this, as if it were the device's limit.
    pub max_buffer_bytes: Option<u64>,
    /// Counts the device's memory as exhausted once all buffers together would take more.
    pub max_memory_bytes: Option<u64>,
}

impl Options {
    /// Reads `BEZEL_WGPU_PLAIN`, `BEZEL_WGPU_ARITHMETIC`, `BEZEL_WGPU_MAX_BUFFER` and `BEZEL_WGPU_MAX_MEMORY`.
    pub fn from_env() -> Result<Self, String> {
        Self::from_variables(|name| env::var_os(name).map(|value| value.to_string_lossy().into_owned()))
    }

    /// The next simpler kernels, for a device that has failed with these.
    pub fn simpler(self, adapter: &Adapter, precision: Precision) -> Option<Self> {
        let used = Arithmetic::choose(adapter, precision, self)?;
        match Arithmetic::accelerated(adapter).into_iter().find(|&other| other > used) {
            Some(next) => Some(Self { arithmetic: Some(next), ..self }),
            None => (!self.plain_kernels).then_some(Self { plain_kernels: true, ..self }),
        }
    }

    pub(crate) fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let setting = |name| variable(name).filter(|value| !value.is_empty());
        let bytes = |name| {
            let parse = |value: String| {
                value.parse().map_err(|_| format!("{name} is {value:?}, which is not a number of bytes"))
            };
            setting(name).map(parse).transpose()
        };
        let arithmetic = match setting("BEZEL_WGPU_ARITHMETIC").as_deref() {
            None => None,
            Some("matrices") => Some(Arithmetic::Matrices),
            Some("int8") => Some(Arithmetic::Int8),
            Some("floats") => Some(Arithmetic::Floats),
            Some(other) => {
                return Err(format!(
                    "BEZEL_WGPU_ARITHMETIC is {other:?}, which is not matrices, int8 or floats"
                ));
            }
        };
        Ok(Self {
            arithmetic,
            plain_kernels: setting("BEZEL_WGPU_PLAIN").is_some_and(|value| value != "0"),
            max_buffer_bytes: bytes("BEZEL_WGPU_MAX_BUFFER")?,
            max_memory_bytes: bytes("BEZEL_WGPU_MAX_MEMORY")?,
        })
    }
}
