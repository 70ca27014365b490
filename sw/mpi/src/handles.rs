//! The integers by which a program names objects of one kind.

use std::collections::VecDeque;
use std::ffi::c_int;
use std::rc::{Rc, Weak};

/// An object keeps its handle while anything uses it, since the program may be given it again.
pub struct Handles<T> {
    first: c_int,
    places: Vec<Place<T>>,
    /// Places that the program has let go of.
    released: VecDeque<usize>,
}

struct Place<T> {
    object: Weak<T>,
    /// One for each time that the program is to free it.
    held: Vec<Rc<T>>,
}

impl<T> Handles<T> {
    pub const fn starting_at(first: u32) -> Self {
        Self { first: first as c_int, places: Vec::new(), released: VecDeque::new() }
    }

    /// `make` is told the new handle.
    pub fn insert(&mut self, make: impl FnOnce(c_int) -> T) -> c_int {
        let index = self.vacant_place().unwrap_or(self.places.len());
        let handle = self.first + index as c_int;
        let object = Rc::new(make(handle));
        let place = Place { object: Rc::downgrade(&object), held: vec![object] };
        match self.places.get_mut(index) {
            Some(old) => *old = place,
            None => self.places.push(place),
        }
        handle
    }

    pub fn get(&self, handle: c_int) -> Option<Rc<T>> {
        self.places.get(self.index(handle))?.object.upgrade()
    }

    /// The program has been given this handle once more. One from elsewhere needs no count.
    pub fn share(&mut self, handle: c_int) -> c_int {
        let index = self.index(handle);
        if let Some(place) = self.places.get_mut(index) {
            place.held.extend(place.object.upgrade());
        }
        handle
    }

    /// How many times the program has yet to free it.
    pub fn holds(&self, handle: c_int) -> usize {
        self.places.get(self.index(handle)).map_or(0, |place| place.held.len())
    }

    pub fn release(&mut self, handle: c_int) {
        let index = self.index(handle);
        if self.places.get_mut(index).is_some_and(|p| p.held.pop().is_some() && p.held.is_empty()) {
            self.released.push_back(index);
        }
    }

    /// The latest first, as in MPICH. Some programs go on using a copy of a handle after they have
    /// freed it and made another such object.
    fn vacant_place(&mut self) -> Option<usize> {
        let is_vacant = |index: &mut usize| self.places[*index].object.strong_count() == 0;
        let index = self.released.pop_back_if(is_vacant).or_else(|| self.released.pop_front())?;
        let Place { object, held } = &self.places[index];
        if object.strong_count() > 0 && held.is_empty() {
            self.released.push_back(index);
        }
        (object.strong_count() == 0).then_some(index)
    }

    fn index(&self, handle: c_int) -> usize {
        handle.wrapping_sub(self.first) as u32 as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handle_is_given_out_again_only_once_its_object_is_gone() {
        let mut handles = Handles::starting_at(100);
        let first = handles.insert(|handle| handle);
        let user = handles.get(first);
        handles.release(first);
        assert_eq!((handles.insert(|handle| handle), handles.holds(first)), (101, 0));
        assert_eq!(handles.get(first), user);
        drop(user);
        assert_eq!((handles.get(first), handles.insert(|handle| handle)), (None, 100));
    }
}
