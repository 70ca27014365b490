//! The description as a manual page and as a C header.

use crate::describe::{CodeTable, Field, RecordTable};
use crate::*;

const CONSTANTS: &[(&str, u64, &str)] = &[
    ("REGISTER_PAGE", REGISTER_PAGE as u64, "Offset of the registers."),
    ("DOORBELL_PAGE", DOORBELL_PAGE as u64, "Offset of the doorbells."),
    ("COMMAND_RING_PAGE", COMMAND_RING_PAGE as u64, "Offset of the command ring."),
    ("MAILBOX_PAGE", MAILBOX_PAGE as u64, "Offset of the mailbox for a `Handover`."),
    ("CONTEXT_BYTES", CONTEXT_BYTES as u64, "From one context's pages to the next one's."),
    (
        "NODE_ADDRESS_BITS",
        NODE_ADDRESS_BITS as u64,
        "The low bits of a network address name a node, and the rest a context of its card.",
    ),
    (
        "TURN_BYTES",
        TURN_BYTES as u64,
        "What a context of a shared card answers in one turn, and a grant asks for.",
    ),
    ("COMMAND_RING_BYTES", COMMAND_RING_BYTES as u64, "Size of the command ring."),
    ("LINE_BYTES", LINE_BYTES as u64, "Every command starts on a line."),
    ("RING_REPORT_LINES", RING_REPORT_LINES as u64, "Freed lines that give `LinesFreed`."),
    ("RECORD_BYTES", RECORD_BYTES as u64, "Size of a command, completion or packet header."),
    ("MAX_PAYLOAD_BYTES", MAX_PAYLOAD_BYTES as u64, "The most payload in a packet."),
    (
        "OVERFLOW_GRAIN_BYTES",
        OVERFLOW_GRAIN_BYTES as u64,
        "A payload takes one or more of these in an overflow buffer.",
    ),
    ("LINK_CREDITS", LINK_CREDITS as u64, "Beats that a link's receiver buffers per channel."),
    ("CREDIT_LOT", CREDIT_LOT as u64, "Credits come back in lots of this many."),
    ("FRAME_BEATS", FRAME_BEATS as u64, "The most beats in a link's frame."),
    ("LINK_POLYNOMIAL", LINK_POLYNOMIAL as u64, "Of a frame's CRC, with x^0 in the top bit."),
    ("ROUTE_ROWS", ROUTE_ROWS as u64, "Rows of a switch's routing table."),
    (
        "OWN_PORT",
        OWN_PORT as u64,
        "In a route, a switch of 16 ports itself. At any radix that is one more than the last port.",
    ),
    (
        "NO_PORT",
        NO_PORT as u64,
        "In a route of that switch, discard the packet, as any number above its own does.",
    ),
    ("ROOMY_CREDITS", ROOMY_CREDITS as u64, "A lane with fewer credits is a poor choice."),
    (
        "OUTPUT_QUEUE_BEATS",
        OUTPUT_QUEUE_BEATS as u64,
        "Beats in the queue of each lane at an output.",
    ),
    ("CROWDED_PACKETS", CROWDED_PACKETS as u64, "Packets in a row that make an output crowded."),
    ("CROWDED_BEATS", CROWDED_BEATS as u64, "Beats that make it so in that queue."),
    ("EXTENSION_DISTANCE", EXTENSION_DISTANCE as u64, "Places an `Extension` in its frame's CRC."),
    ("PACED_READS", PACED_READS as u64, "Paced reads that a card can have unfinished."),
    (
        "COUNTER_COOKIES",
        COUNTER_COOKIES as u64,
        "Plus n, the cookie of counter n. Its `Sent`, `RdmaReadDone` and `Reduced` add one to that \
         counter once their payload is in memory, and its `Matched` is dropped.",
    ),
    (
        "ADDEND_COOKIES",
        ADDEND_COOKIES as u64,
        "Plus n, the cookie of a receive for counter n whose payload is to come as `Addend` packets.",
    ),
    ("READ_AHEAD_BYTES", READ_AHEAD_BYTES as u64, "What an `Rts` may have read at once."),
    ("ACCUMULATORS", ACCUMULATORS as u64, "A context may use number n if it may start counter n."),
    ("MAX_ROUNDS", MAX_ROUNDS as u64, "The most rounds that an accumulator keeps."),
    ("SCHEDULE_PAGE_BYTES", SCHEDULE_PAGE_BYTES as u64, "A schedule is read in whole pages."),
    ("ENDPOINTS", ENDPOINTS as u64, "User endpoints of each context."),
    ("ENDPOINT_PAGES", ENDPOINT_PAGES as u64, "Offset of their command rings, a page each."),
    ("MAX_ACCESS_BYTES", MAX_ACCESS_BYTES as u64, "The most that one `Access` moves."),
    (
        "QUEUE_ENTRY_BYTES",
        QUEUE_ENTRY_BYTES as u64,
        "Room for a short message, then an `EndpointCompletion`.",
    ),
    ("SHORT_MESSAGE_BYTES", SHORT_MESSAGE_BYTES as u64, "The most that lands in a queue's entry."),
    (
        "ATTACHMENT_PAGE",
        ATTACHMENT_PAGE as u64,
        "Offset of a context's attachments: each an `Attachment`, then 32 bytes of arguments.",
    ),
    ("ATTACHMENTS", ATTACHMENTS as u64, "Attachments of each context."),
    (
        "EVENTS_TAKEN",
        EVENTS_TAKEN as u64,
        "Offset of a word for each attachment: the events that the host has taken in all.",
    ),
    ("LOAD_TARGET", LOAD_TARGET as u64, "Offset of the `LoadTarget`."),
    ("LOAD_PAGE", LOAD_PAGE as u64, "Stores here go to the code or state that it names."),
    (
        "HANDLER_COOKIES",
        HANDLER_COOKIES as u64,
        "Plus n: an `RdmaRead` or `Data` with this cookie is for attachment n.",
    ),
    (
        "HANDLER_ACCESS",
        HANDLER_ACCESS as u64,
        "Set in the cookie of a handler's access, above its tag and attachment.",
    ),
    (
        "LOCAL_BASE",
        LOCAL_BASE as u64,
        "In a handler's address space, its core's memory. Code is at 0.",
    ),
    (
        "LOCAL_BYTES",
        LOCAL_BYTES as u64,
        "It starts with the `HandlerJob`, the arguments and the payload.",
    ),
    ("STATE_BASE", STATE_BASE as u64, "The attachment's state."),
    ("ADD_BASE", ADD_BASE as u64, "The same, where a load also adds `Operand` to the word."),
    ("SWAP_BASE", SWAP_BASE as u64, "The same, where a load also stores `Operand`."),
    ("CORE_REGISTER_BASE", CORE_REGISTER_BASE as u64, "Each `CoreRegister`, 4 bytes apart."),
    ("STATE_GRAIN_BYTES", STATE_GRAIN_BYTES as u64, "State is given out in multiples of this."),
    ("EVENT_RING_SLOTS", EVENT_RING_SLOTS as u64, "Slots in an attachment's ring of events."),
    ("SLOTS_FOR_TELLING", SLOTS_FOR_TELLING as u64, "A `Tell` is lost if so many are in use."),
    ("SLOTS_FOR_FAULTS", SLOTS_FOR_FAULTS as u64, "The same for `Faulted`."),
    (
        "BLOCKED_CYCLES",
        BLOCKED_CYCLES as u64,
        "Once the link has taken no handler's request for so long, accesses that find the handlers busy are refused.",
    ),
    ("IDENTITY", IDENTITY, "What `Identity` reads."),
];

