//! The statements that are left after unrolling, and their text.

use rust_hdl_core::ast::{VerilogExpression as Expression, VerilogStatement};
use rust_hdl_core::verilog_gen::verilog_combinatorial;

/// Expressions are already text.
#[derive(Clone)]
pub enum Statement {
    /// `part` is empty, or selects some bits of the target.
    Assign {
        target: String,
        part: String,
        value: String,
    },
    If {
        test: String,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    /// The last arm is `default`.
    Case {
        test: String,
        arms: Vec<(String, Vec<Statement>)>,
    },
}

impl Statement {
    pub fn each_target(&self, visit: &mut impl FnMut(&str)) {
        let arms = match self {
            Self::Assign { target, .. } => return visit(target),
            Self::If { then, otherwise, .. } => vec![then, otherwise],
            Self::Case { arms, .. } => arms.iter().map(|(_, arm)| arm).collect(),
        };
        arms.into_iter().flatten().for_each(|statement| statement.each_target(visit));
    }
}

/// Rust-HDL's text for an expression. It prints only whole processes, so this cuts one open.
pub fn expression_text(expression: Expression) -> String {
    let assignment = VerilogStatement::Assignment(Expression::Signal("x".into()), expression);
    let process = verilog_combinatorial(&vec![assignment]);
    let value = process.split_once(" = ").and_then(|(_, rest)| rest.split_once(';'));
    value.expect("an assignment was printed").0.to_owned()
}

pub fn in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '\'')
}

/// The identifiers, keywords and numbers in some Verilog.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !in_word(c)).filter(|word| !word.is_empty())
}

/// The statements that assign the chosen targets, with the branches around them.
pub fn slice(block: &[Statement], chosen: &impl Fn(&str) -> bool) -> Vec<Statement> {
    let keep = |statement: &Statement| match statement {
        Statement::Assign { target, .. } => chosen(target).then(|| statement.clone()),
        Statement::If { test, then, otherwise } => {
            let (then, otherwise) = (slice(then, chosen), slice(otherwise, chosen));
            let used = !then.is_empty() || !otherwise.is_empty();
            used.then(|| Statement::If { test: test.clone(), then, otherwise })
        }
        Statement::Case { test, arms } => {
            let arms: Vec<_> =
                arms.iter().map(|(label, arm)| (label.clone(), slice(arm, chosen))).collect();
            let used = arms.iter().any(|(_, arm)| !arm.is_empty());
            used.then(|| Statement::Case { test: test.clone(), arms })
        }
    };
    block.iter().filter_map(keep).collect()
}

/// `begin`, the statements, and `end` at the given depth. `assign` writes a target and its `=`.
pub fn block_text(
    block: &[Statement],
    depth: usize,
    assign: &impl Fn(&str, &str) -> String,
) -> String {
    let line = |statement| {
        format!("{}{}\n", "    ".repeat(depth + 1), statement_text(statement, depth + 1, assign))
    };
    format!("begin\n{}{}end", block.iter().map(line).collect::<String>(), "    ".repeat(depth))
}

fn statement_text(
    statement: &Statement,
    depth: usize,
    assign: &impl Fn(&str, &str) -> String,
) -> String {
    match statement {
        Statement::Assign { target, part, value } => format!("{} {value};", assign(target, part)),
        Statement::If { test, then, otherwise } => {
            let otherwise = match &otherwise[..] {
                [] => String::new(),
                [next @ Statement::If { .. }] => {
                    format!(" else {}", statement_text(next, depth, assign))
                }
                _ => format!(" else {}", block_text(otherwise, depth, assign)),
            };
            format!("if ({test}) {}{otherwise}", block_text(then, depth, assign))
        }
        Statement::Case { test, arms } => {
            let indent = "    ".repeat(depth);
            let arms = arms.iter().map(|(label, arm)| {
                format!("{indent}    {label}: {}\n", block_text(arm, depth + 1, assign))
            });
            format!("case ({test})\n{}{indent}endcase", arms.collect::<String>())
        }
    }
}
