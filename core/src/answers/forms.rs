//! Answers that are held to a form, and are asked for in several fixed steps.

use bezel_engine::{Finish, Message};

use super::rounds::Rounds;
use crate::ask::{self, Conversation, Preset};
use crate::boxes::{self, Scene};
use crate::chats::{Ending, Part};
use crate::error::{Error, ErrorCode, Result};
use crate::events::Wait;
use crate::tables::Column;
use crate::tools::Toolbox;

impl Rounds {
    /// Each picture is asked about alone, with none of the chat, since a box does not say which one it is on.
    pub(super) fn find_boxes(&mut self) -> Result<Ending> {
        let job = self.job.clone();
        let (engine, cancel) = (&job.model.engine, &job.guard.cancel);
        let files = self.question.content.attachments.iter().map(|it| self.context.open(engine, it, cancel));
        let scene = Scene::of(&files.collect::<Result<Vec<_>>>()?);
        let pictures = scene.pictures();
        let has_several = match pictures.len() {
            0 => return Err(Error::new(ErrorCode::Invalid, "There is no picture to find anything in.")),
            count => count > 1,
        };
        let mut ending = Ending::Finished;
        for (number, picture) in (1..).zip(pictures) {
            let question = Message::user(&self.question.content.text, [picture.clone()]);
            let preset = Preset {
                schema: Some(boxes::schema(has_several.then_some(number))),
                temperature: Some(0.0),
                max_tokens: Some(boxes::MOST_TOKENS_OF_A_LIST),
                ..Preset::default()
            };
            let request = ask::request(&Conversation::new(vec![question]), &preset, engine)?;
            match self.stream.receive(&job.model, job.generate(request), &Toolbox::default()).0? {
                Ending::Finished => {}
                Ending::Length => ending = Ending::Length,
                other => return Ok(other),
            }
        }
        if ending == Ending::Finished && !self.stream.parts().text().contains('{') {
            self.stream.parts_mut().drop_words();
            self.stream.parts_mut().push(Part::Text { text: "Nothing was found.".into() });
        }
        Ok(ending)
    }

    /// It goes on after the cells that the row has.
    pub(super) fn fill_cells(&mut self, columns: &[Column]) -> Result<Ending> {
        let job = self.job.clone();
        let (engine, cancel) = (&job.model.engine, &job.guard.cancel);
        let mut cells = self.stream.parts().cells().to_vec();
        let words = self.question.content.text.clone();
        // The passages of a long file are found once, for all of its cells.
        let names: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
        self.question.content.text = format!("{words}\n{}", names.join(", "));
        self.question.begun.parts.drop_words();
        self.gather_sources()?;
        self.question.begun.parts.drop_words();
        self.stream.wait_for(Wait::Reading);
        for column in columns.iter().skip(cells.len()) {
            self.question.content.text = column.prompt(&words);
            let request =
                self.context.request_with(engine, &self.question, |chat| column.preset(chat), cancel)?;
            let answer = job.generate(request).finish()?;
            if answer.finish == Finish::Cancelled {
                return Ok(Ending::Stopped);
            }
            cells.push(column.cell(&answer, engine));
            self.stream.parts_mut().set_cells(columns, cells.clone());
        }
        // The model may have moved to another device.
        self.context.models.refresh(&job.model, None);
        Ok(Ending::Finished)
    }
}
