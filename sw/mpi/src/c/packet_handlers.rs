//! The functions of `matchwire_mpi.h`.

use super::argument::{Arg, incoming};
use super::parameter::Count;
use super::pointer::{Choice, Pointer};
use crate::error::{Class, Result};
use crate::library::Library;
use crate::packet_handler::{Handling, PacketHandler};
use matchwire_driver::handlers::ARGUMENT_BYTES;
use matchwire_handler::Program;
use std::ffi::{OsStr, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::rc::Rc;

const HANDLER_NULL: c_int = 0;

functions! {
    offloaded fn MPIX_Handler_load(mpi, path: Pointer<u8>, handler: Pointer<c_int>) {
        handler.require()?;
        let text = path.text()?;
        let path = Path::new(OsStr::from_bytes(&text));
        let refuse = |why: String| Class::Arg.error(format!("{}: {why}", path.display()));
        let file = std::fs::read(path).map_err(|error| refuse(error.to_string()))?;
        let program = Program::from_elf(&file).map_err(|error| refuse(error.to_string()))?;
        let loaded = mpi.load_packet_handler(&program)?;
        handler.set(mpi.packet_handlers.handles.insert(|_| loaded))
    }

    local fn MPIX_Handler_free(mpi, handler: Pointer<c_int>) {
        let handle = handler.pointee()?;
        packet_handler(mpi, handle)?;
        mpi.packet_handlers.handles.release(handle.value);
        handler.set(HANDLER_NULL)
    }

    offloaded fn MPIX_Irecv_handled(
        mpi, buf: Choice, count: Count, datatype: c_int, source: c_int, tag: c_int, comm: c_int,
        handler: c_int, arguments: Pointer<u8>, argument_bytes: c_int, request: Pointer<c_int>,
    ) {
        let envelope = incoming(mpi.comm(comm)?, source, tag)?;
        let region = mpi.message(buf, count, datatype)?.contiguous();
        let region = region.ok_or_else(|| datatype.refuse_handle(Class::Type, "has gaps"))?;
        if argument_bytes.size()? > ARGUMENT_BYTES {
            return Err(argument_bytes.refuse(Class::Arg, "is above MPIX_HANDLER_ARGUMENT_BYTES"));
        }
        let given = arguments.array(argument_bytes.size()?)?;
        let arguments = std::array::from_fn(|index| given.get(index).copied().unwrap_or(0));
        let handling = Handling::new(packet_handler(mpi, handler)?, region.span(), arguments);
        mpi.hand_out(request, |mpi| Ok(mpi.start_handled_receive(handling, envelope)))
    }
}

fn packet_handler(mpi: &Library, handle: Arg<c_int>) -> Result<Rc<PacketHandler>> {
    let handles = &mpi.packet_handlers.handles;
    let held = handles.get(handle.value).filter(|_| handles.holds(handle.value) > 0);
    handle.found(held, Class::Arg, "a packet handler")
}
