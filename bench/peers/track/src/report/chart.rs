//! The chart: for each main workload, a bar from parity to Throng's ratio, on a logarithmic scale.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use throng_common::numbers::nanoseconds;

use super::outcome::Comparison;
use super::{Outcome, Report};
use crate::side::{CONTROL, HAND};

const WIDTH: i32 = 1000;
const MARGIN: i32 = 32;
/// Where the bars may lie.
const PLOT: [i32; 2] = [330, 745];
const TOP: i32 = 140;
const BAR: i32 = 24;
/// The least height of a workload, which has two lines of text.
const ROW: i32 = 44;

/// The base-2 logarithm of the least ratio on the scale. A longer bar is drawn broken.
const LOWEST: f64 = -3.0;

const INK: RGBColor = RGBColor(0x1f, 0x29, 0x37);
const FAINT: RGBColor = RGBColor(0x6b, 0x72, 0x80);
const GRID: RGBColor = RGBColor(0xe2, 0xe5, 0xea);
const BAND: RGBColor = RGBColor(0xf6, 0xf7, 0xf9);
const AHEAD: RGBColor = RGBColor(0x14, 0x8f, 0x8a);
const SHORT: RGBColor = RGBColor(0xe9, 0xb0, 0x44);
const BEHIND: RGBColor = RGBColor(0xd1, 0x49, 0x5b);

struct Chart<'a> {
    area: DrawingArea<SVGBackend<'a>, Shift>,
    /// The base-2 logarithms of the ratios at the two ends of the scale.
    scale: [f64; 2],
}

/// The chart as SVG.
pub(super) fn draw(report: &Report) -> Result<String> {
    let rows: Vec<_> = report.workloads.iter().filter(|outcome| outcome.headline).collect();
    let bottom = TOP + rows.iter().map(|outcome| height(outcome)).sum::<i32>();
    let ratios = rows.iter().flat_map(|row| bars(row)).flat_map(|bar| [Some(bar.ratio), bar.floor]);
    let scale = ratios.flatten().map(f64::log2).fold([-1.0_f64, 2.0], |[low, high], power| {
        [low.min(power.floor()).max(LOWEST), high.max(power.ceil())]
    });

    let mut svg = String::new();
    let size = (WIDTH as u32, (bottom + 56) as u32);
    let chart = Chart { area: SVGBackend::with_string(&mut svg, size).into_drawing_area(), scale };
    chart.area.fill(&WHITE)?;
    chart.heading(&report.conditions())?;
    let tops = rows.iter().scan(TOP, |y, row| Some(std::mem::replace(y, *y + height(row))));
    let rows: Vec<_> = rows.iter().zip(tops).collect();
    for &(row, top) in rows.iter().step_by(2) {
        chart.rectangle([MARGIN - 12, WIDTH - MARGIN + 12], [top, top + height(row)], BAND)?;
    }
    chart.grid(bottom)?;
    for (row, top) in rows {
        chart.workload(row, top)?;
    }
    chart.legend(bottom + 30)?;
    chart.area.present()?;
    drop(chart);
    Ok(svg)
}

/// The comparisons with peers.
fn bars(outcome: &Outcome) -> impl Iterator<Item = &Comparison> {
    outcome.comparisons.iter().filter(|it| ![HAND, CONTROL].contains(&it.side) && !it.on_one_thread)
}

fn height(outcome: &Outcome) -> i32 {
    ROW + BAR * (bars(outcome).count().max(1) as i32 - 1)
}

fn style(size: i32, colour: &RGBColor, anchor: HPos) -> TextStyle<'static> {
    let font = ("Inter, Helvetica, Arial, sans-serif", size).into_font();
    font.color(colour).pos(Pos::new(anchor, VPos::Center))
}

