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
    /// Elements have 8 bits, or 16 if they are floats.
    pub small: bool,
    /// Those floats are bfloat16.
    pub bfloat: bool,
    /// `SmallLane` works out the result, and `Lane` only carries it.
    pub in_small_lane: bool,
}

#[derive(LogicBlock, SmartDefault)]
pub struct Planner {
    pub left: Signal<In, Task>,
    pub right: Signal<In, Task>,
    /// The left task if it is valid, else the right.
    pub either: Signal<Out, Task>,
    pub plan: Signal<Out, Plan>,
    operation: Signal<Local, Operation>,
    element_code: Signal<Local, Bits<4>>,
    element: Signal<Local, Element>,
    is_small: Signal<Local, Bit>,
    is_float: Signal<Local, Bit>,
    has_index: Signal<Local, Bit>,
    is_picked: Signal<Local, Bit>,
    #[default(Constant::new(false))]
    pub has_small_elements: Constant<Bit>,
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
        // Without small elements nothing reads their bit, and so synthesis leaves it out.
        self.element_code.next = self.left.val().element.into();
        self.is_small.next = self.has_small_elements.val() && self.element_code.val().get_bit(3);
        self.element_code.next = self.element_code.val().replace_bit(3, self.is_small.val());
        self.element.next = self.element_code.val().into();
        self.is_float.next = (self.element.val() == Element::F16)
            || (self.element.val() == Element::BF16)
            || (self.element.val() == Element::F32)
            || (self.element.val() == Element::F64);
        self.has_index.next = (self.operation.val() == Operation::MinLoc)
            || (self.operation.val() == Operation::MaxLoc);
        self.is_picked.next = (self.operation.val() == Operation::Min)
            || (self.operation.val() == Operation::Max)
            || self.has_index.val();

        self.plan.next = self.nothing.val();
        self.plan.next.has_left = self.left.val().valid;
        self.plan.next.has_right = self.right.val().valid;
        if self.left.val().valid && self.right.val().valid {
            self.plan.next.operation = self.operation.val();
            self.plan.next.wide = (self.element.val() == Element::I64)
                || (self.element.val() == Element::U64)
                || (self.element.val() == Element::F64);
            self.plan.next.has_sign = (self.element.val() != Element::U8)
                && (self.element.val() != Element::U32)
                && (self.element.val() != Element::U64);
            self.plan.next.float = self.is_float.val();
            self.plan.next.highest = (self.operation.val() == Operation::Max)
                || (self.operation.val() == Operation::MaxLoc);
            self.plan.next.pairs = self.has_index.val() && !self.is_small.val();
            self.plan.next.picks = self.is_picked.val() && !self.is_small.val();
            self.plan.next.small = self.is_small.val();
            self.plan.next.bfloat = self.element.val() == Element::BF16;
            if self.is_small.val()
                && (self.is_picked.val()
                    || ((self.operation.val() == Operation::Sum) && !self.is_float.val()))
            {
                self.plan.next.in_small_lane = true;
                self.plan.next.has_right = false;
            }
        }
    }
}
