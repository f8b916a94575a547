//! The names that Google's files give Gemma 4's tensors, from those that other tools give them.

/// The modules at the top of a decoder.
const DECODER: [&str; 6] = [
    "layers",
    "norm",
    "embed_tokens",
    "embed_tokens_per_layer",
    "per_layer_model_projection",
    "per_layer_projection_norm",
];

/// The modules that lie beside `model`, not in it.
const OUTERMOST: [&str; 4] = ["lm_head", "pre_projection", "post_projection", "masked_embedding"];

/// MLX, text-only saves and fine-tuning tools each nest the modules their own way.
pub(super) fn original(name: &str, is_drafter: bool) -> String {
    let mut name = name;
    while let Some(inner) = name.strip_prefix("model.").or_else(|| name.strip_prefix("language_model.")) {
        name = inner;
    }
    let module = name.split('.').next().unwrap_or(name);
    let parent = if OUTERMOST.contains(&module) {
        ""
    } else if DECODER.contains(&module) && !is_drafter {
        "model.language_model."
    } else {
        "model."
    };
    match name.split_once(".switch_glu.") {
        Some((experts, matrix)) => format!("{parent}{experts}.{}", matrix.trim_end_matches(".weight")),
        None => format!("{parent}{name}"),
    }
}
