/// Why a device could not do its work.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BackendError {
    /// The device is absent, or lacks something that the model needs.
    #[error("{0}")]
    Unavailable(String),
    #[error("the device ran out of memory: {0}")]
    OutOfMemory(String),
    /// The device was lost, or refused an operation. Its matrices and caches are void.
    #[error("the device failed: {0}")]
    Failed(String),
}