fn bold(style: TextStyle<'static>) -> TextStyle<'static> {
    TextStyle { font: style.font.style(FontStyle::Bold), ..style }
}

impl Chart<'_> {
    fn x(&self, ratio: f64) -> i32 {
        let [low, high] = self.scale;
        PLOT[0]
            + ((ratio.log2().max(low) - low) / (high - low) * f64::from(PLOT[1] - PLOT[0])) as i32
    }

    fn text(&self, text: &str, at: (i32, i32), style: TextStyle) -> Result<()> {
        Ok(self.area.draw_text(text, &style, at)?)
    }

    fn rectangle(&self, x: [i32; 2], y: [i32; 2], colour: RGBColor) -> Result<()> {
        Ok(self.area.draw(&Rectangle::new([(x[0], y[0]), (x[1], y[1])], colour.filled()))?)
    }

    fn heading(&self, conditions: &str) -> Result<()> {
        let about =
            "The peer's time over Throng's, each in its fastest form. Right of 1×, Throng wins.";
        self.text("Throng beside its peers", (MARGIN, 38), bold(style(30, &INK, HPos::Left)))?;
        self.text(about, (MARGIN, 68), style(17, &INK, HPos::Left))?;
        self.text(conditions, (MARGIN, 90), style(15, &FAINT, HPos::Left))?;
        self.text("against", (PLOT[1] + 70, TOP - 14), style(15, &FAINT, HPos::Left))?;
        self.text("Throng", (WIDTH - MARGIN, TOP - 14), style(15, &FAINT, HPos::Right))
    }

    fn grid(&self, bottom: i32) -> Result<()> {
        let [low, high] = self.scale.map(|power| power as i32);
        let stride = 1 + (high - low) / 12;
        for power in (low..=high).filter(|power| power % stride == 0) {
            let (x, whole) = (self.x(2_f64.powi(power)), 1_u64 << power.abs());
            let label = if power < 0 { format!("1/{whole}") } else { format!("{whole}×") };
            self.rectangle([x, x + 1], [TOP, bottom], if power == 0 { FAINT } else { GRID })?;
            self.text(&label, (x, TOP - 14), style(15, &FAINT, HPos::Center))?;
        }
        Ok(())
    }

    fn workload(&self, outcome: &Outcome, top: i32) -> Result<()> {
        self.text(outcome.name, (MARGIN, top + 14), bold(style(17, &INK, HPos::Left)))?;
        self.text(outcome.about, (MARGIN, top + 31), style(14, &FAINT, HPos::Left))?;
        if let Some(ns) = outcome.throng_ns {
            let (right, per) = (WIDTH - MARGIN, format!("per {}", outcome.per));
            self.text(&nanoseconds(ns), (right, top + 14), bold(style(16, &INK, HPos::Right)))?;
            self.text(&per, (right, top + 31), style(14, &FAINT, HPos::Right))?;
        }
        bars(outcome).zip(0..).try_for_each(|(bar, i)| self.bar(bar, top + ROW / 2 + BAR * i))
    }

    fn bar(&self, bar: &Comparison, y: i32) -> Result<()> {
        let colour = match bar.met {
            _ if bar.is_loss() => BEHIND,
            Some(false) => SHORT,
            _ => AHEAD,
        };
        let (parity, end) = (self.x(1.0), self.x(bar.ratio));
        self.rectangle([parity.min(end), parity.max(end) + 1], [y - 8, y + 8], colour)?;
        if bar.ratio.log2() < LOWEST {
            for x in [end + 5, end + 12] {
                self.rectangle([x, x + 3], [y - 8, y + 8], WHITE)?;
            }
        }
        let floor = bar.floor.map(|floor| self.x(floor));
        floor.map_or(Ok(()), |x| self.floor(x, y))?;
        let clear = parity.max(end).max(floor.unwrap_or(0)) + 8;
        let ratio = bar.ratio_text();
        self.text(&ratio, (clear, y), bold(style(16, &INK, HPos::Left)))?;
        if let Some((_, remark)) = bar.against.split_once(", ") {
            self.text(remark, (PLOT[1] + 58, y), style(14, &FAINT, HPos::Right))?;
        }
        self.text(bar.side, (PLOT[1] + 70, y), style(16, &INK, HPos::Left))
    }

    fn floor(&self, x: i32, y: i32) -> Result<()> {
        self.rectangle([x - 1, x + 1], [y - 11, y + 11], INK)
    }

    fn legend(&self, y: i32) -> Result<()> {
        let entries =
            [(0, AHEAD, "faster"), (90, SHORT, "faster, below the floor"), (280, BEHIND, "slower")];
        for (offset, colour, label) in entries {
            let x = PLOT[0] + offset;
            self.rectangle([x, x + 14], [y - 7, y + 7], colour)?;
            self.text(label, (x + 21, y), style(15, &FAINT, HPos::Left))?;
        }
        self.floor(PLOT[0] + 378, y)?;
        self.text("floor", (PLOT[0] + 388, y), style(15, &FAINT, HPos::Left))
    }
}
