//! Collecting what a system's parameters declare.

use std::any::Any;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::mem;
use std::sync::Arc;

use super::{
    Access, Claim, Core, LocalId, Mode, Place, Predicate, ReadPermit, Reset, RowSet, Selection,
    WritePermit,
};
use crate::base::fields::Fields;
use crate::base::{Error, Ranks, Result, Rng, name_of};
use crate::events::{Handled, HandlerQueue, Tap};
use crate::storage::{
    Change, Component, ComponentId, Event, EventId, EventType, RemovalsId, Resource, ResourceId,
    Selector, StateId, ViewId,
};

/// What is being set up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SystemKind {
    Row,
    Handler,
    General,
    InTurn,
    /// A system's run condition with this number, from 1.
    Condition(u32),
    /// A query outside any system.
    Query,
}

pub struct Setup<'w> {
    pub(super) core: &'w mut Core,
    model: &'w mut dyn Any,
    pub(super) kind: SystemKind,
    system: Arc<str>,
    /// How many pieces of state the system has been given.
    pieces: u32,
    /// The system's own row, then each of its queries.
    pub(super) row_sets: Vec<RowSet>,
    /// The one that parameters are now declared for.
    current: usize,
    pub(super) uses: Vec<Use>,
    /// The parameters that a system may take only once.
    pub(super) singletons: Vec<&'static str>,
    handles: Option<Handled>,
    /// Its lists of components and resources, so far.
    access: Access,
}

pub(super) struct Use {
    pub(super) claim: Claim,
    pub(super) row_set: usize,
    /// It reads which rows changed or are in a state, not their values.
    pub(super) watches: bool,
}

type Permits = (ReadPermit<ResourceId>, WritePermit<ResourceId>);

pub(super) const OWN_ROW: usize = 0;

impl<'w> Setup<'w> {
    /// `model` is the state of the component model, for the parameters that know its type.
    pub(crate) fn new(
        core: &'w mut Core,
        model: &'w mut dyn Any,
        kind: SystemKind,
        system: Arc<str>,
    ) -> Self {
        let (uses, singletons, handles, access) = Default::default();
        let pieces = if let SystemKind::Condition(number) = kind { number << 16 } else { 0 };
        let row_sets = vec![RowSet::default()];
        Self {
            core,
            model,
            kind,
            system,
            pieces,
            row_sets,
            current: OWN_ROW,
            uses,
            singletons,
            handles,
            access,
        }
    }

    /// The state of the component model, whose type is `M`, and the core that it belongs to.
    pub(crate) fn model<M: Any>(&mut self) -> (&mut M, &mut Core) {
        (self.model.downcast_mut().expect("a world has one type of model"), self.core)
    }

    /// An error whose sentence starts with what is being set up.
    pub(crate) fn refuse(&self, reason: impl Display) -> Error {
        Error::Invalid(match self.kind {
            SystemKind::Query => format!("a query {reason}"),
            SystemKind::Condition(_) => format!("the run condition of `{}` {reason}", self.system),
            _ => format!("system `{}` {reason}", self.system),
        })
    }

    pub(crate) fn name(&self) -> Arc<str> {
        self.system.clone()
    }

    /// The name for the system's next piece of state in the world.
    fn state_id(&mut self) -> StateId {
        self.pieces += 1;
        StateId { system: self.system.clone(), piece: self.pieces }
    }

