//! `#[derive(Event)]` and its `#[event(..)]` attribute.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Ident, Result};

use crate::naming::Naming;
use crate::{for_each_option, implement};

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let (mut bubbles, mut combine, mut naming) = (false, None::<Ident>, Naming::default());
    let mut order = None::<Ident>;
    for_each_option(&input.attrs, "event", |option| {
        if option.path.is_ident("bubbles") {
            bubbles = true;
        } else if option.path.is_ident("combine") {
            if combine.replace(option.value()?.parse()?).is_some() {
                return Err(option.error("an event is combined in one way; give `combine` once"));
            }
        } else if option.path.is_ident("order") {
            order = Some(option.value()?.parse()?);
        } else {
            naming.parse(&option, "`bubbles`, `combine`, `order`, ")?;
        }
        Ok(())
    })?;
    if let (true, Some(way)) = (bubbles, &combine) {
        let message = "an event that bubbles cannot be combined, since each is stopped by itself";
        return Err(Error::new(way.span(), message));
    }
    if let Some(order) = &order {
        if order != "random" {
            return Err(Error::new(order.span(), "expected `random`"));
        } else if combine.is_some() {
            return Err(Error::new(order.span(), "events that are combined have no order"));
        }
    }
    let is_shuffled = order.is_some();
    let combiner = combine.map(|way| combiner(input, &way)).transpose()?;
    let items =
        quote!(const BUBBLES: bool = #bubbles; const IS_SHUFFLED: bool = #is_shuffled; #combiner);
    let event = naming.derive(input, quote!(Event), items)?;
    let bubbling = bubbles.then(|| implement(input, quote!(::throng::Bubbling), quote!()));
    Ok(quote!(#event #bubbling))
}

fn combiner(input: &DeriveInput, way: &Ident) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new(way.span(), "only a struct can be combined"));
    };
    let fields = data.fields.members().zip(data.fields.iter().map(|field| &field.ty));
    let (some, none) = (quote!(::core::option::Option::Some), quote!(::core::option::Option::None));
    let (body, condensed) = if way == "sum" {
        let members = Vec::from_iter(data.fields.members());
        let places = Vec::from_iter((0..members.len()).map(syn::Index::from));
        let splits = fields.clone().map(|(member, ty)| {
            let split = quote_spanned!(ty.span()=> <#ty as ::throng::__private::Summable>::split);
            quote!(#split((0..count).map(|at| nth(at).#member))?)
        });
        let condensed = quote! {
            let parts = (#(#splits,)*);
            let part = |which: usize| Self { #(#members: parts.#places.0[which]),* };
            #some((part(0), (false #(|| parts.#places.1)*).then(|| part(1))))
        };
        let sums = fields.map(|(member, ty)| {
            let (event, field, name) = (&input.ident, quote!(#member), quote!(#ty));
            let message = format!(
                "the sum of `{field}` over one entity's `{event}` events does not fit in `{name}`"
            );
            let sum = quote_spanned!(ty.span()=> <#ty as ::throng::__private::Summable>::sum);
            quote!(#member: #sum((0..count).map(|at| nth(at).#member)).expect(#message))
        });
        (quote!(Self { #(#sums),* }), condensed)
    } else if way == "min" || way == "max" {
        let orders = fields.map(|(member, ty)| {
            let compare =
                quote_spanned!(ty.span()=> <#ty as ::throng::__private::Comparable>::compare);
            quote!(.then_with(|| #compare(a.#member, b.#member)))
        });
        let (pick, members) = (quote::format_ident!("{way}_by"), data.fields.members());
        let best = quote! {
            let best = (0..count).map(nth).#pick(|a, b| ::core::cmp::Ordering::Equal #(#orders)*);
            let best = best.expect("there is an event");
            Self { #(#members: best.#members),* }
        };
        (best, quote!(#some((<Self as ::throng::Event>::COMBINE?(count, nth), #none))))
    } else {
        return Err(Error::new(way.span(), "expected `sum`, `min` or `max`"));
    };
    Ok(quote! {
        #[allow(unused_variables, clippy::init_numbered_fields)]
        const COMBINE: ::core::option::Option<::throng::__private::Combiner<Self>> =
            #some(|count, nth| { #body });
        #[allow(unused_variables, clippy::init_numbered_fields, clippy::let_unit_value, clippy::nonminimal_bool)]
        const CONDENSE: ::core::option::Option<::throng::__private::Condenser<Self>> =
            #some(|count, nth| { #condensed });
    })
}
