//! Scenes that are preloaded, entered, left and unloaded.

use throng::Loaded;

use crate::*;

/// Tells the diary how many markers it sees when it is activated, and of its teardown.
#[derive(Component, Clone, Default)]
struct Lookout {
    label: String,
    #[bind(source = World, required = false)]
    markers: BindingList<Marker>,
}

fn note(mut hook: Hook<'_>, entry: String) {
    let messenger = hook.commands.spawn(());
    hook.commands.queue(messenger, |world, messenger| {
        world.resource_mut::<Diary>()?.0.push(entry);
        world.despawn(messenger)
    });
}

impl Hooks for Lookout {
    fn activated(&mut self, hook: Hook<'_>) {
        let seen = hook.through::<Marker>().iter(&self.markers).count();
        note(hook, format!("{} sees {seen}", self.label));
    }

    fn deactivated(&mut self, hook: Hook<'_>) {
        note(hook, format!("{} deactivated", self.label));
    }

    fn removing(&mut self, hook: Hook<'_>) {
        note(hook, format!("{} removing", self.label));
    }
}

#[derive(Component, Clone, Default)]
struct Lens {
    #[bind(source = Scene)]
    subject: Binding<Marker>,
}

fn add(world: &mut World, text: &str) -> Loaded {
    world.load_scene(&text.parse().unwrap()).unwrap()
}

#[test]
fn entering_is_to_hooks_what_loading_is() {
    let text = "Entities:
      - {Entity: 1, Lookout: {label: a}}
      - {Entity: 2, Marker: {}}
      - {Entity: 3, Marker: {}, Lookout: {label: b}}";
    assert_eq!(diary(&mut load(text).0), ["a sees 2", "b sees 2"]);
    let mut world = world_with_diary();
    let scene = world.preload_scene(&text.parse().unwrap()).unwrap().id;
    for _ in 0..2 {
        world.enter_scene(scene).unwrap();
        world.leave_scene(scene).unwrap();
        assert_eq!(diary(&mut world), ["a sees 2", "b sees 2", "b deactivated", "a deactivated"]);
    }
}

#[test]
fn unloading_deactivates_all_before_it_removes_any() {
    let mut world = world_with_diary();
    let text = "Entities: [{Entity: 1, Lookout: {label: a}}, {Entity: 2, Lookout: {label: b}}]";
    let scene = add(&mut world, text).id;
    diary(&mut world);
    world.unload_scene(scene).unwrap();
    assert_eq!(diary(&mut world), ["b deactivated", "a deactivated", "b removing", "a removing"]);
}

#[test]
fn what_happens_in_a_scene_that_is_left_shows_when_it_is_entered() {
    let text = "
Templates: [{Entity: 9, Name: Crate}]
Entities: [{Entity: 1}, {Entity: 2, Parent: 1}, {Entity: 3}, {Entity: 4, Enabled: false}]";
    for is_preloaded in [false, true] {
        let (mut world, scene) = (World::new(), text.parse().unwrap());
        let loaded =
            if is_preloaded { world.preload_scene(&scene) } else { world.load_scene(&scene) };
        let Loaded { id, entities, .. } = loaded.unwrap();
        let [root, child, lamp, spare] = entities[..] else { panic!("four entities") };
        world.leave_scene(id).unwrap();
        assert!(world.is_enabled(root) && !world.is_scene_entered(id));

        let (copy, instance) =
            (world.duplicate(root).unwrap(), world.spawn_template("Crate").unwrap());
        world.remove_parent(child).unwrap();
        world.set_enabled(lamp, false).unwrap();
        world.set_enabled(spare, true).unwrap();
        let (mut world, _) = restore(&checkpoint(&world)).unwrap();
        assert_eq!(world.query::<Entity>().unwrap().iter().count(), 0);

        world.enter_scene(id).unwrap();
        let active = [root, copy, instance, child, spare, lamp].map(|it| world.is_active(it));
        assert_eq!(active, [true, true, true, true, true, false]);
    }
}

