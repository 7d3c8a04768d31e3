//! `#[system]`.
//!
//! The kernel calls a function through `Fn::call`, a shim that no attribute on the function reaches.
//! A closure has no such shim, so an `#[inline(always)]` closure around an `#[inline(always)]` body
//! is inlined whole.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, FnArg, Ident, ItemFn, Pat, PatType, Result};

/// As many as the kernel implements its traits for.
const MOST_PARAMETERS: usize = 12;

pub(crate) fn expand(option: TokenStream, function: ItemFn) -> Result<TokenStream> {
    let convert = match option.to_string().as_str() {
        "" => quote!(into_row_system),
        "avx512" => quote!(into_avx512_row_system),
        _ => return Err(Error::new_spanned(option, "the only option of `#[system]` is `avx512`")),
    };
    let ItemFn { attrs, vis, mut sig, block, .. } = function;
    if !sig.generics.params.is_empty() {
        let message = "a `#[system]` cannot be generic; call an `#[inline(always)]` generic function from one";
        return Err(Error::new(sig.generics.span(), message));
    }
    if let Some(surplus) = sig.inputs.iter().nth(MOST_PARAMETERS) {
        let message = format!(
            "a system takes at most {MOST_PARAMETERS} parameters; put some of them in a tuple"
        );
        return Err(Error::new_spanned(surplus, message));
    }
    let inputs = sig.inputs.iter().map(|input| match input {
        FnArg::Typed(input) => Ok(input.clone()),
        FnArg::Receiver(receiver) => Err(Error::new(receiver.span(), "a system takes no `self`")),
    });
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    let types = inputs.iter().map(|input| &input.ty);
    let arguments: Vec<_> = (0..inputs.len()).map(|at| format_ident!("argument_{at}")).collect();
    let name = std::mem::replace(&mut sig.ident, format_ident!("call"));
    let checks = (1..).zip(&inputs).map(|(number, input)| check(&name, number, input));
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
                #(#checks)*
                ::throng::IntoRowSystem::#convert(
                    #[inline(always)]
                    |#(#arguments: #types),*| Self::call(#(#arguments),*),
                )
            }
        }
    })
}

/// Code that compiles only if a row system can take the parameter. Without it the compiler could say only
/// that the whole function is none.
fn check(system: &Ident, number: usize, PatType { pat, ty, .. }: &PatType) -> TokenStream {
    let parameter = match &**pat {
        Pat::Ident(name) => format!("`{}`", name.ident.unraw()),
        _ => number.to_string(),
    };
    let message = format!(
        "system `{}` cannot take its parameter {parameter}, which is `{{Self}}`",
        system.unraw()
    );
    let call = quote_spanned!(ty.span()=> __parameter::<#ty>(););
    quote!({
        #[diagnostic::on_unimplemented(
            message = #message,
            label = "not a parameter of a row system or handler",
            note = "borrow a component, as `&C` or `&mut C`; each component, resource and event needs its derive",
            note = "it runs on many threads at once: for `ResMut`, `Local` or a query that writes, leave out `#[system]` and add it with `Schedule::system`"
        )]
        trait __Parameter {}
        #[diagnostic::do_not_recommend]
        impl<P: ::throng::RowParam> __Parameter for P {}
        fn __parameter<P: __Parameter>() {}
        #call
    })
}
