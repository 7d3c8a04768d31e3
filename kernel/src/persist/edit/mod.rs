//! Working on entities whose component types are known only by name: for editors, recorders and scripts.

mod column;
mod duplicate;
mod kept;
mod key_order;
mod leaf_reader;
mod new_values;
mod resources;
mod view;

pub use column::ColumnEdit;
pub use key_order::{KeyOrder, Strand};
pub use leaf_reader::LeafReader;
pub use resources::ResourceEdit;
pub use view::EntityView;

fn steps(path: &str) -> Vec<String> {
    path.split('.').filter(|_| !path.is_empty()).map(String::from).collect()
}
