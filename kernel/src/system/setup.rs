//! Collecting what a system's parameters declare, and refusing a system that conflicts with itself.

use std::fmt::Display;
use std::mem;
use std::sync::Arc;

use super::{Access, Claim, Mode, Place};
use crate::component::{EventType, name_of};
use crate::query::{Predicate, Selection};
use crate::schema::may_have_listener;
use crate::storage::{Change, ComponentId, EventId, Owner, ViewId};
use crate::world::ResourceId;
use crate::{Component, Error, Event, Resource, Result, Rng, World};

/// What is being set up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Row,
    Handler,
    General,
    /// A system's run condition with this number, from 1.
    Condition(u32),
    /// `World::query`.
    Query,
}

pub struct Setup<'w> {
    pub(crate) world: &'w mut World,
    kind: Kind,
    system: Arc<str>,
    /// How many pieces of state the system has been given.
    pieces: u32,
    /// The system's own row, then each of its queries.
    reaches: Vec<Reach>,
    /// The one that parameters are now declared for.
    current: usize,
    uses: Vec<Use>,
    /// The parameters that a system may take only once.
    singletons: Vec<&'static str>,
    /// With whether it bubbles.
    handles: Option<(EventId, bool)>,
    previous: Vec<ComponentId>,
}

/// A set of rows that a system reaches.
#[derive(Default)]
struct Reach {
    required: Vec<Predicate>,
    include_disabled: bool,
}

impl Reach {
    fn predicate(&self) -> Predicate {
        Predicate::All(self.required.clone())
    }

    /// Whether each of its rows has a component that no row of `other` has.
    fn requires_what_is_excluded_by(&self, other: &Self) -> bool {
        // A disabled component satisfies both a `With` that includes the disabled and a plain `Without`.
        let agree_on_absence = other.include_disabled || !self.include_disabled;
        let other = other.predicate();
        agree_on_absence && self.predicate().requires(&|component| other.excludes(component))
    }
}

struct Use {
    claim: Claim,
    reach: usize,
    /// It reads which rows changed, not their values.
    watches: bool,
}

const OWN_ROW: usize = 0;

impl<'w> Setup<'w> {
    pub(crate) fn new(world: &'w mut World, kind: Kind, system: Arc<str>) -> Self {
        let (uses, singletons, handles, previous) = Default::default();
        let pieces = if let Kind::Condition(number) = kind { number << 16 } else { 0 };
        let reaches = vec![Reach::default()];
        Self {
            world,
            kind,
            system,
            pieces,
            reaches,
            current: OWN_ROW,
            uses,
            singletons,
            handles,
            previous,
        }
    }

    pub(crate) fn outside_systems(world: &'w mut World) -> Self {
        Self::new(world, Kind::Query, "".into())
    }

    /// An error whose sentence starts with what is being set up.
    fn refuse(&self, reason: impl Display) -> Error {
        Error::Invalid(match self.kind {
            Kind::Query => format!("a query {reason}"),
            Kind::Condition(_) => format!("the run condition of `{}` {reason}", self.system),
            _ => format!("system `{}` {reason}", self.system),
        })
    }

    /// The name for the system's next piece of state in the world.
    pub(crate) fn owner(&mut self) -> Owner {
        self.pieces += 1;
        Owner { system: self.system.clone(), piece: self.pieces }
    }

    pub(crate) fn claim(&mut self, place: Place, mode: Mode) {
        self.uses.push(Use { claim: Claim { place, mode }, reach: self.current, watches: false });
    }

    pub(crate) fn once(&mut self, parameter: &'static str) -> Result<()> {
        if self.singletons.contains(&parameter) {
            return Err(self.refuse(format!("takes `{parameter}` twice; take it once")));
        }
        self.singletons.push(parameter);
        Ok(())
    }

