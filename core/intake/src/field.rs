//! A place in untyped JSON, and the shapes that it may be asked to have.

use std::fmt;

use serde_json::Value;

use crate::limits::QUOTED_CHARS;

/// A value with the path that leads to it. Whatever is missing is null.
#[derive(Clone, Debug)]
pub struct Field<'a> {
    pub value: &'a Value,
    pub at: String,
}

impl<'a> Field<'a> {
    pub fn top(value: &'a Value) -> Self {
        Self { value, at: String::new() }
    }

    /// `keys` are joined by dots.
    pub fn get(&self, keys: &str) -> Self {
        let at = if self.at.is_empty() { keys.to_owned() } else { format!("{}.{keys}", self.at) };
        Self { value: keys.split('.').fold(self.value, |value, key| &value[key]), at }
    }

    /// None unless it is an array.
    pub fn elements(&self) -> impl Iterator<Item = Self> + use<'a> {
        let (at, values) = (self.at.clone(), self.value.as_array().into_iter().flatten());
        values.enumerate().map(move |(index, value)| Self { value, at: format!("{at}[{index}]") })
    }

    pub fn each(&self, keys: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.get(keys).elements()
    }

    pub fn is(&self, word: &str) -> bool {
        self.value == word
    }

    pub fn string(&self) -> Option<&'a str> {
        self.value.as_str()
    }

    /// A string that is not empty.
    pub fn text(&self) -> Option<&'a str> {
        text(self.value)
    }

    pub fn texts(&self) -> Option<Vec<&'a str>> {
        self.value.as_array()?.iter().map(text).collect()
    }

    pub fn integer(&self) -> Option<i64> {
        self.value.as_i64()
    }

    pub fn is_count(&self, count: usize) -> bool {
        self.value.as_u64() == Some(count as u64)
    }

    pub fn digest(&self) -> Option<&'a str> {
        self.string().filter(|digest| digest.len() == 64 && is_lower_hex(digest))
    }

    pub fn safe_path(&self) -> Option<&'a str> {
        self.string().filter(|path| is_safe_path(path))
    }
}

/// Short, and on one line whatever it holds.
impl fmt::Display for Field<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value {
            Value::Null => formatter.write_str("missing"),
            Value::String(string) => formatter.write_str(&quoted(string)),
            Value::Array(array) if !array.is_empty() => write!(formatter, "an array of {}", array.len()),
            Value::Object(object) if !object.is_empty() => formatter.write_str("an object"),
            other => write!(formatter, "{other}"),
        }
    }
}

/// Text from a record, made safe to print: shortened, in quotes, and with its control characters escaped.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

fn is_lower_hex(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

pub fn is_safe_path(path: &str) -> bool {
    !path.contains('\\') && path.split('/').all(|segment| !matches!(segment, "" | "." | ".."))
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// A string that is not empty.
    Text,
    AnyString,
    Integer,
    Boolean,
    Digest,
    Commit,
    SafePath,
    OneOf(&'static [&'static str]),
    Array,
    NonEmptyArray,
    ListOf(&'static Shape),
    NonEmptyListOf(&'static Shape),
    Counts,
    Optional(&'static Shape),
}

pub const TEXTS: Shape = Shape::ListOf(&Shape::Text);
pub const SOME_TEXTS: Shape = Shape::NonEmptyListOf(&Shape::Text);
pub const STATE: Shape = Shape::OneOf(&["pass", "fail", "inconclusive", "not-exercised", "void"]);

impl Shape {
    /// The first place that does not fit, and why.
    pub fn misfit(self, field: &Field<'_>) -> Option<(String, String)> {
        let array = field.value.as_array();
        let (fits, wanted) = match self {
            Self::Optional(shape) => return shape.misfit(field).filter(|_| !field.value.is_null()),
            Self::ListOf(shape) | Self::NonEmptyListOf(shape) => {
                let outer = if matches!(self, Self::ListOf(_)) { Self::Array } else { Self::NonEmptyArray };
                return outer.misfit(field).or_else(|| field.elements().find_map(|element| shape.misfit(&element)));
            }
            Self::OneOf(words) => {
                let wanted = || words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" or ");
                let fits = words.iter().any(|word| field.is(word));
                return (!fits).then(|| (field.at.clone(), format!("is {field}, and must be {}", wanted())));
            }
            Self::Text => (field.text().is_some(), "a string that is not empty"),
            Self::AnyString => (field.value.is_string(), "a string"),
            Self::Integer => (field.value.is_i64(), "an integer"),
            Self::Boolean => (field.value.is_boolean(), "true or false"),
            Self::Digest => (field.digest().is_some(), "a SHA-256 in 64 lower-case hex digits"),
            Self::Commit => (
                field.string().is_some_and(|id| matches!(id.len(), 40 | 64) && is_lower_hex(id)),
                "a commit in 40 or 64 lower-case hex digits",
            ),
            Self::SafePath => {
                (field.safe_path().is_some(), "a relative path with no backslash and no empty, `.` or `..` segment")
            }
            Self::Array => (array.is_some(), "an array"),
            Self::NonEmptyArray => (array.is_some_and(|array| !array.is_empty()), "an array that is not empty"),
            Self::Counts => (
                field.value.as_object().is_some_and(|counts| counts.values().all(Value::is_i64)),
                "an object of integers",
            ),
        };
        (!fits).then(|| (field.at.clone(), format!("is {field}, and must be {wanted}")))
    }
}

/// Whether each of the fields below `parent` has its shape.
pub fn fits(parent: &Field<'_>, shapes: &[(&str, Shape)]) -> bool {
    shapes.iter().all(|(keys, shape)| shape.misfit(&parent.get(keys)).is_none())
}
