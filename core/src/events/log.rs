//! What the log learns of the app. See [`crate::log`] for what it must not.

use tracing::{info, warn};

use super::Event;
use crate::chats::{Message, is_temporary};
use crate::error::Error;
use crate::models::{CurrentModel, ModelState};

pub(super) fn record(event: &Event) {
    match event {
        Event::AnswerEnded { message: Message { chat, .. } } | Event::Attached { chat, .. }
            if is_temporary(*chat) => {}
        Event::Model { model: Some(CurrentModel { name, state: ModelState::Ready(loaded), .. }) } => {
            let (device, context) = (&loaded.device, loaded.context);
            info!("{name} is on {} ({}), with a context of {context}", device.choice.name, device.reason);
        }
        Event::Model {
            model: Some(CurrentModel { name, state: ModelState::Failed { message, .. }, .. }),
        } => {
            warn!("{name} did not load: {message}");
        }
        Event::AnswerEnded { message: Message { answer: Some(answer), .. } } => {
            if let Some(ending) = answer.ending {
                info!(answer.tokens, answer.speed, "an answer ended: {ending:?}");
            }
        }
        Event::Attached { refusal: Some(failure), .. } | Event::Failed { failure } => {
            record_failure("a task", failure)
        }
        _ => {}
    }
}

pub(crate) fn record_failure(what: &str, failure: &Error) {
    warn!("{what} failed: {:?}", failure.code);
}
