//! The published list that binds a corpus's name to its digest, and its Ed25519 signature.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use ring::signature::{ED25519, UnparsedPublicKey};

const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));

/// The SubjectPublicKeyInfo of an Ed25519 key always starts with this (RFC 8410).
const KEY_HEADER: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";

/// Every encoding of the y coordinate of a point whose order divides 8. The last two are 0 and 1 plus the prime.
const SMALL_ORDER: [&str; 7] = [
    "0000000000000000000000000000000000000000000000000000000000000000",
    "0100000000000000000000000000000000000000000000000000000000000000",
    "26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05",
    "c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac037a",
    "ecffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
    "edffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
    "eeffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
];

pub struct Line<'a> {
    pub digest: &'a [u8],
    /// The number after `vectors=`.
    pub members: Option<&'a [u8]>,
}

pub fn line(digest: &str, name: &str, suite: &str, members: usize) -> String {
    format!("{digest}  {name}  {suite}  vectors={members}  no-suiteRevision\n")
}

pub fn lines_for<'a>(list: &'a [u8], name: &'a str) -> impl Iterator<Item = Line<'a>> {
    list.split(|byte| *byte == b'\n').filter(|line| !line.starts_with(b"#")).filter_map(|line| {
        let mut pieces = line.split(|byte| *byte == b' ').filter(|piece| !piece.is_empty());
        let digest = pieces.next()?;
        (pieces.next()? == name.as_bytes())
            .then(|| Line { digest, members: pieces.find_map(|piece| piece.strip_prefix(b"vectors=")) })
    })
}

pub fn verify(list: &[u8], key_file: &[u8], signature_file: &[u8]) -> Result<(), &'static str> {
    let key = key(key_file).ok_or("the key file is not an Ed25519 public key in PEM with LF line ends")?;
    let signature = signature(signature_file).ok_or("the signature file is not 64 bytes in base64")?;
    // ring allows such points. Under a key of small order, one signature fits any list.
    if has_small_order(key) || signature.first_chunk().copied().is_some_and(has_small_order) {
        return Err("the key or the signature is a point of small order, which proves nothing");
    }
    UnparsedPublicKey::new(&ED25519, key)
        .verify(list, &signature)
        .map_err(|_| "the signature does not verify over the list")
}

fn has_small_order(mut point: [u8; 32]) -> bool {
    // The last bit is the sign of x.
    point[31] &= 0x7f;
    SMALL_ORDER.contains(&hex::encode(point).as_str())
}

/// The format allows less than PEM libraries do, and readers must agree on what they refuse.
fn key(file: &[u8]) -> Option<[u8; 32]> {
    let text = str::from_utf8(file).ok()?.trim_matches('\n');
    let body = text.strip_prefix("-----BEGIN PUBLIC KEY-----\n")?.strip_suffix("\n-----END PUBLIC KEY-----")?;
    BASE64.decode(body.replace('\n', "")).ok()?.strip_prefix(KEY_HEADER)?.try_into().ok()
}

fn signature(file: &[u8]) -> Option<[u8; 64]> {
    BASE64.decode(str::from_utf8(file).ok()?.trim_end_matches('\n')).ok()?.try_into().ok()
}
