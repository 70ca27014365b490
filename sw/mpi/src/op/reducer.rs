//! An operation together with the datatype that it is applied to.

use super::{Op, UserOp};
use crate::buffer::Buffer;
use crate::datatype::{Basic, Datatype, Type};
use crate::elements::{Elements, Usage};
use crate::library::Library;
use matchwire_spec::{Capabilities, Element, Operation};
use std::rc::Rc;

#[derive(Clone)]
pub enum AnyOp {
    Predefined(Op),
    User(Rc<UserOp>),
}

impl AnyOp {
    pub fn commutes(&self) -> bool {
        !matches!(self, Self::User(op) if !op.commutes)
    }
}

/// Its vectors lie as in memory if the datatype is predefined, and otherwise as in a message.
#[derive(Clone)]
pub struct Reducer {
    pub op: AnyOp,
    pub datatype: Type,
}

impl Reducer {
    pub fn commutes(&self) -> bool {
        self.op.commutes()
    }

    pub fn is_predefined(&self) -> bool {
        matches!(self.op, AnyOp::Predefined(_))
    }

    pub fn in_alu(&self, vector: Buffer, card: Capabilities) -> Option<(Operation, Element)> {
        let AnyOp::Predefined(op) = self.op else { return None };
        op.in_alu(&self.datatype.predefined()?, vector.count(), card.small_elements)
    }

    fn element(&self) -> Option<Basic> {
        self.datatype.predefined().or(self.datatype.basic.map(Basic::packed))
    }

    /// `right` becomes the operation of `left` and `right`.
    pub fn combine(&self, mpi: &mut Library, left: Buffer, mut right: Buffer) {
        match (&self.op, self.element()) {
            (AnyOp::Predefined(op), Some(element)) => {
                op.combine(&element, right.memory_mut(), left.memory());
                mpi.platform.combined(right.bytes());
            }
            (AnyOp::Predefined(_), None) => {}
            (AnyOp::User(op), _) if self.datatype.predefined().is_some() => {
                // SAFETY: a predefined type's elements are the buffer's, which outlives the call.
                let vectors = [left, right].map(|v| unsafe { self.elements_at(v.address(), v) });
                mpi.apply(op, &vectors[0], &vectors[1]);
            }
            (AnyOp::User(op), _) => {
                // SAFETY: both memories are kept to the end of this arm.
                let [(_left_memory, first), (_right_memory, second)] =
                    [left, right].map(|vector| unsafe { self.spread_out(vector) });
                mpi.apply(op, &first, &second);
                right.fill(&second.pack());
            }
        }
    }

    /// A packed vector as the program's function expects it, and the memory that holds that.
    ///
    /// # Safety
    /// The elements must not be used once the memory is gone.
    unsafe fn spread_out(&self, vector: Buffer) -> (Vec<u128>, Elements) {
        const ALIGNMENT: isize = size_of::<u128>() as isize;
        const WIDEST_MARGIN: isize = 1 << 16;
        // The function may assign whole structs, with the members that the datatype leaves out.
        let Datatype { bounds, true_bounds, .. } = &*self.datatype;
        let margin = |low: isize, high: isize| high.saturating_sub(low).clamp(0, WIDEST_MARGIN);
        let mut reach = self.datatype.reach(vector.count());
        reach.start -= margin(bounds.start, true_bounds.start);
        reach.end += margin(true_bounds.end, bounds.end);
        let start = reach.start.div_euclid(ALIGNMENT) * ALIGNMENT;
        let mut memory = vec![0; (reach.end - start).unsigned_abs().div_ceil(size_of::<u128>())];
        let address = memory.as_mut_ptr().expose_provenance().wrapping_sub_signed(start);
        // SAFETY: the memory covers their reach, and the caller keeps it while it uses them.
        let elements = unsafe { self.elements_at(address, vector) };
        elements.unpack(vector.memory());
        (memory, elements)
    }

    /// # Safety
    /// As for [`Elements::from_raw`], of as many elements as `shape` has.
    unsafe fn elements_at(&self, address: usize, shape: Buffer) -> Elements {
        // SAFETY: the caller has vouched for it.
        unsafe { Elements::from_raw(address, shape.count(), self.datatype.clone()) }
    }
}

impl Library {
    /// `MPI_Reduce_local`.
    pub fn reduce_locally(&mut self, reducer: &Reducer, left: &Elements, right: &Elements) {
        if let AnyOp::User(op) = &reducer.op {
            return self.apply(op, left, right);
        }
        let (left, right) = (left.vector(Usage::Read), right.vector(Usage::Both));
        reducer.combine(self, left.buffer(), right.buffer());
        right.deliver(usize::MAX);
    }

    fn apply(&mut self, op: &UserOp, left: &Elements, right: &Elements) {
        let (count, datatype) = (right.count().min(left.count()), right.datatype().object.handle);
        let (bytes, left, right) = (right.bytes(), left.address(), right.address());
        // SAFETY: that is what `Elements` stands for.
        let call = || unsafe { op.call(left, right, count, datatype) };
        self.timed(bytes, |mpi| mpi.call_operation(call));
    }
}
