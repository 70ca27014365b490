//! The hart against `rrs-lib`, an instruction-set model that was written elsewhere.

use matchwire_cosim::designs::HART;
use matchwire_cosim::instructions::*;
use matchwire_cosim::{Fields, Model, Random, Stalls, for_seeds, run_cycles};
use matchwire_hw::riscv::{MemoryAccess, Retired, Stop};
use matchwire_spec::{Ending, HandlerFault};
use rand::Rng;
use rand::seq::IndexedRandom;
use rrs_lib::instruction_executor::{InstructionException, InstructionExecutor};
use rrs_lib::{HartState, MemAccessSize, Memory, process_instruction};
use std::collections::HashSet;

const CODE_WORDS: usize = 200;
/// Data is at the addresses below this, and any other access is refused.
const DATA_BYTES: usize = 64;
const CORNERS: [u32; 8] = [0, 1, 2, 31, 0x7fff_ffff, 0x8000_0000, 0xffff_fffe, 0xffff_ffff];

#[derive(Clone, Debug, PartialEq)]
struct Data {
    bytes: Vec<u8>,
    /// The address of each access, and whether it was a store.
    accesses: Vec<(u32, bool)>,
}

impl Memory for Data {
    fn read_mem(&mut self, address: u32, size: MemAccessSize) -> Option<u32> {
        let place = self.bytes.get(address as usize..)?.get(..1 << size as usize)?;
        self.accesses.push((address, false));
        Some(place.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)))
    }

    fn write_mem(&mut self, address: u32, size: MemAccessSize, word: u32) -> bool {
        let (start, bytes) = (address as usize, 1 << size as usize);
        let Some(place) = self.bytes.get_mut(start..start + bytes) else { return false };
        place.copy_from_slice(&word.to_le_bytes()[..bytes]);
        self.accesses.push((address, true));
        true
    }
}

/// An instruction's address, and the register that it wrote with its new value.
type Step = (u32, Option<(usize, u32)>);

/// It has no `ecall`, and lets some reserved encodings of `slli` and `jalr` pass.
fn run_reference(code: &[u32], budget: usize, data: &mut Data) -> (Vec<Step>, HandlerFault) {
    let (mut state, mut steps) = (HartState::new(), Vec::new());
    let (ending, address) = loop {
        let pc = state.pc;
        let word = match code.get(pc as usize / 4).filter(|_| pc.is_multiple_of(4)) {
            _ if steps.len() == budget => break (Ending::Endless, 0),
            None => break (Ending::BadJump, 0),
            Some(&ECALL) => break (Ending::Returned, 0),
            Some(&word) => word,
        };
        let (opcode, funct3, funct7) = (word & 0x7f, word >> 12 & 7, word >> 25);
        if opcode == OP_IMM && funct3 == 1 && funct7 != 0 || opcode == JALR && funct3 != 0 {
            break (Ending::BadInstruction, 0);
        }
        state.last_register_write = None;
        let mut executor = InstructionExecutor { mem: &mut *data, hart_state: &mut state };
        match process_instruction(&mut executor, word) {
            Some(Ok(has_jumped)) => state.pc += if has_jumped { 0 } else { 4 },
            Some(Err(
                InstructionException::AlignmentFault(address)
                | InstructionException::LoadAccessFault(address)
                | InstructionException::StoreAccessFault(address),
            )) => break (Ending::BadAccess, address),
            _ => break (Ending::BadInstruction, 0),
        }
        let written = state.last_register_write.filter(|&number| number != 0);
        steps.push((pc, written.map(|number| (number, state.registers[number]))));
    };
    (steps, HandlerFault { pc: state.pc, address, ending })
}

