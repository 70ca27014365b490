use super::{Job, Purpose, Round};
use crate::cells::{BeatSource, Sink, Source, bundle, constant};
use crate::dma::{Region, RegionCheck};
use crate::engines::PacketSink;
use crate::host_port::FaultReport;
use crate::records::*;
use matchwire_spec::{COUNTER_COOKIES, MAX_PAYLOAD_BYTES, Preset};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

bundle! {
    /// What a `Prepare` has said of one counter's addends.
    struct Preparation {
        owner: Context,
        operation: Operation,
        element: Element,
        offset: Address,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Idle,
    /// Reads the preparation for an addend.
    Recall,
    /// These two check the buffers against the region.
    Measure,
    Check,
    Give,
    /// Takes an addend's payload.
    Keep,
}

/// Makes a job of each command and each addend, in turn, unless it is at fault.
#[derive(LogicBlock, SmartDefault)]
pub struct Intake<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub region: Signal<In, Region>,
    pub commands: Sink<Raw>,
    pub commander: Signal<In, Context>,
    pub packets: PacketSink<DATA_BITS>,
    pub jobs: Source<Job>,
    /// The payloads of those that are addends.
    pub addends: BeatSource<DATA_BITS>,
    pub fault: Signal<Out, FaultReport>,
    pub working: Signal<Out, Bit>,

    preparations: RAM<Preparation, 3>,
    prepared: DFF<Bits<8>>,
    operand_check: RegionCheck,
    result_check: RegionCheck,
    stage: DFF<Stage>,
    job: DFF<Job>,
    is_malformed: DFF<Bit>,
    is_dropped: DFF<Bit>,

    command: Signal<Local, AccumulateCommand>,
    element_code: Signal<Local, Bits<4>>,
    added: Signal<Local, Round>,
    header: Signal<Local, DataHeader>,
    cookie: Signal<Local, Cookie>,
    destination: Signal<Local, Bits<16>>,
    vector: Signal<Local, Bits<64>>,
    operand: Signal<Local, Address>,
    #[default(constant(MAX_PAYLOAD_BYTES))]
    most_payload: Constant<PacketBytes>,
    #[default(constant(COUNTER_COOKIES as usize))]
    counter_cookies: Constant<Cookie>,
    #[default(Constant::new(false))]
    has_small_elements: Constant<Bit>,
}

impl<const DATA_BITS: usize> Intake<DATA_BITS> {
    pub fn new(preset: Preset) -> Self {
        Self { has_small_elements: Constant::new(preset.has_small_elements()), ..Self::default() }
    }
}

