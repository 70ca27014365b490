//! The switch's registers.

use crate::Ports;
use crate::describe::{plain_codes, plain_records};
use std::ops::RangeInclusive;

/// The ports that a preset may give its switch.
pub const RADICES: RangeInclusive<usize> = 4..=MAX_PORTS;
pub const MAX_PORTS: usize = Ports::BITS as usize;
/// Ports of the usual switch.
pub const SWITCH_PORTS: usize = 16;
/// In a route, that switch itself. At any radix it is the number after the last port's.
pub const OWN_PORT: usize = SWITCH_PORTS;
/// In a route of that switch, no port. At any radix, any number above the switch's own discards.
pub const NO_PORT: usize = 31;
/// With adaptive routing, each lane of `Data` has a queue of this many beats at each output. The
/// crossbar fills it faster than a link empties it, so an input seldom waits for a busy link.
pub const OUTPUT_QUEUE_BEATS: usize = 64;
/// An output is *crowded* while that queue holds this many. A link that is as quick as the crossbar
/// lets no queue grow, so it also is once it has been lent this many times without a free cycle.
pub const CROWDED_BEATS: usize = 32;
pub const CROWDED_PACKETS: usize = 4;
/// A lane has *room* while it has at least this many credits.
pub const ROOMY_CREDITS: usize = 40;
/// Rows of a switch's routing table.
pub const ROUTE_ROWS: usize = 2048;

/// Hands the description of the switch's registers to `$expand`.
#[macro_export]
macro_rules! switch_codes {
    ($expand:ident) => {
        $expand! {
            /// The registers of a switch. A store of up to 32 bits comes from the `manage` pins,
            /// or from a card: as a packet on the `Match` channel that is addressed to the switch,
            /// with the register in its `source` and the value in its `length`, and any bits beyond 32
            /// in its `position`. The switch answers
            /// by sending that header back the way it came, in the lane that it has come to, with `destination` and `origin`
            /// swapped, no payload, no `for_switch`, and in `length` what the register then reads. All but
            /// `Tree` read as zero. It drops a packet that names a context other than 0.
            SwitchRegister: 16 {
                /// Rows of the routing table in use; 12 bits. A packet for a higher address is
                /// discarded. While it is 0, as after reset, a packet's destination is its port.
                Addresses,
                /// Takes a `RouteEntry`. No packet for that address may be arriving meanwhile.
                Route,
                /// Takes a `TreeEntry`. Reads as 1 if that store took effect, and 0 if not.
                Tree,
                /// Takes a `PortEntry`. No packet may be at that port meanwhile. A switch without
                /// adaptive routing ignores this register and the next two.
                Port,
                /// Takes a `PortGroup`, for the routes that are stored from now on. Unless they are
                /// none, a `Data` packet with `any_path` leaves by one of these ports. It prefers,
                /// in this order, one with `ROOMY_CREDITS` in its lane, one that is not lent in its
                /// lane, and one that has no packet at all. Among equals the packets of an
                /// input take turns, but one whose route has another `port` than the last starts at
                /// that. It chooses afresh until it has one.
                Choices,
                /// The same, for a packet in lane 0 none of whose choices is calm, if one of these
                /// is. A port is calm if that lane has `ROOMY_CREDITS`, has fewer than
                /// `CROWDED_BEATS` in its queue, and has not been lent `CROWDED_PACKETS` times in a row.
                Detours,
            }
        }
    };
}

/// Hands the description of the values of the switch's registers to `$expand`.
#[macro_export]
macro_rules! switch_records {
    ($expand:ident) => {
        $expand! {
            /// One row of a switch's routing table.
            RouteEntry {
                /// The destination of the packets that it routes.
                address: u16[11],
                /// Where they leave: a port, the switch itself as in `OWN_PORT`, or nowhere.
                port: u8[7],
            }
            /// How one port of a switch uses the lanes. After reset all its fields are zero.
            PortEntry {
                /// Whose entry it is.
                port: u8[6],
                /// A routed packet that comes in moves up by this many lanes. Past the last, it is
                /// discarded.
                step: u8[2],
                /// Packets leave in the lane that they are in. Otherwise all leave in lane 0, as a
                /// card needs.
                has_lanes: bool[1],
            }
            /// Sixteen ports of a set, which is empty after reset.
            PortGroup {
                /// Bit n is port 16 `group` + n.
                ports: u16[16],
                /// Which sixteen.
                group: u8[2],
            }
        }
    };
}

switch_codes!(plain_codes);
switch_records!(plain_records);

impl PortGroup {
    /// Those that make up a set.
    pub fn all(set: Ports) -> impl Iterator<Item = Self> {
        (0..4).map(move |group| Self { ports: (set >> (16 * group)) as u16, group })
    }

    /// The set with this group of it replaced.
    pub fn replace_in(self, set: Ports) -> Ports {
        let shift = 16 * self.group;
        set & !(0xffff << shift) | Ports::from(self.ports) << shift
    }
}
