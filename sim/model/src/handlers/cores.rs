//! A job on its core, from its first instruction until the core is free.

use super::checker::Call;
use super::hart::{FarAccess, Halt, Hart, exchange};
use super::pages::AttachmentId;
use super::{Cycle, Handlers, Surroundings, delays};
use matchwire_spec::*;
use std::ops::Range;

/// A hart runs ahead of the card until it needs something outside its core. But while something is
/// to land in its memory, it runs at most so far ahead.
const LOOKAHEAD: Cycle = 32;
/// The top bits of an address say what it is in.
const WITHIN: u32 = (1 << 28) - 1;

#[derive(Default)]
pub struct Job {
    pub id: AttachmentId,
    pub record: HandlerJob,
    pub reply_address: u64,
    pub reply_cookie: u32,
    pub is_attached: bool,
    pub budget: u16,
    pub code: Range<usize>,
    pub state: Range<usize>,
    pub assigned_at: Cycle,
    /// A bit for each core.
    pub elders: u32,
    pub has_header: bool,
    pub has_had_turn: bool,
    /// Each `Read` and `Combine` that has yet to land.
    pub transfers: usize,
    pub order: [u32; 8],
    pub operand: u32,
    pub lost: bool,
    pub end: HandlerFault,
}

#[derive(Clone, Copy)]
pub enum Stage {
    Free,
    Running,
    Accessing(FarAccess),
    Calling(Call),
    Checking(Call),
    /// Its order is allowed, and the payload has yet to be read.
    Lending,
    Served,
    Stopping(HandlerFault),
    Draining,
    Finishing,
    Retiring,
}

pub struct Core {
    pub hart: Hart,
    /// The last one, while it is free.
    pub job: Job,
    pub stage: Stage,
    /// When its stage begins. It may have to wait for more than that.
    pub ready_at: Cycle,
}

impl Core {
    pub fn new() -> Self {
        Self { hart: Hart::new(), job: Job::default(), stage: Stage::Free, ready_at: 0 }
    }
}

impl Handlers {
    /// A bit for each core that has such a job.
    pub(super) fn cores_where(&self, is_wanted: impl Fn(&Job) -> bool) -> u32 {
        let bits =
            self.cores.iter().rfold(0, |set, core| set << 1 | u32::from(is_wanted(&core.job)));
        bits & self.occupied
    }

    /// Takes a core to its next stage, if it need not wait. Says whether it did.
    pub(super) fn advance(&mut self, number: usize, around: &Surroundings) -> bool {
        let next =
            (self.cores[number].ready_at <= self.now).then(|| self.next_stage(number, around));
        let Some((stage, ready_at)) = next.flatten() else { return false };
        (self.cores[number].stage, self.cores[number].ready_at) = (stage, ready_at);
        if matches!(stage, Stage::Lending) {
            self.read_ahead(self.now);
        }
        true
    }

    fn next_stage(&mut self, number: usize, around: &Surroundings) -> Option<(Stage, Cycle)> {
        let (now, Core { hart, job, stage, .. }) = (self.now, &mut self.cores[number]);
        let is_mpi = matches!(job.record.kind, JobKind::Received | JobKind::Sending);
        Some(match *stage {
            Stage::Free | Stage::Lending => return None,
            Stage::Running => self.run_hart(number),
            Stage::Accessing(access) => self.access(number, access)?,
            Stage::Calling(call) => (Stage::Checking(call), self.call(number, call)?),
            Stage::Checking(call) => self.decide(number, call, around)?,
            Stage::Served => {
                job.has_had_turn |= job.order().is_some_and(|order| order.in_turn);
                hart.answer(now, 0);
                self.run_hart(number)
            }
            Stage::Stopping(end) => {
                (job.end, job.has_header) = (end, false);
                (Stage::Draining, now + delays::STOP)
            }
            Stage::Draining if job.transfers > 0 => return None,
            Stage::Draining => match job.end.ending {
                Ending::Returned => (Stage::Finishing, now + 1),
                Ending::Skipped if !is_mpi => (Stage::Finishing, now + 1),
                _ => (Stage::Calling(Call::Failure), now + 1),
            },
            Stage::Finishing => {
                let is_process = matches!(job.record.kind, JobKind::Outgoing | JobKind::Query);
                match job.record.last && (is_mpi || is_process) {
                    true => (Stage::Calling(Call::Finish), now),
                    false => (Stage::Retiring, now + 1),
                }
            }
            Stage::Retiring => {
                self.traces.push_back(JobTrace {
                    owner: job.id.0.0,
                    attachment: job.id.1,
                    core: number as u8,
                    ending: job.end.ending,
                    instructions: hart.instructions,
                    cycles: (now - job.assigned_at) as u32 % (1 << 30),
                });
                if self.cores.len() - self.occupied.count_ones() as usize <= 1 {
                    // The scheduler has waited for this core, and sees it a cycle later.
                    self.scheduler.free_at = self.scheduler.free_at.max(now + 1);
                }
                self.occupied &= !(1 << number);
                self.cores.iter_mut().for_each(|core| core.job.elders &= !(1 << number));
                (Stage::Free, now)
            }
        })
    }

