use crate::records::{Element, Operation};
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// What goes with each beat, into the ALU and out of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
pub struct Task {
    /// There is a beat.
    pub valid: bool,
    /// It ends its vector or packet, so the next beat starts an item.
    pub last: bool,
    pub operation: Operation,
    pub element: Element,
}

/// The two operands' tasks, decoded once for all lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
pub struct Plan {
    pub operation: Operation,
    pub has_left: bool,
    pub has_right: bool,
    /// Elements have 64 bits.
    pub wide: bool,
    /// The top bit is a sign, as it is in a float too.
    pub has_sign: bool,
    pub float: bool,
    /// The result is one operand or the other.
    pub picks: bool,
    /// It is the greater one.
    pub highest: bool,
    /// Each value has an index after it.
    pub pairs: bool,
}

#[derive(LogicBlock, SmartDefault)]
pub struct Planner {
    pub left: Signal<In, Task>,
    pub right: Signal<In, Task>,
    /// The left task if it is valid, else the right.
    pub either: Signal<Out, Task>,
    pub plan: Signal<Out, Plan>,
    operation: Signal<Local, Operation>,
    element: Signal<Local, Element>,
    #[default(Constant::new(Plan::default()))]
    nothing: Constant<Plan>,
}

impl Logic for Planner {
    #[hdl_gen]
    fn update(&mut self) {
        self.either.next = self.right.val();
        if self.left.val().valid {
            self.either.next = self.left.val();
        }
        self.operation.next = self.left.val().operation;
        self.element.next = self.left.val().element;

        self.plan.next = self.nothing.val();
        self.plan.next.has_left = self.left.val().valid;
        self.plan.next.has_right = self.right.val().valid;
        if self.left.val().valid && self.right.val().valid {
            self.plan.next.operation = self.operation.val();
            self.plan.next.wide = (self.element.val() == Element::I64)
                || (self.element.val() == Element::U64)
                || (self.element.val() == Element::F64);
            self.plan.next.has_sign =
                (self.element.val() != Element::U32) && (self.element.val() != Element::U64);
            self.plan.next.float =
                (self.element.val() == Element::F32) || (self.element.val() == Element::F64);
            self.plan.next.highest = (self.operation.val() == Operation::Max)
                || (self.operation.val() == Operation::MaxLoc);
            self.plan.next.pairs = (self.operation.val() == Operation::MinLoc)
                || (self.operation.val() == Operation::MaxLoc);
            self.plan.next.picks = (self.operation.val() == Operation::Min)
                || (self.operation.val() == Operation::Max)
                || (self.operation.val() == Operation::MinLoc)
                || (self.operation.val() == Operation::MaxLoc);
        }
    }
}
