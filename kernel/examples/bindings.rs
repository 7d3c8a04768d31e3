//! Components that find what they depend on, and wait until it is there.

use throng::prelude::*;

#[derive(Component, Clone)]
struct Transform(Vec3);

trait Lens {
    fn field_of_view(&self) -> f32;
}

#[derive(Component, Clone)]
#[component(implements(Lens))]
struct Camera;

impl Lens for Camera {
    fn field_of_view(&self) -> f32 {
        0.0
    }
}

#[derive(Component, Clone)]
#[component(implements(Lens))]
struct Camera3D(f32);

impl Lens for Camera3D {
    fn field_of_view(&self) -> f32 {
        self.0
    }
}

#[derive(Component, Clone, Default)]
struct Rig {
    #[bind]
    transform: Binding<Transform>,
    #[bind(required = false)]
    camera: Binding<Camera>,
    #[bind(required = false)]
    lens: Binding<dyn Lens>,
}

#[derive(Component, Clone, Default)]
struct Radar {
    #[bind(source = World, tag = "enemy")]
    enemies: BindingList<Transform>,
    nearest: f32,
}

fn sweep(radar: &mut Radar, transforms: Through<Transform>) {
    let distances = transforms.iter(&radar.enemies).map(|(_, enemy)| enemy.0.length());
    radar.nearest = distances.fold(f32::INFINITY, f32::min);
}

fn main() -> throng::Result<()> {
    let mut world = World::new();

    // A required binding holds its component back; an optional one does not.
    let rig = world.spawn(Rig::default())?;
    println!("alone: {}", world.unresolved(rig)[0]);
    assert!(!world.is_component_active::<Rig>(rig));
    world.insert(rig, Transform(Vec3::ZERO))?;
    println!("beside a transform: attached");
    assert!(world.is_component_active::<Rig>(rig));

    // An exact binding matches one type, and a binding to a trait every type that implements it.
    world.insert(rig, Camera3D(60.0))?;
    let Rig { camera, lens, .. } = world.get(rig).expect("it was spawned with one");
    let field_of_view = world.through().get(lens).map(Lens::field_of_view);
    println!("beside a Camera3D: camera {:?}, lens {field_of_view:?}", camera.entity());
    assert_eq!((camera.entity(), field_of_view), (None, Some(60.0)));

    // A list of the whole world, filtered by tag.
    let radar = world.spawn(Radar::default())?;
    for (distance, tag) in [(9.0, "enemy"), (2.0, "friend"), (5.0, "enemy")] {
        let ship = world.spawn(Transform(Vec3::X * distance))?;
        world.set_tag(ship, tag, true)?;
    }
    Schedule::new().each(sweep).step(&mut world)?;
    let nearest = world.get::<Radar>(radar).expect("it was spawned with one").nearest;
    println!("the nearest enemy is {nearest} away");
    assert_eq!(nearest, 5.0);
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
