//! Word tests for the documents that are written for reading.

/// Whether lower-case text holds one of the `|`-separated stems.
pub(crate) fn mentions(text: &str, stems: &str) -> bool {
    stems.split('|').any(|stem| text.contains(stem))
}

/// Whether English word lists can speak for a text. One too short to tell counts as English if it is ASCII.
pub(crate) fn is_english(text: &str) -> bool {
    const COMMON: [&str; 12] = ["the", "and", "to", "of", "for", "with", "you", "your", "this", "that", "are", "who"];
    let (mut words, mut common) = (0, 0);
    for word in text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()) {
        words += 1;
        common += usize::from(COMMON.iter().any(|known| word.eq_ignore_ascii_case(known)));
    }
    common > 0 && 40 * common >= words || words < 12 && text.is_ascii()
}
