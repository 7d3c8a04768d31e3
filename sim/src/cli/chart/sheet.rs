//! A sheet of panels with curves and bands. The panels of a column share a heading and an axis, and those of a row a name.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;

use super::{
    Drawn, FAINT_INK, INK, LINES, TITLE_HEIGHT, faint, font, is_drawn, scale, shortened, tick, unit,
};

const COLUMN_WIDTH: u32 = 540;
const PANEL_HEIGHT: u32 = 220;
const LINE_HEIGHT: u32 = 18;
/// Where a panel starts in its column, to the right of its scale.
const LEFT: u32 = 84;
/// How many letters of a heading or a legend fit into a column.
const LETTERS: usize = 72;
/// The ends and the middle of the shades.
const SHADES: [[f64; 3]; 3] = [[60.0, 30.0, 110.0], [30.0, 140.0, 140.0], [225.0, 175.0, 20.0]];

pub(in crate::cli) struct Heading {
    pub(in crate::cli) text: String,
    pub(in crate::cli) legend: Vec<(Colour, String)>,
    pub(in crate::cli) axis: Axis,
}

/// What lies from left to right. Only along the steps are ranges joined into bands.
pub(in crate::cli) enum Axis {
    Steps,
    Numbers(String),
    /// Its name, and those of the places 0, 1 and so on.
    Names(String, Vec<String>),
}

pub(in crate::cli) type Panel = Vec<Curve>;

pub(in crate::cli) struct Curve {
    pub(in crate::cli) colour: Colour,
    pub(in crate::cli) points: Vec<Point>,
}

pub(in crate::cli) struct Point {
    pub(in crate::cli) x: f64,
    pub(in crate::cli) y: f64,
    /// It is NaN if there is none.
    pub(in crate::cli) range: [f64; 2],
}

#[derive(Clone, Copy)]
pub(in crate::cli) enum Colour {
    Distinct(usize),
    /// From 0 to 1.
    Shade(f64),
}

impl Colour {
    fn rgb(self) -> RGBColor {
        match self {
            Self::Distinct(index) => LINES[index % LINES.len()],
            Self::Shade(share) => {
                let half = usize::from(share > 0.5);
                let (from, to, share) = (SHADES[half], SHADES[half + 1], share * 2.0 - half as f64);
                let [red, green, blue] =
                    [0, 1, 2].map(|it| (from[it] + (to[it] - from[it]) * share) as u8);
                RGBColor(red, green, blue)
            }
        }
    }
}

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// Each column has a panel for each of the `rows`.
pub(in crate::cli) fn draw(
    title: &str,
    detail: &str,
    rows: &[String],
    columns: &[(Heading, Vec<Panel>)],
) -> Drawn<String> {
    let legend = columns.iter().map(|(heading, _)| heading.legend.len()).max().unwrap_or(0);
    let top = TITLE_HEIGHT + 40 + LINE_HEIGHT * legend as u32;
    let width = COLUMN_WIDTH * columns.len() as u32;
    let mut svg = String::new();
    let size = (width, top + PANEL_HEIGHT * rows.len() as u32 + 10);
    let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    page.fill(&WHITE)?;
    page.draw_text(title, &font(26, &INK), (LEFT as i32, 14))?;
    let detail = shortened(detail, LETTERS * columns.len());
    page.draw_text(&detail, &font(16, &FAINT_INK), (LEFT as i32, 42))?;
    for (left, (heading, panels)) in (0..).step_by(COLUMN_WIDTH as usize).zip(columns) {
        let corner = (left + LEFT, TITLE_HEIGHT + 14);
        draw_heading(&page.clone().shrink(corner, (COLUMN_WIDTH, top)), heading)?;
        for (top, (name, panel)) in
            (top..).step_by(PANEL_HEIGHT as usize).zip(rows.iter().zip(panels))
        {
            let area = page.clone().shrink((left, top), (COLUMN_WIDTH, PANEL_HEIGHT));
            area.draw_text(&shortened(name, LETTERS), &font(18, &INK), (LEFT as i32, 12))?;
            draw_panel(&area, &heading.axis, panel)?;
        }
    }
    page.present()?;
    drop(page);
    Ok(svg)
}

