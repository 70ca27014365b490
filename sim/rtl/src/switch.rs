use crate::LinkPins;
use crate::designs::{SWITCH_DATACENTER, SWITCH_ECP5};
use matchwire_spec::{Preset, SWITCH_PORTS};
use matchwire_verilated::{Model, Pin};

/// The Verilated switch. Every output comes from a register, so a cycle needs only `Model::tick`.
pub struct Switch {
    pub model: Model,
    pub ports: [LinkPins; SWITCH_PORTS],
    idle: Pin,
}

impl Switch {
    /// Just out of reset, and called `switch` in a waveform.
    pub fn new(preset: Preset) -> Self {
        let design = match preset {
            Preset::Datacenter => &SWITCH_DATACENTER,
            Preset::Ecp5 => &SWITCH_ECP5,
        };
        let model = Model::new(design, "switch");
        let ports = std::array::from_fn(|n| {
            LinkPins::find(&model, &format!("s_axis_{n}"), &format!("m_axis_{n}"))
        });
        Self { ports, idle: model.pin("idle"), model }
    }

    /// Whether a cycle with no beat or credit coming in would change nothing.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.model.is_high(self.idle)
    }
}