fn run_hart(
    hart: &mut Model,
    code: &[u32],
    budget: usize,
    data: &mut Data,
    random: &mut Random,
) -> (Vec<Step>, HandlerFault) {
    let [start, running, fetch, instruction, fetch_refused, retired] =
        ["start", "running", "fetch_address", "instruction", "fetch_refused", "retired"]
            .map(|name| hart.pin(name));
    let [valid, ready, access, refusal, loaded, again] =
        ["access_valid", "access_ready", "access_data", "refusal", "loaded", "again"]
            .map(|name| hart.pin(name));
    let (mut steps, mut stalls) = (Vec::new(), Stalls::random(random));
    let (mut fetched, mut read) = (0_u64, None);
    hart.set(hart.pin("budget"), budget as u64);
    run_cycles(1_000_000, |cycle| {
        // What the hart has no right to look at is noise.
        let word = code.get(fetched as usize / 4).filter(|_| fetched.is_multiple_of(4));
        hart.set_bit(start, cycle == 0);
        hart.set(instruction, word.copied().unwrap_or(random.random()));
        hart.set_bit(fetch_refused, word.is_none());
        hart.set(loaded, read.take().unwrap_or(random.random::<u32>()));
        hart.eval();

        let [address, is_store, strobes, stored] = ["address", "is_store", "strobes", "data"]
            .map(|name| Fields(MemoryAccess::FIELDS).get(hart.bytes(access), name) as u32);
        let (is_answered, is_wild) = (!stalls.now(), address as usize >= DATA_BYTES);
        let ending = if is_answered && is_wild { Ending::BadAccess } else { Ending::Returned };
        hart.set_bit(ready, is_answered && !is_wild);
        hart.set(refusal, ending as u64);
        hart.eval();
        if hart.bit(valid) && is_answered && !is_wild {
            let word = &mut data.bytes.as_chunks_mut::<4>().0[address as usize / 4];
            for byte in (0..4).filter(|byte| is_store == 1 && strobes >> byte & 1 == 1) {
                word[byte] = stored.to_le_bytes()[byte];
            }
            read = (is_store == 0).then_some(u32::from_le_bytes(*word));
            data.accesses.push((address, is_store == 1));
        }

        let [has_retired, pc, register, value] = ["valid", "pc", "register", "value"]
            .map(|name| Fields(Retired::FIELDS).get(hart.bytes(retired), name) as u32);
        if has_retired == 1 {
            steps.push((pc, (register != 0).then_some((register as usize, value))));
        }
        if !hart.bit(again) {
            fetched = hart.get(fetch);
        }
        let has_stopped = cycle > 0 && !hart.bit(running);
        hart.tick();
        has_stopped
    });
    assert_eq!(hart.get(hart.pin("instructions")), steps.len() as u64);
    let [ending, pc, address] = ["ending", "pc", "address"]
        .map(|name| Fields(Stop::FIELDS).get(hart.bytes(hart.pin("stop")), name) as u32);
    (steps, HandlerFault { pc, address, ending: Ending::ALL[ending as usize] })
}

/// What may follow so many words of a program.
fn random_instructions(words: usize, registers: &[u32], random: &mut Random) -> Vec<u32> {
    let [rd, rs1, rs2] = [(); 3].map(|()| *registers.choose(random).unwrap());
    let (funct3, size) = (random.random_range(0..8), random.random_range(0..3));
    let address = random.random_range(0..DATA_BYTES as i32) >> size << size;
    let leap: i32 = 4 * if random.random_ratio(1, 12) { -3 } else { random.random_range(1..4) };
    let small: i32 = random.random_range(-2048..2048);
    let alternate = random.random_range(0..2);
    match random.random_range(0..20) {
        0..2 => load_constant(rd, *CORNERS.choose(random).unwrap()).into(),
        2 => vec![upper(*[LUI, AUIPC].choose(random).unwrap(), rd, random.random())],
        3..6 => {
            let value = match funct3 {
                1 => small & 31,
                5 => small & 0x41f,
                _ => small,
            };
            vec![immediate(OP_IMM, funct3, rd, rs1, value)]
        }
        6..9 => {
            let funct7 = if matches!(funct3, 0 | 5) { 32 * alternate } else { 0 };
            vec![register(funct7, funct3, rd, rs1, rs2)]
        }
        9..11 => vec![register(1, funct3, rd, rs1, rs2)],
        11..13 => {
            let unsigned = if size < 2 { 4 * alternate } else { 0 };
            vec![immediate(LOAD, size + unsigned, rd, 0, address)]
        }
        13 => vec![store(size, rs2, 0, address)],
        // These three use an address that has only just been worked out.
        14 => vec![addi(rs1, 0, address + 8), store(size, rs2, rs1, if rs1 == 0 { 0 } else { -8 })],
        15 => vec![immediate(OP_IMM, 7, rs1, rs2, 60), immediate(LOAD, size, rd, rs1, 0)],
        16 => {
            let target = if rs1 == 0 { 4 * words as i32 } else { 0 } + 8 + alternate as i32;
            vec![upper(AUIPC, rs1, 0), immediate(JALR, 0, rd, rs1, target)]
        }
        17 if alternate == 0 => vec![jal(rd, leap.abs())],
        17 => vec![immediate(FENCE, 0, rd, rs1, small)],
        _ => vec![branch(*[0, 1, 4, 5, 6, 7].choose(random).unwrap(), rs1, rs2, leap)],
    }
}

