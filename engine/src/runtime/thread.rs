//! The one thread that a model lives on, as MLX requires.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::queue::{Order, Queue};
use super::{Placement, Report};
use crate::error::{Error, Result};
use crate::{Cancel, Device, Event, Stage};

/// MLX walks its graph by recursion.
const STACK_BYTES: usize = 16 << 20;

/// Caches go to disk once nothing has been asked for this long.
const SAVE_AFTER: Duration = Duration::from_secs(1);

/// Dropping it waits until its jobs are done, their caches are saved and the model is freed.
pub(crate) struct EngineThread(Option<(Sender<Order>, JoinHandle<()>)>);

impl EngineThread {
    /// The thread ends at once if `place` gives nothing. `on_move` is told of each later device.
    pub fn spawn(
        place: impl FnOnce() -> Option<Placement> + Send + 'static,
        on_move: impl Fn(Device) + Send + 'static,
    ) -> Result<Self> {
        let (orders, inbox) = mpsc::channel();
        let work = move || place().map_or((), |placement| serve(placement, Queue::new(inbox), &on_move));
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

fn serve(mut placement: Placement, mut queue: Queue, on_move: &dyn Fn(Device)) {
    loop {
        queue.refresh();
        queue.forgotten.drain(..).for_each(|chat| placement.tend(|runner| runner.forget(&chat)));
        if !queue.jobs.is_empty() {
            take_turn(&mut placement, &mut queue, on_move);
        } else if !queue.wait(Some(SAVE_AFTER)) {
            placement.tend(|runner| runner.save());
            if !queue.wait(None) {
                return;
            }
        }
    }
}

fn take_turn(placement: &mut Placement, queue: &mut Queue, on_move: &dyn Fn(Device)) {
    let tell = |queue: &Queue, report| match report {
        Report::Loading { done, total } => {
            queue.announce(|| Event::Progress { stage: Stage::Loading, done, total })
        }
        Report::Notice(notice) => queue.announce(|| Event::Notice(notice.clone())),
        Report::Placed { device, .. } => on_move(device),
    };
    let turn = contain(|| placement.runner(&Cancel::new(), &|report| tell(queue, report))?.turn(queue));
    if let Err(error) = turn.or_else(|error| placement.recover(error, &|report| tell(queue, report))) {
        queue.jobs.iter_mut().for_each(|job| job.fail(error.duplicate()));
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
