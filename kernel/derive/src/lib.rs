//! The macros of Throng. Use them through the `throng` crate.

mod component;
mod event;
mod field;
mod fields;
mod naming;
mod resource;
mod states;
mod system;

use proc_macro::TokenStream;
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::{Attribute, DeriveInput, Error, ItemFn, Meta, Result, parse_macro_input};

/// Implements `Fields`. That trait's page lists the attributes.
#[proc_macro_derive(Fields, attributes(field))]
pub fn derive_fields(input: TokenStream) -> TokenStream {
    finish(fields::derive(&parse_macro_input!(input), &quote!()))
}

/// Implements `Component` and `Fields`. Those traits' pages list the attributes.
#[proc_macro_derive(Component, attributes(bind, component, field, listens))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    finish(component::derive(&parse_macro_input!(input)))
}

/// Implements `Event` and `Fields`. Those traits' pages list the attributes.
#[proc_macro_derive(Event, attributes(event, field))]
pub fn derive_event(input: TokenStream) -> TokenStream {
    finish(event::derive(&parse_macro_input!(input)))
}

/// Implements `Resource` and `Fields`. Those traits' pages list the attributes.
#[proc_macro_derive(Resource, attributes(field, resource))]
pub fn derive_resource(input: TokenStream) -> TokenStream {
    finish(resource::derive(&parse_macro_input!(input)))
}

/// Makes sure that a row system or handler is compiled into the kernel's vectorised loop.
///
/// The compiler inlines a plain function only while it is short, about ten lines of arithmetic.
/// Past that, each row pays for a call and nothing is vectorised. Mark longer ones `#[system]`, and
/// the long helpers that they call `#[inline(always)]`. The result is the same either way.
///
/// `#[system(avx512)]` lets a row system use AVX-512 where the processor has it, with the same result. That
/// speeds up much arithmetic, and slows down writes to one field of a component, so measure it.
/// It makes no difference to a handler.
///
/// The function becomes a unit struct of the same name; `name::call(..)` still calls it.
#[proc_macro_attribute]
pub fn system(arguments: TokenStream, function: TokenStream) -> TokenStream {
    finish(system::expand(arguments.into(), parse_macro_input!(function as ItemFn)))
}

fn finish(output: Result<proc_macro2::TokenStream>) -> TokenStream {
    output.unwrap_or_else(Error::into_compile_error).into()
}

/// Parses each option in each `#[name(..)]`. A bare `#[name]` has none.
fn for_each_option(
    attributes: &[Attribute],
    name: &str,
    mut parse: impl FnMut(ParseNestedMeta<'_>) -> Result<()>,
) -> Result<()> {
    let named = attributes.iter().filter(|attribute| attribute.path().is_ident(name));
    let mut with_options = named.filter(|attribute| !matches!(attribute.meta, Meta::Path(_)));
    with_options.try_for_each(|attribute| attribute.parse_nested_meta(&mut parse))
}

fn is_binding(field: &syn::Field) -> bool {
    field.attrs.iter().any(|attribute| attribute.path().is_ident("bind"))
}

/// Implements a trait for every instance of a type that meets the trait's own bounds.
fn implement(
    input: &DeriveInput,
    name: proc_macro2::TokenStream,
    items: proc_macro2::TokenStream,
) -> proc_macro2::TokenStream {
    let mut generics = input.generics.clone();
    for parameter in generics.type_params_mut() {
        parameter.bounds.extend::<[syn::TypeParamBound; 5]>([
            syn::parse_quote!(::throng::Fields),
            syn::parse_quote!(::core::clone::Clone),
            syn::parse_quote!(::core::marker::Send),
            syn::parse_quote!(::core::marker::Sync),
            syn::parse_quote!('static),
        ]);
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let type_name = &input.ident;
    quote!(impl #parameters #name for #type_name #arguments #bounds { #items })
}
