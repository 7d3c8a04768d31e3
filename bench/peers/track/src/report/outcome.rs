//! One workload's times, each side's fastest form, and the ratios beside their floors.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use throng_common::numbers::{nanoseconds, rounded};

use crate::Workload;
use crate::rounds::{Timing, median};
use crate::side::{CONTROL, HAND, HAND_ALONE, THRONG};
use crate::workloads::{Control, Goal, items};

/// The result of one workload. Times are in nanoseconds per item.
#[derive(Serialize)]
pub(crate) struct Outcome {
    pub(super) name: &'static str,
    pub(super) about: &'static str,
    /// What an item is.
    pub(super) per: &'static str,
    pub(super) headline: bool,
    pub(super) throng_ns: Option<f64>,
    pub(super) hand_ns: Option<f64>,
    pub(super) peers: BTreeMap<&'static str, f64>,
    /// The form that each side's time comes from.
    pub(super) fastest_form: BTreeMap<&'static str, String>,
    pub(super) comparisons: Vec<Comparison>,
    /// The share of one thread's time that a second does not shorten, by Amdahl's law.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) serial_share: Option<f64>,
    /// How many times as fast the hand-written side is on two threads as on one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) hand_speed_up: Option<f64>,
    /// Every form, fastest first.
    forms: Vec<FormTime>,
}

#[derive(Serialize)]
struct FormTime {
    side: &'static str,
    form: String,
    ns: f64,
    rounds_ns: Vec<f64>,
}

/// Throng against one other side.
#[derive(Serialize)]
pub(super) struct Comparison {
    pub side: &'static str,
    pub against: String,
    /// Whether Throng had one thread, as the other side has.
    pub on_one_thread: bool,
    pub ns: f64,
    /// The other side's time over Throng's.
    pub ratio: f64,
    pub floor: Option<f64>,
    pub met: Option<bool>,
}

impl Outcome {
    pub(crate) fn new(workload: &Workload, timings: Vec<Timing>, native: bool) -> Self {
        let summarise = |Timing { side, form, rounds }| FormTime {
            side,
            form,
            ns: median(&rounds),
            rounds_ns: rounds,
        };
        let mut forms: Vec<_> = timings.into_iter().map(summarise).collect();
        forms.sort_by(|a, b| a.ns.total_cmp(&b.ns));
        let best = |side: &str| forms.iter().find(|form| form.side == side);
        let is_peer = |form: &&FormTime| ![THRONG, HAND, CONTROL, HAND_ALONE].contains(&form.side);
        let throng_ns = best(THRONG).map(|form| form.ns);

        let mut comparisons: Vec<Comparison> = Vec::new();
        for goal in &workload.goals {
            let other = goal.side.map_or_else(|| forms.iter().find(is_peer), best);
            let Goal { on_one_thread, label, .. } = *goal;
            let ours = if on_one_thread { best(CONTROL).map(|form| form.ns) } else { throng_ns };
            if let (Some(ours), Some(&FormTime { side, ns, .. })) = (ours, other)
                && comparisons.iter().all(|it| (it.side, it.on_one_thread) != (side, on_one_thread))
            {
                let ratio = ns / ours;
                let floor = goal.floor.map(|floor| floor[usize::from(native)]);
                let met = floor.map(|floor| ratio >= floor);
                let threads = if on_one_thread { ", one thread each" } else { "" };
                let against = format!("{}{threads}", label.unwrap_or(side));
                comparisons.push(Comparison {
                    side,
                    against,
                    on_one_thread,
                    ns,
                    ratio,
                    floor,
                    met,
                });
            }
        }
        let speed_up = comparisons.iter().find(|comparison| comparison.side == CONTROL);
        let serial_share = speed_up
            .filter(|_| matches!(workload.control, Some(Control::OneThread)))
            .map(|speed_up| (2.0 / speed_up.ratio - 1.0).clamp(0.0, 1.0));

        // Slowest first, so that a side's fastest form is the one that stays in a map.
        let slowest_first = || forms.iter().rev();
        Self {
            name: workload.name,
            about: workload.about,
            per: items(workload.job).1,
            headline: workload.headline,
            throng_ns,
            hand_ns: best(HAND).map(|form| form.ns),
            peers: slowest_first().filter(is_peer).map(|form| (form.side, form.ns)).collect(),
            fastest_form: slowest_first().map(|form| (form.side, form.form.clone())).collect(),
            comparisons,
            serial_share,
            hand_speed_up: best(HAND_ALONE).zip(best(HAND)).map(|(one, two)| one.ns / two.ns),
            forms,
        }
    }
}

impl Comparison {
    /// Whether a peer is faster than Throng.
    pub(super) fn is_loss(&self) -> bool {
        self.ratio < 1.0 && ![HAND, CONTROL].contains(&self.side)
    }

