//! Reductions, the switches' trees, and schedules that the card runs by itself.

use super::receives::post_command;
use super::{Allreduce, Endpoint, send_command, words};
use crate::{Address, Bus, Cookie, Destination, Error, Payload, SendPath, Span, Wanted, Work};
use matchwire_spec::describe::Words;
use matchwire_spec::{
    ADDEND_COOKIES, AccumulateCommand, Accumulation, COUNTER_COOKIES, Capabilities, Element, Entry,
    MAX_PAYLOAD_BYTES, NetAddress, NodeId, Opcode, Operation, RECORD_BYTES, ReduceCommand, Role,
    SCHEDULE_PAGE_BYTES, SendCommand, StartCommand, SwitchRegister, TreeEntry, Trigger,
};
use matchwire_table::Map;

/// A schedule's messages must have contexts from here on. The card takes those without a word to the
/// driver, which therefore never matches them itself, nor sends them through shared memory.
pub const SCHEDULE_CONTEXTS: u16 = 1 << 15;

const PAGE_STEPS: usize = SCHEDULE_PAGE_BYTES / RECORD_BYTES;

/// A reduction through one of the switches' trees. All members give the same but for `result`.
/// With no bytes it is a barrier, and if one member alone has a vector it is a broadcast.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reduction {
    pub tree: u8,
    pub operation: Operation,
    pub element: Element,
    pub bytes: usize,
    /// Where this member wants the result, if it does.
    pub result: Option<Address>,
}

/// What a step of a schedule can do.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    Rts(Destination, Span),
    /// Its message must come by rendezvous.
    Post(Wanted, Span),
    /// With this member's vector, if it has one.
    Reduce(Reduction, Option<Address>),
    /// The card's ALU combines one vector into another of the same size.
    Combine {
        operation: Operation,
        element: Element,
        from: Span,
        into: Address,
    },
    /// These three need the accumulators.
    Allreduce(Allreduce, Span),
    /// The payload of a later `PostAddend` is to be combined with the vector that lies as far from
    /// its buffer as `operand` does from `buffer`.
    Prepare {
        operation: Operation,
        element: Element,
        operand: Span,
        buffer: Address,
    },
    /// As `Post`, but the buffer gets that combination.
    PostAddend(Wanted, Span),
}

/// Whether a card can run these actions, each with its threshold. It cannot tell a count from a
/// threshold that is far from it, and a peer keeps room for one RTS of a schedule at a time.
pub fn fits_card(actions: impl IntoIterator<Item = (usize, Action)>) -> bool {
    const MOST_PENDING: usize = i16::MAX as usize - 1;
    let mut last_rts = Map::default();
    actions.into_iter().enumerate().all(|(index, (threshold, action))| {
        let last =
            if let Action::Rts(to, _) = action { last_rts.insert(to.peer, index) } else { None };
        index < threshold + MOST_PENDING && last.is_none_or(|last| last < threshold)
    })
}

/// Some steps of a schedule, as the card reads them.
#[derive(Clone, Copy)]
#[repr(C, align(512))]
pub struct Page(pub [Words; PAGE_STEPS]);
const _: () = assert!(align_of::<Page>() == SCHEDULE_PAGE_BYTES);

impl<B: Bus> Endpoint<B> {
    pub fn capabilities(&self) -> Capabilities {
        self.grant.sizes.capabilities
    }

    /// Bit n is set if this context's schedules may have the card's counter n.
    pub fn counters(&self) -> u8 {
        self.grant.setup.own_counters() & ((1_u16 << self.capabilities().counters) - 1) as u8
    }

    /// Claims or frees an entry in the switch with this address, which must lie above the card.
    /// Completes as done or refused.
    pub fn store_tree(
        &mut self,
        switch: NodeId,
        entry: TreeEntry,
        cookie: Cookie,
    ) -> Result<(), Error> {
        let source = SwitchRegister::Tree as u16;
        let to = Destination { peer: NetAddress(switch.0), context: 0, source, tag: cookie.0 };
        let [low, high, ..] = entry.encode();
        let (length, address) = (low as u32, high << 32 | low >> 32);
        let command = SendCommand {
            length,
            address,
            for_switch: true,
            ..send_command(Opcode::Credit, to, cookie)
        };
        self.issue(command.encode())
    }

    /// Joins a reduction. Later requests wait while the tree has no credit for the rest of it.
    pub fn reduce(
        &mut self,
        reduction: Reduction,
        vector: Option<Payload>,
        cookie: Cookie,
    ) -> Result<(), Error> {
        let command =
            self.reduce_command(reduction, vector.map(|vector| vector.address), cookie)?;
        let path = self.paths.for_payload(reduction.bytes);
        match vector.filter(|_| path != SendPath::Dma && reduction.bytes <= MAX_PAYLOAD_BYTES) {
            Some(Payload { bytes, .. }) => {
                let (opcode, words) = (Opcode::ReduceInline, words(bytes));
                self.issue_inline(path, ReduceCommand { opcode, words, ..command }.encode(), bytes)
            }
            None => self.issue(command.encode()),
        }
    }

