//! Constants that a block can derive `Default` over.

use rust_hdl_core::prelude::*;
use std::marker::PhantomData;

/// Names a number that is known when the design is generated.
pub trait Number {
    const VALUE: usize;
}

/// A number that `update` can use, in `N` bits; a Rust `const` does not survive translation.
pub struct Fixed<V: Number, const N: usize>(Constant<Bits<N>>, PhantomData<V>);

impl<V: Number, const N: usize> Fixed<V, N> {
    pub fn val(&self) -> Bits<N> {
        self.0.val()
    }
}

impl<V: Number, const N: usize> Default for Fixed<V, N> {
    fn default() -> Self {
        Self(Constant::new(V::VALUE.to_bits()), PhantomData)
    }
}

impl<V: Number, const N: usize> Logic for Fixed<V, N> {
    fn update(&mut self) {}
}

impl<V: Number, const N: usize> Block for Fixed<V, N> {
    fn connect_all(&mut self) {}
    fn update_all(&mut self) {}
    fn has_changed(&self) -> bool {
        false
    }
    fn accept(&self, name: &str, probe: &mut dyn Probe) {
        self.0.accept(name, probe);
    }
}

/// Declares [`Number`]s, each of which may depend on one width.
macro_rules! numbers {
    ($($(#[$doc:meta])* $visibility:vis $name:ident $(<$width:ident>)? = $value:expr;)+) => {$(
        $(#[$doc])*
        $visibility struct $name $(<const $width: usize>)?;

        impl $(<const $width: usize>)? $crate::cells::Number for $name $(<$width>)? {
            const VALUE: usize = $value;
        }
    )+};
}
pub(crate) use numbers;

numbers! {
    pub Just<N> = N;
    /// The size of a beat of `W` bits.
    pub BeatBytes<W> = W / 8;
    pub BeatWords<W> = W / 64;
    /// Where its last 64-bit word starts.
    pub TopWord<W> = W - 64;
    /// The address bits that pick a byte within it.
    pub ByteMask<W> = W / 8 - 1;
    /// How many they are.
    pub ByteBits<W> = clog2(W / 8);
}
