//! Throng against `bevy_ecs` as an oracle.
//!
//! The same seeded operations go to a world of each. Readers, each at its own rate, must get the same
//! answers from both: query results, change sets and removals. Where the two differ on purpose
//! (docs/bevy.md), the Bevy side is brought to Throng's rule, and a comment says so.

use std::collections::{BTreeSet, HashMap};
use std::mem;
use std::sync::{Arc, Mutex};

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude as bevy;
use bevy_ecs::prelude::{Allow, DetectChangesMut, IntoSystem, System};
use bevy_ecs::query::QueryFilter;
use throng::Rng;

#[test]
fn small_worlds_agree_with_bevy() {
    for seed in 0..5 {
        Trial { seed, operations: 250, largest_batch: 8, fault: None }.run().unwrap();
    }
}

#[test]
fn tables_of_several_blocks_agree_with_bevy() {
    Trial { seed: 16, operations: 40, largest_batch: 2500, fault: None }.run().unwrap();
}

#[test]
fn each_planted_fault_is_found_by_the_check_meant_for_it() {
    for (fault, check) in [
        (Fault::WrongValue, "components"),
        (Fault::NotDisabled, "components"),
        (Fault::UnmarkedWrite, "Changed<"),
        (Fault::NeedlessMark, "Changed<"),
        (Fault::OverwriteAdds, "Added<"),
        (Fault::ForgottenRemovals, "Removed<"),
    ] {
        let trial = Trial { seed: 0, operations: 250, largest_batch: 8, fault: Some(fault) };
        let difference = trial.run().expect_err("the fault went unnoticed");
        assert!(difference.contains(check), "{fault:?} was found by {difference}");
    }
}

/// A mistake that the Bevy side makes, to show that the comparison can fail.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    WrongValue,
    NotDisabled,
    UnmarkedWrite,
    NeedlessMark,
    OverwriteAdds,
    ForgottenRemovals,
}

struct Trial {
    seed: u64,
    operations: usize,
    largest_batch: u64,
    fault: Option<Fault>,
}

impl Trial {
    /// The error describes the first difference.
    fn run(&self) -> Result<(), String> {
        let rng = Rng::new(self.seed, 0, "operations");
        let mut pair = Pair::new(rng, self.fault);
        let mut readers: Vec<_> =
            [1, 5, 23].into_iter().flat_map(|period| readers(&mut pair, period)).collect();
        pair.spawn_batch(self.largest_batch, |id, n| (id, A(n), B(n)));
        for count in 1..=self.operations {
            let operation = pair.operate(self.largest_batch);
            let place =
                |what| format!("seed {}, operation {count} ({operation}): {what}", self.seed);
            pair.compare_components().map_err(place)?;
            for reader in &mut readers {
                if pair.rng.below(reader.period) == 0 || count == self.operations {
                    reader.compare(&mut pair).map_err(place)?;
                }
            }
        }
        pair.ours.validate();
        Ok(())
    }
}

/// An entity's number, which is the same in both worlds. Every entity has one.
#[derive(throng::Component, bevy::Component, Clone)]
struct Id(usize);

/// A component in both worlds that holds a number.
trait Value: throng::Mutable + bevy::Component<Mutability = bevy_ecs::component::Mutable> {
    fn new(number: u32) -> Self;
    fn number(&mut self) -> &mut u32;
    fn get(&self) -> u32;
}

macro_rules! values {
    ($($Name:ident)*) => {$(
        #[derive(throng::Component, bevy::Component, Clone)]
        struct $Name(u32);

        impl Value for $Name {
            fn new(number: u32) -> Self { Self(number) }
            fn number(&mut self) -> &mut u32 { &mut self.0 }
            fn get(&self) -> u32 { self.0 }
        }
    )*};
}
values!(A B C);

type Data<'a> = (&'a Id, Option<&'a A>, Option<&'a B>, Option<&'a C>);

/// An entity's number and its values.
type Row = (usize, [Option<u32>; 3]);

fn row((id, a, b, c): Data) -> Row {
    (id.0, [a.map(A::get), b.map(B::get), c.map(C::get)])
}

/// The numbers of each side's entities, for the readers of removals, who cannot ask a despawned one.
type Ids = (HashMap<throng::Entity, usize>, HashMap<bevy::Entity, usize>);

/// The two worlds, and the entities that they have ever had.
struct Pair {
    ours: throng::World,
    theirs: bevy::World,
    /// By [`Id`].
    handles: Vec<(throng::Entity, bevy::Entity)>,
    ids: Arc<Mutex<Ids>>,
    rng: Rng,
    fault: Option<Fault>,
}

