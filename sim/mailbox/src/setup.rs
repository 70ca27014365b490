//! What a rank is told when it joins.

use matchwire_baselines::Baseline;
use matchwire_runtime::{Placement, Rank};
use matchwire_settings::{CostModels, Host, Mpi, Network, Nic, Settings, Storage};

/// A rank's place in the job, and the settings as they are. It lacks the preset, since a driver
/// learns the card's sizes from the card.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Setup {
    pub rank: Rank,
    pub placement: Placement,
    /// Which of the job's programs it runs.
    pub application: u16,
    /// Log the start and end of each MPI call.
    pub is_traced: bool,
    pub is_recorded: bool,
    pub seed: u64,
    pub nic: Nic,
    pub mpi: Mpi,
    pub host: Host,
    pub baseline: CostModels,
    pub network: Network,
    pub storage: Storage,
}

impl Setup {
    pub fn new(
        settings: &Settings,
        rank: Rank,
        placement: Placement,
        application: u16,
        is_traced: bool,
    ) -> Self {
        let Settings { seed, nic, mpi, host, baseline, network, storage, .. } = *settings;
        Self {
            rank,
            placement,
            application,
            is_traced,
            is_recorded: false,
            seed,
            nic,
            mpi,
            host,
            baseline,
            network,
            storage,
        }
    }

    pub fn baseline(&self) -> Option<Baseline> {
        Baseline::new(self.nic.matching, &self.host, self.baseline)
    }
}
