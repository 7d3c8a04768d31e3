//! The world's calls on logs, and on the copies that it keeps of them and of events.

use std::any::TypeId;

use super::World;
use crate::access::Core;
use crate::base::Result;
use crate::base::fields::{Encoder, Fields, Scalar};
use crate::events::{Address, Captured, CapturedRows, RowType, row_name};

impl World {
    /// Adds a row to a log, as [`Log::write`](crate::Log::write) does in a system. A set-up can log its first cases so.
    ///
    /// [`capture`](Self::capture) has an example.
    pub fn log<T: Fields>(&mut self, row: T) {
        self.copy(true, Address::Listeners, 0, &row);
    }

    #[cold]
    pub(super) fn copy_event(&mut self, to: Address, delay: u64, event: &impl Fields) {
        self.copy(false, to, delay, event);
    }

    fn copy<T: Fields>(&mut self, is_log: bool, to: Address, delay: u64, value: &T) {
        let Core { captures, storage, steps, .. } = &mut self.state.core;
        let known = captures.meet::<T>(is_log);
        if let Some(mut writer) = captures.own_writer(known, *steps, storage) {
            writer.write(to, delay, value);
        }
    }

    /// From now on, keeps each row of the [`Log`](crate::Log) of `T`, or a copy of each event of that type, until
    /// [`take_captured`](Self::take_captured). That changes no result, and no snapshot or checkpoint holds them.
    ///
    /// An event is copied as it is sent: before it is combined, and whether or not anybody hears it. A timer is
    /// copied when it is set, even if it is cancelled later.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// #[derive(Fields)]
    /// struct Birth { weight: f32 }
    ///
    /// let mut world = World::new();
    /// world.capture::<Birth>();
    /// world.log(Birth { weight: 3.5 });
    /// let births = world.take_captured::<Birth>()?;
    /// assert_eq!((births[0].step, births[0].value.weight), (0, 3.5));
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn capture<T: Fields>(&mut self) {
        self.capture_named(&[row_name::<T>()]);
    }

    /// Takes what has been captured of a type since the last call.
    ///
    /// It comes in the order of step, system, sender's key and sending, whatever the threads. A system that runs
    /// in turn keeps the order of its turns.
    ///
    /// [`capture`](Self::capture) has an example.
    pub fn take_captured<T: Fields>(&mut self) -> Result<Vec<Captured<T>>> {
        let rows = self.state.core.captures.take(Some(TypeId::of::<T>()))?;
        (0..rows.count()).map(|row| rows.decode(row)).collect()
    }

    /// For `throng-sim`: captures the events and logs with these names, or without names all logs.
    #[doc(hidden)]
    pub fn capture_named(&mut self, names: &[String]) {
        self.state.core.captures.want(names);
    }

    /// For `throng-sim`: the events and logs that it has met.
    #[doc(hidden)]
    pub fn capturable_types(&self) -> Vec<RowType> {
        self.state.core.captures.known()
    }

    /// For `throng-sim`: takes what has been captured of any type. On several ranks it is collective, and the
    /// first gets the rows of all.
    #[doc(hidden)]
    pub fn take_captured_rows(&mut self) -> Result<CapturedRows> {
        let Core { captures, division, .. } = &mut self.state.core;
        match division.ranks.are_several() {
            true => captures.take_from_all(&division.ranks),
            false => captures.take(None),
        }
    }

    /// For `throng-sim`: the types of its resources.
    #[doc(hidden)]
    pub fn resource_types(&self) -> Vec<RowType> {
        let all = self.state.core.all_resources();
        all.map(|it| RowType::new(it.declaration.id, it.name.into(), (it.declaration.shape)()))
            .collect()
    }

    /// For `throng-sim`: visits each leaf of a resource, if it has that one.
    #[doc(hidden)]
    pub fn read_resource(
        &self,
        row_type: &RowType,
        visit: &mut dyn FnMut(Scalar<'_>),
    ) -> Result<()> {
        let Some(resource) =
            self.state.core.all_resources().find(|it| it.declaration.id == row_type.id)
        else {
            return Ok(());
        };
        let bytes = Encoder::run(|out| resource.value.encode(out));
        row_type.read_leaves(&bytes.map_err(|fault| row_type.error(&fault))?, visit)
    }
}
