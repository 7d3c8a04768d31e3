//! A LAMMPS data file is refused as a bad input, or gives atoms that have their first forces.
#![no_main]

use throng_fuzz::{as_file, seed};
use throng_models::Lj;
use throng_sim::{Options, Simulation};

const SEEDS: [&str; 4] = [
    "LAMMPS data file, units = lj\n\n2 atoms\n1 atom types\n\n-3 2.625 xlo xhi\n0 6.25 ylo yhi\n\
     10 15.625 zlo zhi\n\nMasses\n\n1 2\n\nPair Coeffs # lj/cut\n\n1 1 1\n\nAtoms # atomic\n\n\
     1 1 0 1 11 0 -1 2\n7 1 1.1 1 11 0 0 0\n\nVelocities\n\n7 0 0.5 0\n1 1.5D+00 0 0\n",
    "1 atoms\r\n0 bonds\r\n0 bond types\r\n0 0 0 xy xz yz\r\n0 1e9 xlo xhi\r\n0 5 ylo yhi\r\n\
     0 5 zlo zhi\r\nAtom Type Labels\r\n1 Ar\r\nPairIJ Coeffs # lj/cut/opt\r\n1 1 1 1 2.5\r\n\
     Atoms\r\n1 Ar 1 2 3",
    "# OVITO\n\n2 atoms\n6 0 0 avec\n1e-16 6 0 bvec\n0 0 6 cvec\n-1 0 2 abc origin\n\n\
     Atoms # full\n\n1 1 1 0.0 1 1 1 0 0 0\n2 2 1 -0 2.5 1 1 0 0 0\n",
    "\n2 atoms\n0 6 xlo xhi\n0 6 ylo yhi\n0 6 zlo zhi\nAtoms # charge\n1 1 0 1 1 1\n2 1 0 1.2 1 1\n",
];

libfuzzer_sys::fuzz_target!(init: seed("lammps", SEEDS), |input: &[u8]| {
    let options = Options::new().input(as_file("atoms.data", input));
    match Simulation::new(Lj::default(), &options) {
        Ok(mut simulation) => _ = simulation.step(),
        Err(error) => assert_eq!(error.exit_status(), 2, "{error}"),
    }
});
