//! One field, and its `#[field(..)]` attribute.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, ExprLit, Ident, Lit, LitStr, Member, Result, Token, Type};

use crate::{for_each_option, is_binding};

/// Where a field is kept. Fields are rebuilt in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Keeping {
    Everywhere,
    /// Everywhere but in scenes.
    Runtime,
    /// Only in memory.
    Cache,
}

pub(crate) struct Field<'a> {
    pub(crate) member: Member,
    /// The variable that holds it while a value is taken apart or put together.
    pub(crate) local: Ident,
    pub(crate) ty: &'a Type,
    pub(crate) keeping: Keeping,
    pub(crate) default: Option<Expr>,
    rebuild: Option<Expr>,
    range: Option<Expr>,
    former_names: Vec<LitStr>,
    via_serde: bool,
    /// It is the `bool` that says whether its struct has been built. That is only for `throng-sim`.
    tells_if_built: bool,
    doc: String,
}

impl<'a> Field<'a> {
    /// For `Fields::unbuilt_part` of the struct called `owner`.
    pub(crate) fn unbuilt_part(&self, owner: &str) -> Option<TokenStream> {
        let member = &self.member;
        if self.tells_if_built {
            return Some(quote!((!self.#member).then_some(#owner)));
        }
        let ty = self.ty;
        let find = quote_spanned!(ty.span()=> <#ty as ::throng::Fields>::unbuilt_part);
        self.has_fields().then(|| quote!(#find(&self.#member)))
    }

    /// For `Fields::prefetch_contents` of its struct.
    pub(crate) fn prefetch_contents(&self) -> Option<TokenStream> {
        let (member, ty) = (&self.member, self.ty);
        let prefetch = quote_spanned!(ty.span()=> <#ty as ::throng::Fields>::prefetch_contents);
        self.has_fields().then(|| quote!(#prefetch(&self.#member);))
    }

    /// Whether its type is known to implement `Fields`.
    fn has_fields(&self) -> bool {
        !self.via_serde && self.keeping != Keeping::Cache
    }

    /// For `Fields::follow_numbers`. There is none if the encoding holds more of it than its value, or less.
    pub(crate) fn follow_numbers(&self, trail: &Ident) -> Option<TokenStream> {
        let (member, ty) = (&self.member, self.ty);
        let follow = quote_spanned!(ty.span()=> <#ty as ::throng::Fields>::follow_numbers);
        let is_plain = !self.via_serde && self.keeping == Keeping::Everywhere;
        is_plain.then(|| quote!(let #trail = #follow(&self.#member, #trail)?;))
    }

    pub(crate) fn parse((source, member): (&'a syn::Field, Member)) -> Result<Self> {
        let local = local_for(&quote!(#member).to_string());
        // A binding follows from the rest of the world.
        let keeping = if is_binding(source) { Keeping::Cache } else { Keeping::Everywhere };
        let (default, rebuild, range, former_names, via_serde) = Default::default();
        let (ty, doc) = (&source.ty, doc(&source.attrs));
        let mut field = Self {
            member,
            local,
            ty,
            keeping,
            default,
            rebuild,
            range,
            former_names,
            via_serde,
            tells_if_built: false,
            doc,
        };
        for_each_option(&source.attrs, "field", |option| {
            match option.path.require_ident()?.to_string().as_str() {
                "default" => field.default = Some(option.value()?.parse()?),
                "range" => field.range = Some(option.value()?.parse()?),
                "was" => field.former_names.push(option.value()?.parse()?),
                "serde" => field.via_serde = true,
                "__is_built" => field.tells_if_built = true,
                name @ ("runtime" | "cache") => {
                    field.keeping = if name == "cache" { Keeping::Cache } else { Keeping::Runtime };
                    if option.input.peek(Token![=]) {
                        field.rebuild = Some(option.value()?.parse()?);
                    }
                }
                _ => {
                    return Err(option.error(
                        "expected `default`, `range`, `was`, `serde`, `runtime` or `cache`",
                    ));
                }
            }
            Ok(())
        })?;
        Ok(field)
    }

    /// Its value where nothing gives one.
    pub(crate) fn fresh(&self) -> TokenStream {
        match self.rebuild.as_ref().or(self.default.as_ref()) {
            Some(value) => without_self(quote!(#value)),
            None => quote_spanned!(self.ty.span()=> ::core::default::Default::default()),
        }
    }

    pub(crate) fn encode(&self, reference: TokenStream, out: &Ident) -> TokenStream {
        let ty = self.ty;
        match self.via_serde {
            true => {
                quote_spanned!(ty.span()=> ::throng::__private::ViaSerde::<#ty>::encode_bare(#reference, #out))
            }
            false => {
                quote_spanned!(ty.span()=> <#ty as ::throng::Fields>::encode(#reference, #out))
            }
        }
    }

    pub(crate) fn decode(&self, input: &Ident) -> TokenStream {
        let ty = self.ty;
        match self.via_serde {
            true => {
                quote!(<::throng::__private::ViaSerde<#ty> as ::throng::Fields>::decode(#input)?.0)
            }
            false => quote!(<#ty as ::throng::Fields>::decode(#input)?),
        }
    }

    pub(crate) fn spec(&self) -> TokenStream {
        let Self { ty, doc, former_names, .. } = self;
        let name = match &self.member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        };
        let runtime = self.keeping == Keeping::Runtime;
        let range = option(self.range.as_ref().map(|range| quote!(::throng::Range::of(#range))));
        let default = option(self.default.as_ref().map(|value| {
            let [out, default] = ["out", "default"].map(|it| Ident::new(it, Span::mixed_site()));
            let encode = self.encode(quote!(&#default), &out);
            quote!(|#out| { let #default: #ty = #value; #encode })
        }));
        let shape = match self.via_serde {
            true => quote!(|_| {
                let default = ::throng::__private::DefaultOf::<::throng::__private::ViaSerde<#ty>>(::core::marker::PhantomData);
                ::throng::__private::ViaSerde::<#ty>::shape_with(default.preset())
            }),
            false => quote!(<#ty as ::throng::Fields>::shape),
        };
        quote!(::throng::__private::FieldSpec {
            name: #name,
            doc: #doc,
            former_names: &[#(#former_names),*],
            runtime: #runtime,
            range: #range,
            default: #default,
            shape: #shape,
        })
    }
}

/// Not the field's own name, which may be that of a `#[system]` too.
fn local_for(member: &str) -> Ident {
    format_ident!("field_{}", member.trim_start_matches("r#"), span = Span::mixed_site())
}

/// Turns each `self.field` into its local, since the value is not whole yet.
fn without_self(expression: TokenStream) -> TokenStream {
    let mut tokens = Vec::<TokenTree>::new();
    for token in expression {
        let follows_self = matches!(&tokens[..], [.., TokenTree::Ident(it), TokenTree::Punct(dot)] if it == "self" && dot.as_char() == '.');
        let is_member = syn::parse2::<Member>(token.clone().into()).is_ok();
        let token = match token {
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), without_self(group.stream())).into()
            }
            member if follows_self && is_member => {
                tokens.truncate(tokens.len() - 2);
                local_for(&member.to_string()).into()
            }
            other => other,
        };
        tokens.push(token);
    }
    tokens.into_iter().collect()
}

pub(crate) fn option(value: Option<TokenStream>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}

/// The text of a doc comment.
pub(crate) fn doc(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter(|it| it.path().is_ident("doc")).filter_map(|attribute| {
        let mut value = &attribute.meta.require_name_value().ok()?.value;
        // A declarative macro passes it on in a group.
        while let Expr::Group(group) = value {
            value = &group.expr;
        }
        let Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) = value else { return None };
        Some(line.value().trim().to_owned())
    });
    lines.collect::<Vec<_>>().join("\n")
}
