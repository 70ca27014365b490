//! The kinds of value that differ between ABIs, and which parameters take them.

use crate::header::{Function, Parameter};

macro_rules! kinds {
    ($($(#[$note:meta])* $kind:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            $($(#[$note])* $kind,)*
        }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $(stringify!($kind) => Some(Self::$kind),)*
                    _ => None,
                }
            }
        }
    };
}

kinds! {
    // Handles
    Comm Datatype Errhandler File Group Info Message Op Request Session Win
    // Values of an `int`
    Rank Tag Error Keyval ThreadLevel Order Distribution BlockSize Combiner TypeClass Comparison
    Topology SplitType LockType Flavor MemoryModel Whence Verbosity Binding Scope VariableClass
    // Sets of bits
    Assertion AccessMode
    // Values of 64 bits
    Displacement Buffer Status Weights VariableHandle CopyFunction
    /// Lengths of texts. No parameter takes these, and they are looked up by name.
    Limit
}

impl Kind {
    pub fn is_handle(self) -> bool {
        self as u8 <= Self::Win as u8
    }

    pub fn is_bit_set(self) -> bool {
        matches!(self, Self::Assertion | Self::AccessMode)
    }

    pub fn is_wide(self) -> bool {
        self as u8 >= Self::Displacement as u8
    }

    /// From a type such as `MPI_Comm`.
    pub fn of_handle(c_type: &str) -> Option<Self> {
        Self::named(c_type.strip_prefix("MPI_")?).filter(|kind| kind.is_handle())
    }
}

impl Function {
    pub fn result_kind(&self) -> Option<Kind> {
        if self.result == "int" { Some(Kind::Error) } else { Kind::of_handle(self.result) }
    }

    /// The kind of a parameter's own value, and that of what it points to.
    pub fn kinds_of(&self, parameter: &Parameter) -> [Option<Kind>; 2] {
        let Parameter { name, c_type, .. } = *parameter;
        let own = match (c_type, name) {
            ("MPI_Status" | "MPI_F08_status", _) | (_, "f_status") => {
                return [Some(Kind::Status); 2];
            }
            ("void", "buffer_addr") => return [None, Some(Kind::Buffer)],
            ("void", "buffer") => Kind::Buffer,
            ("void", _) if name.ends_with("buf") || name.ends_with("_addr") => Kind::Buffer,
            ("int", _) if name.ends_with("weights") => Kind::Weights,
            ("MPI_Offset", "disp") if !parameter.is_pointer() => Kind::Displacement,
            ("MPI_T_pvar_handle", _) if !parameter.is_pointer() => Kind::VariableHandle,
            _ if c_type.contains("copy_attr") || c_type == "MPI_Copy_function" => {
                Kind::CopyFunction
            }
            _ => {
                let kind =
                    if c_type == "int" { self.integer(name) } else { Kind::of_handle(c_type) };
                return if parameter.is_pointer() { [None, kind] } else { [kind, None] };
            }
        };
        [Some(own), None]
    }

    /// The standard names its integers by what they mean.
    fn integer(&self, name: &str) -> Option<Kind> {
        Some(match name {
            "source" | "dest" | "root" | "rank" | "target_rank" | "rank_source" | "rank_dest"
            | "ranks1" | "ranks2" | "sources" | "destinations" => Kind::Rank,
            "tag" | "sendtag" | "recvtag" => Kind::Tag,
            // That one is an exit status.
            "errorcode" if self.name == "MPI_Abort" => return None,
            "errorcode" | "errorclass" | "error" => Kind::Error,
            "required" | "provided" => Kind::ThreadLevel,
            "order" => Kind::Order,
            "array_of_distribs" => Kind::Distribution,
            "array_of_dargs" => Kind::BlockSize,
            "combiner" => Kind::Combiner,
            "typeclass" => Kind::TypeClass,
            "result" => Kind::Comparison,
            "status" => Kind::Topology,
            "split_type" => Kind::SplitType,
            "lock_type" => Kind::LockType,
            "whence" => Kind::Whence,
            "verbosity" => Kind::Verbosity,
            "bind" => Kind::Binding,
            "scope" => Kind::Scope,
            "var_class" => Kind::VariableClass,
            "assert" => Kind::Assertion,
            "amode" => Kind::AccessMode,
            _ if name.ends_with("keyval") => Kind::Keyval,
            _ => return None,
        })
    }
}
