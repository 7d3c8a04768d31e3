//! A whole component is read and written in the order of the keys, and systems see just what has changed.

use throng::__private::{ColumnEdit, Flat};
use throng::prelude::*;
use throng::{Component, Schema};

/// Enough for several tasks, of which the last is not full.
const ROWS: u64 = if cfg!(miri) { 70 } else { 17_500 };

/// Its column holds its encoding.
#[derive(Component, Clone)]
struct Purse {
    #[field(range = 0.0..1e6)]
    coins: f32,
    debt: f32,
}

/// Its column has padding.
#[derive(Component, Clone)]
struct Pouch {
    #[field(range = 0.0..1e6)]
    coins: f32,
    is_open: bool,
}

/// It is replaced, and never written.
#[derive(Component, Clone)]
#[component(immutable)]
struct Coffer(#[field(range = 0.0..1e6)] f32);

#[derive(Component, Clone)]
struct Stray;

#[derive(Resource, Clone, Default)]
struct Noticed(Vec<u64>);

fn notice<C: Component>(changed: Query<Key, Changed<C>>, mut noticed: ResMut<Noticed>) {
    noticed.0 = changed.iter().map(|key| key.0).collect();
    noticed.0.sort_unstable();
}

/// The key of the `nth` row: in order, with gaps, shuffled, with generations, and far apart.
const KEYS: [fn(u64) -> u64; 6] = [
    |nth| nth,
    |nth| 3 * nth + nth % 2,
    |nth| 5 + nth * 7919 % ROWS,
    |nth| nth * 7919 % ROWS * 10,
    |nth| (1 + nth % 3) << 32 | nth,
    |nth| !nth.wrapping_mul(0x9e37_79b9_7f4a_7c15),
];

struct Bank {
    world: World,
    schedule: Schedule,
    schema: &'static Schema,
    flat: Flat,
    /// In rising order. Each entity begins with as many coins as there are keys before its own.
    keys: Vec<u64>,
}

impl Bank {
    fn new<C: Component>(key_of: fn(u64) -> u64, make: fn(f32) -> C) -> Self {
        let (mut world, mut keys) = (World::new(), Vec::from_iter((0..ROWS).map(key_of)));
        keys.sort_unstable();
        let row = |key| (Key(key), make(keys.binary_search(&key).unwrap() as f32));
        world.spawn_batch((0..ROWS).map(key_of).take(ROWS as usize - 9).map(row)).unwrap();
        world.spawn_batch((ROWS - 9..ROWS).map(|nth| (row(key_of(nth)), Stray))).unwrap();
        world.insert_resource(Noticed::default());
        let (schema, schedule) = (Schema::of::<C>(), Schedule::new().system(notice::<C>));
        let flat = Flat::of(schema.shape()).unwrap();
        let mut bank = Self { world, schedule, schema, flat, keys };
        bank.noticed();
        bank
    }

    fn records(&self) -> Vec<u8> {
        let order = self.world.key_order(Some(self.schema));
        let mut records = vec![0; order.rows() * self.flat.size];
        self.world.read_column(
            self.schema,
            &self.flat,
            &order,
            vec![(0..self.flat.size, &mut records)],
        );
        records
    }

    /// Read by themselves, they are the same as in the whole records.
    fn coins(&self) -> Vec<f32> {
        let (order, mut coins) =
            (self.world.key_order(Some(self.schema)), vec![0; 4 * ROWS as usize]);
        self.world.read_column(self.schema, &self.flat, &order, vec![(0..4, &mut coins)]);
        assert!(self.records().chunks(self.flat.size).map(|it| &it[..4]).eq(coins.chunks(4)));
        coins.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
    }

    /// It gives whole records for an even number of places, and else only the coins.
    fn plan(&self, places: &[usize], coins: f32) -> throng::Result<ColumnEdit> {
        let (order, mut records) = (self.world.key_order(Some(self.schema)), self.records());
        for place in places {
            records[place * self.flat.size..][..4].copy_from_slice(&coins.to_le_bytes());
        }
        let size = if places.len().is_multiple_of(2) { self.flat.size } else { 4 };
        let all = Vec::from_iter(records.chunks(self.flat.size).map(|it| &it[..size])).concat();
        self.world.plan_column(self.schema, &self.flat, &order, &[(0..size, &all)])
    }

    fn swap(&mut self, edit: &mut ColumnEdit) {
        self.world.swap_column(edit).unwrap();
        self.world.validate();
    }

    /// The places of the entities that a system finds changed.
    fn noticed(&mut self) -> Vec<usize> {
        self.schedule.step(&mut self.world).unwrap();
        let keys = &self.world.resource::<Noticed>().unwrap().0;
        keys.iter().map(|key| self.keys.binary_search(key).unwrap()).collect()
    }

    fn move_rows(&mut self) {
        self.world.sort_rows(|key: &Key| !key.0).unwrap();
        self.world.insert(self.world.find(Key(self.keys[3])).unwrap(), Stray).unwrap();
    }
}

fn banks() -> impl Iterator<Item = Bank> {
    KEYS.into_iter().flat_map(|keys| {
        let purses = Bank::new(keys, |coins| Purse { coins, debt: f32::NAN });
        [purses, Bank::new(keys, |coins| Pouch { coins, is_open: true }), Bank::new(keys, Coffer)]
    })
}

/// Single ones, and a long run.
fn some_places() -> Vec<usize> {
    (0..ROWS).filter(|it| it % 3 == 0 || *it > ROWS / 2).map(|it| it as usize).collect()
}

fn coins_after(places: &[usize]) -> Vec<f32> {
    let mut coins = Vec::from_iter((0..ROWS).map(|place| place as f32));
    places.iter().for_each(|&place| coins[place] = 0.5);
    coins
}

#[test]
fn rows_come_in_the_order_of_their_keys_however_those_are_spread() {
    for bank in banks() {
        let mut keys = vec![0; ROWS as usize];
        bank.world.read_keys(None, &bank.world.key_order(None), &mut keys);
        assert!(keys == bank.keys && bank.coins() == coins_after(&[]));
        assert!(bank.plan(&[], 0.0).unwrap().is_empty());
    }
}

#[test]
fn edit_reaches_and_marks_just_the_rows_that_differ_even_if_they_have_moved() {
    for (mut bank, do_move) in [false, true].into_iter().flat_map(|it| banks().zip([it; 18])) {
        let mut edit = bank.plan(&some_places(), 0.5).unwrap();
        if do_move {
            bank.move_rows();
        }
        bank.swap(&mut edit);
        assert!(bank.coins() == coins_after(&some_places()) && bank.noticed() == some_places());
    }
}

#[test]
fn edit_that_is_taken_back_leaves_only_the_marks_from_before() {
    for mut bank in banks() {
        bank.swap(&mut bank.plan(&[3, 4, 5], 0.5).unwrap());
        let mut edit = bank.plan(&some_places(), 0.25).unwrap();
        bank.swap(&mut edit);
        bank.move_rows();
        bank.swap(&mut edit);
        assert!(bank.coins() == coins_after(&[3, 4, 5]));
        assert_eq!(bank.noticed(), [3, 4, 5]);
    }
}

#[test]
fn reader_that_has_seen_an_edit_sees_it_taken_back() {
    for mut bank in banks() {
        let mut edit = bank.plan(&[1, 60], 0.5).unwrap();
        bank.swap(&mut edit);
        assert_eq!(bank.noticed(), [1, 60]);
        bank.swap(&mut edit);
        assert_eq!(bank.noticed(), [1, 60]);
    }
}

#[test]
fn refusal_names_the_least_key_with_a_wrong_value() {
    for bank in banks() {
        for (coins, cause) in
            [(1e6, "below 1000000"), (-1e-9, "at least 0"), (f32::NAN, "found nan")]
        {
            let places = [ROWS as usize - 1, 7, 8, ROWS as usize / 2];
            let error = bank.plan(&places, coins).map(drop).unwrap_err().to_string();
            let entity = format!("entity with key {}: ", bank.keys[7]);
            assert!(error.contains(&entity) && error.contains(cause), "{error}");
        }
        assert!(bank.plan(&[7], 1e6_f32.next_down()).is_ok());
    }
}