/// The C header's identifiers are an interface of their own, and spell these names otherwise.
const C_SPELLINGS: &[(&str, &str)] = &[
    ("ENDPOINT_COMPLETION", "NOTICE"),
    ("COMPLETION_ENTRY", "EVENT"),
    ("COMPLETION_KIND", "EVENT_KIND"),
    ("COMPLETION_QUEUE", "EVENT_RING"),
    ("COMPLETION_SLOTS", "EVENT_SLOTS"),
    ("COMPLETIONS_TAKEN", "EVENTS_TAKEN"),
    ("COMPLETIONS", "NOTICES"),
    ("COMMAND_RING", "WINDOW"),
    ("LINES_FREED", "WINDOW_FREED"),
    ("RING_HEAD", "WINDOW_HEAD"),
    ("RING_REPORT", "WINDOW_REPORT"),
    ("OVERFLOW", "SLAB"),
    ("RTS_QUEUED", "OFFERED"),
    ("RTS", "OFFER"),
    ("RDMA_READ_DONE", "FETCHED"),
    ("RDMA_READ", "FETCH"),
    ("VIRTUAL_CHANNEL_REQUEST", "CHANNEL_FETCH"),
    ("VIRTUAL_CHANNEL", "CHANNEL"),
    ("CONNECTION_NODES", "CHANNEL_NODES"),
    ("CONNECTIONS", "CHANNELS"),
    ("KNOWN_MISS", "VOUCH"),
    ("POST_COMMAND_EPOCH", "POST_COMMAND_ERA"),
    ("HANDOVER_EPOCH", "HANDOVER_ERA"),
];

