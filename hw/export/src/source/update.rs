//! The lines of an `update`, and the traps of which Rust-HDL's syntax tree keeps no trace.

use super::Field;
use crate::Refusal;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Pat, RangeLimits, Stmt};

/// Where a statement is. Rust-HDL's tree has a statement for each, in the same order.
#[derive(Clone)]
pub struct Line {
    pub number: usize,
    /// The two branches of an `if`, the arms of a `match`, or the body of a loop.
    pub blocks: Vec<Vec<Line>>,
}

pub fn lines(block: &syn::Block) -> Vec<Line> {
    let line = |statement: &Stmt| match statement {
        Stmt::Expr(expression, _) => line(expression),
        other => Line { number: number(other), blocks: Vec::new() },
    };
    block.stmts.iter().map(line).collect()
}

fn line(statement: &Expr) -> Line {
    let body = |body: &Expr| match body {
        Expr::Block(braces) => lines(&braces.block),
        single => vec![line(single)],
    };
    let (number, blocks) = match statement {
        Expr::If(it) => {
            let otherwise = it.else_branch.as_ref().map_or(Vec::new(), |(_, other)| body(other));
            (number(&it.if_token), vec![lines(&it.then_branch), otherwise])
        }
        Expr::Match(it) => {
            (number(&it.match_token), it.arms.iter().map(|arm| body(&arm.body)).collect())
        }
        Expr::ForLoop(it) => (number(&it.for_token), vec![lines(&it.body)]),
        Expr::Assign(it) => (number(&it.eq_token), Vec::new()),
        other => (number(other), Vec::new()),
    };
    Line { number, blocks }
}

fn number(of: &impl Spanned) -> usize {
    of.span().start().line
}

pub fn refusals(update: &syn::Block, fields: &[Field]) -> Vec<(usize, Refusal)> {
    let mut search = Search { fields, found: Vec::new() };
    search.visit_block(update);
    search.found
}

struct Search<'a> {
    fields: &'a [Field],
    found: Vec<(usize, Refusal)>,
}

impl Visit<'_> for Search<'_> {
    fn visit_expr_match(&mut self, it: &syn::ExprMatch) {
        for (place, arm) in it.arms.iter().enumerate() {
            if arm.guard.is_some() {
                self.found.push((number(&arm.pat), Refusal::MatchGuard));
            } else if matches!(arm.pat, Pat::Wild(_)) && place + 1 < it.arms.len() {
                self.found.push((number(&arm.pat), Refusal::EarlyWildcard));
            }
        }
        visit::visit_expr_match(self, it);
    }

    fn visit_expr_for_loop(&mut self, it: &syn::ExprForLoop) {
        if let Expr::Range(syn::ExprRange { limits: RangeLimits::Closed(dots), .. }) = &*it.expr {
            self.found.push((number(dots), Refusal::InclusiveRange));
        }
        if let Pat::Ident(variable) = &*it.pat
            && let Some(field) = self.fields.iter().find(|field| variable.ident == field.name)
        {
            self.found.push((number(variable), Refusal::LoopHidesSignal(field.name.clone())));
        }
        visit::visit_expr_for_loop(self, it);
    }

    fn visit_expr_binary(&mut self, it: &syn::ExprBinary) {
        use syn::BinOp::{Add, Mul, Shl, Sub};
        // Beside a number, Verilog has 32 bits.
        let is_narrow = match it.op {
            Add(_) | Sub(_) | Mul(_) => is_index(&it.left) && is_index(&it.right),
            Shl(_) => is_index(&it.left),
            _ => false,
        };
        if is_narrow {
            self.found.push((number(&it.op), Refusal::IndexArithmetic));
        }
        visit::visit_expr_binary(self, it);
    }
}

/// Whether it is a signal that `.index()` has made a `usize`.
fn is_index(operand: &Expr) -> bool {
    match operand {
        Expr::Paren(brackets) => is_index(&brackets.expr),
        Expr::Binary(it) => is_index(&it.left) && is_index(&it.right),
        Expr::MethodCall(call) => call.method == "index",
        _ => false,
    }
}
