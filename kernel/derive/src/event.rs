//! `#[derive(Event)]` and its `#[event(..)]` attribute.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Result};

use crate::naming::Naming;
use crate::{for_each_option, implement};

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let (mut bubbles, mut naming) = (false, Naming::default());
    for_each_option(&input.attrs, "event", |option| {
        let is_own = option.path.is_ident("bubbles");
        bubbles |= is_own;
        if is_own { Ok(()) } else { naming.parse(&option, "`bubbles`, ") }
    })?;
    let event = naming.derive(input, quote!(Event), quote!(const BUBBLES: bool = #bubbles;))?;
    let bubbling = bubbles.then(|| implement(input, quote!(::throng::Bubbling), quote!()));
    Ok(quote!(#event #bubbling))
}
