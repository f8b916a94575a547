//! The machine's own ffmpeg, held to one local file of a known container.

use std::env;
use std::ffi::OsString;
use std::io::{BufRead, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, Stdio};

use image::RgbImage;

use crate::decoders::colour::ColourSpace;
use crate::decoders::downmix::Downmix;
use crate::decoders::output::{SampleWriter, Sink};
use crate::decoders::tone_map::{Primaries, Transfer};
use crate::error::Cause;
use crate::limits::{MAX_HOURS, MAX_PIXELS};
use crate::{Sound, helpers};

/// An app that is started from the Dock has none of these in its `PATH`.
const OTHER_FOLDERS: [&str; 3] = ["/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin"];

/// Makes pixels square, and no side longer than 1,280, which is thrice what a frame's tokens show.
const SCALE: &str = "scale='max(1,iw*sar*min(1,1280/max(iw*sar,ih)))':'max(1,ih*min(1,1280/max(iw*sar,ih)))'";

const MAX_LOG_BYTES: u64 = 1 << 20;

pub(super) struct Ffmpeg {
    program: PathBuf,
    input: OsString,
    container: &'static str,
}

pub(super) struct Listing {
    /// Of each frame, in seconds and in order.
    pub times: Vec<f64>,
    pub end: f64,
    pub frame_pixels: u64,
    pub has_sound: bool,
    pub is_stereo: bool,
}

impl Ffmpeg {
    /// `BEZEL_FFMPEG` names the program, in place of the search.
    pub fn find(video: &Path, container: &'static str) -> Result<Self, Cause> {
        let search = || {
            let path = env::var_os("PATH").unwrap_or_default();
            let folders = env::split_paths(&path).chain(OTHER_FOLDERS.map(PathBuf::from));
            let name = format!("ffmpeg{}", env::consts::EXE_SUFFIX);
            folders
                .filter(|folder| folder.is_absolute())
                .map(|folder| folder.join(&name))
                .find(|file| file.is_file())
        };
        let program =
            env::var_os("BEZEL_FFMPEG").map(PathBuf::from).or_else(search).filter(|file| file.is_file());
        // With the protocol in front, no name can pass for an option or an address.
        let mut input = OsString::from("file:");
        input.push(video);
        Ok(Self { program: program.ok_or(Cause::NoFfmpeg)?, input, container })
    }

    /// Reads the packets and decodes none.
    pub fn list(&self) -> Result<Listing, Cause> {
        let output = self.run(None, &["-map", "0:V:0", "-map", "0:a:0?", "-c", "copy", "-f", "framecrc"])?;
        let output = String::from_utf8_lossy(&output);
        let tick = output.lines().find_map(|line| {
            let (numerator, denominator) = line.strip_prefix("#tb 0: ")?.split_once('/')?;
            Some((numerator.parse::<f64>().ok()?, denominator.parse::<f64>().ok()?))
        });
        let (numerator, denominator) =
            tick.ok_or_else(|| Cause::damaged("ffmpeg found no pictures in it"))?;
        let seconds = |ticks: i64| ticks as f64 * numerator / denominator;
        let frame_pixels = output.lines().find_map(|line| {
            let (width, height) = line.strip_prefix("#dimensions 0: ")?.split_once('x')?;
            width.parse::<u64>().ok()?.checked_mul(height.parse().ok()?)
        });
        let mut listing = Listing {
            times: Vec::new(),
            end: 0.0,
            frame_pixels: frame_pixels.unwrap_or(0),
            has_sound: output.contains("#tb 1: "),
            is_stereo: ["stereo", "2 channels"]
                .iter()
                .any(|name| output.contains(&format!("#channel_layout_name 1: {name}"))),
        };
        for packet in output.lines().filter_map(|line| line.strip_prefix("0,")) {
            let fields: Vec<i64> = packet.split(',').map_while(|field| field.trim().parse().ok()).collect();
            let [decoded, shown, length, ..] = fields[..] else { continue };
            // AVI has only the times of decoding. Frames before zero were edited out.
            let time = if shown == i64::MIN { decoded } else { shown };
            if time >= 0 {
                listing.times.push(seconds(time));
                listing.end = listing.end.max(seconds(time.saturating_add(length)));
            }
        }
        listing.times.sort_by(f64::total_cmp);
        Ok(listing)
    }

    /// Tells high dynamic range from the rest. Not every ffmpeg has the filters that would map it.
    pub fn colour_space(&self) -> Result<ColourSpace, Cause> {
        let arguments = ["-v", "info", "-map", "0:V:0", "-c", "copy", "-frames:v", "1", "-f", "null"];
        let log = self.follow(None, &arguments, |_| Ok(()))?;
        // The last is that of the output, which has only the chosen stream.
        let stream = log.lines().rfind(|line| line.contains("Stream #") && line.contains(": Video: "));
        let says = |name| stream.is_some_and(|stream| stream.contains(name));
        let primaries = if says("/bt709/") {
            Primaries::Bt709
        } else if says("/smpte432/") {
            Primaries::DisplayP3
        } else {
            Primaries::Bt2020
        };
        Ok(if says("smpte2084") {
            ColourSpace::Hdr(Transfer::Pq, primaries)
        } else if says("arib-std-b67") {
            ColourSpace::Hdr(Transfer::Hlg, primaries)
        } else {
            ColourSpace::Srgb
        })
    }

