use bezel_backend::BackendError;
use mlx_rs::error::Exception;

pub type Result<T, E = Exception> = std::result::Result<T, E>;

/// What MLX said, without the place in its own source that mlx-c adds.
pub fn message(error: &Exception) -> &str {
    match error.what().rsplit_once(" at ") {
        Some((message, place)) if place.contains(".cpp:") => message,
        _ => error.what(),
    }
}

/// MLX's errors are plain text. A lack of memory is reported by its allocator, or later by Metal.
pub fn backend_error(error: Exception) -> BackendError {
    let message = message(&error).to_owned();
    if ["malloc]", "OutOfMemory"].iter().any(|sign| message.contains(sign)) {
        BackendError::OutOfMemory(message)
    } else {
        BackendError::Failed(message)
    }
}
