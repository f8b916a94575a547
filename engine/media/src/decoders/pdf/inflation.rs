//! How much a PDF unpacks to. Its parser inflates each stream into memory, however large.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::ZlibDecoder;
use memchr::memmem;

use crate::limits::MAX_UNPACKED_BYTES;

/// A stream may be packed several times over.
const MAX_LAYERS: usize = 4;

/// Counts, without keeping anything. Pictures are left out: they are unpacked only when their page is drawn,
/// and have a limit in pixels.
pub(super) fn is_within_the_limit(pdf: &[u8]) -> bool {
    let (mut room, mut last_end) = (MAX_UNPACKED_BYTES, 0);
    for start in memmem::find_iter(pdf, b"stream") {
        let end = start + b"stream".len();
        let dictionary = &pdf[std::mem::replace(&mut last_end, end)..start];
        if dictionary.trim_ascii_end().ends_with(b">>") && !describes_a_picture(dictionary) {
            match room.checked_sub(unpacked_len(pdf[end..].trim_ascii_start(), room + 1)) {
                Some(left) => room = left,
                None => return false,
            }
        }
    }
    true
}

fn describes_a_picture(dictionary: &[u8]) -> bool {
    let subtype = memmem::rfind(dictionary, b"/Subtype").map(|at| &dictionary[at + b"/Subtype".len()..]);
    subtype.is_some_and(|value| value.trim_ascii_start().starts_with(b"/Image"))
}

fn unpacked_len(packed: &[u8], most: u64) -> u64 {
    let (mut stream, mut layers): (Box<dyn BufRead>, _) = (Box::new(packed), 0);
    while layers < MAX_LAYERS && stream.fill_buf().is_ok_and(is_zlib) {
        (stream, layers) =
            (Box::new(BufReader::with_capacity(1 << 16, ZlibDecoder::new(stream))), layers + 1);
    }
    let mut limited = stream.take(if layers == 0 { 0 } else { most });
    let before = limited.limit();
    // The parser keeps what comes before a fault, so that counts too.
    let _ = io::copy(&mut limited, &mut io::sink());
    before - limited.limit()
}

fn is_zlib(start: &[u8]) -> bool {
    matches!(*start, [method, flags, ..] if method & 0x0f == 8 && u16::from_be_bytes([method, flags]) % 31 == 0)
}
