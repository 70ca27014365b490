//! Programs on the card: loading one, attaching it, and hearing from it.

mod events;
mod room;

pub use events::Completion;

use super::port::Port;
use super::{Endpoint, parts};
use crate::error::{at_most, warn};
use crate::progress::{self, Task};
use crate::{Error, Node, Peer, Place, Program, Refusal};
use events::Events;
use matchwire_driver::handlers::{ARGUMENT_BYTES, HandlerMemory, Handlers, attachment_at};
use matchwire_driver::user::{AccessPayload, Watch};
use matchwire_spec::{Access, Attachment, Extent, MAX_ACCESS_BYTES, Verb};
use room::Room;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

const NO_ENGINE: Error = Error::Misuse("the card has no cores for handlers; use --preset dpu");
const UNSHOWN: &str = "the handler has not shown its state; end its source with MATCHWIRE_HANDLERS";
/// The header's count of gets that have not been answered.
const GETS: &str = "matchwire_gets";
/// Each ends with an event, and a ring keeps 64 slots for those.
const MOST_UNFINISHED: u64 = 32;
/// The state that one query asks for. Its events fit in half a ring.
const QUERY_BYTES: usize = 8192;

/// A program that is loaded into the card, with its state and the memory that it may reach.
///
/// What it prints comes out during this process's waits. Dropping it detaches it, waits for its
/// jobs, and warns of a failure that nothing has heard of. Its endpoint stays open until then.
pub struct Handler(Rc<Loaded>);

/// The attachment that each of an endpoint's slots and queues leads to.
#[derive(Default)]
pub(super) struct Attached {
    pub slots: [Option<u8>; 16],
    pub queues: [Option<u8>; 16],
}

impl Attached {
    /// The commands that close those of one attachment.
    fn detach(&mut self, attachment: u8) -> Vec<Access> {
        let mut commands = Vec::new();
        for (verb, all) in [(Verb::SetSlot, &mut self.slots), (Verb::SetQueue, &mut self.queues)] {
            for (number, own) in (0..).zip(all).filter(|(_, own)| **own == Some(attachment)) {
                *own = None;
                commands.push(Access { verb, slot: number, queue: number, ..Access::default() });
            }
        }
        commands
    }
}

struct Loaded {
    node: Node,
    port: Rc<Port>,
    share: Handlers,
    room: Room,
    program: Program,
    events: RefCell<Events>,
    /// Messages that it has been given to process.
    processed: Cell<u64>,
    /// A call has failed, so the program need not be warned of more when it ends.
    has_failed: Cell<bool>,
    is_loaded: Cell<bool>,
}

impl Endpoint {
    /// Loads a handler, which may read and write this `region` of the segment. Each of its jobs gets
    /// the `arguments`, of which there may be eight. A job may execute 65,535 instructions.
    pub fn load(
        &mut self,
        program: &Program,
        region: Range<usize>,
        arguments: &[u32],
    ) -> Result<Handler, Error> {
        let _inside = self.launcher.call();
        let start = self.origin + self.in_segment(&region)?;
        at_most("the end of a handler's region", region.end, self.segment.size)?;
        let region_bytes = at_most("a handler's region", region.len(), u32::MAX as usize)? as u32;
        at_most("the count of a handler's arguments", arguments.len(), ARGUMENT_BYTES / 4)?;
        let mut argument_bytes = [0; ARGUMENT_BYTES];
        argument_bytes[..size_of_val(arguments)].copy_from_slice(bytemuck::cast_slice(arguments));
        let (sizes, contexts) = (self.sizes(), self.node.job.placement.ranks_per_node() as u8);
        let bus = &mut self.launcher;
        let share = Handlers::open(bus, sizes, contexts).map_err(|_| NO_ENGINE)?;

        let mut taken = room::taken();
        let room = Room::claim(bus, &mut taken, share, program)?;
        let events = Events::new(self.node, share, room.attachment)
            .inspect_err(|_| room.free(bus, &mut taken))?;
        share.load(bus, HandlerMemory::Code, room.code.start, &program.code).expect("it has room");
        share.load(bus, HandlerMemory::State, room.state.start, &program.state).expect("the same");
        let code = room.code.start..room.code.start + program.code.len();
        let attachment = Attachment {
            region: start,
            region_bytes,
            endpoint: self.number,
            events: events.ring.start >> 6,
            ..attachment_at(code, room.state.clone())
        };
        share.attach(bus, room.attachment, attachment, &argument_bytes);
        let loaded = Rc::new(Loaded {
            node: self.node,
            port: self.port.clone(),
            share,
            room,
            program: program.clone(),
            events: events.into(),
            processed: 0.into(),
            has_failed: false.into(),
            is_loaded: true.into(),
        });
        progress::register(&loaded);
        Ok(Handler(loaded))
    }