    /// The system's random stream, before the seed and the step.
    pub(crate) fn stream(&self) -> Rng {
        match self.kind {
            Kind::Condition(number) => Rng::named(&format!("{}/condition {number}", self.system)),
            _ => Rng::named(&self.system),
        }
    }

    pub(crate) fn component<C: Component>(&mut self) -> ComponentId {
        self.world.storage.registry.register::<C>()
    }

    pub(crate) fn event<E: Event>(&mut self) -> EventId {
        let event = self.world.storage.registry.register_event(EventType::of::<E>());
        self.world.channels.open(event);
        event
    }

    pub(crate) fn resource<R: Resource>(&mut self, mode: Mode) -> Result<ResourceId> {
        let Some(resource) = self.world.resources.id::<R>() else {
            let name = name_of::<R>();
            return Err(self.refuse(format!(
                "needs the resource `{name}`, which the world lacks; add it with `World::insert_resource`"
            )));
        };
        self.claim(Place::Resource(resource), mode);
        Ok(resource)
    }

    pub(crate) fn require(&mut self, predicate: Predicate) {
        self.reaches[self.current].required.push(predicate);
    }

    pub(crate) fn include_disabled(&mut self) {
        self.reaches[self.current].include_disabled = true;
    }

    fn reading(&self) -> Mode {
        if self.current == OWN_ROW { Mode::ReadOwn } else { Mode::ReadAny }
    }

    fn column<C: Component>(&mut self, mode: Mode) -> ComponentId {
        let component = self.component::<C>();
        self.claim(Place::Column(component), mode);
        self.require(Predicate::With(component));
        component
    }

    pub(crate) fn read<C: Component>(&mut self) -> ComponentId {
        self.column::<C>(self.reading())
    }

    pub(crate) fn write<C: Component>(&mut self) -> ComponentId {
        self.column::<C>(Mode::Write)
    }

    pub(crate) fn read_previous<C: Component>(&mut self) -> Result<ComponentId> {
        self.need_system::<C>("Previous")?;
        let component = self.component::<C>();
        self.world.storage.previous.register::<C>(component);
        self.previous.push(component);
        self.require(Predicate::With(component));
        Ok(component)
    }

    pub(crate) fn watch<C: Component>(&mut self, change: Change) -> Result<ViewId> {
        self.need_system::<C>(format_args!("{change:?}"))?;
        let (component, owner) = (self.component::<C>(), self.owner());
        // Components are added only between stages, so watching for that conflicts with nothing.
        if change == Change::Changed {
            let claim = Claim { place: Place::Column(component), mode: self.reading() };
            self.uses.push(Use { claim, reach: self.current, watches: true });
        }
        Ok(self.world.storage.watch(component, change, owner))
    }

    fn need_system<C>(&self, parameter: impl Display) -> Result<()> {
        if self.kind == Kind::Query {
            let name = name_of::<C>();
            return Err(
                self.refuse(format!("can use `{parameter}<{name}>` only as a system's parameter"))
            );
        }
        Ok(())
    }

    /// Declares what `declare` does, but requires nothing.
    pub(crate) fn optional<T>(&mut self, declare: impl FnOnce(&mut Self) -> T) -> T {
        let required = mem::take(&mut self.reaches[self.current].required);
        let declared = declare(self);
        self.reaches[self.current].required = required;
        declared
    }

    /// Declares a query, and returns its rows.
    pub(crate) fn query<T>(
        &mut self,
        declare: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Selection)> {
        self.current = self.reaches.len();
        self.reaches.push(Reach::default());
        let declared = (declare(self)?, self.selection());
        self.current = OWN_ROW;
        Ok(declared)
    }

    /// The rows declared so far: those of the current query, or else a row system's own.
    pub(crate) fn selection(&self) -> Selection {
        let reach = &self.reaches[self.current];
        Selection::new(reach.predicate(), reach.include_disabled)
    }

