//! The title and the header: how many of what, and the box.

use throng::glam::DVec3;
use throng_sim::space::Space;

use super::Fault;
use super::text::Line;

const BOUNDS: [&str; 3] = ["xlo xhi", "ylo yhi", "zlo zhi"];
/// The other way to give a box, by the vectors of its edges.
const EDGES: [&str; 3] = ["avec", "bvec", "cvec"];
/// What is left of a right angle's cosine when a tool works a box out from its angles.
const ROUNDING: f64 = 1e-12;

#[derive(Default)]
pub(super) struct Header {
    /// As the title of a newer LAMMPS gives them.
    pub(super) units: Option<String>,
    atoms: Option<usize>,
    bounds: [Option<[f64; 2]>; 3],
    sides: [Option<f64>; 3],
    origin: Option<DVec3>,
}

impl Header {
    pub(super) fn read_title(&mut self, line: &Line<'_>) -> Result<(), Fault> {
        match line.words[..] {
            [.., "units", "=", units] => self.units = Some(units.chars().take(20).collect()),
            // The title has been left out.
            [count, "atoms"] => self.atoms = count.parse().ok(),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn read(&mut self, line: &Line<'_>) -> Result<(), Fault> {
        match line.words[..] {
            [count, "atoms"] => self.atoms = Some(line.count(count)?),
            [count, "atom", "types"] => match line.count(count)? {
                1 => {}
                types => {
                    return line
                        .refuse(format!("`lj` supports one atom type, not {types} atom types"));
                }
            },
            [low, high, first, second]
                if let Some(axis) =
                    BOUNDS.iter().position(|&it| it == format!("{first} {second}")) =>
            {
                let [low, high] = [line.real(low)?, line.real(high)?];
                if low >= high {
                    return line.refuse(format!("{first} must be below {second}"));
                }
                if self.bounds[axis].replace([low, high]).is_some() {
                    return line.refuse(format!("`{first} {second}` is given twice"));
                }
            }
            [xy, xz, yz, "xy", "xz", "yz"] => {
                if line.vector([xy, xz, yz])?.abs().max_element() > ROUNDING {
                    return line
                        .refuse("a tilted (triclinic) box is not supported: xy xz yz must be 0");
                }
            }
            [x, y, z, name] if let Some(axis) = EDGES.iter().position(|&it| it == name) => {
                let mut edge = line.vector([x, y, z])?;
                let side = std::mem::take(&mut edge[axis]);
                if side <= 0.0 || edge.abs().max_element() > ROUNDING * side {
                    let along = ["x", "y", "z"][axis];
                    return line.refuse(format!(
                        "a tilted (general triclinic) box is not supported: {name} must point along {along}"
                    ));
                }
                if self.sides[axis].replace(side).is_some() {
                    return line.refuse(format!("`{name}` is given twice"));
                }
            }
            [x, y, z, "abc", "origin"] => {
                if self.origin.replace(line.vector([x, y, z])?).is_some() {
                    return line.refuse("`abc origin` is given twice");
                }
            }
            [
                count,
                what @ ("bonds" | "angles" | "dihedrals" | "impropers" | "ellipsoids" | "lines"
                | "triangles" | "bodies"),
            ] => {
                if line.count(count)? != 0 {
                    return line.refuse(format!("{what} are not supported, only single atoms"));
                }
            }
            [_, "bond" | "angle" | "dihedral" | "improper", "types"]
            | [_, "extra", _, "per", "atom"] => {}
            _ => return line.malformed("a LAMMPS data file's header, such as `4000 atoms`"),
        }
        Ok(())
    }

    pub(super) fn atoms(&self) -> Result<usize, Fault> {
        match self.atoms {
            None => Err(Fault::of_file("the header has no line `N atoms`")),
            Some(0) => Err(Fault::of_file("the header says 0 atoms")),
            Some(atoms) => Ok(atoms),
        }
    }

    pub(super) fn space(&self) -> Result<Space<DVec3>, Fault> {
        let (mut low, mut high) = (DVec3::ZERO, DVec3::ZERO);
        let has_edges = self.origin.is_some() || self.sides != [None; 3];
        if has_edges && self.bounds != [None; 3] {
            return Err(Fault::of_file(
                "the header gives the box both by its bounds and by its edges",
            ));
        }
        for axis in 0..3 {
            let start = self.origin.unwrap_or_default()[axis];
            let bounds = self.bounds[axis].or(self.sides[axis].map(|side| [start, start + side]));
            let name = if has_edges { EDGES[axis] } else { BOUNDS[axis] };
            let missing = || Fault::of_file(format!("the header has no line `{name}`"));
            [low[axis], high[axis]] = bounds.ok_or_else(missing)?;
        }
        Space::periodic(low, high).map_err(|_| Fault::of_file("the box is too large"))
    }
}
