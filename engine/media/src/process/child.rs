//! The child's side: does one task, and ends with it, with its allowance or with its parent.

use std::io::{self, Write};
use std::path::Path;
use std::{panic, thread};

use super::protocol::{self, Request, RequestFile};
use super::{Origin, run_here, watchdog};
use crate::helpers::kill_all_and_exit;
use crate::{Cancel, allowance};

/// Decoders follow nested structures by recursion, and Windows gives a main thread only one megabyte.
const STACK_BYTES: usize = 8 << 20;

pub(super) fn serve() -> ! {
    // A decoder's panic becomes a refusal. Nobody reads stderr before the end, so it must not fill up.
    panic::set_hook(Box::new(|_| {}));
    // A file that aborts its decoder is not worth a core dump of a gigabyte.
    #[cfg(unix)]
    let _ = rlimit::Resource::CORE.set(0, 0);
    // If the machine runs out of memory, this process is the one to lose.
    #[cfg(target_os = "linux")]
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");

    allowance::enforce();
    let Ok((request, bytes)) = protocol::read_request(&mut io::stdin().lock()) else { kill_all_and_exit(1) };
    let work = move || {
        let replied = panic::catch_unwind(|| reply(request, &bytes, &mut io::stdout().lock()));
        kill_all_and_exit(if matches!(replied, Ok(Ok(()))) { 0 } else { 1 })
    };
    if thread::Builder::new().spawn(watchdog::watch).is_ok()
        && thread::Builder::new().stack_size(STACK_BYTES).spawn(work).is_ok()
    {
        // The parent holds this pipe open for as long as it lives and wants the result.
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
    }
    kill_all_and_exit(1)
}

fn reply(Request { task, file }: Request, bytes: &[u8], pipe: &mut impl Write) -> io::Result<()> {
    let origin = match &file {
        RequestFile::Path(path) => Origin::File(Path::new(path)),
        RequestFile::Bytes(_) => Origin::Bytes(bytes),
    };
    let outcome =
        run_here(task, origin, &Cancel::new(), &mut |chunk| Ok(protocol::write_chunk(pipe, &chunk)?));
    protocol::write_outcome(pipe, outcome)
}
