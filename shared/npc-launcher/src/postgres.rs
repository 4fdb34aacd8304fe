//! A real PostgreSQL on a private Unix socket.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::Signal;
use nix::unistd::{Uid, User};
use tempfile::TempDir;

use crate::{Process, wait_until};

const OLDEST_VERSION: u32 = 15;
const LONGEST_START: Duration = Duration::from_secs(120);
/// Where root's data goes when the database's user cannot enter the folder that was asked for.
const SHARED_DATA: &str = "/var/lib/npcctl";

pub struct Postgres {
    process: Option<Process>,
    data: PathBuf,
    log: PathBuf,
    settings: Vec<String>,
    port: u16,
    /// Holds the socket. Only the database's user and root can enter it, which is the access control.
    private: TempDir,
}

/// PostgreSQL refuses to run as root.
fn database_user() -> Result<Option<User>> {
    if !Uid::effective().is_root() {
        return Ok(None);
    }
    Ok(Some(
        User::from_name("postgres")?
            .or(User::from_name("nobody")?)
            .context("there is no postgres or nobody user to run PostgreSQL as")?,
    ))
}

/// A command that runs as the database does.
pub fn as_database_user(program: impl AsRef<std::ffi::OsStr>) -> Result<Command> {
    let mut command = Command::new(program);
    if let Some(user) = database_user()? {
        command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
    }
    command.current_dir("/");
    Ok(command)
}

fn hand_over(folder: &Path) -> Result<()> {
    fs::set_permissions(folder, Permissions::from_mode(0o700))?;
    Ok(database_user()?
        .map_or(Ok(()), |user| chown(folder, Some(user.uid.as_raw()), Some(user.gid.as_raw())))?)
}

