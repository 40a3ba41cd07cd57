//! The cookies of one journey, for its HTTP steps. They all come from one origin, so only their paths matter.

use std::collections::BTreeMap;

use jiff::Timestamp;
use url::Url;

const MAX_COOKIES: usize = 200;
const MAX_COOKIE_BYTES: usize = 8192;

/// Values, by path and name.
#[derive(Default)]
pub(super) struct Jar(BTreeMap<(String, String), String>);

impl Jar {
    pub fn store(&mut self, set_cookie: &str, from: &Url) {
        let mut pairs = set_cookie
            .split(';')
            .filter_map(|part| part.split_once('='))
            .map(|(name, value)| (name.trim(), value.trim()));
        let Some((name, value)) = pairs.next().filter(|_| set_cookie.len() <= MAX_COOKIE_BYTES) else { return };
        let attribute =
            |wanted: &str| pairs.clone().find(|(own, _)| own.eq_ignore_ascii_case(wanted)).map(|(_, value)| value);
        let folder = from.path().rsplit_once('/').map_or("", |(folder, _)| folder);
        let path = attribute("path").filter(|path| path.starts_with('/')).unwrap_or(folder).trim_end_matches('/');
        let date = |written: &str| {
            jiff::fmt::rfc2822::DateTimeParser::new()
                .relaxed_weekday(true)
                .parse_timestamp(written.replace('-', " "))
                .ok()
        };
        let has_expired = match attribute("max-age").and_then(|seconds| seconds.parse::<i64>().ok()) {
            Some(seconds) => seconds <= 0,
            None => attribute("expires").and_then(date).is_some_and(|end| end <= Timestamp::now()),
        };
        let key = (path.to_owned(), name.to_owned());
        self.0.remove(&key);
        if !has_expired && self.0.len() < MAX_COOKIES {
            self.0.insert(key, value.to_owned());
        }
    }

    pub fn header_for(&self, url: &Url) -> String {
        let applies =
            |path: &str| url.path().strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        let sent = self.0.iter().rev().filter(|((path, _), _)| applies(path));
        sent.map(|((_, name), value)| format!("{name}={value}")).collect::<Vec<_>>().join("; ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cookies_keep_to_their_path_and_can_be_withdrawn() {
        let (mut jar, url) = (Jar::default(), |path| Url::parse("https://shop.example").unwrap().join(path).unwrap());
        let withdrawn = ["c=; Max-Age=0", "d=; expires=Thu, 01-Jan-1970 00:00:00 GMT"];
        for cookie in ["a=1; HttpOnly; Path=/", "b=2", "c=3", "d=4"].into_iter().chain(withdrawn) {
            jar.store(cookie, &url("/api/login"));
        }
        assert_eq!([jar.header_for(&url("/api/me")), jar.header_for(&url("/apiary"))], ["b=2; a=1", "a=1"]);
    }
}
