//! Metrics as an SVG chart: a panel for each, on its own scale, above one axis of steps. A sweep has a `sheet`
//! of panels in the same style.

pub(super) mod sheet;

use std::ops::Range;

use plotters::chart::MeshStyle;
use plotters::coord::Shift;
use plotters::coord::ranged1d::ValueFormatter;
use plotters::prelude::*;
use throng_common::numbers::grouped;

use crate::io::output::{self, NamedFile, Replacement};
use crate::io::{Error, Result};
use crate::simulation::Provenance;

type Drawn<T> = Result<T, Box<dyn std::error::Error>>;

const WIDTH: u32 = 900;
const TITLE_HEIGHT: u32 = 64;
const PANEL_HEIGHT: u32 = 190;
const FOOT_HEIGHT: u32 = 26;
/// Where the panels start, to the right of their scales.
const LEFT: i32 = 110;

const INK: RGBColor = RGBColor(34, 40, 49);
const FAINT_INK: RGBColor = RGBColor(100, 108, 120);
const GRID: RGBColor = RGBColor(228, 231, 236);
const LINES: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 140, 100),
    RGBColor(170, 90, 150),
    RGBColor(180, 130, 0),
    RGBColor(86, 170, 225),
    RGBColor(120, 70, 40),
    RGBColor(70, 70, 70),
];

pub(super) struct Panel<'a> {
    pub(super) name: &'a str,
    /// Steps and values, in the order of the steps.
    pub(super) samples: &'a [(u64, f64)],
}

pub(super) fn claim(named @ (_, path): NamedFile) -> Result<Replacement> {
    match path.extension().is_none_or(|ending| ending.eq_ignore_ascii_case("svg")) {
        true => Replacement::claim(named),
        false => Err(output::refusal(named, "a plot is SVG, so its name must end in .svg")),
    }
}

/// The text of the file, which says in its `metadata` where the chart is from.
pub(super) fn complete(svg: Drawn<String>, provenance: &Provenance) -> Result<String> {
    let svg = svg.map_err(|error| Error::Failure(format!("cannot draw the plot: {error}")))?;
    let json = serde_json::to_string(provenance).expect("every key is a string");
    // These occur only in JSON's strings, where its own escapes keep them from XML.
    let escaped = |letter| match letter {
        '<' | '>' | '&' | '\u{fffe}' | '\u{ffff}' => format!("\\u{:04x}", letter as u32),
        _ => letter.into(),
    };
    let json: String = json.chars().map(escaped).collect();
    Ok(svg.replacen('>', &format!(">\n<metadata>{json}</metadata>"), 1))
}

pub(super) fn draw(title: &str, detail: &str, panels: &[Panel]) -> Drawn<String> {
    let steps = || panels.iter().flat_map(|panel| panel.samples).map(|&(step, _)| step);
    let first = steps().min().unwrap_or(0);
    let steps = first..steps().max().unwrap_or(0).max(first + 1);

    let mut svg = String::new();
    let body_height = PANEL_HEIGHT * panels.len() as u32;
    let height = TITLE_HEIGHT + body_height + FOOT_HEIGHT;
    let page = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
    page.fill(&WHITE)?;
    page.draw_text(title, &font(26, &INK), (LEFT, 14))?;
    page.draw_text(&shortened(detail, 110), &font(16, &FAINT_INK), (LEFT, 42))?;
    for (index, (panel, colour)) in (0..).zip(panels.iter().zip(LINES.iter().cycle())) {
        let top = TITLE_HEIGHT + index * PANEL_HEIGHT;
        let area = page.clone().shrink((0, top), (WIDTH, PANEL_HEIGHT));
        draw_panel(&area, panel, steps.clone(), colour)?;
    }
    let middle = (LEFT + WIDTH as i32) / 2 - 30;
    page.draw_text("step", &font(16, &FAINT_INK), (middle, (height - FOOT_HEIGHT) as i32 + 2))?;
    page.present()?;
    drop(page);
    Ok(svg)
}

fn draw_panel(
    area: &DrawingArea<SVGBackend, Shift>,
    panel: &Panel,
    steps: Range<u64>,
    colour: &RGBColor,
) -> Drawn<()> {
    area.draw_text(panel.name, &font(18, colour), (LEFT, 10))?;
    let values = scale(panel.samples.iter().map(|&(_, value)| value));
    let span = values.end - values.start;
    let unit = unit(span);
    let in_units = |&(step, value): &(u64, f64)| (step, value / unit);
    let mut chart = ChartBuilder::on(area)
        .margin_top(32)
        .margin_right(40)
        .x_label_area_size(26)
        .y_label_area_size(LEFT)
        .build_cartesian_2d(steps, values.start / unit..values.end / unit)?;
    faint(&mut chart.configure_mesh())
        .x_labels(8)
        .x_label_formatter(&|&step| grouped(step))
        .y_label_formatter(&|&value| tick(value * unit, span))
        .draw()?;
    for stretch in panel.samples.split(|&(_, value)| !is_drawn(value)) {
        match stretch {
            [] => continue,
            [point] => chart.draw_series([Circle::new(in_units(point), 3, colour.filled())])?,
            _ => {
                let points = stretch.iter().map(in_units);
                chart.draw_series(LineSeries::new(points, colour.stroke_width(2)))?
            }
        };
    }
    Ok(())
}

