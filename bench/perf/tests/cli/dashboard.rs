//! `dashboard`: what the page says, and how it behaves in a browser.

use serde_json::{Value, json};
use throng_testing::{Browser, Folder, assert_has};

use crate::Calls;
use crate::history::awkward_names;

const BUILD: &str = "dashboard --history h --out site/page.html";
const SUBJECT: &str = "</script><img src=x onerror=alert(1)>";

/// A history in which each run has these benchmarks' names and seconds. All of a change is in `drag`.
fn history(runs: usize, benchmarks: impl Fn(usize) -> Vec<(String, f64)>) -> Folder {
    let folder = Folder::new();
    for index in 0..runs {
        let measurement = |(name, seconds): (String, f64)| {
            let systems = json!({"integrate": 0.5, "drag": seconds - 0.5});
            json!({"name": name, "value": seconds, "unit": "s", "better": "lower", "systems": systems})
        };
        let run = json!({
            "format": "throng-perf-run", "version": 1, "source": "record", "machine": "<b>CPU",
            "time": jiff::Timestamp::from_second(3600 * index as i64).unwrap(),
            "commit": format!("commit{index}"), "subject": SUBJECT,
            "measurements": benchmarks(index).into_iter().map(measurement).collect::<Value>(),
        });
        folder.write(&format!("h/{index}.json"), run.to_string());
    }
    folder
}

fn story() -> Folder {
    let folder = history(30, |run| {
        let during =
            |runs: std::ops::Range<usize>, seconds| if runs.contains(&run) { seconds } else { 1.0 };
        let changing = [
            ("a little", during(20..30, 1.1)),
            ("a lot", during(10..30, 1.5)),
            ("fixed", during(10..20, 2.0)),
            ("won", during(5..30, 0.8)),
        ];
        let steady = awkward_names().into_iter().map(|name| (name, 1.0));
        changing.map(|(name, seconds)| (name.into(), seconds)).into_iter().chain(steady).collect()
    });
    let race = json!({"workloads": [
        {"name": "iterate", "throng_ns": 1.0, "hand_ns": 0.9, "peers": {"bevy_ecs": 4.0, "<hecs>": 3.0}},
        {"name": "spawn", "throng_ns": 10.0, "hand_ns": null, "peers": {"legion": 5.0}},
    ]});
    folder.write("results/peers.json", race.to_string()).text(0, BUILD);
    folder
}

#[test]
fn page_names_no_address_and_holds_no_markup_of_users() {
    let page = story().read("site/page.html");
    assert!(
        ["http:", "https:", "<img", "<b>CPU", "<hecs>"].iter().all(|part| !page.contains(part))
    );
    assert_eq!(page.matches("</script>").count(), 1);
    assert_has(&page, &["3× ahead of &lt;hecs&gt;", "2× behind legion"]);
}

#[test]
fn regression_stands_until_it_is_undone_by_any_number_of_steps() {
    for (levels, worse) in
        [([1.0, 2.0, 1.5, 0.8], 0), ([1.0, 2.0, 1.5, 1.2], 1), ([1.0, 0.8, 1.0, 1.0], 1)]
    {
        let folder = history(32, |run| vec![("a".into(), levels[run / 8])]);
        folder.text(0, BUILD);
        assert_eq!(
            folder.read("site/page.html").matches("finding worse").count(),
            worse,
            "{levels:?}"
        );
    }
}

#[test]
fn any_history_gives_a_page() {
    let folder = Folder::new();
    folder.sh("mkdir h");
    folder.text(0, BUILD);
    assert_has(&folder.read("site/page.html"), &["too early"]);
    let tiny = [1e-300, 2e-300, 0.0, 1e-300, 0.0, 1e-300];
    let wild = [1e100, 1e-100, 1e100, 1e-100, 1e-100, 1e100, 1e100, 1e-100];
    for values in
        [&[0.0][..], &[0.0; 9], &[7.0, 7.0], &[-3.0, 2.0, -1.0, 0.0, 5.0, -9.0], &tiny, &wild]
    {
        folder.write(
            "values",
            json!({"values": values, "better": "lower", "name": format!("{values:?}")}).to_string(),
        );
        folder.text(0, "import values --history h");
    }
    folder.text(0, BUILD);
    assert_eq!(folder.read("site/page.html").matches("<svg").count(), 6);
}

#[test]
fn whoever_is_reading_the_old_page_gets_it_whole() {
    let folder = story();
    let old = folder.read("site/page.html");
    let reader = std::fs::File::open(folder.path("site/page.html")).unwrap();
    folder.text(0, &format!("{BUILD} --title Another"));
    assert!(folder.read("site/page.html") != old);
    assert!(std::io::read_to_string(reader).unwrap() == old);
}

#[test]
fn bad_race_file_is_named_and_no_input_is_overwritten() {
    let folder = story();
    folder
        .write("race.json", "{\"workloads\": 3}")
        .assert_refused(&format!("{BUILD} --race race.json"), "race.json: invalid type");
    folder.assert_refused("dashboard --history h --out results/peers.json", "would overwrite");
    folder.assert_refused("dashboard --history h --out h/0.json", "is a run");
}

#[test]
#[ignore = "needs chromium on PATH"]
fn page_works_in_a_browser_with_no_error_and_no_request() {
    let folder = story();
    let mut browser = Browser::open(&folder.path("site/page.html"));
    assert_eq!(browser.texts("h2")[0], "What got worse");
    assert_eq!(browser.texts("#worse b"), json!(["a lot", "a little"]));
    assert_eq!(browser.texts("#worse code"), json!(["drag", "commit10", "drag", "commit20"]));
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
