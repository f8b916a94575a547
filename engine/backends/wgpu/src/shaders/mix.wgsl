// Sums the results of a row's experts by their shares, one thread for each value of `out`.

struct Params {
    results: Place,
    choices: Place,
    logits: Place,
    scales: Place,
    out: Place,
    cols: u32,
    chosen: u32,
}

var<immediate> p: Params;
@group(0) @binding(0) var<storage> results: array<f32>;
@group(0) @binding(1) var<storage> choices: array<u32>;
@group(0) @binding(2) var<storage> logits: array<f32>;
@group(0) @binding(3) var<storage> scales: array<f32>;
@group(0) @binding(4) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(COLUMNS)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= p.cols {
        return;
    }
    let first_choice = id.y * p.chosen;
    let start = row_start(p.logits, id.y);
    let best = logits[start + choices[first_choice]];
    var sum = 0.0;
    var total = 0.0;
    for (var choice = first_choice; choice < first_choice + p.chosen; choice++) {
        let expert = choices[choice];
        let odds = exp(logits[start + expert] - best);
        sum += odds * scales[expert] * results[row_start(p.results, choice) + id.x];
        total += odds;
    }
    out[row_start(p.out, id.y) + id.x] = sum / total;
}