/// The axes of plotters find no ticks on a very small scale, so they count in this.
fn unit(span: f64) -> f64 {
    10f64.powi(span.log10().floor() as i32)
}

/// Gives a chart's grid and axes the look that all share.
fn faint<'m, 'a, 'b, X, Y, B: DrawingBackend>(
    mesh: &'m mut MeshStyle<'a, 'b, X, Y, B>,
) -> &'m mut MeshStyle<'a, 'b, X, Y, B>
where
    X: Ranged + ValueFormatter<X::ValueType>,
    Y: Ranged + ValueFormatter<Y::ValueType>,
{
    mesh.y_labels(6)
        .max_light_lines(1)
        .light_line_style(TRANSPARENT)
        .bold_line_style(GRID)
        .axis_style(FAINT_INK)
        .label_style(font(15, &FAINT_INK))
}

fn font(size: u32, colour: &RGBColor) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(colour)
}

/// Anything else leaves a gap: the arithmetic of a scale would overflow.
fn is_drawn(value: f64) -> bool {
    value.abs() < 1e300
}

/// From the least to the greatest value, with room around them and at least some height.
fn scale(values: impl Iterator<Item = f64>) -> Range<f64> {
    let ends = values.filter(|&value| is_drawn(value)).map(|value| [value; 2]);
    let [low, high] = ends.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default();
    let size = low.abs().max(high.abs());
    let room = match high - low {
        _ if size < 1e-290 => 1.0,
        span if span < size * 1e-9 => size * 0.05,
        span => span * 0.05,
    };
    low - room..high + room
}

/// The label of `value`, with the digits that tell it from its neighbours on a scale of `span`.
fn tick(value: f64, span: f64) -> String {
    let power = |number: f64| number.abs().log10().floor() as i32;
    let last_place = power(span / 6.0);
    if value.abs() < span * 1e-6 {
        return "0".into();
    }
    if !(-5..12).contains(&power(value)) {
        return format!("{value:.*e}", (power(value) - last_place).max(0) as usize);
    }
    if (value - value.round()).abs() < span * 1e-6 {
        let sign = if value < 0.0 { "-" } else { "" };
        return format!("{sign}{}", grouped(value.abs().round() as u64));
    }
    let digits = format!("{value:.*}", (-last_place).max(1) as usize);
    digits.trim_end_matches('0').into()
}

/// At `most` so many letters, without those that XML forbids.
fn shortened(text: &str, most: usize) -> String {
    let letters = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    let rest = if text.chars().count() > most { "…" } else { "" };
    letters.take(most).collect::<String>() + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn svg(values: &[f64]) -> String {
        let samples: Vec<_> = (0..).zip(values.iter().copied()).collect();
        draw("title", "", &[Panel { name: "a<b>&", samples: &samples }]).unwrap()
    }

    #[test]
    fn what_is_not_finite_leaves_a_gap_and_names_stay_text() {
        let svg = svg(&[1.0, 2.0, f64::NAN, 3.0, 4.0, f64::INFINITY, 5.0]);
        assert_eq!(svg.matches(r#"stroke-width="2""#).count(), 2);
        assert_eq!(svg.matches("<circle").count(), 1);
        assert!(svg.contains("a&lt;b&gt;&amp;") && !svg.contains("NaN"));
    }

    #[test]
    fn any_values_get_a_scale_with_distinct_labels() {
        let close = [-4.613_908_1, -4.613_908_3];
        let extremes = [[1e299, -1e299], [5e-324, 0.0], [1e-200, 2e-200], [f64::MAX, f64::MIN]];
        for values in [[0.0; 2], [7.0; 2], [f64::NAN; 2], [0.0, 1e9], close].iter().chain(&extremes)
        {
            let svg = svg(values);
            let labels = svg.split(r#"text-anchor="end""#).skip(1);
            let mut labels: Vec<_> = labels.filter_map(|rest| rest.lines().nth(1)).collect();
            let count = labels.len();
            labels.dedup();
            assert!(count >= 2 && labels.len() == count, "{values:?}: {labels:?}");
        }
    }
}
