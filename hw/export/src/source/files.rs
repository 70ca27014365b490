//! Follows a crate's `mod`s, and gathers its blocks, constants and aliases.

use super::{Block, Definition, Field, Generic, Sources, Term, update};
use crate::{Fault, Refusal};
use std::fs;
use std::path::Path;
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, GenericParam, Generics, ImplItem, Item, ItemStruct, Lit, Meta, Token};

/// The modules of a `lib.rs` or a `mod.rs` lie beside it; those of another file, in its folder.
pub fn read(
    sources: &mut Sources,
    folder: &Path,
    file: &Path,
    has_neighbours: bool,
) -> Result<(), Fault> {
    let name = file.display().to_string();
    let path = folder.join(file);
    let text = fs::read_to_string(&path)
        .map_err(|error| Refusal::Unreadable(format!("{}: {error}", path.display())).nowhere())?;
    let parsed = syn::parse_file(&text).map_err(|error| {
        Refusal::Unreadable(format!("this Rust: {error}")).at(&name, error.span().start().line)
    })?;
    let modules = if has_neighbours { file.with_file_name("") } else { file.with_extension("") };
    gather(sources, &parsed.items, &name, folder, &modules)
}

fn gather(
    sources: &mut Sources,
    items: &[Item],
    file: &str,
    folder: &Path,
    modules: &Path,
) -> Result<(), Fault> {
    let define = |name: &syn::Ident, of: &Generics, meaning| Definition {
        name: name.to_string(),
        file: file.to_owned(),
        generics: generics(of),
        meaning,
    };
    for item in items {
        match item {
            Item::Struct(item) if derives_block(item) => {
                sources.blocks.push(block(item, items, file))
            }
            Item::Const(item) => {
                sources.definitions.push(define(
                    &item.ident,
                    &item.generics,
                    Term::of_value(&item.expr),
                ));
            }
            Item::Type(item) => {
                sources.definitions.push(define(
                    &item.ident,
                    &item.generics,
                    Term::of_type(&item.ty),
                ));
            }
            Item::Mod(item) => {
                let inner = modules.join(item.ident.to_string());
                match (&item.content, strings(&item.attrs, "path").next()) {
                    (Some((_, items)), _) => gather(sources, items, file, folder, &inner)?,
                    (None, Some(path)) => {
                        read(sources, folder, &Path::new(file).with_file_name(path), true)?
                    }
                    (None, None) if folder.join(&inner).join("mod.rs").exists() => {
                        read(sources, folder, &inner.join("mod.rs"), true)?;
                    }
                    (None, None) => read(sources, folder, &inner.with_extension("rs"), false)?,
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn ends_in(path: &syn::Path, name: &str) -> bool {
    path.segments.last().is_some_and(|last| last.ident == name)
}

fn derives_block(item: &ItemStruct) -> bool {
    let lists = item.attrs.iter().filter(|attribute| attribute.path().is_ident("derive"));
    let parse = Punctuated::<syn::Path, Token![,]>::parse_terminated;
    lists
        .filter_map(|list| list.parse_args_with(parse).ok())
        .flatten()
        .any(|path| ends_in(&path, "LogicBlock"))
}

/// `neighbours` are the items among which its `impl Logic` stands.
fn block(item: &ItemStruct, neighbours: &[Item], file: &str) -> Block {
    let fields = item.fields.iter().filter_map(|field| {
        // Rust-HDL passes over a field whose name starts so.
        let name = field.ident.as_ref().map(ToString::to_string).filter(|n| !n.starts_with('_'))?;
        let (holds, is_array) = Term::of_field(&field.ty);
        Some(Field { name, doc: doc(&field.attrs), holds, is_array })
    });
    let fields: Vec<_> = fields.collect();
    let methods = neighbours.iter().flat_map(|neighbour| match neighbour {
        Item::Impl(of) if matches!(&*of.self_ty, syn::Type::Path(it) if ends_in(&it.path, &item.ident.to_string())) => {
            &of.items[..]
        }
        _ => &[],
    });
    let translated = methods.filter_map(|method| match method {
        ImplItem::Fn(method) if method.attrs.iter().any(|a| ends_in(a.path(), "hdl_gen")) => {
            Some(&method.block)
        }
        _ => None,
    });
    let (update, refusals) = match translated.collect::<Vec<_>>()[..] {
        [body] => (update::lines(body), update::refusals(body, &fields)),
        _ => Default::default(),
    };
    Block {
        name: item.ident.to_string(),
        file: file.to_owned(),
        line: item.ident.span().start().line,
        doc: doc(&item.attrs),
        generics: generics(&item.generics),
        fields,
        update,
        refusals,
    }
}

fn generics(generics: &Generics) -> Vec<Generic> {
    let generic = |parameter: &GenericParam| {
        let (name, attributes, is_type, default) = match parameter {
            GenericParam::Type(it) => {
                (&it.ident, &it.attrs, true, it.default.as_ref().map(Term::of_type))
            }
            GenericParam::Const(it) => {
                (&it.ident, &it.attrs, false, it.default.as_ref().map(Term::of_value))
            }
            GenericParam::Lifetime(_) => return None,
        };
        Some(Generic { name: name.to_string(), doc: doc(attributes), is_type, default })
    };
    generics.params.iter().filter_map(generic).collect()
}

fn doc(attributes: &[Attribute]) -> Vec<String> {
    let lines =
        |text: String| Vec::from_iter(text.split('\n').map(|line| line.trim_end().to_owned()));
    strings(attributes, "doc").flat_map(lines).collect()
}

/// The text of each `#[name = "text"]`.
fn strings(attributes: &[Attribute], name: &str) -> impl Iterator<Item = String> {
    attributes.iter().filter_map(move |attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident(name) => match &pair.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
            _ => None,
        },
        _ => None,
    })
}
