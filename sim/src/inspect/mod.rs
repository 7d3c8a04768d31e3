//! The inspector: a simulation in the browser. `docs/inspector.md` describes its page and routes.
//!
//! Two threads share the work. The [`server`]'s owns the sockets, and passes each request that the
//! [`guard`] admits through a queue. The [`session`]'s owns the world, and answers between steps.
//! Invariant: the session never waits for a client.

mod document;
mod edits;
mod experiment;
mod guard;
mod history;
mod interrupt;
mod json;
mod page;
mod plots;
mod protocol;
mod root_order;
mod routes;
mod scene_target;
mod server;
mod session;
mod subject;
mod time_share;
mod timings;
mod views;

use std::path::Path;

use throng::{Scene, Unknown};

use self::interrupt::Interrupt;
use self::scene_target::SceneTarget;
use self::server::Server;
use self::session::Session;
use self::subject::{OpenScene, Subject};
use crate::io::Result;
use crate::io::output::Replacement;
use crate::model::Model;
use crate::simulation::{AnySimulation, Simulation};

/// Shows a simulation in the browser, to be watched and edited, as `--inspect` does.
///
/// ```no_run
/// # use throng_sim::{Inspector, Model, Result, Simulation};
/// # fn example(simulation: Simulation<impl Model>) -> Result<()> {
/// let inspector = Inspector::listen(0)?.saving_scene_to("edited.yaml")?;
/// println!("{}", inspector.address());
/// inspector.serve(simulation)
/// # }
/// ```
pub struct Inspector {
    server: Server,
    files: Files,
    interrupt: Option<Interrupt>,
    /// What runs the model on a command line.
    program: Option<String>,
}

/// All that a session may write.
#[derive(Default)]
struct Files {
    scene: Option<SceneTarget>,
    checkpoint: Option<Replacement>,
}

impl Inspector {
    /// Listens on this port of the loopback interface, or with 0 on any that is free.
    pub fn listen(port: u16) -> Result<Self> {
        Ok(Self {
            server: Server::start(port)?,
            files: Files::default(),
            interrupt: None,
            program: None,
        })
    }

    /// The address of the page. Whoever has it can edit the world and save it.
    pub fn address(&self) -> &str {
        &self.server.address
    }

    /// Names the file that "Save scene" writes: YAML or JSON, by its ending.
    pub fn saving_scene_to(mut self, path: impl AsRef<Path>) -> Result<Self> {
        self.files.scene = Some(SceneTarget::claim(path.as_ref())?);
        Ok(self)
    }

    /// The scene's file is not the one that was opened, so the first save will not replace what it holds.
    pub(crate) fn distrusting_scene_file(mut self) -> Self {
        self.files.scene.iter_mut().for_each(SceneTarget::distrust);
        self
    }

    /// Has the page give command lines that call this program.
    pub(crate) fn run_by(self, program: Option<String>) -> Self {
        Self { program, ..self }
    }

    /// Names the file that "Save checkpoint" writes.
    pub fn saving_checkpoint_to(mut self, path: impl AsRef<Path>) -> Result<Self> {
        self.files.checkpoint = Some(Replacement::claim(("the checkpoint", path.as_ref()))?);
        Ok(self)
    }

    /// Serves the simulation, paused, until a client asks it to quit. Steps run on the current rayon
    /// pool, and go on past the simulation's last step.
    pub fn serve<M: Model>(self, simulation: Simulation<M>) -> Result<()> {
        self.serve_until(simulation.erase(), None)
    }

    /// The same, but playing pauses at this step.
    pub(crate) fn serve_until(
        self,
        mut simulation: AnySimulation,
        pause_at: Option<u64>,
    ) -> Result<()> {
        self.run(&mut simulation, pause_at)
    }

    /// Serves a scene without a model. Playing it runs only its components' own updates.
    pub(crate) fn serve_scene(self, scene: Scene, unknown: &[Unknown]) -> Result<()> {
        self.run(&mut OpenScene::new(scene, unknown)?, None)
    }

    /// From now on, a Ctrl-C that would lose edits only warns, and the next one ends the process.
    pub(crate) fn warning_of_unsaved_edits(mut self, warn: fn(&str)) -> Result<Self> {
        self.interrupt = Some(Interrupt::catch(warn)?);
        Ok(self)
    }

    fn run(self, subject: &mut dyn Subject, pause_at: Option<u64>) -> Result<()> {
        let Self { server, files, interrupt, program } = self;
        let mut session = Session::new(subject, files, interrupt, pause_at, program);
        while !session.has_quit {
            session.turn(&server.requests, routes::answer)?;
        }
        Ok(())
    }
}
