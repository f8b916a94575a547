//! Starting MLX, and its process-wide settings.

use std::ffi::CStr;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use mlx_rs::error::Exception;
use mlx_rs::{Device as Handle, DeviceType, Stream, memory, metal};

use crate::error::Result;

/// How much freed memory MLX may keep for reuse. By default it keeps up to all of it.
const SPARE_BUFFER_BYTES: usize = 1 << 30;

static OPEN_DEVICES: Mutex<usize> = Mutex::new(0);

/// MLX's default device: the GPU, or the CPU in a build without Metal.
pub struct Device {
    pub description: String,
    pub is_gpu: bool,
    pub memory_budget: usize,
}

impl Device {
    pub fn open() -> Result<Self> {
        // With none found, MLX tries the one that it was built with, which serves `cargo run`.
        if let Some(path) = find_own_metallib() {
            metal::set_metallib_path(path.to_string_lossy())?;
        }
        let handle = Handle::try_default()?;
        let is_gpu = matches!(handle.get_type()?, DeviceType::Gpu);
        let mut open_devices = OPEN_DEVICES.lock().unwrap_or_else(PoisonError::into_inner);
        forbid_tf32();
        // Metal starts and loads its kernels here. mlx-rs would ignore a failure in an operation.
        Stream::try_default_on_device(&handle)?;

        let (description, memory_budget) = if is_gpu {
            let (name, working_set) = gpu_info()?;
            // Keeps macOS from paging weights out between tokens. It takes effect from macOS 15.
            memory::set_wired_limit(working_set).ok();
            (name, working_set)
        } else {
            ("MLX's CPU build".to_owned(), memory::memory_limit()?)
        };
        memory::set_cache_limit(SPARE_BUFFER_BYTES.min(memory_budget / 16))?;
        *open_devices += 1;
        Ok(Self { description, is_gpu, memory_budget })
    }
}

impl Drop for Device {
    /// Gives spare memory back to the system, with that of the weights that are dropped later.
    fn drop(&mut self) {
        let mut open_devices = OPEN_DEVICES.lock().unwrap_or_else(PoisonError::into_inner);
        *open_devices -= 1;
        if *open_devices == 0 {
            memory::set_cache_limit(0).and_then(|_| memory::clear_cache()).ok();
        }
    }
}

fn find_own_metallib() -> Option<PathBuf> {
    find_metallib(&std::env::current_exe().ok()?.canonicalize().ok()?)
}

/// MLX's kernels, beside `executable` or in the `Resources` of its app bundle.
pub fn find_metallib(executable: &Path) -> Option<PathBuf> {
    let folder = executable.parent()?;
    let resources = folder.parent().map(|contents| contents.join("Resources"));
    let folders = std::iter::once(folder.to_owned()).chain(resources);
    folders.map(|folder| folder.join("mlx.metallib")).find(|path| path.is_file())
}

/// From the M5 on, MLX rounds the operands of f32 products to 11 bits unless this variable is 0.
#[allow(unsafe_code)]
fn forbid_tf32() {
    if cfg!(target_os = "macos") && std::env::var_os("MLX_ENABLE_TF32").is_none() {
        // SAFETY: macOS's getenv and setenv share a lock, and no value is replaced.
        unsafe { std::env::set_var("MLX_ENABLE_TF32", "0") };
    }
}

/// The GPU's name, and how much memory Metal advises it to use. mlx-rs has no wrapper for these.
#[allow(unsafe_code)]
fn gpu_info() -> Result<(String, usize)> {
    let (mut name, mut working_set) = (std::ptr::null(), 0);
    // SAFETY: the handles are made and freed here, and the name is copied while `info` owns it.
    let found = unsafe {
        let device = mlx_sys::mlx_device_new_type(DeviceType::Gpu.into(), 0);
        let mut info = mlx_sys::mlx_device_info_new();
        let size_key = c"max_recommended_working_set_size".as_ptr();
        let is_complete = mlx_sys::mlx_device_info_get(&mut info, device) == 0
            && mlx_sys::mlx_device_info_get_string(&mut name, info, c"device_name".as_ptr()) == 0
            && mlx_sys::mlx_device_info_get_size(&mut working_set, info, size_key) == 0;
        let found = is_complete.then(|| (CStr::from_ptr(name).to_string_lossy().into_owned(), working_set));
        mlx_sys::mlx_device_info_free(info);
        mlx_sys::mlx_device_free(device);
        found
    };
    found.ok_or_else(|| Exception::custom("Metal does not describe its device"))
}
