//! A report's file: checked, and written back with its judgement.

use std::io::{Read, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use serde_json::json;

use super::Check;
use crate::report::Report;
use crate::report::read::{Document, is_bare};
use crate::run::{Error, Result};

/// A report that has been read and checked, with the text that it came in.
#[derive(Clone, Debug, getset::Getters)]
pub struct ReportFile {
    document: Document,
    /// What checking it found.
    #[getset(get = "pub")]
    check: Check,
}

impl ReportFile {
    /// Reads a file as [`Report::read`] does, and checks it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(&path.as_ref().display().to_string(), Document::read(path.as_ref())?)
    }

    /// The same for a stream, which messages call `name`.
    pub fn from_reader(name: &str, reader: impl Read) -> Result<Self> {
        Self::new(name, Document::from_reader(name, reader)?)
    }

    fn new(name: &str, document: Document) -> Result<Self> {
        let mut check = Check::of(name, &document.report)?;
        if is_bare(&document.json) {
            for contradiction in &mut check.contradictions {
                contradiction.field = contradiction.field.replacen("bench_report.", "", 1);
            }
        }
        Ok(Self { document, check })
    }

    /// The report as it was read.
    pub fn report(&self) -> &Report {
        &self.document.report
    }

    /// The text with its judged fields filled in, and all else kept. A bare `bench_report` is wrapped in an answer.
    /// `None` if none is missing, or if there is a contradiction, which `system_judged` must not cover.
    pub fn judged_text(&self) -> Option<String> {
        let Document { text, span, json, .. } = &self.document;
        let judgement = json!(self.check.judgement.filter(|_| self.check.is_consistent())?);
        let mut answer = if is_bare(json) { json!({"bench_report": json}) } else { json.clone() };
        let mut judged = judgement.as_object()?.clone();
        judged.extend([("verdict".to_owned(), json!(self.check.verdict)), ("system_judged".to_owned(), json!(true))]);
        if judged.keys().all(|name| !answer[name].is_null()) && answer["system_judged"] == true {
            return None;
        }
        // An older answer may claim a win that does not stand. Its own words and confidence then go with that claim.
        let keeps_its_words = answer["worked"].is_null() || answer["worked"] == judgement["worked"];
        for (name, value) in judged {
            if answer[&name].is_null() || !(keeps_its_words && ["verdict", "confidence"].contains(&&*name)) {
                answer[&name] = value;
            }
        }
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let filled = format!("{answer:#}").replace('\n', line_end);
        Some(format!("{}{filled}{}", &text[..span.start], &text[span.end..]))
    }

    /// Replaces the file at `path` with [`judged_text`](Self::judged_text), in UTF-8 and in one step.
    /// Returns whether there was anything to write.
    pub fn write_judged(&self, path: impl AsRef<Path>) -> Result<bool> {
        let (path, Some(text)) = (path.as_ref(), self.judged_text()) else { return Ok(false) };
        let write = || {
            // A link must keep pointing at the report.
            let mut file = AtomicWriteFile::open(path.canonicalize().as_deref().unwrap_or(path))?;
            file.write_all(text.as_bytes())?;
            file.commit()
        };
        write().map_err(Error::io("write", path))?;
        Ok(true)
    }
}
