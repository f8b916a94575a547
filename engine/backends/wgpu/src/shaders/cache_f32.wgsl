// A chunk of an exact cache.

alias Cached = vec4<f32>;

fn to_cached(values: vec4<f32>) -> Cached {
    return values;
}

fn from_cached(chunk: Cached) -> vec4<f32> {
    return chunk;
}
