//! The progress bar, which is drawn only on a terminal.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bench_core::{Progress, Stand};
use indicatif::{ProgressBar, ProgressStyle};

const TEMPLATE: &str = "{msg:9} [{bar:24}] {pos}/{len} runs, about {eta} left";

/// Calls `work` with a stand that shows its progress, and also returns how far that came.
pub(crate) fn watch<T>(stand: Stand, work: impl FnOnce(&Stand) -> T) -> (T, Progress) {
    let bar = ProgressBar::new(0).with_message("starting");
    if let Ok(style) = ProgressStyle::with_template(TEMPLATE) {
        bar.set_style(style.progress_chars("=> "));
    }
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(250));
    }
    let latest = Arc::new(Mutex::new(Progress::default()));
    let (shown, kept) = (bar.clone(), Arc::clone(&latest));
    let result = work(&stand.with_observer(move |progress| {
        // Reused runs take no time, so they stay out of the estimate.
        shown.set_length((progress.expected - progress.reused) as u64);
        shown.set_position(progress.trained as u64);
        shown.set_message(progress.stage);
        if let Ok(mut kept) = kept.lock() {
            kept.clone_from(progress);
        }
    }));
    bar.finish_and_clear();
    (result, latest.lock().map(|progress| progress.clone()).unwrap_or_default())
}
