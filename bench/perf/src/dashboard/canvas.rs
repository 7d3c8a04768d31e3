//! Drawing with plotters, in colours that follow the page's theme.

use anyhow::Result;
use maud::{Markup, PreEscaped};
use plotters::coord::Shift;
use plotters::prelude::*;

/// Plotters rounds to whole units, so a pixel is several of them.
pub(super) const PIXEL: u32 = 3;

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// The style sheet's variables. Plotters gets each one's position as a shade of blue.
const VARIABLES: [&str; 13] = [
    "faint", "rule", "accent", "worse", "better", "system-0", "system-1", "system-2", "system-3",
    "system-4", "system-5", "system-6", "system-7",
];

pub(super) const FAINT: RGBColor = variable(0);
pub(super) const RULE: RGBColor = variable(1);
pub(super) const ACCENT: RGBColor = variable(2);
pub(super) const WORSE: RGBColor = variable(3);
pub(super) const BETTER: RGBColor = variable(4);
/// The last of them is grey.
pub(super) const SYSTEM_COLOURS: usize = 8;

pub(super) fn system_colour(position: usize) -> RGBColor {
    variable(VARIABLES.len() - SYSTEM_COLOURS + position)
}

const fn variable(position: usize) -> RGBColor {
    RGBColor(0, 0, position as u8)
}

/// The style sheet sets the font and its size.
pub(super) fn text(colour: &RGBColor) -> TextStyle<'static> {
    TextStyle { color: colour.to_backend_color(), ..("sans-serif", 14 * PIXEL).into() }
}

/// `size` is in pixels.
pub(super) fn draw(size: [u32; 2], paint: impl FnOnce(&Area) -> Result<()>) -> Result<Markup> {
    let mut svg = String::new();
    {
        let size = (size[0] * PIXEL, size[1] * PIXEL);
        let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        paint(&area)?;
        area.present()?;
    }
    for (position, name) in VARIABLES.iter().enumerate() {
        svg = svg.replace(&format!("\"#0000{position:02X}\""), &format!("\"var(--{name})\""));
    }
    // Within HTML it needs no namespace, and so the page holds no address at all.
    Ok(PreEscaped(svg.replacen(" xmlns=\"http://www.w3.org/2000/svg\"", "", 1)))
}
