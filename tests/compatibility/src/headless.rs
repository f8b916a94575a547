//! The app with no window, as today's shell starts it, for `scripts/bench/app_memory.py`.
//!
//! A line of standard input is `[number, command, arguments, file to pick]`. Outcomes and events are printed.

mod host;

use std::path::PathBuf;
use std::sync::Arc;
use std::{env, io, thread};

use bezel_core::{App, Home};
use serde_json::{Value, json};

use crate::host::Desktop;

fn main() -> io::Result<()> {
    bezel_core::run_decoder_if_asked();
    let desktop = Arc::new(Desktop::default());
    let app = App::open(Home::from_env()?, desktop.clone(), env::args().nth(1).as_deref());
    for line in io::stdin().lines() {
        let (number, command, arguments, picked): (u64, String, Value, Option<PathBuf>) =
            serde_json::from_str(&line?)?;
        if picked.is_some() {
            desktop.will_pick(picked);
        }
        let app = app.clone();
        thread::spawn(move || match app.call(&command, arguments) {
            Ok(result) => println!("{}", json!({ "request": number, "result": result })),
            Err(error) => println!("{}", json!({ "request": number, "error": error })),
        });
    }
    app.close();
    Ok(())
}
