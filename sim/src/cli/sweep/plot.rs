//! What the `--plot` of a sweep shows of each metric: its bands over the steps, its paired differences, and the response
//! of its last value to each thing that is varied.

use std::io;

use indexmap::{IndexMap, IndexSet};
use throng_common::numbers::{counted, grouped};

use super::ensemble::{Ensemble, Estimate};
use super::grid::Grid;
use super::steps::Steps;
use crate::cli::chart::sheet::{self, Axis, Colour, Curve, Heading, Panel, Point};
use crate::io::{Error, Result};

/// How many combinations get a band, and how many lines a response can have.
const MOST_CURVES: usize = 8;
const MOST_STEPS: u64 = 400;
const MOST_POINTS: usize = 1024;
const MOST_RESPONSES: usize = 6;

/// A heading, and the panel of each metric below it.
type Column = (Heading, Vec<Panel>);

/// A name that has several values.
struct Varied<'a> {
    name: &'a str,
    /// Its place among all names.
    position: usize,
    /// Those of the combinations that are drawn.
    values: IndexSet<&'a str>,
}

pub(super) fn draw(grid: &Grid, steps: &Steps) -> Result<String> {
    let mut plot = Plot::new(grid, steps);
    let columns = plot.courses().and_then(|mut all| {
        all.extend(plot.responses()?);
        Ok(all)
    });
    let columns = columns
        .map_err(|error| Error::Failure(format!("cannot read the sweep's steps: {error}")))?;
    let svg = sheet::draw(grid.source.model_type.name, &plot.detail()?, &grid.metrics, &columns);
    crate::cli::chart::complete(svg, &grid.provenance()?)
}

struct Plot<'a> {
    grid: &'a Grid<'a>,
    ensemble: Ensemble<'a>,
    /// The combinations that the responses show.
    shown: Vec<usize>,
    varied: Vec<Varied<'a>>,
}

impl<'a> Plot<'a> {
    fn new(grid: &'a Grid<'a>, steps: &'a Steps) -> Self {
        let shown = spread(grid.combinations.len(), MOST_POINTS);
        let varied = grid.combinations.names().enumerate().map(|(position, name)| {
            let values = shown.iter().filter_map(|&it| grid.combinations.values(it).nth(position));
            Varied { name, position, values: values.map(visible).collect() }
        });
        let varied = varied.filter(|it| it.values.len() > 1).collect();
        Self { grid, ensemble: Ensemble::new(grid, steps), shown, varied }
    }

    fn detail(&self) -> Result<String> {
        let Grid { source, combinations, replicates, call, .. } = self.grid;
        let defaults = source.model_type.default_model().typed_parameters();
        let mut set = source.fixed_parameters(combinations)?;
        let constant =
            combinations.settings(0).filter(|it| self.varied.iter().all(|v| v.name != it.0));
        set.extend(constant.map(|(name, value)| (name.into(), value.into())));
        set.retain(|name, value| defaults.get(name) != Some(value));
        let runs = format!(
            "{} of {}{}",
            counted(*replicates as u64, "replicate", "replicates"),
            counted(combinations.len() as u64, "combination", "combinations"),
            if call.paired_seeds { " with paired seeds" } else { "" },
        );
        let settings = set.iter().map(|(name, value)| format!(", {name}={value}"));
        Ok(format!("{runs}{}, seed {}", settings.collect::<String>(), source.options.seed))
    }

