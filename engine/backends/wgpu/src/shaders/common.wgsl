// Shared by every kernel. The constants of a variant are put in front by `kernel.rs`.
//
// A kernel's `Params` has a place for each binding, in their order, and then its other immediates.

// Where a matrix lies in its buffer: the index of its first value, and the step between its rows.
alias Place = vec2<u32>;

// An index that is absent, or the start of an operand that is.
const NONE = 0xffffffffu;

fn row_start(place: Place, row: u32) -> u32 {
    return place.x + row * place.y;
}

// Unlike `clamp`, this keeps a NaN on every device.
fn bound(x: f32, low: f32, high: f32) -> f32 {
    return select(select(x, high, x > high), low, x < low);
}

fn sigmoid(x: f32) -> f32 {
    return 1.0 / (1.0 + exp(bound(-x, -80.0, 80.0)));
}

// `activation` is numbered as in `dispatch.rs`.
fn activate(activation: u32, x: f32) -> f32 {
    switch activation {
        case 0u: { return x * sigmoid(1.5957692 * (x + 0.044715 * x * x * x)); }
        case 1u: { return x * sigmoid(x); }
        case 2u: { return select(x, 0.0, x < 0.0); }
        default: { return sigmoid(x); }
    }
}

// `sum + columns · by`, in four fused steps and no fifth.
fn add_product(sum: vec4<f32>, columns: mat4x4<f32>, by: vec4<f32>) -> vec4<f32> {
    return sum + columns[0] * by.x + columns[1] * by.y + columns[2] * by.z + columns[3] * by.w;
}
