//! Scenes: entities as text that people edit and diff. `docs/scenes.md` specifies the format.
//!
//! A [`Scene`] is a document, and knows no component type. Types come in when it is loaded.

mod check;
mod dacha;
mod instances;
mod item;
mod load;
mod loaded;
mod order;
mod origins;
mod parts;
mod rename;
mod save;
mod saved_origins;
mod text;

use std::fmt::Display;
use std::str::FromStr;

use item::Item;
pub use loaded::{Loaded, SceneId};
pub(crate) use origins::Origins;
pub(crate) use saved_origins::SavedOrigins;
use text::Node;

use crate::base::fields::Value;
use crate::base::fields::text::{json, yaml};
use crate::base::{Error, Result, listed, quoted};

const FORMAT: u32 = 1;

/// Entities and templates, as a YAML or JSON file has them.
///
/// ```standalone_crate
/// # use throng::{Scene, prelude::*};
/// #[derive(Component, Clone)]
/// struct Health { #[field(default = 100.0)] points: f32 }
///
/// let text = "\
/// Scene: Arena
/// Format: 1
/// Templates:
///   - Entity: 1
///     Name: Goblin
///     Health:
///       points: 30.0
/// Entities:
///   - Entity: 2
///     Template: Goblin
///     Tags: [boss]
/// ";
/// let mut world = World::new();
/// let goblin = world.load_scene(&text.parse()?)?.entities[0];
/// assert_eq!(world.get::<Health>(goblin).unwrap().points, 30.0);
/// assert_eq!(world.save_scene(None)?.to_yaml(), text);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// What people call it.
    pub name: String,
    /// Both are in tree order, with ids that are unique among both, and with parents and templates that exist.
    templates: Vec<Item>,
    entities: Vec<Item>,
    /// The file's other top-level entries, which are written back as they are.
    pub extras: Vec<(String, Value)>,
    is_imported: bool,
}

/// 0 stands for no line.
fn refuse(line: u32, cause: impl Display) -> Error {
    Error::Scene { line: (line != 0).then_some(line as usize), cause: cause.to_string() }
}

impl Scene {
    /// Reads a file of Throng, Hazel or Timefall, or imports one of dacha.
    ///
    /// A dacha file holds several scenes: `name` picks one, and without it its start scene is taken.
    pub fn from_bytes(bytes: &[u8], name: Option<&str>) -> Result<Self> {
        let root = text::parse(&text::decode(bytes)?)?;
        let scene = match root.value.get("scenes") {
            Some(_) if root.value.get("Entities").is_none() => dacha::import(root, name)?,
            _ => Self::from_node(root)?,
        };
        match name.filter(|&name| name != scene.name) {
            Some(name) => Err(no_such_scene(name, [&*scene.name].into_iter())),
            None => Ok(scene),
        }
    }

    /// A scene of these items of `Entities`, such as the rows of a table. Each has the line that
    /// errors should name. One without `Entity` gets its position, from 1, as its id.
    pub fn from_items(items: impl IntoIterator<Item = (usize, Value)>) -> Result<Self> {
        let nodes = (1u64..).zip(items).map(|(id, (line, mut value))| {
            if value.get("Entity").is_none() {
                value.set("Entity", id);
            }
            // A file has the item within a list within a map.
            text::check_depth(2 + value.depth()).map_err(|cause| refuse(line as u32, cause))?;
            Ok(Node::at(line as u32, value))
        });
        Self::assemble(String::new(), Vec::new(), nodes.collect::<Result<_>>()?, Vec::new())
    }

    fn from_node(root: Node) -> Result<Self> {
        let (mut name, mut templates, mut entities, mut extras) = (None, None, None, Vec::new());
        let entries = root.into_entries("a scene, which is a map with `Entities`")?;
        if let Some((_, format)) = entries.iter().find(|(key, _)| key == "Format") {
            match format.value.number().and_then(|number| number.as_integer::<u32>()) {
                Some(FORMAT) => {}
                Some(newer @ FORMAT..) => {
                    let cause = format!(
                        "the scene has the newer format {newer}, and this program reads up to {FORMAT}; upgrade Throng"
                    );
                    return Err(refuse(format.line(), cause));
                }
                _ => {
                    return Err(refuse(
                        format.line(),
                        format.expected("a version from 1 after `Format`"),
                    ));
                }
            }
        }
        for (key, node) in entries {
            match &*key {
                "Format" => {}
                "Scene" if node.value.depth() == 0 => {
                    name = node.value.spelling().map(String::from)
                }
                "Scene" => return Err(refuse(node.line(), node.expected("a name after `Scene`"))),
                "Templates" => templates = Some(node.into_items("a list of templates")?),
                "Entities" => entities = Some(node.into_items("a list of entities")?),
                _ => extras.push((key, node.value)),
            }
        }
        if entities.is_none() && templates.is_none() && (name.is_none() || !extras.is_empty()) {
            return Err(refuse(0, "this is not a scene: it has no list `Entities`"));
        }
        Self::assemble(
            name.unwrap_or_default(),
            templates.unwrap_or_default(),
            entities.unwrap_or_default(),
            extras,
        )
    }

    fn assemble(
        name: String,
        templates: Vec<Node>,
        entities: Vec<Node>,
        extras: Vec<(String, Value)>,
    ) -> Result<Self> {
        let templates = order::arrange(
            templates.into_iter().map(|node| Item::parse(node, None)).collect::<Result<_>>()?,
        )?;
        let known = item::Templates::new(&templates);
        let entities = order::arrange(
            entities
                .into_iter()
                .map(|node| Item::parse(node, Some(&known)))
                .collect::<Result<_>>()?,
        )?;
        Self::checked(Self { name, templates, entities, extras, is_imported: false })
    }

    fn checked(self) -> Result<Self> {
        let known = item::Templates::new(&self.templates);
        match self.entities.iter().find(|item| known.get(item.id).is_some()) {
            Some(item) => Err(item.refuse(item.line, "a template has the same id")),
            None => Ok(self),
        }
    }

    /// Whether it was taken from a file of dacha. Writing it there would drop the file's other scenes.
    pub fn is_imported(&self) -> bool {
        self.is_imported
    }

    /// Its text as YAML.
    pub fn to_yaml(&self) -> String {
        yaml(&self.to_value())
    }

    /// Its text as JSON.
    pub fn to_json(&self) -> String {
        json(&self.to_value())
    }

    fn to_value(&self) -> Value {
        let known = item::Templates::new(&self.templates);
        let list = |items: &[Item]| items.iter().map(|item| item.to_value(&known)).collect();
        let mut entries =
            vec![("Scene".into(), self.name.as_str().into()), ("Format".into(), FORMAT.into())];
        entries.extend(
            (!self.templates.is_empty()).then(|| ("Templates".into(), list(&self.templates))),
        );
        entries.push(("Entities".into(), list(&self.entities)));
        entries.extend(self.extras.iter().cloned());
        Value::Map(entries)
    }
}

fn no_such_scene<'a>(name: &str, names: impl Iterator<Item = &'a str>) -> Error {
    refuse(
        0,
        format_args!("there is no scene {} in the file, only {}", quoted(name), listed(names)),
    )
}

impl FromStr for Scene {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::from_bytes(text.as_bytes(), None)
    }
}
