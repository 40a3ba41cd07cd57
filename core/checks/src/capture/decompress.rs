//! Undoes content encodings without ever holding more than a stated number of bytes.

use std::io::{self, Read};

use bytes::Bytes;
use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};

/// Real servers apply one coding, and a misconfigured CDN a second.
const MAX_CODINGS: usize = 3;
/// RFC 9659 caps the window of HTTP's zstd.
const ZSTD_WINDOW_BYTES: u64 = 8 << 20;

pub(super) struct Decoded {
    /// As much as could be decoded.
    pub body: Bytes,
    pub too_large: bool,
    pub damaged: bool,
}

pub(super) fn undo(body: Bytes, encodings: &[String], max_bytes: usize) -> Decoded {
    let mut decoded = Decoded { body, too_large: false, damaged: encodings.len() > MAX_CODINGS };
    for encoding in encodings.iter().rev().take(MAX_CODINGS) {
        if decoded.body.is_empty() {
            break;
        }
        let mut plain = Vec::new();
        let result = match decoder(encoding, &decoded.body) {
            Ok(Some(reader)) => reader.take(max_bytes as u64 + 1).read_to_end(&mut plain),
            Ok(None) => continue,
            Err(error) => Err(error),
        };
        decoded.damaged |= result.is_err() && !decoded.too_large;
        decoded.too_large |= plain.len() > max_bytes;
        decoded.body = plain.into();
    }
    decoded.too_large |= decoded.body.len() > max_bytes;
    decoded.body.truncate(max_bytes);
    decoded
}

/// `None` for `identity` and for names such as `utf-8` that are no coding at all: browsers ignore those too.
fn decoder<'a>(encoding: &str, body: &'a [u8]) -> io::Result<Option<Box<dyn Read + 'a>>> {
    Ok(Some(match encoding {
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(body)),
        // The name means zlib, but some servers send the bare stream.
        "deflate" if body.first().is_some_and(|byte| byte & 0x0f == 8) => Box::new(ZlibDecoder::new(body)),
        "deflate" => Box::new(DeflateDecoder::new(body)),
        "br" => Box::new(brotli_decompressor::Decompressor::new(body, 8192)),
        "zstd" => Box::new(
            ruzstd::decoding::StreamingDecoder::new_with_max_window_size(body, ZSTD_WINDOW_BYTES)
                .map_err(io::Error::other)?,
        ),
        _ => return Ok(None),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_coding_is_undone() {
        let zstd = ruzstd::encoding::compress_to_vec(&b"tea"[..], ruzstd::encoding::CompressionLevel::Fastest);
        let cases: [(&str, &[u8]); 5] = [
            ("br", b"\x0b\x01\x80tea\x03"),
            ("deflate", b"\x78\x9c\x2b\x49\x4d\x04\x00\x02\x8a\x01\x3b"),
            ("deflate", b"\x2b\x49\x4d\x04\x00"),
            ("zstd", &zstd),
            ("identity", b"tea"),
        ];
        for (encoding, body) in cases {
            let decoded = undo(Bytes::copy_from_slice(body), &[encoding.to_owned()], 100);
            assert_eq!((&decoded.body[..], decoded.damaged), (&b"tea"[..], false), "{encoding}");
        }
    }
}
