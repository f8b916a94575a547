//! A program written against release 0.1.0. If it stops compiling, mend the library: this is not to be changed.
//!
//! The `_exports` modules name everything that was exported, with its type. The program itself is a
//! [`bezel_core::Host`] that `replay/app.py` drives: a request a line in, and its outcome and the events out.

/// Each type has each trait.
macro_rules! implement {
    ($($type:ty),+: $bounds:tt) => { $(implement!(@one $type, $bounds);)+ };
    (@one $type:ty, [$($bounds:tt)+]) => {
        const _: fn() = || {
            fn has<T: $($bounds)+>() {}
            has::<$type>();
        };
    };
}

/// Each field is public, and has this type.
macro_rules! fields {
    ($type:ty { $($field:ident: $field_type:ty),+ $(,)? }) => {
        const _: fn(&mut $type) = |value| { $(let _: &mut $field_type = &mut value.$field;)+ };
    };
}

#[expect(dead_code, clippy::type_complexity, reason = "it has only to compile")]
mod core_exports;
#[expect(dead_code, clippy::type_complexity, reason = "it has only to compile")]
mod engine_exports;
mod host;

use std::path::PathBuf;
use std::sync::Arc;
use std::{env, io, thread};

use bezel_core::{App, Home, Incoming, WindowSize};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::host::Desktop;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    /// Any dialog that it opens is answered with `picked`.
    Call {
        command: String,
        arguments: Value,
        picked: Option<PathBuf>,
    },
    Drag(bool),
    Drop(PathBuf),
    Paste {
        name: String,
        text: String,
    },
    Menu(String),
    Attachment(String),
    WindowSize(Option<WindowSize>),
    StartChatWith(String),
}

fn main() -> io::Result<()> {
    let (home, desktop) = (Home::from_env()?, Arc::new(Desktop::default()));
    bezel_core::start_log(&home);
    let app = App::open(home, desktop.clone(), env::args().nth(1).as_deref());
    for (number, line) in io::stdin().lines().enumerate() {
        let (request, app, desktop) = (serde_json::from_str(&line?)?, app.clone(), desktop.clone());
        // One command may last until another ends it.
        thread::spawn(move || match carry_out(request, &app, &desktop) {
            Ok(result) => println!("{}", json!({ "request": number, "result": result })),
            Err(error) => println!("{}", json!({ "request": number, "error": error })),
        });
    }
    app.keep_recording();
    Ok(())
}

fn carry_out(request: Request, app: &Arc<App>, desktop: &Desktop) -> Result<Value, bezel_core::Error> {
    match request {
        Request::Call { command, arguments, picked } => {
            desktop.will_pick(picked);
            return app.call(&command, arguments);
        }
        Request::Attachment(address) => return Ok(app.attachment(&address)?.len().into()),
        Request::WindowSize(None) => return Ok(json!({ "size": app.window_size(), "theme": app.theme() })),
        Request::WindowSize(Some(size)) => app.remember_window_size(size)?,
        Request::Drag(over) => app.drag(over),
        Request::Drop(path) => app.receive(vec![Incoming::Path(path)]),
        Request::Paste { name, text } => {
            app.receive(vec![Incoming::Bytes { name, bytes: text.into_bytes() }])
        }
        Request::Menu(label) => app.choose_menu_item(&label),
        Request::StartChatWith(model) => app.start_chat_with(&model),
    }
    Ok(Value::Null)
}
