//! The one thread that a model lives on, as MLX requires.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::queue::{Order, Queue};
use super::{Report, Supervisor, Whereabouts};
use crate::error::{Error, Result};
use crate::{Cancel, Event, Stage};

/// MLX walks its graph by recursion.
const STACK_BYTES: usize = 16 << 20;

/// Caches go to disk once nothing has been asked for this long.
const SAVE_AFTER: Duration = Duration::from_secs(1);

/// Dropping it waits until its jobs are done, their caches are saved and the model is freed.
pub(crate) struct EngineThread(Option<(Sender<Order>, JoinHandle<()>)>);

impl EngineThread {
    /// The thread ends at once if `place` gives nothing. `on_move` is told of each later load.
    pub fn spawn(
        place: impl FnOnce() -> Option<Supervisor> + Send + 'static,
        on_move: impl Fn(Whereabouts) + Send + 'static,
    ) -> Result<Self> {
        let (orders, inbox) = mpsc::channel();
        let work = move || place().map_or((), |supervisor| serve(supervisor, Queue::new(inbox), &on_move));
        let thread = thread::Builder::new().name("engine".into()).stack_size(STACK_BYTES).spawn(work);
        Ok(Self(Some((orders, thread.map_err(|error| Error::Internal(error.to_string()))?))))
    }

    /// A job that is never run is dropped, which whoever waits for its events will notice.
    pub fn send(&self, order: Order) {
        if let Some((orders, _)) = &self.0 {
            let _ = orders.send(order);
        }
    }
}

impl Drop for EngineThread {
    fn drop(&mut self) {
        if let Some((orders, thread)) = self.0.take() {
            drop(orders);
            let _ = thread.join();
        }
    }
}

fn serve(mut supervisor: Supervisor, mut queue: Queue, on_move: &dyn Fn(Whereabouts)) {
    loop {
        queue.refresh();
        queue.forgotten.drain(..).for_each(|chat| supervisor.tend(|runner| runner.forget(&chat)));
        if !queue.jobs.is_empty() {
            take_turn(&mut supervisor, &mut queue, on_move);
        } else if !queue.wait(Some(SAVE_AFTER)) {
            supervisor.tend(|runner| runner.save());
            if !queue.wait(None) {
                return;
            }
        }
    }
}

/// Moves the first jobs on, on whichever device will do it, or else fails them all.
fn take_turn(supervisor: &mut Supervisor, queue: &mut Queue, on_move: &dyn Fn(Whereabouts)) {
    // Held until the model has moved, so that whoever reads one finds the new device in the engine's info.
    let notices = RefCell::new(Vec::new());
    let announce = |queue: &Queue| {
        for notice in notices.take() {
            queue.announce(|| Event::Notice(String::clone(&notice)));
        }
    };
    let new_context = Cell::new(None);
    let tell = |queue: &Queue, report| match report {
        Report::Loading { done, total } => {
            queue.announce(|| Event::Progress { stage: Stage::Loading, done, total })
        }
        Report::Notice(notice) => notices.borrow_mut().push(notice),
        Report::Placed(whereabouts) => {
            new_context.set(Some(whereabouts.context));
            on_move(whereabouts);
            announce(queue);
        }
    };
    while let Err(error) = contain(|| {
        let runner = supervisor.runner(&Cancel::new(), &|report| tell(queue, report))?;
        if let Some(context) = new_context.take() {
            queue.jobs.iter_mut().for_each(|job| job.keep_within(context));
        }
        runner.turn(queue)
    }) {
        let under_way = queue.jobs.iter().map(|job| job.prompt.ids.len()).max().unwrap_or(0);
        if let Err(error) = supervisor.recover(error, under_way, &|report| tell(queue, report)) {
            announce(queue);
            queue.jobs.iter_mut().for_each(|job| job.fail(error.duplicate()));
            break;
        }
    }
    if queue.jobs.iter().all(|job| job.is_over() || job.cancel.is_cancelled()) {
        supervisor.close_incident();
    }
}

/// Turns a panic into an error, so that a bug costs an answer and not the app.
pub(crate) fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::Internal(text.unwrap_or("it panicked").to_owned()))
    })
}
