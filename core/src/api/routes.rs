//! The routes, and the limits that are checked before a body is read.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, Request, State};
use axum::http::{Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use bezel_engine::Cancel;
use tokio::net::TcpListener;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::spawn_blocking;
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, CorsLayer};

use super::answer::{Answer, CancelOnDrop, vanished};
use super::body::{self, BodyReader};
use super::chat::Chat;
use super::completions::Completions;
use super::dialect::Dialect;
use super::embeddings;
use super::failure::{Failure, Result, Style};
use super::guard::Guard;
use super::messages::{Messages, TokenCount};
use super::models::{Catalogue, Source};
use super::payload::Encoding;
use super::reply;
use super::responses::Responses;
use super::transcriptions::Transcriptions;
use crate::embedders::Embedders;

/// Being answered or waiting for it.
pub(super) const MAX_REQUESTS: usize = 32;

struct Api {
    guard: Guard,
    models: Catalogue,
    embedders: Arc<Embedders>,
    slots: Arc<Semaphore>,
    bodies: BodyReader,
}

pub(super) async fn serve(
    socket: TcpListener,
    guard: Guard,
    source: Arc<dyn Source>,
    embedders: Arc<Embedders>,
) -> std::io::Result<()> {
    let slots = Semaphore::new(MAX_REQUESTS).into();
    let api =
        Arc::new(Api { guard, models: Catalogue::new(source), embedders, slots, bodies: BodyReader::new() });
    // Only an origin that `check_sender` has let in gets this far.
    let cors = CorsLayer::new()
        .allow_origin(AllowOrigin::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .allow_methods(AllowMethods::mirror_request())
        .allow_private_network(true);
    let router = Router::new()
        .route("/v1/models", get(models))
        .route("/v1/models/{*name}", get(model))
        .route("/v1/chat/completions", post(ask::<Chat>))
        .route("/v1/completions", post(ask::<Completions>))
        .route("/v1/responses", post(ask::<Responses>))
        .route("/v1/messages", post(ask::<Messages>))
        .route("/v1/messages/count_tokens", post(ask::<TokenCount>))
        .route("/v1/audio/transcriptions", post(ask::<Transcriptions>))
        .route("/v1/embeddings", post(embed))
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

async fn models(State(api): State<Arc<Api>>, request: Request) -> Response {
    let style = Style::of(&request);
    respond(api.models.list(style).await.map(Json), style)
}

async fn model(State(api): State<Arc<Api>>, Path(name): Path<String>, request: Request) -> Response {
    let style = Style::of(&request);
    respond(api.models.one(name, style).await.map(Json), style)
}

async fn ask<D: Dialect>(State(api): State<Arc<Api>>, request: Request) -> Response {
    let style = Style::of(&request);
    match D::encoding(request.headers()).and_then(|encoding| Ok((encoding, take_slot(&api, &request)?))) {
        Ok((encoding, slot)) => {
            let reply = answer::<D>(&api, request.into_body(), encoding, slot).await;
            respond(reply.map_err(|failure| failure.renamed(D::NAMES)), style)
        }
        Err(failure) => refuse(request, failure),
    }
}

async fn answer<D: Dialect>(
    api: &Api,
    body: Body,
    encoding: Encoding,
    slot: OwnedSemaphorePermit,
) -> Result<Response> {
    let (body, memory) = api.bodies.read(body, &encoding).await?;
    // The permits go along, since a disconnect does not stop the parsing.
    let parse = spawn_blocking(move || encoding.parse(body).map(|payload| (payload, [slot, memory])));
    let (payload, permits) = parse.await.map_err(|_| vanished())??;
    let (model, in_use) = api.models.acquire(payload.fields.peek("model").as_str().map(Into::into)).await?;
    let (answer, dialect) = Answer::begin(model, (permits, in_use), |asker| D::read(payload, asker)).await?;
    reply::to(answer, dialect).await
}

async fn embed(State(api): State<Arc<Api>>, request: Request) -> Response {
    let slot = match take_slot(&api, &request) {
        Ok(slot) => slot,
        Err(failure) => return refuse(request, failure),
    };
    let reply = async {
        let (body, memory) = api.bodies.read(request.into_body(), &Encoding::Json).await?;
        let request = CancelOnDrop(Cancel::new());
        let (embedders, cancel) = (api.embedders.clone(), request.0.clone());
        let work = spawn_blocking(move || {
            let _permits = [slot, memory];
            embeddings::embed(Encoding::Json.parse(body)?.fields, &embedders, &cancel)
                .map(|it| Json(it).into_response())
        });
        work.await.map_err(|_| vanished())?
    };
    respond(reply.await.map_err(|failure| failure.renamed(&[("messages", "input")])), Style::OpenAi)
}

fn respond(reply: Result<impl IntoResponse>, style: Style) -> Response {
    reply.map_or_else(|failure| failure.response(style), IntoResponse::into_response)
}

async fn no_route(status: StatusCode, request: Request) -> Response {
    let (method, path) = (request.method(), request.uri().path());
    let message = format!(
        "Bezel has no {method} {path}. It serves GET /v1/models, and POST /v1/chat/completions, /v1/responses, \
         /v1/messages, /v1/messages/count_tokens, /v1/completions, /v1/embeddings and /v1/audio/transcriptions."
    );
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
    let style = Style::of(&request);
    if !request.headers().contains_key(header::EXPECT) {
        body::discard(request.into_body());
    }
    failure.response(style)
}
