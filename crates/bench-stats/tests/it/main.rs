//! Tests through the public API.

mod arithmetic;
mod brute_force;
mod inputs;
mod invariance;
mod reference;
mod simulations;
mod support;