    /// The ratio, with as many digits as it takes to tell it from a floor that it misses.
    pub(super) fn ratio_text(&self) -> String {
        let miss = self.floor.filter(|&floor| self.ratio < floor);
        let differs = |&digits: &usize| {
            miss.is_none_or(|it| rounded(it, digits) != rounded(self.ratio, digits))
        };
        format!("{}×", rounded(self.ratio, (3..9).find(differs).unwrap_or(9)))
    }

    pub(super) fn verdict(&self) -> &'static str {
        match (self.met, self.is_loss()) {
            (Some(true), _) => "met",
            (Some(false), true) => "MISSED, slower",
            (Some(false), false) => "MISSED",
            (None, true) => "SLOWER",
            (None, false) => "no floor",
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} against {}", self.ratio_text(), self.against)?;
        if let Some(floor) = self.floor {
            write!(f, " (floor {})", rounded(floor, 3))?;
        }
        write!(f, ": {}", self.verdict())
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}: {}; time per {}", self.name, self.about, self.per)?;
        for FormTime { side, form, ns, rounds_ns } in &self.forms {
            let spread = rounds_ns.iter().map(|round| (round / ns - 1.0).abs()).fold(0.0, f64::max);
            let spread = match rounds_ns.len() {
                1 => String::new(),
                _ => format!("±{:.0}%", 100.0 * spread),
            };
            writeln!(f, "  {:>9} {spread:>5}  {side:<10} {form}", nanoseconds(*ns))?;
        }
        for comparison in &self.comparisons {
            writeln!(f, "  = {comparison}")?;
        }
        self.serial_share.map_or(Ok(()), |share| writeln!(f, "  = {:.0}% serial", 100.0 * share))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Size, workloads};

    fn iterate(native: bool) -> Outcome {
        let timings = [
            (THRONG, "only", vec![2.0, 90.0, 1.0]),
            (HAND, "only", vec![1.0]),
            ("hecs", "serial", vec![8.0]),
            ("hecs", "parallel", vec![3.0]),
            ("legion", "only", vec![5.0]),
        ];
        let timings =
            timings.map(|(side, form, rounds)| Timing { side, form: form.into(), rounds });
        outcome("iterate", timings.into(), native)
    }

    fn outcome(name: &str, timings: Vec<Timing>, native: bool) -> Outcome {
        let workload = workloads(Size::Full).into_iter().find(|it| it.name == name);
        Outcome::new(&workload.unwrap(), timings, native)
    }

    #[test]
    fn a_peer_with_one_thread_is_also_compared_with_throng_on_one() {
        let timing = |(side, ns)| Timing { side, form: "only".into(), rounds: vec![ns] };
        let timings = [(THRONG, 2.0), (CONTROL, 4.0), ("hecs", 6.0)].map(timing);
        let outcome = outcome("spawn", timings.into(), false);
        let ratios = Vec::from_iter(outcome.comparisons.iter().map(|it| (&*it.against, it.ratio)));
        assert_eq!(
            ratios,
            [("hecs", 3.0), ("hecs, one thread each", 1.5), ("itself on one thread", 2.0)]
        );
    }

    #[test]
    fn the_fastest_form_of_the_fastest_peer_counts() {
        let outcome = iterate(false);
        assert_eq!(outcome.peers, [("hecs", 3.0), ("legion", 5.0)].into());
        assert_eq!(outcome.fastest_form["hecs"], "parallel");
        assert_eq!((&*outcome.comparisons[0].against, outcome.comparisons[0].ratio), ("hecs", 1.5));
    }

    #[test]
    fn a_ratio_is_not_rounded_up_to_a_floor_that_it_misses() {
        let text = |ns| {
            let timing = |(side, ns)| Timing { side, form: "only".into(), rounds: vec![ns] };
            let timings = [(THRONG, 1.0), ("hecs", ns)].map(timing);
            outcome("iterate", timings.into(), false).comparisons[0].ratio_text()
        };
        assert_eq!([1.75, 1.7996, 1.8004].map(text), ["1.75×", "1.7996×", "1.80×"]);
    }

    #[test]
    fn the_hand_written_side_on_one_thread_gives_its_speed_up_and_is_no_peer() {
        let timing = |(side, ns)| Timing { side, form: "only".into(), rounds: vec![ns] };
        let timings = [(THRONG, 4.0), (HAND, 2.0), (HAND_ALONE, 3.0), ("bevy_ecs", 5.0)];
        let outcome = outcome("epidemic", timings.map(timing).into(), false);
        assert_eq!(outcome.hand_speed_up, Some(1.5));
        assert_eq!(Vec::from_iter(outcome.peers), [("bevy_ecs", 5.0)]);
    }

    #[test]
    fn each_build_is_held_to_its_own_floor() {
        assert_eq!(iterate(false).comparisons[0].met, Some(false));
        assert_eq!(iterate(true).comparisons[0].met, Some(true));
    }
}
