//! The title and the header: how many of what, and the box.

use throng::glam::DVec3;
use throng_sim::space::Space;

use super::Fault;
use super::text::Line;

const BOUNDS: [&str; 3] = ["xlo xhi", "ylo yhi", "zlo zhi"];

#[derive(Default)]
pub(super) struct Header {
    /// As the title of a newer LAMMPS gives them.
    pub(super) units: Option<String>,
    atoms: Option<usize>,
    bounds: [Option<[f64; 2]>; 3],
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
                if [line.real(xy)?, line.real(xz)?, line.real(yz)?] != [0.0; 3] {
                    return line
                        .refuse("a tilted (triclinic) box is not supported: xy xz yz must be 0");
                }
            }
            [_, _, _, "avec" | "bvec" | "cvec"] | [_, _, _, "abc", "origin"] => {
                return line.refuse("a tilted (general triclinic) box is not supported");
            }
            [
                count,
                what @ ("bonds" | "angles" | "dihedrals" | "impropers" | "ellipsoids" | "lines"
                | "triangles" | "bodies"),
            ] => {
                if line.count(count)? != 0 {
                    return line.refuse(format!("{what} are not supported, only the atomic style"));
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
        for (axis, name) in BOUNDS.iter().enumerate() {
            let missing = || Fault::of_file(format!("the header has no line `{name}`"));
            [low[axis], high[axis]] = self.bounds[axis].ok_or_else(missing)?;
        }
        Space::periodic(low, high).map_err(|_| Fault::of_file("the box is too large"))
    }
}
