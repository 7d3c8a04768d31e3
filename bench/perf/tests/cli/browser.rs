//! The dashboard in a browser.

use serde_json::{Value, json};
use throng_testing::{Browser, Folder, assert_has};

use crate::Calls;
use crate::dashboard::{BUILD, SUBJECT, edit, history, story};
use crate::history::awkward_names;

fn visit(folder: &Folder, view: &Value) -> Browser {
    Browser::visit(&format!(
        "file://{}{}",
        folder.path("site/page.html").display(),
        view.as_str().unwrap()
    ))
}

fn press(browser: &mut Browser, keys: &[&str]) {
    for &key in keys {
        let code = match key {
            "Tab" => 9,
            "Enter" => 13,
            "ArrowDown" => 40,
            _ => 0,
        };
        let text = if key == "Enter" { "\r" } else { "" };
        for kind in ["keyDown", "keyUp"] {
            browser.call(
                "Input.dispatchKeyEvent",
                json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text}),
            );
        }
        browser.eval("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
    }
}

#[test]
#[ignore = "needs chromium on PATH"]
fn page_works_in_a_browser_with_no_error_and_no_request() {
    let folder = story();
    let mut browser = Browser::open(&folder.path("site/page.html"));
    assert_eq!(browser.texts("h2")[0], "What got worse");
    assert_eq!(browser.texts("#worse b"), json!(["a lot", "a little"]));
    assert_eq!(browser.texts("#worse code"), json!(["drag", "commit10", "drag", "commit20"]));
    assert_has(browser.texts("#old")[0].as_str().unwrap(), &["This page is stale"]);
    assert_eq!(browser.texts("#better b"), json!(["won"]));
    let names = browser.texts("#trends h3");
    assert!(
        names.as_array().unwrap()[..3] == ["a lot", "a little", "won"]
            && awkward_names().iter().all(|it| names.as_array().unwrap().contains(&json!(it)))
    );

    for (across, commit, value) in
        [(0.01, "commit0", "1 s"), (0.565, "commit15", "1.5 s"), (0.99, "commit29", "1.5 s")]
    {
        browser.hover(".plots", across);
        assert_eq!(browser.texts("#tip > :not(small)"), json!([value, commit, SUBJECT]));
    }

    browser.click("#filter");
    browser.call("Input.insertText", json!({"text": "p<a"}));
    assert_eq!((browser.texts("h2"), browser.texts("h3")), (json!(["Trends"]), json!(["P<A>"])));
    browser.call("Input.insertText", json!({"text": " nonsense"}));
    assert_eq!(browser.texts("h3, #nothing"), json!(["Nothing matches the filter."]));

    let colours = "[getComputedStyle(document.body).backgroundColor, getComputedStyle(document.querySelector('svg text')).fill]";
    let [light, dark] = ["light", "dark"].map(|scheme| {
        browser.call(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
        browser.eval(colours)
    });
    assert!(light[0] != dark[0] && light[1] != dark[1], "{light} {dark}");
    browser.click("#theme");
    assert_eq!(browser.eval(colours), light);
    assert_eq!(browser.complaints(), [] as [&Value; 0]);

    browser.eval("document.body.append(Object.assign(new Image(), {src: 'canary.png'})), new Promise((done) => setTimeout(done, 500))");
    assert!(!browser.complaints().is_empty());
}

#[test]
#[ignore = "needs chromium on PATH"]
fn thousand_runs_of_a_hundred_benchmarks_make_a_light_page_that_fits_a_phone() {
    let folder = history(1000, |run| {
        let mut rng = fastrand::Rng::with_seed(run as u64);
        let level = |number| if number % 10 == 0 && run >= 700 { 1.2 } else { 1.0 };
        (0..100)
            .map(|number| (format!("benchmark {number:02}"), level(number) + 0.05 * rng.f64()))
            .collect()
    });
    folder.text(0, BUILD);
    let mut browser = Browser::open(&folder.path("site/page.html"));
    assert_eq!(browser.eval("document.querySelectorAll('.finding').length"), 10);
    assert!(browser.eval("document.querySelectorAll('*').length").as_u64().unwrap() < 15_000);
    browser.resize(375);
    assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true);
    browser.click("#filter");
    browser.call("Input.insertText", json!({"text": "99"}));
    browser.hover(".card:not([hidden]) .plots", 0.995);
    assert_eq!(browser.texts("h3, #tip code"), json!(["benchmark 99", "commit999"]));
    assert_eq!(browser.complaints(), [] as [&Value; 0]);
}

