//! Our own picker: each monitor is covered with a still of itself, on which the user drags. Nothing is written.
//!
//! A region is given in shares of its monitor, so no scaling, whole or fractional, enters into it.

// A Mac has only the commands, which nothing calls there.
#![cfg_attr(target_os = "macos", allow(dead_code))]

use std::error::Error;
use std::io::Cursor;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use image::{ImageFormat, RgbImage, imageops};
use tauri::{AppHandle, Manager, PhysicalPosition, PhysicalSize, WebviewWindow, WindowEvent};

use super::Snipping;
use crate::window;

/// The left, top, right and bottom, from 0 to 1.
type Area = [f64; 4];

pub struct Screen {
    pub corner: PhysicalPosition<i32>,
    pub pixels: RgbImage,
}

struct Overlay {
    label: String,
    screen: Arc<Screen>,
    chosen: Sender<Option<(Arc<Screen>, Area)>>,
}

#[derive(Default)]
pub struct Overlays(Mutex<Vec<Overlay>>);

fn overlays(shell: &AppHandle) -> MutexGuard<'_, Vec<Overlay>> {
    shell.state::<Snipping>().inner().overlays.0.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A PNG of the region, unless the user declines.
pub fn pick(shell: &AppHandle, screens: Vec<Screen>) -> Result<Option<Vec<u8>>, Box<dyn Error>> {
    let (chosen, choice) = mpsc::channel();
    let opened = screens.into_iter().try_for_each(|screen| {
        // One that is being closed may still hold its label.
        let mut labels = (0..).map(|number| format!("snip-{number}"));
        let label = labels.find(|label| shell.get_webview_window(label).is_none()).unwrap_or_default();
        let screen = Arc::new(screen);
        overlays(shell).push(Overlay {
            label: label.clone(),
            screen: screen.clone(),
            chosen: chosen.clone(),
        });
        open(shell, &label, &screen)
    });
    drop(chosen);
    let choice = opened.map(|()| choice.recv().ok().flatten());
    let done = std::mem::take(&mut *overlays(shell));
    for window in done.iter().filter_map(|overlay| shell.get_webview_window(&overlay.label)) {
        window.destroy().ok();
    }
    let Some((screen, area)) = choice? else { return Ok(None) };
    Ok(Some(encode(&cut(&screen.pixels, area), ImageFormat::Png)?))
}

/// It stays hidden until its still has been drawn.
fn open(shell: &AppHandle, label: &str, Screen { corner, pixels }: &Screen) -> tauri::Result<()> {
    let builder = window::builder(shell, label, "snip.html").title("Snip").visible(false).decorations(false);
    let window = builder.shadow(false).always_on_top(true).skip_taskbar(true).build()?;
    window.set_position(*corner)?;
    window.set_size(PhysicalSize::new(pixels.width(), pixels.height()))?;
    let this = window.clone();
    window.on_window_event(move |event| {
        if let WindowEvent::CloseRequested { .. } = event {
            end_snip(this.clone(), None);
        }
    });
    Ok(())
}

#[tauri::command]
pub fn show_overlay(window: WebviewWindow) {
    window.set_fullscreen(true).ok();
    window::raise(&window);
}

#[tauri::command]
pub fn end_snip(window: WebviewWindow, area: Option<Area>) {
    if let Some(overlay) =
        overlays(window.app_handle()).iter().find(|overlay| overlay.label == window.label())
    {
        overlay.chosen.send(area.map(|area| (overlay.screen.clone(), area))).ok();
    }
}

/// As a BMP, which takes no time to make. `None` for any other window than an overlay.
pub fn screen_behind(shell: &AppHandle, label: &str) -> Option<Vec<u8>> {
    let screen = overlays(shell).iter().find(|overlay| overlay.label == label)?.screen.clone();
    encode(&screen.pixels, ImageFormat::Bmp).ok()
}

fn cut(pixels: &RgbImage, [left, top, right, bottom]: Area) -> RgbImage {
    let across = |share: f64| (share * f64::from(pixels.width())).round() as u32;
    let down = |share: f64| (share * f64::from(pixels.height())).round() as u32;
    let (width, height) =
        (across(right).saturating_sub(across(left)), down(bottom).saturating_sub(down(top)));
    imageops::crop_imm(pixels, across(left), down(top), width, height).to_image()
}

fn encode(pixels: &RgbImage, format: ImageFormat) -> image::ImageResult<Vec<u8>> {
    let mut bytes = Cursor::new(Vec::new());
    pixels.write_to(&mut bytes, format)?;
    Ok(bytes.into_inner())
}
