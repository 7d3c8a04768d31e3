//! Scenes: entities as text that people edit and diff. `docs/scenes.md` specifies the format.
//!
//! A [`Scene`] is a document, and knows no component type. Types come in when it is loaded.
//! A [`SceneFile`] is the same, but leaves its entities in the file.

mod characters;
mod check;
mod dacha;
mod file;
mod instances;
mod item;
mod load;
mod loaded;
mod origins;
mod outline;
mod parts;
mod positions;
mod rename;
mod reorder;
mod save;
mod saved_origins;
mod spelling;
mod table;
mod table_copy;
mod text;
mod write;

use std::borrow::Cow;
use std::fmt::Display;
use std::str::FromStr;

pub use file::SceneFile;
use instances::Instances;
use item::{Item, Templates};
pub(crate) use load::Contents;
pub use loaded::{Loaded, SceneId};
pub(crate) use origins::Origins;
use outline::{Outline, arrange};
pub(crate) use saved_origins::SavedOrigins;
pub(crate) use table::TableReader;
pub use table_copy::TableCopy;
use text::Node;
pub use write::SceneFormat;

use crate::base::fields::Value;
use crate::base::{Error, Result, listed, quoted};

const FORMAT: u32 = 1;

/// Entities and templates, as a YAML or JSON file has them. For a large one, take a [`SceneFile`].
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
    /// If it was imported: the names of its file's other scenes.
    imported_from: Option<Vec<String>>,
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
        Self::from_root(text::parse(bytes)?, name)
    }

    fn from_root(root: Node, name: Option<&str>) -> Result<Self> {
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
                "Templates" => templates = Some(templates_of(node)?),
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
        templates: Vec<Item>,
        entities: Vec<Node>,
        extras: Vec<(String, Value)>,
    ) -> Result<Self> {
        let known = Templates::new(&templates);
        let entities = entities.into_iter().map(|node| Item::parse(node, Some(&known)));
        let entities = arrange(entities.collect::<Result<_>>()?, &known)?;
        Ok(Self { name, templates, entities, extras, imported_from: None })
    }

    /// Whether it was taken from a file of dacha. Writing it there would drop the file's other scenes.
    pub fn is_imported(&self) -> bool {
        self.imported_from.is_some()
    }

    /// The names of the other scenes in the file that it was taken from.
    ///
    /// ```
    /// let scene: throng::Scene = "Scene: Yard\nEntities: []".parse()?;
    /// assert!(scene.other_scenes().is_empty()); // Only a file of dacha holds several.
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn other_scenes(&self) -> &[String] {
        self.imported_from.as_deref().unwrap_or_default()
    }

    /// Its text as YAML.
    pub fn to_yaml(&self) -> String {
        self.text(SceneFormat::Yaml)
    }

    /// Its text as JSON.
    pub fn to_json(&self) -> String {
        self.text(SceneFormat::Json)
    }

    fn text(&self, format: SceneFormat) -> String {
        let (mut bytes, items) = (Vec::new(), self.entities.iter());
        write::write(self, &mut items.map(|it| Ok(Cow::Borrowed(it))), &mut bytes, format)
            .expect("neither the items nor a vector can fail");
        String::from_utf8(bytes).expect("it was written as text")
    }

    pub(crate) fn outline(&self) -> Result<(Outline, Instances)> {
        outline_of(&self.entities, &self.templates)
    }

    pub(crate) fn contents<'a>(
        &'a self,
        (outline, instances): &'a (Outline, Instances),
    ) -> Contents<'a> {
        Contents { head: self, outline, instances, items: Box::new(&self.entities[..]) }
    }
}

fn outline_of(items: &[Item], templates: &[Item]) -> Result<(Outline, Instances)> {
    let templates = Templates::new(templates);
    let outline = Outline::of(items, &templates)?;
    let instances = Instances::of(&outline, &templates, &|at| Ok(items[at].clone()))?;
    Ok((outline, instances))
}

fn templates_of(list: Node) -> Result<Vec<Item>> {
    let items = list.into_items("a list of templates")?.into_iter().map(|it| Item::parse(it, None));
    arrange(items.collect::<Result<_>>()?, &Templates::new([]))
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
