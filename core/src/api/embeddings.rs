//! `POST /v1/embeddings`.

use axum::http::StatusCode;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bezel_engine::Cancel;
use serde::Deserialize;
use serde_json::{Value, json};

use super::failure::{Failure, Result};
use super::fields::Fields;
use super::models::not_loaded;
use super::question::Strings;
use crate::embedders::Embedders;
use crate::error::ErrorCode;

/// As OpenAI has it.
const MOST_INPUTS: usize = 2048;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Format {
    #[default]
    Float,
    /// Of little-endian f32s.
    Base64,
}

/// It blocks.
pub(super) fn embed(mut fields: Fields, embedders: &Embedders, cancel: &Cancel) -> Result<Value> {
    let first = &fields.peek("input")[0];
    if first.is_number() || first.is_array() {
        let cause = "send text, since token ids are another model's. LangChain needs check_embedding_ctx_length=False";
        return Err(Failure::unsupported("input", cause));
    }
    let texts = Vec::from(fields.require::<Strings>("input")?);
    let name = fields.take::<String>("model")?.unwrap_or_default();
    let format = fields.take("encoding_format")?.unwrap_or_default();
    let dimensions = fields.take::<usize>("dimensions")?;
    fields.finish()?;
    if !(1..=MOST_INPUTS).contains(&texts.len()) {
        return Err(Failure::invalid("input", format_args!("give from 1 to {MOST_INPUTS} texts")));
    }

    let embedder = embedders.named(&name).map_err(|error| match error.code {
        ErrorCode::NotFound => Failure::new(StatusCode::NOT_FOUND, "model_not_found", error),
        _ => not_loaded(error),
    })?;
    let (model, info) = (&embedder.model, embedder.model.info());
    if dimensions.is_some_and(|asked| asked != info.dimensions) {
        return Err(Failure::unsupported(
            "dimensions",
            format_args!("{} gives {}", info.name, info.dimensions),
        ));
    }
    let mut tokens = 0;
    for (index, text) in texts.iter().enumerate() {
        let too_long = || Failure::too_long(format_args!("text {index} has over {} tokens", info.max_tokens));
        tokens += model.count_tokens(text)?.ok_or_else(too_long)?;
    }
    let data = model.embed(&texts, cancel)?.into_iter().enumerate().map(|(index, vector)| {
        let embedding = match format {
            Format::Float => json!(vector),
            Format::Base64 => {
                json!(STANDARD.encode(Vec::from_iter(vector.iter().flat_map(|it| it.to_le_bytes()))))
            }
        };
        json!({ "object": "embedding", "index": index, "embedding": embedding })
    });
    Ok(json!({
        "object": "list", "data": Vec::from_iter(data), "model": info.name,
        "usage": { "prompt_tokens": tokens, "total_tokens": tokens },
    }))
}