/// With few registers, most instructions wait for the ones before them.
fn random_program(random: &mut Random) -> Vec<u32> {
    let count = *[2, 4, 40].choose(random).unwrap();
    let registers = Vec::from_iter((0..count).map(|_| random.random_range(0..32)));
    let mut code = Vec::new();
    while code.len() < CODE_WORDS {
        code.extend(random_instructions(code.len(), &registers, random));
    }
    code.extend([ECALL; 3]);
    for _ in 0..*[0, 0, 1, 20].choose(random).unwrap() {
        code[random.random_range(0..CODE_WORDS)] ^= 1 << random.random_range(0..32);
    }
    code
}

/// Gives how the program has ended.
fn check(hart: &mut Model, code: &[u32], budget: usize, random: &mut Random) -> Ending {
    let bytes = (0..DATA_BYTES).map(|_| random.random()).collect();
    let mut data = Data { bytes, accesses: Vec::new() };
    let mut expected_data = data.clone();
    let (expected_steps, expected_stop) = run_reference(code, budget, &mut expected_data);
    let (steps, stop) = run_hart(hart, code, budget, &mut data, random);
    for (number, (step, expected)) in steps.iter().zip(&expected_steps).enumerate() {
        let word = code[expected.0 as usize / 4];
        assert_eq!(step, expected, "instruction {number}, which is {word:#010x}");
    }
    assert_eq!((steps.len(), stop), (expected_steps.len(), expected_stop));
    assert_eq!(data, expected_data);
    stop.ending
}

fn new_hart() -> Model {
    let mut hart = Model::new(&HART, "hart");
    hart.reset();
    hart
}

/// One follows another with no reset, so none may find what the last has left in a register.
#[test]
fn random_programs_agree_with_the_reference_instruction_by_instruction() {
    for_seeds(4, |random| {
        let mut hart = new_hart();
        let run = |_| {
            let (code, budget) = (random_program(random), random.random_range(0..800));
            check(&mut hart, &code, budget, random)
        };
        let endings: HashSet<_> = (0..400).map(run).collect();
        assert_eq!(endings.len(), 5, "only {endings:?}");
    });
}

#[test]
fn just_the_encodings_of_rv32im_are_executed() {
    for_seeds(1, |random| {
        let mut hart = new_hart();
        for (opcode, funct3) in (0..128).flat_map(|opcode| (0..8).map(move |n| (opcode, n))) {
            for funct7 in [0, 1, 2, 4, 8, 16, 32, 33, 64] {
                for rs2 in [0, 1] {
                    let word = funct7 << 25 | rs2 << 20 | funct3 << 12 | opcode;
                    check(&mut hart, &[word, ECALL], 3, random);
                }
            }
        }
    });
}

#[test]
fn products_and_quotients_are_right_at_their_corners() {
    for_seeds(1, |random| {
        let mut hart = new_hart();
        for (first, second) in CORNERS.iter().flat_map(|&a| CORNERS.map(|b| (a, b))) {
            let mut code = [load_constant(1, first), load_constant(2, second)].concat();
            code.extend((0..8).map(|funct3| register(1, funct3, 3, 1, 2)).chain([ECALL]));
            assert_eq!(check(&mut hart, &code, 100, random), Ending::Returned);
        }
    });
}