    /// Every message for this queue, from 1 on, goes to the handler. It needs no free buffer.
    pub fn attach_queue(&mut self, handler: &Handler, queue: u8) -> Result<(), Error> {
        at_most("a queue", queue.into(), self.slots() - 1)?;
        if self.port.watch(queue).is_some() {
            return Err(Error::Misuse("that queue is open already; use another, from 1 on"));
        }
        let value = self.extent_for(handler, 0)?;
        // The card answers no such command, but it does the next.
        self.port.card.borrow_mut().issue(
            &mut self.launcher,
            Access { verb: Verb::SetQueue, queue, value, ..Access::default() },
            AccessPayload::Inline(&[]),
        );
        self.port.attached.borrow_mut().queues[usize::from(queue)] =
            Some(handler.0.room.attachment);
        self.moderate_as(None)
    }

    /// Peers that know the `key` may write into a `slot` of so many bytes, which are at most the
    /// segment's. Each packet goes to the handler, and not to memory.
    pub fn attach_slot(
        &mut self,
        handler: &Handler,
        slot: u8,
        bytes: usize,
        key: u32,
    ) -> Result<(), Error> {
        let place = Place::new(self.peer(0), slot, key, 0).access(0)?;
        let (offset, value) = (self.in_segment(&(0..bytes))?, self.extent_for(handler, bytes)?);
        self.set_table(Access { verb: Verb::SetSlot, offset, value, ..place })?;
        self.port.attached.borrow_mut().slots[usize::from(slot)] = Some(handler.0.room.attachment);
        Ok(())
    }

    fn extent_for(&self, Handler(loaded): &Handler, bytes: usize) -> Result<u64, Error> {
        if !Rc::ptr_eq(&loaded.port, &self.port) {
            return Err(Error::Misuse("that handler is another endpoint's; attach it there"));
        }
        let (size, attachment) = (bytes as u64, loaded.room.attachment);
        let extent =
            Extent { size, writable: true, handled: true, attachment, ..Extent::default() };
        Ok(extent.encode()[0])
    }

    /// The number by which handlers know a node.
    pub fn network_address(&self, node: u16) -> Result<u16, Error> {
        at_most("a node", node.into(), usize::from(self.node.size()) - 1)?;
        Ok(self.node.job.placement.address_of(matchwire_runtime::Rank(node)).0)
    }
}

impl Handler {
    /// Runs it on the way out: a job for each 2,048 bytes of a message that is to go `to` a peer.
    /// The jobs get the `value` and their offsets, and read and send what they choose. Each 65,536
    /// bytes are a message of their own.
    pub fn process(&self, to: Peer, offsets: Range<usize>, value: u64) -> Result<(), Error> {
        let _inside = self.0.node.launcher.call();
        at_most("an offset for a handler", offsets.end, u32::MAX as usize)?;
        parts(offsets.len(), MAX_ACCESS_BYTES).try_for_each(|part| {
            let (offset, length) = ((offsets.start + part.start) as u64, part.len() as u32);
            self.0.process(Access { offset, length, value, ..to.access(0)? })
        })
    }

