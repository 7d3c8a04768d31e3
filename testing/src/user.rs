//! What a person does in the page. Each action waits until what it needs is there.

use serde_json::{Value, json};

use crate::browser::Browser;

pub struct User {
    pub browser: Browser,
    address: String,
}

impl User {
    pub fn visit(address: &str) -> Self {
        Self { browser: Browser::visit(address), address: address.into() }
    }

    /// Waits for a condition in JavaScript. The limit only keeps a failure from hanging.
    #[track_caller]
    pub fn until(&mut self, condition: &str) {
        let outcome = self.browser.eval(&format!(
            "(async () => {{
                for (const start = Date.now(); Date.now() < start + 120000; ) {{
                    try {{ if ({condition}) return true; }} catch {{}}
                    await new Promise((resolve) => setTimeout(resolve, 20));
                }}
                return document.body.innerText;
            }})()"
        ));
        assert!(outcome == true, "{condition}\n{outcome}\n{:?}", self.browser.complaints());
    }

    #[track_caller]
    pub fn sees(&mut self, selector: &str, text: &str) {
        let (all, text) = (format!("[...document.querySelectorAll('{selector}')]"), json!(text));
        self.until(&format!("{all}.some((it) => it.textContent.includes({text}))"));
    }

    #[track_caller]
    pub fn sees_value(&mut self, selector: &str, value: &str) {
        self.until(&format!("document.querySelector('{selector}').value === {}", json!(value)));
    }

    /// A panel that is being refreshed may move under the mouse, so this waits for all answers.
    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        self.until(&format!("!document.querySelector('{selector}').disabled"));
        self.until("!document.querySelector('[aria-busy]')");
        self.browser.click(selector);
    }

    /// Replaces the text of a box, and presses Enter.
    #[track_caller]
    pub fn types(&mut self, selector: &str, text: &str) {
        self.click(selector);
        self.browser.eval("document.activeElement.select()");
        self.browser.call("Input.insertText", json!({"text": text}));
        let enter =
            json!({"type": "keyDown", "key": "Enter", "text": "\r", "windowsVirtualKeyCode": 13});
        self.browser.call("Input.dispatchKeyEvent", enter);
    }

    /// Of the modifiers, 2 is Control and 8 is Shift.
    #[track_caller]
    pub fn presses(&mut self, key: &str, modifiers: u8) {
        for kind in ["keyDown", "keyUp"] {
            let event = json!({"type": kind, "key": key, "modifiers": modifiers});
            self.browser.call("Input.dispatchKeyEvent", event);
        }
        self.until("!document.querySelector('[aria-busy]')");
    }

    #[track_caller]
    pub fn picks(&mut self, selector: &str, option: &str) {
        let select = format!("document.querySelector('{selector}')");
        self.until(&select);
        self.browser.eval(&format!(
            "{select}.value = '{option}'; {select}.dispatchEvent(new Event('change'))"
        ));
    }

    /// Nothing was thrown or logged but the inspector's refusals, and nothing else was asked for.
    #[track_caller]
    pub fn has_no_complaint(&mut self) {
        let is_own = |url: &Value| url.as_str().is_some_and(|it| it.starts_with(&self.address));
        let mut complaints = self.browser.complaints();
        complaints.retain(|event| {
            let (request, entry) = (&event["params"]["request"], &event["params"]["entry"]);
            let is_refusal =
                entry["source"] == "network" && entry["url"].to_string().contains("/api/e");
            !is_own(&request["url"]) && !is_refusal
        });
        assert!(complaints.is_empty(), "{complaints:?}");
    }
}
