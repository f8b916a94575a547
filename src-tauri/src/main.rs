//! The shell: a window, menus and dialogs around [`bezel_core::App`], which makes every decision.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod attachments;
#[cfg(target_os = "linux")]
mod clipboard;
mod desktop;
#[cfg(target_os = "macos")]
mod drag_pasteboard;
mod instance;
#[cfg(debug_assertions)]
mod live_ui;
mod menu;
mod microphone;
#[cfg(target_os = "linux")]
mod nvidia;
mod window;

use std::io::IsTerminal;
use std::process::ExitCode;
use std::sync::Arc;

use bezel_core::{App, Error, ErrorCode, Home};
use serde_json::Value;
use tauri::ipc::Channel;
use tauri::{AppHandle, Manager, RunEvent, State};

use crate::desktop::Desktop;

const USAGE: &str = "Usage: bezel [--model M]

Opens Bezel's window.

  --model M   start a new chat with M: a checkpoint folder, a .gguf file or a downloaded repo id
  --version   print the version";

/// Runs one of the commands listed in `core/src/app/commands.rs`.
#[tauri::command]
async fn call(app: State<'_, Arc<App>>, command: String, args: Value) -> Result<Value, Error> {
    let app = Arc::clone(&app);
    let result = tauri::async_runtime::spawn_blocking(move || app.call(&command, args)).await;
    result.map_err(|cause| Error::new(ErrorCode::Invalid, cause))?
}

/// Sends every later event to `events`.
#[tauri::command]
fn subscribe(desktop: State<'_, Arc<Desktop>>, events: Channel<Value>) {
    desktop.subscribe(events);
}

/// For Windows, where the webview keeps Ctrl+Q from the menu.
#[tauri::command]
fn quit(shell: AppHandle) {
    shell.exit(0);
}

fn main() -> ExitCode {
    bezel_core::run_decoder_if_asked();
    let arguments: Vec<_> = std::env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned()).collect();
    let model = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => None,
        ["--model", model] => Some(model),
        [flag] if flag.starts_with("--model=") => flag.strip_prefix("--model="),
        ["--version" | "-V"] => return print(concat!("bezel ", env!("CARGO_PKG_VERSION"))),
        ["--help" | "-h"] => return print(USAGE),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    run(model).map_or_else(
        |error| {
            eprintln!("bezel: {error}");
            show_failure(&error.to_string());
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Whoever starts Bezel by its icon has no terminal to read.
fn show_failure(message: &str) {
    const SET_BY_LAUNCHERS: [&str; 3] =
        ["GIO_LAUNCHED_DESKTOP_FILE", "DESKTOP_STARTUP_ID", "XDG_ACTIVATION_TOKEN"];
    let by_icon =
        !cfg!(target_os = "linux") || SET_BY_LAUNCHERS.iter().any(|name| std::env::var_os(name).is_some());
    if by_icon && !std::io::stderr().is_terminal() {
        let dialog = rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error);
        dialog.set_title("Bezel could not start").set_description(message).show();
    }
}

fn print(text: &str) -> ExitCode {
    println!("{text}");
    ExitCode::SUCCESS
}

fn run(model: Option<&str>) -> Result<(), Box<dyn std::error::Error>> {
    #[cfg(target_os = "linux")]
    nvidia::avoid_blank_window();

    // A path must mean the same to a Bezel that was started in another folder.
    let model = model.map(|model| match std::path::absolute(model) {
        Ok(path) if path.exists() => path.to_string_lossy().into_owned(),
        _ => model.to_owned(),
    });
    let home = Home::from_env()?;
    let Some(instance) = instance::claim(home.data(), model.as_deref())? else { return Ok(()) };
    bezel_core::start_log(&home);

    // The database and the model open while the webview starts.
    let desktop = Arc::new(Desktop::default());
    let app = App::open(home.clone(), desktop.clone(), model.as_deref());

    let context = tauri::generate_context!();
    #[cfg(debug_assertions)]
    let context = live_ui::serve(context);

    tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .manage(app.clone())
        .manage(desktop.clone())
        .invoke_handler(tauri::generate_handler![
            call,
            subscribe,
            quit,
            attachments::receive,
            attachments::receive_drop
        ])
        .register_asynchronous_uri_scheme_protocol("attachment", attachments::serve)
        .setup(move |shell| {
            menu::install(shell.handle(), app.clone())?;
            let window = window::open(shell.handle(), &app, &home)?;
            desktop.attach(window.clone());
            instance.listen(move |model| {
                window::raise(&window);
                if let Some(model) = model {
                    app.start_chat_with(model);
                }
            });
            Ok(())
        })
        .build(context)?
        .run(|shell, event| {
            if let RunEvent::Exit = event {
                let app = shell.state::<Arc<App>>();
                window::save_size(shell, &app);
                app.close();
            }
        });
    Ok(())
}
