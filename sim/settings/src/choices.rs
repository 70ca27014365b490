//! The settings that take one of several names.

use std::fmt;

choice! {
    /// What simulates the cards and the switches.
    pub enum Backend {
        /// The Verilated design, cycle by cycle.
        Rtl = "rtl",
        /// The reference model, packet by packet.
        Model = "model",
    }
}

choice! {
    /// Who searches the queues in a cost model, and how.
    pub enum BaselineKind {
        /// The host walks a list, as MPICH does.
        HostList = "host-list",
        /// The host hashes into a fixed number of buckets and lists wildcards apart, as UCX does.
        HostHash = "host-hash",
        /// A slow processor on the card walks a list.
        NicCpuList = "nic-cpu-list",
        /// Comparators search the oldest entries at once, and that processor walks the rest.
        Alpu = "alpu",
    }
}

choice! {
    pub enum Collectives {
        Network = "network",
        Host = "host",
    }
}

choice! {
    pub enum Alltoall {
        Auto = "auto",
        PostAll = "post-all",
    }
}

choice! {
    pub enum TopologyKind {
        FatTree = "fat-tree",
        Dragonfly = "dragonfly",
    }
}

choice! {
    pub enum Routing {
        Adaptive = "adaptive",
        Static = "static",
    }
}

choice! {
    pub enum SendPath {
        Auto = "auto",
        Pio = "pio",
        WriteCombining = "wc",
        Dma = "dma",
    }
}

choice! {
    pub enum Compute {
        Measured = "measured",
        None = "none",
    }
}

impl BaselineKind {
    pub fn is_on_host(self) -> bool {
        matches!(self, Self::HostList | Self::HostHash)
    }
}

/// How messages meet receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Matching {
    /// Our own matcher.
    Hash,
    Baseline(BaselineKind),
}

impl Matching {
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Hash].into_iter().chain(BaselineKind::ALL.iter().copied().map(Self::Baseline))
    }

    /// The driver searches, and the card only hands it each message.
    pub fn is_on_host(self) -> bool {
        matches!(self, Self::Baseline(kind) if kind.is_on_host())
    }

    /// No Verilog exists for a card that walks lists.
    pub fn has_rtl(self) -> bool {
        self == Self::Hash || self.is_on_host()
    }

    /// A baseline is never named without saying what it is.
    pub fn label(self) -> String {
        match self {
            Self::Hash => self.to_string(),
            Self::Baseline(kind) => format!("{kind} (cost model)"),
        }
    }
}

impl fmt::Display for Matching {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Hash => out.pad("hash"),
            Self::Baseline(kind) => kind.fmt(out),
        }
    }
}
