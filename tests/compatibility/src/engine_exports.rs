//! What `bezel-engine` exported.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bezel_engine::{
    Attachment, AttachmentKind, BackendChoice, Cancel, Completion, Device, Draft, Drafts, Engine, Error,
    Event, Finish, Generation, LoadOptions, MediaError, Message, ModelInfo, ModelSummary, Part, Partial,
    Priority, Quantize, Request, Role, Sampling, Speed, Stage, Timings, Workload, devices, forget_chat,
    inspect,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

implement!(Engine, Event: [Send + Sync + 'static]);
implement!(Generation: [Iterator<Item = Event> + Send + 'static]);
implement!(Error, MediaError: [std::error::Error + Send + Sync + 'static]);
implement!(Error: [From<MediaError>]);
implement!(Event: [Debug]);
implement!(
    Attachment, AttachmentKind, BackendChoice, Cancel, Completion, Device, Draft, Drafts, Finish, LoadOptions,
    Message, ModelInfo, ModelSummary, Part, Partial, Priority, Quantize, Request, Role, Sampling, Speed, Stage,
    Timings, Workload: [Clone + Debug + Send + Sync + 'static]
);
implement!(
    AttachmentKind, BackendChoice, Drafts, Finish, Quantize, Role, Sampling, Speed, Stage, Timings, Workload: [Copy]
);
implement!(
    BackendChoice, Cancel, Completion, Draft, Drafts, Finish, LoadOptions, Partial, Priority, Quantize,
    Timings: [Default]
);
implement!(
    AttachmentKind, BackendChoice, Device, Draft, Drafts, Finish, LoadOptions, Quantize, Role, Stage, Workload: [Eq]
);
implement!(Sampling, Speed: [PartialEq]);
implement!(BackendChoice, Quantize: [Hash]);
implement!(BackendChoice, Device: [Display]);
implement!(BackendChoice: [Serialize + DeserializeOwned]);

fields!(Completion {
    finish: Finish,
    text: String,
    thought: String,
    prompt_tokens: Vec<u32>,
    reused_tokens: usize,
    tokens: Vec<u32>,
    logprobs: Vec<Vec<(u32, f32)>>,
    drafts: Drafts,
    timings: Timings,
});
fields!(Device { backend: BackendChoice, name: String, reason: String });
fields!(Drafts { proposed: usize, accepted: usize });
fields!(LoadOptions {
    backend: BackendChoice,
    adapter: Option<String>,
    quantize: Quantize,
    threads: Option<usize>,
    context: Option<usize>,
    prefill_chunk: Option<usize>,
    cache_dir: Option<PathBuf>,
    draft: Draft,
});
fields!(ModelInfo {
    name: String,
    sees: bool,
    hears: bool,
    thinks: bool,
    context: usize,
    sampling: Sampling,
    device: Device,
    notices: Vec<String>,
});
fields!(ModelSummary {
    name: String,
    sees: bool,
    hears: bool,
    quantization: String,
    file_bytes: u64,
    memory_bytes: u64,
});
fields!(Request {
    messages: Vec<Message>,
    think: bool,
    sampling: Option<Sampling>,
    seed: Option<u64>,
    max_tokens: Option<usize>,
    image_tokens: Option<usize>,
    resume: Option<Partial>,
    logprobs: usize,
    stop: Vec<String>,
    logit_bias: Vec<(u32, f32)>,
    chat: Option<String>,
    priority: Priority,
});
fields!(Speed { prefill: f64, decode: f64 });
fields!(Timings { encode: Duration, prefill: Duration, decode: Duration });
fields!(Workload { prompt_tokens: usize, generated_tokens: usize, depth: usize, sequences: usize });

const MOST_FILES: usize = Message::MOST_FILES;
const WORKLOAD: Workload = Workload::new(512_usize, 64_usize);

fn literals(
    temperature: f32,
    top_k: usize,
    top_p: f32,
    thought: String,
    text: String,
) -> (Sampling, Partial) {
    (Sampling { temperature, top_k, top_p }, Partial { thought, text })
}

fn variants() {
    let _ = [AttachmentKind::Image, AttachmentKind::Audio, AttachmentKind::Video, AttachmentKind::Document];
    let _ = [BackendChoice::Auto, BackendChoice::Cpu, BackendChoice::Wgpu, BackendChoice::Mlx];
    let _ = [Draft::Off, Draft::Lookup, Draft::Assistant(PathBuf::new())];
    let _ = [Finish::Stop, Finish::Length, Finish::Cancelled];
    let _ = [Quantize::Auto, Quantize::None, Quantize::Bits8, Quantize::Bits4];
    let _ = [Role::System, Role::User, Role::Assistant];
    let _ = [Stage::Loading, Stage::Transcribing, Stage::Encoding, Stage::Reading];
    let _: (fn(String) -> Part, fn(Attachment) -> Part) = (Part::Text, Part::Attachment);

    let _: [fn(String) -> Event; 3] = [Event::Thought, Event::Text, Event::Notice];
    let _: (fn(Completion) -> Event, fn(Error) -> Event) = (Event::Done, Event::Error);
    let _ = |stage: Stage, done: usize, total: usize| Event::Progress { stage, done, total };
    let _ = |id: u32, logprob: f32, likeliest: Vec<(u32, f32)>| Event::Token { id, logprob, likeliest };

    let _: [fn(String) -> Error; 3] = [Error::Unsupported, Error::Device, Error::Internal];
    let _: fn(MediaError) -> Error = Error::Media;
    let _ = [Error::NotFinite, Error::Cancelled];
    let _ = |file: PathBuf, cause: String| Error::Checkpoint { file, cause };
    let _ = |needed: usize, context: usize| Error::ContextFull { needed, context };
}

fn functions() {
    let _: fn() -> Vec<Device> = devices;

    let _: fn() -> Cancel = Cancel::new;
    let _: fn(&Cancel) = Cancel::cancel;
    let _: fn(&Cancel) -> bool = Cancel::is_cancelled;
    let _: fn(&Cancel) -> Cancel = Cancel::child;

    let _: fn(&Engine) -> ModelInfo = Engine::info;
    let _: fn(&Engine, &Attachment) -> Result<(), Error> = Engine::accepts;
    let _: fn(&Engine, &Request) -> Result<usize, Error> = Engine::count_tokens;
    let _: fn(&Engine, &Request) -> Result<Vec<Attachment>, Error> = Engine::transcribed;
    let _: fn(&Engine, u32) -> String = Engine::token_text;
    let _: fn(&Engine, Request, &Cancel) -> Generation = Engine::generate;
    let _: fn(&Engine, Request, &Cancel) = Engine::read_ahead;
    let _: fn(&Engine, &str) = Engine::forget;
    let _: fn(&Engine, Workload, &Cancel) -> Result<Speed, Error> = Engine::benchmark;
    let _: fn(Generation) -> Result<Completion, Error> = Generation::finish;

    let _: fn(Vec<Message>) -> Request = Request::new;
    let _: fn(&Request, usize) -> usize = Request::answer_room;
    let _: fn(&Priority, bool) = Priority::set_visible;
    let _: fn(&Priority) -> bool = Priority::is_visible;
    let _: fn(Role, Vec<Part>) -> Message = Message::new;

    let _: fn(&[u8]) -> Option<AttachmentKind> = AttachmentKind::of;
    let _: fn(Attachment) -> Attachment = Attachment::with_pages_as_pictures;
    let _: fn(Attachment, usize) -> Attachment = Attachment::with_image_tokens;
    let _: fn(&Attachment) -> &str = Attachment::name;
    let _: fn(&Attachment) -> AttachmentKind = Attachment::kind;
    let _: fn(&Attachment) -> &'static str = Attachment::mime;
    let _: fn(&Attachment) -> Option<(u32, u32)> = Attachment::dimensions;
    let _: fn(&Attachment) -> Option<Duration> = Attachment::duration;
    let _: fn(&Attachment) -> Vec<Range<Duration>> = Attachment::pieces;
    let _: fn(&Attachment) -> Option<usize> = Attachment::pages;
    let _: fn(&Attachment) -> bool = Attachment::has_text;
    let _: fn(&Attachment, u32) -> Option<Vec<u8>> = Attachment::thumbnail;
}

/// The arguments have only the traits that were asked for, so a new bound is a break too.
fn generic_functions(
    path: impl AsRef<Path> + Copy,
    text: impl Into<String> + Copy,
    bytes: impl AsRef<[u8]>,
    attachments: impl IntoIterator<Item = Attachment>,
    on_progress: impl FnMut(f32),
    options: &LoadOptions,
) {
    let _: Result<Engine, Error> = Engine::load(path, options);
    let _: Result<Engine, Error> = Engine::load_with(path, options, &Cancel::new(), on_progress);
    let _: Result<ModelSummary, Error> = inspect(path);
    let () = forget_chat(path, "chat");

    let _: [Result<Attachment, MediaError>; 3] =
        [Attachment::open(path), Attachment::open_as(text, path), Attachment::from_bytes(text, bytes)];
    let _: [Message; 4] = [
        Message::text(Role::User, text),
        Message::system(text),
        Message::assistant(text),
        Message::user(text, attachments),
    ];
}
