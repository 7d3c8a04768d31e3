//! Which route does what. `docs/inspector.md` lists them for those who write scripts.

use hyper::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::json::Id;
use super::protocol::{Refusal, Request};
use super::session::Session;
use super::views;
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
        "entities" => text(views::tree(world, &request.query()?)?),
        "entity" => text(views::entity(world, request.query::<EntityQuery>()?.id.0)?),
        "components" => text(views::components(world)),
        "templates" => text(world.templates()),
        "fields" => text(views::fields(world)),
        "frame" => text(views::frame(
            world,
            session.subject.bounds(),
            session.is_busy(),
            &request.query()?,
        )?),
        "metrics" => text(session.metrics()),
        "schedule" => {
            let (world, schedule) = session.subject.parts();
            text(session.timings.to_json(schedule, world)?)
        }
        "scene" => text(json!({"yaml": session.scene()?.to_yaml()})),
        _ => Err(no_route("GET", request)),
    }
}

/// Every command answers with the state that it leaves.
fn command(session: &mut Session, request: &Request) -> Result<String, Refusal> {
    let mut made = None;
    let bare = || request.body::<NoParameters>();
    match &*request.route {
        "edit" => made = session.edit(request.body()?)?,
        "undo" => bare().and_then(|_| session.undo())?,
        "redo" => bare().and_then(|_| session.redo())?,
        "play" => session.play(request.body::<Play>()?.until)?,
        "pause" => bare().map(|_| session.pause())?,
        "step" => bare().and_then(|_| session.step())?,
        "stop" => bare().and_then(|_| session.stop())?,
        "speed" => session.set_speed(request.body::<Speed>()?.speed)?,
        "save-scene" => bare().and_then(|_| session.save_scene())?,
        "save-checkpoint" => bare().and_then(|_| session.save_checkpoint())?,
        "quit" => bare().map(|_| session.has_quit = true)?,
        _ => return Err(no_route("POST", request)),
    }
    let mut state = session.state();
    made.into_iter().for_each(|entity| state["made"] = json!(Id(entity)));
    text(state)
}

fn text(answer: impl Serialize) -> Result<String, Refusal> {
    Ok(serde_json::to_string(&answer).expect("every key is a string"))
}

fn no_route(method: &str, request: &Request) -> Refusal {
    let cause = format!("there is no route {} for {method}", quoted(&request.route));
    Refusal::new(StatusCode::NOT_FOUND, cause)
}