impl Pair {
    fn new(rng: Rng, fault: Option<Fault>) -> Self {
        let (ours, theirs, handles, ids) = Default::default();
        Self { ours, theirs, handles, ids, rng, fault }
    }

    fn enrol(&mut self, (our, their): (throng::Entity, bevy::Entity)) {
        let mut ids = self.ids.lock().unwrap();
        ids.0.insert(our, self.handles.len());
        ids.1.insert(their, self.handles.len());
        self.handles.push((our, their));
    }

    /// Does something random to both worlds, and says what.
    fn operate(&mut self, largest_batch: u64) -> &'static str {
        match self.rng.below(3) {
            0 => self.operate_on::<A, B>(largest_batch),
            1 => self.operate_on::<B, C>(largest_batch),
            _ => self.operate_on::<C, A>(largest_batch),
        }
    }

    fn operate_on<X: Value, Y: Value>(&mut self, largest_batch: u64) -> &'static str {
        let (n, batch) = (self.rng.below(1000) as u32, self.rng.below(largest_batch + 1));
        macro_rules! one_of {
            ($($name:literal => $operation:expr,)*) => {{
                let names = [$($name),*];
                let name = names[self.rng.below(names.len() as u64) as usize];
                $(if name == $name { $operation })*
                name
            }};
        }
        one_of! {
            "spawn" => self.spawn(|id| (id, X::new(n))),
            "spawn a batch" => self.spawn_batch(batch, |id, n| (id, X::new(n), Y::new(n))),
            "despawn" => self.despawn(),
            "insert" => self.insert::<X>(n),
            "insert two" => self.replace::<(), ()>((X::new(n), Y::new(n))),
            "remove" => self.remove::<X>(),
            "remove two" => self.remove::<(X, Y)>(),
            "replace" => self.replace::<(X, Y), X>(Y::new(n)),
            "write by handle" => self.write_by_handle::<X>(n),
            "write by look-up in a query" => self.write_by_look_up::<X, Y>(n),
            "write all of a query" => self.write_all::<X, Y>(),
            "write some of a query" => self.write_some::<X>(n),
            "write some in a row system" => self.write_some_rows(n),
            "issue commands" => self.issue_commands::<X, Y>(n),
            "disable" => self.set_enabled(false),
            "enable" => self.enable_some(),
        }
    }

    /// Mostly a living entity, and now and then a dead one, whose slot may have been reused.
    fn pick(&mut self) -> (throng::Entity, bevy::Entity) {
        loop {
            let pair = self.handles[self.rng.below(self.handles.len() as u64) as usize];
            if self.theirs.get_entity(pair.1).is_ok() || self.rng.chance(0.1) {
                return pair;
            }
        }
    }

    /// Edits one entity. Both worlds must refuse a dead one.
    fn edit(
        &mut self,
        ours: impl FnOnce(&mut throng::World, throng::Entity) -> throng::Result<()>,
        theirs: impl FnOnce(bevy::EntityWorldMut),
    ) {
        let (our, their) = self.pick();
        let accepted = self.theirs.get_entity_mut(their).map(theirs).is_ok();
        assert_eq!(ours(&mut self.ours, our).is_ok(), accepted, "editing {our}");
    }

    fn spawn<T: throng::Bundle + bevy::Bundle>(&mut self, bundle: impl Fn(Id) -> T) {
        let bundle = || bundle(Id(self.handles.len()));
        let pair = (self.ours.spawn(bundle()).unwrap(), self.theirs.spawn(bundle()).id());
        self.enrol(pair);
    }

    fn spawn_batch<T>(&mut self, count: u64, bundle: impl Fn(Id, u32) -> T)
    where
        T: throng::Bundle + bevy::Bundle<Effect: bevy_ecs::bundle::NoBundleEffect>,
    {
        let first = self.handles.len();
        let bundles = || (first..first + count as usize).map(|id| bundle(Id(id), id as u32));
        let ours = self.ours.spawn_batch(bundles()).unwrap().iter().copied();
        let pairs: Vec<_> = ours.zip(self.theirs.spawn_batch(bundles())).collect();
        pairs.into_iter().for_each(|pair| self.enrol(pair));
    }

    fn despawn(&mut self) {
        self.edit(throng::World::despawn, |entity| entity.despawn());
    }

    fn insert<X: Value>(&mut self, n: u32) {
        let fault = self.fault;
        self.edit(
            |world, entity| world.insert(entity, X::new(n)),
            |mut entity| {
                if fault == Some(Fault::OverwriteAdds)
                    && let Some(mut old) = entity.get_mut::<X>()
                {
                    old.set_added();
                }
                entity.insert(X::new(n + u32::from(fault == Some(Fault::WrongValue))));
            },
        );
    }

    fn remove<T: throng::Bundle + bevy::Bundle>(&mut self) {
        self.edit(throng::World::remove::<T>, |mut entity| _ = entity.remove::<T>());
        if self.fault == Some(Fault::ForgottenRemovals) {
            (0..2).for_each(|_| self.theirs.clear_trackers());
        }
    }

    /// `Gone` is the part of `Old` that `new` does not overwrite.
    fn replace<Old: throng::Bundle, Gone: bevy::Bundle>(
        &mut self,
        new: impl throng::Bundle + bevy::Bundle + Clone,
    ) {
        self.edit(
            |world, entity| world.replace::<Old>(entity, new.clone()),
            |mut entity| _ = entity.remove::<Gone>().insert(new.clone()),
        );
    }

    fn write_by_handle<X: Value>(&mut self, n: u32) {
        let (our, their) = self.pick();
        if let Some(value) = self.ours.get_mut::<X>(our) {
            *value.number() = n;
        }
        match self.theirs.get_mut::<X>(their) {
            Some(mut value) if self.fault == Some(Fault::UnmarkedWrite) => {
                *value.bypass_change_detection().number() = n;
            }
            Some(mut value) => *value.number() = n,
            None => {}
        }
    }

    fn write_by_look_up<X: Value, Y: Value>(&mut self, n: u32) {
        let (our, their) = self.pick();
        let mut ours = self.ours.query_filtered::<&mut X, throng::With<Y>>().unwrap();
        if let Some(value) = ours.get_mut(our) {
            *value.number() = n;
        }
        let mut theirs = self.theirs.query_filtered::<&mut X, bevy::With<Y>>();
        if let Ok(mut value) = theirs.get_mut(&mut self.theirs, their) {
            *value.number() = n;
        }
    }

    fn write_all<X: Value, Y: Value>(&mut self) {
        let mut ours = self.ours.query_filtered::<&mut X, throng::Without<Y>>().unwrap();
        match self.rng.below(3) {
            0 => ours.iter_mut().for_each(|value| *value.number() += 1),
            1 => ours.slices().flatten().for_each(|value| *value.number() += 1),
            _ => ours.par_for_each(|value| *value.number() += 1),
        }
        let mut theirs = self.theirs.query_filtered::<&mut X, bevy::Without<Y>>();
        theirs.iter_mut(&mut self.theirs).for_each(|mut value| *value.number() += 1);
    }

    /// Bevy's `&mut X` is Throng's `Mut<X>`: it marks only the rows that are written.
    fn write_some<X: Value>(&mut self, n: u32) {
        for value in self.ours.query::<Option<throng::Mut<X>>>().unwrap() {
            if let Some(mut value) = value.filter(|value| value.get() % 5 == n % 5) {
                *value.number() += n;
            }
        }
        self.write_some_of_theirs::<X>(n);
    }

    fn write_some_rows(&mut self, n: u32) {
        let write = move |mut value: throng::Mut<A>| {
            if value.0 % 5 == n % 5 {
                value.0 += n;
            }
        };
        throng::Schedule::new().each(write).step(&mut self.ours).unwrap();
        self.write_some_of_theirs::<A>(n);
    }

    fn write_some_of_theirs<X: Value>(&mut self, n: u32) {
        for mut value in self.theirs.query::<&mut X>().iter_mut(&mut self.theirs) {
            if value.get() % 5 == n % 5 {
                *value.number() += n;
            } else if self.fault == Some(Fault::NeedlessMark) {
                value.set_changed();
            }
        }
    }

    /// Many entities at once move between tables, go, or are disabled.
    fn issue_commands<X: Value, Y: Value>(&mut self, n: u32) {
        let issue = move |entity: throng::Entity, x: &X, mut commands: throng::Commands| match (x
            .get()
            + n)
            % 12
        {
            0 => commands.despawn(entity),
            1 => commands.insert(entity, Y::new(n)),
            2 => commands.remove::<X>(entity),
            3 => commands.set_enabled(entity, false),
            _ => {}
        };
        throng::Schedule::new().each(issue).step(&mut self.ours).unwrap();
        let mut query = self.theirs.query::<(bevy::Entity, &X)>();
        let rows: Vec<_> = query.iter(&self.theirs).map(|(entity, x)| (entity, x.get())).collect();
        for (entity, x) in rows {
            let mut entity = self.theirs.entity_mut(entity);
            match (x + n) % 12 {
                0 => entity.despawn(),
                1 => _ = entity.insert(Y::new(n)),
                2 => _ = entity.remove::<X>(),
                3 => _ = entity.insert(Disabled),
                _ => {}
            }
        }
    }

    fn set_enabled(&mut self, enabled: bool) {
        let stays_enabled = enabled || self.fault == Some(Fault::NotDisabled);
        self.edit(
            |world, entity| world.set_enabled(entity, enabled),
            |mut entity| match stays_enabled {
                true => _ = entity.remove::<Disabled>(),
                false => _ = entity.insert(Disabled),
            },
        );
    }

    /// Now and then all, since a table in which nothing is disabled takes other paths.
    fn enable_some(&mut self) {
        if self.rng.chance(0.7) {
            return (0..4).for_each(|_| self.set_enabled(true));
        }
        for &(our, their) in &self.handles {
            if let Ok(mut entity) = self.theirs.get_entity_mut(their) {
                entity.remove::<Disabled>();
                self.ours.set_enabled(our, true).unwrap();
            }
        }
    }

    /// Looks up every handle, living or dead.
    fn compare_components(&self) -> Result<(), String> {
        for (id, &(our, their)) in self.handles.iter().enumerate() {
            let world = &self.ours;
            let ours = world.get(our).map(|id| {
                (row((id, world.get(our), world.get(our), world.get(our))), world.is_enabled(our))
            });
            let theirs = self.theirs.get_entity(their).ok().map(|it| {
                (row((it.get().unwrap(), it.get(), it.get(), it.get())), !it.contains::<Disabled>())
            });
            if ours != theirs {
                return Err(format!("components of {id}: Throng has {ours:?}, Bevy {theirs:?}"));
            }
        }
        Ok(())
    }
}

