//! `#[derive(Resource)]` and its `#[resource(..)]` attribute.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Member, Result};

use crate::naming::Naming;
use crate::{for_each_option, implement};

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let (mut is_tally, mut naming) = (false, Naming::default());
    for_each_option(&input.attrs, "resource", |option| {
        if option.path.is_ident("tally") {
            is_tally = true;
            return Ok(());
        }
        naming.parse(&option, "`tally`, ")
    })?;
    let field = sole_member(input).map(|member| {
        let (some, option) = (quote!(::core::option::Option::Some), quote!(::core::option::Option));
        quote! {
            #[inline]
            fn sole_field(&self) -> #option<&dyn ::core::any::Any> { #some(&self.#member) }
            fn sole_field_mut(&mut self) -> #option<&mut dyn ::core::any::Any> { #some(&mut self.#member) }
        }
    });
    let resource = naming.derive(input, quote!(Resource), quote!(#field))?;
    let tallied = is_tally.then(|| tallied(input)).transpose()?;
    Ok(quote!(#resource #tallied))
}

fn sole_member(input: &DeriveInput) -> Option<Member> {
    match &input.data {
        Data::Struct(data) if data.fields.len() == 1 => data.fields.members().next(),
        _ => None,
    }
}

fn tallied(input: &DeriveInput) -> Result<TokenStream> {
    let message = "a tally is a struct with one field, of the type `Bins`";
    let member = sole_member(input).ok_or_else(|| Error::new(input.ident.span(), message))?;
    let items = quote! {
        fn bins(&self) -> &::throng::Bins { &self.#member }
        fn bins_mut(&mut self) -> &mut ::throng::Bins { &mut self.#member }
    };
    Ok(implement(input, quote!(::throng::Tallied), items))
}
