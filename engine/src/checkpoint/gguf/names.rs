//! GGUF's tensor names, and Hugging Face's for the same tensors.

/// A module in GGUF and in Hugging Face. The last part of a name, such as `.weight`, carries over.
type Modules = &'static [(&'static str, &'static str)];

const TEXT: Modules = &[
    ("token_embd", "embed_tokens"),
    ("output_norm", "norm"),
    ("per_layer_token_embd", "embed_tokens_per_layer"),
    ("per_layer_model_proj", "per_layer_model_projection"),
    ("per_layer_proj_norm", "per_layer_projection_norm"),
];

const TEXT_LAYER: Modules = &[
    ("attn_norm", "input_layernorm"),
    ("attn_q", "self_attn.q_proj"),
    ("attn_k", "self_attn.k_proj"),
    ("attn_v", "self_attn.v_proj"),
    ("attn_q_norm", "self_attn.q_norm"),
    ("attn_k_norm", "self_attn.k_norm"),
    ("attn_output", "self_attn.o_proj"),
    ("post_attention_norm", "post_attention_layernorm"),
    ("ffn_norm", "pre_feedforward_layernorm"),
    ("ffn_gate", "mlp.gate_proj"),
    ("ffn_up", "mlp.up_proj"),
    ("ffn_down", "mlp.down_proj"),
    ("post_ffw_norm", "post_feedforward_layernorm"),
    ("inp_gate", "per_layer_input_gate"),
    ("proj", "per_layer_projection"),
    ("post_norm", "post_per_layer_input_norm"),
    ("ffn_gate_inp", "router.proj"),
    ("pre_ffw_norm_2", "pre_feedforward_layernorm_2"),
    ("post_ffw_norm_1", "post_feedforward_layernorm_1"),
    ("post_ffw_norm_2", "post_feedforward_layernorm_2"),
    // Whole names, whose last part does not carry over.
    ("layer_output_scale.weight", "layer_scalar"),
    ("ffn_gate_inp.scale", "router.scale"),
    ("ffn_down_exps.scale", "router.per_expert_scale"),
    ("ffn_gate_up_exps.weight", "experts.gate_up_proj"),
    ("ffn_gate_exps.weight", "experts.gate_proj"),
    ("ffn_up_exps.weight", "experts.up_proj"),
    ("ffn_down_exps.weight", "experts.down_proj"),
];

const PROJECTIONS: Modules = &[
    ("mm.input_projection", "embed_vision.embedding_projection"),
    ("mm.a.input_projection", "embed_audio.embedding_projection"),
];

const PATCHES: Modules = &[
    ("v.patch_norm.1", "vision_embedder.patch_ln1"),
    ("v.patch_embd", "vision_embedder.patch_dense"),
    ("v.patch_norm.2", "vision_embedder.patch_ln2"),
    ("v.patch_norm.3", "vision_embedder.pos_norm"),
    ("v.position_embd.weight", "vision_embedder.pos_embedding"),
];

const TOWERS: Modules = &[
    ("v.patch_embd", "vision_tower.patch_embedder.input_proj"),
    ("v.position_embd.weight", "vision_tower.patch_embedder.position_embedding_table"),
    ("v.std_bias", "vision_tower.std_bias"),
    ("v.std_scale", "vision_tower.std_scale"),
    ("a.conv1d.0", "audio_tower.subsample_conv_projection.layer0.conv"),
    ("a.conv1d.0.norm", "audio_tower.subsample_conv_projection.layer0.norm"),
    ("a.conv1d.1", "audio_tower.subsample_conv_projection.layer1.conv"),
    ("a.conv1d.1.norm", "audio_tower.subsample_conv_projection.layer1.norm"),
    ("a.input_projection", "audio_tower.subsample_conv_projection.input_proj_linear"),
    ("a.pre_encode.out", "audio_tower.output_proj"),
];

