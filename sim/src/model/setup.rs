//! What a run starts from, besides its model's parameters.

use std::io::Read;
use std::path::{Path, PathBuf};

use throng::{Bundle, EventOrder, Ranks, World};
use throng_common::numbers::{amount, bytes, grouped};

use super::{AnyModel, Division};
use crate::formats::{Cache, InputFormat, Network, Reading, is_directed};
use crate::io::{Error, Result, machine, text};
use crate::network::{EdgeData, Layer};
use crate::space::{Bounds, Bricks, Field, Space, Vector};

/// The command line's `--entities`, `--steps`, `--seed`, `--event-order`, `--input`, `--columns`, `--input-format` and `--scene`.
///
/// ```
/// let options = throng_sim::Options::new().entities(1000).steps(50).seed(7);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) entities: Option<u64>,
    pub(crate) steps: Option<u64>,
    pub(crate) seed: u64,
    pub(crate) event_order: EventOrder,
    pub(crate) input: Option<PathBuf>,
    pub(crate) reading: Reading,
    pub(crate) scene: Option<PathBuf>,
    /// Whether a table's unknown columns may be left out, since nothing will save or show them.
    pub(crate) drops_unknown: bool,
    pub(crate) cache: Cache,
    /// The events and logs to capture from the set-up on. No name stands for all logs.
    pub(crate) captured: Option<Vec<String>>,
    pub(crate) ranks: Ranks,
    /// For the set-up, which comes before there is a schedule to say it.
    pub(crate) simd: throng::Simd,
}

impl Options {
    /// The model's own population and last step, and the seed 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// The population at step 0.
    pub fn entities(self, entities: u64) -> Self {
        Self { entities: Some(entities), ..self }
    }

    /// The step at which to stop.
    pub fn steps(self, steps: u64) -> Self {
        Self { steps: Some(steps), ..self }
    }

    /// What every random stream of the run derives from.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The order in which one entity's events arrive.
    ///
    /// ```
    /// let options = throng_sim::Options::new().event_order(throng::EventOrder::Random);
    /// ```
    pub fn event_order(self, event_order: EventOrder) -> Self {
        Self { event_order, ..self }
    }

    /// A file that gives the population, for a model that reads one.
    pub fn input(self, path: impl Into<PathBuf>) -> Self {
        Self { input: Some(path.into()), ..self }
    }

    /// The two columns of the input that hold a network's nodes, each by its name in the header or by its
    /// number from 1.
    ///
    /// ```
    /// let options = throng_sim::Options::new().input("roads.csv").columns("from", "to").edge_columns(["km"]);
    /// ```
    pub fn columns(mut self, first: impl ToString, second: impl ToString) -> Self {
        self.reading.columns = Some([first.to_string(), second.to_string()]);
        self
    }

    /// The further columns that hold what its edges carry, in the order of the model's [`EdgeData`].
    ///
    /// [`columns`](Self::columns) has an example.
    pub fn edge_columns(mut self, columns: impl IntoIterator<Item = impl ToString>) -> Self {
        self.reading.further_columns = columns.into_iter().map(|it| it.to_string()).collect();
        self
    }

    /// How the input lays a network out.
    ///
    /// ```
    /// let options = throng_sim::Options::new().input("ties.csv").input_format(throng_sim::InputFormat::Matrix);
    /// ```
    pub fn input_format(mut self, format: InputFormat) -> Self {
        self.reading.format = Some(format);
        self
    }

    /// A table with the columns `node` and `part`, which says which nodes of the input are to share a rank.
    /// It changes no result.
    ///
    /// ```
    /// let options = throng_sim::Options::new().input("contacts.csv").parts("parts.csv");
    /// ```
    pub fn parts(mut self, path: impl Into<PathBuf>) -> Self {
        self.reading.parts = Some(path.into());
        self
    }

    /// Reads the input, if there is one, as [`Setup::read_network`] would, but without a model.
    ///
    /// ```no_run
    /// let options = throng_sim::Options::new().input("contacts.tsv.gz").columns(2, 3);
    /// let network = options.read_network()?;
    /// # Ok::<(), throng_sim::Error>(())
    /// ```
    pub fn read_network(&self) -> Result<Option<Network>> {
        let read = |path| Network::read_on(&self.ranks.without_parts(), path, &self.reading);
        self.input.as_deref().map(read).transpose()
    }

    /// A scene, or a CSV file with an entity a row, that gives the entities.
    pub fn scene(self, path: impl Into<PathBuf>) -> Self {
        Self { scene: Some(path.into()), ..self }
    }

    /// The processes among which the run is divided, as [`on_ranks`](crate::on_ranks) gives them.
    pub fn ranks(self, ranks: Ranks) -> Self {
        Self { ranks, ..self }
    }
}

