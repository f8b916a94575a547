//! What the name of a GGUF file says about it.

/// The kinds of quantisation in the order in which they are chosen when none is named.
const PREFERRED: [&str; 6] = ["Q4_K_M", "Q4_0", "Q4", "Q5", "Q6", "Q8"];

/// Kinds whose blocks the engine cannot decode.
const UNSUPPORTED: [&str; 4] = ["IQ1", "IQ2", "Q1", "TQ"];

/// The words by which publishers mark drafters, of Gemma 4's own kind or of another.
const DRAFTERS: [&str; 5] = ["assistant", "dflash", "dspark", "eagle3", "mtp"];

/// How surely a name is a drafter's. A fine-tune may be called "assistant" too, so the header has the last word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Drafting {
    No,
    /// The mark is within the name.
    Likely,
    /// The name starts with the mark, as llama.cpp's converter writes it.
    Surely,
}

impl Drafting {
    pub fn of(name: &str) -> Self {
        match words(name).position(|word| DRAFTERS.iter().any(|mark| mark.eq_ignore_ascii_case(word))) {
            None => Self::No,
            Some(0) => Self::Surely,
            Some(_) => Self::Likely,
        }
    }

    pub fn of_repo(repo: &str) -> Self {
        Self::of(repo.rsplit('/').next().unwrap_or_default())
    }
}

pub(super) fn words(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphanumeric())
}

pub(super) fn names_gemma_4(name: &str) -> bool {
    name.to_lowercase().replace(['-', '_', ' '], "").contains("gemma4")
}

#[derive(Clone, Copy)]
pub(super) struct GgufName<'a> {
    /// The name without its folder, shard numbers and extension.
    pub stem: &'a str,
    /// Which shard this is, from 1, and of how many.
    pub shard: (usize, usize),
}

impl<'a> GgufName<'a> {
    pub fn parse(path: &'a str) -> Option<Self> {
        let (name, extension) = path.rsplit('/').next()?.rsplit_once('.')?;
        let whole = Self { stem: name, shard: (1, 1) };
        extension.eq_ignore_ascii_case("gguf").then(|| Self::split(name).unwrap_or(whole))
    }

    /// Reads `stem-00001-of-00002`, as safetensors are numbered too.
    pub fn split(name: &'a str) -> Option<Self> {
        let (rest, count) = name.rsplit_once("-of-")?;
        let (stem, index) = rest.rsplit_once('-')?;
        Some(Self { stem, shard: (index.parse().ok()?, count.parse().ok()?) })
    }

    /// Whether it holds the vision and audio towers.
    pub fn is_projector(self) -> bool {
        self.stem.to_lowercase().contains("mmproj")
    }

    /// Whether this is the file to open for a model or a drafter, and not a later shard or a companion.
    pub fn opens_a_model(self) -> bool {
        let stem = self.stem.to_lowercase();
        // "x-Q4_K_M-imatrix" is a model that was quantised with one.
        let is_imatrix =
            stem.starts_with("imatrix") || (stem.contains("imatrix") && self.label() == self.stem);
        self.shard.0 == 1 && !self.is_projector() && !is_imatrix
    }

    pub fn drafting(self) -> Drafting {
        Drafting::of(self.stem)
    }

    /// Whether it is a drafter that `repo` holds beside its models, and so goes by its whole name.
    pub fn is_aside_in(self, repo: &str) -> bool {
        self.drafting() > Drafting::of_repo(repo)
    }

    /// `Q4_K_M`, say, or the whole stem if it names no quantisation.
    pub fn label(self) -> String {
        let stem = self.stem.to_ascii_uppercase();
        let quantization = stem.rsplit(['-', '.']).find_map(|word| {
            let mut starts = std::iter::once(0).chain(word.match_indices('_').map(|(at, _)| at + 1));
            starts.find(|&at| names_a_quantization(&word[at..])).map(|at| &word[at..])
        });
        quantization.unwrap_or(self.stem).to_owned()
    }

    pub fn is_supported(self) -> bool {
        let label = self.label();
        !UNSUPPORTED.iter().any(|kind| label.starts_with(kind))
    }
}

fn names_a_quantization(word: &str) -> bool {
    let numbered = |prefix: &&str| {
        word.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    ["Q", "IQ", "TQ"].iter().any(numbered)
        || ["BF16", "F16", "FP16", "F32", "MXFP4", "NVFP4"].iter().any(|kind| word.starts_with(kind))
}

/// Lower is better.
pub(super) fn preference(label: &str) -> usize {
    PREFERRED.iter().position(|kind| label.contains(kind)).unwrap_or(PREFERRED.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_read_from_each_publishers_style() {
        for (file, label) in [
            ("gemma-4-E2B_q4_0-it.gguf", "Q4_0"),
            ("gemma-4-12b-it-qat-q4_0.gguf", "Q4_0"),
            ("gemma-4-E4B-it-UD-Q4_K_XL.gguf", "Q4_K_XL"),
            ("gemma-4-E4B-it.IQ4_XS.GGUF", "IQ4_XS"),
            ("BF16/gemma-4-31B-it-BF16-00001-of-00002.gguf", "BF16"),
            ("gemma-4-26B-A4B-it-MXFP4_MOE.gguf", "MXFP4_MOE"),
            ("gemma-4-E4B-it-IQ3_XXS-imatrix.gguf", "IQ3_XXS"),
            ("模型-qat.gguf", "模型-qat"),
        ] {
            let name = GgufName::parse(file).unwrap();
            assert_eq!(name.label(), label);
            assert!(name.opens_a_model() && name.is_supported(), "{file}");
        }
    }

    #[test]
    fn companions_open_no_model() {
        for file in
            ["mmproj-F16.gguf", "gemma-4-E2B-it-mmproj.gguf", "x-Q8_0-00002-of-00002.gguf", "x-imatrix.gguf"]
        {
            assert!(!GgufName::parse(file).unwrap().opens_a_model(), "{file}");
        }
    }
}