    /// The frames with these numbers, counted from the first after `start`.
    pub fn frames(&self, start: Option<f64>, numbers: &[usize]) -> Result<Vec<RgbImage>, Cause> {
        let wanted: Vec<_> = numbers.iter().map(|number| format!("eq(n,{number})")).collect();
        // One a second going in and coming out, so that ffmpeg neither drops nor repeats any.
        let filters = format!("select='{}',setpts=N/TB,{SCALE}", wanted.join("+"));
        let count = numbers.len().to_string();
        let choice = ["-map", "0:V:0", "-vf", &filters, "-r", "1", "-frames:v", &count];
        let output = self
            .run(start, &[&choice[..], &["-pix_fmt", "rgb24", "-c:v", "ppm", "-f", "image2pipe"]].concat())?;
        let mut rest = &output[..];
        Ok(std::iter::from_fn(|| next_ppm(&mut rest)).collect())
    }

    /// Stereo is mixed here, where two channels that are out of phase do not cancel.
    pub fn sound(&self, is_stereo: bool, sink: Sink) -> Result<(), Cause> {
        let count = if is_stereo { 2 } else { 1 };
        let [channels, rate, limit] =
            [count, Sound::RATE.into(), MAX_HOURS * 3600].map(|number| number.to_string());
        let arguments = ["-map", "0:a:0", "-ac", &channels, "-ar", &rate, "-t", &limit, "-f", "s16le"];
        self.follow(None, &arguments, |output| {
            let (mut writer, mut bytes) = (SampleWriter::keeping(0..usize::MAX, sink), Vec::new());
            let mut downmix = Downmix::default();
            while output.take(1 << 13).read_to_end(&mut bytes)? > 0 {
                let sample = |&bytes| f32::from(i16::from_le_bytes(bytes)) / 32768.0;
                let mut samples = bytes.as_chunks().0.iter().map(sample).collect();
                downmix.mix(&mut samples, count as usize);
                writer.write(&samples)?;
                bytes.clear();
            }
            writer.flush()
        })?;
        Ok(())
    }

    fn run(&self, start: Option<f64>, arguments: &[&str]) -> Result<Vec<u8>, Cause> {
        let mut bytes = Vec::new();
        self.follow(start, arguments, |output| Ok(output.read_to_end(&mut bytes).map(drop)?))?;
        Ok(bytes)
    }

    /// Gives the start of what ffmpeg logged.
    fn follow(
        &self,
        start: Option<f64>,
        arguments: &[&str],
        read: impl FnOnce(&mut ChildStdout) -> Result<(), Cause>,
    ) -> Result<String, Cause> {
        // In a file, as ffmpeg would stall on a second pipe that nobody empties.
        let mut complaints = tempfile::tempfile().map_err(Cause::no_room)?;
        let mut command = Command::new(&self.program);
        command.args(["-nostdin", "-v", "error", "-protocol_whitelist", "file", "-f", self.container]);
        command.args(["-max_pixels", &MAX_PIXELS.to_string()]);
        command.args(start.iter().flat_map(|start| ["-ss".into(), format!("{start:.6}")]));
        command.arg("-i").arg(&self.input).args(arguments).arg("pipe:1").stdin(Stdio::null());
        command.stdout(Stdio::piped()).stderr(complaints.try_clone()?);
        let child = helpers::spawn(&mut command).map_err(|error| Cause::Ffmpeg(error.to_string()))?;
        let mut output = child.lock().stdout.take().expect("it is piped");
        let result = read(&mut output);
        drop(output);
        let status = child.lock().wait()?;
        result?;
        let mut log = Vec::new();
        complaints.rewind()?;
        complaints.take(MAX_LOG_BYTES).read_to_end(&mut log)?;
        let log = String::from_utf8_lossy(&log).into_owned();
        if status.success() {
            return Ok(log);
        }
        if log.contains("no decoder found") || log.contains("Decoder (codec") {
            return Err(Cause::Encoding("a codec that this ffmpeg lacks".into(), "MP4 with H.264"));
        }
        let first = log.lines().next().and_then(|line| line.rsplit("] ").next());
        Err(Cause::Ffmpeg(first.map_or_else(|| status.to_string(), String::from)))
    }
}

/// ffmpeg writes a header of three lines, the second of which is the size.
fn next_ppm(rest: &mut &[u8]) -> Option<RgbImage> {
    let header: Vec<_> = rest.lines().take(3).collect::<Result<_, _>>().ok()?;
    let (width, height) = header.get(1)?.split_once(' ')?;
    let mut pixels = RgbImage::new(width.parse().ok()?, height.parse().ok()?);
    rest.read_exact(&mut pixels).ok()?;
    Some(pixels)
}