/// What [`Model::set_up`](super::Model::set_up) is asked to build, and its way to tell the user something.
#[derive(Debug)]
pub struct Setup {
    entities: u64,
    last_step: Option<u64>,
    bytes_per_entity: u64,
    input: Option<PathBuf>,
    reading: Reading,
    cache: Cache,
    has_read_network: bool,
    has_scene: bool,
    pub(crate) ranks: Ranks,
    pub(crate) division: Option<Division>,
    pub(crate) notes: Vec<String>,
}

impl Setup {
    /// Refuses options that `model` cannot start from.
    pub(crate) fn new(model: &dyn AnyModel, options: &Options) -> Result<Self> {
        let model_type = model.model_type();
        let setup = Self {
            entities: options.entities.unwrap_or(model_type.entities),
            last_step: options.steps.or(model_type.steps),
            bytes_per_entity: model.bytes_per_entity(),
            input: options.input.clone(),
            reading: options.reading.clone(),
            cache: options.cache.clone(),
            has_read_network: false,
            has_scene: options.scene.is_some(),
            ranks: options.ranks.without_parts(),
            division: Division::of(model, &options.ranks)?,
            notes: Vec::new(),
        };
        let refuse = |cause: &str| Err(Error::Usage(cause.into()));
        match (&options.input, options.entities) {
            (Some(_), _) if model_type.input.is_none() => refuse(&format!(
                "`{}` reads no --input, since it has no `Model::INPUT`",
                model_type.name
            )),
            (Some(_), Some(_)) => refuse("--input gives the population, so leave out --entities"),
            (Some(path), None) if setup.ranks.are_several() && text::is_pipe(path) => {
                refuse("each rank reads --input, so it must be a file and not a pipe")
            }
            (Some(_), None) => Ok(setup),
            (None, _) if let Some((option, _)) = options.reading.given().next() => {
                refuse(&format!("{option} says how to read --input, so give that too"))
            }
            (None, Some(0)) => refuse("--entities must be at least 1"),
            (None, _) => setup.check_room_for(setup.entities).map(|()| setup),
        }
    }

    /// How many entities to start with, when there is no input file. It is at least 1.
    pub fn entities(&self) -> u64 {
        self.entities
    }

    /// Spawns `entities` as [`World::spawn_batch`] does, unless `--scene` gives the population.
    ///
    /// Whatever a set-up spawns is despawned to make way for a scene's entities or a table's. This spares
    /// the time and the memory, so use it where the rest of the set-up does not need them. The world learns
    /// of their components in either case.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// # use throng_sim::{Edges, Error, Result, Setup, layer};
    /// # #[derive(Component, Clone)] struct Age(u32);
    /// fn set_up(world: &mut World, setup: &mut Setup) -> Result<()> {
    ///     setup.populate(world, (0..setup.entities()).map(|key| (Key(key), Age(0))))
    /// }
    /// ```
    pub fn populate<B: Bundle>(
        &self,
        world: &mut World,
        entities: impl IntoIterator<Item = B>,
    ) -> Result<()> {
        if self.has_scene {
            world.spawn_batch(std::iter::empty::<B>())?;
        } else {
            world.spawn_batch(entities)?;
        }
        Ok(())
    }

    /// The step at which the run will stop, unless it goes on until the model is finished.
    pub fn last_step(&self) -> Option<u64> {
        self.last_step
    }

    /// The file given with `--input`. Read it through [`open_input`](Self::open_input), so that a sweep does so only once.
    pub fn input(&self) -> Option<&Path> {
        self.input.as_deref()
    }

    /// Opens the input file, if there is one, for a model that reads a format of its own. It unpacks
    /// gzip and zstd, and takes `-` for standard input.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// # use throng_sim::{Edges, Error, Result, Setup, layer};
    /// fn read_prices(setup: &Setup) -> Result<String> {
    ///     let Some(file) = setup.open_input()? else { return Ok("1.0".into()) };
    ///     std::io::read_to_string(file).map_err(|error| Error::Usage(format!("--input: {error}")))
    /// }
    /// ```
    pub fn open_input(&self) -> Result<Option<impl Read + use<>>> {
        self.input().map(|path| self.cache.open(path)).transpose()
    }

    /// Reads the input file, if there is one, as a network, and passes its notes on.
    /// On several ranks it is collective, and each gets the nodes whose numbers it owns as keys.
    /// For directions, weights or times, take [`read_layer`](Self::read_layer).
    pub fn read_network(&mut self) -> Result<Option<Network>> {
        self.read(&self.reading.clone())
    }

