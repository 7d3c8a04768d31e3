//! Giving a network's edges to its nodes' entities.

use std::any::TypeId;

use super::Network;
use super::lists::Lists;
use crate::io::{Error, Result};
use crate::network::{EdgeData, Layer};

/// Gives the data of an edge from its two nodes, and its numbers in the file.
type DataOf<'a, W> = &'a (dyn Fn(u32, u32, &[f64]) -> W + Sync);

impl Network {
    /// Makes it the layer `L`. The result gives each node's component, to spawn with the node's number as its
    /// key, and panics as [`neighbours`](Self::neighbours) does. [`layer!`](crate::layer!) has an example.
    ///
    /// Edges that carry data take it from the file, which [`Setup::read_layer`](crate::Setup::read_layer) reads
    /// for them. In a directed layer, the edges of an undirected network lead both ways.
    pub fn layer<L: Layer<Data: EdgeData>>(&self) -> Result<impl Fn(u32) -> L::Node> {
        let columns = L::Data::columns();
        if !columns.is_empty() && columns != self.columns {
            return Err(Error::Usage(format!(
                "this network's edges have no {}; read it with `Setup::read_layer`, or use `layer_with`",
                columns.join(" and ")
            )));
        }
        self.nodes::<L>(&|_, _, numbers| L::Data::from_columns(numbers))
    }

    /// The same, with `data` for the edge from one node to another. In an undirected layer the lower comes first.
    ///
    /// [`Edges`](crate::Edges) has an example.
    pub fn layer_with<L: Layer>(
        &self,
        data: impl Fn(u32, u32) -> L::Data + Sync,
    ) -> Result<impl Fn(u32) -> L::Node> {
        self.nodes::<L>(&|from, to, _| data(from, to))
    }

    fn nodes<'a, L: Layer>(
        &'a self,
        data: DataOf<'_, L::Data>,
    ) -> Result<impl Fn(u32) -> L::Node + use<'a, L>> {
        if self.reverse.is_some() && !is_directed::<L>() {
            return Err(Error::Usage("a directed network cannot be an undirected layer".into()));
        }
        let node = |list: usize| self.ranks.own_key(list as u64).0 as u32;
        let edges = |lists: &'a Lists, is_reverse: bool| {
            lists.edges(&|list, other, numbers| {
                let is_swapped = if is_directed::<L>() { is_reverse } else { other < node(list) };
                if is_swapped {
                    data(other, node(list), numbers)
                } else {
                    data(node(list), other, numbers)
                }
            })
        };
        let out = edges(&self.lists, false);
        let back =
            is_directed::<L>().then(|| edges(self.reverse.as_ref().unwrap_or(&self.lists), true));
        Ok(move |node| {
            let list = self.position(node) as usize;
            L::node(out(list), || back.as_ref().expect("it is directed")(list))
        })
    }
}

pub(crate) fn is_directed<L: Layer>() -> bool {
    TypeId::of::<L>() != TypeId::of::<L::Reverse>()
}