const PAGES: &[(CodeTable, u32)] =
    &[(Register::TABLE, REGISTER_PAGE), (Doorbell::TABLE, DOORBELL_PAGE)];

const CHAPTERS: &[(&str, &[CodeTable], &[RecordTable])] = &[
    ("Sizes", &[Engine::TABLE], &[Capabilities::TABLE, Rates::TABLE]),
    (
        "Commands",
        &[Opcode::TABLE, Operation::TABLE, Element::TABLE],
        &[CommandHead::TABLE, SendCommand::TABLE, PostCommand::TABLE, RdmaReadCommand::TABLE],
    ),
    ("Completions", &[CompletionKind::TABLE, Fault::TABLE], &[CompletionEntry::TABLE]),
    (
        "Matching",
        &[Role::TABLE, HandoverKind::TABLE],
        &[Entry::TABLE, Handover::TABLE, MatchTrace::TABLE],
    ),
    (
        "Packets",
        &[VirtualChannel::TABLE, PacketKind::TABLE],
        &[
            PacketHead::TABLE,
            MessageHeader::TABLE,
            RdmaReadHeader::TABLE,
            DataHeader::TABLE,
            Pacing::TABLE,
        ],
    ),
    (
        "Collectives",
        &[],
        &[
            ReduceCommand::TABLE,
            StartCommand::TABLE,
            Trigger::TABLE,
            CollectiveHeader::TABLE,
            TreeEntry::TABLE,
        ],
    ),
    ("Accumulators", &[Accumulation::TABLE], &[AccumulateCommand::TABLE, PartialHeader::TABLE]),
    (
        "User endpoints",
        &[Verb::TABLE, Addressing::TABLE, Atomic::TABLE, Refusal::TABLE, NoticeKind::TABLE],
        &[
            Access::TABLE,
            EndpointCompletion::TABLE,
            Extent::TABLE,
            Moderation::TABLE,
            Status::TABLE,
            Indexed::TABLE,
        ],
    ),
    (
        "Handlers",
        &[
            JobKind::TABLE,
            HandlerAction::TABLE,
            CoreRegister::TABLE,
            Ending::TABLE,
            HandlerEventKind::TABLE,
        ],
        &[
            Attachment::TABLE,
            LoadTarget::TABLE,
            HandlerJob::TABLE,
            HandlerOrder::TABLE,
            HandlerEvent::TABLE,
            HandlerFault::TABLE,
            JobTrace::TABLE,
        ],
    ),
    ("Links", &[], &[Sideband::TABLE, Extension::TABLE]),
    (
        "The switch",
        &[SwitchRegister::TABLE],
        &[RouteEntry::TABLE, PortEntry::TABLE, PortGroup::TABLE],
    ),
];

