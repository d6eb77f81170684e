//! A text file as a track of bytes.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rand::seq::SliceRandom;

use super::ngrams;
use super::track::DataTrack;
use crate::error::ensure;
use crate::table::{Table, read_file};
use crate::track::scaled_count;
use crate::{Dataset, Metric, References, Result, Split, Tokens, TrackInfo, stream};

const FEWEST_BYTES: usize = 5000;
/// A text is cut into blocks of about this many bytes, but into no fewer or more than [`BLOCKS`].
const BLOCK_BYTES: usize = 4096;
const BLOCKS: [usize; 2] = [50, 1000];
/// How much of a file's start decides whether it is a table.
const SAMPLE_BYTES: u64 = 1 << 16;
/// Change this with the way in which text is split or encoded, so that stored runs are not reused.
const FINGERPRINT_CONTEXT: &str = "ideabench text fingerprint 1";

/// Whether most of a file's first lines are rows of several columns. One that cannot be read is left to the reader of
/// text, to say why.
pub(super) fn is_table(path: &Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(SAMPLE_BYTES).read_to_end(&mut start));
    let (start, _, _) = encoding_rs::UTF_8.decode(&start);
    let whole_lines = start.rsplit_once(['\n', '\r']).map_or("", |(lines, _)| lines);
    let lines = whole_lines.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).count();
    let Ok(table) = Table::parse("", whole_lines) else { return false };
    (0..table.columns().len()).filter(|&column| 2 * table.filled_cells(column).count() > lines).count() > 1
}

/// Reads a text as UTF-8 with Unix line ends. Each byte's token is its rank among the byte values that occur.
pub(super) fn read(path: &Path, name: &str) -> Result<DataTrack> {
    let mut bytes = read_file(path)?.replace("\r\n", "\n").replace('\r', "\n").into_bytes();
    let mut occurs = [false; 256];
    bytes.iter().for_each(|&byte| occurs[usize::from(byte)] = true);
    let (length, vocabulary) = (bytes.len(), occurs.iter().filter(|&&seen| seen).count());
    ensure!(
        length >= FEWEST_BYTES && vocabulary >= 2,
        "as text, it has {length} bytes of {vocabulary} different values, and a language model needs \
         {FEWEST_BYTES} bytes of 2 values at the least; for a table, give --target"
    );
    let ranks: [u8; 256] = std::array::from_fn(|byte| occurs[..byte].iter().map(|&seen| u8::from(seen)).sum());
    bytes.iter_mut().for_each(|byte| *byte = ranks[usize::from(*byte)]);
    let fingerprint = blake3::Hasher::new_derive_key(FINGERPRINT_CONTEXT).update(&bytes).finalize().to_string();
    let tokens = Arc::new(Vec::from_iter(bytes.into_iter().map(u16::from)));

    let block = BLOCK_BYTES.clamp(length / BLOCKS[1], length / BLOCKS[0]);
    let [train, _, test] = deal(length, block, 0).map(|blocks| blocks.into_iter().map(|block| &tokens[block]));
    let split = format!("{} training, {1} validation, {1} test blocks of {block} bytes", train.len(), test.len());
    let bits = ngrams::scores(train, test, vocabulary);
    let notes = vec![
        format!("target: each next byte, of {vocabulary} different values"),
        format!("split: {split}; shuffled by each seed"),
        format!("n-gram models, n = 1 to 5: {} bits per byte", bits.map(|bits| format!("{bits:.2}")).join(", ")),
    ];
    let info = TrackInfo::new(name, Metric::BitsPerByte)
        .with_description(format!("{length} bytes of text from {name}"))
        // A bigram model is what a linear layer makes of one token.
        .with_references(References::default().with_trivial(bits[0]).with_linear(bits[1]))
        .with_finite_data()
        .with_fingerprint(fingerprint);
    let generate = Box::new(move |seed, scale| {
        let [mut train, validation, test] = deal(length, block, seed);
        train.truncate(scaled_count(train.len(), scale, train.len())?);
        let split = |blocks| Tokens::within(Arc::clone(&tokens), blocks, vocabulary).map(Split::of_tokens);
        let starts: Vec<usize> = test.iter().map(|block| block.start).collect();
        Dataset::new(split(train)?, split(validation)?, split(test)?.with_ids(starts)?)
    });
    Ok(DataTrack { info, notes, warnings: Vec::new(), identity: None, generate })
}

/// The blocks of the training, validation and test splits: 80, 10 and 10 in a hundred.
fn deal(length: usize, block: usize, seed: u64) -> [Vec<Range<usize>>; 3] {
    let mut train: Vec<_> = (0..length / block).map(|index| index * block..(index + 1) * block).collect();
    train.shuffle(&mut stream(seed, "split", "text"));
    let held_out = train.len() / 10;
    let [test, validation] = [(); 2].map(|()| train.split_off(train.len() - held_out));
    [train, validation, test]
}
