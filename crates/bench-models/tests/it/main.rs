//! Tests of bench-models through its public API.

mod hooks;
mod invariants;
mod pytorch;
mod support;
