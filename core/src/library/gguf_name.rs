//! What the name of a GGUF file says about it.

/// The kinds of quantisation in the order in which they are chosen when none is named.
const PREFERRED: [&str; 6] = ["Q4_K_M", "Q4_0", "Q4", "Q5", "Q6", "Q8"];

/// Kinds whose blocks the engine cannot decode.
const UNSUPPORTED: [&str; 7] = ["IQ1", "IQ2", "IQ3", "Q1", "TQ", "MXFP4", "NVFP4"];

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

    fn split(name: &'a str) -> Option<Self> {
        let (rest, count) = name.rsplit_once("-of-")?;
        let (stem, index) = rest.rsplit_once('-')?;
        Some(Self { stem, shard: (index.parse().ok()?, count.parse().ok()?) })
    }

    /// Whether it holds the vision and audio towers.
    pub fn is_projector(self) -> bool {
        self.stem.to_lowercase().contains("mmproj")
    }

    /// Whether this is the file to open to chat, and not a later shard or a companion.
    pub fn opens_a_model(self) -> bool {
        let stem = self.stem.to_lowercase();
        let is_companion = stem.starts_with("mtp-") || stem.ends_with("-mtp") || stem.starts_with("imatrix");
        self.shard.0 == 1 && !self.is_projector() && !is_companion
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
            ["mmproj-F16.gguf", "gemma-4-E2B-it-mmproj.gguf", "x-Q8_0-00002-of-00002.gguf", "mtp-x.gguf"]
        {
            assert!(!GgufName::parse(file).unwrap().opens_a_model(), "{file}");
        }
    }
}
