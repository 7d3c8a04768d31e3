//! The two identities of an entity: its id in this world, and its key.

use std::fmt;
use std::num::NonZeroU64;

/// A handle to an entity. Once the entity is despawned, the handle stays dead for ever.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Entity(NonZeroU64);

impl Entity {
    /// A handle that is dead in every world.
    pub(crate) const NOBODY: Self = Self(NonZeroU64::MAX);

    /// `generation` starts at 1.
    #[inline]
    pub(crate) fn new(index: u32, generation: u32) -> Self {
        let bits = u64::from(generation) << 32 | u64::from(index);
        Self(NonZeroU64::new(bits).unwrap_or(NonZeroU64::MAX))
    }

    /// The slot that the entity occupies. No two living entities share one, and slots stay dense.
    #[inline]
    pub fn index(self) -> u32 {
        self.0.get() as u32
    }

    #[inline]
    pub(crate) fn generation(self) -> u32 {
        (self.0.get() >> 32) as u32
    }

    /// The handle as a number, which is also the entity's key if it has no [`Key`] component.
    #[inline]
    pub fn to_bits(self) -> u64 {
        self.0.get()
    }

    /// The inverse of [`to_bits`](Self::to_bits).
    #[inline]
    pub fn from_bits(bits: u64) -> Option<Self> {
        NonZeroU64::new(bits).map(Self)
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index(), self.generation())
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// An identity that holds across worlds and processes.
///
/// An entity's key orders its events and commands and selects its random streams. It is the entity's
/// id, unless the entity has a `Key` component. As a parameter or in a query, `Key` by value gives
/// either kind.
///
/// Keys below 2³² never collide with the kernel's own: ids lie from there to 2⁶³, and the keys of a
/// keyed entity's offspring above that. Small, dense keys are the quickest to look up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Key(pub u64);
