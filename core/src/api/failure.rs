//! Errors, in OpenAI's shape and in Anthropic's.

use std::fmt::Display;

use axum::Json;
use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use bezel_engine::{Error, MediaErrorKind};
use serde_json::{Value, json};

pub(super) type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub(super) struct Failure {
    status: StatusCode,
    code: &'static str,
    cause: String,
    /// The field at fault, such as `messages[0].content`.
    param: Option<String>,
}

/// Whose shape a caller expects.
#[derive(Clone, Copy)]
pub(super) enum Style {
    OpenAi,
    Anthropic,
}

impl Style {
    pub fn of(request: &Request) -> Self {
        let path = request.uri().path();
        // Both have this route.
        let lists_for_anthropic =
            path.starts_with("/v1/models") && request.headers().contains_key("anthropic-version");
        if lists_for_anthropic || path.starts_with("/v1/messages") { Self::Anthropic } else { Self::OpenAi }
    }
}

const TOO_LONG: &str = "context_length_exceeded";

impl Failure {
    pub fn new(status: StatusCode, code: &'static str, message: impl Display) -> Self {
        Self { status, code, cause: shortened(&message.to_string()), param: None }
    }

    pub fn invalid(param: &str, cause: impl Display) -> Self {
        Self::of_field("invalid_value", param, cause)
    }

    pub fn unsupported(param: &str, cause: impl Display) -> Self {
        Self::of_field("unsupported_parameter", param, cause)
    }

    pub fn too_long(cause: impl Display) -> Self {
        Self::of_field(TOO_LONG, "messages", cause)
    }

    pub fn too_large(message: impl Display) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "request_too_large", message)
    }

    pub fn is_too_large(&self) -> bool {
        self.status == StatusCode::PAYLOAD_TOO_LARGE
    }

    pub fn unavailable(message: impl Display) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "model_unavailable", message)
    }

    pub fn internal(message: impl Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal_error", message)
    }

    fn of_field(code: &'static str, param: &str, cause: impl Display) -> Self {
        Self { param: Some(shortened(param)), ..Self::new(StatusCode::BAD_REQUEST, code, cause) }
    }

    /// With the second of a pair of `names` as its field, if that was the first.
    pub fn renamed(self, names: &[(&str, &str)]) -> Self {
        match names.iter().find(|(usual, _)| self.param.as_deref() == Some(usual)) {
            Some(&(_, own)) => Self { param: Some(own.into()), ..self },
            None => self,
        }
    }

    pub fn json(&self, style: Style) -> Value {
        let Self { status, code, cause, param } = self;
        let message = match (style, param) {
            // Anthropic's errors have no code. Its clients shorten a conversation when they read these words.
            (Style::Anthropic, _) if *code == TOO_LONG => format!("prompt is too long: {cause}"),
            (_, Some(param)) => format!("{param}: {cause}"),
            (_, None) => cause.clone(),
        };
        let kind = match (style, status.as_u16()) {
            (_, 429) => "rate_limit_error",
            (Style::OpenAi, 500..) => "server_error",
            (Style::Anthropic, 401) => "authentication_error",
            (Style::Anthropic, 403) => "permission_error",
            (Style::Anthropic, 404) => "not_found_error",
            (Style::Anthropic, 413) => "request_too_large",
            (Style::Anthropic, 500..) => "api_error",
            _ => "invalid_request_error",
        };
        match style {
            Style::OpenAi => {
                json!({ "error": { "message": message, "type": kind, "param": param, "code": code } })
            }
            Style::Anthropic => json!({ "type": "error", "error": { "type": kind, "message": message } }),
        }
    }

    pub fn response(&self, style: Style) -> Response {
        let mut response = (self.status, Json(self.json(style))).into_response();
        if self.status == StatusCode::TOO_MANY_REQUESTS {
            response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from(1));
        }
        response
    }
}

/// A message may quote the body, and a reply is outside the budget for bodies.
fn shortened(text: &str) -> String {
    const MAX_BYTES: usize = 4000;
    let kept = &text[..text.floor_char_boundary(MAX_BYTES)];
    let is_in_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    let runs = kept.as_bytes().chunk_by(|a, b| is_in_base64(a) == is_in_base64(b));
    let shown = runs.map(|run| {
        if is_in_base64(&run[0]) && is_encoded(run) { "…".into() } else { String::from_utf8_lossy(run) }
    });
    shown.chain((kept.len() < text.len()).then_some("…".into())).collect()
}

/// Tells a file's data, which would fill a caller's log or an agent's context, from a long word or path.
fn is_encoded(run: &[u8]) -> bool {
    const LEAST_BYTES: usize = 32;
    run.len() >= LEAST_BYTES
        && 3 * run.iter().filter(|byte| byte.is_ascii_lowercase()).count() < 2 * run.len()
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let media = if let Error::Media(error) = &error { Some(error.kind()) } else { None };
        match (&error, media) {
            (Error::ContextFull { .. }, _) => Self::too_long(error),
            (Error::Schema(_), _) => Self::invalid("response_format", error),
            (Error::Tools(_), _) => Self::invalid("tools", error),
            (Error::Cancelled, _) | (_, Some(MediaErrorKind::Cancelled)) => {
                Self::unavailable("The model was unloaded in mid-answer.")
            }
            (Error::OutOfMemory(_), _) | (_, Some(MediaErrorKind::OutOfMemory)) => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "out_of_memory", error)
            }
            (_, Some(MediaErrorKind::DiskFull)) => {
                Self::new(StatusCode::INSUFFICIENT_STORAGE, "disk_full", error)
            }
            (Error::Media(_) | Error::Unsupported(_), _) => {
                Self::new(StatusCode::BAD_REQUEST, "invalid_value", error)
            }
            _ if matches!(error, Error::ModelChanged { .. }) || error.is_damaged_file() => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "model_file_damaged", error)
            }
            _ => Self::internal(error),
        }
    }
}

#[test]
fn the_engines_errors_keep_their_kind_in_the_api_and_in_the_window() {
    use crate::ErrorCode;

    let errors = || {
        let file = tempfile::NamedTempFile::new().unwrap();
        [
            Error::OutOfMemory("no room".into()),
            Error::ContextFull { needed: 2, context: 1 },
            bezel_engine::inspect(file.path()).unwrap_err(),
            bezel_engine::inspect(file.path().join("missing")).unwrap_err(),
        ]
    };
    assert_eq!(
        errors().map(Failure::from).map(|failure| (failure.status.as_u16(), failure.code)),
        [
            (503, "out_of_memory"),
            (400, "context_length_exceeded"),
            (503, "model_file_damaged"),
            (500, "internal_error")
        ]
    );
    assert_eq!(
        errors().map(|error| crate::Error::from(error).code),
        [ErrorCode::OutOfMemory, ErrorCode::ContextFull, ErrorCode::FileDamaged, ErrorCode::Model]
    );
}
