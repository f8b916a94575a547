//! Bezel's inference engine: attachments to prompt to model to tokens.
