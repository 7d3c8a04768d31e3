//! A scene that stays in its file, and is read an item at a time.
//!
//! The first reading keeps the outline and all that is no entity. Each later one gives the items, and ends
//! by checking that the file is still the same.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Read, Write};

use rustc_hash::FxHashMap;

use super::instances::Instances;
use super::item::{Item, Templates};
use super::load::{Contents, Items};
use super::outline::{Draft, Outline};
use super::text::{Document, MOST_BYTES, Node, changed};
use super::write::{SceneFormat, write};
use super::{Scene, templates_of};
use crate::base::fields::Value;
use crate::base::{Error, Result};

/// A scene that is read from its file whenever it is needed, and so takes little memory however large it is.
///
/// A [`Scene`] holds all its values, which takes many times the memory of the entities that it gives.
///
/// ```standalone_crate
/// # use throng::{SceneFile, SceneFormat, prelude::*};
/// # use std::fs::File;
/// #[derive(Component, Clone)]
/// struct Position(Vec3);
///
/// # let path = std::env::temp_dir().join(format!("throng-dust-{}.json", std::process::id()));
/// let mut world = World::new();
/// world.spawn_batch((0..1000).map(|x| Position(Vec3::X * x as f32)))?;
/// world.write_scene(None, File::create(&path)?, SceneFormat::Json, |name, _| *name = "Dust".into())?;
///
/// let file = SceneFile::open(|| File::open(&path), None)?;
/// assert_eq!((file.name(), file.entity_count()), ("Dust", 1000));
/// let mut copy = World::new();
/// copy.load_scene_file(&file)?;
/// assert_eq!(copy.first_difference(&world), None);
///
/// assert!(file.check()?.unknown.is_empty() && file.extras().is_empty() && file.other_scenes().is_empty());
/// let mut yaml = Vec::new();
/// file.write(&mut yaml, SceneFormat::Yaml)?;
/// assert_eq!(yaml, file.to_scene()?.to_yaml().as_bytes());
///
/// let waiting = World::new().preload_scene_file(&file)?;
/// assert_eq!(waiting.entities.len(), 1000);
/// # std::fs::remove_file(&path)?;
/// # Ok::<(), throng::Error>(())
/// ```
pub struct SceneFile<'a> {
    /// It has the entities only if they cannot be read one by one, as those of dacha.
    head: Scene,
    outline: Outline,
    instances: Instances,
    /// If `head` lacks the entities: the file, and its checksum.
    file: Option<(Source<'a>, u64)>,
}

struct Source<'a> {
    open: Box<dyn Fn() -> io::Result<Box<dyn Read + 'a>> + 'a>,
    most_held: u64,
}

