//! Writing a scene's text, an item at a time.

use std::borrow::Cow;
use std::io::Write;

use super::item::{Item, Templates};
use super::parts::Keys;
use super::spelling::{keep_spellings, keep_whole_numbers};
use super::{FORMAT, Scene};
use crate::base::Result;
use crate::base::fields::Value;
use crate::base::fields::text::{json, yaml, yaml_entry};

/// How much text is gathered for one write.
const PIECE: usize = 1 << 13;

/// The language of a scene's text. [`SceneFile`](crate::SceneFile) has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SceneFormat {
    /// YAML 1.2, which readers of version 1.1 take to mean the same.
    Yaml,
    /// JSON.
    Json,
}

pub(super) type ItemStream<'a, 'i> = &'a mut dyn Iterator<Item = Result<Cow<'i, Item>>>;

/// Writes `head` with other `entities` than its own.
pub(super) fn write(
    head: &Scene,
    entities: ItemStream<'_, '_>,
    out: &mut dyn Write,
    format: SceneFormat,
) -> Result<()> {
    let (is_json, templates) = (format == SceneFormat::Json, Templates::new(&head.templates));
    let mut writer = Writer {
        out,
        text: String::new(),
        is_json,
        has_begun: false,
        templates,
        keys: Keys::default(),
    };
    writer.entry("Scene", head.name.as_str().into());
    writer.entry("Format", FORMAT.into());
    if !head.templates.is_empty() {
        writer.list("Templates", &mut head.templates.iter().map(|item| Ok(Cow::Borrowed(item))))?;
    }
    writer.list("Entities", entities)?;
    head.extras.iter().for_each(|(key, value)| writer.entry(key, value.clone()));
    writer.text.push_str(if is_json { "\n}\n" } else { "" });
    writer.out.write_all(writer.text.as_bytes())?;
    Ok(writer.out.flush()?)
}

struct Writer<'a> {
    out: &'a mut dyn Write,
    /// What is yet to be written.
    text: String,
    is_json: bool,
    has_begun: bool,
    templates: Templates<'a>,
    keys: Keys,
}

impl Writer<'_> {
    fn json_key(&mut self, key: &str) {
        self.text.push_str(if std::mem::replace(&mut self.has_begun, true) {
            ",\n  "
        } else {
            "{\n  "
        });
        json(&mut self.text, &key.into(), 0);
        self.text.push_str(": ");
    }

    fn entry(&mut self, key: &str, mut value: Value) {
        if self.is_json {
            self.json_key(key);
            keep_whole_numbers(&mut value);
            json(&mut self.text, &value, 2);
        } else {
            yaml_entry(&mut self.text, key, value);
        }
    }

    fn list(&mut self, key: &str, items: ItemStream<'_, '_>) -> Result<()> {
        let mut items = items.peekable();
        if items.peek().is_none() {
            self.entry(key, Value::List(Vec::new()));
            return Ok(());
        }
        match self.is_json {
            true => self.json_key(key),
            false => self.text.extend([key, ":\n"]),
        }
        for (position, item) in items.enumerate() {
            let mut item = item?.into_owned();
            if self.is_json {
                item.parts
                    .iter_mut()
                    .for_each(|(key, it)| keep_spellings(key, &mut it.value, &mut self.keys));
                self.text.push_str(if position == 0 { "[\n    " } else { ",\n    " });
                json(&mut self.text, &item.into_value(&self.templates), 4);
            } else {
                self.text.push_str("  - ");
                yaml(&mut self.text, &item.into_value(&self.templates), 4);
            }
            if self.text.len() >= PIECE {
                self.out.write_all(self.text.as_bytes())?;
                self.text.clear();
            }
        }
        self.text.push_str(if self.is_json { "\n  ]" } else { "" });
        Ok(())
    }
}
