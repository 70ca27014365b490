//! Matching as the standard words it.

use super::{Envelope, Full, Pattern};

/// Two plain lists, oldest first. A receive carries an `R`, and a message an `M`.
#[derive(Clone, Debug)]
pub struct ListMatcher<R, M> {
    pub posted: Vec<(Pattern, R)>,
    pub unexpected: Vec<(Envelope, M)>,
    /// Entries per list.
    pub capacity: usize,
}

impl<R, M> ListMatcher<R, M> {
    pub fn new(capacity: usize) -> Self {
        Self { posted: Vec::new(), unexpected: Vec::new(), capacity }
    }

    /// Takes the oldest message that the receive accepts, or else keeps the receive.
    pub fn post(&mut self, pattern: Pattern, receive: R) -> Result<Option<(Envelope, M)>, Full> {
        match self.unexpected.iter().position(|(envelope, _)| pattern.accepts(envelope)) {
            Some(index) => Ok(Some(self.unexpected.remove(index))),
            None if self.posted.len() >= self.capacity => Err(Full),
            None => {
                self.posted.push((pattern, receive));
                Ok(None)
            }
        }
    }

    /// Takes the oldest receive that accepts the message, or else keeps the message.
    pub fn arrive(&mut self, envelope: Envelope, message: M) -> Result<Option<R>, Full> {
        match self.posted.iter().position(|(pattern, _)| pattern.accepts(&envelope)) {
            Some(index) => Ok(Some(self.posted.remove(index).1)),
            None if self.unexpected.len() >= self.capacity => Err(Full),
            None => {
                self.unexpected.push((envelope, message));
                Ok(None)
            }
        }
    }
}
