//! The functions of `matchwire_unet.h`.

use super::NULL;
use super::accesses::data;
use super::interfaces::{HandleOut, close, delivery, open, show, with};
use crate::unet::{Address, Channel, Content, Descriptor, UNet, UNetEndpoint};
use crate::{Counts, SHORT_MESSAGE_BYTES};
use std::ffi::{c_int, c_void};

const NOTHING: c_int = 0;
const SMALL: c_int = 1;
const BUFFER: c_int = 2;
const DEPOSITED: c_int = 3;

#[repr(C)]
struct CDescriptor {
    kind: c_int,
    from: Address,
    offset: usize,
    bytes: usize,
    short_message: [u8; SHORT_MESSAGE_BYTES],
}

impl CDescriptor {
    fn set(&mut self, Descriptor { channel: Channel(from), content }: Descriptor) {
        let mut short_message = [0; SHORT_MESSAGE_BYTES];
        let (kind, range) = match content {
            Content::Small(bytes) => {
                short_message[..bytes.len()].copy_from_slice(&bytes);
                (SMALL, 0..bytes.len())
            }
            Content::Buffer(range) => (BUFFER, range),
            Content::Deposited(range) => (DEPOSITED, range),
        };
        *self = Self { kind, from, offset: range.start, bytes: range.len(), short_message };
    }
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_unet_start(interrupting: c_int, unet: HandleOut<UNet>) -> c_int {
    open(unet, |node| Ok(UNet::new(node).delivering(delivery(interrupting))))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_unet_stop(unet: Option<Box<UNet>>) -> c_int {
    close(unet, |_| Ok(()))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_unet_open(
    unet: Option<&UNet>,
    number: u8,
    bytes: usize,
    endpoint: HandleOut<UNetEndpoint>,
    segment: HandleOut<c_void>,
) -> c_int {
    open(endpoint, |_| {
        unet.ok_or(NULL)?.open(number, bytes).inspect(|opened| show(opened.segment(), segment))
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_unet_close(endpoint: Option<Box<UNetEndpoint>>) -> c_int {
    close(endpoint, UNetEndpoint::flush)
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_unet_connect(endpoint: Option<&mut UNetEndpoint>, far: Address) -> c_int {
    with(endpoint, |endpoint| endpoint.connect(far).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_unet_disconnect(
    endpoint: Option<&mut UNetEndpoint>,
    far: Address,
) -> c_int {
    with(endpoint, |endpoint| endpoint.disconnect(Channel(far)))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_unet_give_buffer(
    endpoint: Option<&mut UNetEndpoint>,
    offset: usize,
) -> c_int {
    with(endpoint, |endpoint| endpoint.give_buffer(offset))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_unet_allow_direct_access(endpoint: Option<&mut UNetEndpoint>) -> c_int {
    with(endpoint, UNetEndpoint::allow_direct_access)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn matchwire_unet_send(
    endpoint: Option<&mut UNetEndpoint>,
    to: Address,
    start: *const u8,
    bytes: usize,
) -> c_int {
    with(endpoint, |endpoint| {
        // SAFETY: the caller passes its data.
        let data = unsafe { data(endpoint.segment(), start, bytes) }?;
        endpoint.send(Channel(to), data)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn matchwire_unet_deposit(
    endpoint: Option<&mut UNetEndpoint>,
    to: Address,
    offset: usize,
    start: *const u8,
    bytes: usize,
) -> c_int {
    with(endpoint, |endpoint| {
        // SAFETY: the caller passes its data.
        let data = unsafe { data(endpoint.segment(), start, bytes) }?;
        endpoint.deposit(Channel(to), offset, data)
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_unet_flush(endpoint: Option<&mut UNetEndpoint>) -> c_int {
    with(endpoint, UNetEndpoint::flush)
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_unet_poll(
    endpoint: Option<&mut UNetEndpoint>,
    out: Option<&mut CDescriptor>,
) -> c_int {
    with(endpoint.zip(out), |(endpoint, out)| {
        out.kind = NOTHING;
        if let Some(descriptor) = endpoint.poll()? {
            out.set(descriptor);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_unet_receive(
    endpoint: Option<&mut UNetEndpoint>,
    out: Option<&mut CDescriptor>,
) -> c_int {
    with(endpoint.zip(out), |(endpoint, out)| endpoint.receive().map(|come| out.set(come)))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_unet_count(
    endpoint: Option<&mut UNetEndpoint>,
    counts: Option<&mut Counts>,
) -> c_int {
    with(endpoint.zip(counts), |(endpoint, counts)| {
        *counts = endpoint.counts();
        Ok(())
    })
}