    /// Declares a use that keeps other systems from all rows of a column, whatever the filters say.
    pub(crate) fn claim(&mut self, place: Place, mode: Mode) {
        let claim = Claim::anywhere(place, mode);
        self.uses.push(Use { claim, row_set: self.current, watches: false });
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
            SystemKind::Condition(number) => {
                Rng::named(&format!("{}/condition {number}", self.system))
            }
            _ => Rng::named(&self.system),
        }
    }

    pub(crate) fn component<C: Component>(&mut self) -> ComponentId {
        self.core.storage.registry.register::<C>()
    }

    pub(crate) fn event<E: Event>(&mut self) -> EventId {
        let event = self.core.storage.registry.register_event(EventType::of::<E>());
        self.core.channels.open(event);
        self.core.captures.meet::<E>(false);
        event
    }

    /// A tap needs no claim, since no system can read what goes into it.
    pub(crate) fn tap<T: Fields>(&mut self, is_log: bool) -> Tap {
        self.core.captures.tap::<T>(is_log, self.kind == SystemKind::InTurn)
    }

    pub(crate) fn send<E: Event>(&mut self) -> WritePermit<EventId> {
        let event = self.event::<E>();
        self.claim(Place::Channel(event), Mode::Write);
        WritePermit(event)
    }

    /// Makes a general system a reader of an event's channel, and returns its position among those.
    pub(crate) fn read_events<E: Event>(&mut self) -> (ReadPermit<EventId>, usize) {
        let event = self.event::<E>();
        self.claim(Place::Channel(event), Mode::ReadAny);
        self.subscribe(event)
    }

    fn subscribe(&mut self, event: EventId) -> (ReadPermit<EventId>, usize) {
        let reader = self.state_id();
        (ReadPermit(event), self.core.channels.open(event).subscribe(reader))
    }

    /// A local needs no claim, since no other parameter has its id.
    pub(crate) fn local<T: Fields + Default + Send + Sync>(
        &mut self,
    ) -> Result<WritePermit<LocalId>> {
        let id = self.state_id();
        self.core.systems.local_id::<T>(id).map(WritePermit)
    }

    /// A queue of removals needs no claim: only its system reads it, and it grows only between stages.
    pub(crate) fn removals<C: Component>(&mut self) -> WritePermit<RemovalsId> {
        self.removals_marked::<C>(0)
    }

    /// The same with marks in the [`StateId`].
    pub(crate) fn removals_marked<C: Component>(&mut self, marks: u32) -> WritePermit<RemovalsId> {
        let (component, mut id) = (self.component::<C>(), self.state_id());
        id.piece |= marks;
        WritePermit(self.core.storage.watchers.watch_removals(component, id))
    }

    pub(crate) fn read_resource<R: Resource>(&mut self) -> Result<ReadPermit<ResourceId>> {
        self.resource::<R>(Mode::ReadAny).map(ReadPermit)
    }

    pub(crate) fn write_resource<R: Resource>(&mut self) -> Result<WritePermit<ResourceId>> {
        self.resource::<R>(Mode::Write).map(WritePermit)
    }

    pub(crate) fn sum_into<R: Resource>(&mut self) -> Result<WritePermit<ResourceId>> {
        self.write_resource::<R>().inspect(|permit| self.access.sums.push(permit.0))
    }

    pub(crate) fn tally_into<R: Resource>(
        &mut self,
        reset: Reset,
    ) -> Result<WritePermit<ResourceId>> {
        self.write_resource::<R>().inspect(|permit| self.access.tallies.push((permit.0, reset)))
    }

    /// Lets a row system read a resource, and write it once its rows are done. Keep the permits in one
    /// state, whose borrows then keep the two apart. It returns the resource too.
    pub(crate) fn contribute_to<R: Resource>(&mut self) -> Result<(Permits, &R)> {
        let write = self.write_resource::<R>()?;
        self.access.contributions.push(write.0);
        Ok(((ReadPermit(write.0), write), self.core.resource()?))
    }

    pub(crate) fn ranks(&self) -> &Ranks {
        &self.core.division.ranks
    }

    /// Lets a row system mute its own entity.
    pub(crate) fn mute<E: Event>(&mut self) -> Result<EventId> {
        let event = self.event::<E>();
        if let Some(component) = self.core.storage.registry.event(event).deciding_component() {
            let name = name_of::<E>();
            return Err(self.refuse(format!(
                "takes `Listener<{name}>`, but the state of `{component}` decides who hears that; \
                 write the state instead"
            )));
        }
        self.claim(Place::Listening(event), Mode::Write);
        self.require(Predicate::Declares(event));
        Ok(event)
    }

    pub(crate) fn pair(&mut self) -> Result<()> {
        if self.kind == SystemKind::Handler {
            return Err(self.refuse("is a handler, and cannot take `Pair`; pair in a row system"));
        }
        self.access.undividable = Some("Pair");
        self.once("Pair")
    }

    fn resource<R: Resource>(&mut self, mode: Mode) -> Result<ResourceId> {
        let Some(resource) = self.core.resources.id::<R>() else {
            let name = name_of::<R>();
            return Err(self.refuse(format!(
                "needs the resource `{name}`, which the world lacks; add it with `World::insert_resource`"
            )));
        };
        self.claim(Place::Resource(resource), mode);
        Ok(resource)
    }

    pub(crate) fn require(&mut self, predicate: Predicate) {
        self.row_sets[self.current].required.push(predicate);
    }

    pub(crate) fn include_disabled(&mut self) {
        self.row_sets[self.current].include_disabled = true;
    }

    fn reading(&self) -> Mode {
        if self.current == OWN_ROW { Mode::ReadOwn } else { Mode::ReadAny }
    }

    /// For a parameter that reaches only the rows that are selected.
    fn column<C: Component>(&mut self, mode: Mode) -> ComponentId {
        let component = self.component::<C>();
        let claim = Claim { place: Place::Column(component), mode, rows: Some(self.current) };
        self.uses.push(Use { claim, row_set: self.current, watches: false });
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
        self.core.storage.previous.register::<C>(component);
        self.access.previous.push(component);
        self.require(Predicate::With(component));
        Ok(component)
    }

    /// What holds for the rows that have a component or a state, or else for those that lack it.
    pub(crate) fn select(
        &mut self,
        Selector { component, states }: Selector,
        has: bool,
    ) -> Predicate {
        let component = self.core.storage.registry.declare(component);
        let Some(states) = states else {
            return if has { Predicate::With(component) } else { Predicate::Without(component) };
        };
        self.read_flags(component);
        match has {
            true => Predicate::InState(component, states),
            false => Predicate::Any(vec![
                Predicate::Without(component),
                Predicate::InState(component, !states),
            ]),
        }
    }

    /// Declares a read of the marks or the states of a column, also in rows that are not selected.
    fn read_flags(&mut self, component: ComponentId) {
        let claim = Claim::anywhere(Place::Column(component), self.reading());
        self.uses.push(Use { claim, row_set: self.current, watches: true });
    }

    pub(crate) fn watch<C: Component>(&mut self, change: Change) -> Result<ViewId> {
        self.need_system::<C>(format_args!("{change:?}"))?;
        let (component, owner) = (self.component::<C>(), self.state_id());
        // Components are added only between stages, so watching for that conflicts with nothing.
        if change == Change::Changed {
            self.read_flags(component);
        }
        Ok(self.core.storage.watch(component, change, owner))
    }

    /// Watches for changes other than additions.
    pub(crate) fn watch_writes<C: Component>(&mut self) -> Result<ViewId> {
        self.need_system::<C>("Written")?;
        let (component, mut owner) = (self.component::<C>(), self.state_id());
        owner.piece |= StateId::ONLY_WRITES;
        self.read_flags(component);
        Ok(self.core.storage.watch(component, Change::Changed, owner))
    }

    fn need_system<C>(&self, parameter: impl Display) -> Result<()> {
        if self.kind == SystemKind::Query {
            let name = name_of::<C>();
            return Err(
                self.refuse(format!("can use `{parameter}<{name}>` only as a system's parameter"))
            );
        }
        Ok(())
    }

    /// Declares what `declare` does, but requires nothing.
    pub(crate) fn optional<T>(&mut self, declare: impl FnOnce(&mut Self) -> T) -> T {
        let required = mem::take(&mut self.row_sets[self.current].required);
        let declared = declare(self);
        self.row_sets[self.current].required = required;
        declared
    }

    /// Declares a query, and returns its rows.
    pub(crate) fn query<T>(
        &mut self,
        declare: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Selection)> {
        self.current = self.row_sets.len();
        self.row_sets.push(RowSet::default());
        let declared = (declare(self)?, self.selection());
        self.current = OWN_ROW;
        Ok(declared)
    }

    /// The rows declared so far: those of the current query, or else a row system's own.
    pub(crate) fn selection(&self) -> Selection {
        let row_set = &self.row_sets[self.current];
        let selection = Selection::new(row_set.predicate(), row_set.include_disabled);
        match self.kind == SystemKind::InTurn && self.current != OWN_ROW {
            true => selection.leaving_one_out(),
            false => selection,
        }
    }

    /// Makes the system a handler of `E`. Its claims on the channel are added later, by `finish`.
    pub(crate) fn handle<E: Event>(
        &mut self,
        parameter: &'static str,
    ) -> Result<ReadPermit<EventId>> {
        if self.kind != SystemKind::Handler {
            let name = name_of::<E>();
            return Err(self.refuse(format!(
                "takes `{parameter}<{name}>`, so it is a handler; add it with `on`"
            )));
        }
        self.once(parameter)?;
        if self.handles.is_some() {
            return Err(self.refuse("takes both `On` and `Inbox`; keep one"));
        }
        let event = self.event::<E>();
        self.require(Predicate::Listens(event));
        self.handles = Some(Handled::of::<E>(event));
        Ok(ReadPermit(event))
    }

    /// For a handler whose parameters are declared: its channel, and its queue of events from that.
    pub(crate) fn handler_queue(&mut self) -> Result<Option<(ReadPermit<EventId>, HandlerQueue)>> {
        if self.kind == SystemKind::Handler && self.handles.is_none() {
            return Err(self.refuse("takes no `On<Event>`; give it one, or add it with `each`"));
        }
        let registry = &self.core.storage.registry;
        if let Some(Handled { event, .. }) = self.handles
            && !registry.event(event).may_have_listener()
        {
            let name = registry.event_name(event);
            return Err(self.refuse(format!(
                "handles `{name}`, but no component listens to it; add `#[component(listens({name}))]` \
                 to one"
            )));
        }
        Ok(self.handles.map(|handled| {
            let (channel, reader) = self.subscribe(handled.event);
            (channel, HandlerQueue::new(handled, reader))
        }))
    }

    /// The components with states that the parameters write.
    pub(crate) fn states_written(&self) -> Vec<ComponentId> {
        let has_states = |id| !self.core.storage.registry.component(id).ops.states.is_empty();
        let written = self.uses.iter().filter_map(|it| match it.claim {
            Claim { place: Place::Column(id), mode: Mode::Write, .. } if has_states(id) => Some(id),
            _ => None,
        });
        BTreeSet::from_iter(written).into_iter().collect()
    }

    pub(crate) fn finish(self) -> Result<Access> {
        self.check_uses()?;
        let (states, takes_pair) = (self.states_written(), self.singletons.contains(&"Pair"));
        let claim = |&Use { claim, watches, .. }: &Use| match claim.place {
            // The index is brought up to date in every table, whichever rows were written.
            Place::Column(id) if claim.mode == Mode::Write && states.contains(&id) => {
                Claim::anywhere(claim.place, Mode::Write)
            }
            // All rows are paired before the first is visited.
            _ if watches && takes_pair => Claim::anywhere(claim.place, Mode::ReadAny),
            _ => claim,
        };
        let mut claims: Vec<Claim> = self.uses.iter().map(claim).collect();
        let following =
            states.iter().flat_map(|&id| self.core.storage.registry.events_of_states(id));
        claims.extend(following.map(|event| Claim::anywhere(Place::Listening(event), Mode::Write)));
        // It reads what earlier systems have contributed, so it cannot be fused with those.
        let read = |&resource| Claim::anywhere(Place::Resource(resource), Mode::ReadAny);
        claims.extend(self.access.contributions.iter().map(read));
        // A handler reads these before its first row, so it may also send its event and mute itself.
        if let Some(Handled { event, bubbles, .. }) = self.handles {
            let places = [Place::Channel(event), Place::Listening(event)];
            claims.extend(places.map(|place| Claim::anywhere(place, Mode::ReadAny)));
            // Stopping an event changes it for the later handlers.
            claims.extend(bubbles.then_some(Claim::anywhere(places[0], Mode::Write)));
        }
        Ok(Access {
            claims,
            states,
            issues_commands: self.singletons.contains(&"Commands"),
            bubbles: self.handles.is_some_and(|handled| handled.bubbles),
            has_query: self.row_sets.len() > 1,
            row_sets: self.row_sets,
            ..self.access
        })
    }
}
