//! JSON that can be read in only one way, within limits. `serde_json::Value` alone keeps the last of two equal keys.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::field::quoted;
use crate::limits::{JSON_DEPTH, JSON_VALUES};

/// The inner error says why the bytes are not JSON, and the outer one that a limit was passed.
pub fn parse(name: &str, bytes: &[u8]) -> Result<serde_json::Result<Value>> {
    let (values, is_past_limit) = (Cell::new(0), Cell::new(false));
    let mut reader = serde_json::Deserializer::from_slice(bytes);
    let strict = Strict { depth: 0, values: &values, is_past_limit: &is_past_limit };
    match strict.deserialize(&mut reader).and_then(|value| reader.end().map(|()| value)) {
        Err(error) if is_past_limit.get() => Err(Error::past_limit(format!("{} has {error}", quoted(name)))),
        parsed => Ok(parsed),
    }
}

/// For a file without which there is nothing to judge.
pub fn require(name: &str, bytes: &[u8]) -> Result<Value> {
    parse(name, bytes)?.map_err(|error| {
        let help = "it must be strict JSON in UTF-8, with no byte-order mark, comment or repeated key";
        Error::new(format!("{} is not JSON: {error}", quoted(name)), help)
    })
}

/// Sorted keys, two spaces of indentation and a final line feed.
pub fn pretty(mut value: Value) -> String {
    value.sort_all_objects();
    format!("{value:#}\n")
}

#[derive(Clone, Copy)]
struct Strict<'a> {
    depth: usize,
    values: &'a Cell<usize>,
    is_past_limit: &'a Cell<bool>,
}

impl Strict<'_> {
    fn past_limit<E: de::Error>(self, limit: usize, unit: &str) -> E {
        self.is_past_limit.set(true);
        E::custom(format!("more than {limit} {unit}"))
    }

    fn deeper<E: de::Error>(self) -> std::result::Result<Self, E> {
        match self.depth {
            JSON_DEPTH => Err(self.past_limit(JSON_DEPTH, "levels of nesting")),
            depth => Ok(Self { depth: depth + 1, ..self }),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Strict<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, reader: D) -> std::result::Result<Value, D::Error> {
        if self.values.replace(self.values.get() + 1) == JSON_VALUES {
            return Err(self.past_limit(JSON_VALUES, "values"));
        }
        reader.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> std::result::Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Strict<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> std::result::Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> std::result::Result<Value, A::Error> {
        let (inner, mut array) = (self.deeper()?, Vec::new());
        while let Some(element) = source.next_element_seed(inner)? {
            array.push(element);
        }
        Ok(array.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> std::result::Result<Value, A::Error> {
        let (inner, mut object) = (self.deeper()?, Map::new());
        while let Some(key) = source.next_key::<String>()? {
            if object.contains_key(&key) {
                return Err(de::Error::custom(format!("the key {} is repeated", quoted(&key))));
            }
            object.insert(key, source.next_value_seed(inner)?);
        }
        Ok(object.into())
    }
}