/// One question, put to both worlds by systems that remember when they last asked.
struct Reader {
    name: String,
    /// It runs after one operation in this many, at random.
    period: u64,
    ours: throng::Schedule,
    answer: Answer,
    theirs: Box<dyn System<In = (), Out = Vec<Row>>>,
}

/// Where a Throng system leaves its rows.
type Answer = Arc<Mutex<Vec<Row>>>;

impl Reader {
    fn new<Marker>(
        pair: &mut Pair,
        (question, period): (&str, u64),
        ours: impl FnOnce(Answer) -> throng::Schedule,
        theirs: impl IntoSystem<(), Vec<Row>, Marker>,
    ) -> Self {
        let (name, answer) = (format!("{question} at 1 in {period}"), Answer::default());
        let mut ours = ours(answer.clone()).named(&name);
        // Throng keeps removals only for the readers that it has met.
        ours.prepare(&mut pair.ours).unwrap();
        let mut theirs = Box::new(IntoSystem::into_system(theirs));
        theirs.initialize(&mut pair.theirs);
        Self { name, period, ours, answer, theirs }
    }

    /// The order of rows is not compared, but repetition is.
    fn compare(&mut self, pair: &mut Pair) -> Result<(), String> {
        self.ours.step(&mut pair.ours).unwrap();
        let mut ours = mem::take(&mut *self.answer.lock().unwrap());
        let mut theirs = self.theirs.run((), &mut pair.theirs).unwrap();
        ours.sort_unstable();
        theirs.sort_unstable();
        let Some(at) = (0..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at))
        else {
            return Ok(());
        };
        Err(format!("{}: Throng has {:?}, Bevy {:?}", self.name, ours.get(at), theirs.get(at)))
    }
}

