//! Turns the syntax tree of an `update` into plain assignments and branches.

use super::syntax::{Statement, expression_text};
use evalexpr::{ContextWithMutableVariables, HashMapContext};
use rust_hdl_core::ast::{
    VerilogBlockOrConditional as Otherwise, VerilogExpression as Expression, VerilogLink,
    VerilogLinkDetails, VerilogStatement as Source,
};

pub fn unroll(block: &[Source]) -> Vec<Statement> {
    Loops::default().block(block)
}

/// The variables of the enclosing loops, outermost first.
#[derive(Default)]
struct Loops(Vec<(String, usize)>);

impl Loops {
    fn block(&mut self, block: &[Source]) -> Vec<Statement> {
        block.iter().flat_map(|statement| self.statement(statement)).collect()
    }

    fn statement(&mut self, statement: &Source) -> Vec<Statement> {
        match statement {
            Source::Assignment(target, value) => vec![self.assign(target, String::new(), value)],
            Source::SliceAssignment { base, width, offset, replacement } => {
                let part = format!("[({})+:({width})]", self.text(offset));
                vec![self.assign(base, part, replacement)]
            }
            Source::If(branch) => vec![Statement::If {
                test: self.text(&branch.test),
                then: self.block(&branch.then),
                otherwise: match &branch.otherwise {
                    Otherwise::Block(block) => self.block(block),
                    Otherwise::Conditional(next) => self.statement(next),
                    Otherwise::None => Vec::new(),
                },
            }],
            Source::Match(choice) => {
                let cases = choice.cases.iter();
                let mut arms: Vec<_> = cases
                    .map(|case| (self.name(&case.condition), self.block(&case.block)))
                    .collect();
                // Rust has checked that the arms cover every value, so an unnamed code may share one.
                arms.last_mut().expect("a match has an arm").0 = "default".to_owned();
                vec![Statement::Case { test: self.text(&choice.test), arms }]
            }
            Source::Loop(repeat) => {
                let mut statements = Vec::new();
                for value in repeat.from.as_usize()..repeat.to.as_usize() {
                    self.0.push((repeat.index.clone(), value));
                    statements.extend(self.block(&repeat.block));
                    self.0.pop();
                }
                statements
            }
            Source::Link(links) => links.iter().map(|link| self.link(link)).collect(),
            Source::Macro(block) => self.block(block),
            Source::Comment(_) => Vec::new(),
        }
    }

    fn assign(&self, target: &Expression, part: String, value: &Expression) -> Statement {
        Statement::Assign { target: self.text(target), part, value: self.text(value) }
    }

    fn link(&self, link: &VerilogLink) -> Statement {
        let ends = |link: &VerilogLinkDetails| {
            [&link.owner_name, &link.other_name].map(|end| {
                self.name(
                    format!("{end}${}", link.my_name.trim_start_matches('.')).trim_end_matches('$'),
                )
            })
        };
        let [value, target] = match link {
            VerilogLink::Forward(link) => ends(link),
            VerilogLink::Backward(link) => {
                let [owner, other] = ends(link);
                [other, owner]
            }
            VerilogLink::Bidirectional(_) => panic!("a signal must have one direction"),
        };
        Statement::Assign { target, part: String::new(), value }
    }

    fn text(&self, expression: &Expression) -> String {
        let mut expression = expression.clone();
        self.resolve(&mut expression);
        expression_text(expression)
    }

    fn resolve(&self, expression: &mut Expression) {
        use Expression::*;
        let operands = match expression {
            Signal(name) => return *name = self.name(name),
            Literal(_) => return,
            Cast(a, _) | Signed(a) | Unsigned(a) | Paren(a) | Unary(_, a) => vec![a],
            Binary(a, _, b) | Index(a, b) | Slice(a, _, b) => vec![a, b],
            IndexReplace(a, b, c) => vec![a, b, c],
        };
        operands.into_iter().for_each(|operand| self.resolve(operand));
    }

    /// Gives `lanes$3$sum` for `lanes[i+1]$sum$next`, and a number for a loop's variable.
    fn name(&self, name: &str) -> String {
        if let Some((_, value)) = self.0.iter().rfind(|(variable, _)| variable == name) {
            return value.to_string();
        }
        let name: String = name.split_whitespace().collect();
        let name = name.trim_start_matches('.').replace('.', "$").replace("::", "$");
        let mut parts = name.trim_end_matches("$next").split('[');
        let mut resolved = parts.next().unwrap_or_default().to_owned();
        for (index, rest) in parts.filter_map(|part| part.split_once(']')) {
            resolved += &format!("${}{rest}", self.evaluate(index));
        }
        resolved
    }

    fn evaluate(&self, index: &str) -> i64 {
        let mut context = HashMapContext::new();
        for (variable, value) in &self.0 {
            context.set_value(variable.clone(), (*value as i64).into()).expect("all are integers");
        }
        evalexpr::eval_int_with_context(index, &context)
            .unwrap_or_else(|_| panic!("[{index}] may hold only numbers and loop variables"))
    }
}