#[test]
fn leaving_changes_the_state_hash_as_switching_off_the_roots_does() {
    let text = "Entities: [{Entity: 1}, {Entity: 2, Parent: 1}]";
    let (mut left, (mut off, entities)) = (world_with_diary(), load(text));
    left.preload_scene(&text.parse().unwrap()).unwrap();
    assert_eq!(left.first_difference(&off).unwrap().component, "Enabled");
    off.set_enabled(entities[0], false).unwrap();
    assert_eq!(left.state_hash(), off.state_hash());
}

#[test]
fn an_entity_that_is_added_to_a_scene_is_left_saved_and_unloaded_with_it() {
    let mut world = world_with_diary();
    let hall = add(&mut world, "Entities: [{Entity: 1, Name: Door}]").id;
    let text = "{Templates: [{Entity: 9, Name: Hero}], Entities: [{Entity: 1, Template: Hero}, {Entity: 2, Parent: 1}]}";
    let yard = add(&mut world, text);
    let (cat, hero) = (world.spawn(Name::from("Cat")).unwrap(), yard.entities[0]);
    assert_eq!([cat, hero].map(|it| world.scene_of(it)), [None, Some(yard.id)]);

    world.leave_scene(hall).unwrap();
    [cat, hero].into_iter().for_each(|it| world.add_to_scene(it, hall).unwrap());
    world.unload_scene(yard.id).unwrap();
    assert!(world.len() == 4 && world.entities().all(|it| !world.is_active(it)));
    assert!(world.add_to_scene(cat, yard.id).is_err());
    let saved = world.save_scene(Some(hall)).unwrap().to_yaml();
    let items = "- Entity: 1\n    Name: Door\n  - Entity: 2\n    Name: Hero\n  - Entity: 3\n    Parent: 2\n  - Entity: 4\n    Name: Cat\n";
    assert!(saved.ends_with(items), "{saved}");
    world.unload_scene(hall).unwrap();
    assert!(world.is_empty());
}

#[test]
fn a_binding_to_the_scene_takes_no_other_scene_s_target() {
    let mut world = World::new();
    let text = "Entities: [{Entity: 1, Lens: {}}, {Entity: 2, Marker: {}}]";
    let [first, second] = [(); 2].map(|()| add(&mut world, text).entities);
    let subject = |world: &World, lens| world.get::<Lens>(lens).unwrap().subject.entity();
    assert_eq!(
        [first[0], second[0]].map(|it| subject(&world, it)),
        [Some(first[1]), Some(second[1])]
    );

    let lens = world.spawn(Lens::default()).unwrap();
    let wanted = "`Lens.subject` needs an active `Marker` on any entity of its scene";
    assert_eq!(world.unresolved(lens)[0].to_string(), wanted);
    world.set_parent(lens, second[0]).unwrap();
    assert_eq!(subject(&world, lens), Some(second[1]));
}

#[test]
fn a_template_comes_from_a_scene_that_is_entered_rather_than_from_a_later_one() {
    let (mut world, text) = (World::new(), "Templates: [{Entity: 1, Name: Crate}]");
    let entered = add(&mut world, text).id;
    world.preload_scene(&text.parse().unwrap()).unwrap();
    let instance = world.spawn_template("Crate").unwrap();
    assert!(world.is_active(instance) && world.scene_of(instance) == Some(entered));
}

#[test]
fn what_the_last_hooks_of_a_scene_spawn_from_its_templates_stays_in_the_world() {
    #[derive(Component, Clone)]
    struct Vase;

    impl Hooks for Vase {
        fn removing(&mut self, mut hook: Hook<'_>) {
            let messenger = hook.commands.spawn(());
            hook.commands.queue(messenger, |world, _| world.spawn_template("Shard").map(drop));
        }
    }

    let text = "{Templates: [{Entity: 9, Name: Shard}], Entities: [{Entity: 1, Vase: {}}]}";
    let mut world = World::new();
    let scene = world.preload_scene(&text.parse().unwrap()).unwrap().id;
    world.unload_scene(scene).unwrap();
    let shard = world.find_named("Shard").unwrap();
    assert!(world.is_active(shard) && world.scene_of(shard).is_none());
}
