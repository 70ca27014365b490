//! The bytes of a bundle, by the names of its fields.

/// A bundle's `FIELDS`: the name and width of each, lowest first.
#[derive(Clone, Copy)]
pub struct Fields(pub &'static [(&'static str, usize)]);

impl Fields {
    /// Fields that are not named are zero. None may be wider than 64 bits.
    pub fn pack(self, values: &[(&str, u64)]) -> Vec<u8> {
        let mut bytes = self.zeroed();
        for (name, value) in values {
            self.put(&mut bytes, name, &value.to_le_bytes());
        }
        bytes
    }

    /// Fills a field that is still zero, with as much of `value` as fits.
    pub fn put(self, bytes: &mut [u8], name: &str, value: &[u8]) {
        for (from, to) in (0..8 * value.len()).zip(self.place(name)) {
            bytes[to / 8] |= (value[from / 8] >> (from % 8) & 1) << (to % 8);
        }
    }

    /// A field of at most 64 bits.
    pub fn get(self, bytes: &[u8], name: &str) -> u64 {
        self.place(name)
            .rev()
            .fold(0, |value, bit| value << 1 | u64::from(bytes[bit / 8] >> (bit % 8) & 1))
    }

    /// A field of any width, lowest byte first.
    pub fn bytes(self, bytes: &[u8], name: &str) -> Vec<u8> {
        let mut value = vec![0; self.place(name).len().div_ceil(8)];
        for (to, from) in self.place(name).enumerate() {
            value[to / 8] |= (bytes[from / 8] >> (from % 8) & 1) << (to % 8);
        }
        value
    }

    fn zeroed(self) -> Vec<u8> {
        vec![0; self.0.iter().map(|field| field.1).sum::<usize>().div_ceil(8)]
    }

    fn place(self, name: &str) -> std::ops::Range<usize> {
        let index = self.0.iter().position(|field| field.0 == name).expect("a field's name");
        let start = self.0[..index].iter().map(|field| field.1).sum();
        start..start + self.0[index].1
    }
}
