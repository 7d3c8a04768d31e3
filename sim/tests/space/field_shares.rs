//! A rank reads only its share of a field from the checkpoint of one process, and checks all of it.

use std::any::TypeId;
use std::io::Cursor;

use throng::__private::Wanted;
use throng::Checkpoint;
use throng_sim::space::Field;

use crate::*;

#[derive(Resource, Clone)]
struct Moisture(Field);

/// It has another field, so ranks do not divide it.
#[derive(Resource, Clone)]
struct Relief(Field, u32);

#[test]
fn the_shares_make_up_a_field_and_other_resources_stay_whole() {
    let mut field =
        Field::new(Space::bounded(Vec2::ZERO, Vec2::ONE).unwrap(), &[200, 101]).unwrap();
    field.values_mut().iter_mut().zip(0..).for_each(|(value, at)| *value = f64::from(at));
    let (mut world, mut file) = (World::new(), Vec::new());
    world.insert_resource(Moisture(field.clone()));
    world.insert_resource(Relief(field.clone(), 7));
    world.write_checkpoint(&mut file, "").unwrap();
    let read = |file: &[u8], rank| {
        let wanted = Wanted::Share(TypeId::of::<Field>(), (rank, 3));
        Checkpoint::open(Cursor::new(file))?.unpack(wanted).map(|it| it.0)
    };

    let shares = [0, 1, 2].map(|rank| {
        let world = read(&file, rank).unwrap();
        let Relief(relief, number) = world.resource().unwrap();
        assert!((relief.values(), *number) == (field.values(), 7));
        world.resource::<Moisture>().unwrap().0.values().to_vec()
    });
    assert_eq!(shares.each_ref().map(Vec::len), [6733, 6733, 6734]);
    assert!(shares.concat() == field.values());

    let last = 20_199_f64.to_le_bytes();
    let places = file.windows(8).enumerate().filter(|it| it.1 == last).map(|it| it.0);
    let places = Vec::from_iter(places);
    assert_eq!(places.len(), 2);
    for at in places {
        file[at] ^= 1;
        assert!(read(&file, 0).is_err_and(|error| error.to_string().contains("damaged")));
        file[at] ^= 1;
    }
}
