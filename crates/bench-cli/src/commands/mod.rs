//! The commands, a file each.

#[cfg(feature = "torch")]
pub(crate) mod calibrate;
pub(crate) mod check;
pub(crate) mod compare;
pub(crate) mod completions;
pub(crate) mod deliver;
pub(crate) mod doctor;
pub(crate) mod exec;
pub(crate) mod ledger;
#[cfg(feature = "torch")]
pub(crate) mod list;
pub(crate) mod new;
pub(crate) mod power;
pub(crate) mod repeat;
pub(crate) mod report;
#[cfg(feature = "torch")]
pub(crate) mod run;
pub(crate) mod store;
#[cfg(feature = "torch")]
pub(crate) mod suite;
