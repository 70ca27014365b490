//! Encodes RV32IM's instructions, so that tests need no cross-compiler.

pub const LOAD: u32 = 0x03;
pub const FENCE: u32 = 0x0f;
pub const OP_IMM: u32 = 0x13;
pub const AUIPC: u32 = 0x17;
pub const OP: u32 = 0x33;
pub const LUI: u32 = 0x37;
pub const JALR: u32 = 0x67;
pub const ECALL: u32 = 0x73;
const STORE: u32 = 0x23;
const BRANCH: u32 = 0x63;
const JAL: u32 = 0x6f;

/// So many bits of a value from `low` on, moved to `place`.
fn field(value: i32, low: u32, bits: u32, place: u32) -> u32 {
    (value as u32 >> low & ((1 << bits) - 1)) << place
}

pub fn register(funct7: u32, funct3: u32, rd: u32, rs1: u32, rs2: u32) -> u32 {
    funct7 << 25 | rs2 << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | OP
}

pub fn immediate(opcode: u32, funct3: u32, rd: u32, rs1: u32, value: i32) -> u32 {
    field(value, 0, 12, 20) | rs1 << 15 | funct3 << 12 | rd << 7 | opcode
}

/// Takes the top 20 bits of `value`.
pub fn upper(opcode: u32, rd: u32, value: u32) -> u32 {
    value & !0xfff | rd << 7 | opcode
}

pub fn store(funct3: u32, rs2: u32, rs1: u32, offset: i32) -> u32 {
    field(offset, 5, 7, 25) | rs2 << 20 | rs1 << 15 | funct3 << 12 | field(offset, 0, 5, 7) | STORE
}

pub fn branch(funct3: u32, rs1: u32, rs2: u32, offset: i32) -> u32 {
    let high = field(offset, 12, 1, 31) | field(offset, 5, 6, 25);
    let low = field(offset, 1, 4, 8) | field(offset, 11, 1, 7);
    high | rs2 << 20 | rs1 << 15 | funct3 << 12 | low | BRANCH
}

pub fn jal(rd: u32, offset: i32) -> u32 {
    let high = field(offset, 20, 1, 31) | field(offset, 1, 10, 21);
    high | field(offset, 11, 1, 20) | field(offset, 12, 8, 12) | rd << 7 | JAL
}

pub fn addi(rd: u32, rs1: u32, value: i32) -> u32 {
    immediate(OP_IMM, 0, rd, rs1, value)
}

pub fn load_constant(rd: u32, value: u32) -> [u32; 2] {
    [upper(LUI, rd, value.wrapping_add(0x800)), addi(rd, rd, value as i32)]
}
