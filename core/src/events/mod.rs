//! What the page is told without asking.

mod log;

use serde::Serialize;
use ts_rs::TS;

pub(crate) use self::log::record_failure;
use crate::chats::{Attached, ChatId, Message, MessageId, Parts};
use crate::error::Error;
use crate::menu::Action;
use crate::models::CurrentModel;
use crate::settings::Settings;

#[derive(Clone, Debug, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[ts(rename = "AppEvent")]
pub(crate) enum Event {
    /// A menu item was chosen.
    Menu {
        action: Action,
    },
    /// Something failed that no command is waiting for.
    Failed {
        failure: Error,
    },
    Model {
        model: Option<CurrentModel>,
    },
    Drag {
        over: bool,
    },
    /// A file is on its way into a draft. An `Attached` with the same ticket follows.
    Attaching {
        chat: ChatId,
        ticket: u32,
        name: String,
    },
    Attached {
        chat: ChatId,
        ticket: u32,
        refusal: Option<Error>,
    },
    /// A message has joined or left the queue, or is held in it.
    QueueChanged {
        chat: ChatId,
    },
    AnswersBegan {
        chat: ChatId,
        messages: Vec<Message>,
    },
    AnswerWaits {
        message: MessageId,
        wait: Wait,
        percent: u8,
        /// Once this machine's speed is known.
        seconds_left: Option<u32>,
    },
    /// `parts` are to be appended: text or thought joins a last part of its own kind. `thought` and `text` are theirs.
    AnswerGrew {
        message: MessageId,
        parts: Parts,
        thought: String,
        text: String,
        thought_ms: u32,
        /// Those that the results among `parts` have added to the answer.
        files: Vec<Attached>,
    },
    AnswerEnded {
        message: Message,
    },
    /// By the pace of the rows that have been answered.
    TableTimeLeft {
        chat: ChatId,
        seconds: u32,
    },
    /// `level` is the latest peak, from 0 to 1. `silent` says that there has been none at all.
    Recording {
        seconds: f32,
        level: f32,
        silent: bool,
    },
    /// A server, its tools or what they ask of the user has changed.
    ToolsChanged,
    /// A folder has been added or removed, or its index has got further.
    FoldersChanged,
    /// They wait for `take_dropped_folders`. `files` is how many attaching them would bring.
    FoldersDropped {
        chat: ChatId,
        names: Vec<String>,
        files: usize,
    },
    /// More were chosen than a message takes. They wait for `fill_table`.
    ManyFiles {
        chat: ChatId,
        files: usize,
    },
    /// Another window has handed this chat over.
    ShowChat {
        chat: ChatId,
    },
    /// The quick-ask window has come up, with a snip on its way or empty.
    QuickAsk {
        is_empty: bool,
    },
    /// Another window changed them.
    SettingsChanged {
        settings: Settings,
    },
    /// Another window changed the list of chats.
    ChatsChanged,
    /// An archive has been chosen, and is being read or written.
    TransferBegan,
    /// An archive was written without these attachments, which are damaged or missing.
    FilesLeftOut {
        names: Vec<String>,
    },
}

impl Event {
    /// Notes it in the log, and gives it as the page takes it.
    pub fn publish(&self) -> serde_json::Result<serde_json::Value> {
        log::record(self);
        serde_json::to_value(self)
    }
}

/// What comes before an answer's next word.
#[derive(Clone, Copy, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Wait {
    Loading,
    Transcribing,
    Encoding,
    Reading,
    StartingTools,
    Approval,
    RunningTool,
    Searching,
    Noting,
    Combining,
}
