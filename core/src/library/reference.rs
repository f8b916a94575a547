//! How a model on the hub is named.

use std::fmt;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::gguf_name::GgufName;

const HUB_HOSTS: [&str; 3] = ["huggingface.co", "www.huggingface.co", "hf.co"];

/// Written `owner/name[@revision][:variant]`.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(super) struct Reference {
    pub repo: String,
    /// A branch, tag or commit other than `main`.
    pub revision: Option<String>,
    /// A quantisation, or the stem of a GGUF file.
    pub variant: Option<String>,
}

impl Reference {
    /// Reads the written form, or the address of a page or file on the hub or at `endpoint`.
    pub fn parse(text: &str, endpoint: &str) -> Option<Self> {
        let text = text.trim();
        match hub_path(text, endpoint) {
            Some(path) => Self::from_address(path),
            None => Self::from_name(text),
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        let (name, variant) = split_off(name, ':');
        let (repo, revision) = split_off(name, '@');
        let (owner, model) = repo.split_once('/')?;
        let sound = is_name(owner)
            && is_name(model)
            && revision.is_none_or(|revision| revision.split('/').all(is_name))
            && variant != Some("");
        let stem = |variant| GgufName::parse(variant).map_or(variant, |file| file.stem);
        sound.then(|| Self {
            repo: repo.to_owned(),
            revision: revision.filter(|&revision| revision != "main").map(str::to_owned),
            variant: variant.map(stem).map(str::to_owned),
        })
    }

    fn from_address(path: &str) -> Option<Self> {
        let path = path.split(['?', '#']).next()?.trim_end_matches('/');
        let parts: Vec<_> =
            path.split('/').map(|part| percent_decode_str(part).decode_utf8_lossy()).collect();
        let parts: Vec<&str> = parts.iter().map(AsRef::as_ref).collect();
        Self::from_name(&match parts[..] {
            ["datasets" | "spaces" | "collections", ..] => return None,
            [owner, name, "blob" | "resolve", revision, .., file] if GgufName::parse(file).is_some() => {
                format!("{owner}/{name}@{revision}:{file}")
            }
            [owner, name, "blob" | "resolve" | "tree", revision, ..] => format!("{owner}/{name}@{revision}"),
            [owner, name, ..] => format!("{owner}/{name}"),
            _ => return None,
        })
    }

    pub fn revision(&self) -> &str {
        self.revision.as_deref().unwrap_or("main")
    }

    /// Whether this asks for `model`, which was taken at `commit` and is opened by the file named `file`.
    pub fn asks_for(&self, model: &Self, commit: Option<&str>, file: &str) -> bool {
        let stem = GgufName::parse(file).map(|file| file.stem);
        let is_variant = |wanted: &str| {
            [model.variant.as_deref(), stem]
                .into_iter()
                .flatten()
                .any(|name| name.eq_ignore_ascii_case(wanted))
        };
        self.repo.eq_ignore_ascii_case(&model.repo)
            && (self.revision == model.revision || Some(self.revision()) == commit)
            && self.variant.as_deref().is_none_or(is_variant)
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.repo)?;
        if let Some(revision) = &self.revision {
            write!(f, "@{revision}")?;
        }
        self.variant.as_ref().map_or(Ok(()), |variant| write!(f, ":{variant}"))
    }
}

/// What follows the host, if `text` is an address on the hub.
pub(super) fn hub_path<'a>(text: &'a str, endpoint: &str) -> Option<&'a str> {
    let bare = text.strip_prefix("https://").or_else(|| text.strip_prefix("http://")).unwrap_or(text);
    let after_host =
        text.strip_prefix(endpoint).or_else(|| HUB_HOSTS.iter().find_map(|host| bare.strip_prefix(host)));
    after_host.and_then(|rest| rest.strip_prefix('/')).or_else(|| text.strip_prefix("hf://"))
}

fn split_off(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(head, tail)| (head, Some(tail)))
}

/// The hub's own rule, which also keeps a name from leaving the cache's folder.
fn is_name(name: &str) -> bool {
    (1..=96).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        && !name.starts_with(['.', '-'])
        && !name.contains("..")
        && !name.contains("--")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const MIRROR: &str = "https://mirror.example";

    #[test]
    fn ids_and_addresses_are_understood() {
        for (text, name) in [
            (" a/b ", "a/b"),
            ("a/b@main:Q4_0", "a/b:Q4_0"),
            ("hf.co/a/b:Q4_K_M", "a/b:Q4_K_M"),
            ("hf://a/b", "a/b"),
            ("https://huggingface.co/a/b/?library=x#top", "a/b"),
            ("https://huggingface.co/a/b/discussions/3", "a/b"),
            ("https://huggingface.co/a/b/tree/refs%2Fpr%2F1", "a/b@refs/pr/1"),
            ("https://huggingface.co/a/b/blob/main/config.json", "a/b"),
            (
                "https://mirror.example/a/b/resolve/v2/x/m-Q8_0-00002-of-00003.gguf?download=true",
                "a/b@v2:m-Q8_0",
            ),
        ] {
            assert_eq!(Reference::parse(text, MIRROR).unwrap().to_string(), name);
        }
    }

    #[test]
    fn paths_and_other_sites_are_not() {
        for text in [
            "",
            "a",
            "/a/b",
            "./a",
            "../a",
            "a/b/c",
            "a/b@../c",
            "C:\\a/b",
            "https://x.example/a/b",
            "hf.co/spaces/a",
        ] {
            assert_eq!(Reference::parse(text, MIRROR), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_parsed_name_reads_back_and_stays_in_its_folder(text in "(hf.co/)?[ab.]{1,3}/[ab.]{1,3}[ab./@:%2é]{0,8}") {
            if let Some(reference) = Reference::parse(&text, MIRROR) {
                prop_assert!(!reference.repo.contains("..") && !reference.revision().contains(".."));
                prop_assert_eq!(Reference::from_name(&reference.to_string()), Some(reference));
            }
        }
    }
}
