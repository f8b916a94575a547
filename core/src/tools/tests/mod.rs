//! The client against `tests/tools/server.js`, which needs Node.

mod conformance;
mod reference;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use keyring_core::api::CredentialStoreApi;
use keyring_core::mock;
use serde_json::json;

use super::*;
use crate::tool_servers::ServerForm;

const SERVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/tools/server.js");
const PATIENT: Duration = Duration::from_secs(120);

/// The test server with these flags, as the form gives it.
pub(crate) fn program(flags: &[&str]) -> Value {
    let args = [&[SERVER], flags].concat();
    json!({ "name": "test", "transport": { "type": "stdio", "command": "node", "args": args }, "secrets": {} })
}

pub(crate) fn until<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    for _ in 0..PATIENT.as_millis() / mcp::TICK.as_millis() {
        match attempt() {
            Some(found) => return found,
            None => thread::sleep(mcp::TICK),
        }
    }
    panic!("gave up waiting for {what}");
}

/// Waits until the processes with these ids have ended. One that nobody has reaped has ended too.
pub(crate) fn await_end_of(ids: &str) {
    use sysinfo::{Pid, ProcessStatus, ProcessesToUpdate, System};
    for id in ids.split(' ').map(|id| id.parse::<Pid>().unwrap()) {
        until("a process to end", || {
            let mut system = System::new();
            system.refresh_processes(ProcessesToUpdate::Some(&[id]), true);
            system.process(id).is_none_or(|process| process.status() == ProcessStatus::Zombie).then_some(())
        });
    }
}

struct Bench {
    tools: Tools,
    folder: tempfile::TempDir,
    keychain: Option<Arc<mock::Store>>,
}

impl Bench {
    fn new() -> Self {
        Self::open(tempfile::tempdir().unwrap(), Some(mock::Store::new().unwrap()), |_| {})
    }

    fn open(
        folder: tempfile::TempDir,
        keychain: Option<Arc<mock::Store>>,
        adjust: impl FnOnce(&mut Shared),
    ) -> Self {
        let store = keychain.clone();
        let entry = move |name: &str| {
            store.as_ref().ok_or(keyring_core::Error::NoDefaultStore)?.build("Bezel", name, None)
        };
        let mut shared = Shared {
            secrets: SecretStore::new(Box::new(entry)),
            on_change: Arc::new(|| {}),
            start_limit: PATIENT,
            call_limit: PATIENT,
        };
        adjust(&mut shared);
        Self { tools: Tools::with(Arc::new(SettingsFile::open(folder.path())), shared), folder, keychain }
    }

    fn restarted(self) -> Self {
        Self::open(self.folder, self.keychain, |_| {})
    }

    fn add(&self, form: Value) -> Value {
        self.tools.add_servers(vec![serde_json::from_value(form).unwrap()]).unwrap();
        self.tools.set_permission("test", "echo", Permission::Always).unwrap();
        self.started()
    }

    /// The server as the settings show it.
    fn started(&self) -> Value {
        self.tools.wait_for(&["test".into()], &Cancel::new());
        json!(self.tools.overview())["servers"][0].take()
    }

    fn echo(&self, message: &str) -> Output {
        self.started();
        let target = self.tools.toolbox(&["test".into()]).target("echo").unwrap().clone();
        let arguments = Map::from_iter([("message".into(), message.into())]);
        self.tools.run(1, &target, arguments, &Cancel::new(), || {})
    }
}

fn address(url: &str, key: &str) -> Value {
    json!({ "name": "test", "transport": { "type": "http", "url": url }, "secrets": { "X-Key": key } })
}

fn with_key(mut form: Value, key: &str) -> Value {
    form["secrets"]["KEY"] = key.into();
    form
}

/// Runs `test` with the address of a server.
fn over_http(flags: &[&str], test: impl FnOnce(&str)) {
    let mut command = Command::new("node");
    let mut server = command
        .args([SERVER, "--http"])
        .args(flags)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    test(&BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap());
    // This closes its input, at which it ends.
    server.wait().unwrap();
}

#[test]
fn both_revisions_work_over_both_transports() {
    let check = |form: Value| {
        let bench = Bench::new();
        let server = bench.add(form.clone());
        assert_eq!(server["state"]["kind"], "running", "{form}: {server}");
        assert_eq!(server["tools"][0]["name"], "get_weather");
        assert_eq!(bench.echo("red"), Output { text: "red".into(), ..Output::default() }, "{form}");
    };
    for flags in [&[][..], &["--modern"]] {
        check(program(flags));
        over_http(flags, |url| check(address(url, "secret")));
    }
    check(program(&["--strict"]));
}

