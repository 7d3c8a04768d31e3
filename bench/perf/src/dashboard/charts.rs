//! The charts of one series: its trend, and its time per system. Both have the run's index along x.

use std::ops::Range;

use anyhow::Result;
use maud::Markup;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use serde_json::{Value, json};

use super::canvas::{self, ACCENT, Area, BETTER, FAINT, PIXEL, RULE, WORSE};
use crate::figures::{multiple, number};
use crate::history::Series;
use crate::statistics::{median, quantile};
use crate::trend::{Kind, Trend};

const WIDTH: u32 = 540;
const TREND_HEIGHT: u32 = 170;
const STACK_HEIGHT: u32 = 120;
/// The margins round the plot.
const LEFT: u32 = 62;
const RIGHT: u32 = 10;
const TOP: u32 = 8;
const BOTTOM: u32 = 22;
/// With more runs than this, they are a line without dots.
const MOST_DOTS: usize = 80;
/// With more runs than this, a column of the stack is the median of several.
const MOST_COLUMNS: usize = 120;

type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// Where a trend's plot lies in its picture, in fractions of the picture.
pub(super) fn plot_area() -> Value {
    let [width, height] = [WIDTH, TREND_HEIGHT].map(f64::from);
    json!({
        "left": f64::from(LEFT) / width, "width": f64::from(WIDTH - LEFT - RIGHT) / width,
        "top": f64::from(TOP) / height, "height": f64::from(TREND_HEIGHT - TOP - BOTTOM) / height,
    })
}

/// The values that a trend's plot spans. A far outlier is marked on its edge, so that it flattens nothing,
/// unless it is the last value: that may be the news.
pub(super) fn span(values: &[f64], trend: &Trend) -> Range<f64> {
    let ends = |values: &[f64]| [0.0, 1.0].map(|share| quantile(values.iter().copied(), share));
    let [mut low, mut high] = ends(values);
    if !trend.band.is_empty() {
        let [least, most] = ends(trend.band.as_flattened());
        let reach = 1.5 * (most - least);
        (low, high) = (low.clamp(least - reach, least), high.clamp(most, most + reach));
    }
    let last = values[values.len() - 1];
    (low, high) = (low.min(last), high.max(last));
    let size = low.abs().max(high.abs());
    let margin = if size < 1e-100 { 1.0 } else { (0.08 * (high - low)).max(0.01 * size) };
    let floor = if values.iter().all(|&value| value >= 0.0) { 0.0 } else { f64::MIN };
    (low - margin).max(floor)..high + margin
}

pub(super) fn trend(series: &Series, trend: &Trend, span: &Range<f64>) -> Result<Markup> {
    canvas::draw([WIDTH, TREND_HEIGHT], |area| {
        let mut chart = frame(area, series, span.clone(), &series.unit)?;
        let [lower, level, upper] = [0, 1, 2].map(|part| outline(trend, part));
        let band: Vec<_> = lower.into_iter().chain(upper.into_iter().rev()).collect();
        chart.draw_series([Polygon::new(band, ACCENT.mix(0.13))])?;

        for change in &trend.changes {
            let colour =
                if series.better.is_worse(change.before, change.after) { WORSE } else { BETTER };
            let [from, to] = [change.index as f64 - 0.5, change.last_index as f64 + 0.5];
            if change.kind == Kind::Drift {
                let corners = [(from, span.start), (to, span.end)];
                chart.draw_series([Rectangle::new(corners, colour.mix(0.09).filled())])?;
            }
            let line = [(from, span.start), (from, span.end)];
            chart.draw_series([PathElement::new(line, colour.stroke_width(4))])?;
            chart.draw_series([Circle::new((from, span.end), 3 * PIXEL, colour.filled())])?;
        }

        let runs: Vec<_> = (0..).map(f64::from).zip(series.values()).collect();
        for &(x, y) in runs.iter().filter(|(_, y)| !(span.start..=span.end).contains(y)) {
            let (edge, tip) = if y > span.end { (span.end, -20) } else { (span.start, 20) };
            let arrow = Polygon::new([(-12, 0), (12, 0), (0, tip)], FAINT.filled());
            chart.draw_series([EmptyElement::at((x, edge)) + arrow])?;
        }
        let runs: Vec<_> =
            runs.into_iter().map(|(x, y)| (x, y.clamp(span.start, span.end))).collect();
        if runs.len() <= MOST_DOTS {
            chart.draw_series(
                runs.iter().map(|&run| Circle::new(run, 7, ACCENT.mix(0.75).filled())),
            )?;
        }
        chart.draw_series([PathElement::new(runs, ACCENT.mix(0.45).stroke_width(PIXEL))])?;
        chart.draw_series([PathElement::new(level, ACCENT.stroke_width(2 * PIXEL))])?;
        Ok(())
    })
}

