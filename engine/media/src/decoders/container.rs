//! What the decoders do not tell of files that are made of chunks: whether they are whole, and what they hold.

use std::iter::from_fn;

const EBML: &[u8] = b"\x1a\x45\xdf\xa3";
const SEGMENT: &[u8] = b"\x18\x53\x80\x67";
const TRACKS: &[u8] = b"\x16\x54\xae\x6b";
const TRACK_ENTRY: &[u8] = b"\xae";
const TRACK_TYPE: &[u8] = b"\x83";

/// A box of MP4, an element of Matroska, a page of Ogg, or a chunk of PNG or WebP.
struct Chunk<'a> {
    id: &'a [u8],
    body: &'a [u8],
    is_whole: bool,
}

/// Reads a chunk's id, the length of its header, and that of its body unless it runs to the end.
type Header = fn(&[u8]) -> Option<(&[u8], usize, Option<u64>)>;

pub(super) fn is_cut_off(bytes: &[u8]) -> bool {
    // Phones append trailers of their own, so only the chunks with content count.
    let is_short =
        |header, ids: &[&[u8]]| chunks(bytes, header).any(|chunk| !chunk.is_whole && ids.contains(&chunk.id));
    match bytes {
        [_, _, _, _, b'f', b't', b'y', b'p', ..] => is_short(iso_box, &[b"moov", b"mdat", b"meta"]),
        _ if bytes.starts_with(EBML) => is_short(element, &[SEGMENT]),
        _ => is_short(ogg_page, &[b"OggS"]),
    }
}

pub(super) fn mp4_has_video(bytes: &[u8]) -> bool {
    let handlers = descend(bytes, iso_box, &[b"moov", b"trak", b"mdia", b"hdlr"]);
    handlers.iter().any(|handler| handler.get(8..12) == Some(b"vide"))
}

pub(super) fn matroska_has_video(bytes: &[u8]) -> bool {
    descend(bytes, element, &[SEGMENT, TRACKS, TRACK_ENTRY, TRACK_TYPE]).contains(&&[1][..])
}

/// The seconds that an MP4 of one track says to skip, such as AAC's warm-up, and to play after them.
pub(super) fn mp4_edit(bytes: &[u8]) -> Option<(f64, Option<f64>)> {
    let only = |path: &[&[u8]]| <[&[u8]; 1]>::try_from(descend(bytes, iso_box, path)).ok().map(|[body]| body);
    // Version 1 of each of these boxes has wider times.
    let width = |body: &[u8]| if body.first() == Some(&1) { 8 } else { 4 };
    let scale = |body: &[u8]| number(body, 4 + 2 * width(body), 4).filter(|&scale| scale > 0);
    let movie_scale = scale(only(&[b"moov", b"mvhd"])?)?;
    let media_scale = scale(only(&[b"moov", b"trak", b"mdia", b"mdhd"])?)?;
    let edits = only(&[b"moov", b"trak", b"edts", b"elst"]).filter(|edits| number(edits, 4, 4) == Some(1))?;
    let (played, skipped) = (number(edits, 8, width(edits))?, number(edits, 8 + width(edits), width(edits))?);
    let played = (played > 0).then(|| played as f64 / movie_scale as f64);
    (skipped < i32::MAX as u64).then(|| (skipped as f64 / media_scale as f64, played))
}

/// The bodies of those with this id, each with its checksum. Another kind of file has none.
pub(super) fn png_chunks<'a>(bytes: &'a [u8], id: &[u8; 4]) -> impl Iterator<Item = &'a [u8]> {
    let rest = bytes.strip_prefix(b"\x89PNG\r\n\x1a\n").unwrap_or_default();
    let header: Header = |bytes| Some((bytes.get(4..8)?, 8, Some(number(bytes, 0, 4)? + 4)));
    chunks(rest, header).filter(move |chunk| chunk.id == id).map(|chunk| chunk.body)
}

/// The bodies of those with this id, each padded to an even length.
pub(super) fn webp_chunks<'a>(bytes: &'a [u8], id: &[u8; 4]) -> impl Iterator<Item = &'a [u8]> {
    let header: Header = |bytes| {
        let len = u32::from_le_bytes(*bytes.get(4..)?.first_chunk()?);
        Some((&bytes[..4], 8, Some(u64::from(len).next_multiple_of(2))))
    };
    let rest = bytes.get(12..).unwrap_or_default();
    chunks(rest, header).filter(move |chunk| chunk.id == id).map(|chunk| chunk.body)
}

fn chunks(mut rest: &[u8], header: Header) -> impl Iterator<Item = Chunk<'_>> {
    from_fn(move || {
        let (id, start, len) = header(rest)?;
        let after = rest.get(start..)?;
        let len = len.map_or(after.len(), |len| len.try_into().unwrap_or(usize::MAX));
        let body;
        (body, rest) = after.split_at(len.min(after.len()));
        Some(Chunk { id, body, is_whole: body.len() == len })
    })
}

/// The bodies of all chunks at the end of a path of ids.
fn descend<'a>(bytes: &'a [u8], header: Header, path: &[&[u8]]) -> Vec<&'a [u8]> {
    const MOST_MATCHES: usize = 256;
    path.iter().fold(vec![bytes], |parents, id| {
        let children = parents.into_iter().flat_map(|parent| chunks(parent, header));
        children.filter(|chunk| chunk.id == *id).map(|chunk| chunk.body).take(MOST_MATCHES).collect()
    })
}

fn iso_box(bytes: &[u8]) -> Option<(&[u8], usize, Option<u64>)> {
    let id = bytes.get(4..8)?;
    match number(bytes, 0, 4)? {
        0 => Some((id, 8, None)),
        1 => Some((id, 16, Some(number(bytes, 8, 8)?.checked_sub(16)?))),
        size => Some((id, 8, Some(size.checked_sub(8)?))),
    }
}

/// Its id and its length each say how wide they are by their leading zeros.
fn element(bytes: &[u8]) -> Option<(&[u8], usize, Option<u64>)> {
    let width =
        |at: usize| bytes.get(at).filter(|&&byte| byte != 0).map(|byte| byte.leading_zeros() as usize + 1);
    let id_width = width(0)?;
    let len_width = width(id_width)?;
    let unknown = (1 << (7 * len_width)) - 1;
    let len = number(bytes, id_width, len_width)? & unknown;
    Some((&bytes[..id_width], id_width + len_width, (len != unknown).then_some(len)))
}

fn ogg_page(bytes: &[u8]) -> Option<(&[u8], usize, Option<u64>)> {
    let id = bytes.get(..4).filter(|id| id == b"OggS")?;
    let lengths = bytes.get(26).and_then(|&count| bytes.get(27..27 + usize::from(count)));
    Some(match lengths {
        Some(lengths) => (id, 27 + lengths.len(), Some(lengths.iter().map(|&len| u64::from(len)).sum())),
        None => (id, id.len(), Some(u64::MAX)),
    })
}

/// Big-endian.
fn number(bytes: &[u8], at: usize, width: usize) -> Option<u64> {
    Some(bytes.get(at..at + width)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
}
