//! The page's files, built into the program.

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("page/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = files![
    "index.html",
    "refused.html",
    "style.css",
    "address.js",
    "api.js",
    "camera.js",
    "chooser.js",
    "colours.js",
    "components.js",
    "controls.js",
    "dom.js",
    "entity.js",
    "format.js",
    "grounds.js",
    "histogram.js",
    "inputs.js",
    "kept.js",
    "keys.js",
    "main.js",
    "options.js",
    "painter.js",
    "place.js",
    "plots.js",
    "projection.js",
    "resources.js",
    "runs.js",
    "schedule.js",
    "settings.js",
    "store.js",
    "toolbar.js",
    "tree.js",
    "world.js",
];

/// The media type and the text of the file at a path such as `/main.js`.
pub(super) fn file(path: &str) -> Option<(&'static str, &'static str)> {
    let name = if path == "/" { "index.html" } else { path.strip_prefix('/')? };
    let kind = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        _ => "text/javascript; charset=utf-8",
    };
    FILES.iter().find(|file| file.0 == name).map(|file| (kind, file.1))
}
