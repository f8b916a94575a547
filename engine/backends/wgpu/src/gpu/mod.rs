//! An open device, which takes dispatches and sends them on in batches.
//!
//! It keeps its first error. From then on it does nothing, and whatever waits for it gets that error.

mod batch;
mod buffer;
mod monitor;
mod open;
mod programs;
mod timer;

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

use bezel_backend::{BackendError, Precision};
use wgpu::BufferUsages as Usages;

use self::batch::{Batch, Command};
pub(crate) use self::buffer::Buffer;
use self::buffer::{Allocator, Pool, Role};
pub use self::monitor::{Counters, KernelTime, Monitor};
pub(crate) use self::open::Limits;
use self::open::Opened;
use self::programs::Programs;
use self::timer::{MOST_TIMED_DISPATCHES, Timer};
use crate::dispatch::Dispatch;
use crate::kernel::Dialect;
use crate::{Adapter, Options};

/// With this many waiting, it pays to let the device start while the host prepares the rest.
const DISPATCHES_WORTH_SUBMITTING: usize = 48;

/// A device that has nothing to do gets the first layer of a step at once.
const DISPATCHES_WORTH_WAKING_FOR: usize = 8;

/// A pooled buffer goes once it has lain unused for this many waits, such as a prefill's during the answer.
const WAITS_A_TRIM: u32 = 64;

/// No submission is meant to take a second, so a device that takes this long has hung.
const PATIENCE: Duration = Duration::from_secs(300);

pub(crate) struct Gpu {
    pub limits: Limits,
    pub dialect: Dialect,
    pub monitor: Monitor,
    device: wgpu::Device,
    queue: wgpu::Queue,
    allocator: Rc<Allocator>,
    pool: RefCell<Pool>,
    programs: RefCell<Programs>,
    batch: RefCell<Batch>,
    batch_number: Cell<u64>,
    /// The submissions that may still be running, with their work.
    running: RefCell<VecDeque<(wgpu::SubmissionIndex, usize)>>,
    /// The batch at the last trim of the pool, and the waits since.
    last_trim: Cell<(u64, u32)>,
    /// When the last read-back arrived, if nothing has been submitted since.
    idle_since: Cell<Option<Instant>>,
    /// Holds the tables of a batch, and stands in for absent inputs.
    tables: Buffer,
    /// Stands in for an absent output.
    spare: Buffer,
}

impl Gpu {
    pub fn open(adapter: &Adapter, precision: Precision, options: Options) -> Result<Self, BackendError> {
        let Opened { device, queue, limits, dialect } = open::open(adapter, precision, options)?;
        let monitor = Monitor::watching(&device);
        let allocator = Rc::new(Allocator {
            device: device.clone(),
            monitor: monitor.clone(),
            max_buffer_bytes: limits.buffer_bytes as u64,
            max_memory_bytes: options.max_memory_bytes.unwrap_or(u64::MAX),
            dropped: RefCell::default(),
            slabs: RefCell::default(),
        });
        let gpu = Self {
            tables: allocator.create(4 * limits.table_words() as u64, Usages::STORAGE | Usages::COPY_DST),
            spare: allocator.create(16, Usages::STORAGE),
            programs: Programs::new(device.clone(), monitor.clone(), dialect).into(),
            pool: RefCell::default(),
            batch: RefCell::default(),
            batch_number: Cell::new(1),
            running: RefCell::default(),
            last_trim: Cell::default(),
            idle_since: Cell::default(),
            limits,
            dialect,
            monitor,
            device,
            queue,
            allocator,
        };
        gpu.check().map(|()| gpu)
    }

    pub fn check(&self) -> Result<(), BackendError> {
        self.monitor.check()
    }

    /// Fails the device unless this many values fit in one buffer.
    pub fn require_room(&self, values: usize) {
        self.allocator.require_room(4 * values as u64);
    }

