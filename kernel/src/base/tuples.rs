//! Implementing a trait for tuples of every length.

/// Calls a macro for tuples of each length up to twelve, with a type name and an index for each part.
macro_rules! for_each_tuple {
    ($apply:ident) => {
        crate::base::for_each_tuple!($apply [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
    ($apply:ident [$($Done:ident $done:tt)*] $($Next:ident $next:tt $($rest:tt)*)?) => {
        $apply!($($Done $done),*);
        crate::base::for_each_tuple!(@next $apply [$($Done $done)*] $($Next $next $($rest)*)?);
    };
    (@next $apply:ident [$($done:tt)*]) => {};
    (@next $apply:ident [$($done:tt)*] $Next:ident $next:tt $($rest:tt)*) => {
        crate::base::for_each_tuple!($apply [$($done)* $Next $next] $($rest)*);
    };
}
pub(crate) use for_each_tuple;
