//! The routes, and the limits that are checked before a body is read.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use super::answer::Answer;
use super::body::{self, BodyReader};
use super::failure::{Failure, Result};
use super::guard::Guard;
use super::{Source, reply};

/// Being answered or waiting for it.
pub(super) const MAX_REQUESTS: usize = 32;

struct Api {
    guard: Guard,
    source: Box<Source>,
    slots: Arc<Semaphore>,
    bodies: BodyReader,
    started: u64,
}

pub(super) async fn serve(socket: TcpListener, guard: Guard, source: Box<Source>) -> std::io::Result<()> {
    let slots = Semaphore::new(MAX_REQUESTS).into();
    let api = Arc::new(Api { guard, source, slots, bodies: BodyReader::new(), started: reply::now() });
    // Only an origin that `check_sender` has let in gets this far.
    let cors = CorsLayer::new()
        .allow_origin(AllowOrigin::mirror_request())
        .allow_headers(AllowHeaders::mirror_request());
    let router = Router::new()
        .route("/v1/models", get(models))
        .route("/v1/models/{*name}", get(model))
        .route("/v1/chat/completions", post(complete))
        .fallback(|request| no_route(StatusCode::NOT_FOUND, request))
        .method_not_allowed_fallback(|request| no_route(StatusCode::METHOD_NOT_ALLOWED, request))
        // A request passes these from the last to the first.
        .layer(middleware::from_fn_with_state(api.clone(), check_key))
        .layer(cors)
        .layer(middleware::from_fn_with_state(api.clone(), check_sender))
        .with_state(api);
    // Each token is a small write, which must not wait for the next.
    axum::serve(socket.tap_io(|stream| drop(stream.set_nodelay(true))), router).await
}

async fn check_sender(State(api): State<Arc<Api>>, request: Request, next: Next) -> Response {
    if let Err(failure) = api.guard.check_sender(request.headers()) {
        return refuse(request, failure);
    }
    let is_preflight = request.method() == Method::OPTIONS;
    let mut response = next.run(request).await;
    if is_preflight {
        // As 0.1.0 answered; the CORS layer says 200.
        *response.status_mut() = StatusCode::NO_CONTENT;
    }
    response
}

async fn check_key(State(api): State<Arc<Api>>, request: Request, next: Next) -> Response {
    match api.guard.check_key(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(failure) => refuse(request, failure),
    }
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
    let slot = match take_slot(&api, &request) {
        Ok(slot) => slot,
        Err(failure) => return Ok(refuse(request, failure)),
    };
    let (body, memory) = api.bodies.read(request.into_body()).await?;
    let served = (api.source)().map_err(Failure::unavailable)?;
    reply::to(Answer::begin(body, served, [slot, memory]).await?).await
}

async fn no_route(status: StatusCode, request: Request) -> Response {
    let (method, path) = (request.method(), request.uri().path());
    let message =
        format!("Bezel has no {method} {path}. It serves GET /v1/models and POST /v1/chat/completions.");
    refuse(request, Failure::new(status, "unknown_url", message))
}

fn take_slot(api: &Api, request: &Request) -> Result<OwnedSemaphorePermit> {
    body::check_declared_length(request.body())?;
    api.slots.clone().try_acquire_owned().map_err(|_| {
        let message = format!("Bezel has {MAX_REQUESTS} requests already. Try again when one has ended.");
        Failure::new(StatusCode::TOO_MANY_REQUESTS, "queue_full", message)
    })
}

/// Answers without waiting for the body.
fn refuse(request: Request, failure: Failure) -> Response {
    if !request.headers().contains_key(header::EXPECT) {
        body::discard(request.into_body());
    }
    failure.into_response()
}
