//! Giving each model in a list a title of its own.

use std::collections::HashMap;
use std::path::Path;

use super::candidate::{Candidate, Origin};
use super::files::name_of;
use super::model::{Model, Source};

type Detail = fn(&Model, &Candidate) -> Option<String>;

/// In the order in which they are tried. The last differs for any two models.
const DETAILS: [Detail; 6] =
    [quantization, owner, revision, app, folder, |model, _| Some(model.name.clone())];

/// Adds to titles that are the same the first detail in which their models differ, until none are.
pub(super) fn tell_apart(mut models: Vec<(Model, &Candidate)>) -> Vec<Model> {
    for detail in DETAILS {
        let mut namesakes = HashMap::<_, Vec<_>>::new();
        for (model, found) in &mut models {
            namesakes.entry(model.title.clone()).or_default().push((detail(model, found), model));
        }
        for group in namesakes.into_values().filter(|group| group.iter().any(|(it, _)| *it != group[0].0)) {
            for (detail, model) in group {
                if let Some(detail) = detail {
                    model.title = with_detail(&model.title, &detail);
                }
            }
        }
    }
    models.into_iter().map(|(model, _)| model).collect()
}

pub(super) fn with_detail(title: &str, detail: &str) -> String {
    format!("{title} · {detail}")
}

fn quantization(model: &Model, found: &Candidate) -> Option<String> {
    let named = found.reference().and_then(|reference| reference.variant.clone());
    named.or_else(|| Some(model.quantization.clone()).filter(|it| !it.is_empty()))
}

fn owner(_: &Model, found: &Candidate) -> Option<String> {
    let name = match &found.origin {
        Origin::Path => return None,
        Origin::Hub { reference, .. } => &reference.repo,
        Origin::App { name, .. } => name,
    };
    name.rsplit('/').nth(1).map(str::to_owned)
}

fn revision(_: &Model, found: &Candidate) -> Option<String> {
    found.reference()?.revision.clone()
}

fn app(model: &Model, _: &Candidate) -> Option<String> {
    match model.source {
        Source::LmStudio => Some("LM Studio".to_owned()),
        Source::Jan => Some("Jan".to_owned()),
        Source::Ollama => Some("Ollama".to_owned()),
        Source::Bezel | Source::HuggingFace | Source::Folder => None,
    }
}

fn folder(model: &Model, found: &Candidate) -> Option<String> {
    let parent = model.path.parent().unwrap_or(Path::new(""));
    matches!(found.origin, Origin::Path).then(|| name_of(parent).to_owned())
}
