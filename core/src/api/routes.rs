//! The routes, and the limits that are checked before a body is read.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use futures_util::StreamExt;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::answer::Answer;
use super::failure::{Failure, Result};
use super::guard::Guard;
use super::{Source, reply};

pub(super) const MOST_BODY_BYTES: usize = 64_000_000;
/// Being answered or waiting for it.
pub(super) const MOST_REQUESTS: usize = 32;
/// How long a caller may hold a place without sending more of its body.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);

struct Api {
    guard: Guard,
    source: Box<Source>,
    places: Arc<Semaphore>,
    started: u64,
}

pub(super) async fn serve(socket: TcpListener, guard: Guard, source: Box<Source>) -> std::io::Result<()> {
    let api =
        Arc::new(Api { guard, source, places: Semaphore::new(MOST_REQUESTS).into(), started: reply::now() });
    let router = Router::new()
        .route("/v1/models", get(models))
        .route("/v1/models/{*name}", get(model))
        .route("/v1/chat/completions", post(complete))
        .fallback(|request| no_route(StatusCode::NOT_FOUND, request))
        .method_not_allowed_fallback(|request| no_route(StatusCode::METHOD_NOT_ALLOWED, request))
        .layer(middleware::from_fn_with_state(api.clone(), admit))
        .with_state(api);
    // Each token is a small write, which must not wait for the next.
    axum::serve(socket.tap_io(|stream| drop(stream.set_nodelay(true))), router).await
}

async fn admit(State(api): State<Arc<Api>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    if let Err(failure) = api.guard.check_sender(headers) {
        return refuse(request, failure);
    }
    let origin = headers.get(header::ORIGIN).cloned();
    let mut response = if request.method() == Method::OPTIONS {
        let asked = headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
        let allowed =
            [(header::ACCESS_CONTROL_ALLOW_HEADERS, asked.unwrap_or(HeaderValue::from_static("*")))];
        (StatusCode::NO_CONTENT, allowed).into_response()
    } else if let Err(failure) = api.guard.check_key(headers) {
        refuse(request, failure)
    } else {
        next.run(request).await
    };
    response.headers_mut().extend(origin.map(|origin| (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin)));
    response
}

async fn models(State(api): State<Arc<Api>>) -> Json<Value> {
    let models: Vec<_> =
        (api.source)().iter().map(|served| reply::model(&served.name, api.started)).collect();
    Json(json!({ "object": "list", "data": models }))
}

/// Every name is the one model's.
async fn model(State(api): State<Arc<Api>>) -> Result<Json<Value>> {
    Ok(Json(reply::model(&(api.source)().map_err(Failure::unavailable)?.name, api.started)))
}

async fn complete(State(api): State<Arc<Api>>, request: Request) -> Result<Response> {
    let place = match take_place(&api, &request) {
        Ok(place) => place,
        Err(failure) => return Ok(refuse(request, failure)),
    };
    let body = read(request.into_body()).await?;
    let served = (api.source)().map_err(Failure::unavailable)?;
    reply::to(Answer::begin(body, served, place).await?).await
}

async fn no_route(status: StatusCode, request: Request) -> Response {
    let (method, path) = (request.method(), request.uri().path());
    let message =
        format!("Bezel has no {method} {path}. It serves GET /v1/models and POST /v1/chat/completions.");
    refuse(request, Failure::new(status, "unknown_url", message))
}

fn take_place(api: &Api, request: &Request) -> Result<OwnedSemaphorePermit> {
    if request.body().size_hint().lower() > MOST_BODY_BYTES as u64 {
        return Err(too_large());
    }
    api.places.clone().try_acquire_owned().map_err(|_| {
        let message = format!("Bezel has {MOST_REQUESTS} requests already. Try again when one has ended.");
        Failure::new(StatusCode::TOO_MANY_REQUESTS, "queue_full", message)
    })
}

async fn read(body: Body) -> Result<Vec<u8>> {
    let silent =
        |_| Failure::new(StatusCode::REQUEST_TIMEOUT, "request_timeout", "The body stopped arriving.");
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    while let Some(chunk) = timeout(LONGEST_SILENCE, chunks.next()).await.map_err(silent)? {
        let chunk = chunk.map_err(|cause| Failure::new(StatusCode::BAD_REQUEST, "invalid_body", cause))?;
        if bytes.len() + chunk.len() > MOST_BODY_BYTES {
            discard(Body::from_stream(chunks));
            return Err(too_large());
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

fn too_large() -> Failure {
    let message = format!("The body is over the limit of {} MB.", MOST_BODY_BYTES / 1_000_000);
    Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "request_too_large", message)
}

/// Answers without waiting for the body.
fn refuse(request: Request, failure: Failure) -> Response {
    if !request.headers().contains_key(header::EXPECT) {
        discard(request.into_body());
    }
    failure.into_response()
}

/// Most clients send all of a body before they read, and would see a closed connection instead of the refusal.
fn discard(body: Body) {
    let mut chunks = body.into_data_stream();
    tokio::spawn(timeout(LONGEST_SILENCE, async move { while let Some(Ok(_)) = chunks.next().await {} }));
}
