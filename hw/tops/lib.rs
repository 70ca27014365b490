//! The card, the switch and the board design at the sizes of each preset. `build.rs` writes a
//! module with the sizes of each, such as [`preset_ecp5`], and `sized!` fills it with types.

use matchwire_export::Design;
use matchwire_hw::board::Board;
use matchwire_spec::{Description, Engine, Preset};

/// A preset, and the Verilog of its `matchwire_nic` and `matchwire_switch`.
#[derive(Clone, Copy)]
pub struct Tops {
    pub preset: Preset,
    pub nic: fn() -> Design,
    pub switch: fn() -> Design,
}

/// The large modules of which a switch has many, and which a simulator should compile only once.
pub const REPEATED_IN_SWITCH: [&str; 6] = [
    "matchwire_switch_alu",
    "matchwire_switch_port",
    "matchwire_switch_intake",
    "matchwire_switch_ingress",
    "matchwire_switch_crossbar",
    "matchwire_switch_egress",
];

macro_rules! sized {
    () => {
        use matchwire_hw as hw;
        use matchwire_spec::{Engine, Preset};

        pub type Nic = hw::nic::Nic<
            DATA_BITS,
            DATA_BYTES,
            DATA_WORDS,
            RING_ROW_BITS,
            READ_TAG_BITS,
            CONTEXT_BITS,
            REPLY_ROW_BITS,
            REPLY_TAG_BITS,
            REPLY_BEAT_BITS,
            REPLY_FLAGS,
        >;
        pub type Switch<const BUILT: usize = PORTS, const ONE_MORE: usize = CROSSBAR_PORTS> =
            hw::switch::Switch<
                DATA_BITS,
                BUILT,
                ONE_MORE,
                TREES,
                TREE_CREDITS,
                TREE_ROW_BITS,
                CROSSBARS,
                BUFFERS,
                LABEL_BITS,
            >;
        pub type HostPort =
            hw::host_port::HostPort<DATA_BITS, DATA_BYTES, DATA_WORDS, RING_ROW_BITS, CONTEXT_BITS>;
        pub type Matcher = hw::matching::Matcher<SLOT_BITS, ENTRY_BITS, POINTER_BITS, CONTEXT_BITS>;
        pub type Reader = hw::dma::Reader<DATA_BITS, REPLY_TAG_BITS, REPLY_BEAT_BITS, REPLY_FLAGS>;
        pub type Writer = hw::dma::Writer<DATA_BITS, DATA_BYTES>;

        type Messages = hw::messages::Messages<
            DATA_BITS,
            DATA_BYTES,
            READ_TAG_BITS,
            NODE_BITS,
            SLOT_BITS,
            ENTRY_BITS,
            POINTER_BITS,
            CONTEXT_BITS,
            PACES,
        >;
        type Collectives = hw::offload::Collectives<
            DATA_BITS,
            DATA_BYTES,
            TREES,
            TREE_CREDITS,
            TREE_CREDIT_BITS,
            COUNTERS,
        >;
        type Endpoints = hw::endpoints::Endpoints<
            DATA_BITS,
            DATA_BYTES,
            DATA_WORDS,
            READ_TAG_BITS,
            ENDPOINT_SLOTS,
            ENDPOINT_LINES,
            CONTEXT_BITS,
            ENDPOINT_BITS,
            ENDPOINT_RING_BITS,
            ENDPOINT_SLOT_BITS,
            ENDPOINT_REGISTER_BITS,
            CONNECTION_BITS,
            REPLY_TAG_BITS,
        >;
        type Accumulators = hw::accumulators::Accumulators<
            DATA_BITS,
            DATA_BYTES,
            READ_TAG_BITS,
            VECTOR_ROW_BITS,
            SLOT_ROW_BITS,
        >;
        type Handlers = hw::handlers::Handlers<
            DATA_BITS,
            DATA_BYTES,
            HANDLER_TAG_BITS,
            CORES,
            LANES,
            LOCAL_ROW_BITS,
            CODE_ROW_BITS,
            STATE_ROW_BITS,
            CONTEXT_BITS,
            ATTACHMENT_BITS,
        >;
        type Ping = hw::engines::Ping<DATA_BITS, DATA_BYTES>;

        pub fn preset() -> Preset {
            matchwire_presets::parse(FILE.as_bytes()).expect("the build has checked it")
        }

        #[inline]
        pub fn nic() -> Nic {
            nic_of(preset())
        }

        /// The card of a preset that differs from this one in its engines alone.
        #[inline]
        pub fn nic_of(preset: Preset) -> Nic {
            use hw::engines::Slot;
            Nic::new(preset, |engine| match engine {
                Engine::Messages => Slot::with::<Messages>(),
                Engine::Collectives => Slot::with::<Collectives>(),
                Engine::Endpoints => Slot::with::<Endpoints>(),
                Engine::Ping => Slot::with::<Ping>(),
                Engine::Accumulators => Slot::holding(Accumulators::new(preset)),
                Engine::Handlers => Slot::with::<Handlers>(),
            })
        }

        #[inline]
        pub fn tops() -> $crate::Tops {
            $crate::Tops {
                preset: preset(),
                nic: || hw::verilog("matchwire_nic", nic),
                switch: || hw::verilog("matchwire_switch", || <Switch>::new(preset())),
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/presets.rs"));

/// The Verilog of `matchwire_board`.
pub fn board_verilog() -> Design {
    board_of([preset_board::preset(); 2])
}

/// The same with one core for handlers on node 0. Collectives make room for it.
pub fn handler_board_verilog() -> Design {
    let card = |engines: &[Engine], handler_cores| {
        let board = preset_board::preset().description().clone();
        Preset::new(Description { engines: engines.into(), handler_cores, ..board })
            .expect("one core needs no other size to change")
    };
    board_of([card(&[Engine::Messages, Engine::Handlers], 1), card(&[Engine::Messages], 0)])
}

fn board_of(cards: [Preset; 2]) -> Design {
    use preset_board::{TREE_CREDITS, TREE_ROW_BITS, TREES, nic_of};
    let board = || Board::<TREES, TREE_CREDITS, TREE_ROW_BITS>::new(cards, nic_of);
    matchwire_hw::verilog("matchwire_board", board)
}
