//! Where a PDF begins and ends, and why one cannot be opened.

use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use memchr::memmem;

use crate::decoders::file_type::SIGNATURE_BYTES;
use crate::error::Cause;

const HEADER: &[u8] = b"%PDF-";
const END: &[u8] = b"%%EOF";

/// Whether this is a PDF after some other bytes, such as a web server's warning, and not a text about one.
pub(in crate::decoders) fn has_late_header(bytes: &[u8]) -> bool {
    let Some(header) = header(bytes) else { return false };
    // An archive or an email may hold one as it is.
    let holds = |mark: &[u8]| memmem::find(&bytes[..header], mark).is_some();
    if holds(b"PK\x03\x04") || holds(b"ustar") || holds(b"boundary=") {
        return false;
    }
    let lines = bytes[header..].split(|byte| matches!(byte, b'\r' | b'\n')).map(<[u8]>::trim_ascii);
    let mut code = lines.filter(|line| !line.is_empty() && !line.starts_with(b"%"));
    let begins_an_object = |line: &[u8]| {
        let rest = line.iter().position(|byte| !matches!(byte, b'0'..=b'9' | b' '));
        rest.is_none_or(|rest| rest > 0 && line[rest..].starts_with(b"obj"))
    };
    let is_quoted = || {
        str::from_utf8(bytes).is_ok()
            && !bytes.contains(&0)
            && memmem::find(bytes, END).is_some()
            && !bytes.trim_ascii_end().ends_with(END)
    };
    matches!(bytes.get(header + HEADER.len()..), Some([b'1' | b'2', b'.', _, b'\r' | b'\n' | b' ', ..]))
        && code.next().map_or(bytes.len() == SIGNATURE_BYTES, begins_an_object)
        && !is_quoted()
}

fn header(bytes: &[u8]) -> Option<usize> {
    memmem::find(&bytes[..bytes.len().min(SIGNATURE_BYTES)], HEADER)
}

/// The parser would mend such a file, and leave out the pages that it lost. Anything but objects may follow
/// the end: padding, a signature or a web page.
pub(super) fn is_cut_off(bytes: &[u8]) -> bool {
    let end = memmem::rfind(bytes, END).max(memmem::rfind(bytes, b"startxref"));
    end.is_none_or(|end| memmem::find(&bytes[end..], b" 0 obj").is_some())
}

/// One that has only an owner's password opens without it.
pub(super) fn parse(bytes: &[u8]) -> Result<Pdf, Cause> {
    // The offsets in a file count from its header.
    Pdf::new(bytes[header(bytes).unwrap_or(0)..].to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::MissingIDEntry) => Cause::damaged("its key is missing"),
        LoadPdfError::Decryption(_) => Cause::Encrypted,
        LoadPdfError::Invalid if memmem::find(bytes, b"/Encrypt").is_some() => Cause::Encrypted,
        LoadPdfError::Invalid => Cause::damaged("its pages cannot be found"),
    })
}
