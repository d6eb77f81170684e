//! Small sums, and numbers and lists as people read them.

/// A number to four significant digits, with an exponent only when it is very large or small.
///
/// ```
/// use bench_core::reports::figure;
///
/// assert_eq!([figure(6.91155), figure(0.0078125), figure(4.3119e-5)], ["6.912", "0.007812", "4.312e-5"]);
/// ```
pub fn figure(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    if rounded == 0.0 {
        "0".to_owned()
    } else if (1e-4..1e7).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// A count with the words that agree with it, such as `1 pair` or `8 pairs`.
pub(crate) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// A percentage, to one decimal unless it is tiny or huge.
pub(crate) fn short(percent: f64) -> String {
    if (0.1..1e4).contains(&percent.abs()) { format!("{percent:.1}") } else { figure(percent) }
}

/// Items as in `a, b and c`.
pub(crate) fn listed(items: impl IntoIterator<Item = String>) -> String {
    let items: Vec<_> = items.into_iter().collect();
    match items.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The mean, and the standard deviation dividing by n. Neither overflows on finite values.
pub(crate) fn mean_and_std(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().map(|value| value / count).sum::<f64>();
    (mean, values.iter().fold(0.0, |norm: f64, value| norm.hypot((value - mean) / count.sqrt())))
}

/// `part` in percent of the size of `whole`, where that is defined.
pub(crate) fn percent(part: f64, whole: f64) -> Option<f64> {
    finite(100.0 * (part / whole.abs()))
}

pub(crate) fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

/// A length of time, roughly.
pub(crate) fn span(seconds: f64) -> String {
    let units = [(86_400.0, "day", "days"), (3600.0, "hour", "hours"), (60.0, "minute", "minutes")];
    let (size, one, many) =
        units.into_iter().find(|unit| seconds >= 2.0 * unit.0).unwrap_or((1.0, "second", "seconds"));
    counted((seconds / size).round().max(1.0) as usize, one, many)
}

/// The middle value, or the lower of the two.
pub(crate) fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len().checked_sub(1)? / 2).copied()
}

/// Whether scores from different seeds agree but for the rounding of 32-bit floats, so that they are really one run.
pub(crate) fn ignores_seed(scores: &[f64]) -> bool {
    scores.iter().all(|score| (score - scores[0]).abs() <= 1e-6 * scores[0].abs())
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The share of all pairs of places in which both lists move the same way, where a tie counts half. It looks at 50
/// places, evenly spread.
pub(crate) fn agreement(first: &[f64], second: &[f64]) -> f64 {
    let step = first.len().div_ceil(50).max(1);
    let pairs = (0..first.len()).step_by(step).flat_map(|later| (0..later).step_by(step).map(move |it| (it, later)));
    let way = |list: &[f64], a: usize, b: usize| f64::from(list[b].partial_cmp(&list[a]).map_or(0, |it| it as i8));
    let ways = Vec::from_iter(pairs.map(|(a, b)| way(first, a, b) * way(second, a, b)));
    0.5 + 0.5 * ways.iter().sum::<f64>() / ways.len().max(1) as f64
}
