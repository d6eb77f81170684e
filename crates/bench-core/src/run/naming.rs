//! How messages name an option. The libraries know an option only as a field of the spec.

use std::sync::OnceLock;

static SPELLING: OnceLock<fn(&str) -> String> = OnceLock::new();

/// Says how this program's users write a field of the spec, such as `--max-seeds` for `max_seeds`.
/// Only the first call counts.
pub fn spell_options_as(spelling: fn(&str) -> String) {
    SPELLING.get_or_init(|| spelling);
}

/// A field of the spec as the user writes it.
pub(crate) fn named(field: &str) -> String {
    SPELLING.get().map_or_else(|| format!("`{field}`"), |spelling| spelling(field))
}

/// A field of the spec as a flag, which is how a report's command has it, whoever wrote the spec.
pub fn as_flag(field: &str) -> String {
    format!("--{}", field.replace('_', "-"))
}
