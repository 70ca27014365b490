//! Types and sizes as they are written, and what they come to in one instance.
//!
//! They only go into comments, so a size that takes the compiler to work out stays as written.

use super::{Block, Definition, Generic, Sources};
use quote::ToTokens;
use std::collections::BTreeMap;
use std::fmt;
use syn::{Expr, GenericArgument, Lit, PathArguments, Type};

/// Aliases are known by their last name alone, so two may seem to mean each other.
const MOST_DEFINITIONS: usize = 16;

#[derive(Clone, PartialEq)]
pub enum Term {
    Number(u64),
    /// A type, a constant or a generic parameter, without its path.
    Named(String, Vec<Term>),
    /// An operator or a function, and its operands.
    Computed(String, Vec<Term>),
    Other(String),
    /// The argument of a block whose type could not be followed.
    Unknown,
}

/// By generic parameter.
pub type Arguments = BTreeMap<String, Term>;

impl Term {
    pub fn parse(type_name: &str) -> Option<Self> {
        syn::parse_str(type_name).ok().as_ref().map(Self::of_type)
    }

    /// The type of a field or of its elements, and whether it has elements.
    pub(super) fn of_field(written: &Type) -> (Self, bool) {
        match (written, Self::of_type(written)) {
            (Type::Array(array), _) => (Self::of_field(&array.elem).0, true),
            (_, Self::Named(name, mut of)) if name == "Vec" && of.len() == 1 => {
                (of.remove(0), true)
            }
            (_, term) => (term, false),
        }
    }

    pub(super) fn of_type(written: &Type) -> Self {
        match written {
            Type::Path(path) if path.qself.is_none() => Self::of_path(&path.path),
            _ => Self::other(written),
        }
    }

    pub(super) fn of_value(written: &Expr) -> Self {
        match written {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => {
                number.base10_parse().map_or_else(|_| Self::other(written), Self::Number)
            }
            Expr::Path(path) if path.qself.is_none() => Self::of_path(&path.path),
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Cast(syn::ExprCast { expr, .. }) => {
                Self::of_value(expr)
            }
            Expr::Block(braces) => match &braces.block.stmts[..] {
                [syn::Stmt::Expr(inner, None)] => Self::of_value(inner),
                _ => Self::other(written),
            },
            Expr::Binary(it) => Self::Computed(
                it.op.to_token_stream().to_string(),
                vec![Self::of_value(&it.left), Self::of_value(&it.right)],
            ),
            Expr::MethodCall(call) if call.args.is_empty() => {
                Self::Computed(call.method.to_string(), vec![Self::of_value(&call.receiver)])
            }
            Expr::Call(call) => match (Self::of_value(&call.func), call.args.first()) {
                (Self::Named(name, _), Some(of)) if call.args.len() == 1 => {
                    Self::Computed(name, vec![Self::of_value(of)])
                }
                _ => Self::other(written),
            },
            _ => Self::other(written),
        }
    }

    pub fn is_known(&self) -> bool {
        match self {
            Self::Named(_, terms) | Self::Computed(_, terms) => terms.iter().all(Self::is_known),
            other => *other != Self::Unknown,
        }
    }

    fn of_path(path: &syn::Path) -> Self {
        let last = path.segments.last().expect("a path has a name");
        let PathArguments::AngleBracketed(brackets) = &last.arguments else {
            return Self::Named(last.ident.to_string(), Vec::new());
        };
        let arguments = brackets.args.iter().filter_map(|argument| match argument {
            GenericArgument::Type(written) => Some(Self::of_type(written)),
            GenericArgument::Const(written) => Some(Self::of_value(written)),
            _ => None,
        });
        Self::Named(last.ident.to_string(), arguments.collect())
    }

    fn other(written: &impl ToTokens) -> Self {
        Self::Other(written.to_token_stream().to_string())
    }

    fn compute(operation: &str, operands: &[Self]) -> Option<u64> {
        match (operation, operands) {
            ("ilog2", &[Self::Number(a)]) => a.checked_ilog2().map(u64::from),
            ("clog2", &[Self::Number(a)]) => Some(a.checked_next_power_of_two()?.ilog2().into()),
            ("+", &[Self::Number(a), Self::Number(b)]) => a.checked_add(b),
            ("-", &[Self::Number(a), Self::Number(b)]) => a.checked_sub(b),
            ("*", &[Self::Number(a), Self::Number(b)]) => a.checked_mul(b),
            ("/", &[Self::Number(a), Self::Number(b)]) => a.checked_div(b),
            ("<<", &[Self::Number(a), Self::Number(b)]) => a.checked_shl(b.try_into().ok()?),
            _ => None,
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let join =
            |terms: &[Self], by: &str| Vec::from_iter(terms.iter().map(Self::to_string)).join(by);
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Unknown => f.write_str("_"),
            Self::Other(text) => f.write_str(text),
            Self::Named(name, of) if of.is_empty() => f.write_str(name),
            Self::Named(name, of) => write!(f, "{name}<{}>", join(of, ", ")),
            Self::Computed(function, of) if of.len() == 1 => write!(f, "{function}({})", of[0]),
            Self::Computed(operator, of) => write!(f, "({})", join(of, &format!(" {operator} "))),
        }
    }
}

impl Sources {
    /// What a term in a block's struct comes to, given the block's own arguments.
    pub(crate) fn resolve(&self, term: &Term, within: &Block, arguments: &Arguments) -> Term {
        self.expand(term, &within.file, arguments, MOST_DEFINITIONS)
    }

    /// Pairs the parameters with what is given, or else with their defaults.
    pub(super) fn bind(&self, generics: &[Generic], given: Vec<Term>, file: &str) -> Arguments {
        let (mut given, mut arguments) = (given.into_iter(), Arguments::new());
        for generic in generics {
            let default =
                || Some(self.expand(generic.default.as_ref()?, file, &arguments, MOST_DEFINITIONS));
            let value = given.next().or_else(default).unwrap_or(Term::Unknown);
            arguments.insert(generic.name.clone(), value);
        }
        arguments
    }

    fn expand(&self, term: &Term, file: &str, arguments: &Arguments, steps: usize) -> Term {
        let each = |terms: &[Term]| {
            Vec::from_iter(terms.iter().map(|t| self.expand(t, file, arguments, steps)))
        };
        match term {
            Term::Number(_) | Term::Other(_) | Term::Unknown => term.clone(),
            Term::Computed(operation, operands) => {
                let operands = each(operands);
                let value = Term::compute(operation, &operands);
                value.map_or(Term::Computed(operation.clone(), operands), Term::Number)
            }
            Term::Named(name, given) => match (arguments.get(name), self.definition(name, file)) {
                (Some(argument), _) => argument.clone(),
                (_, Some(Definition { file, generics, meaning, .. })) if steps > 0 => {
                    self.expand(meaning, file, &self.bind(generics, each(given), file), steps - 1)
                }
                _ => Term::Named(name.clone(), each(given)),
            },
        }
    }

    /// That in the same file, or else the only one of the name, unless a block has the name too.
    fn definition(&self, name: &str, file: &str) -> Option<&Definition> {
        let named = || self.definitions.iter().filter(|definition| definition.name == name);
        let is_only = || named().count() == 1 && self.blocks.iter().all(|block| block.name != name);
        named().find(|definition| definition.file == file).or(named().next().filter(|_| is_only()))
    }
}