fn version_of(folder: &Path) -> Option<u32> {
    let output = Command::new(folder.join("postgres")).arg("--version").output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    text.split_whitespace().nth(2)?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The folder of a usable server: of `version` if one is needed, else the first found.
fn binaries(version: Option<u32>) -> Result<PathBuf> {
    let mut folders = Vec::from_iter(std::env::var_os("NPC_PG_BIN").map(PathBuf::from));
    if folders.is_empty() {
        folders.extend(
            which::which("postgres")
                .ok()
                .and_then(|path| Some(path.canonicalize().ok()?.parent()?.to_owned())),
        );
        let configured = Command::new("pg_config").arg("--bindir").output().ok();
        folders
            .extend(configured.map(|output| PathBuf::from(String::from_utf8_lossy(&output.stdout).trim())));
        for version in (OLDEST_VERSION..30).rev() {
            let usual = [
                "/usr/lib/postgresql/#/bin",
                "/usr/pgsql-#/bin",
                "/opt/homebrew/opt/postgresql@#/bin",
                "/usr/local/opt/postgresql@#/bin",
            ];
            folders.extend(usual.map(|pattern| pattern.replace('#', &version.to_string()).into()));
        }
    }
    let fits = |found: u32| version.map_or(found >= OLDEST_VERSION, |needed| found == needed);
    folders.into_iter().find(|folder| folder.join("initdb").is_file() && version_of(folder).is_some_and(fits)).with_context(|| {
        let wanted = version.map_or(format!("{OLDEST_VERSION} or later"), |version| format!("{version}, which wrote this data,"));
        format!("PostgreSQL {wanted} was not found. Install it, or set NPC_PG_BIN to its bin folder, or set DATABASE_URL")
    })
}

/// A program that comes with the server, such as `pg_dump`.
pub fn postgres_tool(name: &str) -> Result<PathBuf> {
    Ok(binaries(None)?.join(name))
}

impl Postgres {
    /// Keeps its data in `folder`, which is made on first use.
    pub fn start(folder: &Path, settings: &[&str]) -> Result<Self> {
        let mut server = Self::stopped(settings)?;
        (server.data, server.log) =
            (std::path::absolute(folder.join("postgres"))?, folder.join("postgres.log"));
        if !server.data.exists() {
            fs::create_dir(&server.data)
                .with_context(|| format!("cannot create {}", server.data.display()))?;
            hand_over(&server.data)?;
            if !as_database_user("test")?.arg("-w").arg(&server.data).status()?.success() {
                fs::create_dir_all(SHARED_DATA)?;
                let elsewhere = TempDir::with_prefix_in("postgres-", SHARED_DATA)?.keep();
                hand_over(&elsewhere)?;
                fs::remove_dir(&server.data)?;
                symlink(&elsewhere, &server.data)?;
                eprintln!(
                    "PostgreSQL's user cannot enter {}, so its data is kept in {}",
                    folder.display(),
                    elsewhere.display()
                );
            }
        }
        server.data = server.data.canonicalize()?;
        server.resume()?;
        Ok(server)
    }

    /// Its data goes when it does.
    pub fn temporary(settings: &[&str]) -> Result<Self> {
        let mut server = Self::stopped(settings)?;
        server.resume()?;
        Ok(server)
    }

    /// A temporary server that has not been started, so that its data folder can be filled first.
    pub fn stopped(settings: &[&str]) -> Result<Self> {
        // Under /tmp whatever TMPDIR says, since a socket's path is limited to about 100 bytes.
        let private = TempDir::with_prefix_in("npc-pg-", "/tmp")?;
        hand_over(private.path())?;
        let port =
            settings.iter().find_map(|setting| setting.strip_prefix("port=")?.parse().ok()).unwrap_or(5432);
        let (data, log) = (private.path().join("data"), private.path().join("postgres.log"));
        Ok(Self {
            process: None,
            data,
            log,
            settings: settings.iter().map(|&setting| setting.to_owned()).collect(),
            port,
            private,
        })
    }

    pub fn url(&self, database: &str) -> String {
        format!(
            "postgres:///{database}?host={}&port={}&user=postgres",
            self.private.path().display(),
            self.port
        )
    }

    pub fn data(&self) -> &Path {
        &self.data
    }

    /// Starts it on the data that it has, or on new data, and waits until it takes connections.
    pub fn resume(&mut self) -> Result<()> {
        let version =
            fs::read_to_string(self.data.join("PG_VERSION")).ok().and_then(|text| text.trim().parse().ok());
        let binaries = binaries(version)?;
        if version.is_none() {
            let mut initdb = as_database_user(binaries.join("initdb"))?;
            initdb
                .args(["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--pgdata"])
                .arg(&self.data);
            initdb.args(self.data.starts_with(self.private.path()).then_some("--no-sync"));
            let output = initdb.output().with_context(|| {
                format!("PostgreSQL's user cannot run {}", binaries.join("initdb").display())
            })?;
            ensure!(
                output.status.success(),
                "initdb failed: {}",
                String::from_utf8_lossy(&output.stderr).trim()
            );
        }
        let mut command = as_database_user(binaries.join("postgres"))?;
        command
            .arg("-D")
            .arg(&self.data)
            .arg("-k")
            .arg(self.private.path())
            .args(["-c", "listen_addresses="]);
        command
            .arg("-p")
            .arg(self.port.to_string())
            .args(self.settings.iter().flat_map(|setting| ["-c", setting]));
        let process =
            self.process.insert(Process::start(&mut command, &self.log, Some(self.private.path()))?);
        wait_until("PostgreSQL to start", LONGEST_START, || {
            process.check_running().context("PostgreSQL did not start")?;
            // The first line of this file is the server's process id, and the eighth its state.
            let status = fs::read_to_string(self.data.join("postmaster.pid")).unwrap_or_default();
            let lines: Vec<_> = status.lines().map(str::trim).collect();
            Ok((lines.first() == Some(&&*process.id().to_string())
                && matches!(lines.get(7), Some(&("ready" | "standby"))))
            .then_some(()))
        })
    }

    /// Stops it with no checkpoint, so that the next start must recover.
    pub fn crash(&mut self) -> Result<()> {
        self.process.take().map_or(Ok(()), |mut process| process.stop(Signal::SIGQUIT).map(drop))
    }

    /// Stops it in good order, after it has sent all that it has to its standbys.
    pub fn stop(&mut self) -> Result<()> {
        self.process.take().map_or(Ok(()), |mut process| process.stop(Signal::SIGINT).map(drop))
    }

    pub fn check_running(&mut self) -> Result<()> {
        let Some(process) = &mut self.process else { bail!("it is stopped") };
        process.check_running()
    }
}