fn readers(pair: &mut Pair, period: u64) -> Vec<Reader> {
    /// Reads one filter as each library's own.
    macro_rules! query {
        ($Filter:ty) => {
            query!($Filter, their_query::<$Filter>)
        };
        ($Filter:ty, $theirs:expr) => {{
            #[allow(unused_imports)]
            let ours = {
                use throng::{Added, Changed, IncludeDisabled, Or, With, Without};
                our_query::<$Filter>
            };
            #[allow(unused_imports, dead_code)]
            let theirs = {
                use bevy::{Added, Changed, Or, With, Without};
                type IncludeDisabled = Allow<Disabled>;
                $theirs
            };
            Reader::new(pair, (stringify!($Filter), period), ours, theirs)
        }};
    }
    let mut readers = vec![
        query!((Added<A>, IncludeDisabled)),
        query!((Changed<B>, IncludeDisabled)),
        query!((Changed<A>, Without<C>, IncludeDisabled)),
        query!((Changed<A>, Changed<B>, IncludeDisabled)),
        query!((Or<(Added<B>, Changed<C>)>, IncludeDisabled)),
        query!((Or<(Changed<A>, Without<B>)>, IncludeDisabled)),
        query!(Added<B>, their_changes::<Added<B>, B>),
        query!(Changed<C>, their_changes::<Changed<C>, C>),
        Reader::new(
            pair,
            ("a row system with Changed<A>", period),
            our_row_system,
            their_changes::<bevy::Changed<A>, A>,
        ),
        Reader::new(pair, ("a writer with Changed<C>", period), our_writer, their_writer),
        removals::<A>(pair, ("Removed<A>", period)),
        removals::<Id>(pair, ("Removed<Id>", period)),
    ];
    // These remember nothing, so one rate is enough.
    if period == 5 {
        readers.extend([
            query!(()),
            query!((With<A>, With<B>)),
            query!((With<B>, Without<C>)),
            query!(Or<(With<A>, With<C>)>),
            query!(Or<((With<A>, Without<B>), Without<C>)>),
            query!((Without<A>, IncludeDisabled)),
        ]);
    }
    readers
}

