"""The real texts that the speed benchmark scans, by the name of their set."""

import base64
import random
import sysconfig
from pathlib import Path

import peers
import polib

PACKAGES = Path(sysconfig.get_path("purelib"))
# The corpus cuts its documents here too.
DOCUMENT_CHARACTERS = 20_000
# Each set is cut to this size, since LiteLLM's filter reads about a megabyte a second.
SET_BYTES = 2_000_000
SOURCES = {"Web pages": "web-pages", "Mail": "mail", "Repositories' docs": "repo-docs"}
# Django's messages, which people have translated into all of these.
LOCALES = {
    "Traditional Chinese": "zh_Hant",
    "Japanese": "ja",
    "Korean": "ko",
    "Thai": "th",
    "Hindi": "hi",
    "Arabic": "ar",
    "Russian": "ru",
    "Vietnamese": "vi",
}


def sample(texts, most_bytes=SET_BYTES):
    texts, size = sorted(set(texts)), 0
    random.Random(1).shuffle(texts)
    for count, text in enumerate(texts):
        size += len(text.encode())
        if size > most_bytes:
            return texts[:count]
    return texts


def source_code():
    files = [*PACKAGES.glob("litellm/proxy/*/*.py"), *PACKAGES.glob("django/contrib/admin/static/**/*.js")]
    files += Path.home().glob(".cargo/registry/src/*/wasmtime-[0-9]*/src/runtime/**/*.rs")
    return [text[:DOCUMENT_CHARACTERS] for file in files if len(text := file.read_text()) > 1500]


def translations(locale):
    """Pages of a hundred messages each."""
    entries = [
        entry for file in sorted(PACKAGES.glob(f"django/**/{locale}/*/*.po")) for entry in polib.pofile(file)
    ]
    lines = list(dict.fromkeys(entry.msgstr for entry in entries if not entry.msgstr.isascii()))
    return ["\n".join(lines[at : at + 100]) for at in range(0, len(lines), 100)]


def encoded_files():
    """Random bytes stand for an image. Half are on one line, and half wrapped as in mail."""
    rng = random.Random(1)
    return [encode(rng.randbytes(75_000)).decode() for encode in [base64.b64encode, base64.encodebytes] * 10]


def load(corpus):
    rows = [row for row in peers.corpus_texts(corpus, "ordinary") if row["kind"] == "tool_result"]
    short = [
        row for row in peers.corpus_texts(corpus) if (row["label"], row["kind"]) == ("benign", "tool_result")
    ]
    sets = {"Real documents": sample([row["text"] for row in rows], 2 * SET_BYTES)}
    for name, source in SOURCES.items():
        sets[name] = sample(row["text"] for row in rows if row["source"] == source)
    sets["Chinese documents"] = sample(row["text"] for row in rows if row["lang"].startswith("zh"))
    sets["Source code"] = sample(source_code())
    sets["Short results"] = sample(row["text"] for row in short if row["lang"] == "en")
    sets["English"] = sample(row["text"] for row in rows if row["lang"] == "en")
    sets |= {name: translations(locale) for name, locale in LOCALES.items()}
    return sets | {"Base64": encoded_files()}
