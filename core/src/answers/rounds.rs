//! An answer from its start to its end: the model writes, its calls are run, and it goes on with their results.

use std::sync::Arc;

use bezel_engine::{Generation, Request, ToolCall};

use super::Job;
use super::calls::Call;
use super::stream::Stream;
use crate::ask::Detail;
use crate::chats::{Attached, Ending, Form, Message, Part, StoredFile};
use crate::context::{Begun, Context, Question};
use crate::error::{Error, ErrorCode, Result};
use crate::events::Wait;
use crate::tools::{NOT_RUN, Output, Target};

/// After so many the answer ends, and the user can have it continue.
const MOST_ROUNDS: usize = 16;
/// Of a result's text. A small context allows less: a byte for each token, which is about a quarter of it.
const MOST_RESULT_BYTES: usize = 64 << 10;

/// An answer that is about to be written.
pub(super) struct Asked {
    pub question: Question,
    /// `None` while some of its tools are not known yet, or its sources, or its turn has not come.
    pub request: Result<Option<Request>>,
}

pub(super) struct Rounds {
    pub context: Context,
    pub job: Arc<Job>,
    pub question: Question,
    pub stream: Stream,
}

impl Rounds {
    /// Blocks until the answer has ended, and gives it as it was saved. `first` is under way already.
    pub fn run(mut self, first: Result<Option<Generation>>) -> Message {
        match first.and_then(|first| self.answer(first)) {
            Ok(ending) => self.stream.end(ending),
            Err(Error { code: ErrorCode::Cancelled, .. }) => self.stream.end(Ending::Stopped),
            Err(error) => self.stream.fail(error),
        }
        self.check_answer();
        self.stream.finish()
    }

    fn answer(&mut self, first: Option<Generation>) -> Result<Ending> {
        self.read_row_file()?;
        self.tell_of_whole_files();
        match self.question.form.clone() {
            None => self.write(first),
            Some(Form::Boxes) => self.find_boxes(),
            Some(Form::Cells { columns }) => self.fill_cells(&columns),
        }
    }

    fn write(&mut self, mut first: Option<Generation>) -> Result<Ending> {
        let chat = self.question.chat;
        let limit = self.context.preset(chat)?.answer_limit;
        let earlier_tokens = self.stream.tokens();
        for _ in 0..MOST_ROUNDS {
            let tokens_left = limit.map(|limit| limit.saturating_sub(self.stream.tokens() - earlier_tokens));
            let generation = match first.take() {
                Some(generation) => generation,
                None if tokens_left == Some(0) => return Ok(Ending::Length),
                None => self.generate(tokens_left)?,
            };
            let (ending, calls) =
                self.stream.receive(&self.job.model, generation, &self.context.toolbox(chat)?);
            let has_calls = !calls.is_empty();
            let may_run = matches!(ending, Ok(Ending::Finished | Ending::Length));
            for call in calls {
                self.answer_call(call, may_run);
            }
            if !has_calls || ending != Ok(Ending::Finished) {
                return ending;
            }
        }
        let cause = format!("the model used tools {MOST_ROUNDS} times in a row, which is the most at one go");
        self.check_for_stop().and(Err(Error::new(ErrorCode::Refused, cause)))
    }

    /// Has the model go on from all that the answer holds.
    fn generate(&mut self, tokens_left: Option<usize>) -> Result<Generation> {
        let job = self.job.clone();
        let Job { model, guard, .. } = &*job;
        if self.context.toolbox(guard.chat)?.is_starting {
            self.stream.wait_for(Wait::StartingTools);
            self.context.tools.wait_for(&self.context.preset(guard.chat)?.tools, &guard.cancel);
        }
        self.check_for_stop()?;
        self.question.begun =
            Begun { parts: self.stream.parts().clone(), files: self.stream.files().to_vec() };
        self.gather_sources()?;
        let mut request = self.context.request(&model.engine, &self.question, &guard.cancel)?;
        request.max_tokens = tokens_left;
        Ok(self.job.generate(request))
    }

    pub(super) fn check_for_stop(&self) -> Result<()> {
        if self.job.guard.cancel.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// Every call gets a result, whether or not it is run.
    fn answer_call(&mut self, call: Call, may_run: bool) {
        let (id, name, mut output) = match call {
            Call::Unusable { id, cause } => (id, String::new(), Output::error(cause)),
            Call::Ready { call, .. } if self.check_for_stop().is_err() => {
                (call.id, call.name, Output::error(NOT_RUN))
            }
            Call::Ready { call, .. } if !may_run => {
                (call.id, call.name, Output::error("The call was not run."))
            }
            Call::Ready { call, target } => {
                (call.id.clone(), call.name.clone(), self.run_call(call, &target))
            }
        };
        output.limit(MOST_RESULT_BYTES.min(self.job.model.engine.info().context));
        let mut files = Vec::new();
        for bytes in std::mem::take(&mut output.files) {
            match self.attach(&name, &bytes) {
                Ok(attached) => files.push(attached),
                Err(error) => output.say(&format!("[A file was left out: {error}]")),
            }
        }
        let hashes = files.iter().map(|attached| attached.file.hash.clone()).collect();
        let Output { text, is_error, .. } = output;
        self.stream.add_result(Part::ToolResult { call: id, text, is_error, files: hashes }, files);
    }

    fn run_call(&mut self, call: ToolCall, target: &Target) -> Output {
        let Job { guard, .. } = &*self.job;
        self.stream.wait_for(Wait::Approval);
        let on_start = || self.stream.wait_for(Wait::RunningTool);
        self.context.tools.run(guard.chat, target, call.arguments, &guard.cancel, on_start)
    }

    /// Decodes a file as it would a dropped one, and adds it to the answer.
    fn attach(&self, tool: &str, bytes: &[u8]) -> Result<Attached> {
        let Context { chats, attachments, .. } = &self.context;
        let (chat, name) = (self.question.chat, format!("File from {tool}"));
        let staged = attachments.files_of(chat).stage(bytes).map_err(Error::file("save", name.as_ref()))?;
        let attachment = staged.decode(&name, &self.job.guard.cancel)?;
        let file = StoredFile::of(&attachment, &staged.hash);
        if let Some(earlier) = self.stream.files().iter().find(|attached| attached.file.hash == file.hash) {
            return Ok(earlier.clone());
        }
        let detail = Detail::suggested_tokens(&attachment);
        let attached =
            chats.store_of(chat)?.attach_to(chat, Some(self.stream.id()), &name, detail, file, staged)?;
        attachments.adopt(&attached.file.hash, attachment)?;
        Ok(attached)
    }
}
