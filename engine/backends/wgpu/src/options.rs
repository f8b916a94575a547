use std::env;

/// Ways to ask less of a device than it offers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Options {
    /// Kernels with neither subgroups nor f16, and with all of wgpu's run-time checks.
    pub plain_kernels: bool,
    /// Splits whatever is larger than this, as if it were the device's limit.
    pub max_buffer_bytes: Option<u64>,
    /// Counts the device's memory as exhausted once all buffers together would take more.
    pub max_memory_bytes: Option<u64>,
}

impl Options {
    /// Reads `BEZEL_WGPU_PLAIN`, `BEZEL_WGPU_MAX_BUFFER` and `BEZEL_WGPU_MAX_MEMORY`.
    pub fn from_env() -> Result<Self, String> {
        Self::from_variables(|name| env::var_os(name).map(|value| value.to_string_lossy().into_owned()))
    }

    pub(crate) fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let setting = |name| variable(name).filter(|value| !value.is_empty());
        let bytes = |name| {
            let parse = |value: String| {
                value.parse().map_err(|_| format!("{name} is {value:?}, which is not a number of bytes"))
            };
            setting(name).map(parse).transpose()
        };
        Ok(Self {
            plain_kernels: setting("BEZEL_WGPU_PLAIN").is_some_and(|value| value != "0"),
            max_buffer_bytes: bytes("BEZEL_WGPU_MAX_BUFFER")?,
            max_memory_bytes: bytes("BEZEL_WGPU_MAX_MEMORY")?,
        })
    }
}
