use super::{CoreSet, Excerpt, LocalOffset, Row};
use crate::cells::{Beat, BeatSource, Fifo, Sink, Source, constant};
use crate::link::Credits;
use matchwire_spec::WAITING_MOVES;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// A row cannot be stopped once it is read, so it is read only with a place to go.
const WAITING_ROWS: usize = 8;

/// Reads the rows that hold each excerpt of a core's memory, one in each cycle.
#[derive(LogicBlock, SmartDefault)]
pub struct RowReader<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub excerpts: Sink<Excerpt>,
    pub reading: Signal<Out, CoreSet>,
    pub read_row: Signal<Out, Row>,
    pub row: Signal<In, Bits<DATA_BITS>>,
    /// Its excerpt has been read.
    pub released: Signal<Out, CoreSet>,
    pub beats: BeatSource<DATA_BITS>,

    waiting: Fifo<Excerpt, { clog2(WAITING_MOVES) }>,
    rows: Fifo<Beat<DATA_BITS>, { clog2(WAITING_ROWS) }>,
    room: Credits<WAITING_ROWS>,
    is_second: DFF<Bit>,
    rows_read: DFF<LocalOffset>,
    was_reading: DFF<Bit>,
    was_last: DFF<Bit>,
    finished: DFF<CoreSet>,
    start: Signal<Local, LocalOffset>,
    final_byte: Signal<Local, LocalOffset>,
    number: Signal<Local, LocalOffset>,
    final_row: Signal<Local, LocalOffset>,
    is_reading: Signal<Local, Bit>,
    is_last: Signal<Local, Bit>,
    #[default(constant(clog2(DATA_BITS / 8)))]
    byte_bits: Constant<Bits<3>>,
}

impl<const DATA_BITS: usize> Logic for RowReader<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_second, rows_read, was_reading, was_last, finished);
        clock!(self, clock, waiting, rows, room);
        self.waiting.reset.next = self.reset.val();
        self.rows.reset.next = self.reset.val();
        self.room.reset.next = self.reset.val();
        Sink::<Excerpt>::link(&mut self.excerpts, &mut self.waiting.push);
        Source::<Beat<DATA_BITS>>::link(&mut self.beats, &mut self.rows.pop);

        self.start.next = self.waiting.pop.data.val().first;
        if self.is_second.q.val() {
            self.start.next = self.waiting.pop.data.val().second;
        }
        self.final_byte.next =
            self.start.val() + bit_cast::<13, 12>(self.waiting.pop.data.val().bytes) - 1;
        self.final_row.next = self.final_byte.val() >> self.byte_bits.val();
        self.number.next = (self.start.val() >> self.byte_bits.val()) + self.rows_read.q.val();
        self.is_last.next = self.number.val() == self.final_row.val();
        self.is_reading.next = self.waiting.pop.valid.val() && self.room.available.val();
        self.read_row.next = self.number.val().get_bits::<10>(0);
        self.reading.next = 0.into();
        self.waiting.pop.ready.next = false;
        self.finished.d.next = 0.into();
        if self.is_reading.val() {
            self.reading.next = self.waiting.pop.data.val().cores;
            self.rows_read.d.next = self.rows_read.q.val() + 1;
            if self.is_last.val() {
                self.rows_read.d.next = 0.into();
                self.is_second.d.next =
                    self.waiting.pop.data.val().is_pair && !self.is_second.q.val();
                if !self.is_second.d.val() {
                    self.waiting.pop.ready.next = true;
                    self.finished.d.next = self.waiting.pop.data.val().cores;
                }
            }
        }
        self.released.next = self.finished.q.val();

        self.was_reading.d.next = self.is_reading.val();
        self.was_last.d.next = self.is_last.val();
        self.rows.push.valid.next = self.was_reading.q.val();
        self.rows.push.data.next.data = self.row.val();
        self.rows.push.data.next.last = self.was_last.q.val();
        self.room.spend.next = self.is_reading.val();
        self.room.refund.next = self.rows.pop.valid.val() && self.beats.ready.val();
        if self.reset.val() {
            self.is_second.d.next = false;
            self.rows_read.d.next = 0.into();
            self.was_reading.d.next = false;
            self.finished.d.next = 0.into();
        }
    }
}
