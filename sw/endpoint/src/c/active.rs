//! The functions of `matchwire_active.h`. They check at run time what Rust's types rule out.

use super::accesses::{data, landing};
use super::interfaces::{HandleOut, close, delivery, open, show, with};
use super::{NULL, code};
use crate::Error;
use crate::active::{ActiveMessages, Call, Handler, Message, Reply, Request};
use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::rc::Rc;
use std::time::Duration;

const IN_HANDLER: Error =
    Error::Misuse("a handler may only reply; make this call once the handler has returned");

/// A handler may call in while another call is under way, so C's pointer is a shared reference.
struct Port {
    messages: RefCell<Messages>,
    /// C knows them by their place here, from 1, so that a name that was never set is none.
    handlers: RefCell<Vec<Added>>,
    turn: Rc<Cell<Turn>>,
}

type Messages = ActiveMessages<Rc<Cell<Turn>>>;

#[derive(Clone, Copy)]
enum Added {
    Request(Handler<Request>),
    Reply(Handler<Reply>),
}

/// Whether a reply may be made now.
#[derive(Clone, Copy)]
enum Turn {
    NoRequest,
    Unanswered,
    Answered(Call<Reply>),
}

#[repr(C)]
struct CCall {
    handler: u32,
    arguments: [u64; 4],
}

#[repr(C)]
struct CMessage {
    node: u16,
    arguments: [u64; 4],
    segment: *mut c_void,
}

type CHandler = extern "C" fn(&Port, &CMessage, *mut c_void);

impl Port {
    fn added(&self, call: &CCall) -> Option<Added> {
        self.handlers.borrow().get(call.handler.checked_sub(1)? as usize).copied()
    }

    fn request(&self, call: Option<&CCall>) -> Result<Call<Request>, Error> {
        let call = call.ok_or(NULL)?;
        let Some(Added::Request(handler)) = self.added(call) else {
            return Err(Error::Misuse("name a handler that matchwire_active_on_request has given"));
        };
        Ok(handler.with(call.arguments))
    }

    /// The function as Rust's handlers call it.
    fn bind(&self, handler: CHandler, state: *mut c_void) -> impl Fn(Message) + 'static {
        let port = std::ptr::from_ref(self);
        move |Message { node, arguments, segment }| {
            let message = CMessage { node, arguments, segment: segment.start as *mut c_void };
            // SAFETY: a port stays in its box, and its handlers run only inside calls on it.
            handler(unsafe { &*port }, &message, state);
        }
    }

    fn name(&self, added: Added) -> u32 {
        let mut handlers = self.handlers.borrow_mut();
        handlers.push(added);
        handlers.len() as u32
    }
}

fn outside_handlers(
    port: Option<&Port>,
    call: impl FnOnce(&Port, &mut Messages) -> Result<(), Error>,
) -> c_int {
    with(port, |port| call(port, &mut *port.messages.try_borrow_mut().map_err(|_| IN_HANDLER)?))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_active_open(
    number: u8,
    bytes: usize,
    interrupting: c_int,
    port: HandleOut<Port>,
    segment: HandleOut<c_void>,
) -> c_int {
    open(port, |node| {
        let endpoint = node.open(number, bytes)?.delivering(delivery(interrupting));
        let turn = Rc::new(Cell::new(Turn::NoRequest));
        let mut messages = ActiveMessages::new(endpoint, turn.clone())?;
        show(messages.endpoint().segment(), segment);
        Ok(Port { messages: messages.into(), handlers: RefCell::default(), turn })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn matchwire_active_close(port: *mut Port) -> c_int {
    // SAFETY: it is null or open, as the header requires.
    match unsafe { port.as_ref() }.map(|port| port.messages.try_borrow_mut().is_ok()) {
        None => code(|| Err(NULL)),
        Some(false) => code(|| Err(IN_HANDLER)),
        Some(true) => {
            // SAFETY: `open` has boxed it, and no call on it is under way.
            let port = unsafe { Box::from_raw(port) };
            close(Some(port), |port| port.messages.get_mut().endpoint().flush())
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_active_on_request(
    port: Option<&Port>,
    handler: Option<CHandler>,
    state: *mut c_void,
    name: Option<&mut u32>,
) -> c_int {
    outside_handlers(port, |port, messages| {
        let (handler, name) = (port.bind(handler.ok_or(NULL)?, state), name.ok_or(NULL)?);
        *name = port.name(Added::Request(messages.on_request(move |turn, message| {
            turn.set(Turn::Unanswered);
            handler(message);
            match turn.replace(Turn::NoRequest) {
                Turn::Answered(reply) => Some(reply),
                _ => None,
            }
        })));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_active_on_reply(
    port: Option<&Port>,
    handler: Option<CHandler>,
    state: *mut c_void,
    name: Option<&mut u32>,
) -> c_int {
    outside_handlers(port, |port, messages| {
        let (handler, name) = (port.bind(handler.ok_or(NULL)?, state), name.ok_or(NULL)?);
        *name = port.name(Added::Reply(messages.on_reply(move |_, message| handler(message))));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_active_request(
    port: Option<&Port>,
    node: u16,
    call: Option<&CCall>,
) -> c_int {
    outside_handlers(port, |port, messages| messages.request(node, port.request(call)?))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_active_reply(port: Option<&Port>, call: Option<&CCall>) -> c_int {
    with(port.zip(call), |(port, call)| {
        let cure = match (port.turn.get(), port.added(call)) {
            (Turn::Unanswered, Some(Added::Reply(handler))) => {
                port.turn.set(Turn::Answered(handler.with(call.arguments)));
                return Ok(());
            }
            (Turn::Unanswered, _) => "name a handler that matchwire_active_on_reply has given",
            (Turn::Answered(_), _) => "this request has its reply already; a handler may make one",
            (Turn::NoRequest, _) => "only a request's handler may reply; send a request instead",
        };
        Err(Error::Misuse(cure))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn matchwire_active_store(
    port: Option<&Port>,
    node: u16,
    offset: usize,
    start: *const u8,
    bytes: usize,
    then: Option<&CCall>,
) -> c_int {
    outside_handlers(port, |port, messages| {
        // SAFETY: the caller passes its data.
        let data = unsafe { data(messages.endpoint().segment(), start, bytes) }?;
        messages.store(node, offset, data, port.request(then)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_active_get(
    port: Option<&Port>,
    node: u16,
    offset: usize,
    into: *mut u8,
    bytes: usize,
) -> c_int {
    outside_handlers(port, |_, messages| {
        let into = landing(messages.endpoint().segment(), into, bytes)?;
        messages.get(node, offset, into).map(drop)
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_active_flush(port: Option<&Port>) -> c_int {
    outside_handlers(port, |_, messages| messages.endpoint().flush())
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_active_poll(port: Option<&Port>) -> c_int {
    outside_handlers(port, |_, messages| messages.poll())
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_active_compute(port: Option<&Port>, ns: u64) -> c_int {
    outside_handlers(port, |_, messages| messages.compute(Duration::from_nanos(ns)))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_active_serve_until(
    port: Option<&Port>,
    is_done: Option<extern "C" fn(*mut c_void) -> c_int>,
    state: *mut c_void,
) -> c_int {
    outside_handlers(port, |_, messages| {
        let is_done = is_done.ok_or(NULL)?;
        messages.serve_until(|_| is_done(state) != 0)
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_active_barrier(port: Option<&Port>) -> c_int {
    outside_handlers(port, |_, messages| messages.barrier())
}
