//! Headless Chromium, driven through the DevTools protocol over a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

/// Chromium reads commands from descriptor 3, and answers on 4. It cannot have its sandbox as root.
const LAUNCH: &str = r#"
[ "$(id -u)" != 0 ] || set -- --no-sandbox "$@"
exec chromium --headless --disable-gpu --no-first-run --disable-background-networking \
  --disable-component-update --disable-sync --disable-quic --remote-debugging-pipe "$@" \
  3<&0 4>&1 </dev/null >/dev/null 2>&1
"#;

pub struct Browser {
    process: Child,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    calls: u64,
    events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    /// Returns once the page has loaded.
    pub fn open(page: &Path) -> Self {
        Self::visit(&format!("file://{}", page.display()))
    }

    pub fn visit(url: &str) -> Self {
        let profile = TempDir::new().unwrap();
        let mut launch = Command::new("sh");
        launch.args(["-c", LAUNCH, "sh", &format!("--user-data-dir={}", profile.path().display())]);
        let mut process = launch.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self {
            process,
            answers,
            session: None,
            calls: 0,
            events: Vec::new(),
            _profile: profile,
        };

        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.resize(1280);
        browser.call("Page.navigate", json!({"url": url}));
        browser.eval("document.readyState === 'complete' || new Promise((done) => addEventListener('load', () => done()))");
        browser
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut call = json!({"id": self.calls, "method": method, "params": params});
        self.session.iter().for_each(|session| call["sessionId"] = session.clone());
        let sent = self.process.stdin.as_ref().unwrap().write_all(format!("{call}\0").as_bytes());
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            assert!(
                sent.is_ok() && bytes.pop().is_some(),
                "`chromium` is not on PATH, or has ended"
            );
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    pub fn eval(&mut self, expression: &str) -> Value {
        let call = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut answer = self.call("Runtime.evaluate", call);
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].take()
    }

    pub fn resize(&mut self, width: u32) {
        let screen =
            json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", screen);
    }

    /// The text of each visible element that matches.
    pub fn texts(&mut self, selector: &str) -> Value {
        self.eval(&format!(
            "[...document.querySelectorAll('{selector}')].filter((it) => it.checkVisibility()).map((it) => it.textContent)"
        ))
    }

    /// Moves the mouse into the first match, this share of the way across it.
    pub fn hover(&mut self, selector: &str, across: f64) -> Value {
        let place = self.eval(&format!(
            "(async (it) => {{
                it.scrollIntoView({{block: 'center'}});
                for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
                const box = it.getBoundingClientRect();
                return [box.x + {across} * box.width, box.y + box.height / 2];
            }})(document.querySelector('{selector}'))"
        ));
        self.call(
            "Input.dispatchMouseEvent",
            json!({"type": "mouseMoved", "x": place[0], "y": place[1]}),
        );
        place
    }

    pub fn click(&mut self, selector: &str) {
        let place = self.hover(selector, 0.5);
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": place[0], "y": place[1], "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Everything logged or thrown, and every request other than for the page itself.
    pub fn complaints(&mut self) -> Vec<&Value> {
        self.eval("0");
        let is_complaint = |event: &&Value| match event["method"].as_str().unwrap_or_default() {
            "Runtime.exceptionThrown" | "Runtime.consoleAPICalled" | "Log.entryAdded" => true,
            "Network.requestWillBeSent" => {
                event["params"]["type"] != "Document"
                    && event["params"]["request"]["url"] != "data:,"
            }
            _ => false,
        };
        self.events.iter().filter(is_complaint).collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium ends when its commands' pipe is closed, which `wait` does first.
        let _ = self.process.wait();
    }
}
