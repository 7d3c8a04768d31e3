//! An inspector on a thread of the test's process.

use std::ops::Deref;
use std::path::PathBuf;
use std::thread::{self, JoinHandle};

use serde_json::{Value, json};
use tempfile::TempDir;
use throng_sim::{Inspector, Options, Simulation};
use throng_testing::Client;

use crate::yard::Yard;

pub(crate) const CART: &str = "0v1";
pub(crate) const LANTERN: &str = "1v1";
pub(crate) const POST: &str = "2v1";

pub(crate) struct Served {
    client: Client,
    pub(crate) address: String,
    pub(crate) folder: TempDir,
    thread: Option<JoinHandle<throng_sim::Result<()>>>,
}

pub(crate) fn yard(entities: u64) -> Simulation<Yard> {
    let options = Options::new().entities(entities);
    Simulation::new(Yard::default(), &options).unwrap()
}

impl Served {
    pub(crate) fn yard() -> Self {
        Self::new(yard(3))
    }

    pub(crate) fn new(simulation: Simulation<Yard>) -> Self {
        let folder = TempDir::new().unwrap();
        let inspector = Inspector::listen(0)
            .and_then(|it| it.saving_scene_to(folder.path().join("yard.yaml")))
            .and_then(|it| it.saving_checkpoint_to(folder.path().join("yard.checkpoint")))
            .unwrap();
        let address = inspector.address().to_owned();
        let thread = Some(thread::spawn(|| inspector.serve(simulation)));
        Self { client: Client::new(&address), address, folder, thread }
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    #[track_caller]
    pub(crate) fn order(&self, route: &str) -> Value {
        self.post(route, json!({}))
    }

    #[track_caller]
    pub(crate) fn edit(&self, edit: Value) -> Value {
        self.post("edit", edit)
    }

    pub(crate) fn hash(&self) -> Value {
        self.get("hash")["hash"].take()
    }

    pub(crate) fn entity(&self, id: &str) -> Value {
        self.get(&format!("entity?id={id}"))
    }

    /// Null if the entity lacks it.
    pub(crate) fn component(&self, id: &str, name: &str) -> Value {
        let all = self.entity(id)["components"].take();
        all.as_array().unwrap().iter().find(|it| it["name"] == name).cloned().unwrap_or_default()
    }
}

impl Deref for Served {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        if !thread::panicking() {
            self.order("quit");
            self.thread.take().unwrap().join().unwrap().unwrap();
        }
    }
}
