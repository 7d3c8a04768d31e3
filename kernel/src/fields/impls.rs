//! [`Fields`] for the types of the standard library and of glam.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::marker::PhantomData;
use std::sync::Arc;

use super::{Fields, Scalar, Visitor};
use crate::Entity;

macro_rules! scalars {
    ($($kind:ident: $($type:ty),+;)+) => {$($(
        impl Fields for $type {
            fn visit(&self, visitor: &mut dyn Visitor) {
                visitor.scalar(Scalar::$kind(*self as _));
            }
        }
    )+)+};
}

scalars! {
    Bool: bool;
    Signed: i8, i16, i32, i64, i128, isize;
    Unsigned: u8, u16, u32, u64, u128, usize;
    F32: f32;
    F64: f64;
    Entity: Entity;
}

impl Fields for str {
    fn visit(&self, visitor: &mut dyn Visitor) {
        visitor.scalar(Scalar::Text(self));
    }
}

impl Fields for char {
    fn visit(&self, visitor: &mut dyn Visitor) {
        self.encode_utf8(&mut [0; 4]).visit(visitor);
    }
}

impl<T: ?Sized> Fields for PhantomData<T> {
    fn visit(&self, _: &mut dyn Visitor) {}
}

impl<T: Fields> Fields for Option<T> {
    fn visit(&self, visitor: &mut dyn Visitor) {
        visitor.variant(if self.is_some() { "Some" } else { "None" });
        if let Some(value) = self {
            visitor.field("0", value);
        }
    }
}

macro_rules! pointers {
    ($([$($generics:tt)*] $type:ty;)+) => {$(
        impl<$($generics)*> Fields for $type {
            fn visit(&self, visitor: &mut dyn Visitor) {
                (**self).visit(visitor);
            }
        }
    )+};
}

pointers! {
    [] String;
    [T: Fields] Vec<T>;
    [T: Fields + ?Sized] &T;
    [T: Fields + ?Sized] Box<T>;
    [T: Fields + ?Sized] Arc<T>;
}

macro_rules! lists {
    ($([$($generics:tt)*] $type:ty;)+) => {$(
        impl<$($generics)*> Fields for $type {
            fn visit(&self, visitor: &mut dyn Visitor) {
                visitor.list(self.len());
                self.iter().for_each(|item| visitor.item(item));
            }
        }
    )+};
}

lists! {
    [T: Fields] [T];
    [T: Fields, const N: usize] [T; N];
    [T: Fields] VecDeque<T>;
    [T: Fields] BTreeSet<T>;
}

impl<K: Fields, V: Fields> Fields for BTreeMap<K, V> {
    fn visit(&self, visitor: &mut dyn Visitor) {
        visitor.map(self.len());
        self.iter().for_each(|(key, value)| visitor.entry(key, value));
    }
}

impl<K: Fields + Ord, V: Fields, S> Fields for HashMap<K, V, S> {
    fn visit(&self, visitor: &mut dyn Visitor) {
        self.iter().collect::<BTreeMap<_, _>>().visit(visitor);
    }
}

impl<T: Fields + Ord, S> Fields for HashSet<T, S> {
    fn visit(&self, visitor: &mut dyn Visitor) {
        self.iter().collect::<BTreeSet<_>>().visit(visitor);
    }
}

impl Fields for () {
    fn visit(&self, _: &mut dyn Visitor) {}
}

macro_rules! records {
    ([$($generic:ident),*] $type:ty: $($field:tt)+) => {
        impl<$($generic: Fields),*> Fields for $type {
            fn visit(&self, visitor: &mut dyn Visitor) {
                $(visitor.field(stringify!($field), &self.$field);)+
            }
        }
    };
}

records!([A] (A,): 0);
records!([A, B] (A, B): 0 1);
records!([A, B, C] (A, B, C): 0 1 2);
records!([A, B, C, D] (A, B, C, D): 0 1 2 3);

macro_rules! glam_types {
    (@one $type:ident [$($field:ident)+]) => { records!([] glam::$type: $($field)+); };
    ($($fields:tt: $($type:ident),+;)+) => {$($(glam_types!(@one $type $fields);)+)+};
}

glam_types! {
    [x y]: Vec2, DVec2, IVec2, UVec2;
    [x y z]: Vec3, Vec3A, DVec3, IVec3, UVec3;
    [x y z w]: Vec4, DVec4, IVec4, UVec4, Quat, DQuat;
    [x_axis y_axis]: Mat2, DMat2;
    [x_axis y_axis z_axis]: Mat3, Mat3A, DMat3;
    [x_axis y_axis z_axis w_axis]: Mat4, DMat4;
    [matrix2 translation]: Affine2, DAffine2;
    [matrix3 translation]: Affine3A, DAffine3;
}