    /// A buffer of exactly this size and outside the pool, for a cache.
    pub fn lasting_buffer(&self, bytes: usize) -> Result<Buffer, BackendError> {
        if !self.allocator.has_room_for(bytes as u64) {
            self.pool.borrow_mut().trim(self.batch_number.get());
        }
        self.release_dropped();
        let buffer = self.allocator.create(bytes as u64, Usages::STORAGE | Usages::COPY_DST);
        self.check().map(|()| buffer)
    }

    /// The same for weights, which are only read.
    pub fn weight_buffer(&self, bytes: usize) -> Result<Buffer, BackendError> {
        let buffer = self.allocator.create_read_only(bytes as u64, Usages::STORAGE | Usages::COPY_DST);
        self.check().map(|()| buffer)
    }

    /// A buffer for a dispatch to write this many values to.
    pub fn result_buffer(&self, values: usize) -> Rc<Buffer> {
        self.lend(Role::Result, 4 * values)
    }

    pub fn upload(&self, values: &[f32]) -> Rc<Buffer> {
        let buffer = self.lend(Role::Upload, size_of_val(values));
        self.write(&buffer, 0, bytemuck::cast_slice(values));
        buffer
    }

    pub fn write(&self, buffer: &Buffer, offset: usize, bytes: &[u8]) {
        // A write lands before the whole next submission, so what reads the old contents must go first.
        if buffer.used_in.get() == self.batch_number.get() {
            self.submit();
        }
        if self.check().is_ok() {
            self.queue.write_buffer(&buffer.raw, buffer.offset + offset as u64, bytes);
        }
    }

    pub fn run(&self, mut dispatch: Dispatch, workgroups: [usize; 3]) {
        let is_full = |batch: &Batch| {
            batch.commands.len() == MOST_TIMED_DISPATCHES
                || batch.tables.len() + dispatch.table.len() > self.limits.table_words()
                || (batch.work > 0 && batch.work + dispatch.work > self.limits.work)
        };
        if is_full(&self.batch.borrow()) {
            self.submit();
        }
        if self.monitor.is_due_for_destruction() {
            self.device.destroy();
        }
        if self.check().is_err() {
            return;
        }
        let mut batch = self.batch.borrow_mut();
        dispatch.place_table(batch.tables.len());
        batch.tables.extend(dispatch.table);
        batch.work += dispatch.work;

        let stand_in = |is_written| if is_written { &self.spare } else { &self.tables };
        let buffers: Vec<_> = dispatch
            .bindings
            .iter()
            .map(|binding| binding.buffer.unwrap_or(stand_in(binding.is_written)))
            .collect();
        buffers.iter().for_each(|buffer| buffer.used_in.set(self.batch_number.get()));
        let (pipeline, bind_group) = self.programs.borrow_mut().get(&dispatch, &buffers);
        let workgroups = workgroups.map(|count| count as u32);
        let Dispatch { kernel, immediates, weight_bytes, .. } = dispatch;
        batch.commands.push(Command { kernel, pipeline, bind_group, immediates, workgroups });
        let mut counters = self.monitor.count();
        counters.dispatches += 1;
        counters.weight_bytes += weight_bytes as u64;
    }

    pub fn submit_if_worthwhile(&self) {
        let is_idle = self.running.borrow().is_empty();
        let enough = if is_idle { DISPATCHES_WORTH_WAKING_FOR } else { DISPATCHES_WORTH_SUBMITTING };
        if self.batch.borrow().commands.len() >= enough {
            self.submit();
        }
    }

    /// Returns once all that was asked for is done.
    pub fn finish(&self) -> Result<(), BackendError> {
        self.submit();
        self.wait()
    }

