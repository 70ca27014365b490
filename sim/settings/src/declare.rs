//! Macros by which a setting or a choice is declared once.

/// A struct of settings, with their defaults and the table that reads and prints them.
///
/// Each is `"key" => field: Type = default, in domain, "unit";`, and its doc comment is what
/// `matchwire config` says of it. Defaults and domains may use the preset.
macro_rules! section {
    ($(#[$about:meta])* pub struct $name:ident($preset:ident) {$(
        $(#[doc = $meaning:literal])+
        $key:literal => $field:ident: $type:ty = $default:expr, in $domain:expr $(, $unit:literal)?;
    )+}) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[repr(C)]
        pub struct $name {$(
            $(#[doc = $meaning])+
            pub $field: $type,
        )+}

        impl $name {
            pub(crate) fn defaults($preset: matchwire_spec::Preset) -> Self {
                Self { $($field: $default,)+ }
            }

            #[cfg(feature = "text")]
            pub(crate) fn fields(&mut self, $preset: matchwire_spec::Preset) -> Vec<Field<'_>> {
                vec![$(Field {
                    key: $key,
                    meaning: concat!($($meaning),+).trim(),
                    unit: None$(.or(Some($unit)))?,
                    slot: Box::new((&mut self.$field, $domain)),
                },)+]
            }
        }
    };
}

/// An enum whose values have names that the user writes.
macro_rules! choice {
    ($(#[$about:meta])* pub enum $name:ident {
        $($(#[$meaning:meta])* $variant:ident = $word:literal,)+
    }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[cfg_attr(feature = "text", derive(serde::Serialize, serde::Deserialize))]
        #[repr(u8)]
        pub enum $name {$(
            $(#[$meaning])*
            #[cfg_attr(feature = "text", serde(rename = $word))]
            $variant,
        )+}

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                out.pad(match self { $(Self::$variant => $word,)+ })
            }
        }
    };
}