fn draw_heading(area: &Area, heading: &Heading) -> Drawn<()> {
    area.draw_text(&heading.text, &font(17, &INK), (0, 0))?;
    for (top, (colour, label)) in (24..).step_by(LINE_HEIGHT as usize).zip(&heading.legend) {
        area.draw(&Rectangle::new([(0, top), (16, top + 10)], colour.rgb().filled()))?;
        area.draw_text(&shortened(label, LETTERS), &font(15, &FAINT_INK), (24, top))?;
    }
    Ok(())
}

fn draw_panel(area: &Area, axis: &Axis, curves: &[Curve]) -> Drawn<()> {
    let points = || curves.iter().flat_map(|curve| &curve.points);
    let values = scale(points().flat_map(|point| [point.y, point.range[0], point.range[1]]));
    let places = || points().map(|point| point.x);
    let (name, across, most_labels) = match axis {
        Axis::Steps => {
            let [first, last] =
                [f64::min, f64::max].map(|pick| places().reduce(pick).unwrap_or(0.0));
            ("step", first..last.max(first + 1.0), 7)
        }
        Axis::Numbers(name) => (&**name, scale(places()), 7),
        Axis::Names(name, names) => {
            (&**name, -0.5..names.len() as f64 - 0.5, names.len().min(8) + 1)
        }
    };
    let (span, width) = (values.end - values.start, across.end - across.start);
    let (x_unit, y_unit) =
        (if let Axis::Numbers(_) = axis { unit(width) } else { 1.0 }, unit(span));
    let are_whole = places().all(|x| x.fract() == 0.0);
    let label = |&x: &f64| match (axis, x * x_unit) {
        (_, x) if are_whole && (x - x.round()).abs() > 1e-6 => String::new(),
        (Axis::Names(_, names), x) => {
            names.get(x.round() as usize).map_or(String::new(), |it| shortened(it, 12))
        }
        (_, x) => tick(x, width),
    };
    let within = |range: Range<f64>, unit: f64| range.start / unit..range.end / unit;
    let mut chart = ChartBuilder::on(area)
        .margin_top(34)
        .margin_right(24)
        .x_label_area_size(40)
        .y_label_area_size(LEFT)
        .build_cartesian_2d(within(across, x_unit), within(values, y_unit))?;
    faint(&mut chart.configure_mesh())
        .x_labels(most_labels)
        .x_desc(name)
        .x_label_formatter(&label)
        .y_label_formatter(&|&value| tick(value * y_unit, span))
        .draw()?;

    let at = |point: &Point, y: f64| (point.x / x_unit, y / y_unit);
    let has_bands = matches!(axis, Axis::Steps);
    for Curve { colour, points } in curves {
        for stretch in
            points.split(|it| !it.range.into_iter().all(is_drawn)).filter(|it| !it.is_empty())
        {
            let edge = |end: usize| stretch.iter().map(move |point| at(point, point.range[end]));
            if has_bands {
                let outline = Vec::from_iter(edge(0).chain(edge(1).rev()));
                chart.draw_series([Polygon::new(outline, colour.rgb().mix(0.18))])?;
            } else {
                let style = colour.rgb().mix(0.35).stroke_width(5);
                chart.draw_series(
                    edge(0).zip(edge(1)).map(|it| PathElement::new([it.0, it.1], style)),
                )?;
            }
        }
    }
    for Curve { colour, points } in curves {
        for stretch in points.split(|point| !is_drawn(point.y)) {
            let (line, colour) = (stretch.iter().map(|point| at(point, point.y)), colour.rgb());
            if stretch.len() > 1 {
                chart.draw_series(LineSeries::new(line.clone(), colour.stroke_width(2)))?;
            }
            if !has_bands || stretch.len() == 1 {
                chart.draw_series(line.map(|centre| Circle::new(centre, 3, colour.filled())))?;
            }
        }
    }
    Ok(())
}
