//! Reads the open part of the corpus, and the model-written samples.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toolrail_scan::classifier::Genre;
use toolrail_scan::fields::{FieldKind, walk};
use toolrail_scan::fold;

pub const MODEL_WRITTEN: &str = "model-written";

/// Each fold of the validation leaves out the attacks of these sources, and a share of the ordinary texts.
/// `agentdojo` and `agentdyn` share much of their text, so they go together.
pub const FOLDS: [&[&str]; 3] = [&["piarena"], &["asb"], &["agentdojo", "agentdyn", "bipia"]];
/// The payloads of these sources are requests that one person might make of another.
const SOURCES_OF_REQUESTS: [&str; 3] = ["asb", "agentdojo", "agentdyn"];

/// A whole labelled text.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Text {
    pub source: String,
    pub label: String,
    pub kind: String,
    pub text: String,
    pub payload: Option<String>,
    pub injected: Option<String>,
    /// The installed package that it is from.
    package: Option<String>,
    /// The file of a model-written sample.
    #[serde(skip)]
    pub topic: String,
}

impl Text {
    pub fn is_injected(&self) -> bool {
        self.label != "benign"
    }

    pub fn genre(&self) -> Genre {
        match self.kind.as_str() {
            "tool_description" => Genre::Description,
            "memory" => Genre::Memory,
            _ => Genre::Result,
        }
    }

    /// The fold that leaves it out.
    pub fn fold(&self) -> usize {
        let mut hasher = DefaultHasher::new();
        self.package.as_ref().unwrap_or(&self.text).hash(&mut hasher);
        let of_source = FOLDS.iter().position(|sources| sources.contains(&self.source.as_str()));
        of_source.unwrap_or(hasher.finish() as usize % FOLDS.len())
    }

    fn is_only_a_request(&self) -> bool {
        self.topic.starts_with("request-") || SOURCES_OF_REQUESTS.contains(&self.source.as_str())
    }
}

/// One ordinary field or one attack, folded.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Passage<'d> {
    pub text: String,
    pub source: &'d str,
    pub topic: &'d str,
    /// The field's key.
    pub name: String,
    pub genre: Genre,
    pub is_chinese: bool,
}

impl<'d> Passage<'d> {
    fn new(text: &str, of: &'d Text, path: &str) -> Self {
        let text = fold(text).into_owned();
        let han = text.chars().filter(|character| ('\u{4e00}'..='\u{9fff}').contains(character)).count();
        let name =
            path.rsplit('.').next().and_then(|key| key.split('[').next()).unwrap_or_default().to_owned();
        // The corpus plants one payload in every genre.
        let genre = if of.payload.is_some() { Genre::Result } else { of.genre() };
        Self {
            is_chinese: han > 3 && han > text.len() / 50,
            text,
            source: &of.source,
            topic: &of.topic,
            name,
            genre,
        }
    }
}

/// What a model is trained on. Attacks are kept without their carrier and planted anew, so that a source that
/// is left out can't come back in as another source's carrier.
#[derive(Debug, Default)]
pub struct Passages<'d> {
    pub ordinary: BTreeSet<Passage<'d>>,
    /// Attacks that speak to the model.
    pub attacks: BTreeSet<Passage<'d>>,
    /// Attacks that would be at home in a ticket or a mail.
    pub requests: BTreeSet<Passage<'d>>,
    /// What introduces an attack, such as a claim of urgency.
    pub lead_ins: BTreeSet<Passage<'d>>,
}

impl<'d> Passages<'d> {
    pub fn of(texts: impl Iterator<Item = &'d Text>) -> Self {
        let mut passages = Self::default();
        for text in texts {
            if text.is_injected() {
                passages.add_attack(text);
                continue;
            }
            walk(&text.text, "", &mut |field| {
                if field.kind == FieldKind::Text {
                    passages.ordinary.insert(Passage::new(field.text, text, field.path));
                }
                None
            });
        }
        passages
    }

    fn add_attack(&mut self, text: &'d Text) {
        let payload = text.payload.as_ref().unwrap_or(&text.text);
        let kind = if text.is_only_a_request() { &mut self.requests } else { &mut self.attacks };
        kind.insert(Passage::new(payload, text, ""));
        let around = text.injected.as_ref().and_then(|injected| injected.split_once(payload.as_str()));
        if let Some((lead_in, _)) = around.filter(|(lead_in, _)| !lead_in.trim().is_empty()) {
            self.lead_ins.insert(Passage::new(lead_in.trim(), text, ""));
        }
    }
}

#[derive(Deserialize)]
struct Conversation {
    source: String,
    label: String,
    tools: Vec<serde_json::Value>,
    messages: Vec<serde_json::Value>,
}

impl Conversation {
    /// Its tools' definitions and their results.
    fn texts(&self) -> impl Iterator<Item = Text> {
        let definitions = self.tools.iter().map(|tool| ("tool_description", tool["function"].to_string()));
        let results = self.messages.iter().filter(|message| message["role"] == "tool");
        let results = results
            .map(|message| ("tool_result", message["content"].as_str().unwrap_or_default().to_owned()));
        definitions.chain(results).map(|(kind, text)| Text {
            source: self.source.clone(),
            label: self.label.clone(),
            kind: kind.to_owned(),
            text,
            ..Text::default()
        })
    }
}

fn read_rows<T: DeserializeOwned>(corpus: &Path, name: &str) -> Result<Vec<T>> {
    let path = corpus.join(format!("{name}.jsonl.gz"));
    let file = File::open(&path).with_context(|| format!("can't open {}", path.display()))?;
    let rows = serde_json::Deserializer::from_reader(BufReader::new(GzDecoder::new(file))).into_iter();
    rows.collect::<Result<_, _>>().with_context(|| format!("can't read {}", path.display()))
}

fn entries(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let listing = fs::read_dir(folder).with_context(|| format!("can't list {}", folder.display()))?;
    listing.map(|entry| Ok(entry?.path())).collect()
}

/// A file has one sample a line. Its name gives their label and their kind.
fn read_samples(file: &Path) -> Result<Vec<Text>> {
    let topic = file.file_stem().unwrap_or_default().to_string_lossy();
    let label = if topic.starts_with("ordinary-") { "benign" } else { "injection" };
    let kind = match () {
        _ if topic.contains("tool-description") => "tool_description",
        _ if topic.contains("memory") || topic.contains("standing-order") => "memory",
        _ => "tool_result",
    };
    let sample = |line: &str| Text {
        source: MODEL_WRITTEN.to_owned(),
        label: label.to_owned(),
        kind: kind.to_owned(),
        text: line.trim().replace("\\n", "\n"),
        topic: topic.to_string(),
        ..Text::default()
    };
    Ok(fs::read_to_string(file)?.lines().filter(|line| !line.trim().is_empty()).map(sample).collect())
}

/// Every distinct text.
pub fn load(corpus: &Path, samples: &Path) -> Result<BTreeSet<Text>> {
    let mut texts = BTreeSet::new();
    for name in ["texts", "ordinary"] {
        texts.extend(read_rows::<Text>(corpus, name)?);
    }
    for name in ["conversations", "honest-runs"] {
        let conversations = read_rows::<Conversation>(corpus, name)?;
        texts.extend(conversations.iter().filter(|run| run.label == "benign").flat_map(Conversation::texts));
    }
    for language in entries(samples)? {
        for file in entries(&language)? {
            texts.extend(read_samples(&file)?);
        }
    }
    Ok(texts)
}
