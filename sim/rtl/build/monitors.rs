//! What a waveform shows of a message. A monitor for each step is bound into the traced card, and
//! holds the fields of the last record that it was shown. It only reads, and is in no exported Verilog.

use matchwire_export::Design;
use matchwire_spec::describe::{CodeTable, RecordTable};
use matchwire_spec::{
    CompletionEntry, CompletionKind, MatchTrace, MessageHeader, Opcode, PacketKind, PostCommand,
    Role, SendCommand,
};

struct Step {
    /// The monitor's scope, within the card's.
    name: &'static str,
    /// The path of the stream that it watches.
    stream: &'static str,
    record: RecordTable,
    /// The field that says what a record is, and its names.
    code: (&'static str, CodeTable),
    /// The values of that for which the record counts. With none, all do.
    only: &'static [u8],
    fields: &'static [&'static str],
    /// The card's own pin that shows the bytes come or go.
    pin: Option<&'static str>,
}

const ENVELOPE: &[&str] = &["source", "tag", "length"];
const MESSAGES: &[u8] = &[PacketKind::Eager as u8, PacketKind::Rts as u8];

const SENDING: [Step; 2] = [
    Step {
        name: "send_command",
        stream: "host.commands",
        record: SendCommand::TABLE,
        code: ("opcode", Opcode::TABLE),
        only: &[Opcode::SendInline as u8, Opcode::Send as u8, Opcode::Rts as u8],
        fields: ENVELOPE,
        pin: Some("s_axi_wvalid"),
    },
    Step {
        name: "header_out",
        stream: "transmit.command_sender.packetiser.serialiser.record",
        record: MessageHeader::TABLE,
        code: ("kind", PacketKind::TABLE),
        only: MESSAGES,
        fields: &["destination", "source", "tag", "length"],
        pin: Some("m_axis_tvalid"),
    },
];

const RECEIVING: [Step; 4] = [
    Step {
        name: "post_command",
        stream: "host.commands",
        record: PostCommand::TABLE,
        code: ("opcode", Opcode::TABLE),
        only: &[Opcode::Post as u8],
        fields: &["source", "tag", "length", "any_source", "any_tag"],
        pin: Some("s_axi_wvalid"),
    },
    Step {
        name: "header_in",
        stream: "receive.channels_0.header",
        record: MessageHeader::TABLE,
        code: ("kind", PacketKind::TABLE),
        only: MESSAGES,
        fields: ENVELOPE,
        pin: Some("s_axis_tvalid"),
    },
    Step {
        name: "search",
        stream: "trace",
        record: MatchTrace::TABLE,
        code: ("role", Role::TABLE),
        only: &[],
        fields: &["hit", "source", "tag", "length"],
        pin: None,
    },
    Step {
        name: "completion",
        stream: "receive.to_host.queue.completions",
        record: CompletionEntry::TABLE,
        code: ("kind", CompletionKind::TABLE),
        only: &[],
        fields: ENVELOPE,
        pin: Some("m_axi_wvalid"),
    },
];

/// The flags of a signal in GTKWave's save files.
mod flags {
    pub const BIT: &str = "@28";
    pub const DECIMAL: &str = "@24";
    pub const ASCII: &str = "@820";
    pub const OPEN_GROUP: &str = "@800200";
    pub const CLOSED_GROUP: &str = "@c00200";
    pub const END_OF_OPEN: &str = "@1000200";
    pub const END_OF_CLOSED: &str = "@1401200";
}

/// As a declaration or a layout has it. One bit has none.
fn range(bits: usize) -> String {
    if bits == 1 { String::new() } else { format!("[{}:0]", bits - 1) }
}

impl Step {
    /// A field's offset and bits.
    fn field(&self, name: &str) -> (usize, usize) {
        let RecordTable { name: record, fields, .. } = self.record;
        let place = fields.iter().position(|field| field.name == name);
        let place = place.unwrap_or_else(|| panic!("{record} has no {name} for a wave to show"));
        (fields[..place].iter().map(|field| field.bits).sum(), fields[place].bits)
    }

    /// Those of the longest name of a code.
    fn text_bits(&self) -> usize {
        8 * self.code.1.values.iter().map(|(name, _)| name.len()).max().expect("it has a value")
    }

