//! What the hosts store for their handlers: attachments, code and state.

use crate::contexts::ByContext;
use matchwire_spec::describe::Words;
use matchwire_spec::*;
use std::ops::Range;

const PAGE_BYTES: u32 = 4096;

/// A context, and the number of one of its attachments.
pub type AttachmentId = (ContextId, u8);

#[derive(Default)]
pub struct Attached {
    record: Words,
    pub arguments: Words,
    pub is_stopped: bool,
    /// Events, each count modulo 2^16.
    pub written: u16,
    pub taken: u16,
    pub lost: u16,
}

impl Attached {
    pub fn attachment(&self) -> Attachment {
        Attachment::decode(self.record).expect("it has no codes")
    }
}

#[derive(Default)]
struct Context {
    attachments: [Attached; ATTACHMENTS],
    target: LoadTarget,
}

pub struct Pages {
    contexts: ByContext<Context>,
    /// As the register `HandlerShares`.
    pub shares: u32,
    pub code: Vec<u32>,
    pub state: Vec<u8>,
}

impl Pages {
    pub fn new(preset: Preset) -> Self {
        Self {
            contexts: ByContext::default(),
            shares: preset.contexts().ilog2(),
            code: vec![0; handler_code_bytes(preset.handler_cores()) / 4],
            state: vec![0; handler_state_bytes(preset.handler_cores())],
        }
    }

    pub fn attached(&mut self, (owner, number): AttachmentId) -> &mut Attached {
        &mut self.contexts.open(owner).attachments[usize::from(number)]
    }

    pub fn store(&mut self, owner: ContextId, offset: u32, word: u64) {
        if (ATTACHMENT_PAGE..EVENTS_TAKEN).contains(&offset) {
            let within = (offset - ATTACHMENT_PAGE) as usize;
            let own = self.attached((owner, (within / ATTACHMENT_BYTES) as u8));
            let place = within % ATTACHMENT_BYTES / 8;
            [&mut own.record, &mut own.arguments][place / 4][place % 4] = word;
            match place {
                1 => own.is_stopped = false,
                2 => (own.written, own.taken, own.lost) = (0, 0, 0),
                _ => {}
            }
        } else if (EVENTS_TAKEN..LOAD_TARGET).contains(&offset) {
            self.attached((owner, ((offset - EVENTS_TAKEN) / 8) as u8)).taken = word as u16;
        } else if offset == LOAD_TARGET {
            let target = LoadTarget::decode([word, 0, 0, 0]).expect("it has no codes");
            self.contexts.open(owner).target = target;
        } else if (LOAD_PAGE..LOAD_PAGE + PAGE_BYTES).contains(&offset) {
            let LoadTarget { page, is_state } = self.contexts.open(owner).target;
            let start = (u32::from(page) * PAGE_BYTES + offset - LOAD_PAGE) as usize;
            if is_state {
                let place = self.in_share(owner, self.state.len(), start, 8);
                self.state[place].iter_mut().zip(word.to_le_bytes()).for_each(|(to, b)| *to = b);
            } else {
                let place = self.in_share(owner, self.code.len(), start / 4, 2);
                let halves = [word as u32, (word >> 32) as u32];
                self.code[place].iter_mut().zip(halves).for_each(|(to, half)| *to = half);
            }
        }
    }

    /// The words of `code` that an attachment may run.
    pub fn code_of(&self, owner: ContextId, attachment: &Attachment) -> Range<usize> {
        let Attachment { code_start, code_words, .. } = *attachment;
        self.in_share(owner, self.code.len(), code_start.into(), code_words.into())
    }

    /// The bytes of `state` that it may reach.
    pub fn state_of(&self, owner: ContextId, attachment: &Attachment) -> Range<usize> {
        let [start, size] = [attachment.state_start, attachment.state_grains]
            .map(|grains| usize::from(grains) * STATE_GRAIN_BYTES);
        self.in_share(owner, self.state.len(), start, size)
    }

    /// Empty unless it lies within the context's share of the `whole`.
    fn in_share(&self, owner: ContextId, whole: usize, start: usize, size: usize) -> Range<usize> {
        let share = whole >> self.shares;
        let place = owner.index() * share + start;
        if start + size <= share && place + size <= whole { place..place + size } else { 0..0 }
    }
}
