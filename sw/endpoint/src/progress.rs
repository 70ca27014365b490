//! What goes on in every wait, be it this library's or MPI's, and what is due when a program ends.

use matchwire_driver::user::Watch;
use matchwire_runtime::abi::Watches;
use matchwire_runtime::{Launcher, MpiWatches};
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::time::Duration;

/// Something of this thread's that others depend on.
pub(crate) trait Task {
    /// Does what peers may be waiting for, unless it is in use. Gives what changes when more is due.
    fn serve(&self) -> Option<Watch> {
        None
    }

    /// Warns of any loss that the program has not heard of.
    fn settle(&self) {}
}

struct Tasks(RefCell<Vec<Weak<dyn Task>>>);

impl Tasks {
    fn alive(&self) -> Vec<Rc<dyn Task>> {
        self.0.borrow().iter().filter_map(Weak::upgrade).collect()
    }
}

/// For a thread or process that ends with its endpoints open.
impl Drop for Tasks {
    fn drop(&mut self) {
        // A signal handler may exit in the middle of a call.
        if Launcher::find().is_ok_and(|launcher| !launcher.is_inside()) {
            self.alive().iter().for_each(|task| task.settle());
        }
    }
}

thread_local! {
    static TASKS: Tasks = const { Tasks(RefCell::new(Vec::new())) };
    /// A wait inside a task's turn, or inside MPI's, is for the card alone.
    static IS_SERVING: Cell<bool> = const { Cell::new(false) };
    static LOADS: Cell<u8> = const { Cell::new(0) };
}

pub(crate) fn register(task: &Rc<impl Task + 'static>) {
    TASKS.with(|Tasks(tasks)| {
        tasks.borrow_mut().retain(|task| task.strong_count() > 0);
        tasks.borrow_mut().push(Rc::downgrade(task) as Weak<dyn Task>);
    });
}

fn tasks() -> Vec<Rc<dyn Task>> {
    TASKS.try_with(Tasks::alive).unwrap_or_default()
}

/// Gives each task a turn, and `also` one.
fn serve_with(watches: &mut Watches, also: impl FnOnce()) {
    if !IS_SERVING.replace(true) {
        watches.extend(tasks().iter().filter_map(|task| task.serve()));
        also();
        IS_SERVING.set(false);
    }
}

/// For the launcher to call while MPI waits.
pub(crate) extern "C" fn serve_for_mpi(watches: &mut Watches) {
    serve_with(watches, || ());
}

pub(crate) extern "C" fn settle() {
    tasks().iter().for_each(|task| task.settle());
}

/// For a poll that has found nothing, which may be one of a loop.
pub(crate) fn serve(launcher: Launcher) -> (Watches, MpiWatches) {
    let (_inside, (mut watches, mut of_mpi)) = (launcher.enter(), Default::default());
    serve_with(&mut watches, || of_mpi = launcher.serve_mpi());
    (watches, of_mpi)
}

/// The same for a load, which is seldom one of a loop that waits.
pub(crate) fn serve_now_and_then(launcher: Launcher) {
    if LOADS.replace(LOADS.get().wrapping_add(1)) == u8::MAX {
        serve(launcher);
    }
}

/// Waits until one of the words changes or `timeout` runs out, or until a task or MPI has more to
/// do. So call it in a loop. Gives what is left of `timeout`.
pub(crate) fn idle(
    launcher: Launcher,
    what: std::fmt::Arguments,
    own: &[Watch],
    timeout: Option<Duration>,
) -> Option<Duration> {
    let _inside = launcher.enter();
    let (of_tasks, of_mpi) = serve(launcher);
    launcher.waiting_for(&what.to_string());
    launcher.await_any_or_mpi(of_tasks.iter().chain(own.iter().copied()), &of_mpi, timeout)
}
