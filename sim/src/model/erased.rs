//! A [`Model`] with its type erased.
//!
//! Code that is generic over a model is compiled in the model's crate, after every edit. So the
//! command line and all that it calls see only these two types, and are compiled once.

use indexmap::IndexMap;
use throng::{Schedule, World};

use super::parameters::Parameter;
use super::{Division, Metric, Model, Parameters, Setup};
use crate::io::Result;
use crate::space::Bounds;

/// The constants of a [`Model`], and its default.
#[derive(Clone, Copy)]
pub(crate) struct ModelType {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    pub(crate) metrics: &'static [Metric],
    pub(crate) entities: u64,
    pub(crate) steps: Option<u64>,
    pub(crate) input: Option<&'static str>,
    default: fn() -> Box<dyn AnyModel>,
}

impl ModelType {
    pub(crate) fn of<M: Model>() -> Self {
        Self {
            name: M::NAME,
            about: M::ABOUT,
            metrics: M::METRICS,
            entities: M::ENTITIES,
            steps: M::STEPS,
            input: M::INPUT,
            default: || Box::new(M::default()),
        }
    }

    pub(crate) fn default_model(&self) -> Box<dyn AnyModel> {
        (self.default)()
    }

    /// The columns of its metrics, with a `*` for the groups that only a world can tell.
    pub(crate) fn metric_names(&self) -> Vec<String> {
        let names = |it: &Metric| it.known_columns().unwrap_or_else(|| vec![it.column("*")]);
        self.metrics.iter().flat_map(names).collect()
    }
}

/// The methods of [`Model`] and [`Parameters`].
pub(crate) trait AnyModel: Send {
    fn model_type(&self) -> ModelType;
    fn parameters(&mut self) -> Vec<Parameter<'_>>;
    fn set(&mut self, name: &str, text: &str) -> Result<()>;
    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()>;
    fn adopt(&self, world: &mut World, bounds: Option<Bounds>) -> Result<()>;
    fn upgrade(&self, world: &mut World) -> Result<()>;
    /// Gives the world the `changed` parameters, which this model has already.
    fn branch(&self, world: &mut World, changed: &[(String, String)]) -> Result<()>;
    #[cfg(any(feature = "inspector", feature = "python"))]
    fn edited(&self, world: &mut World, made: Option<throng::Entity>) -> Result<()>;
    /// That of the struct of its parameters.
    #[cfg(any(feature = "inspector", feature = "python"))]
    fn struct_id(&self) -> std::any::TypeId;
    fn schedule(&self) -> Schedule;
    fn is_finished(&self, world: &World) -> Result<bool>;
    fn bounds(&self, world: &World) -> Option<Bounds>;
    fn division(&self) -> Option<Division>;
    fn bytes_per_entity(&self) -> u64;
}

impl dyn AnyModel + '_ {
    /// Each parameter's name and value, as they would be typed.
    pub(crate) fn typed_parameters(&mut self) -> IndexMap<String, String> {
        self.parameters().iter().map(|it| (it.name.into(), it.value())).collect()
    }
}

impl<M: Model> AnyModel for M {
    fn model_type(&self) -> ModelType {
        ModelType::of::<M>()
    }

    fn parameters(&mut self) -> Vec<Parameter<'_>> {
        Parameters::parameters(self)
    }

    fn set(&mut self, name: &str, text: &str) -> Result<()> {
        Parameters::set(self, name, text)
    }

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        Model::set_up(self, world, setup)
    }

    fn adopt(&self, world: &mut World, bounds: Option<Bounds>) -> Result<()> {
        Model::adopt(self, world, bounds)
    }

    fn upgrade(&self, world: &mut World) -> Result<()> {
        Model::upgrade(self, world)
    }

    fn branch(&self, world: &mut World, changed: &[(String, String)]) -> Result<()> {
        if let Some(copy) = M::in_world(world) {
            changed.iter().try_for_each(|(name, value)| Parameters::set(copy, name, value))?;
        }
        Model::branch(self, world)
    }

    #[cfg(any(feature = "inspector", feature = "python"))]
    fn edited(&self, world: &mut World, made: Option<throng::Entity>) -> Result<()> {
        Model::edited(self, world, made)
    }

    #[cfg(any(feature = "inspector", feature = "python"))]
    fn struct_id(&self) -> std::any::TypeId {
        std::any::TypeId::of::<M>()
    }

    fn schedule(&self) -> Schedule {
        Model::schedule(self)
    }

    fn is_finished(&self, world: &World) -> Result<bool> {
        Model::is_finished(self, world)
    }

    fn bounds(&self, world: &World) -> Option<Bounds> {
        Model::bounds(self, world)
    }

    fn division(&self) -> Option<Division> {
        Model::division(self)
    }

    fn bytes_per_entity(&self) -> u64 {
        Model::bytes_per_entity(self)
    }
}
