//! What a prompt needs to know of the model that it is for.

use super::{Prompt, Vocabulary};
use crate::checkpoint::Checkpoint;
use crate::error::Result;
use crate::{Attachment, AttachmentKind};

pub(crate) trait PromptModel: Send + Sync {
    /// For its template, its tokenizer and its name.
    fn checkpoint(&self) -> &Checkpoint;

    fn vocabulary_size(&self) -> usize;

    /// The id that its template gives an attachment, if it takes this kind.
    fn placeholder(&self, kind: AttachmentKind) -> Option<u32>;

    /// Appends an attachment's markers and blocks. It is of a kind that has a placeholder.
    fn lay_out(
        &self,
        attachment: &Attachment,
        image_tokens: Option<usize>,
        vocabulary: &Vocabulary,
        prompt: &mut Prompt,
    ) -> Result<()>;
}
