//! Reads rows of text however a person, an editor or a spreadsheet saved them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::InputError;

const MAX_BYTES: u64 = 64 << 20;
const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// The rows that decide the delimiter, and among which a header is looked for.
pub(crate) const FIRST_ROWS: usize = 50;

pub(crate) struct Row {
    pub line: u64,
    pub cells: Vec<String>,
}

impl Row {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// The column under the first of these headings that the row has, in any case, spacing and punctuation.
    pub fn column(&self, headings: &[&str]) -> Option<usize> {
        let letters = |cell: &String| cell.chars().filter(|c| c.is_alphanumeric()).collect::<String>().to_lowercase();
        let cells: Vec<String> = self.cells.iter().map(letters).collect();
        headings.iter().find_map(|heading| cells.iter().position(|cell| cell == heading))
    }
}

pub(crate) fn read(path: &Path) -> Result<String, InputError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| InputError::in_file(path, error, "check the path"))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(InputError::in_file(path, format_args!("it is larger than {} MiB", MAX_BYTES >> 20), "split it"));
    }
    decode(&bytes).ok_or_else(|| InputError::in_file(path, "it is not text", "unpack it, or export it as CSV"))
}

fn decode(bytes: &[u8]) -> Option<String> {
    // `decode` lets a byte-order mark overrule the guess.
    let guess = match bytes {
        [0, 1..=255, ..] => UTF_16BE,
        [1..=255, 0, ..] => UTF_16LE,
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    };
    let text = guess.decode(bytes).0;
    // Files that were joined carry their marks in the middle.
    (!text.contains('\0')).then(|| text.replace("\r\n", "\n").replace('\r', "\n").replace(['\u{feff}', '\u{1a}'], ""))
}

/// Without empty rows, and with each cell trimmed.
pub(crate) fn rows(text: &str) -> impl Iterator<Item = Row> {
    // A delimiter inside an address or a note splits a row or two. The real one splits them all.
    let rows_split =
        |delimiter: &u8| split(text, *delimiter).take(FIRST_ROWS).filter(|row| row.cells.len() > 1).count();
    split(text, DELIMITERS.into_iter().rev().max_by_key(rows_split).unwrap_or(b','))
}

fn split(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
    let is_padding = |c: char| c.is_whitespace() || c == '\u{200b}';
    let rows = reader.into_records().flatten().map(move |record| {
        // A record's position is before the blank lines that precede it.
        let (line, byte) = record.position().map_or((0, 0), |position| (position.line(), position.byte() as usize));
        let blank = text.bytes().skip(byte).take_while(|byte| *byte == b'\n').count();
        let cells = record.iter().map(|cell| unquoted(cell.trim_matches(is_padding)).to_owned());
        Row { line: line + blank as u64, cells: cells.collect() }
    });
    rows.filter(|row| row.cells.iter().any(|cell| !cell.is_empty()) && !row.cell(0).starts_with("sep="))
}

/// Quotes that follow a space after the delimiter are left in the cell.
fn unquoted(cell: &str) -> &str {
    let inner = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|inner| !inner.contains('"')).unwrap_or(cell)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let wide = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
        let files = [
            "\u{feff}thé\r\n".into(),
            b"th\xe9\r".to_vec(),
            wide("\u{feff}thé\r\n", u16::to_le_bytes),
            wide("thé\n", u16::to_le_bytes),
            wide("thé\n", u16::to_be_bytes),
        ];
        for file in files {
            assert_eq!(decode(&file).as_deref(), Some("thé\n"), "{file:?}");
        }
        assert_eq!(decode(b"PK\x03\x04\0\0"), None);
    }

    #[test]
    fn rows_keep_their_line_numbers() {
        let found: Vec<_> = rows("a;b, c\n\n;\n\n d ;e\n").map(|row| (row.line, row.cells.join("/"))).collect();
        assert_eq!(found, [(1, "a/b, c".to_owned()), (5, "d/e".to_owned())]);
    }
}
