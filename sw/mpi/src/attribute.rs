//! Values that the program caches on objects, and the functions that copy and delete them.

use crate::error::{Error, Result};
use crate::face::Face;
use crate::library::Library;
use crate::object::{Family, Object};
use std::cell::Cell;
use std::ffi::c_int;
use std::rc::Rc;

/// `MPI_Comm_copy_attr_function` and its like. Pointers are only handed on, and so are numbers.
pub type CopyFunction =
    unsafe extern "C-unwind" fn(usize, c_int, usize, usize, *mut usize, *mut c_int) -> c_int;
pub type DeleteFunction = unsafe extern "C-unwind" fn(usize, c_int, usize, usize) -> c_int;

/// How the libraries for Fortran and C++ call the functions of their languages.
pub type CopyProxy = unsafe extern "C-unwind" fn(
    CopyFunction,
    usize,
    c_int,
    usize,
    Form,
    usize,
    *mut usize,
    *mut c_int,
) -> c_int;
pub type DeleteProxy =
    unsafe extern "C-unwind" fn(DeleteFunction, usize, c_int, Form, usize, usize) -> c_int;

/// Whether a value is C's pointer or one of Fortran's integers, by MPICH's numbers.
pub type Form = c_int;
pub const POINTER: Form = 0;

pub struct Keyval {
    pub handle: c_int,
    pub family: Family,
    pub copy: Option<CopyFunction>,
    pub delete: Option<DeleteFunction>,
    pub extra_state: usize,
    pub proxies: Cell<Option<(CopyProxy, DeleteProxy)>>,
    pub face: &'static Face,
}

#[derive(Clone)]
pub struct Attribute {
    key: Rc<Keyval>,
    /// Has an address of its own, since C is given that of an integer from Fortran.
    value: Rc<usize>,
    form: Form,
}

impl Attribute {
    /// As the key's functions are to be given it.
    fn their_handle(&self, object: c_int) -> usize {
        self.key.face.argument(self.key.family.kind(), object)
    }

    fn copy(&self, object: c_int) -> Result<Option<Self>> {
        let Keyval { handle: key, copy: Some(copy), extra_state: state, .. } = *self.key else {
            return Ok(None);
        };
        let (object, old, mut new, mut flag) = (self.their_handle(object), *self.value, 0, 0);
        // SAFETY: the program gave the functions for this, and each takes these arguments.
        let code = unsafe {
            match self.key.proxies.get() {
                Some((proxy, _)) => {
                    proxy(copy, object, key, state, self.form, old, &mut new, &mut flag)
                }
                None => copy(object, key, state, old, &mut new, &mut flag),
            }
        };
        Error::check(self.key.face.error_code(code), "the function that copies an attribute")?;
        Ok((flag != 0).then(|| Self { value: Rc::new(new), ..self.clone() }))
    }

    fn delete(&self, object: c_int) -> Result {
        let Keyval { handle: key, delete: Some(delete), extra_state: state, .. } = *self.key else {
            return Ok(());
        };
        let object = self.their_handle(object);
        // SAFETY: the program gave the functions for this, and each takes these arguments.
        let code = unsafe {
            match self.key.proxies.get() {
                Some((_, proxy)) => proxy(delete, object, key, self.form, *self.value, state),
                None => delete(object, key, *self.value, state),
            }
        };
        Error::check(self.key.face.error_code(code), "the function that deletes an attribute")
    }
}

impl Object {
    /// The value as a language that wants this form sees it.
    pub fn attribute_value(&self, key: &Keyval, form: Form) -> Option<usize> {
        let attribute = self.attribute(key)?;
        let by_address = form == POINTER && attribute.form != POINTER;
        Some(if by_address {
            Rc::as_ptr(&attribute.value).expose_provenance()
        } else {
            *attribute.value
        })
    }

    fn attribute(&self, key: &Keyval) -> Option<Attribute> {
        let attributes = self.attributes.borrow();
        attributes.iter().find(|attribute| attribute.key.handle == key.handle).cloned()
    }
}

impl Library {
    pub fn set_attribute(
        &mut self,
        object: &Object,
        key: Rc<Keyval>,
        value: usize,
        form: Form,
    ) -> Result {
        self.delete_attribute(object, &key)?;
        object.attributes.borrow_mut().push(Attribute { key, value: Rc::new(value), form });
        Ok(())
    }

    /// An attribute whose function fails stays.
    pub fn delete_attribute(&mut self, object: &Object, key: &Keyval) -> Result {
        let Some(attribute) = object.attribute(key) else { return Ok(()) };
        self.call_back(|| attribute.delete(object.handle))?;
        object.attributes.borrow_mut().retain(|other| other.key.handle != key.handle);
        Ok(())
    }

    /// The newest first, as the standard asks of `MPI_COMM_SELF`.
    pub fn delete_attributes(&mut self, object: &Object) -> Result {
        let newest = || object.attributes.borrow().last().map(|attribute| attribute.key.clone());
        std::iter::from_fn(newest).try_for_each(|key| self.delete_attribute(object, &key))
    }

    pub fn copy_attributes(&mut self, from: &Object, to: &Object) -> Result {
        let attributes = from.attributes.borrow().clone();
        for attribute in attributes {
            let copy = self.call_back(|| attribute.copy(from.handle))?;
            to.attributes.borrow_mut().extend(copy);
        }
        Ok(())
    }
}
