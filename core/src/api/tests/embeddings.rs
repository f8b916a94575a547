//! `/v1/embeddings`.

use super::*;

const EMBEDDINGS: &str = "/v1/embeddings";

fn embedding() -> Server {
    bind(None)
        .embedding_with(None, Some(fixture("checkpoints/embedder")), LoadOptions::default())
        .serve_embeddings()
        .unwrap()
}

#[test]
fn texts_get_their_vectors_in_order_as_numbers_or_in_base64() {
    let (server, body) =
        (embedding(), json!({ "model": "text-embedding-3-small", "input": ["Hi", "Ebbe"], "user": "me" }));
    let reply = server.reply(EMBEDDINGS, &body);
    assert_eq!(reply["usage"], json!({ "prompt_tokens": 10, "total_tokens": 10 }));
    let floats: Vec<f32> = serde_json::from_value(reply["data"][1]["embedding"].clone()).unwrap();
    assert_eq!((floats.len(), &reply["data"][1]["index"]), (64, &json!(1)));

    let reply =
        server.reply(EMBEDDINGS, &json!({ "input": "Ebbe", "encoding_format": "base64", "dimensions": 64 }));
    let bytes = STANDARD.decode(reply["data"][0]["embedding"].as_str().unwrap()).unwrap();
    assert_eq!(Vec::from_iter(bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes)), floats);
}

#[test]
fn what_would_give_useless_vectors_is_refused() {
    let server = embedding();
    for (body, status, code) in [
        (json!({ "input": [[1, 2]] }), 400, "unsupported_parameter"),
        (json!({ "input": "a", "dimensions": 32 }), 400, "unsupported_parameter"),
        (json!({ "input": [] }), 400, "invalid_value"),
        (json!({ "input": ["a", "a".repeat(600)] }), 400, "context_length_exceeded"),
        (
            json!({ "input": "a", "model": "ibm-granite/granite-embedding-english-r2" }),
            404,
            "model_not_found",
        ),
    ] {
        let (got, reply) = server.post_to(EMBEDDINGS, &body);
        assert_eq!((got, reply["error"]["code"].as_str().unwrap()), (status, code), "{reply}");
    }
    assert_eq!(server.post(&asking("Hello", json!({}))).0, 503);
    assert_eq!(serve("toy").post_to(EMBEDDINGS, &json!({ "input": "a" })).0, 404);
}