    /// Has the card's ALU combine one vector into another of the same size.
    pub fn combine(
        &mut self,
        (operation, element): (Operation, Element),
        from: Span,
        into: Address,
        cookie: Cookie,
    ) -> Result<(), Error> {
        let record = self.record(Action::Combine { operation, element, from, into }, cookie)?;
        self.issue(record)
    }

    /// Writes out a schedule that [`fits_card`], for one of its counters. Each action starts once so
    /// many of those before it are complete, and `cookie` completes after them all.
    pub fn lay_out(
        &mut self,
        actions: impl IntoIterator<Item = (usize, Action)>,
        counter: u8,
        cookie: Cookie,
    ) -> Result<Vec<Page>, Error> {
        let triggered = |mut record: Words, threshold: usize, last| {
            record[3] |= Trigger { command: 0, threshold: threshold as u16, last }.encode()[0];
            record
        };
        let counted = Cookie(COUNTER_COOKIES + u32::from(counter));
        let mut steps = Vec::new();
        for (threshold, action) in actions {
            steps.push(triggered(self.record(action, counted)?, threshold, false));
            if let Action::Rts(to, payload) = action {
                self.record_send(to, payload.bytes);
            }
        }
        // Combining nothing is the least that gives a completion.
        let last_step =
            ReduceCommand { opcode: Opcode::Combine, cookie: cookie.0, ..Default::default() };
        steps.push(triggered(last_step.encode(), steps.len(), true));
        self.awaited.expect_schedule(counter, steps.len());
        steps.resize(steps.len().next_multiple_of(PAGE_STEPS), Words::default());
        Ok(steps.as_chunks().0.iter().copied().map(Page).collect())
    }

    /// Starts the schedule in these pages, once those with the counters in `after` have ended. The
    /// pages and the counter belong to the card until the schedule's completion.
    pub fn start(&mut self, pages: Span, counter: u8, after: u8) -> Result<(), Error> {
        let (opcode, words, (address, _)) = (Opcode::Start, words(&[]), self.checked(pages)?);
        let command = StartCommand { opcode, words, counter, after, address, ..Default::default() };
        self.meter.record(Work::Copy(pages.bytes));
        // The card must find the pages written.
        self.bus.fence();
        self.issue(command.encode())
    }

    fn record(&self, action: Action, cookie: Cookie) -> Result<Words, Error> {
        Ok(match action {
            Action::Rts(to, payload) => self.descriptor(Opcode::Rts, to, payload, cookie)?,
            Action::Post(wanted, buffer) => {
                let (address, length) = self.checked(buffer)?;
                let search =
                    Entry { address, length, cookie: cookie.0, ..wanted.search(Role::Receive) };
                post_command(search).encode()
            }
            Action::PostAddend(wanted, buffer) => {
                let cookie = Cookie(cookie.0 - COUNTER_COOKIES + ADDEND_COOKIES);
                self.record(Action::Post(wanted, buffer), cookie)?
            }
            Action::Prepare { operation, element, operand, buffer } => {
                let counter = (cookie.0 - COUNTER_COOKIES) as u8;
                let command = self.accumulation(Accumulation::Prepare, counter, cookie);
                let vector = self.checked(operand)?.0.wrapping_sub(buffer.0);
                AccumulateCommand { operation, element, vector, ..command }.encode()
            }
            Action::Allreduce(reduction, vector) => {
                self.allreduce_command(reduction, vector, cookie)?.encode()
            }
            Action::Reduce(reduction, vector) => {
                self.reduce_command(reduction, vector, cookie)?.encode()
            }
            Action::Combine { operation, element, from: Span { address, bytes }, into } => {
                let reduction =
                    Reduction { tree: 0, operation, element, bytes, result: Some(into) };
                let command = self.reduce_command(reduction, Some(address), cookie)?;
                ReduceCommand { opcode: Opcode::Combine, ..command }.encode()
            }
        })
    }

    fn reduce_command(
        &self,
        Reduction { tree, operation, element, bytes, result }: Reduction,
        vector: Option<Address>,
        Cookie(cookie): Cookie,
    ) -> Result<ReduceCommand, Error> {
        let checked = |address: Option<Address>| {
            address.map_or(Ok(0), |address| Ok(self.checked(Span { address, bytes })?.0))
        };
        Ok(ReduceCommand {
            opcode: Opcode::Reduce,
            words: words(&[]),
            tree,
            operation,
            element,
            discards: result.is_none(),
            abstains: vector.is_none(),
            reserved: 0,
            result: checked(result)?,
            length: u32::try_from(bytes).map_err(|_| Error::TooLong(bytes))?,
            address: checked(vector)?,
            cookie,
        })
    }
}
