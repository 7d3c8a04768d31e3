//! [`Fields`] for glam's vectors, quaternions and matrices.

use glam::*;

use super::std_types::{fields, record_of};
use super::{Decoder, Enclosing, Encoder, Fault, FieldSpec, Fields, Form, Shape, Trail};

/// Each line has the fields, then the types that have them with the type of each field.
macro_rules! vectors {
    ($($names:tt: $($type:ident $parts:tt),+;)+) => {$($(vectors!(@one $type $names $parts);)+)+};
    (@one $type:ident [$($name:ident)+] [$($part:ty),+]) => {
        fields! {
            [] $type:
                |enclosing| {
                    let fields = [$(FieldSpec::plain::<$part>(stringify!($name))),+];
                    let default = |out: &mut Encoder<'_>| Self::default().encode(out);
                    record_of::<Self>(enclosing, (stringify!($type), Form::Vector), Some(default), &fields)
                },
                |vector, out| { $(vector.$name.encode(out);)+ },
                |input| {
                    let mut vector = Self::default();
                    $(vector.$name = Fields::decode(input)?;)+
                    Ok(vector)
                },
                |vector, trail| Some(trail)$(.and_then(|it| vector.$name.follow_numbers(it)))+;
        }
    };
    (@one $type:ident [$($name:ident)+] $part:ident) => {
        vectors!(@one $type [$($name)+] [$(vectors!(@each $name $part)),+]);
    };
    (@each $name:ident $part:ident) => { $part };
}

vectors! {
    [x y]: Vec2 f32, DVec2 f64, IVec2 i32, UVec2 u32, I64Vec2 i64, U64Vec2 u64;
    [x y z]: Vec3 f32, Vec3A f32, DVec3 f64, IVec3 i32, UVec3 u32, I64Vec3 i64, U64Vec3 u64;
    [x y z w]: Vec4 f32, DVec4 f64, IVec4 i32, UVec4 u32, Quat f32, DQuat f64;
    [x_axis y_axis]: Mat2 Vec2, DMat2 DVec2;
    [x_axis y_axis z_axis]: Mat3 Vec3, Mat3A Vec3A, DMat3 DVec3;
    [x_axis y_axis z_axis w_axis]: Mat4 Vec4, DMat4 DVec4;
    [matrix2 translation]: Affine2 [Mat2, Vec2], DAffine2 [DMat2, DVec2];
    [matrix3 translation]: Affine3A [Mat3A, Vec3A], DAffine3 [DMat3, DVec3];
}
