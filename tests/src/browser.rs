//! A real Chromium, driven through the few WebDriver commands that the tests need.

use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use npc_launcher::{Process, wait_until};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::PATIENCE;
use crate::console::{Answer, agent};

/// WebDriver's code for a key.
pub const ENTER: &str = "\u{e007}";
pub const TAB: &str = "\u{e004}";
pub const ARROW_RIGHT: &str = "\u{e014}";

/// One browser at a time, since several would starve each other on a small machine.
static TURN: Mutex<()> = Mutex::new(());

pub struct Browser {
    session: String,
    _driver: Process,
    _dir: TempDir,
    _turn: MutexGuard<'static, ()>,
}

fn post(url: &str, body: &Value) -> Result<Value, String> {
    let answer = Answer::of(agent().post(url).send(body.to_string()).map_err(|error| error.to_string())?);
    let value = serde_json::from_str::<Value>(&answer.body).unwrap()["value"].take();
    if answer.status == 200 { Ok(value) } else { Err(value["message"].to_string()) }
}

impl Browser {
    pub fn start() -> Self {
        let (turn, dir) = (TURN.lock().unwrap_or_else(PoisonError::into_inner), TempDir::new().unwrap());
        let mut driver =
            Process::start(Command::new("chromedriver").arg("--port=0"), &dir.path().join("log"), None)
                .expect("`scripts/need chromedriver` installs it");
        let port = wait_until("chromedriver", PATIENCE, || {
            driver.check_running()?;
            let log = driver.log();
            Ok(log
                .split_once("successfully on port ")
                .and_then(|(_, rest)| Some(rest.split_once('.')?.0.to_owned())))
        });
        // Through a pipe, the browser ends with its driver, however that ends.
        let flags = "--headless --remote-debugging-pipe --disable-gpu --disable-dev-shm-usage --no-first-run \
                     --disable-quic --disable-background-networking --disable-component-update --disable-sync";
        let mut args: Vec<_> = flags.split_whitespace().map(str::to_owned).collect();
        args.push(format!("--user-data-dir={}", dir.path().join("profile").display()));
        args.extend(nix::unistd::geteuid().is_root().then(|| "--no-sandbox".to_owned()));
        let wanted =
            json!({"goog:chromeOptions": {"args": args}, "goog:loggingPrefs": {"browser": "SEVERE"}});
        let sessions = format!("http://127.0.0.1:{}/session", port.unwrap());
        let session = post(&sessions, &json!({"capabilities": {"alwaysMatch": wanted}})).unwrap();
        let session = format!("{sessions}/{}", session["sessionId"].as_str().unwrap());
        let browser = Self { session, _driver: driver, _dir: dir, _turn: turn };
        browser.resize(1280, 800);
        browser
    }

    fn try_send(&self, command: &str, body: Value) -> Result<Value, String> {
        post(&format!("{}/{command}", self.session), &body)
    }

    #[track_caller]
    fn send(&self, command: &str, body: Value) -> Value {
        self.try_send(command, body).unwrap()
    }

    /// A command of the DevTools protocol.
    pub fn devtools(&self, command: &str, params: Value) -> Value {
        self.send("goog/cdp/execute", json!({"cmd": command, "params": params}))
    }

    pub fn resize(&self, width: u32, height: u32) {
        let metrics = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", metrics);
    }

    /// `light` or `dark`.
    pub fn prefer(&self, scheme: &str) {
        self.devtools(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
    }

    pub fn open(&self, url: &str) {
        self.send("url", json!({"url": url}));
    }

    fn try_eval(&self, expression: &str) -> Result<Value, String> {
        self.try_send(
            "execute/sync",
            json!({"script": format!("return (async () => {expression})()"), "args": []}),
        )
    }

    /// The value of a JavaScript expression, which may `await`.
    #[track_caller]
    pub fn eval(&self, expression: &str) -> Value {
        self.try_eval(expression).unwrap()
    }

    /// Waits until an expression has a value. One that fails meanwhile, as a page comes or goes, is tried again.
    #[track_caller]
    pub fn wait_for(&self, expression: &str, expected: impl Into<Value>) {
        let (expected, mut last) = (Ok(expected.into()), Err(String::new()));
        let outcome = wait_until(expression, PATIENCE, || {
            last = self.try_eval(expression);
            Ok((last == expected).then_some(()))
        });
        assert!(outcome.is_ok(), "{expression} is {last:?}, and never became {expected:?}");
    }

    /// Waits until the first element that matches shows a text.
    #[track_caller]
    pub fn wait_for_text(&self, selector: &str, text: &str) {
        let shown = format!("document.querySelector({}).innerText", json!(selector));
        self.wait_for(&format!("{shown}.includes({}) || {shown}", json!(text)), true);
    }

    /// Presses keys on whatever has the focus.
    pub fn press(&self, keys: &str) {
        let strokes =
            keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        self.send(
            "actions",
            json!({"actions": [{"type": "key", "id": "keys", "actions": Vec::from_iter(strokes)}]}),
        );
    }

    /// Presses the mouse's button at one point of the window, and lets go at another.
    pub fn drag(&self, from: [i64; 2], to: [i64; 2]) {
        let step = |[x, y]: [i64; 2]| json!({"type": "pointerMove", "x": x, "y": y});
        let button = |kind: &str| json!({"type": kind, "button": 0});
        let steps = [step(from), button("pointerDown"), step(to), button("pointerUp")];
        self.send("actions", json!({"actions": [{"type": "pointer", "id": "mouse", "actions": steps}]}));
    }

    /// Presses Tab until the focus is on what has this text.
    #[track_caller]
    pub fn tab_to(&self, text: &str) {
        let focused = "(document.activeElement.closest('label') ?? document.activeElement).innerText.trim()";
        let is_reached = (0..100).any(|_| {
            self.press(TAB);
            self.eval(focused) == text
        });
        assert!(is_reached, "the keyboard does not reach {text}");
    }

    /// What the pages have logged as errors since the last call: exceptions, and breaches of their policy.
    pub fn errors(&self) -> Vec<String> {
        let entries = self.send("se/log", json!({"type": "browser"}));
        let errors = entries.as_array().unwrap().iter().filter(|entry| entry["source"] != "network");
        errors.map(|entry| entry["message"].to_string()).collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let errors = if std::thread::panicking() { Vec::new() } else { self.errors() };
        // If this fails, the browser still ends with its driver.
        let _ = agent().delete(&self.session).call();
        assert_eq!(errors, [""; 0]);
    }
}
