//! A report for people, for the terminal or as Markdown. Users' text stays text in both.

use console::{Alignment, measure_text_width, pad_str, style};

use crate::output::one_line;

/// Stands for a backtick of users' text. That has no control characters, since they are spelled out.
const BACKTICK: char = '\u{1}';

/// Users' text, as part of a block's.
pub(super) fn plain(text: &str) -> String {
    one_line(text).replace('`', &BACKTICK.to_string())
}

/// The same, marked as a name.
pub(super) fn name(text: &str) -> String {
    format!("`{}`", plain(text))
}

/// A block's text, or part of it, as it is shown.
fn shown(text: &str) -> String {
    one_line(&text.replace(BACKTICK, "`"))
}

#[derive(Default)]
pub(super) struct Report(pub(super) Vec<Block>);

/// In its text, names stand between backticks.
pub(super) enum Block {
    Heading(String),
    Paragraph(String),
    List(Vec<String>),
    /// The first row is the header, and the first column holds names or labels.
    Table(Vec<Vec<Cell>>),
    /// A command's messages.
    Verbatim(String),
    /// A named part, which Markdown folds away unless it is open.
    Part {
        name: String,
        is_open: bool,
        report: Report,
    },
}

pub(super) enum Cell {
    Text(String),
    Name(String),
}

impl Report {
    pub(super) fn plain(&self) -> String {
        self.0.iter().filter_map(Block::plain).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn markdown(&self) -> String {
        self.0.iter().map(Block::markdown).collect::<Vec<_>>().join("\n")
    }
}

impl Block {
    /// The terminal shows only the open parts.
    fn plain(&self) -> Option<String> {
        Some(match self {
            Self::Heading(text) => format!("{}\n", style(shown(text)).bold()),
            Self::Paragraph(text) => shown(text) + "\n",
            Self::List(items) => items.iter().map(|it| format!("  - {}\n", one_line(it))).collect(),
            Self::Table(rows) => plain_table(rows),
            Self::Verbatim(text) => text.lines().map(|line| one_line(line) + "\n").collect(),
            Self::Part { is_open: false, .. } => return None,
            Self::Part { name, report, .. } => {
                format!("{}\n{}", style(format!("== {}", one_line(name))).bold(), report.plain())
            }
        })
    }

    fn markdown(&self) -> String {
        match self {
            Self::Heading(text) => format!("### {}\n", prose(text)),
            Self::Paragraph(text) => prose(text) + "\n",
            Self::List(items) => items.iter().map(|it| format!("- {}\n", prose(it))).collect(),
            Self::Table(rows) => {
                let line = |row: &Vec<Cell>| {
                    let cells = row.iter().map(|cell| match cell {
                        Cell::Text(text) => prose(text),
                        Cell::Name(name) => code(name),
                    });
                    cells.map(|cell| format!("| {} ", cell.replace('|', "\\|"))).collect::<String>()
                        + "|\n"
                };
                let rule = format!("| --- |{}\n", " ---: |".repeat(rows[0].len() - 1));
                line(&rows[0]) + &rule + &rows[1..].iter().map(line).collect::<String>()
            }
            Self::Verbatim(text) => format!("{0}\n{text}\n{0}\n", fence(text, 3)),
            Self::Part { name, is_open, report } => format!(
                "<details{}><summary>{}</summary>\n\n{}\n</details>\n",
                if *is_open { " open" } else { "" },
                maud::html!(code { (one_line(name)) }).into_string(),
                report.markdown()
            ),
        }
    }
}

fn plain_table(rows: &[Vec<Cell>]) -> String {
    let text = |(Cell::Text(text) | Cell::Name(text)): &Cell| shown(text);
    let rows: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(text).collect()).collect();
    let width = |column: usize| rows.iter().map(|row| measure_text_width(&row[column])).max();
    let widths: Vec<_> = (0..rows[0].len()).filter_map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            let side = if column == 0 { Alignment::Left } else { Alignment::Right };
            format!("  {}", pad_str(cell, width, side, None))
        });
        format!("{}\n", cells.collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}

/// Names become code, and nothing else means anything to Markdown, whatever the names hold.
fn prose(text: &str) -> String {
    let escape = |letter| match letter {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '~' | '#' | '$' | '@' => {
            format!("\\{letter}")
        }
        _ => letter.to_string(),
    };
    let parts = text.split('`').enumerate().filter(|(_, part)| !part.is_empty());
    let parts = parts.map(|(index, part)| match index % 2 {
        0 => shown(part).chars().map(escape).collect(),
        _ => code(&shown(part)),
    });
    // Two names in a row would make one longer fence.
    parts.fold(String::new(), |all, part: String| {
        let gap = if all.ends_with('`') && part.starts_with('`') { " " } else { "" };
        all + gap + &part
    })
}

fn code(name: &str) -> String {
    let space = if name.contains('`') { " " } else { "" };
    format!("{0}{space}{1}{space}{0}", fence(name, 1), one_line(name))
}

/// More backticks than stand together anywhere in `text`.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text_in_markdown() {
        let row = |name: &str| vec![Cell::Name(name.into()), Cell::Text("<b>".into())];
        let table = Block::Table(vec![row("P<A>"), row("a|b\n"), row("`x`")]);
        assert_eq!(
            table.markdown(),
            "| `P<A>` | \\<b\\> |\n| --- | ---: |\n| `a\\|b\\n` | \\<b\\> |\n| `` `x` `` | \\<b\\> |\n"
        );
        assert_eq!(prose("`a`<img>`b` and `P<A>`"), "`a`\\<img\\>`b` and `P<A>`");
        assert_eq!(
            prose(&format!("{} or {}", name("a`<b>"), plain("`c`"))),
            "`` a`<b> `` or \\`c\\`"
        );
    }
}
