//! Waiting for an endpoint's own accesses.

use super::{Endpoint, Pending, Ticket};
use crate::Error;
use crate::progress;
use bytemuck::Pod;
use matchwire_runtime::Inside;

impl Endpoint {
    /// Waits until an access is over: a write or message is in the peer's memory, or what was read
    /// is here. It needs nothing of the peer's processor.
    pub fn wait<T: Pod>(&mut self, ticket: Ticket<T>) -> Result<T, Error> {
        if !self.port.answers.borrow().has_given(&ticket) {
            return Err(Error::Misuse("that ticket is another endpoint's; wait for it there"));
        }
        self.outlast(&ticket.pending())?;
        Ok(bytemuck::pod_read_unaligned(&ticket.outcome()?.to_le_bytes()[..size_of::<T>()]))
    }

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_over<T>(&mut self, ticket: &Ticket<T>) -> Result<bool, Error> {
        let _inside = self.launcher.call();
        let access = ticket.pending();
        while !access.is_over() && self.port.take_answer()? {}
        if !access.is_over() {
            progress::serve(self.launcher);
        }
        Ok(access.is_over())
    }

    /// Waits until every access so far is over. Fails with the first refusal among those whose
    /// tickets were dropped.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.port.drain()?;
        self.port.answers.borrow().hear_dropped()
    }

    /// The same for the answers that have come by now.
    #[cfg(feature = "ip")]
    pub(crate) fn check(&mut self) -> Result<(), Error> {
        let _inside = self.launcher.enter();
        while self.port.answers.borrow().count() > 0 && self.port.take_answer()? {}
        self.port.answers.borrow().hear_dropped()
    }

    pub(crate) fn outlast(&mut self, access: &Pending) -> Result<(), Error> {
        self.port.outlast(access)
    }

    /// Starts a call that will issue accesses.
    pub(crate) fn begin<T>(&mut self) -> (Inside, Ticket<T>) {
        (self.launcher.call(), self.port.answers.borrow().ticket())
    }
}
