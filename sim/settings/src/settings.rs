//! All the settings together, and the cluster that they describe.

use crate::choices::Backend;
use crate::sections::{CostModels, Host, Mpi, Network, Nic, Simulator, Storage};
use matchwire_fabric::{Faults, Partition, Shape};
use matchwire_spec::{Description, Preset};

/// All that decides a run, but for its programs and its backend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub preset: Preset,
    /// Decides every random choice.
    pub seed: u64,
    pub nic: Nic,
    pub mpi: Mpi,
    pub host: Host,
    pub baseline: CostModels,
    pub network: Network,
    pub storage: Storage,
    pub sim: Simulator,
}

impl Settings {
    pub fn defaults(preset: Preset) -> Self {
        Self {
            preset,
            seed: 1,
            nic: Nic::defaults(preset),
            mpi: Mpi::defaults(preset),
            host: Host::defaults(preset),
            baseline: CostModels::defaults(preset),
            network: Network::defaults(preset),
            storage: Storage::defaults(preset),
            sim: Simulator::defaults(preset),
        }
    }

    /// The one that is wanted, if it can simulate this card.
    pub fn backend(&self, wanted: Backend) -> Backend {
        if self.nic.matching.has_rtl() { wanted } else { Backend::Model }
    }

    /// How many so many ranks take. The last may be part empty.
    pub fn nodes(&self, ranks: usize) -> usize {
        ranks.div_ceil(self.host.ranks_per_node.into())
    }

    /// The error says which limit so many ranks break, and what to change.
    pub fn topology(&self, ranks: usize) -> Result<matchwire_spec::Network, String> {
        let (preset, most) = (self.preset.name(), self.preset.most_nodes());
        let nodes = self.nodes(ranks);
        if nodes > most {
            let cure = match ranks.div_ceil(most) {
                each if each <= self.preset.contexts() => format!("give -ppn {each} or more"),
                _ => format!("run at most {} ranks", most * self.preset.contexts()),
            };
            return Err(format!(
                "a card of the {preset} preset knows at most {most} nodes, not {nodes}; {cure}"
            ));
        }
        let network = self.network.build(nodes, self.seed)?;
        let has_down_links = !self.network.down_links.text().is_empty();
        match has_down_links.then(|| network.dead_end()).flatten() {
            None => Ok(network),
            Some((switch, node)) => Err(format!(
                "network.down_links leaves {} no route to card{node} that is free of deadlock. Mark fewer links as down.",
                network.switch_name(switch)
            )),
        }
    }

    /// The preset, at the clock and the link's rate that are set.
    pub fn hardware(&self) -> Result<Preset, String> {
        let (built, clock_mhz) = (self.preset.description(), self.nic.clock_mhz as usize);
        let wanted = Description { clock_mhz, link: self.network.link, ..built.clone() };
        if wanted == *built {
            return Ok(self.preset);
        }
        // Each is within its range, so only the rule that joins the two can be broken.
        Preset::new(wanted).map_err(|broken| {
            format!("network.link_gbit_s {}; raise it, or lower nic.clock_mhz", broken.rule)
        })
    }

    /// What a backend must build for so many ranks.
    pub fn shape(&self, ranks: usize, partition: Partition) -> Result<Shape, String> {
        let Network { wire, drop_rate, corrupt_rate, .. } = self.network;
        Ok(Shape {
            preset: self.hardware()?,
            topology: self.topology(ranks)?,
            faults: Faults { drop_rate, corrupt_rate, seed: self.seed, until: None },
            wire,
            pcie: self.host.pcie,
            pcie_rate: self.host.pcie_rate(),
            skip_idle: self.sim.skip_idle,
            threads: self.sim.thread_count(),
            partition,
        })
    }
}
