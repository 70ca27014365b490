use super::executor::Executor;
use super::reply::ReplyWriter;
use super::request::{Checked, RequestReader};
use super::uart::{UartReceiver, UartTransmitter};
use super::{Access, Answer, Byte};
use crate::cells::{BeatSource, Source, each};
use matchwire_spec::bridge::NODES;
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// Turns requests on a serial line into accesses to the nodes. `matchwire_spec::bridge` has the
/// protocol.
#[derive(LogicBlock, SmartDefault)]
pub struct Bridge {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub uart_rx: Signal<In, Bit>,
    pub uart_tx: Signal<Out, Bit>,
    pub access: Signal<Out, Access>,
    /// Bit n is high for one cycle to start the access at node n.
    pub start: Signal<Out, Bits<NODES>>,
    #[default(each())]
    pub answers: [Signal<In, Answer>; NODES],
    /// From a flip-flop: `reset`, or a request to reset.
    pub reset_cards: Signal<Out, Bit>,
    uart_receiver: UartReceiver,
    request_reader: RequestReader,
    executor: Executor,
    reply_writer: ReplyWriter,
    uart_transmitter: UartTransmitter,
}

impl Logic for Bridge {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self,
            clock,
            uart_receiver,
            request_reader,
            executor,
            reply_writer,
            uart_transmitter
        );
        self.uart_receiver.reset.next = self.reset.val();
        self.request_reader.reset.next = self.reset.val();
        self.executor.reset.next = self.reset.val();
        self.reply_writer.reset.next = self.reset.val();
        self.uart_transmitter.reset.next = self.reset.val();

        self.uart_receiver.line.next = self.uart_rx.val();
        self.request_reader.valid.next = self.uart_receiver.valid.val();
        self.request_reader.data.next = self.uart_receiver.data.val();
        Source::<Checked>::join(&mut self.request_reader.frame, &mut self.executor.frame);
        self.request_reader.place.next = self.executor.place.val();
        self.executor.payload.next = self.request_reader.payload.val();

        self.access.next = self.executor.access.val();
        self.start.next = self.executor.start.val();
        for n in 0..NODES {
            self.executor.answers[n].next = self.answers[n].val();
        }
        self.reset_cards.next = self.executor.reset_cards.val();

        BeatSource::<8>::join(&mut self.executor.reply, &mut self.reply_writer.body);
        Source::<Byte>::join(&mut self.reply_writer.line, &mut self.uart_transmitter.bytes);
        self.uart_tx.next = self.uart_transmitter.line.val();
    }
}