    fn value(&self, combination: usize, varied: &Varied) -> &'a str {
        self.grid
            .combinations
            .values(combination)
            .nth(varied.position)
            .map(visible)
            .expect("each name has a value")
    }

    /// `transmit=0.1, contacts=4`, without the name at the position `except`.
    fn label(&self, combination: usize, except: Option<usize>) -> String {
        let named = self.varied.iter().filter(|it| Some(it.position) != except);
        let parts = named.map(|it| format!("{}={}", it.name, self.value(combination, it)));
        parts.collect::<Vec<_>>().join(", ")
    }

    /// What the band around a mean is.
    fn range(&self) -> String {
        match self.ensemble.shares[..] {
            [low, .., high] if self.grid.replicates > 1 => {
                format!(", with {} to {} of the runs", percent(low), percent(high))
            }
            _ => String::new(),
        }
    }

    /// The bands, and the paired differences if there are any.
    fn courses(&mut self) -> io::Result<Vec<Column>> {
        let (count, metrics) = (self.grid.combinations.len(), self.grid.metrics.len());
        let chosen = spread(count, MOST_CURVES);
        let mut panels = [(); 2].map(|()| Vec::from_iter((0..metrics).map(|_| Panel::new())));
        for (index, &combination) in chosen.iter().enumerate() {
            let (length, first) =
                (self.ensemble.length(combination), self.grid.source.first_step());
            let stride = length.div_ceil(MOST_STEPS);
            let curve = || Curve { colour: Colour::Distinct(index), points: Vec::new() };
            panels.iter_mut().flatten().for_each(|panel| panel.push(curve()));
            self.ensemble.for_each(combination, 0..length, |estimate| {
                let (at, x) = (estimate.step - first, estimate.step as f64);
                if at % stride == 0 || at == length - 1 {
                    panels[0][estimate.metric][index].points.push(point(x, &estimate));
                    let difference = estimate.difference.map(|it| Point {
                        x,
                        y: it.moments.mean,
                        range: it.interval,
                    });
                    panels[1][estimate.metric][index].points.extend(difference);
                }
                Ok(())
            })?;
        }
        let legend = chosen.iter().enumerate().filter(|_| count > 1);
        let legend = Vec::from_iter(
            legend.map(|(index, &it)| (Colour::Distinct(index), self.label(it, None))),
        );
        let some = part_of(chosen.len(), count);
        let heading = |text| Heading { text, legend: legend.clone(), axis: Axis::Steps };
        let [bands, differences] = panels;
        let mut columns = vec![(heading(format!("Mean{}{some}", self.range())), bands)];
        if self.grid.call.paired_seeds && count > 1 {
            let level = percent(self.grid.call.confidence);
            let interval = format!(", with its {level} confidence interval");
            let interval = if self.grid.replicates > 1 { &interval } else { "" };
            columns.push((heading(format!("Difference from the first{interval}")), differences));
        }
        Ok(columns)
    }

    fn responses(&mut self) -> io::Result<Vec<Column>> {
        let mut finals = Vec::new();
        for &combination in self.shown.iter().filter(|_| !self.varied.is_empty()) {
            let (length, mut own) = (self.ensemble.length(combination), Vec::new());
            self.ensemble.for_each(combination, length.saturating_sub(1)..length, |estimate| {
                own.push(point(0.0, &estimate));
                Ok(())
            })?;
            finals.push(own);
        }
        Ok(self.varied.iter().take(MOST_RESPONSES).map(|it| self.response(it, &finals)).collect())
    }

    /// `finals` has each metric's last values for each combination that is shown.
    fn response(&self, varied: &Varied, finals: &[Vec<Point>]) -> Column {
        let (axis, places) = varied.axis();
        // The combinations that differ in nothing else lie on one line.
        let mut lines = IndexMap::<String, Vec<usize>>::new();
        for (at, &combination) in self.shown.iter().enumerate() {
            lines.entry(self.label(combination, Some(varied.position))).or_default().push(at);
        }
        let has_few = lines.len() <= MOST_CURVES && lines.values().any(|line| line.len() > 1);
        let mut others = self.varied.iter().filter(|it| it.position != varied.position);
        let other = others.next().filter(|_| others.next().is_none());
        if let Some((other, (_, places))) = other.map(|other| (other, other.axis())) {
            let place = |line: &[usize]| places[self.value(self.shown[line[0]], other)];
            lines.sort_by(|_, a, _, b| place(a).total_cmp(&place(b)));
        }
        let shade = other.filter(|_| !has_few).map(Shade::new);
        let colour = |index: usize, line: &[usize]| match &shade {
            Some(shade) => shade.colour(self.value(self.shown[line[0]], shade.varied)),
            None => Colour::Distinct(if has_few { index } else { 0 }),
        };
        let panel = |metric: usize| {
            let curves = lines.values().enumerate().map(|(index, line)| {
                let points = line.iter().filter_map(|&at| {
                    let (x, last) =
                        (places[self.value(self.shown[at], varied)], finals[at].get(metric)?);
                    Some(Point {
                        x,
                        y: last.y,
                        range: if has_few { last.range } else { [f64::NAN; 2] },
                    })
                });
                let mut points: Vec<_> = points.collect();
                points.sort_by(|a, b| a.x.total_cmp(&b.x));
                Curve { colour: colour(index, line), points }
            });
            curves.collect()
        };
        let legend = match &shade {
            Some(shade) => shade.legend(),
            None if has_few && lines.len() > 1 => lines
                .keys()
                .enumerate()
                .map(|(index, it)| (Colour::Distinct(index), it.clone()))
                .collect(),
            None => Vec::new(),
        };
        let range = if has_few { self.range() } else { String::new() };
        let some = part_of(self.shown.len(), self.grid.combinations.len());
        let heading = Heading { text: format!("Mean at the end{range}{some}"), legend, axis };
        (heading, (0..self.grid.metrics.len()).map(panel).collect())
    }
}