    /// The same for the [layer](Network::layer) `L`. If that is directed, an edge leads from its first node to its
    /// second. What it carries comes from the file's further columns.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// # use throng_sim::{Edges, Error, Result, Setup, layer};
    /// layer! { struct Roads(Edges<f32>); }
    ///
    /// fn set_up(world: &mut World, setup: &mut Setup) -> Result<()> {
    ///     let network = setup.read_layer::<Roads>()?.ok_or(Error::Usage("give the roads as --input".into()))?;
    ///     let roads = network.layer::<Roads>()?;
    ///     setup.populate(world, (0..network.node_count()).map(|town| (Key(town.into()), roads(town))))
    /// }
    /// ```
    pub fn read_layer<L: Layer<Data: EdgeData>>(&mut self) -> Result<Option<Network>> {
        let is_directed = is_directed::<L>() && !self.reading.is_symmetric;
        self.read(&Reading { is_directed, wanted: L::Data::columns(), ..self.reading.clone() })
    }

    fn read(&mut self, reading: &Reading) -> Result<Option<Network>> {
        let Some(path) = self.input() else { return Ok(None) };
        let network =
            self.cache.network(reading, || Network::read_on(&self.ranks, path, reading))?;
        self.has_read_network = true;
        self.notes.extend_from_slice(network.notes());
        self.check_room_for(network.node_count().into())?;
        Ok(Some(network))
    }

    /// A field of zeros, as [`Field::new`] makes one. In a model that is divided by space, each rank gets
    /// only its part, so that none needs room for the whole.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// # use throng_sim::{Result, Setup, space::{Field, Space}};
    /// # #[derive(Resource, Clone)] struct Scent(Field);
    /// fn set_up(world: &mut World, setup: &mut Setup) -> Result<()> {
    ///     let meadow = Space::periodic(Vec2::ZERO, Vec2::splat(500.0))?;
    ///     world.insert_resource(Scent(setup.field(meadow, &[500, 500])?));
    ///     Ok(())
    /// }
    /// ```
    pub fn field<V: Vector>(&self, space: Space<V>, cells: &[u32]) -> Result<Field> {
        Field::in_bricks(
            space,
            cells,
            self.first_slabs(space.into(), V::AXES - 1).as_ref(),
            &self.ranks,
        )
    }

    /// Reads the input file, if there is one, as [`Field::read`] does. On several ranks it is collective, and each gets its
    /// part as from [`field`](Self::field).
    ///
    /// ```
    /// # use throng::prelude::*;
    /// # use throng_sim::{Result, Setup, space::Field};
    /// # #[derive(Resource, Clone)] struct Soil(Field);
    /// fn set_up(world: &mut World, setup: &mut Setup) -> Result<()> {
    ///     if let Some(map) = setup.read_field()? {
    ///         world.insert_resource(Soil(map));
    ///     }
    ///     Ok(())
    /// }
    /// ```
    pub fn read_field(&self) -> Result<Option<Field>> {
        let bricks = |bounds, axis| self.first_slabs(bounds, axis);
        self.input().map(|path| Field::read_on(&self.ranks, path, bricks)).transpose()
    }

    fn first_slabs(&self, bounds: Bounds, axis: usize) -> Option<Bricks> {
        self.division.as_ref()?.first_slabs(bounds, axis, &self.ranks)
    }

    /// On several ranks, moves each entity to where the model's [`Division`] has it. That follows the
    /// set-up in any case; call it sooner if the set-up itself searches for neighbours.
    pub fn distribute(&self, world: &mut World, bounds: Option<Bounds>) -> Result<()> {
        self.division.iter().try_for_each(|division| division.distribute(world, bounds, 0))
    }

    /// Tells the user something that is not an error.
    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    /// After the set-up, refuses the options for a network if the model has read none.
    pub(crate) fn check_all_used(&self) -> Result<()> {
        match self.reading.given().next().filter(|_| !self.has_read_network) {
            Some((option, _)) => {
                Err(Error::Usage(format!("this model takes no {option}, which is for networks")))
            }
            None => Ok(()),
        }
    }

    fn check_room_for(&self, entities: u64) -> Result<()> {
        // Asking takes longer than a run of a small model.
        if entities.saturating_mul(self.bytes_per_entity) < 1 << 21 {
            return Ok(());
        }
        let available = machine::memory(&self.ranks)?.saturating_mul(self.ranks.count() as u64);
        if entities.saturating_mul(self.bytes_per_entity) <= available {
            return Ok(());
        }
        Err(Error::Usage(format!(
            "{} entities need about {} of memory, but {} is available: enough for about {}",
            grouped(entities),
            bytes(entities as f64 * self.bytes_per_entity as f64),
            bytes(available as f64),
            amount((available / self.bytes_per_entity) as f64),
        )))
    }
}
