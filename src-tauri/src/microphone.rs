//! The default microphone, through cpal: WebKitGTK gives a page none.

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use bezel_core::OnSamples;
use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{Device, ErrorKind, FromSample, Sample, SampleFormat, SizedSample, Stream, StreamConfig};

/// How long the listener waits to be asked again when the device gives nothing.
const PATIENCE: Duration = Duration::from_millis(100);

type Heard = Result<Vec<f32>, cpal::Error>;

pub fn listen(listener: &mut OnSamples) -> io::Result<()> {
    let device =
        cpal::default_host().default_input_device().ok_or_else(|| io::Error::other("none was found"))?;
    let supported = device.default_input_config().map_err(io::Error::other)?;
    let rate = supported.sample_rate();
    let open = match supported.sample_format() {
        SampleFormat::U8 => open::<u8>,
        SampleFormat::I16 => open::<i16>,
        SampleFormat::I24 => open::<cpal::I24>,
        SampleFormat::I32 => open::<i32>,
        _ => open::<f32>,
    };
    let (sender, heard) = mpsc::channel();
    let stream = open(&device, supported.into(), sender).map_err(io::Error::other)?;
    stream.play().map_err(io::Error::other)?;
    loop {
        let samples = match heard.recv_timeout(PATIENCE) {
            Ok(samples) => samples.map_err(io::Error::other)?,
            Err(RecvTimeoutError::Timeout) => Vec::new(),
            Err(RecvTimeoutError::Disconnected) => return Err(io::Error::other("it has stopped")),
        };
        if listener(&samples, rate).is_break() {
            return Ok(());
        }
    }
}

fn open<T: SizedSample>(
    device: &Device,
    config: StreamConfig,
    sender: Sender<Heard>,
) -> Result<Stream, cpal::Error>
where
    f32: FromSample<T>,
{
    let (channels, failures) = (usize::from(config.channels), sender.clone());
    let mono = move |frame: &[T]| {
        frame.iter().map(|&sample| f32::from_sample(sample)).sum::<f32>() / channels as f32
    };
    device.build_input_stream(
        config,
        move |data: &[T], _: &_| drop(sender.send(Ok(data.chunks(channels).map(mono).collect()))),
        move |error: cpal::Error| {
            if !matches!(error.kind(), ErrorKind::DeviceChanged | ErrorKind::Xrun | ErrorKind::RealtimeDenied)
            {
                failures.send(Err(error)).ok();
            }
        },
        None,
    )
}
