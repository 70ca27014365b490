//! Joining the job and leaving it.

use crate::Core;
use crate::bus::SimulatedBus;
use crate::inboxes::SimulatedInboxes;
use crate::meter::SimulatedMeter;
use matchwire_driver::{BusCosts, SendPath, Usage};
use matchwire_mailbox::{Setup, SoftwareCounters, Step};
use matchwire_runtime::{Card, Job, StorageCosts, Totals};
use matchwire_settings as settings;

impl Core {
    /// Starts the clock, and enters `MPI_Init`.
    pub fn join(&'static self) -> (Job, Card) {
        self.mailbox.set_clock(matchwire_fabric::Time::ZERO);
        self.post(Step::Join { arena: self.mailbox.arena() as u64 });
        self.enter_call("MPI_Init");
        let bus = Box::new(SimulatedBus::new(self));
        let meter = Box::new(SimulatedMeter::new(self));
        let inboxes = Box::new(SimulatedInboxes(self));
        (job(&self.setup), Card { bus, inboxes, meter: Some(meter) })
    }

    /// Returns once the whole job has ended.
    pub fn leave(&self, totals: Totals, usage: Usage) {
        self.leave_call();
        self.mailbox.set_counters(SoftwareCounters {
            pio_sends: totals.pio_sends,
            wc_sends: totals.wc_sends,
            dma_sends: totals.dma_sends,
            reductions_in_network: totals.reductions_in_network,
            reductions_on_cards: totals.reductions_on_cards,
            reductions_on_host: totals.reductions_on_host,
            kept: totals.kept,
            narrowed: totals.narrowed,
            usage,
        });
        self.ask(Step::Leave);
    }
}

pub fn job(setup: &Setup) -> Job {
    let Setup { rank, placement, application, nic, mpi, host, network, storage, .. } = *setup;
    let topology = network
        .build(placement.node_count().into(), setup.seed)
        .expect("the simulator has built it");
    Job {
        rank,
        placement,
        application,
        topology,
        pacing: network.pacing(topology, &nic, &host),
        match_entries: if nic.matching.is_on_host() { 0 } else { nic.match_entries },
        sequence_numbers: nic.sequence_numbers,
        unexpected_bytes: mpi.unexpected_bytes,
        eager_limit: mpi.eager_limit,
        host_collectives: mpi.collectives == settings::Collectives::Host,
        aggregating_share: network.aggregating_share,
        alltoall_posts_all: mpi.alltoall == settings::Alltoall::PostAll,
        send_path: match host.send_path {
            settings::SendPath::Auto => None,
            settings::SendPath::Pio => Some(SendPath::Pio),
            settings::SendPath::WriteCombining => Some(SendPath::WriteCombining),
            settings::SendPath::Dma => Some(SendPath::Dma),
        },
        costs: BusCosts {
            store_ns: host.store.nanoseconds(),
            line_ns: host.line.nanoseconds(),
            dma_read_ns: host.dma_read().nanoseconds(),
            staging_ns: if mpi.eager_copy { 1.0 / host.copy_gbyte_s } else { 0.0 },
        },
        storage: StorageCosts {
            latency_ns: 1e3 * storage.latency_us,
            byte_ns: 1.0 / storage.gbyte_s,
        },
    }
}
