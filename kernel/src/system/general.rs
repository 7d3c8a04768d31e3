//! General systems and run conditions: functions that are called once a step.

use std::marker::PhantomData;

use super::param::Param;
use super::{CommandBuffer, SystemParam};
use crate::access::{Setup, WorldCell};
use crate::base::{Result, keep_to_baseline, vectorised};

/// A system's error, or else whether a run condition holds.
pub(crate) type SystemResult = Result<bool, Box<dyn std::error::Error + Send + Sync>>;

/// What a general or exclusive system returns: nothing, or a `Result` whose error fails the step.
/// It is sealed.
#[diagnostic::on_unimplemented(message = "a system returns `()` or `Result<(), _>`, not `{Self}`")]
pub trait Outcome: IntoSystemResult {}

#[diagnostic::do_not_recommend]
impl<T: IntoSystemResult> Outcome for T {}

/// Users cannot name it, which seals [`Outcome`].
pub trait IntoSystemResult: 'static {
    fn into_result(self) -> SystemResult;
}

impl IntoSystemResult for () {
    fn into_result(self) -> SystemResult {
        Ok(true)
    }
}

impl<E: Into<Box<dyn std::error::Error + Send + Sync>> + 'static> IntoSystemResult
    for Result<(), E>
{
    fn into_result(self) -> SystemResult {
        self.map(|()| true).map_err(E::into)
    }
}

/// A function or closure of up to twelve [`SystemParam`]s that returns `Out`.
///
/// A closure may capture settings, but not state: that lives in the world, in a
/// [`Local`](crate::Local) or a resource. `Marker` is inferred, and the trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a general system",
    note = "a general system takes `Query`, `Res`, `ResMut`, `Local`, `Removed`, `Through`, `Hierarchy`, `Bubbled`, `Commands`, `Sender`, `Tally`, `Log`, `Rng` and `Step`",
    note = "each type in those needs its derive, `Component`, `Resource` or `Event`, and a query borrows: `Query<&Position>`",
    note = "add a function of one entity with `each`, and one of `&mut World` with `exclusive`"
)]
pub trait IntoSystem<Out, Marker>: 'static {
    #[doc(hidden)]
    fn into_system(self, into_result: fn(Out) -> SystemResult) -> Box<dyn GeneralSystem>;
}

pub trait GeneralSystem: Send + Sync {
    /// Declares its access, and forgets any other world.
    fn bind(&mut self, setup: &mut Setup<'_>) -> Result<()>;

    /// How many rows its queries have.
    fn rows(&mut self, world: WorldCell<'_>) -> usize;

    fn run(&mut self, world: WorldCell<'_>) -> SystemResult;

    fn for_each_command_buffer(&mut self, visit: &mut dyn FnMut(&mut CommandBuffer));
}

/// A function of the parameters in the tuple `P`.
trait Function<Out, P: Param>: Send + Sync + 'static {
    fn call(&self, state: &mut P::State, buffer: &mut P::Buffer, world: WorldCell<'_>) -> Out;
}

struct System<Code, Out, P: Param> {
    code: Code,
    into_result: fn(Out) -> SystemResult,
    bound: Option<(P::State, P::Buffer)>,
    params: PhantomData<fn() -> P>,
}

impl<Code: Function<Out, P>, Out, P: Param> GeneralSystem for System<Code, Out, P> {
    fn bind(&mut self, setup: &mut Setup<'_>) -> Result<()> {
        self.bound = Some((P::init(setup)?, P::Buffer::default()));
        Ok(())
    }

    fn rows(&mut self, world: WorldCell<'_>) -> usize {
        let (state, _) = self.bound.as_mut().expect("the schedule binds its systems");
        P::begin(state, world);
        P::rows(state, world)
    }

    fn run(&mut self, world: WorldCell<'_>) -> SystemResult {
        let (state, buffer) = self.bound.as_mut().expect("the schedule binds its systems");
        P::begin(state, world);
        P::equip(state, buffer, world);
        keep_to_baseline(world.is_baseline_only());
        let out = self.code.call(state, buffer, world);
        P::collect(state, buffer, world);
        P::finish(state, world);
        (self.into_result)(out)
    }

    fn for_each_command_buffer(&mut self, visit: &mut dyn FnMut(&mut CommandBuffer)) {
        if let Some((_, buffer)) = &mut self.bound
            && let Some(commands) = P::commands(buffer)
        {
            visit(commands);
        }
    }
}

macro_rules! general_function {
    ($($P:ident $index:tt),*) => {
        #[allow(non_snake_case, unused_variables)]
        impl<Code, Out, $($P: SystemParam),*> Function<Out, ($($P,)*)> for Code
        where
            Code: for<'a> Fn($($P::Item<'a>),*) -> Out + Send + Sync + 'static,
        {
            #[inline]
            fn call(&self, state: &mut ($($P::State,)*), buffer: &mut ($($P::Buffer,)*), world: WorldCell<'_>) -> Out {
                $(let $P = $P::get(&mut state.$index, &mut buffer.$index, world);)*
                vectorised(world.is_baseline_only(), #[inline(always)] || self($($P),*))
            }
        }

        // The first bound lets the compiler infer the parameters; the second lets them borrow.
        impl<Code, Out: 'static, $($P: SystemParam + 'static),*> IntoSystem<Out, fn($($P),*)> for Code
        where
            for<'a> &'a Code: Fn($($P),*) -> Out,
            Code: for<'a> Fn($($P::Item<'a>),*) -> Out + Send + Sync + 'static,
        {
            fn into_system(self, into_result: fn(Out) -> SystemResult) -> Box<dyn GeneralSystem> {
                Box::new(System::<Code, Out, ($($P,)*)> { code: self, into_result, bound: None, params: PhantomData })
            }
        }
    };
}

crate::base::for_each_tuple!(general_function);
