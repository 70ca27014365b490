//! Each interface, as a way to get a message to the other of two nodes.

mod bare;
mod ip;
mod layered;
mod line;

pub use line::{Interface, Line, Outcome};

use bare::Bare;
use ip::OnIp;
use layered::{Active, OnUNet};
use line::SEGMENT_BYTES;
use matchwire_endpoint::Node;
use matchwire_endpoint::alewife::Alewife;
use matchwire_endpoint::remote_write::RemoteWrite;

pub fn open(interface: Interface, node: &Node) -> Outcome<Box<dyn Line>> {
    let (other, endpoint) = (1 - node.rank(), || node.open(0, SEGMENT_BYTES));
    let line: Box<dyn Line> = match interface {
        Interface::UNet | Interface::UNetDirect | Interface::UNetEmulated => {
            Box::new(OnUNet::new(interface, node)?)
        }
        Interface::RemoteWrite => Box::new((RemoteWrite::new(endpoint()?)?, other)),
        Interface::Alewife => Box::new((Alewife::new(endpoint()?)?, other)),
        Interface::ActiveMessages => Box::new(Active::new(endpoint()?)?),
        Interface::Udp | Interface::Tcp => Box::new(OnIp::new(interface, node)?),
        _ => Box::new(Bare::new(interface, endpoint()?)?),
    };
    node.barrier();
    Ok(line)
}
