//! The descriptors that each rank inherits, by which it wakes the simulator.

use matchwire_mailbox::{WAKEUP_FILE_BYTES, WakeupEvent};
use matchwire_system::{Failure, cannot};
use nix::sys::eventfd::{EfdFlags, EventFd};
use nix::sys::memfd::{MFdFlags, memfd_create};
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::rc::Rc;

pub struct WakeupDescriptors {
    pub event: WakeupEvent,
    pub file: Rc<File>,
}

impl WakeupDescriptors {
    pub fn new() -> Result<Self, Failure> {
        let open = || {
            let file = Rc::new(shared_file(WAKEUP_FILE_BYTES)?);
            let event = EventFd::from_flags(EfdFlags::EFD_CLOEXEC | EfdFlags::EFD_NONBLOCK)?;
            io::Result::Ok(Self {
                event: WakeupEvent::new(&file, OwnedFd::from(event).into())?,
                file,
            })
        };
        open().map_err(cannot("make memory to share with the ranks"))
    }
}

pub fn shared_file(bytes: usize) -> io::Result<File> {
    let file = File::from(memfd_create(c"matchwire", MFdFlags::MFD_CLOEXEC)?);
    file.set_len(bytes as u64)?;
    Ok(file)
}
