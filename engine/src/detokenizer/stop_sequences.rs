//! Ends an answer before the first of some texts, which may be split over any number of tokens.

pub(crate) struct StopSequences {
    texts: Vec<String>,
    /// The end of the answer, for as long as it may be the start of one of the texts.
    held: String,
    matched: Option<String>,
}

impl StopSequences {
    pub fn new(texts: &[String]) -> Self {
        let texts = texts.iter().filter(|text| !text.is_empty()).cloned().collect();
        Self { texts, held: String::new(), matched: None }
    }

    pub fn has_matched(&self) -> bool {
        self.matched.is_some()
    }

    pub fn matched(&self) -> Option<&str> {
        self.matched.as_deref()
    }

    /// What can now be shown.
    pub fn push(&mut self, more: &str) -> String {
        if self.has_matched() {
            return String::new();
        }
        self.held.push_str(more);
        if let Some((start, text)) =
            self.texts.iter().filter_map(|text| Some((self.held.find(text)?, text))).min()
        {
            self.matched = Some(text.clone());
            self.held.truncate(start);
            return self.finish();
        }
        let may_start = |&at: &usize| self.texts.iter().any(|text| text.starts_with(&self.held[at..]));
        let free = self.held.char_indices().map(|(at, _)| at).find(may_start).unwrap_or(self.held.len());
        self.held.drain(..free).collect()
    }

    pub fn finish(&mut self) -> String {
        std::mem::take(&mut self.held)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn however_the_answer_is_cut_it_ends_before_the_text() {
        proptest!(seeded(300), |(pieces in prop::collection::vec("[aé]{0,3}", 0..8), stop in "[aé]{1,4}")| {
            let mut stop_sequences = StopSequences::new(&[String::new(), stop.clone()]);
            let shown = pieces.iter().map(|piece| stop_sequences.push(piece)).collect::<String>() + &stop_sequences.finish();
            let whole = pieces.concat();
            prop_assert_eq!(shown, whole.split(&stop).next().unwrap());
            prop_assert_eq!(stop_sequences.matched(), whole.contains(&stop).then_some(&*stop));
        });
    }
}