const VISION_LAYER: Modules = &[
    ("ln1", "input_layernorm"),
    ("attn_q", "self_attn.q_proj.linear"),
    ("attn_k", "self_attn.k_proj.linear"),
    ("attn_v", "self_attn.v_proj.linear"),
    ("attn_q_norm", "self_attn.q_norm"),
    ("attn_k_norm", "self_attn.k_norm"),
    ("attn_out", "self_attn.o_proj.linear"),
    ("attn_post_norm", "post_attention_layernorm"),
    ("ln2", "pre_feedforward_layernorm"),
    ("ffn_gate", "mlp.gate_proj.linear"),
    ("ffn_up", "mlp.up_proj.linear"),
    ("ffn_down", "mlp.down_proj.linear"),
    ("ffn_post_norm", "post_feedforward_layernorm"),
];

const AUDIO_LAYER: Modules = &[
    ("ffn_norm", "feed_forward1.pre_layer_norm"),
    ("ffn_up", "feed_forward1.ffw_layer_1.linear"),
    ("ffn_down", "feed_forward1.ffw_layer_2.linear"),
    ("ffn_post_norm", "feed_forward1.post_layer_norm"),
    ("attn_pre_norm", "norm_pre_attn"),
    ("attn_q", "self_attn.q_proj.linear"),
    ("attn_k", "self_attn.k_proj.linear"),
    ("attn_v", "self_attn.v_proj.linear"),
    ("attn_k_rel", "self_attn.relative_k_proj"),
    ("per_dim_scale.weight", "self_attn.per_dim_scale"),
    ("attn_out", "self_attn.post.linear"),
    ("attn_post_norm", "norm_post_attn"),
    // The two norms' names really are crossed.
    ("conv_norm", "lconv1d.pre_layer_norm"),
    ("conv_pw1", "lconv1d.linear_start.linear"),
    ("conv_dw", "lconv1d.depthwise_conv1d"),
    ("norm_conv", "lconv1d.conv_norm"),
    ("conv_pw2", "lconv1d.linear_end.linear"),
    ("ffn_norm_1", "feed_forward2.pre_layer_norm"),
    ("ffn_up_1", "feed_forward2.ffw_layer_1.linear"),
    ("ffn_down_1", "feed_forward2.ffw_layer_2.linear"),
    ("ffn_post_norm_1", "feed_forward2.post_layer_norm"),
    ("ln2", "norm_out"),
];

pub(super) const BOUNDS: [&str; 4] = ["input_min", "input_max", "output_min", "output_max"];

pub(super) fn in_decoder(name: &str) -> Option<String> {
    if name == "output.weight" {
        return Some("lm_head.weight".into());
    }
    let name = translate(name, TEXT).or_else(|| in_layer(name, "blk.", TEXT_LAYER, ""))?;
    // A bias or a scale on any other module would change the answer, and the model would not read it.
    (!name.ends_with(".bias")).then(|| format!("model.language_model.{name}"))
}

/// A drafter is a decoder with no `language_model` in its names, between two projections.
pub(super) fn in_drafter(name: &str) -> Option<String> {
    match name {
        "nextn.pre_projection.weight" => Some("pre_projection.weight".into()),
        "nextn.post_projection.weight" => Some("post_projection.weight".into()),
        _ => Some(in_decoder(name)?.replace("language_model.", "")),
    }
}

pub(super) fn in_projector(name: &str, is_encoder_free: bool) -> Option<String> {
    let name = translate(name, PROJECTIONS)
        .or_else(|| translate(name, if is_encoder_free { PATCHES } else { TOWERS }))
        .or_else(|| in_layer(name, "v.blk.", VISION_LAYER, "vision_tower.encoder."))
        .or_else(|| in_layer(name, "a.blk.", AUDIO_LAYER, "audio_tower."))?;
    Some(format!("model.{name}"))
}

fn in_layer(name: &str, prefix: &str, modules: Modules, parent: &str) -> Option<String> {
    let (index, name) = name.strip_prefix(prefix)?.split_once('.')?;
    Some(format!("{parent}layers.{index}.{}", translate(name, modules)?))
}

fn translate(name: &str, modules: Modules) -> Option<String> {
    let find = |name| modules.iter().find(|(known, _)| *known == name).map(|(_, original)| *original);
    find(name).map(String::from).or_else(|| match name.rsplit_once('.')? {
        (module, part @ ("weight" | "bias")) => Some(format!("{}.{part}", find(module)?)),
        (module, part) if BOUNDS.contains(&part) => {
            Some(format!("{}.{part}", find(module)?.strip_suffix(".linear")?))
        }
        _ => None,
    })
}