fn our_query<F: throng::QueryFilter + 'static>(answer: Answer) -> throng::Schedule {
    throng::Schedule::new().system(move |query: throng::Query<Data<'static>, F>| {
        assert_eq!(query.count(), query.iter().count());
        answer.lock().unwrap().extend(query.iter().map(row));
    })
}

fn their_query<F: QueryFilter>(query: bevy::Query<Data<'static>, F>) -> Vec<Row> {
    query.iter().map(row).collect()
}

fn our_row_system(answer: Answer) -> throng::Schedule {
    let read = move |id: &Id, a: &A, b: Option<&B>, c: Option<&C>, _: throng::Changed<A>| {
        answer.lock().unwrap().push(row((id, Some(a), b, c)));
    };
    throng::Schedule::new().each(read)
}

/// A Bevy reader misses a change to a disabled entity, and a Throng reader gets it once the entity is
/// enabled. So this one holds such changes back, for as long as the entity has its `X`.
fn their_changes<F: QueryFilter, X: Value>(
    changed: bevy::Query<bevy::Entity, (F, Allow<Disabled>)>,
    enabled: bevy::Query<Data<'static>, bevy::With<X>>,
    disabled: bevy::Query<(), (bevy::With<X>, bevy::With<Disabled>)>,
    mut waiting: bevy::Local<BTreeSet<bevy::Entity>>,
) -> Vec<Row> {
    waiting.extend(changed);
    let rows = waiting.iter().filter_map(|&entity| enabled.get(entity).ok()).map(row).collect();
    waiting.retain(|&entity| disabled.contains(entity));
    rows
}

/// Writes some of what it watches, which others must see and it must not.
fn our_writer(answer: Answer) -> throng::Schedule {
    type Watched = (throng::Changed<C>, throng::IncludeDisabled);
    throng::Schedule::new().system(move |query: throng::Query<(&Id, throng::Mut<C>), Watched>| {
        answer.lock().unwrap().extend(query.into_iter().map(|(id, c)| bump(id, c)));
    })
}

type TheirWatched = (bevy::Changed<C>, Allow<Disabled>);

fn their_writer(query: bevy::Query<(&Id, &mut C), TheirWatched>) -> Vec<Row> {
    query.into_iter().map(|(id, c)| bump(id, c)).collect()
}

fn bump(id: &Id, mut c: impl std::ops::DerefMut<Target = C>) -> Row {
    if c.0.is_multiple_of(4) {
        c.0 += 1;
    }
    row((id, None, None, Some(&c)))
}

/// Bevy forgets a removal after two calls of `clear_trackers`, and Throng never, so none is made.
fn removals<X: throng::Component + bevy::Component>(pair: &mut Pair, name: (&str, u64)) -> Reader {
    let (our_ids, their_ids) = (pair.ids.clone(), pair.ids.clone());
    let ours = |answer: Answer| {
        throng::Schedule::new().system(move |removed: throng::Removed<X>| {
            let ids = our_ids.lock().unwrap();
            answer.lock().unwrap().extend(removed.iter().map(|it| (ids.0[&it], [None; 3])));
        })
    };
    let theirs = move |mut removed: bevy::RemovedComponents<X>| {
        let ids = their_ids.lock().unwrap();
        removed.read().map(|it| (ids.1[&it], [None; 3])).collect::<Vec<Row>>()
    };
    Reader::new(pair, name, ours, theirs)
}
