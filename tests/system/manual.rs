//! Runs the `sh` blocks of the manual against the demo galaxy. A `#=>` line is text that the
//! output must hold next.

use std::process::Command;

use npc_launcher::Service;

use crate::cli::dev;
use crate::prelude::*;

fn blocks(text: &str) -> String {
    text.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect()
}

pub fn page(name: &str) -> String {
    std::fs::read_to_string(in_repo(name)).unwrap()
}

/// Returns all that the commands printed.
pub fn run(text: &str, address: &str) -> String {
    let scratch = tempfile::tempdir().unwrap();
    let script = blocks(text)
        .replace("127.0.0.1:50051", address)
        .replace("/tmp/", &format!("{}/", scratch.path().display()));
    let binaries = Service::binary("npcctl").unwrap().with_file_name("");
    let script = script.replace("$PWD/target/debug", &binaries.display().to_string());
    let mut bash = Command::new("bash");
    bash.args(["-euo", "pipefail", "-c", &script]).current_dir(in_repo("")).env("NPC_ADDR", address);
    let output =
        Output::of(bash.env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap())))
            .ok();
    let expected: Vec<_> = script.lines().filter_map(|line| line.strip_prefix("#=> ")).collect();
    assert!(!expected.is_empty());
    expected.into_iter().fold(&*output, |rest, text| {
        rest.split_once(text).unwrap_or_else(|| panic!("{text:?} does not come next in:\n{output}")).1
    });
    output
}

fn run_on_the_demo(name: &str, args: &[&str]) -> String {
    // Where PostgreSQL's own user can reach it, when the tests run as root.
    let dir = tempfile::Builder::new()
        .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .tempdir()
        .unwrap();
    let (_dev, address) = dev(dir.path(), args);
    run(&page(name), &address)
}

#[test]
#[ignore = "needs grpcurl and jq, which `make test` installs"]
fn the_readmes_session_runs() {
    let output = run_on_the_demo("README.md", &[]);
    assert!(output.lines().count() < 80, "a newcomer's first answers are short:\n{output}");
}

#[test]
#[ignore = "needs grpcurl and jq, which `make test` installs"]
fn the_cookbook_runs() {
    run_on_the_demo("docs/cookbook.md", &[]);
}

#[test]
#[ignore = "needs grpcurl and jq, which `make test` installs"]
fn the_players_afternoon_runs() {
    let text = page("docs/playing.md");
    let options = text.lines().find_map(|line| line.strip_prefix("npcctl dev --data-dir /tmp/afternoon "));
    run_on_the_demo("docs/playing.md", &Vec::from_iter(options.unwrap().split(' ')));
}

#[test]
fn the_authoring_example_runs() {
    run_on_the_demo("docs/authoring.md", &["--empty"]);
}

#[test]
fn the_tutorial_runs() {
    run_on_the_demo("docs/tutorial.md", &["--empty", "--clock", "manual", "--start", "2030-01-07"]);
}

#[test]
fn the_history_example_runs() {
    run_on_the_demo("docs/history.md", &[]);
}

#[test]
fn every_link_of_the_manual_leads_somewhere() {
    let docs = std::fs::read_dir(in_repo("docs"))
        .unwrap()
        .map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    for name in docs.filter(|name| name.ends_with(".md")).chain(["README.md".to_owned()]) {
        let text = page(&name);
        for link in text
            .split("](")
            .skip(1)
            .map(|rest| rest.split_once(')').unwrap().0)
            .filter(|link| !link.starts_with("http"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                in_repo(&name).into()
            } else {
                std::path::Path::new(&in_repo(&name)).with_file_name(file)
            };
            let slug = |heading: &str| {
                heading
                    .trim_start_matches('#')
                    .trim()
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
            };
            let has_anchor = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(target.exists() && (anchor.is_empty() || has_anchor()), "{name} links to {link}");
        }
    }
}