    /// Gives `take` some of the values of `buffer`, once they are computed.
    pub fn read(
        &self,
        buffer: &Buffer,
        values: Range<usize>,
        take: impl FnOnce(&[f32]),
    ) -> Result<(), BackendError> {
        let bytes = 4 * values.len() as u64;
        let staging = self.lend(Role::ReadBack, 4 * values.len());
        staging.used_in.set(self.batch_number.get());
        self.submit_with(|encoder| {
            encoder.copy_buffer_to_buffer(&buffer.raw, 4 * values.start as u64, &staging.raw, 0, bytes);
        });
        self.check()?;
        // A failure shows below, as a range that is not mapped.
        staging.raw.map_async(wgpu::MapMode::Read, ..bytes, |_| {});
        self.wait()?;
        self.idle_since.set(Some(Instant::now()));
        match staging.raw.get_mapped_range(..bytes) {
            Ok(mapped) => take(bytemuck::cast_slice(&mapped)),
            Err(error) => self.monitor.lose(&error.to_string()),
        }
        staging.raw.unmap();
        self.monitor.count().read_backs += 1;
        self.monitor.count().read_back_bytes += bytes;
        self.check()
    }

    /// Frees the pool's buffers that hold nothing now.
    pub fn release_idle_buffers(&self) {
        self.pool.borrow_mut().trim(u64::MAX);
        self.allocator.slabs.take();
        self.release_dropped();
    }

    /// What the allocator has taken from the driver, by its own report.
    #[cfg(test)]
    pub fn reserved_bytes(&self) -> Option<u64> {
        Some(self.device.generate_allocator_report()?.total_reserved_bytes)
    }

    fn lend(&self, role: Role, bytes: usize) -> Rc<Buffer> {
        self.pool.borrow_mut().lend(&self.allocator, role, bytes as u64, self.batch_number.get())
    }

    fn submit(&self) {
        self.submit_with(|_| {});
    }

    /// Submits the batch, followed by whatever `last` records.
    fn submit_with(&self, last: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let batch = self.batch.take();
        self.batch_number.update(|number| number + 1);
        if self.check().is_err() {
            return;
        }
        if !batch.tables.is_empty() {
            self.queue.write_buffer(&self.tables.raw, 0, bytemuck::cast_slice(&batch.tables));
        }
        let mut encoder = self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
        let is_timed =
            self.monitor.is_timing() && self.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let timer = if is_timed && !batch.commands.is_empty() {
            Some(Timer::encode(&self.device, &batch, &mut encoder))
        } else {
            batch.encode(&mut encoder);
            None
        };
        last(&mut encoder);
        let commands = encoder.finish();
        self.monitor.count().idle += self.idle_since.take().map_or(Duration::ZERO, |since| since.elapsed());
        let Some(submission) = self.queue.submit([commands]) else {
            return self.monitor.lose("");
        };
        self.monitor.count().submissions += 1;
        if let Some(timer) = timer {
            self.wait_for(None);
            self.monitor.add_times(timer.times(&self.queue));
        }

        // The host stays only a little ahead, so that cancelled work stops soon.
        let mut running = self.running.borrow_mut();
        running.push_back((submission, batch.work));
        while running.iter().map(|(_, work)| work).sum::<usize>() > 2 * self.limits.work {
            self.wait_for(running.pop_front().map(|(submission, _)| submission));
        }
    }

    fn wait(&self) -> Result<(), BackendError> {
        self.running.borrow_mut().clear();
        let (batch, waits) = self.last_trim.get();
        if waits < WAITS_A_TRIM {
            self.last_trim.set((batch, waits + 1));
        } else {
            self.pool.borrow_mut().trim(batch);
            self.last_trim.set((self.batch_number.get(), 0));
        }
        self.release_dropped();
        self.wait_for(None);
        self.check()
    }

    /// Waits for one submission, or for all.
    fn wait_for(&self, submission_index: Option<wgpu::SubmissionIndex>) {
        if self.check().is_err() {
            return;
        }
        // wgpu has no other way to say that the device was lost during the wait than to panic.
        let poll = || self.device.poll(wgpu::PollType::Wait { submission_index, timeout: Some(PATIENCE) });
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(poll)) {
            Ok(Ok(_)) => {}
            Ok(Err(error)) => {
                // Dropping the last handle would wait for the hung device, with no limit.
                std::mem::forget(self.queue.clone());
                self.monitor.lose(&error.to_string());
            }
            Err(_) => self.monitor.lose(""),
        }
    }

    fn release_dropped(&self) {
        self.programs.borrow_mut().forget(self.allocator.dropped.take());
    }
}
