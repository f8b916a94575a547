//! `bezel-cli`: the engine without a window.

mod ask;
mod bench;
mod columns;
mod conversation;
mod doctor;
mod each;
mod first_token;
mod folders;
mod input;
mod library;
mod load;
mod outputs;
mod progress;
mod read;
mod search;
mod serve;
mod sources;
mod tools;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Runs Gemma 4 on this machine.
#[derive(Parser)]
#[command(name = "bezel-cli", version, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Ask a model about text, pictures, sounds or documents
    Ask(Box<ask::Ask>),
    /// Measure how fast a model reads and writes
    Bench(bench::Bench),
    /// List the devices, and compare each with the CPU on a model
    Doctor(doctor::Doctor),
    /// List the models on this machine, unfinished downloads and the catalogue
    Models(library::Models),
    /// Download a model, or resume its download, and print its path
    Pull(library::Pull),
    /// Print files as a model is given them. It needs no model
    Read(read::Read),
    /// Delete models that Bezel downloaded, or what it has of unfinished ones
    Rm(library::Rm),
    /// Print the passages of a folder that best match a query. It needs no model
    Search(search::Search),
    /// Answer OpenAI's and Anthropic's APIs on this machine
    Serve(serve::Serve),
}

fn main() -> ExitCode {
    bezel_core::run_decoder_if_asked();
    let command = Cli::parse().command;
    if let Ok(home) = bezel_core::Home::from_env() {
        bezel_core::expire_cli_chat(&home);
    }
    let result = match command {
        Command::Ask(ask) => ask.run(),
        Command::Bench(bench) => bench.run(),
        Command::Doctor(doctor) => doctor.run(),
        Command::Models(models) => models.run(),
        Command::Pull(pull) => pull.run(),
        Command::Read(read) => read.run(),
        Command::Rm(rm) => rm.run(),
        Command::Search(search) => search.run(),
        Command::Serve(serve) => serve.run(),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever read the output, such as `head`, has had enough.
        Err(error) if error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
