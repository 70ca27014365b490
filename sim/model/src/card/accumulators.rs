//! Reductions among cards: the accumulators and their rounds, and addends.

use super::Card;
use crate::sender::{Payload, Sender};
use crate::{Command, Packet};
use matchwire_spec::arithmetic::combine;
use matchwire_spec::{
    ACCUMULATORS, ADDRESS_BITS, AccumulateCommand, Accumulation, COUNTER_COOKIES, CompletionEntry,
    CompletionKind, ContextId, DataHeader, Fault, MAX_PAYLOAD_BYTES, MAX_ROUNDS, NetAddress,
    PacketKind, PartialHeader, Preset,
};
use std::collections::{BTreeMap, VecDeque};

const ADDRESS_MASK: u64 = (1 << ADDRESS_BITS) - 1;
/// Addends that can wait for their operands.
const WAITING_ADDENDS: usize = 8;

/// A command, or an addend in the form of the `Prepare` that it goes by.
struct Job {
    owner: ContextId,
    command: AccumulateCommand,
    /// With whether it ends its transfer.
    addend: Option<(Vec<u8>, bool)>,
}

/// An `Allreduce` under way.
struct Reduction {
    job: Job,
    vector: Vec<u8>,
    round: usize,
    rounds: usize,
}

#[derive(Default)]
struct Accumulator {
    owner: Option<ContextId>,
    rounds: Vec<AccumulateCommand>,
    slots: BTreeMap<usize, (PartialHeader, Vec<u8>)>,
    in_use: bool,
    waiting: Option<Reduction>,
}

pub struct Accumulators {
    /// It has a transfer for each job, whose one packet is the operand.
    pub reader: Sender,
    jobs: VecDeque<Job>,
    partials: VecDeque<Packet>,
    due: VecDeque<Reduction>,
    each: [Accumulator; ACCUMULATORS],
    preparations: [Option<(ContextId, AccumulateCommand)>; ACCUMULATORS],
}

/// What one turn of the engine has done.
#[derive(Clone, Copy, Debug)]
pub struct Turn {
    /// How often a vector went through the ALU, and its size.
    pub passes: u64,
    pub bytes: usize,
    /// The first of those made a packet.
    pub has_sent: bool,
    /// The job is due again.
    pub goes_on: bool,
}

impl Turn {
    fn one_pass(bytes: usize) -> Self {
        Self { passes: 1, bytes, has_sent: false, goes_on: false }
    }
}

impl Accumulators {
    pub fn new(preset: Preset) -> Self {
        Self {
            reader: Sender::of_operands(preset),
            jobs: VecDeque::new(),
            partials: VecDeque::new(),
            due: VecDeque::new(),
            each: Default::default(),
            preparations: Default::default(),
        }
    }

    pub fn has_room_for_addend(&self) -> bool {
        self.jobs.len() < WAITING_ADDENDS
    }

    pub fn take_partial(&mut self, partial: Packet) {
        self.partials.push_back(partial);
    }
}

impl Card {
    pub(super) fn accumulate(
        &mut self,
        owner: ContextId,
        Command { record, inline, .. }: Command,
    ) -> Result<(), Fault> {
        let command = AccumulateCommand::decode(record).filter(|_| inline.is_empty());
        let command = command.ok_or(Fault::BadCommand)?;
        self.check_peer(owner, command.node)?;
        let most_bytes = match command.action {
            Accumulation::Allreduce if command.immediate => size_of_val(&command.vector),
            Accumulation::Allreduce => MAX_PAYLOAD_BYTES,
            Accumulation::AddRound | Accumulation::Prepare => 0,
        };
        let is_foreign = self.contexts[owner].foreign_counters >> command.accumulator & 1 == 1;
        let is_built = self.preset.reduces(command.element);
        if is_foreign || !is_built || usize::from(command.length) > most_bytes {
            return Err(Fault::BadCommand);
        }
        if command.action == Accumulation::Prepare {
            self.accumulators.preparations[usize::from(command.accumulator)] =
                Some((owner, command));
        }
        self.queue_job(Job { owner, command, addend: None })
    }

    pub(super) fn take_addend(&mut self, owner: ContextId, addend: Packet) -> Result<(), Fault> {
        let header = DataHeader::decode(addend.header).unwrap_or_default();
        let counter = header.cookie as usize % ACCUMULATORS;
        let preparation = self.accumulators.preparations[counter].filter(|(by, _)| *by == owner);
        let (_, preparation) = preparation.ok_or(Fault::BadCommand)?;
        let command = AccumulateCommand {
            discards: false,
            immediate: false,
            length: header.bytes,
            vector: header.position.wrapping_add(preparation.vector),
            result: header.position,
            cookie: COUNTER_COOKIES + counter as u32,
            ..preparation
        };
        self.queue_job(Job { owner, command, addend: Some((addend.payload, header.last)) })
    }

    fn queue_job(&mut self, job: Job) -> Result<(), Fault> {
        let AccumulateCommand { vector, result, immediate, discards, .. } = job.command;
        let length = u32::from(job.command.length);
        self.check_region(result, if discards { 0 } else { length })?;
        let operand = match immediate {
            true => Payload::Inline(vector.to_le_bytes()[..length as usize].into()),
            false => self.in_memory(Vec::new(), vector & ADDRESS_MASK, length)?,
        };
        let header = PartialHeader { origin: self.address(job.owner), ..Default::default() };
        self.accumulators.reader.start(header.encode(), operand, None);
        self.accumulators.jobs.push_back(job);
        Ok(())
    }

