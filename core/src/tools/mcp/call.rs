//! One call of a server's tool, from a thread that can block.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use bezel_engine::Cancel;
use rmcp::model::{CallToolRequestParams, CallToolResult};
use serde_json::{Map, Value};
use tokio::sync::oneshot;

use super::{Connection, PATIENCE_FOR_AN_EXIT, RUNTIME, TICK};

/// The time that the user takes over a form starts it anew.
pub(in crate::tools) const CALL_LIMIT: Duration = Duration::from_secs(300);

/// Puts a server's message and the schema of its form to the user. `None` declines.
pub(in crate::tools) type Elicit<'a> = &'a dyn Fn(String, &Value) -> Option<Map<String, Value>>;

pub(super) enum Step {
    Form { message: String, schema: Value, reply: oneshot::Sender<Option<Map<String, Value>>> },
    Done(Result<CallToolResult, String>),
}

impl Connection {
    /// One at a time, since a form does not say which call it belongs to.
    pub fn call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        limit: Duration,
        cancel: &Cancel,
        elicit: Elicit,
    ) -> Result<CallToolResult, String> {
        let (sender, steps) = mpsc::channel();
        *self.status.steps.lock() = Some(sender.clone());
        self.status.received_bytes.store(0, Ordering::Relaxed);
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        let (service, status) = (self.service.clone(), self.status.clone());
        let task = RUNTIME.spawn(async move {
            let outcome = match service.call_tool(request).await {
                Ok(result) => Ok(result),
                Err(error) => Err(status.explain(error).await),
            };
            sender.send(Step::Done(outcome)).ok();
        });
        let outcome = self.follow(&steps, limit, cancel, elicit);
        // If it is still under way, this tells the server to cancel it.
        task.abort();
        *self.status.steps.lock() = None;
        outcome
    }

    fn follow(
        &self,
        steps: &Receiver<Step>,
        limit: Duration,
        cancel: &Cancel,
        elicit: Elicit,
    ) -> Result<CallToolResult, String> {
        let mut deadline = Instant::now() + limit;
        while Instant::now() < deadline && !cancel.is_cancelled() {
            match steps.recv_timeout(TICK) {
                Ok(Step::Done(outcome)) => return outcome,
                Ok(Step::Form { message, schema, reply }) => {
                    reply.send(elicit(message, &schema).map(|values| with_defaults(values, &schema))).ok();
                    deadline = Instant::now() + limit;
                }
                // Its answer may still be in the pipe, which a program that it started may hold open for ever.
                Err(_) if self.status.ended.get().is_some() => {
                    deadline = deadline.min(Instant::now() + PATIENCE_FOR_AN_EXIT);
                }
                Err(_) => {}
            }
        }
        let cause = match self.status.ended.get() {
            Some(cause) => cause.clone(),
            None if cancel.is_cancelled() => {
                "The user stopped the call. It may have done part of its work.".into()
            }
            None => format!("The server gave no answer within {} seconds.", limit.as_secs()),
        };
        // A program may take no notice of the cancellation, so it is ended. The next call starts it again.
        if self.family.is_some() {
            self.status.end(cause.clone());
        }
        Err(cause)
    }
}

fn with_defaults(mut values: Map<String, Value>, schema: &Value) -> Map<String, Value> {
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        if let Some(default) = field.get("default") {
            values.entry(name).or_insert_with(|| default.clone());
        }
    }
    values
}