    pub(crate) fn handle<E: Event>(&mut self) -> Result<EventId> {
        if self.kind != Kind::Handler {
            let name = name_of::<E>();
            return Err(
                self.refuse(format!("takes `On<{name}>`, so it is a handler; add it with `on`"))
            );
        }
        self.once("On")?;
        let event = self.event::<E>();
        self.require(Predicate::Listens(event));
        self.handles = Some((event, E::BUBBLES));
        Ok(event)
    }

    pub(crate) fn handled_event(&self) -> Result<Option<(EventId, bool)>> {
        if self.kind == Kind::Handler && self.handles.is_none() {
            return Err(self.refuse("takes no `On<Event>`; give it one, or add it with `each`"));
        }
        let registry = &self.world.storage.registry;
        if let Some((event, _)) = self.handles
            && !may_have_listener(registry.event(event))
        {
            let name = registry.event_name(event);
            return Err(self.refuse(format!(
                "handles `{name}`, but no component listens to it; add `#[component(listens({name}))]` \
                 to one"
            )));
        }
        Ok(self.handles)
    }

    pub(crate) fn finish(self) -> Result<Access> {
        for (position, first) in self.uses.iter().enumerate() {
            self.uses[..position].iter().try_for_each(|second| self.check(first, second))?;
        }
        let mut claims: Vec<Claim> = self.uses.iter().map(|it| it.claim).collect();
        let issues_commands = self.singletons.contains(&"Commands");
        if let Kind::Condition(_) = self.kind {
            let write = claims.iter().find(|claim| claim.mode == Mode::Write);
            let write = write.map(|claim| claim.describe(self.world));
            if let Some(write) = write.or(issues_commands.then(|| "issues commands".into())) {
                return Err(
                    self.refuse(format!("{write}, but may only read; move that into a system"))
                );
            }
        }
        // A handler reads these before its first row, so it may also send its event and mute itself.
        if let Some((event, bubbles)) = self.handles {
            let places = [Place::Channel(event), Place::Listening(event)];
            claims.extend(places.map(|place| Claim { place, mode: Mode::ReadAny }));
            // Stopping an event changes it for the later handlers.
            claims.extend(bubbles.then_some(Claim { place: places[0], mode: Mode::Write }));
        }
        let bubbles = self.handles.is_some_and(|(_, bubbles)| bubbles);
        let has_query = self.reaches.len() > 1;
        Ok(Access { claims, previous: self.previous, issues_commands, has_query, bubbles })
    }

    fn check(&self, a: &Use, b: &Use) -> Result<()> {
        let (writer, other) = if a.claim.mode == Mode::Write { (a, b) } else { (b, a) };
        if writer.claim.place != other.claim.place || writer.claim.mode != Mode::Write {
            return Ok(());
        }
        let Place::Column(component) = writer.claim.place else {
            let (first, second) =
                (writer.claim.describe(self.world), other.claim.describe(self.world));
            return Err(self.refuse(format!(
                "{first} through one parameter and {second} through another; keep the first"
            )));
        };
        let (ours, theirs) = (&self.reaches[writer.reach], &self.reaches[other.reach]);
        let apart =
            ours.requires_what_is_excluded_by(theirs) || theirs.requires_what_is_excluded_by(ours);
        let name = &self.world.storage.registry.component(component).name;
        Err(self.refuse(match (writer.reach == other.reach, writer.reach) {
            (true, _) if other.watches => return Ok(()),
            (true, _) => format!(
                "borrows one entity's `{name}` twice, once mutably; keep the mutable borrow"
            ),
            _ if apart => return Ok(()),
            (_, OWN_ROW) => format!(
                "reads `{name}` of other entities while writing its own; \
                 read last step's copy, `Previous<{name}>`, or split it in two"
            ),
            _ => format!(
                "has two queries that can reach one entity's `{name}`, and one of them writes it; \
                 merge them, or keep them apart with `With` and `Without`"
            ),
        }))
    }
}
