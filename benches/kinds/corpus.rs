//! Loads the inputs of each kind from a corpus directory.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use clearwell::{Item, Kind};
use serde_json::Value;
use walkdir::WalkDir;

pub struct Corpus(pub PathBuf);

impl Corpus {
    /// Loads one item per file under `directory` that has one of `extensions`.
    pub fn load_files(&self, directory: &str, extensions: &[&str], kind: Kind) -> anyhow::Result<Vec<Item>> {
        let mut items = Vec::new();
        for entry in WalkDir::new(self.0.join(directory)).sort_by_file_name() {
            let path = entry?.into_path();
            let has_matching_extension =
                path.extension().is_some_and(|actual| extensions.iter().any(|expected| actual == *expected));
            if has_matching_extension && !path.ends_with("truth.json") {
                items.push(Item::new(kind, fs::read(path)?));
            }
        }
        ensure!(!items.is_empty(), "{directory} contains no {extensions:?} files");
        Ok(items)
    }

    /// Reads `member` from each line of the JSON Lines file `file`.
    pub fn load_column(&self, file: &str, member: &str) -> anyhow::Result<Vec<String>> {
        let lines = fs::read_to_string(self.0.join(file)).with_context(|| format!("cannot read {file}"))?;
        let parse_member =
            |line| Ok(serde_json::from_str::<Value>(line)?[member].as_str().unwrap_or_default().to_owned());
        lines.lines().map(parse_member).collect()
    }

    pub fn load_pages(&self) -> anyhow::Result<Vec<Item>> {
        let page_sets =
            ["pages-articles", "pages-mixed"].map(|directory| self.load_files(directory, &["html"], Kind::Html));
        Ok(page_sets.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
    }

    pub fn load_markdown(&self) -> anyhow::Result<Vec<Item>> {
        Ok(self
            .load_column("issues/bodies.jsonl", "body")?
            .into_iter()
            .map(|body| Item::new(Kind::Markdown, body))
            .collect())
    }

    pub fn load_feeds(&self) -> anyhow::Result<Vec<Item>> {
        self.load_files("feeds", &["xml", "rss", "atom", "rdf", "json"], Kind::Feed)
    }

    /// Loads the `.eml` messages, plus one message per HTML template with that template as its body.
    pub fn load_mail(&self) -> anyhow::Result<Vec<Item>> {
        const HEADERS: &[u8] =
            b"From: a@sender.example\r\nSubject: News\r\nContent-Type: text/html; charset=utf-8\r\n\r\n";
        let templates = self.load_files("mail/templates", &["html"], Kind::Html)?.into_iter();
        let messages = templates.map(|template| Item::new(Kind::Mail, [HEADERS, template.content.as_bytes()].concat()));
        Ok(self.load_files("mail", &["eml"], Kind::Mail)?.into_iter().chain(messages).collect())
    }
}
