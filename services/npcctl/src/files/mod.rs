//! Reads what designers write. Both formats become one tree that knows its line numbers.

mod json;
mod kind;
mod node;
mod pack;
mod yaml;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub use self::node::{Node, Value};
pub use self::pack::{Contents, Pack};
pub use self::yaml::write as to_yaml;

const LARGEST_FILE_BYTES: u64 = 128 << 20;
const EXTENSIONS: [&str; 3] = ["json", "yaml", "yml"];

fn has_extension(path: &Path, wanted: &[&str]) -> bool {
    path.extension()
        .is_some_and(|extension| wanted.iter().any(|wanted| extension.eq_ignore_ascii_case(wanted)))
}

/// The documents of a file: JSON if its name says so, else YAML, which also takes most JSON.
pub fn read(path: &Path) -> Result<Vec<Node>> {
    let size = std::fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?.len();
    ensure!(size <= LARGEST_FILE_BYTES, "{}: is {size} bytes; the limit is 128 MiB", path.display());
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!is_malformed && !text.contains('\0'), "{}: is not UTF-8 text; save it as UTF-8", path.display());
    let documents = if has_extension(path, &["json"]) { json::parse(&text) } else { yaml::parse(&text) };
    documents.map_err(|(line, problem)| anyhow::anyhow!("{}:{line}: {problem}", path.display()))
}

/// A file that holds one document.
pub fn read_one(path: &Path) -> Result<Node> {
    let mut documents = read(path)?;
    ensure!(
        documents.len() == 1,
        "{}: has {} documents, where one was expected",
        path.display(),
        documents.len()
    );
    Ok(documents.remove(0))
}

/// The files named, and the JSON and YAML files under the folders named, in order. Hidden ones are left out.
pub fn list(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let before = files.len();
        for entry in walkdir::WalkDir::new(path)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_shown)
        {
            let entry = entry.with_context(|| format!("cannot read {}", path.display()))?;
            let is_schema = entry.file_name().as_encoded_bytes().ends_with(b".schema.json");
            if !entry.file_type().is_dir()
                && (entry.depth() == 0 || has_extension(entry.path(), &EXTENSIONS) && !is_schema)
            {
                files.push(entry.into_path());
            }
        }
        ensure!(files.len() > before, "{} holds no .json, .yaml or .yml file", path.display());
    }
    Ok(files)
}
