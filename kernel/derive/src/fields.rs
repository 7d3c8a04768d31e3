//! `#[derive(Fields)]` and its `#[field(..)]` attribute.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Expr, Member, Result, Type, parse_quote};

use crate::{for_each_option, is_binding};

struct Field<'a> {
    member: Member,
    ty: &'a Type,
    default: Option<Expr>,
    cache: bool,
}

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let (arms, default) = match &input.data {
        Data::Struct(data) => {
            let fields = parse(&data.fields)?;
            (vec![arm(quote!(Self), quote!(), &fields)], implement_default(input, &fields))
        }
        Data::Enum(data) => (data.variants.iter().map(variant_arm).collect::<Result<_>>()?, None),
        Data::Union(data) => {
            let message = "Throng cannot tell which field of a union is set; use an enum";
            return Err(Error::new(data.union_token.span, message));
        }
    };
    let mut generics = input.generics.clone();
    generics.type_params_mut().for_each(|each| each.bounds.push(parse_quote!(::throng::Fields)));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let name = &input.ident;
    Ok(quote! {
        impl #parameters ::throng::Fields for #name #arguments #bounds {
            #[allow(unused_variables)]
            fn visit(&self, visitor: &mut dyn ::throng::Visitor) {
                match *self { #(#arms)* }
            }
        }
        #default
    })
}

fn parse(fields: &syn::Fields) -> Result<Vec<Field<'_>>> {
    let parse_one = |(source, member)| {
        let source: &syn::Field = source;
        // A binding follows from the rest of the world.
        let mut field = Field { member, ty: &source.ty, default: None, cache: is_binding(source) };
        for_each_option(&source.attrs, "field", |option| {
            if option.path.is_ident("default") {
                field.default = Some(option.value()?.parse()?);
            } else if option.path.is_ident("cache") {
                field.cache = true;
            } else {
                return Err(option.error("expected `default = ..` or `cache`"));
            }
            Ok(())
        })?;
        Ok(field)
    };
    fields.iter().zip(fields.members()).map(parse_one).collect()
}

fn variant_arm(variant: &syn::Variant) -> Result<TokenStream> {
    let fields = parse(&variant.fields)?;
    if let Some(default) = fields.iter().find_map(|field| field.default.as_ref()) {
        return Err(Error::new(default.span(), "only a struct's fields can have defaults"));
    }
    let (variant, name) = (&variant.ident, variant.ident.unraw().to_string());
    Ok(arm(quote!(Self::#variant), quote!(visitor.variant(#name);), &fields))
}

/// A match arm that runs `first`, then visits each field.
fn arm(path: TokenStream, first: TokenStream, fields: &[Field<'_>]) -> TokenStream {
    let (mut patterns, mut visits) = (Vec::new(), Vec::new());
    for (position, Field { member, ty, .. }) in fields.iter().filter(|it| !it.cache).enumerate() {
        let binding = format_ident!("field_{position}", span = ty.span());
        let name = match member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        };
        patterns.push(quote!(#member: ref #binding));
        let value = quote_spanned!(ty.span()=> #binding);
        visits.push(quote!(visitor.field(#name, #value);));
    }
    quote!(#path { #(#patterns,)* .. } => { #first #(#visits)* })
}

/// `Default`, if any field declares one.
fn implement_default(input: &DeriveInput, fields: &[Field<'_>]) -> Option<TokenStream> {
    fields.iter().find(|field| field.default.is_some())?;
    let values = fields.iter().map(|Field { member, ty, default, .. }| match default {
        Some(value) => quote!(#member: #value),
        None => quote_spanned!(ty.span()=> #member: ::core::default::Default::default()),
    });
    let mut generics = input.generics.clone();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::core::default::Default));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let name = &input.ident;
    Some(quote! {
        impl #parameters ::core::default::Default for #name #arguments #bounds {
            fn default() -> Self {
                Self { #(#values),* }
            }
        }
    })
}
