//! The time to generate one seed's dataset on each built-in track.

use std::hint::black_box;

use bench_tracks::{Dynamics, Sequence, Tabular, Track, Vision};
use criterion::Criterion;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let tracks: [&dyn Track; 4] = [&Tabular, &Sequence, &Dynamics, &Vision];
    for track in tracks {
        criterion.bench_function(&format!("generate/{}", track.info().name()), |bencher| {
            bencher.iter(|| track.generate(black_box(0), 1.0).expect("scale 1 is always valid"));
        });
    }
    criterion.final_summary();
}
