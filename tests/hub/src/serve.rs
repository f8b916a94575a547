//! The routes that Bezel uses: a search, a revision's commit, a commit's tree, and a file.

use std::io::{self, Read, Write};
use std::time::Instant;

use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::{Fault, Files, Request, State, blob_name, is_large};

/// Small, so that every listing takes several pages.
const PAGE: usize = 5;

struct Reply {
    status: u16,
    header: String,
    body: Vec<u8>,
}

impl Reply {
    fn new(status: u16, header: impl Into<String>, body: impl Into<Vec<u8>>) -> Self {
        Self { status, header: header.into(), body: body.into() }
    }
}

pub fn answer(mut stream: impl Read + Write, state: &Mutex<State>) -> io::Result<()> {
    let request = read_request(&mut stream)?;
    let fault = {
        let state = &mut *state.lock();
        let (log, scripts) = match request.range_end {
            Some(_) => (&mut state.peeks, &mut state.peek_faults),
            None => (&mut state.requests, &mut state.faults),
        };
        log.push(request.clone());
        let mut scripts = scripts.iter_mut().filter(|(suffix, _)| request.path.ends_with(suffix));
        let is_expired = request.authorization.as_ref().is_some_and(|it| state.expired_tokens.contains(it));
        match is_expired {
            true => Some(Fault::Status(401, String::new())),
            false => scripts.find_map(|(_, faults)| faults.pop_front()),
        }
    };
    let Reply { status, header, body } = match &fault {
        Some(Fault::Status(status, header)) => Reply::new(*status, header, ""),
        _ => route(&request, fault.as_ref(), state).unwrap_or_else(|| Reply::new(404, "", "")),
    };
    let header = if header.is_empty() { header } else { header + "\r\n" };
    let head =
        format!("HTTP/1.1 {status} X\r\n{header}content-length: {}\r\nconnection: close\r\n\r\n", body.len());
    let sent = match fault {
        Some(Fault::CutAfter(bytes) | Fault::SilentAfter(bytes)) => bytes.min(body.len()),
        _ => body.len(),
    };
    stream.write_all(&[head.as_bytes(), &body[..sent]].concat())?;
    stream.flush()?;
    if matches!(fault, Some(Fault::SilentAfter(_))) {
        io::copy(&mut stream, &mut io::sink())?;
    }
    Ok(())
}

pub fn read_request(stream: &mut impl Read) -> io::Result<Request> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        let mut byte = [0];
        stream.read_exact(&mut byte)?;
        head.extend(byte);
    }
    let head = String::from_utf8_lossy(&head);
    let header = |name: &str| {
        head.lines()
            .filter_map(|line| line.split_once(": "))
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value)
    };
    let range = header("range").and_then(|range| range.strip_prefix("bytes=")?.split_once('-'));
    Ok(Request {
        path: percent_decode_str(head.split(' ').nth(1).unwrap()).decode_utf8_lossy().into_owned(),
        range_start: range.and_then(|(start, _)| start.parse().ok()),
        range_end: range.and_then(|(_, end)| end.parse().ok()),
        authorization: header("authorization").map(str::to_owned),
        time: Instant::now(),
    })
}

fn route(request: &Request, fault: Option<&Fault>, state: &Mutex<State>) -> Option<Reply> {
    let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
    if path == "/api/models" {
        return Some(search(query.strip_prefix("search=")?.split_once("&sort=")?.0, &state.lock()));
    }
    let parts: Vec<_> = path.strip_prefix("/api/models").unwrap_or(path).splitn(6, '/').collect();
    let ["", owner, name, verb, revision, ref file @ ..] = parts[..] else { return None };
    let commits = state.lock().repos.get(&format!("{owner}/{name}"))?.clone();
    let (commit, files) = commits.iter().rfind(|(commit, _)| revision == "main" || revision == commit)?;
    match (verb, file) {
        ("revision", []) => {
            Some(Reply::new(200, "", json!({ "sha": commit, "config": config(files) }).to_string()))
        }
        ("tree", []) => {
            Some(tree(files, path, query.strip_prefix("cursor=").map_or(0, |at| at.parse().unwrap())))
        }
        ("resolve", [file]) => Some(content(files.get(*file)?, request, fault)),
        _ => None,
    }
}

fn config(files: &Files) -> Option<Value> {
    serde_json::from_slice(files.get("config.json")?).ok()
}

/// A repo has been downloaded a thousand times for each of its commits.
fn search(words: &str, state: &State) -> Reply {
    let mut found = Vec::new();
    for (id, commits) in &state.repos {
        if words.split(' ').all(|word| id.to_lowercase().contains(&word.to_lowercase())) {
            let config = commits.last().and_then(|(_, files)| config(files));
            found.push(
                json!({ "id": id, "downloads": 1000 * commits.len(), "gated": false, "config": config }),
            );
        }
    }
    Reply::new(200, "", Value::from(found).to_string())
}

fn tree(files: &Files, path: &str, cursor: usize) -> Reply {
    let entry = |(path, content): (&String, &Vec<u8>)| {
        let lfs = is_large(path).then(|| json!({ "oid": blob_name(path, content) }));
        // Git holds only a pointer to a large file.
        let oid = blob_name("", if lfs.is_some() { b"pointer" } else { content });
        json!({ "type": "file", "path": path, "size": content.len(), "oid": oid, "lfs": lfs })
    };
    let next = cursor + PAGE;
    let link = if next < files.len() {
        format!("link: <{path}?cursor={next}>; rel=\"next\"")
    } else {
        String::new()
    };
    Reply::new(200, link, Value::from_iter(files.iter().skip(cursor).take(PAGE).map(entry)).to_string())
}

fn content(file: &[u8], request: &Request, fault: Option<&Fault>) -> Reply {
    let range_start = request.range_start;
    let (file, start) = match fault {
        Some(Fault::IgnoreRange) => (file, None),
        Some(Fault::StartAt(start)) => (file, Some(*start)),
        Some(Fault::Content(other)) => (&other[..], range_start),
        _ => (file, range_start),
    };
    match start {
        None => Reply::new(200, "", file),
        Some(start) if start >= file.len() => Reply::new(416, "", ""),
        Some(start) => {
            let end = request.range_end.unwrap_or(usize::MAX).clamp(start, file.len() - 1);
            Reply::new(206, format!("content-range: bytes {start}-{end}/{}", file.len()), &file[start..=end])
        }
    }
}