#[test]
fn a_server_that_does_not_start_says_why() {
    let failure = |bench: Bench, form: Value| {
        let server = bench.add(form);
        assert_eq!(server["state"]["kind"], "failed");
        assert!(bench.tools.toolbox(&["test".into()]).declarations().is_empty());
        format!("{} {}", server["state"]["cause"], server["errorOutput"])
    };
    let mut missing = program(&[]);
    missing["transport"]["command"] = "no-such-program".into();
    assert!(failure(Bench::new(), missing).contains("There is no program “no-such-program”"));

    let ended = failure(Bench::new(), program(&["--nonsense"]));
    assert!(ended.contains("exit status: 1") && ended.contains("Unknown option '--nonsense'"), "{ended}");

    let impatient =
        Bench::open(tempfile::tempdir().unwrap(), None, |it| it.start_limit = Duration::from_secs(1));
    assert!(failure(impatient, program(&["--mute"])).contains("did not start within 1 seconds"));

    over_http(&[], |url| {
        let refused = failure(Bench::new(), address(url, "wrong"));
        assert!(refused.contains("refused access"), "{refused}");
        let redirected = failure(Bench::new(), address(&format!("{url}away"), "secret"));
        assert!(redirected.contains("redirects to another address"), "{redirected}");
    });
}

#[test]
fn a_server_that_dies_or_floods_gives_an_error_and_serves_the_next_call() {
    let bench = Bench::new();
    bench.add(program(&[]));
    for (message, cause) in [("die", "exit status: 3"), ("huge", "over 16 MB"), ("flood", "more than 32 MB")]
    {
        let output = bench.echo(message);
        assert!(output.is_error && output.text.contains(cause), "{message}: {:.200}", output.text);
        assert_eq!(
            bench.started()["errorOutput"].as_str().unwrap().contains("out of cheese"),
            message == "die"
        );
        assert_eq!(bench.echo("red").text, "red");
    }
}

#[test]
fn a_silent_server_gives_an_error() {
    let check = |form| {
        let bench =
            Bench::open(tempfile::tempdir().unwrap(), None, |it| it.call_limit = Duration::from_secs(1));
        bench.add(form);
        assert_eq!(bench.echo("silence"), Output::error("The server gave no answer within 1 seconds."));
    };
    check(program(&[]));
    over_http(&[], |url| check(address(url, "secret")));
}

#[test]
fn a_removed_server_ends_with_all_that_it_started() {
    let bench = Bench::new();
    bench.add(program(&[]));
    let family = bench.echo("family").text;
    bench.tools.remove_server("test").unwrap();
    await_end_of(&family);
}

#[test]
fn secrets_are_in_the_keychain_alone_and_go_with_their_server() {
    let bench = Bench::new();
    let shown = bench.add(with_key(program(&[]), "hunter2"));
    let file = std::fs::read_to_string(bench.folder.path().join("settings.json")).unwrap();
    assert!(file.contains("KEY") && !format!("{file}{shown}").contains("hunter2"));

    let bench = bench.restarted();
    assert_eq!(bench.echo("key").text, "hunter2");
    let first = bench.tools.saved().remove(0);
    bench.tools.change_server(serde_json::from_value(with_key(program(&[]), "")).unwrap()).unwrap();
    assert_eq!(bench.echo("key").text, "hunter2");

    let second = bench.tools.saved().remove(0);
    bench.tools.remove_server("test").unwrap();
    assert!([first, second].iter().all(|server| bench.tools.shared.secrets.read(server).is_err()));
}

#[test]
fn without_a_keychain_secrets_last_until_bezel_quits() {
    let bench = Bench::open(tempfile::tempdir().unwrap(), None, |_| {});
    assert_eq!(bench.add(with_key(program(&[]), "hunter2"))["secretsAreUnsaved"], true);
    assert_eq!(bench.echo("key").text, "hunter2");
    assert!(bench.restarted().started()["state"]["cause"].as_str().unwrap().contains("did not give KEY"));
}

#[test]
fn another_program_under_the_same_name_is_asked_about_again() {
    let bench = Bench::new();
    bench.add(program(&[]));
    bench.tools.set_permission("test", "get_weather", Permission::Never).unwrap();
    let other: ServerForm = serde_json::from_value(program(&["--modern"])).unwrap();
    assert!(bench.tools.add_servers(vec![other.clone()]).unwrap_err().message.contains("already"));
    bench.tools.change_server(other).unwrap();
    let tools = &bench.started()["tools"];
    assert_eq!([&tools[0]["permission"], &tools[1]["permission"]], ["never", "ask"]);
}
