//! A running `npcctl console`, and plain HTTP to it.

use std::net::SocketAddr;
use std::path::Path;

use npc_launcher::{Process, Service, wait_until};
use ureq::Agent;

use crate::{PATIENCE, System};

pub struct Console {
    /// With its key, and a slash at the end.
    pub link: String,
    pub process: Process,
    agent: Agent,
}

/// An HTTP client that takes every answer as it comes.
pub(crate) fn agent() -> Agent {
    let config = Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
    config.timeout_global(Some(PATIENCE)).build().into()
}

/// The link in what `npcctl console` or `npcctl dev` prints.
pub fn console_link(process: &mut Process) -> String {
    let link = wait_until("the console's link", PATIENCE, || {
        process.check_running()?;
        let log = process.log();
        Ok(log
            .split_once("The console is at ")
            .and_then(|(_, rest)| Some(rest.split_once('\n')?.0.to_owned())))
    });
    link.unwrap()
}

impl Console {
    pub fn of(system: &System) -> Self {
        Self::start(system.registry.grpc.unwrap(), system.dir.path(), &[])
    }

    pub fn start(registry: SocketAddr, dir: &Path, args: &[&str]) -> Self {
        let mut command = Service::command("npcctl", "").unwrap();
        command.args(["console", "--addr", &registry.to_string()]).args(args);
        let log = dir.join(format!("console-{}.out", uuid::Uuid::new_v4()));
        let mut process = Process::start(&mut command, &log, None).unwrap();
        Self { link: console_link(&mut process), process, agent: agent() }
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.link)
    }

    pub fn get(&self, url: &str, headers: &[(&str, &str)]) -> Answer {
        let request =
            headers.iter().fold(self.agent.get(url), |request, (name, value)| request.header(*name, *value));
        Answer::of(request.call().unwrap())
    }

    /// The text of a page that must be there.
    #[track_caller]
    pub fn page(&self, path: &str) -> String {
        let answer = self.get(&self.url(path), &[]);
        assert_eq!(answer.status, 200, "{path}: {}", answer.body);
        answer.body
    }

    /// Sends a form, as a page of `origin` would.
    pub fn post_from(&self, origin: &str, path: &str, fields: &[(&str, &str)]) -> Answer {
        Answer::of(
            self.agent.post(self.url(path)).header("origin", origin).send_form(fields.to_vec()).unwrap(),
        )
    }

    pub fn post(&self, path: &str, fields: &[(&str, &str)]) -> Answer {
        self.post_from(self.origin(), path, fields)
    }

    /// The link, up to its path.
    pub fn origin(&self) -> &str {
        self.link.trim_end_matches('/').rsplit_once('/').unwrap().0
    }
}

pub struct Answer {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub body: String,
}

impl Answer {
    pub(crate) fn of(response: ureq::http::Response<ureq::Body>) -> Self {
        let (head, mut body) = response.into_parts();
        Self { status: head.status.as_u16(), headers: head.headers, body: body.read_to_string().unwrap() }
    }
}
