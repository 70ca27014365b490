use rust_hdl_core::prelude::*;
use std::ops::{Deref, DerefMut};

/// An array of blocks or ports that has a `Default` whatever `N` is, as Rust's arrays do not.
pub struct Several<T, const N: usize>([T; N]);

impl<T: Default, const N: usize> Default for Several<T, N> {
    fn default() -> Self {
        Self(std::array::from_fn(|_| T::default()))
    }
}

impl<T, const N: usize> Deref for Several<T, N> {
    type Target = [T; N];
    fn deref(&self) -> &[T; N] {
        &self.0
    }
}

impl<T, const N: usize> DerefMut for Several<T, N> {
    fn deref_mut(&mut self) -> &mut [T; N] {
        &mut self.0
    }
}

impl<T: Block, const N: usize> Logic for Several<T, N> {
    fn update(&mut self) {}
}

impl<T: Block, const N: usize> Block for Several<T, N> {
    fn connect_all(&mut self) {
        self.0.connect_all();
    }
    fn update_all(&mut self) {
        self.0.update_all();
    }
    fn has_changed(&self) -> bool {
        self.0.has_changed()
    }
    fn accept(&self, name: &str, probe: &mut dyn Probe) {
        self.0.accept(name, probe);
    }
}
