//! Reductions among cards alone, by their accumulators.

use super::{Endpoint, words};
use crate::{Address, Bus, Cookie, Error, Payload, Span};
use matchwire_spec::{AccumulateCommand, Accumulation, Element, NetAddress, Opcode, Operation};

/// What an accumulator does in one round of each reduction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Round {
    /// Who is sent the vector, and in which round that one receives it.
    pub sends: Option<(NetAddress, u8)>,
    pub receives: bool,
    /// What it receives takes the place of its vector, and is not combined with it.
    pub replaces: bool,
}

/// A reduction of at most one packet through the rounds of an accumulator.
#[derive(Clone, Copy, Debug)]
pub struct Allreduce {
    pub accumulator: u8,
    pub operation: Operation,
    pub element: Element,
    /// Where this member wants the result, if it does.
    pub result: Option<Address>,
}

impl<B: Bus> Endpoint<B> {
    /// Adds a round to an accumulator that has the number of one of this context's `counters`. If
    /// it `restarts`, that is the first. No peer may use the accumulator before this has completed.
    pub fn add_round(
        &mut self,
        accumulator: u8,
        Round { sends, receives, replaces }: Round,
        restarts: bool,
        cookie: Cookie,
    ) -> Result<(), Error> {
        let (NetAddress(node), peer_round) = sends.unwrap_or((self.grant.setup.address(), 0));
        let command = AccumulateCommand {
            node,
            peer_round,
            restarts,
            sends: sends.is_some(),
            receives,
            replaces,
            ..self.accumulation(Accumulation::AddRound, accumulator, cookie)
        };
        self.issue(command.encode())
    }

    /// The accumulator's last reduction must have completed.
    pub fn allreduce(
        &mut self,
        reduction: Allreduce,
        vector: Payload,
        cookie: Cookie,
    ) -> Result<(), Error> {
        let mut command = self.allreduce_command(reduction, vector.span(), cookie)?;
        let mut word = [0; size_of::<u64>()];
        if let Some(part) = word.get_mut(..vector.bytes.len()) {
            part.copy_from_slice(vector.bytes);
            (command.immediate, command.vector) = (true, u64::from_le_bytes(word));
        }
        self.issue(command.encode())
    }

    pub(super) fn allreduce_command(
        &self,
        Allreduce { accumulator, operation, element, result }: Allreduce,
        vector: Span,
        cookie: Cookie,
    ) -> Result<AccumulateCommand, Error> {
        if vector.bytes > matchwire_spec::MAX_PAYLOAD_BYTES {
            return Err(Error::TooLong(vector.bytes));
        }
        let checked = |address| Ok(self.checked(Span { address, ..vector })?.0);
        Ok(AccumulateCommand {
            operation,
            element,
            discards: result.is_none(),
            length: vector.bytes as u16,
            vector: checked(vector.address)?,
            result: result.map_or(Ok(0), checked)?,
            ..self.accumulation(Accumulation::Allreduce, accumulator, cookie)
        })
    }

    pub(super) fn accumulation(
        &self,
        action: Accumulation,
        accumulator: u8,
        Cookie(cookie): Cookie,
    ) -> AccumulateCommand {
        let (opcode, words, node) = (Opcode::Accumulate, words(&[]), self.grant.setup.address().0);
        AccumulateCommand { opcode, words, node, action, accumulator, cookie, ..Default::default() }
    }
}
