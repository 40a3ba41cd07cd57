//! The `Accept` header, read as RFC 9110 §12.5.1 says, without allocating.

use http::HeaderMap;
use http::header::ACCEPT;

/// Markdown wins when it is named, is not refused, and weighs at least as much as HTML. Agents send that tie.
pub fn prefers_markdown(headers: &HeaderMap) -> bool {
    // No browser gets past this.
    let names_it = |value: &[u8]| {
        memchr::memchr2_iter(b'k', b'K', value)
            .any(|at| value.get(at..at + 5).is_some_and(|word| word.eq_ignore_ascii_case(b"kdown")))
    };
    headers.get_all(ACCEPT).iter().any(|value| names_it(value.as_bytes()))
        && weight(headers, &["text/markdown", "text/x-markdown"])
            .is_some_and(|markdown| markdown > 0.0 && markdown >= html_weight(headers))
}

pub fn html_weight(headers: &HeaderMap) -> f32 {
    weight(headers, &["text/html", "text/*", "*/*"]).unwrap_or(0.0)
}

/// That of the first of these ranges that is listed. An entry whose weight is no weight does not count.
fn weight(headers: &HeaderMap, ranges: &[&str]) -> Option<f32> {
    ranges.iter().find_map(|range| {
        let values = headers.get_all(ACCEPT).iter().filter_map(|value| value.to_str().ok());
        values.flat_map(|value| outside_quotes(value, ',')).find_map(|entry| {
            let mut parts = outside_quotes(entry, ';');
            parts.next().filter(|name| name.eq_ignore_ascii_case(range))?;
            let mut parameters = parts.filter_map(|parameter| parameter.split_once('='));
            match parameters.find(|(name, _)| name.trim_end().eq_ignore_ascii_case("q")) {
                Some((_, weight)) => weight.trim().parse().ok().filter(|weight| (0.0..=1.0).contains(weight)),
                None => Some(1.0),
            }
        })
    })
}

fn outside_quotes(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let separates = move |character| {
        is_quoted ^= character == '"' && !is_escaped;
        is_escaped = is_quoted && character == '\\' && !is_escaped;
        character == separator && !is_quoted
    };
    text.split(separates).map(str::trim)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_must_be_named_and_weigh_no_less_than_html() {
        #[rustfmt::skip]
        let cases = [
            ("", false), ("*/*", false), ("text/*", false), ("text/html,application/xhtml+xml,*/*;q=0.8", false),
            ("text/markdown", true), ("TEXT/Markdown ; charset=utf-8", true), ("text/x-markdown", true),
            ("text/markdown, text/html;q=0.9", true), ("text/markdown, text/html, */*", true),
            ("text/html, text/markdown;q=0.5", false), ("text/markdown;Q=0, */*", false), ("text/markdown;q=0.0", false),
            ("text/markdown;q=0.5, */*", false), ("text/markdown;q=0.5, text/*;q=0.4, */*", true),
            ("text/markdown;q=0.001, text/html;q=0, */*", true), ("text/html;q=0.5\ntext/markdown", true),
            ("text/markdown;q=2", false), ("text/markdown;q=NaN", false), ("text/markdown-ish", false),
            (r#"text/html;a="\", text/markdown, b""#, false), (r#"text/markdown;a="b;q=0""#, true),
        ];
        for (accept, expected) in cases {
            let headers = accept.lines().map(|line| (ACCEPT, line.parse().unwrap())).collect();
            assert_eq!(prefers_markdown(&headers), expected, "{accept}");
        }
    }
}
