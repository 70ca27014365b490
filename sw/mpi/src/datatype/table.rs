//! This rank's datatypes, by handle.

use super::{Basic, Contents, Datatype, PREDEFINED, Type};
use crate::handles::Handles;
use crate::object::{Family, Object};
use std::ffi::c_int;
use std::rc::Rc;

const BOUND_MARKERS: [(&str, c_int, bool); 2] =
    [("MPI_LB", 0x4c00_0010, false), ("MPI_UB", 0x4c00_0011, true)];

pub struct Types {
    named: Vec<Type>,
    /// Those that `MPI_Type_create_f90_real` and its like have given.
    by_precision: Vec<Type>,
    pub derived: Handles<Datatype>,
}

impl Types {
    pub fn new() -> Self {
        let basics = PREDEFINED.iter().map(|b| (b.name, b.handle, Datatype::of_basic(*b)));
        let markers =
            BOUND_MARKERS.map(|(name, handle, end)| (name, handle, Datatype::marker(end)));
        let named = basics.chain(markers).map(|(name, handle, shape)| {
            let object = Object::new(Family::Type, handle, name);
            Rc::new(Datatype { object, is_predefined: true, committed: true.into(), ..shape })
        });
        let derived = Handles::starting_at(0xcc00_0000);
        Self { named: named.collect(), by_precision: Vec::new(), derived }
    }

    pub fn get(&self, handle: c_int) -> Option<Type> {
        // The static tables are searched, since all ranks share their cache lines.
        let handles = PREDEFINED.iter().map(|basic| basic.handle);
        let mut handles = handles.chain(BOUND_MARKERS.map(|(_, handle, _)| handle));
        let named = || Some(self.named[handles.position(|known| known == handle)?].clone());
        self.derived.get(handle).or_else(named)
    }

    pub fn byte(&self) -> Type {
        self.get(super::handle::BYTE).expect("it is predefined")
    }

    pub fn insert(&mut self, shape: Datatype, recipe: Contents) -> c_int {
        self.derived.insert(|handle| Datatype {
            object: Object::new(Family::Type, handle, ""),
            recipe: Some(recipe),
            ..shape
        })
    }

    /// A predefined type without a name. The same arguments always give the same one.
    pub fn of_precision(&mut self, basic: Basic, recipe: Contents) -> c_int {
        let is_same =
            |old: &Contents| (old.combiner, &old.integers) == (recipe.combiner, &recipe.integers);
        if let Some(old) =
            self.by_precision.iter().find(|old| old.recipe.as_ref().is_some_and(is_same))
        {
            return old.object.handle;
        }
        let shape = Datatype::of_basic(basic);
        let handle =
            self.insert(Datatype { is_predefined: true, committed: true.into(), ..shape }, recipe);
        self.by_precision.extend(self.get(handle));
        handle
    }
}
