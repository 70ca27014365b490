use crate::LinkPins;
use crate::designs::tops;
use matchwire_spec::Preset;
use matchwire_verilated::{Design, Model, Pin};

crate::pins!(Manage { valid, register, value });

/// The Verilated switch. Every output comes from a register, so a cycle needs only `Model::tick`.
pub struct Switch {
    pub model: Model,
    pub ports: Vec<LinkPins>,
    manage: Manage,
    idle: Pin,
}

impl Switch {
    /// Just out of reset.
    pub fn new(preset: Preset) -> Self {
        Self::named(tops(preset, false)[1], preset, "switch")
    }

    /// `name` is its scope in a waveform.
    pub fn named(design: &'static Design, preset: Preset, name: &str) -> Self {
        let model = Model::new(design, name);
        let pins = |n| {
            let extension = [&*format!("s_extension_{n}"), &format!("m_extension_{n}")];
            LinkPins::find(&model, &format!("s_axis_{n}"), &format!("m_axis_{n}"))
                .extended(&model, extension)
        };
        let ports = (0..preset.radix()).map(pins).collect();
        Self { ports, manage: Manage::find(&model, "manage"), idle: model.pin("idle"), model }
    }

    /// Takes a cycle to store to a register, through the `manage` pins.
    pub fn store(&mut self, register: u16, value: u32) {
        self.model.set_bit(self.manage.valid, true);
        self.model.set(self.manage.register, register);
        self.model.set(self.manage.value, value);
        self.model.tick();
        self.model.set_bit(self.manage.valid, false);
    }

    /// Whether a cycle with no transfer coming in would change nothing.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.model.bit(self.idle)
    }
}
