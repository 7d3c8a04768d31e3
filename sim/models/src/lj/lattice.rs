//! A start on a face-centred cubic lattice, with random velocities.

use throng::glam::{DVec3, U64Vec3};
use throng::prelude::*;
use throng_sim::space::Space;
use throng_sim::{Error, Result, Setup};

use super::{Atom, AtomVelocity, Lj, Start, count, temperature};

/// The four atoms of a cubic cell of side 1.
const BASIS: [[f64; 3]; 4] = [[0.0, 0.0, 0.0], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5]];

/// The lattice with the number of atoms nearest to that asked for. [`heat`] scales its velocities.
pub(super) fn fcc(model: &Lj, world: &World, setup: &mut Setup) -> Result<Start> {
    let spacing = libm::cbrt(4.0 / model.density);
    let fewest = (2.0 * model.cutoff / spacing).ceil() as u64;
    let (asked, least) = (setup.entities(), 4 * fewest.pow(3));
    if 2 * asked < least {
        return Err(Error::Usage(format!(
            "a box twice the cutoff across takes at least {least} atoms, not {asked}; \
             raise --entities or lower `cutoff`"
        )));
    }
    let cells = shape(asked, fewest);
    let (U64Vec3 { x, y, z }, atoms) = (cells, 4 * cells.element_product());
    if atoms != asked {
        setup.note(format!("the nearest fcc lattice has {atoms} atoms, in {x} × {y} × {z} cells"));
    }

    let rng = world.rng("velocities");
    let atom = |Key(number)| {
        let (cell, site) = (number / 4, BASIS[number as usize % 4]);
        let corner = U64Vec3::new(cell % x, cell / x % y, cell / x / y).as_dvec3();
        let mut rng = rng.fork(number);
        let velocity = DVec3::new(rng.uniform(), rng.uniform(), rng.uniform()) - 0.5;
        Atom { key: Key(number + 1), position: (corner + DVec3::from(site)) * spacing, velocity }
    };
    let space = Space::periodic(DVec3::ZERO, cells.as_dvec3() * spacing)?;
    Ok(Start { space, mass: 1.0, atoms: world.ranks().own_keys(atoms).map(atom).collect() })
}

/// The cells along each axis. Of the shapes up to twice as long as wide that come nearest to `atoms`,
/// it is the most like a cube.
fn shape(atoms: u64, fewest: u64) -> U64Vec3 {
    let cube = (libm::cbrt(atoms as f64 / 4.0) as u64 + 1).max(fewest);
    let bases = (fewest..=cube).flat_map(|x| (x..=2 * x).map(move |y| (x, y)));
    let shapes = bases.map(|(x, y)| {
        let nearest = (atoms + 2 * x * y) / (4 * x * y);
        U64Vec3::new(x, y, nearest.clamp(y, 2 * x))
    });
    let cost = |shape: &U64Vec3| (atoms.abs_diff(4 * shape.element_product()), shape.z - shape.x);
    shapes.min_by_key(cost).expect("the cube is one of them")
}

/// Stops the centre of mass, and scales the velocities to a temperature.
pub(super) fn heat(world: &mut World, wanted: f64) -> Result<()> {
    let count = count(world)?;
    let mut atoms = world.query::<&mut AtomVelocity>()?;
    let mean = DVec3::from([0, 1, 2].map(|axis| atoms.sum(|velocity| velocity.0[axis]))) / count;
    atoms.par_for_each(|velocity| velocity.0 -= mean);

    let scale = (wanted / temperature(world)?).sqrt();
    world.query::<&mut AtomVelocity>()?.par_for_each(|velocity| velocity.0 *= scale);
    Ok(())
}
