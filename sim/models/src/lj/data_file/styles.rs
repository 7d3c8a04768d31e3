//! The atom styles, which are the layouts of the lines in the Atoms section.
//!
//! Without bonds and charges, the styles that have room for them describe the same atoms as `atomic`.

use super::Fault;
use super::text::Line;

#[derive(Clone, Copy)]
pub(super) struct Style {
    name: &'static str,
    has_molecule: bool,
    has_charge: bool,
}

const SUPPORTED: [Style; 6] = [
    Style { name: "atomic", has_molecule: false, has_charge: false },
    Style { name: "full", has_molecule: true, has_charge: true },
    Style { name: "charge", has_molecule: false, has_charge: true },
    Style { name: "molecular", has_molecule: true, has_charge: false },
    Style { name: "bond", has_molecule: true, has_charge: false },
    Style { name: "angle", has_molecule: true, has_charge: false },
];

/// Some tools write the columns' names in the comment instead, so only these words name another style.
const OTHERS: &str = "amoeba body bpm/sphere dielectric dipole dpd edpd electron ellipsoid hybrid line mdpd \
                      oxdna peri smd sph sphere spin tdpd template tri";

impl Style {
    /// The style that a `heading` names in its comment, if `name` is one.
    pub(super) fn named(heading: &Line<'_>, name: &str) -> Result<Option<Self>, Fault> {
        if OTHERS.split(' ').any(|other| other == name) {
            let supported = SUPPORTED.map(|style| style.name).join(", ");
            return heading
                .refuse(format!("the atom style `{name}` is not supported, only {supported}"));
        }
        Ok(SUPPORTED.into_iter().find(|style| style.name == name))
    }

    /// The style that has as many columns as `line`.
    pub(super) fn of(line: &Line<'_>) -> Result<Self, Fault> {
        match line.words.len() {
            6 | 9 => line.refuse(
                "this may be `id type q x y z` or `id molecule type x y z`; \
                 head the section `Atoms # charge` or `Atoms # molecular`",
            ),
            7 | 10 => Ok(SUPPORTED[1]),
            _ => Ok(SUPPORTED[0]),
        }
    }

    /// The words for an atom's id, type and position.
    pub(super) fn read<'a>(
        self,
        line: &Line<'a>,
    ) -> Result<(&'a str, &'a str, [&'a str; 3]), Fault> {
        let kind = 1 + usize::from(self.has_molecule);
        let position = kind + 1 + usize::from(self.has_charge);
        match line.words.get(position..) {
            Some(&[x, y, z, ref images @ ..]) if are_image_flags(images) => {
                if self.has_charge && line.real(line.words[kind + 1])? != 0.0 {
                    return line.expected(
                        "the charge 0, since `lj` has no electrostatics",
                        line.words[kind + 1],
                    );
                }
                Ok((line.words[0], line.words[kind], [x, y, z]))
            }
            _ => {
                let molecule = if self.has_molecule { " molecule" } else { "" };
                let (name, charge) = (self.name, if self.has_charge { " q" } else { "" });
                line.malformed(&format!("the {name} style's `id{molecule} type{charge} x y z`, with 3 image flags or none"))
            }
        }
    }
}

/// They count how often an atom has crossed the box, on which nothing here depends.
fn are_image_flags(words: &[&str]) -> bool {
    matches!(words.len(), 0 | 3) && words.iter().all(|word| word.parse::<i64>().is_ok())
}