impl<const DATA_BITS: usize> Logic for Intake<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, prepared, stage, job, is_malformed, is_dropped);
        clock!(self, clock, operand_check, result_check);
        self.command.next = self.commands.data.val().into();
        self.added.next.peer = self.command.val().node;
        self.added.next.peer_round = self.command.val().peer_round;
        self.added.next.sends = self.command.val().sends;
        self.added.next.receives = self.command.val().receives;
        self.added.next.replaces = self.command.val().replaces;
        self.header.next = self.packets.header.data.val().into();
        self.cookie.next = self.header.val().cookie;
        self.destination.next = self.header.val().destination;

        self.vector.next = self.job.q.val().vector;
        self.operand_check.region.next = self.region.val();
        self.operand_check.address.next = self.vector.val().get_bits::<48>(0);
        self.operand_check.length.next = bit_cast::<32, 12>(self.job.q.val().bytes);
        self.result_check.region.next = self.region.val();
        self.result_check.address.next = self.job.q.val().result;
        self.result_check.length.next = bit_cast::<32, 12>(self.job.q.val().bytes);
        self.fault.next.owner = self.job.q.val().owner;
        self.fault.next.fault = Fault::None;
        if self.stage.q.val() == Stage::Check {
            if self.is_malformed.q.val() {
                self.fault.next.fault = Fault::BadCommand;
            } else if (self.job.q.val().reads && self.operand_check.outside.val())
                || (self.job.q.val().writes && self.result_check.outside.val())
            {
                self.fault.next.fault = Fault::OutsideRegion;
            }
        }

        self.preparations.read_clock.next = self.clock.val();
        self.preparations.read_address.next = self.cookie.val().get_bits::<3>(0);
        self.preparations.write_clock.next = self.clock.val();
        self.preparations.write_enable.next =
            (self.stage.q.val() == Stage::Give) && (self.job.q.val().purpose == Purpose::Announce);
        self.preparations.write_address.next = self.job.q.val().accumulator;
        self.preparations.write_data.next.owner = self.job.q.val().owner;
        self.preparations.write_data.next.operation = self.job.q.val().operation;
        self.preparations.write_data.next.element = self.job.q.val().element;
        self.preparations.write_data.next.offset = self.vector.val().get_bits::<48>(0);
        if self.preparations.write_enable.val() {
            self.prepared.d.next =
                self.prepared.q.val().replace_bit(self.job.q.val().accumulator.index(), true);
        }
        self.operand.next = self.job.q.val().result + self.preparations.read_data.val().offset;

        self.commands.ready.next = (self.stage.q.val() == Stage::Idle)
            && (!self.packets.header.valid.val() || (self.job.q.val().purpose == Purpose::Addend));
        self.jobs.valid.next = self.stage.q.val() == Stage::Give;
        self.jobs.data.next = self.job.q.val();
        self.addends.valid.next = (self.stage.q.val() == Stage::Keep)
            && self.packets.payload.valid.val()
            && !self.is_dropped.q.val();
        self.addends.data.next = self.packets.payload.data.val();
        self.packets.payload.ready.next = (self.stage.q.val() == Stage::Keep)
            && self.job.q.val().reads
            && (self.addends.ready.val() || self.is_dropped.q.val());
        self.packets.header.ready.next = false;
        self.working.next = self.stage.q.val() == Stage::Check;

        match self.stage.q.val() {
            Stage::Idle => {
                if self.commands.valid.val() && self.commands.ready.val() {
                    self.job.d.next = 0.into();
                    self.job.d.next.owner = self.commander.val();
                    self.job.d.next.accumulator = self.command.val().accumulator;
                    self.job.d.next.operation = self.command.val().operation;
                    self.element_code.next = bit_cast::<4, 3>(self.command.val().element);
                    self.element_code.next =
                        self.element_code.val().replace_bit(3, self.command.val().small);
                    self.job.d.next.element = self.element_code.val().into();
                    self.job.d.next.bytes = self.command.val().length;
                    self.job.d.next.reads =
                        (self.command.val().length != 0) && !self.command.val().immediate;
                    self.job.d.next.vector = self.command.val().vector;
                    self.job.d.next.writes =
                        (self.command.val().length != 0) && !self.command.val().discards;
                    self.job.d.next.result = self.command.val().result;
                    self.job.d.next.announce = true;
                    self.job.d.next.cookie = self.command.val().cookie;
                    self.job.d.next.restarts = self.command.val().restarts;
                    self.job.d.next.added = self.added.val();
                    self.is_malformed.d.next = self.command.val().length != 0;
                    match self.command.val().action {
                        Accumulation::Allreduce => {
                            self.is_malformed.d.next = (self.command.val().length
                                > self.most_payload.val())
                                || (self.command.val().immediate
                                    && (self.command.val().length > 8));
                        }
                        Accumulation::AddRound => self.job.d.next.purpose = Purpose::AddRound,
                        Accumulation::Prepare => self.job.d.next.purpose = Purpose::Announce,
                        _ => self.is_malformed.d.next = true,
                    }
                    if self.command.val().small && !self.has_small_elements.val() {
                        self.is_malformed.d.next = true;
                    }
                    self.stage.d.next = Stage::Measure;
                } else if self.packets.header.valid.val() {
                    self.job.d.next = 0.into();
                    self.job.d.next.purpose = Purpose::Addend;
                    self.job.d.next.owner = self.destination.val().get_bits::<6>(10);
                    self.job.d.next.accumulator = self.cookie.val().get_bits::<3>(0);
                    self.job.d.next.bytes = self.header.val().bytes;
                    self.job.d.next.reads = self.header.val().bytes != 0;
                    self.job.d.next.writes = self.header.val().bytes != 0;
                    self.job.d.next.result = self.header.val().position;
                    self.job.d.next.announce = self.header.val().last;
                    self.job.d.next.cookie = self.counter_cookies.val() | (self.cookie.val() & 7);
                    self.stage.d.next = Stage::Recall;
                }
            }
            Stage::Recall => {
                self.is_malformed.d.next = true;
                if self.prepared.q.val().get_bit(self.job.q.val().accumulator.index()) {
                    self.is_malformed.d.next =
                        self.preparations.read_data.val().owner != self.job.q.val().owner;
                    self.job.d.next.operation = self.preparations.read_data.val().operation;
                    self.job.d.next.element = self.preparations.read_data.val().element;
                    self.job.d.next.vector = bit_cast::<64, 48>(self.operand.val());
                }
                self.stage.d.next = Stage::Measure;
            }
            Stage::Measure => self.stage.d.next = Stage::Check,
            Stage::Check => {
                self.is_dropped.d.next = self.fault.val().fault != Fault::None;
                if self.fault.val().fault == Fault::None {
                    self.stage.d.next = Stage::Give;
                } else if self.job.q.val().purpose == Purpose::Addend {
                    self.stage.d.next = Stage::Keep;
                } else {
                    self.stage.d.next = Stage::Idle;
                }
            }
            Stage::Give => {
                if self.jobs.ready.val() {
                    self.stage.d.next = Stage::Idle;
                    if self.job.q.val().purpose == Purpose::Addend {
                        self.stage.d.next = Stage::Keep;
                    }
                }
            }
            Stage::Keep => {
                if !self.job.q.val().reads
                    || (self.packets.payload.valid.val()
                        && self.packets.payload.ready.val()
                        && self.packets.payload.data.val().last)
                {
                    self.packets.header.ready.next = true;
                    self.stage.d.next = Stage::Idle;
                }
            }
            _ => self.stage.d.next = Stage::Idle,
        }

        if self.reset.val() {
            self.stage.d.next = Stage::Idle;
            self.prepared.d.next = 0.into();
            self.job.d.next = 0.into();
        }
    }
}
