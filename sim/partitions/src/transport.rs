//! Carries messages between the partitions of a simulation, over the system's MPI: Open MPI, or any
//! with MPICH's ABI.

use crate::library::{self, Handle, LIBRARY_VARIABLE, Mpi, Status};
use matchwire_fabric::{Partition, Transport};
use std::collections::VecDeque;
use std::ffi::c_int;
use std::mem::ManuallyDrop;
use std::time::Duration;

const TAG: c_int = 0;
/// Over UCX, MPICH 4.0's `MPI_Finalize` needs an answer from each peer, but gives none once it has
/// its own. So no partition may start on it while another still polls for endings.
const QUIET_TIME: Duration = Duration::from_millis(100);

/// Calls a function of the library, and names it if it fails.
macro_rules! call {
    ($mpi:expr, $function:ident($($argument:expr),*)) => {
        // SAFETY: the handles are this library's, and each buffer is as long as its count and
        // outlives the transfer.
        match unsafe { ($mpi.$function)($($argument),*) } {
            0 => Ok(()),
            code => Err(format!("the system's MPI gave error {code} in {}", stringify!($function))),
        }
    };
}

/// The processes that one `mpiexec` has started.
pub struct MpiTransport {
    mpi: Mpi,
    partition: Partition,
    /// Messages that the library may still be reading, so they are freed only once it says not.
    sending: VecDeque<(Handle, ManuallyDrop<Vec<u8>>)>,
}

impl MpiTransport {
    /// Call it once. It starts threads, so it must come after any fork that is not for an exec.
    pub fn join() -> Result<Self, String> {
        let (mpi, mut index, mut count) = (Mpi::load()?, 0, 0);
        call!(mpi, init(0, 0))?;
        call!(mpi, rank(mpi.world, &mut index))?;
        call!(mpi, size(mpi.world, &mut count))?;
        if count == 1 && library::has_siblings() {
            return Err(format!(
                "mpiexec has started several processes, but its MPI library tells each that it is \
                 alone, as Ubuntu 24.04's MPICH 4.2.0-5build3 does. Use Open MPI's mpiexec or a \
                 later MPICH, or name the library that goes with this mpiexec in \
                 {LIBRARY_VARIABLE}."
            ));
        }
        let partition = Partition { index: index as usize, count: count as usize };
        Ok(Self { mpi, partition, sending: VecDeque::new() })
    }

    /// For when every partition has received all its messages. Without it, the launcher takes the
    /// end of this process for a crash, and stops the others.
    pub fn leave(mut self) -> Result<(), String> {
        while !self.sending.is_empty() {
            self.free_sent()?;
            std::thread::yield_now();
        }
        std::thread::sleep(QUIET_TIME);
        call!(self.mpi, finalize())
    }

    fn free_sent(&mut self) -> Result<(), String> {
        while let Some((request, _)) = self.sending.front_mut() {
            let mut is_done = 0;
            call!(self.mpi, test(request, &mut is_done, &mut Status::default()))?;
            match self.sending.pop_front_if(|_| is_done != 0) {
                Some((_, message)) => drop(ManuallyDrop::into_inner(message)),
                None => break,
            }
        }
        Ok(())
    }
}

impl Transport for MpiTransport {
    fn partition(&self) -> Partition {
        self.partition
    }

    fn send(&mut self, to: usize, message: Vec<u8>) -> Result<(), String> {
        self.free_sent()?;
        let (&Mpi { world, byte, .. }, mut request) = (&self.mpi, 0);
        let bytes = c_int::try_from(message.len()).map_err(|_| "a message is above 2 GiB")?;
        call!(
            self.mpi,
            isend(message.as_ptr(), bytes, byte, to as c_int, TAG, world, &mut request)
        )?;
        self.sending.push_back((request, ManuallyDrop::new(message)));
        Ok(())
    }

    fn receive(&mut self, from: usize) -> Result<Option<Vec<u8>>, String> {
        let (&Mpi { world, byte, .. }, from) = (&self.mpi, from as c_int);
        let (mut has_come, mut status, mut bytes) = (0, Status::default(), 0);
        call!(self.mpi, iprobe(from, TAG, world, &mut has_come, &mut status))?;
        if has_come == 0 {
            return Ok(None);
        }
        call!(self.mpi, count(&status, byte, &mut bytes))?;
        let mut message = vec![0; bytes as usize];
        call!(self.mpi, recv(message.as_mut_ptr(), bytes, byte, from, TAG, world, &mut status))?;
        Ok(Some(message))
    }
}
