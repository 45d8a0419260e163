//! The services of a replay: called for real and perhaps recorded, or read back from a file.
//! The store is not among them: each [`crate::run::Runner`] has its own.

use std::collections::{BTreeMap, VecDeque};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use toolrail::{Answer, Guard, Need, Services};

use crate::run::{Answers, STORE};
use crate::terminal::count;

#[derive(Clone, Serialize, Deserialize)]
struct Line {
    digest: String,
    status: Option<u16>,
    body: String,
    elapsed_ms: u32,
}

const JUDGE: &str = "judge";
const MODEL_ARMOR: &str = "model_armor";
/// How every request to Model Armor ends. It tells no two apart, so the key leaves it out.
const LANGUAGE_SETTING: &str = r#","multiLanguageDetectionMetadata":{"enableMultiLanguageDetection":true}}"#;

/// The key of a request's answers. Users keep these files, so a request's key must never change.
fn digest(need: &Need) -> String {
    let body = match (need.service.as_str(), need.body.strip_suffix(LANGUAGE_SETTING)) {
        (MODEL_ARMOR, Some(start)) => format!("{start}}}"),
        // A retry must not take the answer that a later, equal call got.
        (JUDGE, _) if need.delay_ms > 0 => format!("{}\nretry", need.body),
        _ => need.body.clone(),
    };
    format!("{:x}", Sha256::digest([&need.service, &need.path, &body].map(String::as_str).join("\n")))
}

/// Whether the judge is asked about a call again: after a pause, or without the schema.
fn is_further_attempt(need: &Need) -> bool {
    let has_no_schema = |body: serde_json::Value| body.get("response_format").is_none();
    need.service == JUDGE && (need.delay_ms > 0 || serde_json::from_str(&need.body).is_ok_and(has_no_schema))
}

fn configured(guard: &Guard) -> Vec<String> {
    let services = guard.description()["services"].as_object().into_iter().flatten();
    services.map(|(name, _)| name.clone()).filter(|name| name != STORE).collect()
}

pub(super) struct Live {
    names: Vec<String>,
    /// `None` for a policy with no services, which then costs no threads.
    calls: Option<(Services, tokio::runtime::Runtime)>,
    recording: Option<File>,
    failure: OnceLock<String>,
}

impl Live {
    pub fn new(guard: &Guard, record_to: Option<&PathBuf>) -> Result<Self> {
        let create =
            |path: &PathBuf| File::create(path).with_context(|| format!("can't write {}", path.display()));
        let names = configured(guard);
        let calls = if names.is_empty() {
            None
        } else {
            Some((Services::for_replay(guard)?, tokio::runtime::Runtime::new()?))
        };
        Ok(Self { names, calls, recording: record_to.map(create).transpose()?, failure: OnceLock::new() })
    }
}

impl Answers for Live {
    fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn answer(&self, needs: &[Need]) -> Vec<Answer> {
        let answers = self
            .calls
            .as_ref()
            .map(|(services, runtime)| runtime.block_on(services.answer(needs)))
            .unwrap_or_default();
        for (need, Answer { status, body, elapsed_ms, .. }) in needs.iter().zip(answers.clone()) {
            let line = serde_json::json!(Line { digest: digest(need), status, body, elapsed_ms });
            if let Some(Err(error)) =
                self.recording.as_ref().map(|mut file| file.write_all(format!("{line}\n").as_bytes()))
            {
                self.failure.get_or_init(|| error.to_string());
            }
        }
        answers
    }

    fn finish(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |cause| Err(anyhow!("can't save the answers: {cause}")))
    }
}

pub(super) struct Recorded {
    names: Vec<String>,
    /// A request that was made several times gets its answers in order, and then the last again.
    lines: Mutex<BTreeMap<String, VecDeque<Line>>>,
    /// The judge's last answer under each need's id. It stands for a further attempt that the recorded run
    /// didn't make, so the call fails as it did then.
    last_of_judge: Mutex<BTreeMap<u32, Line>>,
    missing: AtomicUsize,
}

impl Recorded {
    pub fn read(guard: &Guard, path: &Path) -> Result<Self> {
        let context = || format!("can't read the answers in {}", path.display());
        let (text, mut lines) =
            (fs::read_to_string(path).with_context(context)?, BTreeMap::<_, VecDeque<_>>::new());
        for line in
            serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter::<Line>()
        {
            let line = line.with_context(context)?;
            lines.entry(line.digest.clone()).or_default().push_back(line);
        }
        Ok(Self {
            names: configured(guard),
            lines: Mutex::new(lines),
            last_of_judge: Mutex::default(),
            missing: AtomicUsize::new(0),
        })
    }
}

impl Answers for Recorded {
    fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn answer(&self, needs: &[Need]) -> Vec<Answer> {
        let mut lines = self.lines.lock().unwrap_or_else(PoisonError::into_inner);
        let mut last_of_judge = self.last_of_judge.lock().unwrap_or_else(PoisonError::into_inner);
        let find = |need: &Need| {
            let line = match lines.get_mut(&digest(need)) {
                Some(queue) if queue.len() > 1 => queue.pop_front()?,
                Some(queue) => queue.front()?.clone(),
                None if is_further_attempt(need) => last_of_judge.get(&need.id)?.clone(),
                None => return None,
            };
            if need.service == JUDGE {
                last_of_judge.insert(need.id, line.clone());
            }
            let Line { status, body, elapsed_ms, .. } = line;
            Some(Answer { id: need.id, status, body, elapsed_ms })
        };
        let answers: Vec<_> = needs.iter().filter_map(find).collect();
        self.missing.fetch_add(needs.len() - answers.len(), Ordering::Relaxed);
        answers
    }

    fn finish(&self) -> Result<()> {
        let missing = self.missing.load(Ordering::Relaxed);
        ensure!(
            missing == 0,
            "{} had no recorded answer, and counted as failed; record again",
            count(missing, "service request")
        );
        Ok(())
    }
}
