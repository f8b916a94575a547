//! A request's body, parsed: a JSON object, or a form with a file.

use std::convert::Infallible;

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, header};
use futures_util::{FutureExt, stream};
use multer::Multipart;
use serde_json::Map;

use super::failure::{Failure, Result};
use super::fields::Fields;

const MOST_FORM_FIELDS: usize = 1024;

pub(super) struct Payload {
    /// A form's are all strings, and those whose name ends in `[]` are lists of them.
    pub fields: Fields,
    pub file: Option<Upload>,
}

/// A form's field `file`.
pub(super) struct Upload {
    pub name: Option<String>,
    pub bytes: Bytes,
}

pub(super) enum Encoding {
    Json,
    Form { boundary: String },
}

impl Encoding {
    pub fn of_form(headers: &HeaderMap) -> Result<Self> {
        let kind = headers.get(header::CONTENT_TYPE).and_then(|it| it.to_str().ok()).unwrap_or_default();
        Ok(Self::Form { boundary: multer::parse_boundary(kind).map_err(wrong_form)? })
    }

    pub fn parse(self, body: Vec<u8>) -> Result<Payload> {
        match self {
            Self::Json => Ok(Payload { fields: Fields::from_json(&body)?, file: None }),
            Self::Form { boundary } => {
                let form = Multipart::new(stream::iter([Ok::<_, Infallible>(body)]), boundary);
                // All of it is here, so it would wait only for what will never come.
                read_form(form).now_or_never().unwrap_or_else(|| Err(wrong_form("it is cut short")))
            }
        }
    }
}

async fn read_form(mut form: Multipart<'_>) -> Result<Payload> {
    let (mut fields, mut file) = (Map::new(), None);
    for _ in 0..=MOST_FORM_FIELDS {
        let Some(field) = form.next_field().await.map_err(wrong_form)? else {
            return Ok(Payload { fields: Fields::new(fields), file });
        };
        let name = field.name().unwrap_or_default().to_owned();
        if name == "file" {
            let name = field.file_name().map(str::to_owned);
            if file.replace(Upload { name, bytes: field.bytes().await.map_err(wrong_form)? }).is_some() {
                return Err(Failure::invalid("file", "send one at a time"));
            }
            continue;
        }
        let text = field.text().await.map_err(wrong_form)?;
        match name.strip_suffix("[]") {
            Some(name) => match fields.get_mut(name).and_then(|list| list.as_array_mut()) {
                Some(list) => list.push(text.into()),
                None => drop(fields.insert(name.into(), [text].into())),
            },
            None => drop(fields.insert(name, text.into())),
        }
    }
    Err(wrong_form(format_args!("it has over {MOST_FORM_FIELDS} fields")))
}

fn wrong_form(cause: impl std::fmt::Display) -> Failure {
    let message = format_args!("The body must be multipart/form-data: {cause}");
    Failure::new(StatusCode::BAD_REQUEST, "invalid_body", message)
}
