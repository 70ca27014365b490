//! Turns Rust-HDL's syntax tree of an `update` into plain assignments and branches.

use crate::expression::{Expression, Number, Operator, Part, Start};
use crate::scope::Scope;
use crate::source::Line;
use crate::statement::Statement;
use crate::{Refusal, widths};
use evalexpr::{ContextWithMutableVariables, HashMapContext};
use rust_hdl_core::ast::{
    VerilogBlockOrConditional as Otherwise, VerilogConditional, VerilogExpression as Source,
    VerilogLink, VerilogMatch, VerilogOp, VerilogOpUnary, VerilogStatement,
};
use std::slice;

/// The statements, and what is refused on each line. `lines` are those of `block` in its file.
pub fn unroll(
    scope: &mut Scope,
    block: &[VerilogStatement],
    lines: &[Line],
) -> (Vec<Statement>, Vec<(usize, Refusal)>) {
    let mut unroller = Unroller { scope, loops: Vec::new(), refusals: Vec::new() };
    (unroller.block(block, lines), unroller.refusals)
}

struct Unroller<'a, 's> {
    scope: &'s mut Scope<'a>,
    /// The variables of the enclosing loops, outermost first.
    loops: Vec<(String, usize)>,
    refusals: Vec<(usize, Refusal)>,
}

type Unrolled = Result<Vec<Statement>, Refusal>;

impl Unroller<'_, '_> {
    fn block(&mut self, block: &[VerilogStatement], lines: &[Line]) -> Vec<Statement> {
        let mut statements = Vec::new();
        for (statement, line) in block.iter().zip(lines) {
            match self.statement(statement, line) {
                Ok(unrolled) => statements.extend(unrolled),
                Err(refusal) => self.refusals.push((line.number, refusal)),
            }
        }
        statements
    }

    /// A statement's branch, arm or body.
    fn inner(&mut self, block: &[VerilogStatement], line: &Line, place: usize) -> Unrolled {
        let lines = line.blocks.get(place).filter(|lines| lines.len() == block.len());
        Ok(self.block(block, lines.ok_or(Refusal::UpdateNotRead)?))
    }

