//! `#[system]`.
//!
//! The kernel calls a function through `Fn::call`, a shim that no attribute on the function reaches.
//! A closure has no such shim, so an `#[inline(always)]` closure around an `#[inline(always)]` body
//! is inlined whole.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::spanned::Spanned;
use syn::{Error, FnArg, ItemFn, Result};

pub(crate) fn expand(function: ItemFn) -> Result<TokenStream> {
    let ItemFn { attrs, vis, mut sig, block, .. } = function;
    if !sig.generics.params.is_empty() {
        let message = "a `#[system]` cannot be generic; call an `#[inline(always)]` generic function from one";
        return Err(Error::new(sig.generics.span(), message));
    }
    let types = sig.inputs.iter().map(|input| match input {
        FnArg::Typed(input) => Ok(input.ty.clone()),
        FnArg::Receiver(receiver) => Err(Error::new(receiver.span(), "a system takes no `self`")),
    });
    let types = types.collect::<Result<Vec<_>>>()?;
    let arguments: Vec<_> = (0..types.len()).map(|at| format_ident!("argument_{at}")).collect();
    let name = std::mem::replace(&mut sig.ident, format_ident!("call"));
    let docs = attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
    Ok(quote! {
        #(#docs)*
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy)]
        #vis struct #name;

        impl #name {
            #(#attrs)*
            #[inline(always)]
            #vis #sig #block
        }

        impl ::throng::IntoRowSystem<#name> for #name {
            fn into_row_system(self) -> ::throng::__private::RowCode {
                ::throng::IntoRowSystem::into_row_system(
                    #[inline(always)]
                    |#(#arguments: #types),*| Self::call(#(#arguments),*),
                )
            }
        }
    })
}
