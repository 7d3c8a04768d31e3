//! What components, resources and events share: their names and versions, and being found by name.

use proc_macro2::TokenStream;
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::{DeriveInput, Error, Expr, LitInt, LitStr, Result};

use crate::field::option;
use crate::{fields, implement};

#[derive(Default)]
pub(crate) struct Naming {
    name: Option<LitStr>,
    former_names: Vec<LitStr>,
    version: Option<LitInt>,
    migrate: Option<Expr>,
    pub(crate) hidden: bool,
}

impl Naming {
    /// Takes an option that is none of the derive's `own`, which are listed for the message.
    pub(crate) fn parse(&mut self, option: &ParseNestedMeta<'_>, own: &str) -> Result<()> {
        match option.path.require_ident()?.to_string().as_str() {
            "name" => self.name = Some(option.value()?.parse()?),
            "was" => self.former_names.push(option.value()?.parse()?),
            "version" => self.version = Some(option.value()?.parse()?),
            "migrate" => self.migrate = Some(option.value()?.parse()?),
            _ => {
                return Err(
                    option.error(format!("expected {own}`name`, `was`, `version` or `migrate`"))
                );
            }
        }
        Ok(())
    }

    /// Implements `Fields` and the trait `role`, and enters the type in the program's catalogue.
    pub(crate) fn derive(
        &self,
        input: &DeriveInput,
        role: TokenStream,
        items: TokenStream,
    ) -> Result<TokenStream> {
        self.check(input)?;
        let Self { former_names, hidden, .. } = self;
        let name = option(self.name.as_ref().map(|name| quote!(#name)));
        let version = self.version.as_ref().map_or(quote!(1), |version| quote!(#version));
        let migrate = option(self.migrate.as_ref().map(|migrate| quote!(#migrate)));
        let naming = quote! {
            const NAMING: ::throng::__private::Naming = ::throng::__private::Naming {
                name: #name,
                former_names: &[#(#former_names),*],
                version: #version,
                migrate: #migrate,
                hidden: #hidden,
            };
        };
        let (fields, role_impl) =
            (fields::derive(input, &naming)?, implement(input, quote!(::throng::#role), items));
        let type_name = &input.ident;
        let entry = input
            .generics
            .params
            .is_empty()
            .then(|| quote!(::throng::instances!(#role: #type_name);));
        Ok(quote!(#fields #role_impl #entry))
    }

    fn check(&self, input: &DeriveInput) -> Result<()> {
        for name in self.name.iter().chain(&self.former_names) {
            if name.value().is_empty() || name.value().contains(['.', '@']) {
                return Err(Error::new(name.span(), "a name cannot be empty, nor hold `.` or `@`"));
            } else if !input.generics.params.is_empty() {
                return Err(Error::new(
                    name.span(),
                    "a generic type's instances cannot share a name",
                ));
            }
        }
        match (&self.version, &self.migrate) {
            (Some(version), _) if version.base10_parse::<u32>()? < 2 => Err(Error::new(
                version.span(),
                "a type without `version` is at 1, so give 2 or more",
            )),
            (Some(version), None) => {
                Err(Error::new(version.span(), "add `migrate = FUNCTION`, to open older files"))
            }
            (None, Some(migrate)) => {
                Err(Error::new_spanned(migrate, "add `version = N`, which files before it lack"))
            }
            _ => Ok(()),
        }
    }
}
