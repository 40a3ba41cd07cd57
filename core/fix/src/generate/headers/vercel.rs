//! The `headers` of a vercel.json. Vercel serves a file before it looks at rewrites, so these do not negotiate.

use serde_json::{Value, json};

use super::Wanted;
use crate::{Kind, seal};

pub(super) const STEP: &str = "Add the entries of `headers` to the project's vercel.json, and leave out `note`.";

pub(super) fn rules(wanted: &Wanted) -> String {
    let header = |name: &str, value: &str| json!({ "key": name, "value": value });
    let everywhere: Vec<Value> = wanted.headers.iter().map(|(name, value)| header(name, value)).collect();
    let everywhere =
        (!everywhere.is_empty()).then(|| json!({ "source": format!("{}(.*)", wanted.base), "headers": everywhere }));
    let markdown = (format!("{}(.*)\\.md", wanted.base), Kind::Twin);
    let typed = wanted.typed.iter().chain([&markdown]);
    let typed =
        typed.map(|(path, kind)| json!({ "source": path, "headers": [header("Content-Type", kind.media_type())] }));
    let rules: Vec<Value> = everywhere.into_iter().chain(typed).collect();
    format!("{:#}\n", json!({ "headers": rules, "note": format!("{STEP} {}", seal::BLANK) }))
}
