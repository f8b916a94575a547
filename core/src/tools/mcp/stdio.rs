//! A server that is a program on this machine.

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::pin::Pin;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::OnceCell;
use tokio::time::timeout;

use super::Status;
use super::family::{self, Family};
use crate::tool_servers::Secrets;

/// What a server may send between the start of one call and the next.
const MOST_BYTES_A_CALL: usize = 32 << 20;
const KEPT_ERROR_BYTES: usize = 8 << 10;
const PATIENCE_WITH_THE_SHELL: Duration = Duration::from_secs(5);
const PATIENCE_FOR_LAST_WORDS: Duration = Duration::from_millis(300);

pub(super) async fn start(
    command: &str,
    args: &[String],
    cwd: Option<&str>,
    variables: &Secrets,
    status: &Arc<Status>,
) -> Result<((Metered, ChildStdin), Family), String> {
    let path = match variables.get("PATH") {
        Some(path) => path.into(),
        None => search_path().await,
    };
    let folder = cwd.map(PathBuf::from).or_else(env::home_dir).unwrap_or_else(env::temp_dir);
    if !folder.is_dir() {
        return Err(format!("Its folder {} does not exist.", folder.display()));
    }
    // This also finds `npx.cmd` on Windows.
    let program = which::which_in(command, Some(&path), &folder)
        .map_err(|_| format!("There is no program “{command}”. Install it, or give its full path."))?;

    let mut launch = Command::new(program);
    launch.args(args).current_dir(folder).env("PATH", path);
    launch.env_remove("HF_TOKEN").env_remove("HUGGING_FACE_HUB_TOKEN").envs(variables);
    launch.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut child, family) =
        family::spawn(&mut launch).map_err(|cause| format!("Could not run “{command}”: {cause}."))?;
    let (Some(input), Some(output), Some(errors)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        unreachable!("all three are piped");
    };

    let reading = tokio::spawn(keep_the_end(errors, status.clone()));
    let watched = status.clone();
    tokio::spawn(async move {
        let exit = child.wait().await.map_or_else(|cause| cause.to_string(), |exit| exit.to_string());
        // A program that it started may hold the pipe open.
        timeout(PATIENCE_FOR_LAST_WORDS, reading).await.ok();
        watched.end(format!("The server ended ({exit})."));
    });
    Ok(((Metered { output, status: status.clone() }, input), family))
}

/// A server's output, which breaks off if it floods.
pub(super) struct Metered {
    output: ChildStdout,
    status: Arc<Status>,
}

impl AsyncRead for Metered {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        if self.status.received_bytes.load(Ordering::Relaxed) > MOST_BYTES_A_CALL {
            self.status
                .end(format!("The server sent more than {} MB, and was stopped.", MOST_BYTES_A_CALL >> 20));
            return Poll::Ready(Err(io::ErrorKind::QuotaExceeded.into()));
        }
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.output).poll_read(context, buffer))?;
        self.status.received_bytes.fetch_add(buffer.filled().len() - before, Ordering::Relaxed);
        Poll::Ready(Ok(()))
    }
}

async fn keep_the_end(mut errors: ChildStderr, status: Arc<Status>) {
    let mut buffer = vec![0; KEPT_ERROR_BYTES];
    while let Ok(count @ 1..) = errors.read(&mut buffer).await {
        let mut kept = status.error_output.lock();
        kept.extend(&buffer[..count]);
        let excess = kept.len().saturating_sub(KEPT_ERROR_BYTES);
        kept.drain(..excess);
    }
}

/// An app that is started by its icon lacks what the user's shell adds, such as Homebrew's and nvm's folders.
async fn search_path() -> OsString {
    static PATH: OnceCell<OsString> = OnceCell::const_new();
    let find = || async {
        let own = env::var_os("PATH").unwrap_or_default();
        match path_of_login_shell().await {
            Some(of_shell) => [of_shell.into(), own].join(":".as_ref()),
            None => own,
        }
    };
    PATH.get_or_init(find).await.clone()
}

async fn path_of_login_shell() -> Option<String> {
    // What a terminal starts has the shell's path already, and a second shell would take the terminal over.
    if cfg!(windows) || io::stdin().is_terminal() || env::var_os("TERM").is_some_and(|term| term != "linux") {
        return None;
    }
    let mut shell = Command::new(env::var_os("SHELL")?);
    shell.args(["-i", "-l", "-c", "echo; /usr/bin/env"]).stdin(Stdio::null()).kill_on_drop(true);
    let output = timeout(PATIENCE_WITH_THE_SHELL, shell.output()).await.ok()?.ok()?;
    let variables = String::from_utf8_lossy(&output.stdout);
    variables.lines().rev().find_map(|line| line.strip_prefix("PATH=")).map(str::to_owned)
}
