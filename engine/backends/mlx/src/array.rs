//! Making MLX's arrays, with failure as an error.

use mlx_rs::error::Exception;
use mlx_rs::{Array, ArrayElement};

use crate::error::Result;

/// A size as MLX takes it. No single dimension comes near the limit.
pub fn dim(size: usize) -> i32 {
    i32::try_from(size).expect("a dimension fits in 31 bits")
}

pub fn dims<const N: usize>(shape: [usize; N]) -> [i32; N] {
    shape.map(dim)
}

/// A copy of `values` on the device. Unlike `Array::from_slice`, it reports a failed allocation.
#[allow(unsafe_code)]
pub fn array<T: ArrayElement, const N: usize>(values: &[T], shape: [usize; N]) -> Result<Array> {
    assert_eq!(values.len(), shape.iter().product::<usize>());
    // SAFETY: `values` holds as many elements of this type as the shape has, and MLX copies them.
    let array = unsafe { Array::from_raw_data(values.as_ptr().cast(), &dims(shape), T::DTYPE) };
    if array.as_ptr().ctx.is_null() {
        return Err(Exception::custom(format!("[malloc] Unable to allocate {} bytes.", size_of_val(values))));
    }
    Ok(array)
}

/// The values of a contiguous array of this type.
pub fn to_vec<T: ArrayElement + Clone>(array: &Array) -> Result<Vec<T>> {
    array.to_vec_exact().map_err(|error| Exception::custom(error.to_string()))
}

pub fn scalar(value: f32) -> Result<Array> {
    array(&[value], [])
}

/// Arrays side by side along `axis`.
pub fn join(mut arrays: Vec<Array>, axis: i32) -> Result<Array> {
    if arrays.len() == 1 { Ok(arrays.remove(0)) } else { mlx_rs::ops::concatenate(&arrays, axis) }
}