    fn statement(&mut self, statement: &VerilogStatement, line: &Line) -> Unrolled {
        match statement {
            VerilogStatement::Assignment(target, value) => {
                let (target, value) = (self.signal(target)?, self.expression(value)?);
                Ok(vec![self.assign(target, value, line)])
            }
            VerilogStatement::SliceAssignment { base, width, offset, replacement } => {
                let (target, value) =
                    (self.part(base, offset, *width)?, self.expression(replacement)?);
                Ok(vec![self.assign(target, value, line)])
            }
            VerilogStatement::If(branch) => self.branch(branch, line),
            VerilogStatement::Match(choice) => self.case(choice, line),
            VerilogStatement::Loop(repeat) => {
                let turns = (repeat.from.as_usize()..repeat.to.as_usize()).map(|value| {
                    self.loops.push((repeat.index.clone(), value));
                    let turn = self.inner(&repeat.block, line, 0);
                    self.loops.pop();
                    turn
                });
                Ok(turns.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
            }
            VerilogStatement::Link(links) => links.iter().map(|link| self.link(link)).collect(),
            VerilogStatement::Macro(block) => {
                Ok(self.block(block, &vec![line.clone(); block.len()]))
            }
            VerilogStatement::Comment(_) => Ok(Vec::new()),
        }
    }

    fn note(&mut self, verdict: widths::Verdict, line: &Line) {
        if let Err(part) = verdict {
            let part = part.text(&|signal| signal.replace('$', "."));
            self.refusals.push((line.number, Refusal::Widened(part)));
        }
    }

    fn assign(&mut self, target: Part, value: Expression, line: &Line) -> Statement {
        self.note(widths::check_assignment(&target, &value), line);
        match value {
            // `a = a.replace_bit(3, b)` is `a[3] = b`.
            Expression::ReplaceBit { of, index, with }
                if matches!(&*of, Expression::Part(part) if *part == target)
                    && target.start == Start::Whole
                    && index.value().is_some_and(|index| index < target.bits as u128) =>
            {
                let target = Part { start: Start::At(index), bits: 1, ..target };
                Statement::Assign { target, value: *with }
            }
            value => Statement::Assign { target, value },
        }
    }

    fn branch(&mut self, branch: &VerilogConditional, line: &Line) -> Unrolled {
        let test = self.expression(&branch.test)?;
        self.note(widths::check_alone(&test), line);
        let otherwise = match &branch.otherwise {
            Otherwise::Block(block) => &block[..],
            Otherwise::Conditional(next) => slice::from_ref(&**next),
            Otherwise::None => &[],
        };
        match test.value() {
            Some(0) => self.inner(otherwise, line, 1),
            Some(_) => self.inner(&branch.then, line, 0),
            None => {
                let then = self.inner(&branch.then, line, 0)?;
                Ok(vec![Statement::If { test, then, otherwise: self.inner(otherwise, line, 1)? }])
            }
        }
    }

    fn case(&mut self, choice: &VerilogMatch, line: &Line) -> Unrolled {
        let (subject, mut arms) = (self.expression(&choice.test)?, Vec::new());
        self.note(widths::check_subject(&subject), line);
        for (place, arm) in choice.cases.iter().enumerate() {
            let label = match (&*arm.condition, arm.condition.parse()) {
                ("default", _) => None,
                (_, Ok(number)) => Some(Expression::integer(number)),
                (code, Err(_)) => Some(self.scope.code(&code.replace('$', "::"))?),
            };
            arms.push((label, self.inner(&arm.block, line, place)?));
        }
        Ok(vec![Statement::Case { subject, arms }])
    }

    fn link(&mut self, link: &VerilogLink) -> Result<Statement, Refusal> {
        let (link, from, to) = match link {
            VerilogLink::Forward(link) => (link, &link.owner_name, &link.other_name),
            VerilogLink::Backward(link) => (link, &link.other_name, &link.owner_name),
            VerilogLink::Bidirectional(_) => return Err(Refusal::Bidirectional),
        };
        let [from, to] = [from, to].map(|end| {
            let name = format!("{end}${}", link.my_name.trim_start_matches('.'));
            Source::Signal(name.trim_end_matches('$').to_owned())
        });
        Ok(Statement::Assign { target: self.signal(&to)?, value: self.expression(&from)? })
    }

    fn expression(&mut self, source: &Source) -> Result<Expression, Refusal> {
        let mut operand = |source: &Source| self.expression(source).map(Box::new);
        Ok(match source {
            Source::Signal(name) => self.name(name)?,
            Source::Literal(literal) => Expression::Number(Number::of(literal)),
            Source::Paren(inner) => self.expression(inner)?,
            Source::Cast(a, bits) => Expression::Cast(operand(a)?, *bits),
            Source::Signed(_) | Source::Unsigned(_) => return Err(Refusal::Signed),
            Source::Unary(VerilogOpUnary::Not, a) => Expression::Not(operand(a)?),
            Source::Unary(VerilogOpUnary::Neg, a) => Expression::Negate(operand(a)?),
            Source::Unary(VerilogOpUnary::All, a) => Expression::Reduce(Operator::And, operand(a)?),
            Source::Unary(VerilogOpUnary::Any, a) => Expression::Reduce(Operator::Or, operand(a)?),
            Source::Unary(VerilogOpUnary::Xor, a) => Expression::Reduce(Operator::Xor, operand(a)?),
            Source::Binary(a, between, b) => {
                let between = operator(between);
                if matches!(between, Operator::Compare(_)) && (is_bitwise(a) || is_bitwise(b)) {
                    return Err(Refusal::BitwiseInComparison);
                }
                Expression::binary(*operand(a)?, between, *operand(b)?)
            }
            Source::Index(of, index) => Expression::Part(self.part(of, index, 1)?),
            Source::Slice(of, bits, start) => Expression::Part(self.part(of, start, *bits)?),
            Source::IndexReplace(of, index, with) => Expression::ReplaceBit {
                of: operand(of)?,
                index: operand(index)?,
                with: operand(with)?,
            },
        })
    }

    fn signal(&mut self, source: &Source) -> Result<Part, Refusal> {
        match self.expression(source)? {
            Expression::Part(part @ Part { start: Start::Whole, .. }) => Ok(part),
            _ => Err(Refusal::SliceOfExpression),
        }
    }

    fn part(&mut self, of: &Source, start: &Source, bits: usize) -> Result<Part, Refusal> {
        let (of, start) = (self.signal(of)?, self.expression(start)?);
        Ok(self.scope.part(of.signal, start, bits))
    }

    /// A loop's variable, a code, or a signal: `lanes[i+1]$sum$next` may be `lanes$3$sum`.
    fn name(&mut self, name: &str) -> Result<Expression, Refusal> {
        if let Some((_, value)) = self.loops.iter().rfind(|(variable, _)| variable == name) {
            return Ok(Expression::integer(*value));
        }
        let name: String = name.split_whitespace().collect();
        let name = name.trim_start_matches('.').replace('.', "$").replace("::", "$");
        let (mut rest, mut resolved) = (name.strip_suffix("$next").unwrap_or(&name), String::new());
        while let Some((array, (index, after))) =
            rest.split_once('[').and_then(|(array, after)| Some((array, after.split_once(']')?)))
        {
            resolved += &format!("{array}${}", self.evaluate(index)?);
            rest = after;
        }
        resolved += rest;
        match self.scope.signal(&resolved) {
            Some(signal) => Ok(Expression::Part(signal)),
            None => self.scope.code(&resolved.replace('$', "::")),
        }
    }

    fn evaluate(&self, index: &str) -> Result<i64, Refusal> {
        let mut context = HashMapContext::new();
        for (variable, value) in &self.loops {
            context.set_value(variable.clone(), (*value as i64).into()).expect("all are integers");
        }
        // To evalexpr, and so to Rust-HDL, `^` raises to a power.
        let value = evalexpr::eval_int_with_context(index, &context).ok();
        value.filter(|_| !index.contains('^')).ok_or(Refusal::ComputedElement(index.to_owned()))
    }
}

/// Whether it is `a & b`, `a | b` or `a ^ b` without brackets.
fn is_bitwise(source: &Source) -> bool {
    matches!(source, Source::Binary(_, VerilogOp::BitAnd | VerilogOp::BitOr | VerilogOp::BitXor, _))
}

fn operator(source: &VerilogOp) -> Operator {
    match source {
        VerilogOp::Mul => Operator::Multiply,
        VerilogOp::Add => Operator::Add,
        VerilogOp::Sub => Operator::Subtract,
        VerilogOp::Shl => Operator::ShiftLeft,
        VerilogOp::Shr => Operator::ShiftRight,
        VerilogOp::BitAnd => Operator::And,
        VerilogOp::BitOr => Operator::Or,
        VerilogOp::BitXor => Operator::Xor,
        VerilogOp::Eq => Operator::Compare("=="),
        VerilogOp::Ne => Operator::Compare("!="),
        VerilogOp::Lt => Operator::Compare("<"),
        VerilogOp::Le => Operator::Compare("<="),
        VerilogOp::Gt => Operator::Compare(">"),
        VerilogOp::Ge => Operator::Compare(">="),
        VerilogOp::LogicalAnd => Operator::Logical("&&"),
        VerilogOp::LogicalOr => Operator::Logical("||"),
    }
}
