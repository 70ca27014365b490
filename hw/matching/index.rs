use super::directory::Directory;
use super::hash::Key;
use super::lists::Lists;
use super::{Number, Phase};
use rust_hdl_core::prelude::*;

/// One class of key: a `Directory` and the `Lists` that it leads to. They explain the ports.
#[derive(LogicBlock, Default)]
pub struct Index<const ENTRY_BITS: usize, const POINTER_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub phase: Signal<In, Phase>,
    pub advance: Signal<In, Bit>,
    /// The bits of a key that this class goes by; a constant.
    pub mask: Signal<In, Key>,
    pub coming: Signal<In, Key>,
    pub sought: Signal<In, Key>,
    pub kept: Signal<In, Key>,
    pub same_key: Signal<In, Bit>,
    pub find: Signal<In, Bit>,
    pub settled: Signal<Out, Bit>,
    pub more: Signal<Out, Bit>,
    pub step: Signal<In, Bit>,
    pub victim: Signal<In, Bits<ENTRY_BITS>>,
    pub listed: Signal<Out, Bit>,
    pub head: Signal<Out, Bits<ENTRY_BITS>>,
    pub head_number: Signal<Out, Number>,
    pub head_clear: Signal<Out, Bit>,
    pub entering: Signal<In, Bit>,
    pub append: Signal<In, Bit>,
    pub remove: Signal<In, Bit>,
    pub entry: Signal<In, Bits<ENTRY_BITS>>,
    pub number: Signal<In, Number>,
    pub clear: Signal<In, Bit>,
    directory: Directory<ENTRY_BITS>,
    lists: Lists<ENTRY_BITS, POINTER_BITS>,
}

impl<const ENTRY_BITS: usize, const POINTER_BITS: usize> Logic for Index<ENTRY_BITS, POINTER_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, directory, lists);
        self.directory.reset.next = self.reset.val();
        self.directory.phase.next = self.phase.val();
        self.directory.advance.next = self.advance.val();
        self.directory.coming.next = self.coming.val() & self.mask.val();
        self.directory.sought.next = self.sought.val() & self.mask.val();
        self.directory.kept.next = self.kept.val() & self.mask.val();
        self.directory.same_key.next = self.same_key.val();
        self.directory.find.next = self.find.val();
        self.settled.next = self.directory.settled.val();

        // A key has a list just while it has entries, so the directory cannot fill.
        self.directory.create.next = self.append.val() && !self.lists.listed.val();
        self.directory.destroy.next = self.remove.val() && self.lists.alone.val();
        self.directory.emptied.next = self.lists.its_list.val();
        self.lists.found.next = self.directory.found.val();
        self.lists.list.next = self.directory.list.val();
        self.lists.vacant.next = self.directory.vacant.val();

        self.lists.phase.next = self.phase.val();
        self.lists.advance.next = self.advance.val();
        self.lists.victim.next = self.victim.val();
        self.lists.entering.next = self.entering.val();
        self.lists.append.next = self.append.val();
        self.lists.remove.next = self.remove.val();
        self.lists.entry.next = self.entry.val();
        self.lists.number.next = self.number.val();
        self.lists.clear.next = self.clear.val();
        self.head_clear.next = self.lists.head_clear.val();
        self.lists.step.next = self.step.val();
        self.more.next = self.lists.more.val();
        self.listed.next = self.lists.listed.val();
        self.head.next = self.lists.head.val();
        self.head_number.next = self.lists.head_number.val();
    }
}
