//! `#[derive(Fields)]`: a type's shape, encoder, decoder and default.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Ident, LitStr, Result, parse_quote};

use crate::field::{Field, Keeping, doc};
use crate::for_each_option;

/// A struct, or one variant of an enum.
struct Record<'a> {
    path: TokenStream,
    name: String,
    doc: String,
    former_names: Vec<LitStr>,
    is_named: bool,
    fields: Vec<Field<'a>>,
}

/// `naming` overrides `Fields::NAMING`, or is empty.
pub(crate) fn derive(input: &DeriveInput, naming: &TokenStream) -> Result<TokenStream> {
    let [enclosing, out, source] =
        ["enclosing", "out", "input"].map(|it| Ident::new(it, Span::mixed_site()));
    let id_and_default = quote! {
        ::core::any::TypeId::of::<Self>(),
        ::throng::__private::DefaultOf::<Self>(::core::marker::PhantomData).preset()
    };
    let (mut unbuilt_parts, mut prefetches) = (Vec::new(), Vec::new());
    let mut follow_numbers = None;
    let (shape, arms, decode, default) = match &input.data {
        Data::Struct(data) => {
            let record = Record::parse(quote!(Self), &input.ident, &input.attrs, &data.fields)?;
            let (spec, arm) = (record.spec(), record.arm(quote!(), &out));
            unbuilt_parts
                .extend(record.fields.iter().filter_map(|it| it.unbuilt_part(&record.name)));
            prefetches.extend(record.fields.iter().filter_map(Field::prefetch_contents));
            follow_numbers = record.follow_numbers();
            let shape = quote!(#enclosing.record(#id_and_default, &#spec));
            (shape, vec![arm], record.decode(&source), record.implement_default(input))
        }
        Data::Enum(data) => {
            let (mut specs, mut arms, mut decodes) = (Vec::new(), Vec::new(), Vec::new());
            for (position, syn::Variant { ident, attrs, fields, .. }) in
                data.variants.iter().enumerate()
            {
                let record = Record::parse(quote!(Self::#ident), ident, attrs, fields)?;
                let (name, decode) = (&record.name, record.decode(&source));
                specs.push(record.spec());
                arms.push(record.arm(quote!(#out.variant(#position, #name);), &out));
                decodes.push(quote!(#position => { #decode }));
            }
            let doc = doc(&input.attrs);
            let shape = quote!(#enclosing.choice(#id_and_default, #doc, &[#(#specs),*]));
            let decode = quote!(match #source.count()? {
                #(#decodes)*
                _ => ::core::result::Result::Err(::throng::__private::Fault::malformed()),
            });
            (shape, arms, decode, None)
        }
        Data::Union(data) => {
            let message = "Throng cannot tell which field of a union is set; use an enum";
            return Err(Error::new(data.union_token.span, message));
        }
    };
    let mut generics = input.generics.clone();
    generics.type_params_mut().for_each(|each| each.bounds.push(parse_quote!(::throng::Fields)));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let name = &input.ident;
    Ok(quote! {
        #[automatically_derived]
        #[allow(unused_variables, non_snake_case)]
        impl #parameters ::throng::Fields for #name #arguments #bounds {
            #naming

            fn shape(#enclosing: &mut ::throng::__private::Enclosing) -> ::throng::Shape {
                use ::throng::__private::NoDefault as _;
                #shape
            }

            #[inline]
            fn encode(&self, #out: &mut ::throng::__private::Encoder<'_>) {
                match *self { #(#arms)* }
            }

            #[inline]
            fn decode(
                #source: &mut ::throng::__private::Decoder<'_>,
            ) -> ::core::result::Result<Self, ::throng::__private::Fault> {
                #decode
            }

            #follow_numbers

            #[inline(always)]
            fn unbuilt_part(&self) -> ::core::option::Option<&'static str> {
                ::core::option::Option::None #(.or(#unbuilt_parts))*
            }

            #[inline(always)]
            fn prefetch_contents(&self) {
                #(#prefetches)*
            }
        }
        #default
    })
}

impl<'a> Record<'a> {
    fn parse(
        path: TokenStream,
        name: &Ident,
        attributes: &[syn::Attribute],
        fields: &'a syn::Fields,
    ) -> Result<Self> {
        let mut former_names = Vec::new();
        for_each_option(attributes, "field", |option| match option.path.is_ident("was") {
            true => option.value()?.parse().map(|name| former_names.push(name)),
            false => Err(option.error("expected `was = \"..\"`")),
        })?;
        Ok(Self {
            path,
            name: name.unraw().to_string(),
            doc: doc(attributes),
            former_names,
            is_named: !matches!(fields, syn::Fields::Unnamed(_)),
            fields: fields.iter().zip(fields.members()).map(Field::parse).collect::<Result<_>>()?,
        })
    }

    fn encoded(&self) -> impl Iterator<Item = &Field<'a>> {
        self.fields.iter().filter(|field| field.keeping != Keeping::Cache)
    }

    /// The method of that name, for a struct that may be made of numbers.
    fn follow_numbers(&self) -> Option<TokenStream> {
        let (trail, ty) =
            (Ident::new("trail", Span::mixed_site()), quote!(::throng::__private::Trail));
        let steps = self.fields.iter().map(|field| field.follow_numbers(&trail));
        let steps = steps.collect::<Option<Vec<_>>>()?;
        Some(quote! {
            #[inline]
            fn follow_numbers(&self, #trail: #ty) -> ::core::option::Option<#ty> {
                #(#steps)*
                ::core::option::Option::Some(#trail)
            }
        })
    }

    fn spec(&self) -> TokenStream {
        let Self { name, doc, former_names, .. } = self;
        let fields: Vec<_> = self.encoded().map(Field::spec).collect();
        let form = match fields.len() {
            1 if !self.is_named => quote!(Transparent),
            2.. if !self.is_named => quote!(Tuple),
            _ => quote!(Named),
        };
        quote!(::throng::__private::RecordSpec {
            name: #name,
            doc: #doc,
            former_names: &[#(#former_names),*],
            form: ::throng::Form::#form,
            fields: &[#(#fields),*],
        })
    }

    /// A match arm that runs `first`, then encodes each field.
    fn arm(&self, first: TokenStream, out: &Ident) -> TokenStream {
        let patterns =
            self.encoded().map(|Field { member, local, .. }| quote!(#member: ref #local));
        let encodes = self.encoded().map(|field| {
            let local = &field.local;
            let is_there = (field.keeping == Keeping::Runtime)
                .then(|| quote!(::throng::Fields::encode(&true, #out);));
            let encode = field.encode(quote!(#local), out);
            quote!(#is_there #encode;)
        });
        let path = &self.path;
        quote!(#path { #(#patterns,)* .. } => { #first #(#encodes)* })
    }

    fn decode(&self, input: &Ident) -> TokenStream {
        let reads = self.encoded().map(|field| {
            let (local, decode) = (&field.local, field.decode(input));
            match field.keeping {
                Keeping::Runtime => quote! {
                    let #local = match <bool as ::throng::Fields>::decode(#input)? {
                        true => ::core::option::Option::Some(#decode),
                        false => ::core::option::Option::None,
                    };
                },
                _ => quote!(let #local = #decode;),
            }
        });
        let rebuild = |keeping| {
            self.fields.iter().filter(move |field| field.keeping == keeping).map(move |field| {
                let (Field { local, ty, .. }, fresh) = (field, field.fresh());
                match keeping {
                    Keeping::Runtime => quote! {
                        let #local: #ty = match #local { ::core::option::Option::Some(#local) => #local, _ => #fresh };
                    },
                    _ => quote!(let #local: #ty = #fresh;),
                }
            })
        };
        let (rebuilds, value) =
            (rebuild(Keeping::Runtime).chain(rebuild(Keeping::Cache)), self.assemble());
        quote!(#(#reads)* #(#rebuilds)* ::core::result::Result::Ok(#value))
    }

    /// The value, from a local for each field.
    fn assemble(&self) -> TokenStream {
        let (path, fields) = (
            &self.path,
            self.fields.iter().map(|Field { member, local, .. }| quote!(#member: #local)),
        );
        quote!(#path { #(#fields),* })
    }

    /// `Default`, if any field declares one.
    fn implement_default(&self, input: &DeriveInput) -> Option<TokenStream> {
        // A clash with `#[derive(Default)]` then points at the attribute that caused it.
        let cause = self.fields.iter().find_map(|field| field.default.as_ref())?.span();
        let mut fields: Vec<_> = self.fields.iter().collect();
        fields.sort_by_key(|field| field.keeping);
        let locals = fields.into_iter().map(|field| {
            let (Field { local, ty, .. }, fresh) = (field, field.fresh());
            quote_spanned!(ty.span()=> let #local: #ty = #fresh;)
        });
        let mut generics = input.generics.clone();
        for parameter in generics.type_params_mut() {
            parameter.bounds.push(parse_quote!(::core::default::Default));
        }
        let (parameters, arguments, bounds) = generics.split_for_impl();
        let (name, value) = (&input.ident, self.assemble());
        Some(quote_spanned! {Span::call_site().located_at(cause)=>
            #[automatically_derived]
            #[allow(non_snake_case)]
            impl #parameters ::core::default::Default for #name #arguments #bounds {
                fn default() -> Self {
                    #(#locals)*
                    #value
                }
            }
        })
    }
}
