//! A report as one self-contained HTML page, or as a short Markdown table.

mod findings;
mod markdown;
mod plot;
mod restate;
mod study;
mod suite;
mod table;
mod words;

pub(crate) use markdown::{markdown, suite_markdown};
pub(crate) use restate::{restate, restate_suite};
pub(crate) use study::study;
pub(crate) use suite::suite;
pub(crate) use words::plain;

const STYLE: &str = include_str!("../../templates/page/style.css");
