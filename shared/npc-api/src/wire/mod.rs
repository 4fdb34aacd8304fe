//! Conversions between the core's types and messages. A pair of types is declared by listing its
//! fields once; each field converts by its own pair of types.

mod combat;
mod content;
mod map;
mod npc;
mod region;
mod scalar;
mod schedule;
mod view;

use npc_core::Faults;

pub use self::combat::event;
pub use self::scalar::to_json;

pub trait ToWire<W> {
    fn to_wire(&self) -> W;
}

pub trait FromWire<W>: Sized {
    /// Reports what is wrong to `faults` and returns a stand-in, so that the rest is still read.
    fn from_wire(wire: &W, faults: &mut Faults) -> Self;
}

/// Reads fields of a message into a tuple, or fails with the faults of them all.
#[macro_export]
macro_rules! read {
    ($message:expr; $($field:ident),+) => {
        npc_core::Faults::gather(|faults| ($($crate::field!(faults, $message, $field)),+))
    };
}

/// Reads one field of a message, reporting its faults under its name.
#[macro_export]
macro_rules! field {
    ($faults:ident, $message:expr, $field:ident) => {
        $faults.at(stringify!($field), |faults| $crate::FromWire::from_wire(&$message.$field, faults))
    };
}

/// Declares a conversion to a message: fields of the same name, then fields with their values. It
/// must name every field, so one that is added to the message cannot be forgotten.
macro_rules! to_wire {
    ($core:ty => $wire:ident, |$it:ident| { $($same:ident),* $(; $($field:ident: $value:expr),* $(,)?)? }) => {
        impl ToWire<v1::$wire> for $core {

            fn to_wire(&self) -> v1::$wire {
                let $it = self;
                v1::$wire { $($same: $it.$same.to_wire(),)* $($($field: $value.to_wire(),)*)? }
            }
        }

        impl ToWire<Option<v1::$wire>> for $core {
            fn to_wire(&self) -> Option<v1::$wire> {
                Some(self.to_wire())
            }
        }
    };
}

/// Declares a conversion from a message whose fields have the same names. A type that can check
/// itself does so when anything is wrong, so that one answer names every faulty field.
macro_rules! from_wire {
    ($wire:ident => $core:ident { $($field:ident),+ } $($check:ident)?) => {
        impl FromWire<v1::$wire> for $core {
            fn from_wire(wire: &v1::$wire, faults: &mut npc_core::Faults) -> Self {
                let _before = faults.count();
                let value = Self { $($field: $crate::field!(faults, wire, $field)),+ };
                $(if faults.count() > _before {
                    value.$check(faults);
                })?
                value
            }
        }
    };
}

macro_rules! both_ways {
    ($core:ident <=> $wire:ident { $($field:ident),+ }) => {
        to_wire!($core => $wire, |it| { $($field),+ });
        from_wire!($wire => $core { $($field),+ });
    };
}

/// Declares what an absent message means: a fault, or that all of its fields are unset.
macro_rules! when_absent {
    ($is_fault:literal: $($wire:ident => $core:ty),+) => {$(
        impl FromWire<Option<v1::$wire>> for $core {
            fn from_wire(wire: &Option<v1::$wire>, faults: &mut npc_core::Faults) -> Self {
                faults.require(wire.is_some() || !$is_fault, "", "is required");
                let blank = || Self::from_wire(&v1::$wire::default(), &mut npc_core::Faults::default());
                wire.as_ref().map_or_else(blank, |wire| Self::from_wire(wire, faults))
            }
        }
    )+};
}

/// Stands for a field that a conversion leaves unset.
struct Unset;

impl<W: Default> ToWire<W> for Unset {
    fn to_wire(&self) -> W {
        W::default()
    }
}

use {both_ways, from_wire, to_wire, when_absent};