    /// The stream's `ready`, which is 1 for one that cannot be stalled.
    fn ready(&self, card: &Design) -> String {
        let (stream, mut module) = (self.stream, card.top());
        let missing = || -> ! { panic!("the card has no stream {stream} for a wave to show") };
        let mut path = stream.split('.');
        let port = path.next_back().expect("a path has a name");
        for instance in path {
            let child = module.children.iter().find(|(name, _)| name == instance);
            module = &card.modules[child.unwrap_or_else(|| missing()).1];
        }
        let has = |signal| module.ports.iter().any(|(name, _)| *name == format!("{port}_{signal}"));
        match (has("valid") && has("data"), has("ready")) {
            (false, _) => missing(),
            (true, false) => "1'b1".into(),
            (true, true) => format!("{stream}_ready"),
        }
    }

    fn verilog(&self, card: &Design) -> String {
        let Self { name, stream, code: (code, codes), .. } = self;
        let bits_of = |record: &str, field| {
            let (offset, bits) = self.field(field);
            format!("{record}[{offset} +: {bits}]")
        };
        let wanted =
            self.only.iter().map(|value| format!("{} == {value}", bits_of("record", code)));
        let wanted = wanted.reduce(|a, b| format!("{a} || {b}")).unwrap_or("1".into());
        let names = codes.values.iter().enumerate();
        let names =
            names.map(|(n, (text, _))| format!("{} == {n} ? {text:?} : ", bits_of("shown", code)));
        let fields = self.fields.iter().map(|field| {
            format!(
                "    wire {} {field} = {};\n",
                range(self.field(field).1),
                bits_of("shown", field)
            )
        });
        format!(
            "/* verilator tracing_off */
module watch_{name} (input wire clock, valid, ready, input wire [255:0] record);
    reg stalled = 0;
    always @(posedge clock) stalled <= valid && !ready;
    wire counts = valid && !stalled && ({wanted});
    reg [255:0] last = 0;
    reg any = 0;
    always @(posedge clock) if (counts) {{any, last}} <= {{1'b1, record}};
    wire [255:0] shown = counts ? record : last;
    /* verilator tracing_on */
    wire now = counts;
    wire [{}:0] {code} = !counts && !any ? \" \" : {}\"?\";
{}endmodule
bind {} watch_{name} {name} (.clock(clock),
    .valid({stream}_valid), .ready({}), .record({stream}_data));
",
            self.text_bits() - 1,
            String::from_iter(names),
            String::from_iter(fields),
            card.top().name,
            self.ready(card),
        )
    }

    fn layout(&self, card: &str) -> String {
        let signal = |flags, name: &str, bits: usize| {
            format!("{flags}\n{card}.matchwire_nic.{}.{name}{}\n", self.name, range(bits))
        };
        let fields =
            self.fields.iter().map(|field| signal(flags::DECIMAL, field, self.field(field).1));
        let pin = self.pin.map(|pin| format!("{}\n{card}.matchwire_nic.{pin}\n", flags::BIT));
        pin.unwrap_or_default()
            + &signal(flags::BIT, "now", 1)
            + &signal(flags::ASCII, self.code.0, self.text_bits())
            + &String::from_iter(fields)
    }
}

/// To follow the card's own text.
pub fn verilog(card: &Design) -> String {
    SENDING.iter().chain(&RECEIVING).map(|step| step.verilog(card)).collect()
}

/// The signals of a save file for GTKWave: a message from the first card to the second, and then,
/// folded away, one in the other direction.
pub fn layout() -> String {
    let direction = |from: &str, to: &str, [start, end]: [&str; 2]| {
        let steps =
            SENDING.iter().map(|step| (from, step)).chain(RECEIVING.iter().map(|step| (to, step)));
        let group = |(card, step): (&str, &Step)| {
            let title = format!("-{card} {}", step.name);
            format!("{start}\n{title}\n{}{end}\n{title}\n", step.layout(card))
        };
        String::from_iter(steps.map(group))
    };
    direction("card0", "card1", [flags::OPEN_GROUP, flags::END_OF_OPEN])
        + &direction("card1", "card0", [flags::CLOSED_GROUP, flags::END_OF_CLOSED])
}
