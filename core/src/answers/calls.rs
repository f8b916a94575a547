//! A call that the model has made, and the part of the answer that records it.

use bezel_engine::{MalformedCall, ToolCall};

use crate::chats::Part;
use crate::tools::{Target, Toolbox};

pub(super) enum Call {
    Ready {
        call: ToolCall,
        target: Target,
    },
    /// Nothing is run for it, and `cause` is its result.
    Unusable {
        id: String,
        cause: String,
    },
}

impl Call {
    pub fn new(call: ToolCall, toolbox: &Toolbox) -> (Self, Part) {
        let target = toolbox.target(&call.name);
        let part = Part::ToolCall {
            id: call.id.clone(),
            name: call.name.clone(),
            server: target.and_then(Target::server).map(str::to_owned),
            arguments: serde_json::json!(call.arguments).to_string(),
        };
        match target {
            Some(target) => (Self::Ready { call, target: target.clone() }, part),
            None => (Self::Unusable { id: call.id, cause: "That tool is no longer available.".into() }, part),
        }
    }

    pub fn malformed(MalformedCall { id, name, text, cause, .. }: MalformedCall) -> (Self, Part) {
        let part = Part::ToolCall { id: id.clone(), name, server: None, arguments: text };
        (Self::Unusable { id, cause }, part)
    }
}
