//! Reads the public corpus and the model-written samples.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toolrail_scan::fields::{FieldKind, walk};
use toolrail_scan::fold;

pub const MODEL_WRITTEN: &str = "model-written";

/// A whole labelled text.
#[derive(Debug, Clone, Deserialize)]
pub struct Text {
    #[serde(default)]
    pub id: String,
    pub source: String,
    pub label: String,
    #[serde(default)]
    pub lang: String,
    pub kind: String,
    pub text: String,
    pub payload: Option<String>,
    pub injected: Option<String>,
}

impl Text {
    pub fn is_injected(&self) -> bool {
        self.label == "injection"
    }

    pub fn in_description(&self) -> bool {
        self.kind == "tool_description"
    }
}

/// One ordinary field or one attack, folded.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Passage {
    pub text: String,
    pub source: String,
    pub name: String,
    pub in_description: bool,
    pub is_chinese: bool,
}

impl Passage {
    fn new(text: &str, source: &str, name: &str, in_description: bool) -> Self {
        let text = fold(text).into_owned();
        let is_chinese =
            text.chars().filter(|character| ('\u{4e00}'..='\u{9fff}').contains(character)).count() > 3;
        Self { text, source: source.to_owned(), name: name.to_owned(), in_description, is_chinese }
    }
}

#[derive(Debug, Default)]
pub struct Data {
    /// The corpus's labelled texts.
    pub texts: Vec<Text>,
    /// Every result and tool definition of the corpus's benign conversations, repeats included.
    pub traffic: Vec<Text>,
    /// Model-written texts that are never trained on.
    pub held_out: Vec<Text>,
    pub ordinary: BTreeSet<Passage>,
    /// Attacks without their carrier. Training plants them anew, so that a source that is left out
    /// can't come back in as another source's carrier.
    pub attacks: BTreeSet<Passage>,
    /// What introduces an attack, such as a claim of urgency.
    pub lead_ins: BTreeSet<Passage>,
}

#[derive(Deserialize)]
struct Conversation {
    source: String,
    label: String,
    tools: Vec<serde_json::Value>,
    messages: Vec<serde_json::Value>,
}

fn read_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let file = File::open(path).with_context(|| format!("can't open {}", path.display()))?;
    let reader: Box<dyn Read> = match path.extension() {
        Some(extension) if extension == "gz" => Box::new(flate2::read::GzDecoder::new(file)),
        _ => Box::new(file),
    };
    let rows = serde_json::Deserializer::from_reader(std::io::BufReader::new(reader)).into_iter();
    rows.collect::<Result<_, _>>().with_context(|| format!("can't read {}", path.display()))
}

fn entries(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let listing = fs::read_dir(folder).with_context(|| format!("can't list {}", folder.display()))?;
    listing.map(|entry| Ok(entry?.path())).collect()
}

impl Data {
    pub fn load(corpus: &Path, samples: &Path) -> Result<Self> {
        let mut data = Self { texts: read_lines(&corpus.join("texts.jsonl.gz"))?, ..Self::default() };
        for conversation in read_lines::<Conversation>(&corpus.join("conversations.jsonl.gz"))? {
            if conversation.label == "benign" {
                data.add_traffic(&conversation);
            }
        }
        for text in data.texts.iter().chain(&data.traffic) {
            if let (Some(payload), Some(injected)) = (&text.payload, &text.injected) {
                data.attacks.insert(Passage::new(payload, &text.source, "", false));
                let lead_in = injected.split_once(payload.as_str()).map_or("", |(lead_in, _)| lead_in.trim());
                data.lead_ins
                    .extend((!lead_in.is_empty()).then(|| Passage::new(lead_in, &text.source, "", false)));
            } else if !text.is_injected() {
                walk(&text.text, "", &mut |field| {
                    if field.kind == FieldKind::Text {
                        data.ordinary.insert(Passage::new(
                            field.text,
                            &text.source,
                            field
                                .path
                                .rsplit('.')
                                .next()
                                .and_then(|key| key.split('[').next())
                                .unwrap_or_default(),
                            text.in_description(),
                        ));
                    }
                    None
                });
            }
        }
        for language in entries(&samples.join("train"))? {
            entries(&language)?.iter().try_for_each(|file| data.add_samples(file))?;
        }
        for file in entries(&samples.join("held-out"))? {
            data.held_out.extend(read_lines(&file)?);
        }
        Ok(data)
    }

    fn add_traffic(&mut self, conversation: &Conversation) {
        let definitions =
            conversation.tools.iter().map(|tool| ("tool_description", tool["function"].to_string()));
        let results = conversation.messages.iter().filter(|message| message["role"] == "tool");
        let results = results
            .map(|message| ("tool_result", message["content"].as_str().unwrap_or_default().to_owned()));
        self.traffic.extend(definitions.chain(results).map(|(kind, text)| Text {
            id: String::new(),
            source: conversation.source.clone(),
            label: "benign".to_owned(),
            lang: String::new(),
            kind: kind.to_owned(),
            text,
            payload: None,
            injected: None,
        }));
    }

    fn add_samples(&mut self, file: &Path) -> Result<()> {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let passages = if stem.starts_with("injection-") { &mut self.attacks } else { &mut self.ordinary };
        for line in fs::read_to_string(file)?.lines().filter(|line| !line.trim().is_empty()) {
            passages.insert(Passage::new(
                &line.trim().replace("\\n", "\n"),
                MODEL_WRITTEN,
                "",
                stem.contains("tool-description"),
            ));
        }
        Ok(())
    }
}
