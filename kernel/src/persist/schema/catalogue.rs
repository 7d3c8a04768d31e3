//! The types that the program's crates declare, gathered by the linker and sorted here, so that
//! nothing depends on its order.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use crate::base::{Error, Result};
use crate::persist::Schema;
use crate::storage::{Declaration, TypeKind};

/// Lets files hold instances of a generic component, resource or event. Other types need nothing.
///
/// ```
/// # use throng::prelude::*;
/// #[derive(Component, Clone)]
/// struct Cargo<const KIND: u8>(f32);
///
/// throng::instances!(Component: Cargo<0>, Cargo<1>);
/// assert!(throng::Schema::named("Cargo<1>").is_ok());
/// ```
#[macro_export]
macro_rules! instances {
    (Component: $($type:ty),+ $(,)?) => { $crate::instances!(@component $($type),+); };
    (Resource: $($type:ty),+ $(,)?) => { $crate::instances!(@resource $($type),+); };
    (Event: $($type:ty),+ $(,)?) => { $crate::instances!(@event $($type),+); };
    (@$role:ident $($type:ty),+) => {
        $($crate::__private::inventory::submit!($crate::__private::Declaration::$role::<$type>());)+
    };
}

/// The types of each name, by path. A name that is only a former one has `true` beside it.
type Catalogue = BTreeMap<(TypeKind, bool), BTreeMap<String, Vec<&'static Declaration>>>;

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let mut catalogue = Catalogue::new();
    for declaration in inventory::iter::<Declaration> {
        let former_names = declaration.naming.former_names.iter().map(|&name| (true, name.into()));
        for (is_former, name) in former_names.chain([(false, declaration.name())]) {
            let types = catalogue
                .entry((declaration.role.kind(), is_former))
                .or_default()
                .entry(name)
                .or_default();
            if types.iter().all(|known| known.id != declaration.id) {
                types.push(declaration);
                types.sort_by_key(|declaration| (declaration.path)());
            }
        }
    }
    catalogue
});

fn candidates(kind: TypeKind, name: &str) -> &'static [&'static Declaration] {
    let called = |is_former| CATALOGUE.get(&(kind, is_former))?.get(name);
    called(false).or_else(|| called(true)).map_or(&[], Vec::as_slice)
}

/// Today's names, in order.
pub(crate) fn names(kind: TypeKind) -> impl Iterator<Item = &'static str> {
    CATALOGUE.get(&(kind, false)).into_iter().flat_map(BTreeMap::keys).map(String::as_str)
}

/// The type that has a name, or else had it.
pub(crate) fn find(kind: TypeKind, name: &str) -> Result<Option<&'static Schema>> {
    match candidates(kind, name) {
        [first, second, ..] => Err(Error::Invalid(format!(
            "the {kind}s `{}` and `{}` are both called `{name}`; give one another name with `#[{kind}(name = \"..\")]`",
            (first.path)(),
            (second.path)()
        ))),
        found => Ok(found.first().map(|declaration| declaration.schema())),
    }
}

/// The same, for a file that also holds the type's path. That tells resources and events apart, since
/// people never type their names. The type may have moved since, so the nearest path wins.
pub(crate) fn find_exactly(
    kind: TypeKind,
    name: &str,
    path: &str,
) -> Result<Option<&'static Schema>> {
    let nearness = |it: &Declaration| {
        let pairs = (it.path)().split("::").zip(path.split("::"));
        pairs.take_while(|(own, saved)| own == saved).count()
    };
    let candidates = if kind == TypeKind::Component { &[] } else { candidates(kind, name) };
    let most = candidates.iter().map(|it| nearness(it)).max();
    let mut nearest = candidates.iter().filter(|it| Some(nearness(it)) == most);
    match (nearest.next(), nearest.next()) {
        (Some(only), None) => Ok(Some(only.schema())),
        _ => find(kind, name),
    }
}

impl Declaration {
    /// Its schema, if a file that names it will be understood.
    pub(crate) fn findable(&'static self) -> Result<&'static Schema> {
        let (schema, kind, path) = (self.schema(), self.role.kind(), (self.path)());
        if find_exactly(kind, schema.name(), path)? == Some(schema) {
            return Ok(schema);
        }
        Err(Error::Invalid(format!(
            "the generic {kind} `{path}` cannot be saved until it is listed; add `throng::instances!({kind:?}: {});`",
            schema.name()
        )))
    }
}
