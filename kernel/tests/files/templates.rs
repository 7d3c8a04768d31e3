//! Templates are subtrees, and a save writes only what their instances override.

use crate::*;

const TEMPLATES: &str = "\
Scene: Yard
Format: 1
Templates:
  - Entity: 10
    Name: Cart
    Tags: [vehicle]
    Follows: 12
    Health:
      hp: 40
  - Entity: 11
    Parent: 10
    Name: Left
    Follows: 10
  - Entity: 12
    Parent: 10
    Name: Right
    Marker: null
Entities:
";
const CART: &str = "  - Entity: 5\n    Template: Cart\n";

/// The items that are saved of one cart after `change`, which gets the cart and its two wheels.
fn saved_after(change: impl FnOnce(&mut World, [Entity; 3]) -> throng::Result<()>) -> String {
    let (mut world, entities) = load(&format!("{TEMPLATES}{CART}"));
    change(&mut world, entities.try_into().unwrap()).unwrap();
    let text = save(&mut world);
    let outline = |world: &World, root| {
        Vec::from_iter(world.hierarchy().descendants(root).map(|it| world.get::<Name>(it).cloned()))
    };
    let (again, entities) = load(&text);
    assert_eq!(outline(&again, entities[0]), outline(&world, entities[0]));
    text.strip_prefix(TEMPLATES).unwrap().strip_prefix(CART).unwrap().to_owned()
}

#[test]
fn each_instance_has_the_whole_subtree_with_references_of_its_own() {
    let (mut world, entities) =
        load(&format!("{TEMPLATES}{CART}  - {{Entity: 6, Template: 10, Health: {{}}}}"));
    let spawned = world.spawn_template("Cart").unwrap();
    for (cart, points) in [(entities[0], 40.0), (entities[3], 100.0), (spawned, 40.0)] {
        let [left, right] = Vec::from_iter(world.hierarchy().children(cart))[..] else {
            panic!("two wheels")
        };
        assert_eq!(
            (world.get(cart), world.get(left)),
            (Some(&Follows(right)), Some(&Follows(cart)))
        );
        assert!(
            world.get::<Health>(cart).unwrap().points == points
                && world.hierarchy().has_tag(cart, "vehicle")
        );
    }
    assert_eq!(world.templates(), ["Cart"]);
    assert_eq!(save(&mut world).matches("Template: Cart").count(), 3);
    assert!(world.spawn_template("Cat").unwrap_err().to_string().ends_with("did you mean `Cart`?"));
}

#[test]
fn a_save_writes_only_the_overrides() {
    assert_eq!(saved_after(|_, _| Ok(())), "");
    assert_eq!(
        saved_after(|world, [cart, ..]| world.insert(cart, Health::default())),
        "    Health:\n      points: 100.0\n"
    );
    assert_eq!(
        saved_after(|world, [cart, ..]| world.remove::<Follows>(cart)),
        "    Without: [Follows]\n"
    );
    assert_eq!(
        saved_after(|world, [cart, ..]| world.set_tag(cart, "vehicle", false)),
        "    Without: [Tags]\n"
    );
    assert_eq!(saved_after(|world, [_, left, _]| world.despawn(left)), "    Without: [11]\n");
    let right = "  - Entity: 2\n    Parent: 5\n    Template: 12\n";
    assert_eq!(
        saved_after(|world, [.., right]| world.set_enabled(right, false)),
        format!("{right}    Enabled: false\n")
    );
}

#[test]
fn inherited_children_are_listed_when_they_are_reordered_copied_or_referred_to() {
    let listed = |text: String| text.matches("Entity:").count();
    assert_eq!(listed(saved_after(|world, [_, left, right]| world.place_before(right, left))), 2);
    assert_eq!(listed(saved_after(|world, [_, left, _]| world.duplicate(left).map(drop))), 3);
    assert_eq!(listed(saved_after(|world, [.., right]| world.duplicate(right).map(drop))), 2);
    assert_eq!(listed(saved_after(|world, [_, left, _]| world.spawn(Follows(left)).map(drop))), 2);
    assert_eq!(listed(saved_after(|world, [_, left, right]| world.set_parent(left, right))), 2);
}

#[test]
fn scenes_whose_templates_clash_lose_nothing() {
    let (mut world, _) = load(&format!("{TEMPLATES}{CART}"));
    let other = "Templates: [{Entity: 10, Name: Rock, Marker: {}}]\nEntities: [{Entity: 5, Template: Rock}]";
    world.load_scene(&other.parse().unwrap()).unwrap();
    assert_eq!(load(&save(&mut world)).0.first_difference(&world), None);
}

#[test]
fn templates_outlive_a_checkpoint() {
    let text = format!("{TEMPLATES}{CART}");
    assert_eq!(save(&mut restore(&checkpoint(&load(&text).0)).unwrap().0), text);
}

#[test]
fn instances_come_back_the_same_after_any_edits() {
    for seed in 0..300 {
        let rng = &mut Rng::new(seed, 0, "edits");
        let (mut world, _) = load(&format!("{TEMPLATES}{CART}"));
        for _ in 0..1 + seed % 9 {
            let all = Vec::from_iter(world.entities());
            let [a, b] = [(); 2].map(|()| all[rng.below(all.len() as u64) as usize]);
            // Some are refused, such as a cycle.
            let _ = match rng.below(9) {
                0 => world.duplicate(a).map(drop),
                1 => world.spawn_template("Cart").map(drop),
                2 => world.set_parent(a, b),
                3 => world.place_before(a, b),
                4 => world.insert(a, Follows(b)),
                5 => world.remove::<Follows>(a),
                6 => world.set_enabled(a, false),
                7 => world.set_tag(a, "vehicle", rng.chance(0.5)),
                _ if world.hierarchy().parent(a).is_some() => world.despawn(a),
                _ => Ok(()),
            };
        }
        let text = save(&mut world);
        assert_eq!(portrait(&load(&text).0), portrait(&world), "seed {seed}:\n{text}");
    }
}

/// What each entity is, in tree order, with positions in place of ids.
fn portrait(world: &World) -> Vec<String> {
    let tree = world.hierarchy();
    let mut roots = Vec::from_iter(world.entities().filter(|&it| tree.parent(it).is_none()));
    roots.sort_by_key(|root| root.index());
    let subtree = |root| [root].into_iter().chain(tree.descendants(root));
    let all = Vec::from_iter(roots.into_iter().flat_map(subtree));
    let position = |entity| all.iter().position(|&it| it == entity);
    let describe = |&it: &Entity| {
        let links =
            (tree.parent(it).map(position), world.get::<Follows>(it).map(|it| position(it.0)));
        let switches = (world.is_enabled(it), tree.has_tag(it, "vehicle"), world.has::<Marker>(it));
        format!("{:?} {links:?} {switches:?} {:?}", world.get::<Name>(it), world.get::<Health>(it))
    };
    all.iter().map(describe).collect()
}
