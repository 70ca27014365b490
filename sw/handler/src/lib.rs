//! A packet handler, as `matchwire handler-cc` leaves it. `include/` has what it is built with.

use elf::ElfBytes;
use elf::abi::{EF_RISCV_FLOAT_ABI_MASK, EF_RISCV_RVC, EM_RISCV, ET_EXEC, PT_LOAD, STT_OBJECT};
use elf::endian::LittleEndian;
use elf::file::Class;
use matchwire_spec::{
    Ending, HandlerFault, MAX_HANDLER_CORES, STATE_BASE, handler_code_bytes, handler_state_bytes,
};
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

/// What is loaded into the card.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub code: Vec<u8>,
    /// Its constants and global variables, as they start.
    pub state: Vec<u8>,
    variables: BTreeMap<String, Range<usize>>,
}

/// Why a file is no handler, and the cure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotAHandler(pub &'static str);

impl std::error::Error for NotAHandler {}

impl fmt::Display for NotAHandler {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0)
    }
}

const FOREIGN: NotAHandler =
    NotAHandler("that is no whole handler for RV32IM; build one with `matchwire handler-cc`");
const MISPLACED: NotAHandler = NotAHandler(
    "that program has parts outside a card's code and state; build it with `matchwire handler-cc`",
);

impl Program {
    pub fn from_elf(file: &[u8]) -> Result<Self, NotAHandler> {
        let elf = ElfBytes::<LittleEndian>::minimal_parse(file).map_err(|_| FOREIGN)?;
        let head = elf.ehdr;
        let is_ours =
            (head.class, head.e_machine, head.e_type) == (Class::ELF32, EM_RISCV, ET_EXEC);
        if !is_ours || head.e_flags & (EF_RISCV_RVC | EF_RISCV_FLOAT_ABI_MASK) != 0 {
            return Err(FOREIGN);
        }
        let mut program = Self::default();
        let segments = elf.segments().ok_or(FOREIGN)?;
        for segment in segments.iter().filter(|part| part.p_type == PT_LOAD && part.p_memsz > 0) {
            let (memory, start, most) = match segment.p_vaddr.checked_sub(STATE_BASE.into()) {
                Some(start) => (&mut program.state, start, handler_state_bytes(MAX_HANDLER_CORES)),
                None => (&mut program.code, segment.p_vaddr, handler_code_bytes(MAX_HANDLER_CORES)),
            };
            let bytes = elf.segment_data(&segment).map_err(|_| FOREIGN)?;
            let end = (start + segment.p_memsz) as usize;
            if end > most || segment.p_filesz > segment.p_memsz {
                return Err(MISPLACED);
            }
            memory.resize(end.max(memory.len()), 0);
            memory[start as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        if head.e_entry != 0 || program.code.is_empty() {
            return Err(MISPLACED);
        }

        if let Some((symbols, names)) = elf.symbol_table().map_err(|_| FOREIGN)? {
            for symbol in symbols.iter().filter(|symbol| symbol.st_symtype() == STT_OBJECT) {
                let Some(start) = symbol.st_value.checked_sub(STATE_BASE.into()) else { continue };
                let place = start as usize..(start + symbol.st_size) as usize;
                if place.end > program.state.len() {
                    return Err(MISPLACED);
                }
                let name = names.get(symbol.st_name as usize).map_err(|_| FOREIGN)?;
                program.variables.insert(name.into(), place);
            }
        }
        Ok(program)
    }

    /// Where a global variable lies in the state.
    pub fn variable(&self, name: &str) -> Option<Range<usize>> {
        self.variables.get(name).cloned()
    }
}

/// The cause of a job's failure, and the way to its line of source.
pub fn explain(HandlerFault { pc, address, ending }: HandlerFault) -> String {
    let cause = match ending {
        Ending::BadJump => {
            return format!("a handler has jumped to {pc:#x}, which is not its code");
        }
        Ending::BadInstruction => "is a trap, or not in RV32IM".into(),
        Ending::BadAccess => {
            format!("reaches for {address:#x}, which is misaligned or not its memory")
        }
        Ending::Endless => "is one more than a job may execute, so the handler is stopped".into(),
        Ending::BadOrder => {
            "gives an order that is too long or misaligned, or for a constant or global variable, \
             which must be copied to matchwire_scratch first"
                .into()
        }
        Ending::OutsideRegion => "reads or writes outside the handler's region".into(),
        Ending::Blocked => {
            "could not send while replies waited for a core; keep fewer gets unanswered".into()
        }
        Ending::Returned | Ending::Skipped => "was not run".into(),
    };
    format!(
        "a handler's instruction at {pc:#x} {cause}; `addr2line -i -e HANDLER {pc:#x}` gives its line"
    )
}