    /// Whether [`run_accumulators`](Self::run_accumulators) has work.
    pub fn may_accumulate(&self) -> bool {
        let Accumulators { partials, due, reader, .. } = &self.accumulators;
        !partials.is_empty() || !due.is_empty() || reader.ready().is_some()
    }

    /// Takes a partial, or a reduction through a round, or the next job.
    pub fn run_accumulators(&mut self) -> Option<Turn> {
        if let Some(partial) = self.accumulators.partials.pop_front() {
            return Some(self.fill_accumulators_slot(partial));
        }
        if let Some(reduction) = self.accumulators.due.pop_front() {
            return Some(self.begin_round(reduction));
        }
        self.accumulators.reader.ready()?;
        let (Packet { payload: operand, .. }, _) = self.accumulators.reader.take_packet()?;
        let job = self.accumulators.jobs.pop_front()?;
        let (owner, turn) = (job.owner, Turn::one_pass(operand.len()));
        let goes_on = job.addend.is_none() && job.command.action == Accumulation::Allreduce;
        self.begin_job(job, operand).unwrap_or_else(|fault| self.fault(owner, fault));
        Some(Turn { goes_on, ..turn })
    }

    fn begin_job(&mut self, job: Job, mut vector: Vec<u8>) -> Result<(), Fault> {
        let Job { owner, command, .. } = job;
        let own = &mut self.accumulators.each[usize::from(command.accumulator)];
        let rounds = if own.owner == Some(owner) { own.rounds.len() } else { 0 };
        match (command.action, &job.addend) {
            (_, Some((addend, _))) => {
                combine(command.operation, command.element, &mut vector, addend);
            }
            (Accumulation::Prepare, _) => {}
            _ if own.in_use => return Err(Fault::BadCommand),
            (Accumulation::AddRound, _) => {
                let kept = if command.restarts { 0 } else { rounds };
                if kept == MAX_ROUNDS {
                    return Err(Fault::BadCommand);
                }
                own.owner = Some(owner);
                own.rounds.truncate(kept);
                own.rounds.push(command);
                own.slots.remove(&kept);
            }
            (Accumulation::Allreduce, _) => {
                own.in_use = true;
                self.accumulators.due.push_back(Reduction { job, vector, round: 0, rounds });
                return Ok(());
            }
        }
        self.finish_job(job, vector);
        Ok(())
    }

    fn fill_accumulators_slot(&mut self, Packet { header, payload }: Packet) -> Turn {
        let header = PartialHeader::decode(header).unwrap_or_default();
        let (turn, round) = (Turn::one_pass(payload.len()), usize::from(header.round));
        let addressee = self.open(NetAddress(header.destination).context());
        let own = &mut self.accumulators.each[usize::from(header.accumulator)];
        if own.owner != Some(addressee) {
            return turn;
        }
        own.slots.insert(round, (header, payload));
        let waiting = own.waiting.take_if(|reduction| reduction.round == round);
        waiting.map_or(turn, |reduction| self.end_round(reduction, turn))
    }

    fn begin_round(&mut self, reduction: Reduction) -> Turn {
        let Job { owner, command, .. } = reduction.job;
        let (origin, turn) = (self.address(owner), Turn::one_pass(reduction.vector.len()));
        let own = &mut self.accumulators.each[usize::from(command.accumulator)];
        if reduction.round == reduction.rounds {
            own.in_use = false;
            self.finish_job(reduction.job, reduction.vector);
            return turn;
        }
        let AccumulateCommand { sends, node, peer_round, .. } = own.rounds[reduction.round];
        if sends {
            let header = PartialHeader {
                kind: PacketKind::Partial,
                last: true,
                bytes: command.length,
                accumulator: command.accumulator,
                round: peer_round,
                operation: command.operation,
                element: command.element,
                reserved: 0,
                destination: node,
                origin,
            };
            let payload = reduction.vector.clone();
            self.bare_requests.push_back(Packet { header: header.encode(), payload });
        }
        self.end_round(reduction, Turn { passes: sends.into(), has_sent: sends, ..turn })
    }

    /// Unless the reduction has to wait for its partial.
    fn end_round(&mut self, mut reduction: Reduction, mut turn: Turn) -> Turn {
        let AccumulateCommand { accumulator, length, operation, element, .. } =
            reduction.job.command;
        let own = &mut self.accumulators.each[usize::from(accumulator)];
        let AccumulateCommand { receives, replaces, .. } = own.rounds[reduction.round];
        if receives {
            let fits = |(header, _): &&(PartialHeader, _)| {
                (header.bytes, header.operation, header.element) == (length, operation, element)
            };
            match own.slots.get(&reduction.round).filter(fits) {
                Some((_, partial)) if replaces => reduction.vector.clone_from(partial),
                Some((_, partial)) => combine(operation, element, &mut reduction.vector, partial),
                None => {
                    own.waiting = Some(reduction);
                    return turn;
                }
            }
            own.slots.remove(&reduction.round);
            turn.passes += 1;
        }
        reduction.round += 1;
        self.accumulators.due.push_back(reduction);
        Turn { goes_on: true, ..turn }
    }

    fn finish_job(&mut self, Job { owner, command, addend }: Job, outcome: Vec<u8>) {
        if !command.discards {
            self.writes.payload(owner, command.result, outcome);
        }
        if addend.is_none_or(|(_, is_last)| is_last) {
            let (kind, cookie) = (CompletionKind::Reduced, command.cookie);
            self.writes.completion(owner, CompletionEntry { kind, cookie, ..Default::default() });
        }
    }
}
