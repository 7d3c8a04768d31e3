//! `#[derive(Component)]` and its `#[component(..)]` attribute.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::Parse;
use syn::{DeriveInput, Result, Token, Type, parenthesized};

use crate::{fields_and, implement};

#[derive(Default)]
struct Options {
    listens: Vec<Type>,
    immutable: bool,
}

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let Options { listens, immutable } = options(input)?;
    let items = quote! {
        const LISTENS: &'static [::throng::__private::EventType] =
            &[#(::throng::__private::EventType::of::<#listens>()),*];
    };
    let component = fields_and(input, quote!(::throng::Component), items)?;
    let mutable = (!immutable).then(|| implement(input, quote!(::throng::Mutable), quote!()));
    Ok(quote!(#component #mutable))
}

fn options(input: &DeriveInput) -> Result<Options> {
    let mut options = Options::default();
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("component")) {
        attribute.parse_nested_meta(|option| {
            if option.path.is_ident("listens") {
                let events;
                parenthesized!(events in option.input);
                options.listens.extend(events.parse_terminated(Type::parse, Token![,])?);
            } else if option.path.is_ident("immutable") {
                options.immutable = true;
            } else {
                return Err(option.error("expected `listens(Event, ..)` or `immutable`"));
            }
            Ok(())
        })?;
    }
    Ok(options)
}