    fn run_hart(&mut self, number: usize) -> (Stage, Cycle) {
        let Core { hart, job, .. } = &mut self.cores[number];
        let limit = if job.transfers > 0 { hart.cycle + LOOKAHEAD } else { Cycle::MAX };
        let stage = match hart.run(&self.pages.code[job.code.clone()], job.budget, limit) {
            Halt::Limit => Stage::Running,
            Halt::Access(access) => Stage::Accessing(access),
            Halt::Stop(end) => Stage::Stopping(end),
        };
        (stage, hart.cycle)
    }

    /// `None` while it must wait.
    fn access(&mut self, number: usize, access: FarAccess) -> Option<(Stage, Cycle)> {
        let FarAccess { address, bytes, stored } = access;
        let (now, within) = (self.now, (address & WITHIN) as usize);
        let Core { hart, job, .. } = &mut self.cores[number];
        let wild = Some((Stage::Stopping(hart.fault(Ending::BadAccess, address)), now));

        let (at, loaded) = if address & !WITHIN == CORE_REGISTER_BASE {
            let register = CoreRegister::ALL.get(within / 4).filter(|&&register| {
                bytes == 4 && stored.is_none() == (register == CoreRegister::Lost)
            });
            let Some(&register) = register else { return wild };
            if register == CoreRegister::Order {
                job.order[0] = stored?;
                return Some((Stage::Calling(Call::Order), now + 1));
            }
            (now, self.use_register(number, register, stored.unwrap_or(0))?)
        } else {
            let state = &mut self.pages.state[job.state.clone()];
            let Some(place) = state.get_mut(within..within + bytes) else { return wild };
            let new = match (address & !WITHIN, bytes, stored) {
                (STATE_BASE, ..) => stored,
                (ADD_BASE, 4, None) => Some(exchange(place, None).wrapping_add(job.operand)),
                (SWAP_BASE, 4, None) => Some(job.operand),
                _ => return wild,
            };
            let start = self.state_free_at.max(now);
            self.state_free_at = start + 1;
            (start + delays::STATE, exchange(place, new))
        };
        self.cores[number].hart.answer(at, loaded);
        Some(self.run_hart(number))
    }

    fn use_register(&mut self, number: usize, register: CoreRegister, word: u32) -> Option<u32> {
        let job = &mut self.cores[number].job;
        match register {
            CoreRegister::Operand => job.operand = word,
            CoreRegister::HeaderDone => job.has_header = false,
            CoreRegister::AwaitHeader => {
                let elders = job.elders;
                return (elders & self.cores_where(|elder| elder.has_header) == 0).then_some(0);
            }
            CoreRegister::AwaitElders => return (job.elders == 0).then_some(0),
            CoreRegister::AwaitTransfers => return (job.transfers == 0).then_some(0),
            CoreRegister::Lost => return Some(job.lost.into()),
            order_word => job.order[order_word as usize] = word,
        }
        Some(0)
    }
}
