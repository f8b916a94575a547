//! A program with all that it starts, such as the server behind `npx`. They end when their `Family` is dropped, and
//! when Bezel ends in any way, since it is the system that closes the handle.

use std::io;

use tokio::process::{Child, Command};

#[cfg(unix)]
pub(super) struct Family {
    /// Leads the process group, and ends it once its input closes.
    _leader: Child,
}

#[cfg(unix)]
pub(super) fn spawn(command: &mut Command) -> io::Result<(Child, Family)> {
    use std::process::Stdio;

    const END_THE_GROUP: &str = "trap '' TERM HUP; read line; kill -s TERM 0; sleep 2; kill -s KILL 0";
    let leader = Command::new("/bin/sh")
        .args(["-c", END_THE_GROUP])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()?;
    let group = leader.id().ok_or(io::ErrorKind::NotFound)?;
    Ok((command.process_group(group as i32).spawn()?, Family { _leader: leader }))
}

#[cfg(windows)]
pub(super) struct Family {
    _job: win32job::Job,
}

#[cfg(windows)]
pub(super) fn spawn(command: &mut Command) -> io::Result<(Child, Family)> {
    use win32job::{ExtendedLimitInfo, Job};

    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    let mut limits = ExtendedLimitInfo::new();
    limits.limit_kill_on_job_close();
    let job = Job::create_with_limit_info(&limits).map_err(io::Error::other)?;
    let child = command.creation_flags(CREATE_NO_WINDOW).kill_on_drop(true).spawn()?;
    let handle = child.raw_handle().ok_or(io::ErrorKind::NotFound)?;
    job.assign_process(handle as isize).map_err(io::Error::other)?;
    Ok((child, Family { _job: job }))
}
