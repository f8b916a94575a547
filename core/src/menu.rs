//! The menus and their shortcuts, listed once for the menu bar and for the page's list of shortcuts.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What a menu item asks the page to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Action {
    NewChat,
    NewTemporaryChat,
    NewProject,
    Attach,
    AskFolder,
    FillTable,
    Snip,
    ExportChat,
    ExportArchive,
    ImportArchive,
    Settings,
    Search,
    Find,
    LargerText,
    SmallerText,
    UsualText,
    ToggleSidebar,
    Models,
    PreviousChat,
    NextChat,
    Stop,
    Regenerate,
    CopyAnswer,
    ToggleThinking,
    RenameChat,
    PinChat,
    DeleteChat,
    Shortcuts,
}

#[derive(Debug, Serialize, TS)]
#[non_exhaustive]
pub struct Menu {
    pub title: &'static str,
    /// With a line between them.
    pub groups: &'static [&'static [MenuItem]],
}

#[derive(Debug, Serialize, TS)]
#[non_exhaustive]
pub struct MenuItem {
    /// Unique among all items.
    pub label: &'static str,
    pub shortcut: Option<&'static str>,
    pub(crate) action: Action,
}

const fn item(action: Action, label: &'static str, shortcut: &'static str) -> MenuItem {
    MenuItem { label, shortcut: if shortcut.is_empty() { None } else { Some(shortcut) }, action }
}

/// The app's own menus. The shell adds those that belong to the platform.
pub const MENUS: &[Menu] = &[
    Menu {
        title: "File",
        groups: &[
            &[
                item(Action::NewChat, "New Chat", "CmdOrCtrl+N"),
                item(Action::Attach, "Attach Files…", "CmdOrCtrl+O"),
                item(Action::AskFolder, "Ask a Folder…", "CmdOrCtrl+Shift+O"),
                item(Action::FillTable, "Fill a Table from a Folder…", ""),
                item(Action::Snip, "Attach a Snip of the Screen", "CmdOrCtrl+Shift+S"),
            ],
            &[
                item(Action::ExportChat, "Export Chat as Markdown…", "CmdOrCtrl+S"),
                item(Action::ExportArchive, "Export All Chats…", ""),
                item(Action::ImportArchive, "Import Chats…", ""),
            ],
            &[
                item(Action::NewTemporaryChat, "New Temporary Chat", "CmdOrCtrl+Shift+N"),
                item(Action::NewProject, "New Project…", ""),
            ],
            &[item(Action::Settings, "Settings…", "CmdOrCtrl+,")],
        ],
    },
    Menu {
        title: "View",
        groups: &[
            &[
                item(Action::Search, "Search Chats", "CmdOrCtrl+F"),
                item(Action::Find, "Find in This Chat", "CmdOrCtrl+Shift+F"),
                item(Action::ToggleSidebar, "Show or Hide Sidebar", "CmdOrCtrl+B"),
                item(Action::Models, "Models…", "CmdOrCtrl+L"),
            ],
            &[
                item(Action::PreviousChat, "Previous Chat", "CmdOrCtrl+["),
                item(Action::NextChat, "Next Chat", "CmdOrCtrl+]"),
            ],
            &[
                item(Action::LargerText, "Larger Text", "CmdOrCtrl+="),
                item(Action::SmallerText, "Smaller Text", "CmdOrCtrl+-"),
                item(Action::UsualText, "Usual Text Size", "CmdOrCtrl+0"),
            ],
        ],
    },
    Menu {
        title: "Chat",
        groups: &[
            &[
                item(Action::Stop, "Stop Answering", "CmdOrCtrl+."),
                item(Action::Regenerate, "Regenerate Answer", "CmdOrCtrl+R"),
                item(Action::CopyAnswer, "Copy Last Answer", "CmdOrCtrl+Shift+C"),
                item(Action::ToggleThinking, "Turn Thinking On or Off", "CmdOrCtrl+T"),
            ],
            &[
                item(Action::RenameChat, "Rename", "F2"),
                item(Action::PinChat, "Pin or Unpin", "CmdOrCtrl+Shift+P"),
                item(Action::DeleteChat, "Delete", "CmdOrCtrl+Shift+D"),
            ],
        ],
    },
    Menu { title: "Help", groups: &[&[item(Action::Shortcuts, "Keyboard Shortcuts", "CmdOrCtrl+/")]] },
];

pub(crate) fn action(label: &str) -> Option<Action> {
    let mut items = MENUS.iter().flat_map(|menu| menu.groups).flat_map(|group| *group);
    items.find(|item| item.label == label).map(|item| item.action)
}
