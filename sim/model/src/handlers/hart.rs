//! A core's instructions, which `rrs-lib` executes, and the cycle in which each takes effect.

use super::{Cycle, delays};
use matchwire_spec::{Ending, HandlerFault, LOCAL_BASE, LOCAL_BYTES};
use rrs_lib::instruction_executor::{InstructionException, InstructionExecutor};
use rrs_lib::instruction_formats::*;
use rrs_lib::{HartState, MemAccessSize, Memory, process_instruction};

const ECALL: u32 = 0x73;

/// An aligned load or store, outside the core's own memory.
#[derive(Clone, Copy)]
pub struct FarAccess {
    pub address: u32,
    pub bytes: usize,
    pub stored: Option<u32>,
}

/// Why a hart has come to a halt.
pub enum Halt {
    /// It has run as far as it was let.
    Limit,
    /// Its instruction is tried again once the access has been `answer`ed.
    Access(FarAccess),
    Stop(HandlerFault),
}

struct Bus {
    local: Vec<u8>,
    asked: Option<FarAccess>,
    answer: Option<u32>,
}

impl Bus {
    fn access(&mut self, address: u32, size: MemAccessSize, stored: Option<u32>) -> Option<u32> {
        let (start, bytes) = (address.wrapping_sub(LOCAL_BASE) as usize, 1 << size as usize);
        match self.local.get_mut(start..start + bytes) {
            Some(place) => Some(exchange(place, stored)),
            None => {
                self.asked = Some(FarAccess { address, bytes, stored });
                self.answer.take()
            }
        }
    }
}

impl Memory for Bus {
    fn read_mem(&mut self, address: u32, size: MemAccessSize) -> Option<u32> {
        self.access(address, size, None)
    }

    fn write_mem(&mut self, address: u32, size: MemAccessSize, data: u32) -> bool {
        self.access(address, size, Some(data)).is_some()
    }
}

/// Gives what a place of at most a word held, and puts the low bytes of any `new` value there.
pub fn exchange(place: &mut [u8], new: Option<u32>) -> u32 {
    let old = place.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
    place.iter_mut().zip(new.iter().flat_map(|new| new.to_le_bytes())).for_each(|(to, b)| *to = b);
    old
}

pub struct Hart {
    state: HartState,
    bus: Bus,
    /// When the next instruction can be in the memory stage.
    pub cycle: Cycle,
    /// The same for one that reads each register.
    usable_at: [Cycle; 32],
    pub instructions: u16,
}

impl Hart {
    pub fn new() -> Self {
        let bus = Bus { local: vec![0; LOCAL_BYTES], asked: None, answer: None };
        Self { state: HartState::new(), bus, cycle: 0, usable_at: [0; 32], instructions: 0 }
    }

    pub fn local(&mut self) -> &mut [u8] {
        &mut self.bus.local
    }

    pub fn start(&mut self, at: Cycle) {
        (self.state, self.instructions) = (HartState::new(), 0);
        (self.cycle, self.bus.answer) = (at + delays::FIRST_INSTRUCTION, None);
    }

    /// Ends the access for which it has halted.
    pub fn answer(&mut self, at: Cycle, loaded: u32) {
        (self.cycle, self.bus.answer) = (at, Some(loaded));
    }

    pub fn fault(&self, ending: Ending, address: u32) -> HandlerFault {
        HandlerFault { pc: self.state.pc, address, ending }
    }

    pub fn run(&mut self, code: &[u32], budget: u16, limit: Cycle) -> Halt {
        while self.cycle <= limit {
            let pc = self.state.pc;
            let word = code.get(pc as usize / 4).filter(|_| pc.is_multiple_of(4));
            let ending = match word {
                _ if self.instructions == budget => Ending::Endless,
                None => Ending::BadJump,
                Some(&ECALL) => Ending::Returned,
                Some(&word) if is_reserved(word) => Ending::BadInstruction,
                Some(&word) => match self.execute(word) {
                    Ok(()) => continue,
                    Err(halt) => return halt,
                },
            };
            return Halt::Stop(self.fault(ending, 0));
        }
        Halt::Limit
    }

    fn execute(&mut self, word: u32) -> Result<(), Halt> {
        let (opcode, RType { funct7, rs2, rs1, funct3, rd }) = (word & 0x7f, RType::new(word));
        let operands = match opcode {
            OPCODE_OP | OPCODE_STORE | OPCODE_BRANCH => [rs1, rs2],
            OPCODE_OP_IMM | OPCODE_LOAD | OPCODE_JALR => [rs1, 0],
            _ => [0, 0],
        };
        self.cycle = operands.iter().fold(self.cycle, |at, &n| at.max(self.usable_at[n]));

        let was_far = self.bus.answer.is_some();
        let mut executor = InstructionExecutor { mem: &mut self.bus, hart_state: &mut self.state };
        let has_jumped = match process_instruction(&mut executor, word) {
            Some(Ok(has_jumped)) => has_jumped,
            Some(Err(InstructionException::AlignmentFault(address))) => {
                return Err(Halt::Stop(self.fault(Ending::BadAccess, address)));
            }
            Some(Err(_)) => return Err(Halt::Access(self.bus.asked.expect("the bus refused it"))),
            None => return Err(Halt::Stop(self.fault(Ending::BadInstruction, 0))),
        };
        self.instructions += 1;
        self.state.pc += if has_jumped { 0 } else { 4 };

        let (longer, late) = match opcode {
            _ if has_jumped => (delays::JUMP, 0),
            OPCODE_LOAD => (0, delays::LOAD_USE),
            OPCODE_STORE if funct3 < 2 && !was_far => (delays::PART_STORE, 0),
            OPCODE_OP if funct7 == 1 && funct3 < 4 => (delays::MULTIPLY, delays::PRODUCT_USE),
            OPCODE_OP if funct7 == 1 => (delays::DIVIDE, delays::PRODUCT_USE),
            _ => (0, 0),
        };
        self.cycle += 1 + longer;
        if rd != 0 && !matches!(opcode, OPCODE_STORE | OPCODE_BRANCH) {
            self.usable_at[rd] = self.cycle + late;
        }
        Ok(())
    }
}

/// Encodings outside RV32IM that `rrs-lib` would execute.
fn is_reserved(word: u32) -> bool {
    let RType { funct7, funct3, .. } = RType::new(word);
    match word & 0x7f {
        OPCODE_OP_IMM => funct3 == 1 && funct7 != 0,
        OPCODE_JALR => funct3 != 0,
        _ => false,
    }
}
