// cargo run --release -p bezel-engine --example ask_about_a_picture -- MODEL PICTURE

use std::io::{Write, stdout};

use bezel_engine::{Attachment, Cancel, Engine, Event, LoadOptions, Message, Request};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, model, picture] = &std::env::args_os().collect::<Vec<_>>()[..] else {
        return Err("give a model's folder or GGUF file, and a picture".into());
    };
    let engine = Engine::load(model, &LoadOptions::default())?;
    let question = Message::user("What is in this picture?", [Attachment::open(picture)?]);
    for event in engine.generate(Request::new(vec![question]), &Cancel::new()) {
        match event {
            Event::Text(text) => write!(stdout(), "{text}").and(stdout().flush())?,
            Event::Error(error) => return Err(error.into()),
            _ => {}
        }
    }
    Ok(writeln!(stdout())?)
}
