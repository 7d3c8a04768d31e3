//! `--plot` draws every metric.

use throng_testing::Folder;

use crate::calls::Calls;

#[test]
fn plot_has_a_panel_for_each_metric_with_a_point_for_each_step() {
    let folder = Folder::new();
    folder.json("run particles --entities 50 --steps 9 --set wind=-3 --seed 4 --plot p.svg");
    let svg = folder.read("p.svg");
    for label in ["particles", "height", "drift", "step", "wind=-3, seed 4"] {
        assert!(svg.lines().any(|line| line == label), "{label} in {svg}");
    }
    let curves = svg.lines().filter(|line| line.contains(r#"stroke-width="2""#));
    assert!(curves.map(|curve| curve.matches(',').count()).eq([10; 3]), "{svg}");
}

#[test]
fn plot_that_cannot_be_written_is_refused_at_once() {
    let folder = Folder::new();
    folder.assert_refused("run epidemic --input missing --plot p.png", "must end in .svg");
    folder.assert_refused("run epidemic --input missing --plot no/p.svg", "cannot write --plot");
    folder.assert_refused("run epidemic --metrics p.svg --plot ./p.svg", "the file of --metrics");
    assert_eq!(folder.path("").read_dir().unwrap().count(), 0);
}
