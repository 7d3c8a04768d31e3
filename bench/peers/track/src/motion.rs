//! The arithmetic of the `heavy` workload.

/// The time step. Every side reads it at run time.
pub const DT: f32 = 1.0 / 64.0;

/// Moves a body round two softened attractors, with drag, a swirl, a speed limit and walls.
///
/// It is a macro so that each side has this very text in its own loop, and none depends on whether
/// a call is inlined. The first three arguments are places of type `Vec3`.
#[macro_export]
macro_rules! orbit {
    ($position:expr, $velocity:expr, $acceleration:expr, $mass:expr, $dt:expr) => {{
        use $crate::Vec3;
        let (position, velocity, mass, dt): (Vec3, Vec3, f32, f32) =
            ($position, $velocity, $mass, $dt);
        let to_sun = Vec3::new(8.0, 4.0, 0.0) - position;
        let sun_squared = to_sun.length_squared() + 1.0;
        let sun = to_sun * (900.0 / (sun_squared * sun_squared.sqrt()));
        let to_moon = Vec3::new(40.0, -6.0, 5.0) - position;
        let moon_squared = to_moon.length_squared() + 1.0;
        let moon = to_moon * (200.0 / (moon_squared * moon_squared.sqrt()));
        let air = Vec3::new(1.5, 0.25, -0.5) - velocity;
        let drag = air * (0.02 * air.length());
        let swirl = velocity.cross(Vec3::new(0.1, 0.3, 0.2));
        let spring = position * -0.05;
        let force = drag + swirl + spring;
        let acceleration = sun + moon + force * (1.0 / mass);
        let mean = ($acceleration + acceleration) * 0.5;
        let velocity = velocity + mean * dt;
        let speed = velocity.length() + 0.001;
        let limit = if speed > 50.0 { 50.0 / speed } else { 1.0 };
        let mut velocity = velocity * limit;
        let position = position + velocity * dt + acceleration * (0.5 * dt * dt);
        let outward = position * velocity;
        let bounce_x = (position.x.abs() > 60.0) & (outward.x > 0.0);
        let bounce_y = (position.y.abs() > 60.0) & (outward.y > 0.0);
        let bounce_z = (position.z.abs() > 60.0) & (outward.z > 0.0);
        velocity.x *= if bounce_x { -0.9 } else { 1.0 };
        velocity.y *= if bounce_y { -0.9 } else { 1.0 };
        velocity.z *= if bounce_z { -0.9 } else { 1.0 };
        $position = position;
        $velocity = velocity;
        $acceleration = acceleration;
    }};
}
