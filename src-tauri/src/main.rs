//! The shell: windows, menus and dialogs around [`bezel_core::App`], which makes every decision.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod attachments;
mod background;
mod clipboard;
mod desktop;
#[cfg(target_os = "macos")]
mod drag_pasteboard;
mod instance;
mod launch;
mod lifetime;
#[cfg(debug_assertions)]
mod live_ui;
mod main_thread;
mod main_window;
mod menu;
mod microphone;
#[cfg(target_os = "linux")]
mod nvidia;
mod pages;
mod quick_window;
mod shortcuts;
mod snip;
mod window;

use std::io::IsTerminal;
use std::process::ExitCode;

use bezel_core::Home;
use tauri::{AppHandle, Manager, RunEvent};

use crate::launch::{Launch, Opens, USAGE};
use crate::pages::Pages;

/// For Windows, where the webview keeps Ctrl+Q from the menu.
#[tauri::command]
fn quit(shell: AppHandle) {
    shell.exit(0);
}

fn main() -> ExitCode {
    bezel_core::run_decoder_if_asked();
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    match arguments.first().and_then(|first| first.to_str()) {
        Some("--version" | "-V") => return print(concat!("bezel ", env!("CARGO_PKG_VERSION"))),
        Some("--help" | "-h") => return print(USAGE),
        _ => {}
    }
    let Some(launch) = Launch::parse(arguments) else {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    };
    run(launch).map_or_else(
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

fn run(mut launch: Launch) -> Result<(), Box<dyn std::error::Error>> {
    #[cfg(target_os = "linux")]
    nvidia::avoid_blank_window();

    let home = Home::from_env()?;
    let Some(instance) = instance::claim(home.data(), &launch)? else { return Ok(()) };
    bezel_core::start_log(&home);

    // The database and the model open while the webview starts.
    let pages = Pages::open(home, launch.model.take().as_deref(), background::set_up);

    let context = tauri::generate_context!();
    #[cfg(debug_assertions)]
    let context = live_ui::serve(context);

    tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .manage(pages)
        .manage(lifetime::Lifetime::new(launch.opens == Opens::Nothing))
        .manage(snip::Snipping::default())
        .invoke_handler(tauri::generate_handler![
            quit,
            pages::call,
            pages::subscribe,
            pages::page_is_ready,
            attachments::receive,
            attachments::receive_drop,
            quick_window::put_away,
            snip::attach_snip,
            snip::overlay::show_overlay,
            snip::overlay::end_snip,
        ])
        .register_asynchronous_uri_scheme_protocol("attachment", attachments::serve)
        .on_menu_event(|shell, event| background::choose_tray_item(shell, event.id().as_ref()))
        .setup(move |shell| {
            let shell = shell.handle().clone();
            main_window::open(&shell, launch.opens == Opens::MainWindow)?;
            obey(&shell, launch);
            instance.listen(move |launch| {
                if launch.opens == Opens::MainWindow {
                    main_window::raise(&shell);
                }
                obey(&shell, launch);
            });
            Ok(())
        })
        .build(context)?
        .run(|shell, event| match event {
            RunEvent::Exit => {
                main_window::save_size(shell);
                shell.state::<Pages>().close();
            }
            #[cfg(target_os = "macos")]
            RunEvent::Reopen { .. } => main_window::raise(shell),
            _ => {}
        });
    Ok(())
}

/// It returns at once.
fn obey(shell: &AppHandle, launch: Launch) {
    let main = shell.state::<Pages>().main.clone();
    if let Some(model) = &launch.model {
        main.app.start_chat_with(model);
    }
    match launch.opens {
        Opens::QuickAsk => quick_window::ask(shell),
        Opens::Snip => quick_window::snip_and_ask(shell),
        Opens::MainWindow if !launch.files.is_empty() => drop(std::thread::spawn(move || {
            main.ready.wait();
            main.app.start_chat_about(launch.paths());
        })),
        Opens::MainWindow | Opens::Nothing => {}
    }
}