    /// Waits until every job that has come so far has ended, and their gets have been answered. Like
    /// the next two, it fails once for a job that has failed or an access of the handler's that was
    /// refused, and always after an endless loop.
    pub fn flush(&self) -> Result<(), Error> {
        let _inside = self.0.node.launcher.call();
        self.0.drain()?;
        self.0.hear()
    }

    /// Its next completion, if there is one by now.
    pub fn poll(&self) -> Result<Option<Completion>, Error> {
        let _inside = self.0.node.launcher.call();
        progress::serve(self.0.node.launcher);
        self.0.events.borrow_mut().take_all();
        self.0.next_completion()
    }

    /// Waits for that.
    pub fn wait(&self) -> Result<Completion, Error> {
        let _inside = self.0.node.launcher.call();
        loop {
            self.0.await_events(Events::has_news);
            if let Some(completion) = self.0.next_completion()? {
                return Ok(completion);
            }
        }
    }

    /// Stores into a global variable of the program's, 8 bytes at a time. So `offset` is a multiple
    /// of 8, and so are the bytes unless they end the variable. Later jobs see them.
    pub fn set(&self, variable: &str, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        let (Loaded { node, share, room, .. }, mut bus) = (&*self.0, self.0.node.launcher);
        let _inside = node.launcher.call();
        let (part, ends_variable) = self.0.part_of(variable, offset, bytes.len())?;
        if !part.start.is_multiple_of(8) || !(ends_variable || part.end.is_multiple_of(8)) {
            return Err(Error::Misuse("set a handler's variable in whole words of 8 bytes"));
        }
        let _loading = room::taken();
        let at = room.state.start + part.start;
        share.load(&mut bus, HandlerMemory::State, at, bytes).expect("it lies in the state");
        Ok(())
    }

    /// Loads from one, once every job that has come so far has ended.
    pub fn get(&self, variable: &str, offset: usize, into: &mut [u8]) -> Result<(), Error> {
        let _inside = self.0.node.launcher.call();
        let (wanted, _) = self.0.part_of(variable, offset, into.len())?;
        let bytes = self.0.state(wanted)?;
        self.0.hear()?;
        into.copy_from_slice(&bytes.ok_or(Error::Misuse(UNSHOWN))?);
        Ok(())
    }

    /// As dropping it, but it also fails with what it warns of.
    pub fn unload(self) -> Result<(), Error> {
        self.0.unload()
    }
}

impl Loaded {
    /// Where some bytes of a variable lie in the state, and whether they are its last.
    fn part_of(
        &self,
        variable: &str,
        offset: usize,
        bytes: usize,
    ) -> Result<(Range<usize>, bool), Error> {
        let whole = self.program.variable(variable).ok_or(Error::Misuse(
            "the handler has no variable of that name; make it global, and not static",
        ))?;
        let end =
            at_most("the end of a variable's part", offset.saturating_add(bytes), whole.len())?;
        Ok((whole.start + offset..whole.start + end, end == whole.len()))
    }

    fn process(&self, access: Access) -> Result<(), Error> {
        self.await_events(|events| events.finished + MOST_UNFINISHED > self.processed.get());
        let command = Access { verb: Verb::Process, queue: self.room.attachment, ..access };
        // Handlers that cannot send refuse new work, but not for ever.
        while let Err(error) = self.port.run(command) {
            if error != Error::Refused(Refusal::QueueFull) {
                return Err(error);
            }
        }
        self.processed.update(|count| count + 1);
        Ok(())
    }

    /// Part of the state once the jobs so far have ended, unless the handler does not show it.
    fn state(&self, wanted: Range<usize>) -> Result<Option<Vec<u8>>, Error> {
        let start = wanted.start / 4 * 4;
        let (mut words, mut shown) = (vec![0; wanted.end.next_multiple_of(4) - start], 0);
        for part in parts(words.len(), QUERY_BYTES) {
            self.query(start + part.start..start + part.end)?;
            for (at, piece) in self.events.borrow_mut().shown.drain(..) {
                let place =
                    at.checked_sub(start).and_then(|at| words.get_mut(at..at + piece.len()));
                place.ok_or(Error::BadNotice)?.copy_from_slice(&piece);
                shown += piece.len();
            }
        }
        Ok((shown == words.len()).then(|| words[wanted.start - start..][..wanted.len()].into()))
    }