impl<'a> Varied<'a> {
    /// Its axis, and where each value lies on that.
    fn axis(&self) -> (Axis, IndexMap<&'a str, f64>) {
        let number =
            |&it: &&'a str| Some((it, it.parse().ok().filter(|it: &f64| it.abs() < 1e300)?));
        match self.values.iter().map(number).collect() {
            Some(places) => (Axis::Numbers(self.name.into()), places),
            None => {
                let names = self.values.iter().map(|&it| it.into()).collect();
                let places = self.values.iter().enumerate().map(|(at, &it)| (it, at as f64));
                (Axis::Names(self.name.into(), names), places.collect())
            }
        }
    }
}

/// Colours that go from dark to light as something that is varied grows.
struct Shade<'a> {
    varied: &'a Varied<'a>,
    /// From the least to the greatest.
    places: IndexMap<&'a str, f64>,
}

impl<'a> Shade<'a> {
    fn new(varied: &'a Varied<'a>) -> Self {
        let mut places = varied.axis().1;
        places.sort_by(|_, a, _, b| a.total_cmp(b));
        Self { varied, places }
    }

    fn colour(&self, value: &str) -> Colour {
        let [least, greatest] = [0, self.places.len() - 1].map(|at| self.places[at]);
        Colour::Shade((self.places[value] - least) / (greatest - least))
    }

    fn legend(&self) -> Vec<(Colour, String)> {
        let values =
            spread(self.places.len(), 4).into_iter().filter_map(|at| self.places.get_index(at));
        values
            .map(|(value, _)| (self.colour(value), format!("{}={value}", self.varied.name)))
            .collect()
    }
}

fn visible(value: &str) -> &str {
    if value.is_empty() { "(none)" } else { value }
}

fn point(x: f64, estimate: &Estimate) -> Point {
    let range = match estimate.quantiles[..] {
        [low, .., high] if estimate.moments.count > 1 => [low, high],
        _ => [f64::NAN; 2],
    };
    Point { x, y: estimate.moments.mean, range }
}

/// At `most` numbers below `count`, evenly spaced from the first to the last.
fn spread(count: usize, most: usize) -> Vec<usize> {
    let taken = count.min(most);
    (0..taken).map(|at| at * (count - 1) / (taken - 1).max(1)).collect()
}

fn part_of(shown: usize, count: usize) -> String {
    let numbers = [shown, count].map(|it| grouped(it as u64)).join(" of ");
    if shown < count { format!(" ({numbers} combinations)") } else { String::new() }
}

fn percent(share: f64) -> String {
    format!("{}%", &crate::model::percentile(share)[1..])
}
