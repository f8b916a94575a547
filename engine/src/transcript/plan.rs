//! Which of a request's sounds are heard as they are, and the prompt in which transcripts stand for the others.

use bezel_media::{Sound, clock};

use super::{Transcript, Transcripts};
use crate::error::{Error, Result};
use crate::prompt::{Expanded, Prompt};
use crate::runtime::RequestProcessor;
use crate::{Attachment, AttachmentKind, Message, Part, Request, Role};

/// Quick speech, with the times between its lines.
const TOKENS_PER_SECOND: usize = 6;

pub(crate) struct Plan {
    pub(super) request: Expanded,
    pub(super) recordings: Vec<Recording>,
    /// With the transcripts as they stood when the plan was made.
    pub prompt: Prompt,
}

/// A sound that reaches the model as its transcript.
pub(super) struct Recording {
    pub attachment: Attachment,
    pub sound: Sound,
    pub transcript: Transcript,
    message: usize,
    /// The tokens of its message without sound, and of the system prompt.
    rest: usize,
    /// Its share of what its message leaves of the context.
    room: usize,
}

impl Recording {
    pub fn is_transcribed(&self) -> bool {
        self.transcript.heard >= self.sound.len()
    }
}

impl Plan {
    /// A message's sounds are transcribed if it is because of them that it leaves no room to answer.
    pub fn new(processor: &RequestProcessor, transcripts: &Transcripts, request: &Request) -> Result<Self> {
        let request = processor.prompts.expand(request)?;
        let context = processor.context();
        let budget = context - request.0.answer_room(context);
        let mut plan = Self { prompt: processor.prompts.lay_out(&request)?, request, recordings: Vec::new() };
        if plan.prompt.ids.len() <= budget {
            return Ok(plan);
        }
        let Expanded(request) = &plan.request;
        for (index, message) in request.messages.iter().enumerate() {
            let sounds: Vec<_> = message.attachments().filter_map(|it| Some((it, it.sound()?))).collect();
            let tokens = |message: Message| -> Result<usize> {
                let system = request.messages.iter().filter(|message| message.role == Role::System).cloned();
                let alone = Request { messages: system.chain([message]).collect(), ..request.clone() };
                Ok(processor.prompts.lay_out(&Expanded(alone))?.ids.len())
            };
            if sounds.is_empty() || message.role == Role::Tool || tokens(message.clone())? <= budget {
                continue;
            }
            let rest = tokens(with_transcripts(message, &[]))?;
            let Some(room) = budget.checked_sub(rest) else { continue };
            plan.recordings.extend(sounds.iter().map(|&(attachment, sound)| Recording {
                attachment: attachment.clone(),
                sound: sound.clone(),
                transcript: transcripts.get(request.chat.as_deref(), attachment),
                message: index,
                rest,
                room: room / sounds.len(),
            }));
        }
        if plan.has_transcripts() {
            plan.prompt = plan.lay_out(processor)?;
        }
        Ok(plan)
    }

    pub fn has_transcripts(&self) -> bool {
        !self.recordings.is_empty()
    }

    /// Hours of work are not spent on transcripts that cannot be read.
    pub(super) fn check_room(&self, context: usize) -> Result<()> {
        for recordings in self.recordings.chunk_by(|a, b| a.message == b.message) {
            let mut tokens = recordings[0].rest;
            for Recording { attachment, transcript, .. } in recordings {
                tokens += transcript.tokens;
                if tokens >= context {
                    return Err(Error::Unsupported(format!(
                        "{}: its transcript fills the context of {context} tokens by {}; raise the context, or attach a part",
                        attachment.name(),
                        clock(Sound::time_of(transcript.heard)),
                    )));
                }
            }
        }
        Ok(())
    }

    pub fn is_ready(&self) -> bool {
        self.recordings.iter().all(Recording::is_transcribed)
    }

    pub fn transcribed(self) -> Vec<Attachment> {
        self.recordings.into_iter().map(|recording| recording.attachment).collect()
    }

    /// With a guess for the transcripts that are not whole yet, which leaves room for a follow-up.
    pub fn tokens(&self) -> usize {
        let guess = |Recording { sound, room, .. }: &Recording| {
            (sound.len() * TOKENS_PER_SECOND / Sound::RATE as usize).min(room * 3 / 4)
        };
        let unfinished = self.recordings.iter().filter(|recording| !recording.is_transcribed());
        self.prompt.ids.len() + unfinished.map(guess).sum::<usize>()
    }

    pub(super) fn lay_out(&self, processor: &RequestProcessor) -> Result<Prompt> {
        let Expanded(mut request) = self.request.clone();
        for recordings in self.recordings.chunk_by(|a, b| a.message == b.message) {
            let message = &mut request.messages[recordings[0].message];
            *message = with_transcripts(message, recordings);
        }
        processor.prompts.lay_out(&Expanded(request))
    }
}

/// Without its sounds. Transcripts go first, and are named only if there are several, as documents are.
fn with_transcripts(message: &Message, recordings: &[Recording]) -> Message {
    let spell = |recording: &Recording| {
        let name = format!(" name={:?}", recording.attachment.name());
        let name = if recordings.len() > 1 { &name } else { "" };
        let lines = if recording.is_transcribed() { &recording.transcript.lines } else { "" };
        Part::Text(format!("<transcript{name}>\n{lines}</transcript>"))
    };
    let is_sound = |part: &&Part| matches!(part, Part::Attachment(it) if it.kind() == AttachmentKind::Audio);
    let rest = message.parts().iter().filter(|part| !is_sound(part)).cloned();
    Message::new(message.role, recordings.iter().map(spell).chain(rest).collect())
}
