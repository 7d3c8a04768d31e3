//! Which route does what. `docs/inspector.md` lists them for those who write scripts.

use hyper::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::json::Id;
use super::protocol::{Refusal, Request};
use super::session::Session;
use super::views::{self, Viewer};
use crate::io::words::quoted;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EntityQuery {
    id: Id,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Play {
    until: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Speed {
    speed: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RunQuery {
    run: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ResourcesQuery {
    whole: Option<String>,
}

/// What a route without parameters takes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoParameters {}

pub(super) fn answer(session: &mut Session, request: &Request) -> Result<String, Refusal> {
    if request.is_command { command(session, request) } else { read(session, request) }
}

fn read(session: &mut Session, request: &Request) -> Result<String, Refusal> {
    let world = session.world();
    match &*request.route {
        "state" => text(session.state()),
        "hash" => {
            text(json!({"step": world.steps(), "hash": format!("{:016x}", world.state_hash())}))
        }
        "entities" => text(viewer(session).tree(&request.query()?)?),
        "entity" => text(views::entity(world, request.query::<EntityQuery>()?.id.0)?),
        "components" => text(views::components(world)),
        "templates" => text(world.templates()),
        "resources" => {
            let ResourcesQuery { whole } = request.query()?;
            text(views::resources(world, &session.document.resources(), whole.as_deref())?)
        }
        "fields" => text(views::fields(world, session.document.subject.bounds())),
        "frame" => text(viewer(session).frame(&request.query()?)?),
        "image" => text(viewer(session).image(&request.query()?)?),
        "histogram" => text(viewer(session).histogram(&request.query()?)?),
        "metrics" => text(session.metrics()),
        "csv" => text(session.csv(request.query::<RunQuery>()?.run)?),
        "runs" => text(session.earlier_runs()),
        "settings" => text(session.settings()?),
        "schedule" => {
            let (world, schedule) = session.document.subject.parts();
            text(session.timings.describe(schedule, world)?)
        }
        "scene" => text(json!({"yaml": session.document.scene()?.to_yaml()})),
        _ => Err(no_route("GET", request)),
    }
}

fn viewer<'a>(session: &'a mut Session) -> Viewer<'a> {
    let (is_busy, Session { document, memory, revision, .. }) = (session.is_busy(), session);
    Viewer {
        world: document.world(),
        bounds: document.subject.bounds(),
        root_order: &document.root_order,
        revision: *revision,
        is_busy,
        memory,
    }
}

/// Every command answers with the state that it leaves.
fn command(session: &mut Session, request: &Request) -> Result<String, Refusal> {
    let (mut made, mut yaml) = (None, None);
    let bare = || request.body::<NoParameters>();
    match &*request.route {
        "edit" => made = session.edit(request.body()?)?,
        "undo" => bare().and_then(|_| session.undo())?,
        "redo" => bare().and_then(|_| session.redo())?,
        "play" => session.play(request.body::<Play>()?.until)?,
        "pause" => bare().map(|_| session.pause())?,
        "step" => bare().and_then(|_| session.step())?,
        "stop" => bare().and_then(|_| session.stop())?,
        "settings" => session.configure(request.body()?)?,
        "restart" => bare().and_then(|_| session.restart())?,
        "forget-runs" => bare().map(|_| session.forget_runs())?,
        "download-scene" => yaml = Some(bare().and_then(|_| session.download_scene())?),
        "speed" => session.set_speed(request.body::<Speed>()?.speed)?,
        "save-scene" => bare().and_then(|_| session.save_scene())?,
        "save-checkpoint" => bare().and_then(|_| session.save_checkpoint())?,
        "quit" => bare().map(|_| session.has_quit = true)?,
        _ => return Err(no_route("POST", request)),
    }
    let mut state = session.state();
    made.into_iter().for_each(|entity| state["made"] = json!(Id(entity)));
    yaml.into_iter().for_each(|text| state["yaml"] = text.into());
    text(state)
}

fn text(answer: impl Serialize) -> Result<String, Refusal> {
    Ok(serde_json::to_string(&answer).expect("every key is a string"))
}

fn no_route(method: &str, request: &Request) -> Refusal {
    let cause = format!("there is no route {} for {method}", quoted(&request.route));
    Refusal::new(StatusCode::NOT_FOUND, cause)
}
