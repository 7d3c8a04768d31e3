//! The states of an enum component: `#[component(states)]`, and `#[listens(..)]` on a variant.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Error, Ident, Result, Token, Type, Variant};

use crate::implement;

/// A set of states is one `u64`.
const MOST_STATES: usize = 64;

#[derive(Default)]
pub(crate) struct States {
    /// The events that any variant declares.
    pub(crate) events: Vec<Type>,
    /// For the implementation of `Component`.
    pub(crate) items: TokenStream,
    /// The module with a type for each state, and the traits.
    pub(crate) beside: TokenStream,
}

/// `always` are the events that the whole component declares.
pub(crate) fn derive(input: &DeriveInput, is_asked_for: bool, always: &[Type]) -> Result<States> {
    if let Some(misplaced) = input.attrs.iter().find(|it| it.path().is_ident("listens")) {
        let message = "`#[listens(..)]` goes on a variant; here, write `#[component(listens(..))]`";
        return Err(Error::new(misplaced.span(), message));
    }
    let data = match &input.data {
        Data::Enum(data) => data,
        _ if is_asked_for => return Err(Error::new(input.ident.span(), "only an enum has states")),
        _ => return Ok(States::default()),
    };
    let heard = data.variants.iter().map(events_of).collect::<Result<Vec<_>>>()?;
    let events = heard.concat();
    if !is_asked_for && events.is_empty() {
        return Ok(States::default());
    }
    check(input, data, &events, always)?;

    let variants: Vec<&Ident> = data.variants.iter().map(|variant| &variant.ident).collect();
    let names = variants.iter().map(|variant| variant.unraw().to_string());
    let numbers = 0..variants.len();
    let items = quote! {
        const STATES: &'static [::throng::__private::StateType] = &[#(
            ::throng::__private::StateType {
                name: #names,
                listens: &[#(::throng::__private::EventType::of::<#heard>()),*],
            }
        ),*];

        #[inline(always)]
        fn state_number(&self) -> usize {
            match *self { #(Self::#variants { .. } => #numbers,)* }
        }
    };
    Ok(States { events, items, beside: types_for_filters(input, &variants) })
}

fn events_of(variant: &Variant) -> Result<Vec<Type>> {
    let mut events = Vec::new();
    for attribute in variant.attrs.iter().filter(|it| it.path().is_ident("listens")) {
        events.extend(attribute.parse_args_with(Punctuated::<Type, Token![,]>::parse_terminated)?);
    }
    Ok(events)
}

fn check(input: &DeriveInput, data: &DataEnum, events: &[Type], always: &[Type]) -> Result<()> {
    let text = |event: &Type| event.to_token_stream().to_string();
    if !input.generics.params.is_empty() {
        Err(Error::new(input.generics.span(), "a component with states cannot be generic"))
    } else if let Some(variant) = data.variants.iter().nth(MOST_STATES) {
        Err(Error::new(variant.span(), format!("a component has at most {MOST_STATES} states")))
    } else if let Some(event) = events.iter().find(|&a| always.iter().any(|b| text(a) == text(b))) {
        let message = "the whole component listens to this already; take it out there, or here";
        Err(Error::new(event.span(), message))
    } else {
        Ok(())
    }
}

fn types_for_filters(input: &DeriveInput, variants: &[&Ident]) -> TokenStream {
    let DeriveInput { vis, ident: component, .. } = input;
    let module = module_name(component);
    let module_doc = format!("The states of `{component}`, for `With` and `Without`.");
    let docs = variants.iter().map(|variant| format!("Stands for `{component}::{variant}`."));
    let numbers = 0..variants.len();
    let has_states = implement(input, quote!(::throng::States), quote!());
    quote! {
        #has_states

        #[doc = #module_doc]
        #[allow(dead_code, unreachable_pub)]
        #vis mod #module {
            #(#[doc = #docs] pub enum #variants {})*
        }

        #(impl ::throng::Property for #module::#variants {
            const SELECTOR: ::throng::__private::Selector =
                ::throng::__private::Selector::state::<#component>(#numbers);
        })*
    }
}

/// The component's name in snake case. One that would be a keyword, or stay the same, ends in `_`.
fn module_name(component: &Ident) -> Ident {
    let (mut name, mut last) = (String::new(), '_');
    for letter in component.unraw().to_string().chars() {
        if letter.is_uppercase() && (last.is_lowercase() || last.is_numeric()) {
            name.push('_');
        }
        name.extend(letter.to_lowercase());
        last = letter;
    }
    if *component == name || name == "gen" || syn::parse_str::<Ident>(&name).is_err() {
        name.push('_');
    }
    Ident::new(&name, component.span())
}
