//! A page as an agent perceives it: the roles, names and text of Chromium's accessibility tree.

use std::collections::HashMap;

use serde_json::Value;

pub(super) const FIELD_ROLES: [&str; 8] =
    ["textbox", "searchbox", "combobox", "listbox", "spinbutton", "Date", "DateTime", "InputTime"];
const MAX_SUGGESTIONS: usize = 6;

pub(super) struct Node {
    role: String,
    name: String,
    pub element: Value,
    pub is_disabled: bool,
}

#[derive(Default)]
pub(super) struct Tree {
    /// In the order of the page.
    nodes: Vec<Node>,
    /// What the page says. What was typed into a field is not part of it.
    text: String,
}

/// Without case and spacing, which markup and style sheets change.
fn folded(text: &str) -> String {
    let is_blank = |c: &char| c.is_whitespace() || matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{200b}' | '\u{ad}');
    text.chars().filter(|c| !is_blank(c)).flat_map(char::to_lowercase).collect()
}

impl Tree {
    pub fn of(answer: &Value) -> Self {
        let all = answer["nodes"].as_array().map_or(&[][..], Vec::as_slice);
        let mut unseen: HashMap<_, _> = all.iter().map(|node| (node["nodeId"].as_str(), node)).collect();
        let (mut tree, mut stack) = (Self::default(), Vec::from_iter(all.first().map(|root| (root, false))));
        while let Some((node, is_in_field)) = stack.pop() {
            let (role, name) =
                (node["role"]["value"].as_str().unwrap_or(""), node["name"]["value"].as_str().unwrap_or(""));
            let children =
                node["childIds"].as_array().into_iter().flatten().rev().filter_map(|id| unseen.remove(&id.as_str()));
            stack.extend(children.map(|child| (child, is_in_field || FIELD_ROLES.contains(&role))));
            if node["ignored"] == true || name.is_empty() {
                continue;
            }
            if role == "StaticText" && !is_in_field {
                tree.text.push_str(name);
                tree.text.push(' ');
            }
            let mut properties = node["properties"].as_array().into_iter().flatten();
            let is_disabled =
                properties.any(|property| property["name"] == "disabled" && property["value"]["value"] == true);
            tree.nodes.push(Node {
                role: role.to_owned(),
                name: name.to_owned(),
                element: node["backendDOMNodeId"].clone(),
                is_disabled,
            });
        }
        tree
    }

    pub fn says(&self, text: &str) -> bool {
        folded(&self.text).contains(&folded(text))
    }

    /// Those with one of the roles and the whole name, or what the page has instead.
    pub fn find(&self, roles: &[&str], name: &str) -> Result<Vec<&Node>, String> {
        // A label often ends in a colon, or in the mark of a required field.
        let plain = |name: &str| folded(name).trim_end_matches([':', '*']).to_owned();
        let of_role = self.nodes.iter().filter(|node| roles.iter().any(|role| role.eq_ignore_ascii_case(&node.role)));
        let found: Vec<&Node> = of_role.clone().filter(|node| plain(&node.name) == plain(name)).collect();
        if !found.is_empty() {
            return Ok(found);
        }
        let kind = if let [role] = roles { role } else { "field" };
        let others: Vec<String> =
            of_role.take(MAX_SUGGESTIONS).map(|node| format!("\"{}\"", node.name.trim())).collect();
        Err(match others.is_empty() {
            true => format!("the page has no {kind} with a name"),
            false => format!("no {kind} has that name; the page has {}", others.join(", ")),
        })
    }
}
