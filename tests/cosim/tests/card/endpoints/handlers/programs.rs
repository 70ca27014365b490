//! Handlers for the tests, written an instruction at a time.

use matchwire_cosim::instructions::*;
use matchwire_spec::*;

// Registers. The first two hold `LOCAL_BASE` and `CORE_REGISTER_BASE`.
pub const LOCAL: u32 = 1;
pub const CORE: u32 = 2;
const SCRATCH: u32 = 3;
pub const A: u32 = 4;
pub const B: u32 = 5;
pub const C: u32 = 6;

// Offsets in a core's memory.
pub const KIND: i32 = 4;
pub const FLAGS: i32 = 5;
pub const OFFSET: i32 = 8;
pub const VALUE: i32 = 16;
pub const ARGUMENTS: i32 = RECORD_BYTES as i32;
pub const PAYLOAD: u16 = ATTACHMENT_BYTES as u16;

/// As a branch's `funct3`.
#[derive(Clone, Copy)]
pub enum Is {
    Equal,
    Unequal,
}

pub fn order(action: HandlerAction, local: u16, bytes: u16, offset: u64) -> HandlerOrder {
    HandlerOrder { action, local, bytes, offset, ..HandlerOrder::default() }
}

#[derive(Clone)]
pub struct Program(pub Vec<u32>);

impl Program {
    pub fn new() -> Self {
        Self(vec![upper(LUI, LOCAL, LOCAL_BASE), upper(LUI, CORE, CORE_REGISTER_BASE)])
    }

    pub fn then(mut self, words: impl IntoIterator<Item = u32>) -> Self {
        self.0.extend(words);
        self
    }

    pub fn end(self) -> Self {
        self.then([ECALL])
    }

    pub fn constant(self, to: u32, value: u32) -> Self {
        self.then(load_constant(to, value))
    }

    pub fn load(self, to: u32, base: u32, offset: i32) -> Self {
        self.then([immediate(LOAD, 2, to, base, offset)])
    }

    pub fn load_byte(self, to: u32, offset: i32) -> Self {
        self.then([immediate(LOAD, 4, to, LOCAL, offset)])
    }

    pub fn store(self, from: u32, base: u32, offset: i32) -> Self {
        self.then([store(2, from, base, offset)])
    }

    pub fn set(self, register: CoreRegister, from: u32) -> Self {
        self.store(from, CORE, 4 * register as i32)
    }

    pub fn when(self, left: u32, is: Is, right: u32, body: impl FnOnce(Self) -> Self) -> Self {
        let start = self.0.len();
        let mut all = body(self.then([0]));
        all.0[start] = branch(is as u32 ^ 1, left, right, 4 * (all.0.len() - start) as i32);
        all
    }

    /// As often as the register `count` says, which then holds zero.
    pub fn repeat(self, count: u32, body: impl FnOnce(Self) -> Self) -> Self {
        self.when(count, Is::Unequal, 0, |program| {
            let start = program.0.len();
            let all = body(program).then([addi(count, count, -1)]);
            let back = -4 * (all.0.len() - start) as i32;
            all.then([branch(Is::Unequal as u32, count, 0, back)])
        })
    }

    pub fn delay(self, rounds: u32) -> Self {
        self.constant(SCRATCH, rounds).repeat(SCRATCH, |program| program)
    }

    /// Gives an order, but with the words of it that are `patched` taken from registers.
    pub fn order(self, order: HandlerOrder, patched: &[(i32, u32)]) -> Self {
        let words = order.encode().map(|word| [word as u32, (word >> 32) as u32]).concat();
        (0..8).rev().fold(self, |program, n| match patched.iter().find(|patch| patch.0 == n) {
            Some(&(_, from)) => program.store(from, CORE, 4 * n),
            None if words[n as usize] == 0 => program.store(0, CORE, 4 * n),
            None => program.constant(SCRATCH, words[n as usize]).store(SCRATCH, CORE, 4 * n),
        })
    }

    /// Gives an order for the whole payload, at the job's offset.
    pub fn for_payload(self, action: HandlerAction) -> Self {
        self.then([immediate(LOAD, 5, A, LOCAL, 0), immediate(OP_IMM, 1, A, A, 5)])
            .constant(B, order(action, PAYLOAD, 0, 0).encode()[0] as u32)
            .then([register(0, 6, A, A, B)])
            .load(B, LOCAL, OFFSET)
            .order(HandlerOrder::default(), &[(0, A), (2, B)])
    }

    /// Gives an event whose `data` is a register.
    pub fn tell(self, from: u32, in_turn: bool) -> Self {
        self.order(HandlerOrder { in_turn, ..order(HandlerAction::Tell, 0, 4, 0) }, &[(1, from)])
    }

    /// Gives an event with the job's record up to its `value`, once its elders have.
    pub fn tell_job(self) -> Self {
        let tell = HandlerOrder { in_turn: true, ..order(HandlerAction::Tell, 0, 24, 0) };
        let loaded = (0..6).fold(self, |program, n| program.load(10 + n as u32, LOCAL, 4 * n));
        loaded.order(tell, &[1, 2, 3, 4, 5, 6].map(|n| (n, 9 + n as u32)))
    }

    /// Writes the payload to the region, and tells of the job.
    pub fn record(self) -> Self {
        self.for_payload(HandlerAction::Write).tell_job().end()
    }
}

/// The payload of an `Enqueue` starts with `value` orders, which this gives one by one. It records
/// any other job.
pub fn interpreter() -> Program {
    let next_order = |program: Program| {
        let copy = |program: Program, n| {
            program.load(A, B, i32::from(PAYLOAD) + 4 * n).store(A, CORE, 4 * n)
        };
        let given = (0..8).rev().fold(program, copy);
        given.set(CoreRegister::AwaitTransfers, 0).then([addi(B, B, RECORD_BYTES as i32)])
    };
    Program::new()
        .load_byte(A, KIND)
        .constant(B, JobKind::Enqueued as u32)
        .when(A, Is::Unequal, B, Program::record)
        .load(C, LOCAL, VALUE)
        .then([addi(B, LOCAL, 0)])
        .repeat(C, next_order)
        .end()
}

/// Sends a message from the region.
pub fn supplier() -> Program {
    let read = Program::new().for_payload(HandlerAction::Read).set(CoreRegister::AwaitTransfers, 0);
    read.for_payload(HandlerAction::Supply).end()
}