    /// Waits for the jobs so far, and for those that their gets lead to.
    fn drain(&self) -> Result<(), Error> {
        let gets = self.program.variable(GETS).unwrap_or_default();
        // The job that has counted the last reply may still be running, and may get more.
        let mut quiet_rounds = 0;
        while quiet_rounds < 2 {
            let is_owed =
                self.state(gets.clone())?.is_some_and(|count| count.iter().any(|&byte| byte > 0));
            quiet_rounds = if is_owed { 0 } else { quiet_rounds + 1 };
        }
        Ok(())
    }

    fn next_completion(&self) -> Result<Option<Completion>, Error> {
        if std::mem::take(&mut self.events.borrow_mut().may_have_lost) {
            self.query(0..0)?;
        }
        self.hear()?;
        Ok(self.events.borrow_mut().completions.pop_front())
    }

    /// Has the handler show some state, and waits until it has.
    fn query(&self, state: Range<usize>) -> Result<(), Error> {
        let (offset, length) = (state.start as u64, state.len() as u32);
        let destination = self.node.rank();
        self.process(Access { notify: true, destination, offset, length, ..Access::default() })?;
        self.await_events(|events| events.finished == self.processed.get());
        Ok(())
    }

    fn await_events(&self, are_enough: impl Fn(&Events) -> bool) {
        loop {
            self.events.borrow_mut().take_all();
            if are_enough(&self.events.borrow()) {
                return;
            }
            let watch = self.events.borrow().watch();
            progress::idle(self.node.launcher, format_args!("a handler's event"), &[watch], None);
        }
    }

    fn hear(&self) -> Result<(), Error> {
        let mut events = self.events.borrow_mut();
        let stop = events.stop.filter(|_| events.completions.is_empty());
        let heard = events.hear().and(stop.map_or(Ok(()), |fault| Err(Error::Handler(fault))));
        heard.inspect_err(|_| self.has_failed.set(true))
    }

    /// What the program has yet to hear of as the handler ends.
    fn last_words(&self) -> Result<(), Error> {
        let mut events = self.events.borrow_mut();
        events.end_lines();
        let (heard, rank) = (events.hear(), self.node.rank());
        if let Err(error) = heard
            && !self.has_failed.replace(true)
        {
            warn(format_args!("a handler of node {rank} ends, and nothing has heard that {error}"));
        }
        heard
    }

    fn unload(&self) -> Result<(), Error> {
        let mut launcher = self.node.launcher;
        if !self.is_loaded.replace(false) || !launcher.is_in_job() {
            return Ok(());
        }
        let _inside = launcher.enter();
        let detaching = self.port.attached.borrow_mut().detach(self.room.attachment);
        for command in detaching {
            self.port.card.borrow_mut().issue(&mut launcher, command, AccessPayload::Inline(&[]));
        }
        if self.drain().is_ok() {
            let (number, nothing) = (self.room.attachment, Attachment::default());
            self.share.attach(&mut launcher, number, nothing, &[0; ARGUMENT_BYTES]);
            self.room.free(&mut launcher, &mut room::taken());
        } else {
            // Its jobs may go on.
            self.events.borrow().ring.keep();
            self.port.memory.keep();
        }
        self.last_words()
    }
}

impl Task for Loaded {
    fn serve(&self) -> Option<Watch> {
        let mut events = self.events.try_borrow_mut().ok().filter(|_| self.is_loaded.get())?;
        events.take_all();
        Some(events.watch())
    }

    fn settle(&self) {
        if self.is_loaded.get() && self.node.launcher.is_in_job() {
            let _inside = self.node.launcher.enter();
            let _ = self.query(0..0).and_then(|()| self.last_words());
        }
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        let _ = self.unload();
    }
}
