use super::bell::Bell;
use super::{Chore, News};
use crate::cells::{Sink, constant};
use crate::host_port::{Assembler, Stored};
use matchwire_spec::Preset;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// All that one endpoint has to itself: its token, its place in its window, and what it needs done.
#[derive(LogicBlock, SmartDefault)]
pub struct Doorway<const L: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub opening: Signal<In, Bit>,
    pub new_token: Signal<In, Bits<16>>,
    pub token: Signal<Out, Bits<16>>,
    /// It has a token, and its tables are its own.
    pub open: Signal<Out, Bit>,
    /// Stores may come only while it is `listening`.
    pub stores: Sink<Stored<L>>,
    pub listening: Signal<Out, Bit>,
    pub head: Signal<Out, Bits<8>>,
    pub wants: Signal<Out, Bit>,
    pub chore: Signal<Out, Chore>,
    pub picked: Signal<In, Bit>,
    /// Its tables are empty; or its command, of so many `lines`, is over.
    pub cleared: Signal<In, Bit>,
    pub finished: Signal<In, Bit>,
    pub lines: Signal<In, Bits<8>>,
    pub concerned: Signal<In, Bit>,
    pub news: Signal<In, News>,
    pub timing: Signal<Out, Bit>,

    assembler: Assembler<L>,
    bell: Bell,
    held_token: DFF<Bits<16>>,
    freed: DFF<Bits<8>>,
    /// Whole commands. Counting them ends an overrun, where comparing head and tail might not.
    pending: DFF<Bits<7>>,
    broken: DFF<Bit>,
    clear_due: DFF<Bit>,
    broken_due: DFF<Bit>,
    report_due: DFF<Bit>,
    /// Commands and reports take turns, so that a flood of refusals starves neither.
    reported_last: DFF<Bit>,

    has_command: Signal<Local, Bit>,
    has_report: Signal<Local, Bit>,
    next_chore: Signal<Local, Chore>,
    taking: Signal<Local, Bit>,
    next_head: Signal<Local, Bits<8>>,
    #[default(constant(Preset::of_width(64 * L).endpoint_lines() / 4))]
    quarter: Constant<Bits<8>>,
}

impl<const L: usize> Logic for Doorway<L> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, held_token, freed, pending, broken);
        dff_setup!(self, clock, clear_due, broken_due, report_due, reported_last);
        clock!(self, clock, assembler, bell);
        self.assembler.reset.next = self.reset.val() || self.opening.val();
        self.bell.reset.next = self.reset.val() || self.clear_due.q.val();
        self.token.next = self.held_token.q.val();
        self.open.next = self.held_token.q.val().any() && !self.clear_due.q.val();
        self.listening.next = self.held_token.q.val().any() && !self.broken.q.val();
        self.head.next = self.freed.q.val();
        Sink::<Stored<L>>::link(&mut self.stores, &mut self.assembler.stores);
        self.assembler.sizes.ready.next = true;
        self.bell.concerned.next = self.concerned.val();
        self.bell.news.next = self.news.val();
        self.timing.next = self.bell.timing.val();

        self.has_command.next = self.pending.q.val().any() || self.assembler.sizes.valid.val();
        self.has_report.next = self.report_due.q.val() || self.bell.ringing.val();
        self.wants.next = self.clear_due.q.val()
            || self.has_command.val()
            || self.has_report.val()
            || self.broken_due.q.val();
        self.next_chore.next = Chore::Report;
        if self.clear_due.q.val() {
            self.next_chore.next = Chore::Clear;
        } else if self.has_command.val() && (self.reported_last.q.val() || !self.has_report.val()) {
            self.next_chore.next = Chore::Command;
        } else if self.broken_due.q.val() && !self.has_command.val() {
            self.next_chore.next = Chore::Broken;
        } else if self.bell.ringing.val() {
            self.next_chore.next = Chore::Interrupt;
        }
        self.chore.next = self.next_chore.val();

        self.taking.next = self.picked.val() && (self.next_chore.val() == Chore::Command);
        if self.taking.val() && !self.assembler.sizes.valid.val() {
            self.pending.d.next = self.pending.q.val() - 1;
        } else if self.assembler.sizes.valid.val() && !self.taking.val() {
            self.pending.d.next = self.pending.q.val() + 1;
        }
        self.bell.answered.next = self.picked.val() && (self.next_chore.val() == Chore::Interrupt);
        if self.picked.val() {
            self.reported_last.d.next = !self.taking.val();
            if self.next_chore.val() == Chore::Broken {
                self.broken_due.d.next = false;
            } else if !self.taking.val() {
                self.report_due.d.next = false;
            }
        }
        if self.concerned.val() && self.news.val().refused {
            self.report_due.d.next = true;
        }
        if self.assembler.malformed.val() {
            self.broken.d.next = true;
            self.broken_due.d.next = true;
        }
        if self.cleared.val() {
            self.clear_due.d.next = false;
        }
        // A command from before the last opening frees nothing.
        self.next_head.next = self.freed.q.val() + self.lines.val();
        if self.finished.val() && !self.clear_due.q.val() {
            self.freed.d.next = self.next_head.val();
            if (self.next_head.val() ^ self.freed.q.val()) >= self.quarter.val() {
                self.report_due.d.next = true;
            }
        }

        if self.opening.val() || self.reset.val() {
            self.held_token.d.next = self.new_token.val();
            self.clear_due.d.next = true;
            self.freed.d.next = 0.into();
            self.pending.d.next = 0.into();
            self.broken.d.next = false;
            self.broken_due.d.next = false;
            self.report_due.d.next = false;
            self.reported_last.d.next = false;
        }
        if self.reset.val() {
            self.held_token.d.next = 0.into();
            self.clear_due.d.next = false;
        }
    }
}
