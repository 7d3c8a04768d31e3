//! Schelling's residents keep their rule.

use std::collections::BTreeMap;

use throng_testing::Folder;

use crate::calls::Calls;

#[test]
fn all_come_to_rest_among_enough_of_their_group() {
    let (folder, small) =
        (Folder::new(), "--entities 1000 --set density=0.625 --set radius=1 --set alike=3");
    folder.json(&format!(
        "run schelling {small} --steps 80 --metrics m.csv --record r.csv --record-at last"
    ));
    let happy = folder.numbers("m.csv", "happy");
    assert!(happy[1] < 600.0 && happy[80] == 1000.0, "{happy:?}");

    let [x, y, group] = ["SchellingPosition.x", "SchellingPosition.y", "SchellingResident.group"]
        .map(|it| folder.numbers("r.csv", it));
    let homes =
        BTreeMap::from_iter((0..1000).map(|row| ((x[row] as i32, y[row] as i32), group[row])));
    assert_eq!((homes.len(), group.iter().sum::<f64>()), (1000, 500.0));
    for (&(x, y), own) in &homes {
        let around = (0..9).filter(|&it| it != 4).map(|it| (x + it % 3 - 1, y + it / 3 - 1));
        assert!(x < 40 && y < 40 && around.filter(|it| homes.get(it) == Some(own)).count() >= 3);
    }
}

#[test]
fn a_full_grid_stands_still_and_a_shared_home_is_refused() {
    let folder = Folder::new().with("p.csv", "x,y,group\n0,0,0\n0,0,1\n");
    folder.assert_refused("run schelling --scene p.csv", "the home [0, 0] is shared");
    let hash = |steps| {
        folder.hash(&format!("run schelling --entities 100 --set density=1 --steps {steps}"))
    };
    assert_eq!(hash(1), hash(5));
}
