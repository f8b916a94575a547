//! The hub as a process, for the tests of the window. Serves the toy under each repo id in its arguments,
//! and in two quantisations as `acme/toy`, of which Q8_0 runs.
//!
//! It prints its address, then answers each line of standard input with the requests so far for `SUFFIX`,
//! as the JSON array of the bytes at which they started:
//!
//! - `hang SUFFIX BYTES`: the next such request falls silent after so many bytes
//! - `status SUFFIX CODE`: the next such request gets this status
//! - `revise REPO`: the repo gets a new commit, in which a small file differs
//! - `requests SUFFIX`: nothing more

use std::{env, io};

use bezel_test_hub::{Fault, Hub, gguf_toy, revised_toy, toy};

fn main() {
    let hub = Hub::start();
    for repo in env::args().skip(1) {
        hub.publish(&repo, &toy());
    }
    let mut quantized = gguf_toy();
    quantized.insert("toy-Q4_K_M.gguf".to_owned(), vec![0; 400_000]);
    hub.publish("acme/toy", &quantized);
    println!("{}", hub.endpoint);

    for line in io::stdin().lines().map_while(Result::ok) {
        let words: Vec<_> = line.split(' ').collect();
        match words[..] {
            ["hang", suffix, bytes] => hub.inject(suffix, [Fault::SilentAfter(bytes.parse().unwrap())]),
            ["status", suffix, code] => {
                hub.inject(suffix, [Fault::Status(code.parse().unwrap(), String::new())])
            }
            ["revise", repo] => drop(hub.publish(repo, &revised_toy())),
            ["requests", _] => {}
            _ => panic!("no such command: {line}"),
        }
        let starts: Vec<_> =
            hub.requests(words[1]).iter().map(|request| request.range_start.unwrap_or(0)).collect();
        println!("{starts:?}");
    }
}
