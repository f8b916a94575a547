//! WebKitGTK's paste event carries no picture and no file, so they are read from GTK.

use std::io::{self, Cursor};

use bezel_core::Incoming;
use gtk::gdk::{Atom, SELECTION_CLIPBOARD};
use gtk::gdk_pixbuf::Pixbuf;
use gtk::{Clipboard, glib};

pub fn read() -> Vec<Incoming> {
    let clipboard = Clipboard::get(&SELECTION_CLIPBOARD);
    let uris = clipboard.wait_for_uris();
    let paths = uris.iter().filter_map(|uri| glib::filename_from_uri(uri).ok());
    let files: Vec<_> = paths.map(|(path, _host)| Incoming::Path(path)).collect();
    if !files.is_empty() {
        return files;
    }
    let picture = ["png", "jpeg", "webp"].into_iter().find_map(|format| {
        let bytes = clipboard.wait_for_contents(&Atom::intern(&format!("image/{format}")))?.data();
        (!bytes.is_empty()).then(|| Incoming::Bytes { name: format!("Pasted picture.{format}"), bytes })
    });
    picture.into_iter().collect()
}

pub fn read_text() -> Option<String> {
    Clipboard::get(&SELECTION_CLIPBOARD).wait_for_text().map(String::from)
}

pub fn write_picture(png: Vec<u8>) -> io::Result<()> {
    Clipboard::get(&SELECTION_CLIPBOARD)
        .set_image(&Pixbuf::from_read(Cursor::new(png)).map_err(io::Error::other)?);
    Ok(())
}