#[test]
#[ignore = "needs chromium on PATH"]
fn keyboard_alone_opens_and_compares_runs_and_each_view_outlasts_a_new_page() {
    let folder = story();
    let mut browser = visit(&folder, &json!(""));
    browser.eval("document.querySelector('#worse a').focus()");
    press(&mut browser, &["Enter", "Home", "PageDown"]);
    assert_eq!(browser.texts("#tip code"), json!(["commit10"]));
    let is_clear = "document.activeElement.getBoundingClientRect().top > document.querySelector('header').getBoundingClientRect().bottom";
    assert_eq!(browser.eval(is_clear), true);
    press(&mut browser, &["Enter"]);
    let systems = json!(["drag1 s", "integrate500 ms"]);
    assert_eq!(browser.texts("div.run li"), systems);
    let run_view = browser.eval("location.hash");
    press(&mut browser, &["Escape"]);
    assert_eq!(browser.texts("#tip, div.run"), json!([]));

    press(&mut browser, &["Enter", "Tab", "Enter"]);
    let worst = json!(["a lot1 s1.5 s+50.0%", "drag500 ms1 s+100.0%", "integrate500 ms500 ms0.0%"]);
    let first_rows = "[...document.querySelectorAll('#compare tbody')].map((it) => [...it.rows].map((row) => row.textContent))[1]";
    assert_eq!(browser.eval(first_rows), worst);
    press(&mut browser, &["/", "Tab", "ArrowDown"]);
    assert_eq!(browser.texts("#trends h3")[0], "</script>");
    let sorted_comparison = browser.eval("location.hash");
    assert_has(sorted_comparison.as_str().unwrap(), &["#compare?", "sort=name"]);

    // An earlier run, a benchmark that sorts first, and a new name.
    folder.sh("cp h/0.json h/30.json");
    edit(&folder, 30, |it| {
        (it["time"], it["measurements"][1]["name"]) =
            (json!("1969-12-31T00:00:00Z"), json!("! new"))
    });
    edit(&folder, 29, |it| {
        (it["measurements"][1]["name"], it["measurements"][1]["aliases"]) =
            (json!("much"), json!(["a lot"]))
    });
    folder.text(0, BUILD);
    let mut later = visit(&folder, &run_view);
    assert_eq!((later.texts(".target h3"), later.texts("div.run li")), (json!(["much"]), systems));
    let mut later = visit(&folder, &sorted_comparison);
    assert_eq!(
        (later.texts("#compare td.worse"), later.texts("#lost")),
        (json!(["+100.0%", "+200.0%", "+50.0%", "+100.0%"]), json!([]))
    );
    assert_eq!(visit(&folder, &json!("#gone")).texts("#lost").as_array().unwrap().len(), 1);
    assert_eq!(
        visit(&folder, &json!("#?filter=commit29")).texts("#worse b"),
        json!(["much", "a little"])
    );
    assert_eq!(browser.complaints(), [] as [&Value; 0]);
}

/// The least contrast of any chip, by WCAG's formula.
const CONTRAST: &str = "Math.min(...[...document.querySelectorAll('.chip')].map((chip) => {
    const pen = new OffscreenCanvas(1, 1).getContext('2d');
    const [a, b] = ['color', 'backgroundColor'].map((part) => {
        pen.fillStyle = getComputedStyle(chip)[part];
        pen.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((it) => ((it / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    });
    return Math.max(a / b, b / a);
}))";

/// Whether each part of every name lies on one line.
const ARE_WORDS_WHOLE: &str = "[...document.querySelectorAll('h3, .finding b, #compare th span')].flatMap((it) => [...it.childNodes]).every((part) => {
    const range = new Range();
    range.selectNodeContents(part);
    return range.getClientRects().length <= 1;
})";

#[test]
#[ignore = "needs chromium on PATH"]
fn phone_gets_whole_words_legible_chips_and_the_blamed_system_by_name() {
    let name = "simulation::neighbourhood/reconstruction_of_verlet_lists";
    let folder = history(20, |run| {
        let late = |from, seconds| if run < from { 1.0 } else { seconds };
        vec![
            (name.into(), late(10, 1.2)),
            ("won".into(), late(10, 0.7)),
            ("odd".into(), late(19, 3.0)),
            ("calm".into(), 1.0),
        ]
    });
    for (run, system) in (0..20).flat_map(|run| (0..9).map(move |system| (run, system))) {
        edit(&folder, run, |it| {
            it["measurements"][0]["systems"][format!("large{system}")] = json!(5)
        });
    }
    folder.text(0, BUILD);
    let mut browser = visit(&folder, &json!(""));
    browser.resize(390);
    browser.click("#worse .facts a");
    browser.eval("new Promise(requestAnimationFrame)");
    assert_eq!(browser.texts("#compare tbody").as_array().unwrap().len(), 4);
    assert_eq!(
        browser.eval(&format!(
            "[document.documentElement.scrollWidth <= innerWidth, {ARE_WORDS_WHOLE}]"
        )),
        json!([true, true])
    );
    assert_eq!(browser.texts(".card:nth-child(2) .legend span")[0], "drag");
    for theme in ["light", "dark"] {
        let contrast = browser
            .eval(&format!("document.documentElement.dataset.theme = '{theme}', {CONTRAST}"));
        assert!(contrast.as_f64().unwrap() >= 4.5, "{contrast} in {theme}");
    }
}