/// One of the band's three lines, without the points of its flat stretches.
fn outline(trend: &Trend, part: usize) -> Vec<(f64, f64)> {
    let mut points = Vec::new();
    let mut start = 0.0;
    for flat in trend.band.chunk_by(|a, b| a == b) {
        let (end, height) = (start + flat.len() as f64, flat[0][part]);
        match flat.len() {
            1 => points.push((start, height)),
            _ => points.extend([(start - 0.5, height), (end - 0.5, height)]),
        }
        start = end;
    }
    points
}

/// `layers` holds, from the bottom up, each system's seconds in each run.
pub(super) fn stack(series: &Series, layers: &[Vec<f64>]) -> Result<Markup> {
    let runs = series.points.len();
    let width = runs.div_ceil(MOST_COLUMNS);
    let mut tops = vec![vec![0.0; runs.div_ceil(width)]];
    for layer in layers {
        let columns = layer.chunks(width).map(|runs| 1e9 * median(runs.iter().copied()).max(0.0));
        tops.push(columns.zip(&tops[tops.len() - 1]).map(|(own, below)| own + below).collect());
    }
    let highest = tops[layers.len()].iter().copied().fold(1.0, f64::max);
    let edge = |heights: &[f64]| -> Vec<_> {
        let x = |column: usize| (column * width).min(runs) as f64 - 0.5;
        heights.iter().enumerate().flat_map(|(at, &y)| [(x(at), y), (x(at + 1), y)]).collect()
    };
    canvas::draw([WIDTH, STACK_HEIGHT], |area| {
        let mut chart = frame(area, series, 0.0..highest * 1.04, "ns")?;
        // Each layer reaches the ground, and the lower ones are painted over it.
        for (position, top) in tops[1..].iter().enumerate().rev() {
            let corners = [edge(top), vec![(runs as f64 - 0.5, 0.0), (-0.5, 0.0)]].concat();
            chart.draw_series([Polygon::new(corners, canvas::system_colour(position))])?;
        }
        Ok(())
    })
}

fn frame<'a, 'b>(
    area: &'a Area<'b>,
    series: &Series,
    span: Range<f64>,
    unit: &str,
) -> Result<Chart<'a, 'b>> {
    let points = &series.points;
    let days = series.last().run.date().duration_since(points[0].run.date()).as_hours() / 24;
    let run_label = |&x: &f64| match points
        .get(x.round() as usize)
        .filter(|_| x >= 0.0 && (x - x.round()).abs() < 1e-6)
    {
        Some(point) if days > 300 => point.run.date().strftime("%b %Y").to_string(),
        Some(point) if days > 4 => point.run.date().strftime("%-d %b").to_string(),
        Some(_) => format!("#{}", x.round()),
        None => String::new(),
    };
    let value_label = value_labels(&span, unit);
    let mut chart = ChartBuilder::on(area)
        .margin_top(TOP * PIXEL)
        .margin_right(RIGHT * PIXEL)
        .x_label_area_size(BOTTOM * PIXEL)
        .y_label_area_size(LEFT * PIXEL)
        .build_cartesian_2d(-0.5..points.len() as f64 - 0.5, span)?;
    chart
        .configure_mesh()
        .disable_x_mesh()
        .max_light_lines(0)
        .bold_line_style(RULE.stroke_width(PIXEL))
        .axis_style(TRANSPARENT)
        .set_all_tick_mark_size(4 * PIXEL)
        .label_style(canvas::text(&FAINT))
        .x_labels(7)
        .y_labels(5)
        .x_label_formatter(&run_label)
        .y_label_formatter(&value_label)
        .draw()?;
    Ok(chart)
}

/// Short labels in one multiple, with the decimals that tell them apart.
fn value_labels(span: &Range<f64>, unit: &str) -> impl Fn(&f64) -> String + use<> {
    let largest = span.start.abs().max(span.end.abs());
    let base = unit.split('/').next().unwrap_or_default();
    let (scale, suffix) = match base {
        "ns" | "B" => {
            let (scale, name) = multiple(largest, base);
            (scale, format!(" {name}"))
        }
        _ => {
            let prefixes = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
            let (scale, prefix) =
                prefixes.into_iter().find(|it| largest >= it.0).unwrap_or((1.0, ""));
            (scale, prefix.into())
        }
    };
    move |value| match value / scale {
        value if value.abs() < 1e-3 || value.abs() >= 1e3 => number(value) + &suffix,
        value => format!("{}{suffix}", (value * 1e5).round() / 1e5),
    }
}
