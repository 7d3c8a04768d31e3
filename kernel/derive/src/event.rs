//! `#[derive(Event)]` and its `#[event(..)]` attribute.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Result};

use crate::{fields_and, for_each_option, implement};

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let mut bubbles = false;
    for_each_option(&input.attrs, "event", |option| {
        bubbles = option.path.is_ident("bubbles");
        if bubbles { Ok(()) } else { Err(option.error("expected `bubbles`")) }
    })?;
    let event =
        fields_and(input, quote!(::throng::Event), quote!(const BUBBLES: bool = #bubbles;))?;
    let bubbling = bubbles.then(|| implement(input, quote!(::throng::Bubbling), quote!()));
    Ok(quote!(#event #bubbling))
}
