use super::constant;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Keeps the books of up to 8 queues that share the 128 rows of a RAM, in equal parts.
#[derive(LogicBlock, SmartDefault)]
pub struct Rings {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// A queue, the row for its next value, and whether that is written now. It must have room.
    pub pushed: Signal<In, Bits<3>>,
    pub tail: Signal<Out, Bits<7>>,
    pub push: Signal<In, Bit>,
    /// A queue, the row of its oldest value, and whether that is freed now. It must have one.
    pub popped: Signal<In, Bits<3>>,
    pub head: Signal<Out, Bits<7>>,
    pub pop: Signal<In, Bit>,
    /// A bit for each queue, from a register.
    pub occupied: Signal<Out, Bits<8>>,
    pub full: Signal<Out, Bits<8>>,

    tails: Cursors,
    heads: Cursors,
    occupied_now: DFF<Bits<8>>,
    full_now: DFF<Bits<8>>,
    apart: Signal<Local, Bits<64>>,
    occupied_next: Signal<Local, Bits<8>>,
    full_next: Signal<Local, Bits<8>>,
    #[default(constant(0))]
    depth: Constant<Bits<8>>,
}

impl Rings {
    /// Both are powers of two.
    pub fn new(queues: usize, depth: usize) -> Self {
        assert!(queues <= 8 && queues * depth <= 128, "the queues must fit in 128 rows");
        Self {
            tails: Cursors::new(queues, depth),
            heads: Cursors::new(queues, depth),
            depth: constant(depth),
            ..Self::default()
        }
    }
}

impl Logic for Rings {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, occupied_now, full_now);
        clock!(self, clock, tails, heads);
        self.tails.reset.next = self.reset.val();
        self.tails.queue.next = self.pushed.val();
        self.tails.advance.next = self.push.val();
        self.tail.next = self.tails.row.val();
        self.heads.reset.next = self.reset.val();
        self.heads.queue.next = self.popped.val();
        self.heads.advance.next = self.pop.val();
        self.head.next = self.heads.row.val();
        self.occupied.next = self.occupied_now.q.val();
        self.full.next = self.full_now.q.val();

        if self.push.val() || self.pop.val() {
            self.apart.next = self.tails.upcoming.val() ^ self.heads.upcoming.val();
            self.occupied_next.next = 0.into();
            self.full_next.next = 0.into();
            for q in 0..8 {
                if self.apart.val().get_bits::<8>(8 * q).any() {
                    self.occupied_next.next = self.occupied_next.val().replace_bit(q, true);
                }
                if self.apart.val().get_bits::<8>(8 * q) == self.depth.val() {
                    self.full_next.next = self.full_next.val().replace_bit(q, true);
                }
            }
            self.occupied_now.d.next = self.occupied_next.val();
            self.full_now.d.next = self.full_next.val();
        }
        if self.reset.val() {
            self.occupied_now.d.next = 0.into();
            self.full_now.d.next = 0.into();
        }
    }
}

/// One end of every queue, a byte each. A cursor counts two laps, to tell full from empty.
#[derive(LogicBlock, SmartDefault)]
struct Cursors {
    clock: Signal<In, Clock>,
    reset: Signal<In, Bit>,
    queue: Signal<In, Bits<3>>,
    row: Signal<Out, Bits<7>>,
    advance: Signal<In, Bit>,
    /// All cursors, as they will be in the next cycle.
    upcoming: Signal<Out, Bits<64>>,
    cursors: DFF<Bits<64>>,
    built_queue: Signal<Local, Bits<7>>,
    offset: Signal<Local, Bits<7>>,
    shifted: Signal<Local, Bits<64>>,
    cursor: Signal<Local, Bits<8>>,
    change: Signal<Local, Bits<8>>,
    #[default(constant(0))]
    queue_mask: Constant<Bits<3>>,
    #[default(constant(0))]
    depth_bits: Constant<Bits<3>>,
    #[default(constant(0))]
    one_lap: Constant<Bits<7>>,
    #[default(constant(0))]
    two_laps: Constant<Bits<8>>,
}

impl Cursors {
    fn new(queues: usize, depth: usize) -> Self {
        Self {
            queue_mask: constant(queues - 1),
            depth_bits: constant(clog2(depth)),
            one_lap: constant(depth - 1),
            two_laps: constant(2 * depth - 1),
            ..Self::default()
        }
    }
}

impl Logic for Cursors {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, cursors);
        self.built_queue.next = bit_cast::<7, 3>(self.queue.val() & self.queue_mask.val());
        self.offset.next = self.built_queue.val() << 3;
        self.shifted.next = self.cursors.q.val() >> self.offset.val();
        self.cursor.next = self.shifted.val().get_bits::<8>(0);
        self.row.next = (self.built_queue.val() << self.depth_bits.val())
            | (self.cursor.val().get_bits::<7>(0) & self.one_lap.val());

        self.change.next = 0.into();
        if self.advance.val() {
            self.change.next = (self.cursor.val() ^ (self.cursor.val() + 1)) & self.two_laps.val();
        }
        self.upcoming.next =
            self.cursors.q.val() ^ (bit_cast::<64, 8>(self.change.val()) << self.offset.val());
        self.cursors.d.next = self.upcoming.val();
        if self.reset.val() {
            self.cursors.d.next = 0.into();
        }
    }
}
