//! A firm, its regions' depots and their shops, as a hierarchy.
//!
//! An order bubbles up to the nearest depot that can fill it, or else goes to the factory. A shop
//! charges by the nearest tariff above it. A strike closes a depot, and so all its shops.

use throng::prelude::*;
use throng_sim::{Metric, Model, Result, Setup, parameters};

parameters! {
    /// A supply chain. The population is the number of shops.
    #[derive(Resource, Clone)]
    pub struct Supply {
        /// The chance that a customer comes to a shop in a step
        #[range(0.0..=1.0)]
        pub demand: f64 = 0.5,
        /// The goods in a shop's order
        #[range(1..=1000)]
        pub batch: u32 = 5,
        /// The chance that a region is on strike in a week
        #[range(0.0..=1.0)]
        pub strikes: f64 = 0.05,
    }
}

/// How many shops a region has.
pub const SHOPS_PER_REGION: u32 = 10;
const WEEK: u64 = 7;
const FROM_DEPOT: u32 = 2;
const FROM_FACTORY: u32 = 9;

/// Goods in a shop or a depot.
#[derive(Component, Clone, Default)]
#[component(listens(Delivery))]
pub struct Stock {
    /// How many are there.
    pub goods: u32,
    on_order: u32,
}

#[derive(Component, Clone)]
#[component(requires(Stock), listens(Order))]
struct Depot;

trait Tariff {
    fn price(&self, in_stock: u32) -> f64;
}

#[derive(Component, Clone)]
#[component(implements(Tariff))]
struct Flat(f64);

impl Tariff for Flat {
    fn price(&self, _: u32) -> f64 {
        self.0
    }
}

/// The last one on the shelf costs double.
#[derive(Component, Clone)]
#[component(implements(Tariff))]
struct Scarcity(f64);

impl Tariff for Scarcity {
    fn price(&self, in_stock: u32) -> f64 {
        if in_stock == 1 { 2.0 * self.0 } else { self.0 }
    }
}

/// A shop.
#[derive(Component, Clone, Default)]
#[component(requires(Stock))]
pub struct Shop {
    #[bind(source = Parents)]
    tariff: Binding<dyn Tariff>,
    /// The goods that it has sold.
    pub sold: u32,
    /// What they were sold for.
    pub takings: f64,
    /// How often it has had to close.
    pub closures: u32,
}

impl Hooks for Shop {
    fn deactivated(&mut self, _: Hook) {
        self.closures += 1;
    }
}

/// A region's accounts.
#[derive(Component, Clone, Default)]
struct Books {
    #[bind(source = Children)]
    shops: BindingList<Shop>,
    takings: f64,
}

/// Goods on their way.
#[derive(Component, Clone)]
pub struct Lorry {
    /// How many it carries.
    pub goods: u32,
    to: Entity,
    to_go: u32,
}

impl Update for Lorry {
    type Params<'a> = ();

    fn update(&mut self, (): ()) {
        self.to_go = self.to_go.saturating_sub(1);
    }
}

#[derive(Event)]
#[event(bubbles)]
struct Order(u32);

#[derive(Event)]
struct Delivery(u32);

/// All the goods that the factory has made.
#[derive(Resource, Clone, Default)]
struct Made(u64);

fn sell(
    shop: &mut Shop,
    stock: &mut Stock,
    tariffs: Through<dyn Tariff>,
    supply: Res<Supply>,
    mut rng: Rng,
) {
    if stock.goods > 0 && rng.chance(supply.demand) {
        shop.takings += tariffs[&shop.tariff].price(stock.goods);
        shop.sold += 1;
        stock.goods -= 1;
    }
}

fn reorder(
    place: Entity,
    stock: &mut Stock,
    depot: Option<&Depot>,
    supply: Res<Supply>,
    mut orders: Sender<Order>,
) {
    let batch = supply.batch * depot.map_or(1, |_| SHOPS_PER_REGION);
    if stock.goods + stock.on_order < batch {
        stock.on_order += batch;
        orders.send(place, Order(batch));
    }
}

/// A depot hears its own orders too, but then has less than it asks for.
fn dispatch(order: On<Order>, stock: &mut Stock, mut commands: Commands) {
    if let Some(to) = order.target()
        && stock.goods >= order.0
    {
        stock.goods -= order.0;
        commands.spawn(Lorry { goods: order.0, to, to_go: FROM_DEPOT });
        order.stop();
    }
}

fn make(orders: Bubbled<Order>, mut made: ResMut<Made>, mut commands: Commands) {
    for (to, &Order(goods)) in orders.iter() {
        let Some(to) = to else { continue };
        made.0 += u64::from(goods);
        commands.spawn(Lorry { goods, to, to_go: FROM_FACTORY });
    }
}

/// A closed shop hears no event, so the lorry waits until it opens.
fn unload(
    entity: Entity,
    lorry: &Lorry,
    hierarchy: Hierarchy,
    mut deliveries: Sender<Delivery>,
    mut commands: Commands,
) {
    if lorry.to_go == 0 && hierarchy.is_active(lorry.to) {
        deliveries.send(lorry.to, Delivery(lorry.goods));
        commands.despawn(entity);
    }
}

fn receive(delivery: On<Delivery>, stock: &mut Stock) {
    stock.goods += delivery.0;
    stock.on_order -= delivery.0;
}

fn audit(books: &mut Books, shops: Through<Shop>) {
    books.takings = shops.iter(&books.shops).map(|(_, shop)| shop.takings).sum();
}

fn strike(
    region: Entity,
    _: With<Books>,
    _: IncludeDisabled,
    supply: Res<Supply>,
    mut rng: Rng,
    mut commands: Commands,
) {
    commands.set_enabled(region, !rng.chance(supply.strikes));
}

fn takings(world: &mut World) -> Result<f64> {
    Ok(world.query_filtered::<&Books, IncludeDisabled>()?.sum(|books| books.takings))
}

impl Model for Supply {
    const NAME: &str = "supply";
    const ABOUT: &str = "Shops that order from depots, and depots from a factory";
    const METRICS: &[Metric] = &[
        Metric::count("made", |world| Ok(world.resource::<Made>()?.0)),
        Metric::count("open", |world| Ok(world.query::<&Shop>()?.count() as u64)),
        Metric::real("takings", takings).costly(),
    ];
    const ENTITIES: u64 = 1000;
    const STEPS: Option<u64> = Some(200);

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        let firm = world.spawn((Name::from("Firm"), Flat(2.0)))?;
        let shops = world.spawn_batch((0..setup.entities()).map(|_| Shop::default()))?.to_vec();
        for (number, shops) in shops.chunks(SHOPS_PER_REGION as usize).enumerate() {
            let region =
                world.spawn((Name(format!("Region {number}")), Depot, Books::default()))?;
            if number % 2 == 1 {
                world.insert(region, Scarcity(3.0))?;
            }
            world.set_parent(region, firm)?;
            shops.iter().try_for_each(|&shop| world.set_parent(shop, region))?;
        }
        world.insert_resource(self.clone());
        world.insert_resource(Made::default());
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        let ordering = Schedule::new().each(sell).each(reorder).on(dispatch).system(make);
        ordering.each(unload).on(receive).each(audit).each(strike).every(WEEK)
    }
}
