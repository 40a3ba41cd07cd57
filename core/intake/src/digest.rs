//! SHA-256 of bytes, and of listings of files.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read};

use sha2::{Digest, Sha256};

pub const LISTING: &str = "sha256-listing-v1";

/// How [`of_corpus`] is described in a record. A record with these words is held to that function.
pub const CORPUS_ROUTINE: &str = "sha256-listing-v1 of every distinct member file, \
    with paths relative to the manifest's folder and the manifest left out";

pub fn of(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn of_stream(stream: impl Read) -> io::Result<String> {
    let (mut stream, mut hasher) = (BufReader::with_capacity(64 << 10, stream), Sha256::new());
    loop {
        let chunk = stream.fill_buf()?;
        if chunk.is_empty() {
            return Ok(hex::encode(hasher.finalize()));
        }
        hasher.update(chunk);
        let length = chunk.len();
        stream.consume(length);
    }
}

/// Of paths with their digests, repeats kept. Paths sort as strings: by component, `a/x` would precede `a.txt`.
pub fn of_listing<Text: AsRef<str> + Ord>(files: impl IntoIterator<Item = (Text, Text)>) -> String {
    let mut files: Vec<_> = files.into_iter().collect();
    files.sort_unstable();
    let mut hasher = Sha256::new();
    for (path, digest) in &files {
        [digest.as_ref(), "  ", path.as_ref(), "\n"].iter().for_each(|part| hasher.update(part));
    }
    hex::encode(hasher.finalize())
}

/// The `corpusDigest` of a manifest.
pub fn of_corpus<Text: AsRef<str> + Ord>(member_files: impl IntoIterator<Item = (Text, Text)>) -> String {
    of_listing(member_files.into_iter().collect::<BTreeSet<_>>())
}

#[test]
fn a_listing_sorts_whole_paths_by_byte_and_keeps_repeats() {
    let listing = of_listing([("a/x", "1"), ("a.txt", "2"), ("a/x", "1"), ("a-b/x", "3"), ("a/x", "0")]);
    assert_eq!(listing, of("3  a-b/x\n2  a.txt\n0  a/x\n1  a/x\n1  a/x\n"));
    assert_eq!(of_stream(&b"abc"[..]).unwrap(), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}
