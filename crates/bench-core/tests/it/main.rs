//! Tests of bench-core through its public API.

mod check;
mod score_files;
mod stand;
