//! `#[derive(Component)]`, with its `#[component(..)]` and `#[bind(..)]` attributes.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::Parse;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Expr, Field, Member, Result, Token, Type, parenthesized};

use crate::naming::Naming;
use crate::states::{self, States};
use crate::{for_each_option, implement, is_binding};

#[derive(Default)]
struct Options {
    listens: Vec<Type>,
    requires: Vec<Type>,
    implements: Vec<Type>,
    immutable: bool,
    states: bool,
    naming: Naming,
}

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let Options { mut listens, requires, implements, immutable, states, naming } = options(input)?;
    let States { events, items: states, beside } = states::derive(input, states, &listens)?;
    listens.extend(events);
    let bindings = bindings(input)?;
    let items = quote! {
        const LISTENS: &'static [::throng::__private::EventType] =
            &[#(::throng::__private::EventType::of::<#listens>()),*];
        const REQUIRES: &'static [::throng::__private::Requirement] =
            &[#(::throng::__private::Requirement::of::<#requires>()),*];
        #states

        fn describe(description: &mut ::throng::__private::Description<Self>) {
            use ::throng::__private::Fallback as _;
            description.detect_mutable();
            description.detect_hooks();
            description.detect_update();
            #(description.implements::<dyn #implements>(|it| it, |it| it);)*
            #(#bindings)*
        }
    };
    let component = naming.derive(input, quote!(Component), items)?;
    let mutable = (!immutable).then(|| implement(input, quote!(::throng::Mutable), quote!()));
    let is_generic_listener = !listens.is_empty() && !input.generics.params.is_empty();
    let notice = is_generic_listener.then(
        || quote!(::throng::__private::inventory::submit!(::throng::__private::GenericListener);),
    );
    Ok(quote!(#component #mutable #notice #beside))
}

fn options(input: &DeriveInput) -> Result<Options> {
    let mut options = Options::default();
    for_each_option(&input.attrs, "component", |option| {
        let list = match option.path.require_ident()?.to_string().as_str() {
            "listens" => &mut options.listens,
            "requires" => &mut options.requires,
            "implements" => &mut options.implements,
            "immutable" => {
                options.immutable = true;
                return Ok(());
            }
            "states" => {
                options.states = true;
                return Ok(());
            }
            "hidden" => {
                options.naming.hidden = true;
                return Ok(());
            }
            _ => {
                let own = "`listens(..)`, `requires(..)`, `implements(..)`, `states`, `immutable`, `hidden`, ";
                return options.naming.parse(&option, own);
            }
        };
        let types;
        parenthesized!(types in option.input);
        list.extend(types.parse_terminated(Type::parse, Token![,])?);
        Ok(())
    })?;
    Ok(options)
}

/// A statement for each `#[bind]` field, which describes it.
fn bindings(input: &DeriveInput) -> Result<Vec<TokenStream>> {
    match &input.data {
        Data::Struct(data) => {
            let fields = data.fields.iter().zip(data.fields.members());
            fields.filter(|(field, _)| is_binding(field)).map(binding).collect()
        }
        Data::Enum(data) => {
            match data.variants.iter().flat_map(|it| &it.fields).find(|it| is_binding(it)) {
                Some(field) => {
                    Err(Error::new(field.span(), "only a struct's fields can be bindings"))
                }
                None => Ok(Vec::new()),
            }
        }
        Data::Union(_) => Ok(Vec::new()),
    }
}

fn binding((field, member): (&Field, Member)) -> Result<TokenStream> {
    let mut settings = Vec::new();
    for_each_option(&field.attrs, "bind", |option| {
        let name = option.path.require_ident()?;
        if !["source", "include_owner", "recursive", "required", "tag"].iter().any(|it| name == it)
        {
            return Err(option
                .error("expected `source`, `include_owner`, `recursive`, `required` or `tag`"));
        }
        let value: Expr = option.value()?.parse()?;
        settings.push(match name == "tag" {
            true => quote!(tag: ::core::convert::Into::into(#value)),
            false => quote!(#name: #value),
        });
        Ok(())
    })?;
    let name = match &member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    };
    let ty = &field.ty;
    let declare = quote_spanned!(ty.span()=> binding::<#ty>);
    Ok(quote!({
        use ::throng::__private::Source::*;
        #[allow(clippy::needless_update)]
        let options = ::throng::__private::BindingOptions { #(#settings,)* ..::core::default::Default::default() };
        description.#declare(#name, options, |component| &mut component.#member);
    }))
}
