//! How the core's values are stored. Each has a stored type of its own here, so that the rules can
//! change their types freely, and a stored format changes only when one of these does.
//!
//! A format grows by a field that has a default, or by a new value at the end of an enum. The
//! tests in `golden.rs` hold each to the letter.

mod content;
pub mod event;
#[cfg(test)]
mod golden;

mod npc;
pub mod plan;
mod region;
mod scalar;
mod schedule;
mod spec;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::npc::StoredCareer;

/// A value that is stored as JSON.
pub trait Stored: Sized {
    type Form: Serialize + DeserializeOwned;

    fn to_stored(&self) -> Self::Form;

    fn from_stored(form: Self::Form) -> Self;
}

/// Declares the stored type of a struct whose fields are stored one by one. A field that is added
/// to the struct fails to compile until it is listed. Old data lacks it, so it must be `optional`:
/// such a field is left out of the JSON while it has its default.
macro_rules! stored {
    ($core:ident as $form:ident { $($field:ident: $type:ty,)* } $(optional { $($extra:ident: $extra_type:ty,)+ })?) => {
        #[derive(Default, PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct $form {
            $($field: <$type as $crate::format::Stored>::Form,)*
            $($(
                #[serde(default, skip_serializing_if = "crate::format::is_default")]
                $extra: <$extra_type as $crate::format::Stored>::Form,
            )+)?
        }

        impl $crate::format::Stored for $core {
            type Form = $form;

            fn to_stored(&self) -> $form {
                $form {
                    $($field: $crate::format::Stored::to_stored(&self.$field),)*
                    $($($extra: $crate::format::Stored::to_stored(&self.$extra),)+)?
                }
            }

            fn from_stored(form: $form) -> Self {
                Self {
                    $($field: $crate::format::Stored::from_stored(form.$field),)*
                    $($($extra: $crate::format::Stored::from_stored(form.$extra),)+)?
                }
            }
        }
    };
}
use stored;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
