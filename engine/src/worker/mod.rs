//! The one thread that a model lives on, as MLX requires, and its recovery from a device that fails.

mod supervisor;

use std::cell::{Cell, RefCell};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

pub(crate) use self::supervisor::{DeviceAssignment, LoadEvent, Supervisor};
use crate::error::{Error, Result, catch_panic};
use crate::runtime::{Command, Job, Queue};
use crate::{Cancel, Event, Stage};

/// MLX walks its graph by recursion.
pub(crate) const STACK_BYTES: usize = 16 << 20;

/// Caches go to disk once nothing has been asked for this long.
const SAVE_AFTER: Duration = Duration::from_secs(1);

/// Dropping it waits until its jobs are done, their caches are saved and the model is freed.
pub(crate) struct EngineThread(Option<(Sender<Command>, JoinHandle<()>)>);

impl EngineThread {
    /// The thread ends at once if `load` gives nothing. `on_move` is told of each later load.
    pub fn spawn(
        load: impl FnOnce() -> Option<Supervisor> + Send + 'static,
        on_move: impl Fn(DeviceAssignment) + Send + 'static,
    ) -> Result<Self> {
        let (commands, inbox) = mpsc::channel();
        let work = move || {
            if let Some(supervisor) = load() {
                serve(supervisor, Queue::new(inbox), &on_move);
            }
        };
        let thread = thread::Builder::new().name("engine".into()).stack_size(STACK_BYTES).spawn(work);
        Ok(Self(Some((commands, thread.map_err(|error| Error::Internal(error.to_string()))?))))
    }

    /// A job that is never run is dropped, which whoever waits for its events will notice.
    pub fn send(&self, command: Command) {
        if let Some((commands, _)) = &self.0 {
            let _ = commands.send(command);
        }
    }
}

impl Drop for EngineThread {
    fn drop(&mut self) {
        if let Some((commands, thread)) = self.0.take() {
            drop(commands);
            let _ = thread.join();
        }
    }
}

fn serve(mut supervisor: Supervisor, mut queue: Queue, on_move: &dyn Fn(DeviceAssignment)) {
    loop {
        queue.refresh();
        for chat in queue.chats_to_forget.drain(..) {
            supervisor.if_loaded(|runner| runner.forget(&chat));
        }
        if !queue.jobs.is_empty() {
            run_with_recovery(&mut supervisor, &mut queue, on_move);
        } else if !queue.wait(Some(SAVE_AFTER)) {
            supervisor.if_loaded(|runner| runner.save());
            if !queue.wait(None) {
                return;
            }
        }
    }
}

/// Runs one step on whichever device will do it, or else fails all jobs.
fn run_with_recovery(supervisor: &mut Supervisor, queue: &mut Queue, on_move: &dyn Fn(DeviceAssignment)) {
    // Held until the model has moved, so that whoever reads one finds the new device in the engine's info.
    let notices = RefCell::new(Vec::new());
    let send_notices = |queue: &Queue| {
        for notice in notices.take() {
            queue.broadcast(|| Event::Notice(String::clone(&notice)));
        }
    };
    let new_context = Cell::new(None);
    let handle = |queue: &Queue, report| match report {
        LoadEvent::Loading { done, total } => {
            queue.broadcast(|| Event::Progress { stage: Stage::Loading, done, total })
        }
        LoadEvent::Notice(notice) => notices.borrow_mut().push(notice),
        LoadEvent::Placed(assignment) => {
            new_context.set(Some(assignment.context));
            on_move(assignment);
            send_notices(queue);
        }
    };
    while let Err(error) = catch_panic(|| {
        let runner = supervisor.runner(&Cancel::new(), &|report| handle(queue, report))?;
        if let Some(context) = new_context.take() {
            for job in &mut queue.jobs {
                job.keep_within(context);
            }
        }
        runner.run_once(queue)
    }) {
        let longest_active = queue.jobs.iter().map(Job::tokens).max().unwrap_or(0);
        if let Err(error) = supervisor.recover(error, longest_active, &|report| handle(queue, report)) {
            send_notices(queue);
            queue.fail_all(&error);
            break;
        }
    }
    if queue.jobs.iter().all(|job| job.is_over() || job.is_cancelled()) {
        supervisor.reset_recovery();
    }
}