impl<'a> SceneFile<'a> {
    /// Reads a file through, as [`Scene::from_bytes`] does, but keeps only how its entities are related.
    /// `open` is called for each reading, and gives the file from its start.
    pub fn open<R: Read + 'a>(
        open: impl Fn() -> io::Result<R> + 'a,
        name: Option<&str>,
    ) -> Result<Self> {
        Self::open_within(open, name, MOST_BYTES)
    }

    /// The same, where the values of at most `most_held` bytes of text may be in memory at a time.
    #[doc(hidden)]
    pub fn open_within<R: Read + 'a>(
        open: impl Fn() -> io::Result<R> + 'a,
        name: Option<&str>,
        most_held: u64,
    ) -> Result<Self> {
        let open = Box::new(move || Ok(Box::new(open()?) as Box<dyn Read>));
        Self::survey(Source { open, most_held: most_held.min(MOST_BYTES) }, name)
    }

    fn survey(source: Source<'a>, name: Option<&str>) -> Result<Self> {
        let mut document = source.document()?;
        let Some(first) = document.next_item() else {
            return Scene::from_root(document.finish()?.0, name)?.try_into();
        };
        let early = document.entry_so_far("Templates").unwrap_or_default();
        let early = templates_of(early).unwrap_or_default();
        // A fault in an item counts only once the file is known to be a scene of this format.
        let draft = draft_of(Some(first), &mut document, &Templates::new(&early));
        let (root, checksum) = document.finish()?;
        let head = Scene::from_root(root, name)?;

        let templates = Templates::new(&head.templates);
        let draft = match early.len() == head.templates.len() {
            true => draft?,
            false => {
                drop(draft);
                let mut document = source.document()?;
                let draft = draft_of(document.next_item(), &mut document, &templates)?;
                check_unchanged(document, checksum).map(|()| draft)?
            }
        };
        let fetch = |position| {
            let mut document = source.document()?;
            (0..position).try_for_each(|_| document.known_item().map(drop))?;
            Item::parse(document.known_item()?, Some(&templates))
        };
        let outline = draft.finish(&templates, &fetch)?;
        let instances = Instances::of(&outline, &templates, &fetch)?;
        Ok(Self { head, outline, instances, file: Some((source, checksum)) })
    }

    /// What people call it.
    pub fn name(&self) -> &str {
        &self.head.name
    }

    /// The file's other top-level entries.
    pub fn extras(&self) -> &[(String, Value)] {
        &self.head.extras
    }

    /// As [`Scene::other_scenes`].
    pub fn other_scenes(&self) -> &[String] {
        self.head.other_scenes()
    }

    /// How many entities loading it gives.
    pub fn entity_count(&self) -> usize {
        self.instances.len()
    }

    /// Writes it anew, as [`Scene::to_yaml`] or [`Scene::to_json`] would.
    pub fn write(&self, mut out: impl Write, format: SceneFormat) -> Result<()> {
        write(&self.head, &mut self.in_tree_order()?, &mut out, format)
    }

    /// Reads all of it into memory.
    pub fn to_scene(&self) -> Result<Scene> {
        let entities = self.in_tree_order()?.map(|item| item.map(Cow::into_owned));
        Ok(Scene { entities: entities.collect::<Result<_>>()?, ..self.head.clone() })
    }

    fn in_tree_order(&self) -> Result<impl Iterator<Item = Result<Cow<'_, Item>>>> {
        let (mut items, mut positions) =
            (Some(self.contents()?.items), self.outline.in_tree_order());
        Ok(std::iter::from_fn(move || {
            let Some(position) = positions.next() else {
                return items.take()?.finish().err().map(Err);
            };
            let item = items.as_mut()?.take(position);
            Some(item.map(|item| Cow::Owned(self.outline.placed(position, item.into_owned()))))
        }))
    }

    /// Begins another reading.
    pub(crate) fn contents(&self) -> Result<Contents<'_>> {
        let Self { head, outline, instances, file } = self;
        let items: Box<dyn Items> = match file {
            None => Box::new(&head.entities[..]),
            Some((source, checksum)) => Box::new(Reading {
                document: source.document()?,
                checksum: *checksum,
                templates: Templates::new(&head.templates),
                next: 0,
                early: FxHashMap::default(),
                room: source.most_held as usize,
            }),
        };
        Ok(Contents { head, outline, instances, items })
    }
}

impl TryFrom<Scene> for SceneFile<'_> {
    type Error = Error;

    /// It stays in memory.
    fn try_from(head: Scene) -> Result<Self> {
        let (outline, instances) = head.outline()?;
        Ok(Self { head, outline, instances, file: None })
    }
}

impl fmt::Debug for SceneFile<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SceneFile").field("name", &self.name()).finish_non_exhaustive()
    }
}

impl Source<'_> {
    fn document(&self) -> Result<Document<'_>> {
        Ok(Document::in_items((self.open)()?, self.most_held))
    }
}

/// Of `first` and the items that follow.
fn draft_of(
    first: Option<Node>,
    rest: &mut Document<'_>,
    templates: &Templates<'_>,
) -> Result<Draft> {
    let (mut draft, mut next) = (Draft::default(), first);
    while let Some(node) = next {
        draft.add(&Item::parse(node, Some(templates))?, templates)?;
        next = rest.next_item();
    }
    Ok(draft)
}

fn check_unchanged(document: Document<'_>, checksum: u64) -> Result<()> {
    if document.finish()?.1 == checksum { Ok(()) } else { Err(changed()) }
}

struct Reading<'a> {
    document: Document<'a>,
    checksum: u64,
    templates: Templates<'a>,
    /// The position of the document's next item.
    next: usize,
    /// Those that the file has before their turn, as a child before its parent.
    early: FxHashMap<usize, Item>,
    /// For how many more values of those. A value is at least a byte of text.
    room: usize,
}

impl Items for Reading<'_> {
    fn take(&mut self, position: usize) -> Result<Cow<'_, Item>> {
        let weight =
            |item: &Item| 1 + item.parts.iter().map(|it| it.1.value.weight()).sum::<usize>();
        if let Some(item) = self.early.remove(&position) {
            self.room += weight(&item);
            return Ok(Cow::Owned(item));
        }
        loop {
            let node = self.document.known_item()?;
            let item = Item::parse(node, Some(&self.templates))?;
            self.next += 1;
            if self.next == position + 1 {
                return Ok(Cow::Owned(item));
            }
            let advice =
                "too many items wait for their turn; list each parent just before its descendants";
            let room = self.room.checked_sub(weight(&item));
            self.room = room.ok_or_else(|| item.refuse(item.line, advice))?;
            self.early.insert(self.next - 1, item);
        }
    }

    fn is_stream(&self) -> bool {
        true
    }

    fn finish(self: Box<Self>) -> Result<()> {
        check_unchanged(self.document, self.checksum)
    }
}
