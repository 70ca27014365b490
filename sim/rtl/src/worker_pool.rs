//! The threads that clock the devices.
//!
//! A stretch of cycles may take only tens of microseconds, which is less than it takes to wake a
//! thread or to move a device to another core's cache. So the workers stay awake between stretches,
//! and each thread goes through the devices in an order of its own, which keeps most where they were.

use crate::device::{Cycle, Device};
use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// For so long after a stretch a worker only yields its core, and then it sleeps.
const SPIN_FOR: Duration = Duration::from_micros(200);

pub struct WorkerPool {
    shared: Arc<Shared>,
    workers: Vec<JoinHandle<()>>,
}

struct Shared {
    devices: Vec<Mutex<Device>>,
    skip_idle: bool,
    /// By device. Whoever clears one runs that device.
    due: Vec<AtomicBool>,
    unfinished: AtomicUsize,
    stretch: [AtomicU64; 2],
    /// Counts the stretches that the workers have been called to.
    calls: AtomicU64,
    is_stopping: AtomicBool,
}

impl WorkerPool {
    /// The caller is one of the `threads`.
    pub fn new(devices: Vec<Device>, threads: usize, skip_idle: bool) -> io::Result<Self> {
        let (count, (unfinished, stretch, calls, is_stopping)) =
            (devices.len(), Default::default());
        let due = devices.iter().map(|_| AtomicBool::new(false)).collect();
        let devices = devices.into_iter().map(Mutex::new).collect();
        let shared = Shared { devices, skip_idle, due, unfinished, stretch, calls, is_stopping };
        let mut pool = Self { shared: Arc::new(shared), workers: Vec::new() };
        for worker in 1..threads {
            // The caller goes up from the first card, and the last worker down from the last
            // switch.
            let (shared, start) = (pool.shared.clone(), count * worker / (threads - 1));
            let order = (start..count).chain(0..start).rev();
            pool.workers.push(thread::Builder::new().spawn(move || shared.serve(order))?);
        }
        Ok(pool)
    }

    pub fn device(&self, number: usize) -> MutexGuard<'_, Device> {
        self.shared.device(number)
    }

    pub fn devices(&self) -> impl Iterator<Item = MutexGuard<'_, Device>> {
        (0..self.shared.devices.len()).map(|number| self.device(number))
    }

    /// Runs the devices that are `due` through these cycles.
    pub fn run(&self, due: &[usize], cycles: Range<Cycle>) {
        let shared = &*self.shared;
        if self.workers.is_empty() || due.len() < 2 {
            return due
                .iter()
                .for_each(|&n| shared.device(n).run(cycles.clone(), shared.skip_idle));
        }
        shared.stretch[0].store(cycles.start, Relaxed);
        shared.stretch[1].store(cycles.end, Relaxed);
        shared.unfinished.store(due.len(), Relaxed);
        due.iter().for_each(|&number| shared.due[number].store(true, Release));
        shared.calls.fetch_add(1, Release);
        self.workers.iter().take(due.len() - 1).for_each(|worker| worker.thread().unpark());
        shared.work(due.iter().copied());
        while shared.unfinished.load(Acquire) > 0 {
            assert!(!self.workers.iter().any(JoinHandle::is_finished), "a worker has panicked");
            thread::yield_now();
        }
    }
}

impl Drop for WorkerPool {
    fn drop(&mut self) {
        self.shared.is_stopping.store(true, Release);
        for worker in self.workers.drain(..) {
            worker.thread().unpark();
            // A panic has been told already.
            worker.join().ok();
        }
    }
}

impl Shared {
    fn device(&self, number: usize) -> MutexGuard<'_, Device> {
        self.devices[number].lock().expect("no thread has panicked")
    }

    fn serve(&self, order: impl Iterator<Item = usize> + Clone) {
        let (mut answered, mut since) = (0, Instant::now());
        while !self.is_stopping.load(Acquire) {
            let calls = self.calls.load(Acquire);
            if calls != answered {
                self.work(order.clone());
                (answered, since) = (calls, Instant::now());
            } else if since.elapsed() < SPIN_FOR {
                thread::yield_now();
            } else {
                thread::park();
            }
        }
    }

    fn work(&self, order: impl Iterator<Item = usize>) {
        for number in order {
            if self.due[number].load(Relaxed) && self.due[number].swap(false, AcqRel) {
                let [start, end] = self.stretch.each_ref().map(|cycle| cycle.load(Relaxed));
                self.device(number).run(start..end, self.skip_idle);
                self.unfinished.fetch_sub(1, Release);
            }
        }
    }
}