/// The register manual, in Markdown.
pub fn manual() -> String {
    let mut page = String::from(
        "# Register manual\n\n\
         Generated from `hw/spec` by `make docs`; change it there.\n\n\
         Records are little-endian, with the first field in the lowest bits.\n\n\
         ## Constants\n\n| name | value | meaning |\n|---|---|---|\n",
    );
    for (name, value, doc) in CONSTANTS {
        page += &format!("| `{name}` | {value:#x} | {doc} |\n");
    }
    page += "\n## Address space\n";
    for (table, base) in PAGES {
        page += &section(table.name, table.doc, "offset");
        for ((name, doc), offset) in table.values.iter().zip((*base..).step_by(8)) {
            page += &format!("| {offset:#06x} | `{name}` |{doc} |\n");
        }
    }
    for (title, codes, records) in CHAPTERS {
        page += &format!("\n## {title}\n");
        for table in *codes {
            page += &section(table.name, table.doc, "value");
            for ((name, doc), value) in table.values.iter().zip(table.codes) {
                page += &format!("| {value} | `{name}` |{doc} |\n");
            }
        }
        for table in *records {
            page += &section(table.name, table.doc, "bits");
            for (low, Field { name, doc, bits }) in placed(table) {
                page += &format!("| {}:{low} | `{name}` |{doc} |\n", low + bits - 1);
            }
        }
    }
    page += "\n## The C header\n\n\
             `matchwire verilog` writes all of this as macros, such as `MATCHWIRE_OPCODE_SEND` and \
             `MATCHWIRE_ENTRY_TAG_LSB`. They spell some words otherwise:\n\n\
             | here | in C |\n|---|---|\n";
    page.extend(C_SPELLINGS.iter().map(|(ours, in_c)| format!("| `{ours}` | `{in_c}` |\n")));
    page
}

/// The same numbers as C macros.
pub fn c_header() -> String {
    let mut header = String::from(
        "/* The matchwire card's registers, commands, completions and packets. Generated from hw/spec.\n \
         * Records are little-endian; _LSB counts bits from the start of the record. */\n\
         #ifndef MATCHWIRE_REGISTERS_H\n#define MATCHWIRE_REGISTERS_H\n\n",
    );
    let mut define = |parts: &[&str], value: u64| {
        header += &format!("#define {} {value:#x}\n", c_name(parts));
    };
    for (name, value, _) in CONSTANTS {
        define(&[name], *value);
    }
    for (table, base) in PAGES {
        for ((name, _), offset) in table.values.iter().zip((u64::from(*base)..).step_by(8)) {
            define(&[table.name, name], offset);
        }
    }
    for (_, codes, records) in CHAPTERS {
        for table in *codes {
            for ((name, _), &value) in table.values.iter().zip(table.codes) {
                define(&[table.name, name], value);
            }
        }
        for table in *records {
            for (low, field) in placed(table) {
                define(&[table.name, field.name, "lsb"], low as u64);
                define(&[table.name, field.name, "width"], field.bits as u64);
            }
        }
    }
    header + "\n#endif\n"
}

fn c_name(parts: &[&str]) -> String {
    let name: String = parts.iter().map(|part| shout(part) + "_").collect();
    let respell = |name: String, (ours, in_c): &(&str, &str)| {
        name.replace(&format!("_{ours}_"), &format!("_{in_c}_"))
    };
    C_SPELLINGS.iter().fold(format!("MATCHWIRE_{name}"), respell).trim_end_matches('_').to_owned()
}

fn section(name: &str, doc: &str, first_column: &str) -> String {
    let text: Vec<_> = doc.lines().map(str::trim).collect();
    format!(
        "\n### {name}\n\n{}\n\n| {first_column} | name | meaning |\n|---|---|---|\n",
        text.join("\n")
    )
}

/// Each field with the position of its lowest bit.
fn placed(table: &RecordTable) -> impl Iterator<Item = (usize, &Field)> {
    table.fields.iter().scan(0, |next, field| {
        let low = *next;
        *next += field.bits;
        Some((low, field))
    })
}

/// `CompletionKind` as `COMPLETION_KIND`.
fn shout(name: &str) -> String {
    let mut out = String::new();
    let mut after_lowercase = false;
    for letter in name.chars() {
        if after_lowercase && letter.is_ascii_uppercase() {
            out.push('_');
        }
        after_lowercase = letter.is_ascii_lowercase();
        out.push(letter.to_ascii_uppercase());
    }
    out
}
