//! `dashboard`: what the page says.

use serde_json::{Value, json};
use throng_testing::{Folder, assert_has};

use crate::Calls;
use crate::history::awkward_names;

pub(crate) const BUILD: &str = "dashboard --history h --out site/page.html";
pub(crate) const SUBJECT: &str = "</script><img src=x onerror=alert(1)>";

/// A history in which each run has these benchmarks' names and seconds. All of a change is in `drag`.
pub(crate) fn history(runs: usize, benchmarks: impl Fn(usize) -> Vec<(String, f64)>) -> Folder {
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

pub(crate) fn story() -> Folder {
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
    assert_has(&folder.read("site/page.html"), &["too early", "throng-perf record --history"]);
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

fn page_of(folder: &Folder) -> String {
    folder.text(0, BUILD);
    folder.read("site/page.html")
}

/// Changes the file of one run.
pub(crate) fn edit(folder: &Folder, run: usize, change: impl FnOnce(&mut Value)) {
    let file = format!("h/{run}.json");
    let mut value = serde_json::from_str(&folder.read(&file)).unwrap();
    change(&mut value);
    folder.write(&file, value.to_string());
}

const ALL_IS_WELL: &str = "Nothing: no series";

#[test]
fn regression_stays_when_its_workload_hangs_and_the_failure_is_shown() {
    let folder = history(24, |run| {
        Vec::from_iter((run < 22).then(|| ("a".into(), if run < 12 { 1.0 } else { 3.0 })))
    });
    // A history that does not say why the workload is missing.
    assert_has(&page_of(&folder), &["What is stale", "<strong>+200%", "last measured"]);
    for run in [22, 23] {
        edit(&folder, run, |it| {
            it["failures"] = json!([{"name": "a", "reason": "it hangs <now>"}])
        });
    }
    // Another suite's run of the same commit comes last.
    folder.sh("cp h/21.json h/24.json");
    edit(&folder, 24, |it| {
        (it["time"], it["commit"]) = (json!("1970-01-02T00:00:00Z"), json!("commit23"))
    });
    edit(&folder, 24, |it| it["measurements"][0]["name"] = json!("b"));
    let page = page_of(&folder);
    assert_has(
        &page,
        &["What failed", "it hangs &lt;now&gt;", "in 2 runs", "finding worse", "<strong>+200%"],
    );
    assert!(!page.contains(">removed<") && !page.contains(ALL_IS_WELL));
}

#[test]
fn far_worse_last_run_is_not_yet_confirmed_and_lies_within_the_chart() {
    let page = page_of(&history(20, |run| vec![("a".into(), if run == 19 { 10.0 } else { 1.0 })]));
    assert_has(&page, &["not yet confirmed", "<strong>+900%", "\n10 s\n"]);
    assert!(!page.contains(">steady<") && !page.contains(ALL_IS_WELL));
}

#[test]
fn retired_machines_regression_is_stale_and_dated() {
    let folder =
        history(50, |run| vec![("a".into(), if (10..20).contains(&run) { 2.0 } else { 1.0 })]);
    (0..20).for_each(|run| edit(&folder, run, |it| it["machine"] = json!("retired")));
    let page = page_of(&folder);
    assert_has(&page, &["What is stale", "<strong>+100%", "1 Jan 1970"]);
    assert!(!page.contains("finding worse"));
}

#[test]
fn rate_that_falls_to_a_tenth_ranks_above_a_time_that_doubles() {
    let folder = history(20, |run| vec![("time".into(), (1 + run / 10) as f64)]);
    let rate = |run| json!({"name": "rate", "value": if run < 10 { 100 } else { 10 }, "unit": "ops/s", "better": "higher"});
    (0..20).for_each(|run| {
        edit(&folder, run, |it| it["measurements"].as_array_mut().unwrap().push(rate(run)))
    });
    let page = page_of(&folder);
    assert!(page.find("<strong>-90.0%").unwrap() < page.find("<strong>+100%").unwrap());
}

#[test]
fn run_that_cannot_be_read_is_named_on_the_page() {
    let folder = history(8, |_| vec![("a".into(), 1.0)]);
    assert_has(&page_of(&folder), &[ALL_IS_WELL]);
    let page = page_of(folder.write("h/cut.json", "{"));
    assert!(page.contains("cannot be read") && page.contains("EOF") && !page.contains(ALL_IS_WELL));
}

#[test]
fn with_two_runners_in_turn_the_range_since_the_last_good_run_is_linked() {
    let folder = history(30, |run| vec![("a".into(), if run < 15 { 1.0 } else { 2.0 })]);
    (0..30).step_by(2).for_each(|run| edit(&folder, run, |it| it["machine"] = json!("other")));
    edit(&folder, 0, |it| it["repository"] = json!("javascript:alert(1)"));
    edit(&folder, 29, |it| it["repository"] = json!("https://example.org/a/b"));
    let page = page_of(&folder);
    let links = ["commit/commit15", "compare/commit13...commit15", "compare/commit14...commit16"];
    assert_has(
        &page,
        &links
            .map(|it| format!("href=\"https://example.org/a/b/{it}\""))
            .each_ref()
            .map(|it| &**it),
    );
    assert!(!page.contains("javascript:") && !page.contains("<p>&lt;/script"));
}
