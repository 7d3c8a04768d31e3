//! The flock follows its rule.

use throng::Key;
use throng::glam::DVec2;
use throng_models::{BirdPosition, BirdVelocity, Flock};
use throng_sim::{Options, Simulation};

type Bird = (DVec2, DVec2);

fn birds(simulation: &mut Simulation<Flock>) -> Vec<Bird> {
    let query = simulation.world.query::<(Key, &BirdPosition, &BirdVelocity)>().unwrap();
    let mut birds: Vec<_> = query.iter().collect();
    birds.sort_by_key(|&(key, ..)| key);
    birds.into_iter().map(|(_, position, velocity)| (position.0, velocity.0)).collect()
}

/// One step of one bird, who looks at every other.
fn naive_step(birds: &[Bird], own: usize, side: f64) -> Bird {
    let (position, velocity) = birds[own];
    let (mut seen, mut urge) = (0.0_f64, DVec2::ZERO);
    for (_, (other, its_velocity)) in birds.iter().enumerate().filter(|&(at, _)| at != own) {
        let offset = other - position - ((other - position) / side).round() * side;
        if offset.length() <= 5.0 {
            seen += 1.0;
            urge += 0.03 * offset + 0.05 * its_velocity;
            urge -= if offset.length() < 1.0 { 0.015 * offset } else { DVec2::ZERO };
        }
    }
    let velocity = (velocity + urge / seen.max(1.0)).normalize();
    ((position + velocity).rem_euclid(DVec2::splat(side)), velocity)
}

#[test]
fn every_step_is_that_of_a_naive_flock() {
    let options = Options::new().entities(200);
    let mut simulation = Simulation::new(Flock::default(), &options).unwrap();
    for _ in 0..30 {
        let before = birds(&mut simulation);
        simulation.step().unwrap();
        for (own, (position, velocity)) in birds(&mut simulation).into_iter().enumerate() {
            let expected = naive_step(&before, own, 100.0);
            assert!(
                position.abs_diff_eq(expected.0, 1e-12) && velocity.abs_diff_eq(expected.1, 1e-12)
            );
        }
    }
    let total: DVec2 = birds(&mut simulation).iter().map(|bird| bird.1).sum();
    assert!((simulation.metric("polarisation").unwrap() - total.length() / 200.0).abs() < 1e-12);
}

#[test]
fn birds_who_all_see_each_other_come_to_fly_one_way() {
    let mut model = Flock::default();
    (model.sight, model.cohesion, model.alignment) = (100.0, 0.0, 0.5);
    let options = Options::new().entities(50);
    let mut simulation = Simulation::new(model, &options).unwrap();
    assert!(simulation.metric("polarisation").unwrap() < 0.4);
    simulation.run().unwrap();
    assert!(simulation.metric("polarisation").unwrap() > 0.99);
}
