//! What each monitor shows, in its own pixels.

use tauri::AppHandle;

use super::overlay::Screen;

#[cfg(target_os = "linux")]
pub fn capture(shell: &AppHandle) -> Result<Vec<Screen>, String> {
    use image::imageops::crop_imm;

    let desktop = crate::main_thread::on_main_thread(shell, root_window).ok().flatten();
    let desktop = desktop.ok_or("the X server gave no picture")?;
    let monitors = shell.available_monitors().map_err(|cause| cause.to_string())?;
    let screen = |monitor: &tauri::Monitor| {
        let (corner, size) = (*monitor.position(), monitor.size());
        let pixels = crop_imm(&desktop, corner.x as u32, corner.y as u32, size.width, size.height).to_image();
        Screen { corner, pixels }
    };
    Ok(monitors.iter().map(screen).collect())
}

/// It spans all monitors.
#[cfg(target_os = "linux")]
fn root_window() -> Option<image::RgbImage> {
    use gtk::gdk::prelude::WindowExtManual;

    let root = gtk::gdk::Window::default_root_window();
    let pixbuf = root.pixbuf(0, 0, root.width(), root.height())?;
    let (width, channels) = (pixbuf.width() as usize, pixbuf.n_channels() as usize);
    let mut rgb = Vec::new();
    for row in pixbuf.read_pixel_bytes().chunks(pixbuf.rowstride() as usize) {
        match channels {
            3 => rgb.extend_from_slice(&row[..3 * width]),
            _ => rgb.extend(row.chunks(channels).take(width).flat_map(|pixel| &pixel[..3])),
        }
    }
    image::RgbImage::from_raw(width as u32, pixbuf.height() as u32, rgb)
}

#[cfg(windows)]
pub fn capture(_: &AppHandle) -> Result<Vec<Screen>, String> {
    let screen = |monitor: xcap::Monitor| {
        let corner = tauri::PhysicalPosition::new(monitor.x()?, monitor.y()?);
        Ok(Screen { corner, pixels: image::DynamicImage::from(monitor.capture_image()?).into_rgb8() })
    };
    let screens = xcap::Monitor::all().and_then(|monitors| monitors.into_iter().map(screen).collect());
    screens.map_err(|cause: xcap::XCapError| cause.to_string())
}
