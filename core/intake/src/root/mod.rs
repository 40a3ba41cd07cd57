//! The folder that a record's paths are relative to. No path and no link leads out of it.

mod open;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Take};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::digest;
use crate::error::{Error, Result};
use crate::field::is_safe_path;
use crate::limits::{DOCUMENT_BYTES, FILES, TOTAL_BYTES};

#[derive(Clone)]
pub struct Root {
    disk: Rc<Disk>,
    /// Empty, or the way from the user's folder to this one.
    prefix: String,
}

/// Shared by a root and the roots below it, so that the limits hold for a whole command.
struct Disk {
    folder: PathBuf,
    digests: RefCell<HashMap<String, Option<String>>>,
    files: Cell<u64>,
    bytes: Cell<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    /// A link, a path through one, a device or a pipe. It is never opened.
    Special,
    /// Also a path that is unsafe on any system.
    Missing,
}

impl Root {
    pub fn open(folder: &Path) -> Result<Self> {
        if !folder.metadata().map_err(|error| Error::reading(folder, &error))?.is_dir() {
            return Err(Error::new(format!("{folder:?} is not a folder"), "name the folder that the paths start from"));
        }
        let disk = Disk { folder: folder.to_owned(), digests: RefCell::default(), files: 0.into(), bytes: 0.into() };
        Ok(Self { disk: Rc::new(disk), prefix: String::new() })
    }

    pub fn below(&self, folder: &str) -> Result<Option<Self>> {
        let is_folder = self.kind(folder)? == Kind::Folder;
        Ok(is_folder.then(|| Self { disk: self.disk.clone(), prefix: join(&self.prefix, folder) }))
    }

    pub fn kind(&self, path: &str) -> Result<Kind> {
        if !is_portable(path) {
            return Ok(Kind::Missing);
        }
        let (mut place, mut kind) = (self.on_disk(""), Kind::Folder);
        for segment in path.split('/') {
            match kind {
                Kind::Folder => place.push(segment),
                Kind::File => return Ok(Kind::Missing),
                Kind::Special | Kind::Missing => break,
            }
            kind = match place.symlink_metadata() {
                Ok(entry) if entry.is_file() => Kind::File,
                Ok(entry) if entry.is_dir() => Kind::Folder,
                Ok(_) => Kind::Special,
                Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::InvalidFilename) => {
                    Kind::Missing
                }
                Err(error) => return Err(Error::reading(&place, &error)),
            };
        }
        Ok(kind)
    }

    /// `None` if the path names no regular file.
    pub fn digest(&self, path: &str) -> Result<Option<String>> {
        let key = join(&self.prefix, path);
        if let Some(known) = self.disk.digests.borrow().get(&key) {
            return Ok(known.clone());
        }
        let digest = self.file(path)?.map(digest::of_stream).transpose();
        let digest = digest.map_err(|error| Error::reading(&self.on_disk(path), &error))?;
        self.disk.digests.borrow_mut().insert(key, digest.clone());
        Ok(digest)
    }

    /// `None` if the path names no regular file.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.file(path)?.map(|file| read_document(&self.on_disk(path), file)).transpose()
    }

    /// Everything but folders, sorted. The empty path is the root. A link is an entry, even where `folder` is one.
    pub fn list(&self, folder: &str, is_recursive: bool) -> Result<Vec<String>> {
        match if folder.is_empty() { Kind::Folder } else { self.kind(folder)? } {
            Kind::Folder => {}
            Kind::Special => return Ok(vec![folder.to_owned()]),
            Kind::File | Kind::Missing => return Ok(Vec::new()),
        }
        let (mut found, mut pending) = (Vec::new(), vec![(folder.to_owned(), self.on_disk(folder))]);
        while let Some((folder, place)) = pending.pop() {
            let unreadable = |error| Error::reading(&place, &error);
            for entry in fs::read_dir(&place).map_err(unreadable)? {
                let entry = entry.map_err(unreadable)?;
                self.spend(0)?;
                // No pin can match a name that is not UTF-8: a path with a backslash never resolves.
                let name = entry.file_name().into_string().unwrap_or_else(|name| format!("\\{}", name.display()));
                if !entry.file_type().map_err(unreadable)?.is_dir() {
                    found.push(join(&folder, &name));
                } else if is_recursive {
                    pending.push((join(&folder, &name), entry.path()));
                }
            }
        }
        found.sort_unstable();
        Ok(found)
    }

    /// Each file at or below `paths` with its digest, overlaps kept; or else the first path that is no regular file.
    pub fn listing(&self, paths: &[&str]) -> Result<std::result::Result<Vec<(String, String)>, String>> {
        let mut listing = Vec::new();
        for path in paths {
            let is_folder = path.is_empty() || self.kind(path)? == Kind::Folder;
            for file in if is_folder { self.list(path, true)? } else { vec![(*path).to_owned()] } {
                match self.digest(&file)? {
                    Some(digest) => listing.push((file, digest)),
                    None => return Ok(Err(file)),
                }
            }
        }
        Ok(Ok(listing))
    }

    /// Why a path gave no file, to follow its name.
    pub fn why_unresolved(&self, path: &str) -> &'static str {
        match self.kind(path) {
            _ if !is_portable(path) => "is not a path that stays under the root on every system",
            Ok(Kind::Special) => "is a link or a special file, or lies behind one, and is never opened",
            Ok(Kind::Folder) => "is a folder",
            _ => "is not there",
        }
    }

    fn on_disk(&self, path: &str) -> PathBuf {
        self.disk.folder.join(join(&self.prefix, path))
    }

    /// Ends where the file did when it was opened, so that one which keeps growing cannot outrun the limit.
    fn file(&self, path: &str) -> Result<Option<Take<File>>> {
        if self.kind(path)? != Kind::File {
            return Ok(None);
        }
        let opened = open::without_links(&self.disk.folder, &join(&self.prefix, path));
        let (file, entry) = opened
            .and_then(|file| file.metadata().map(|entry| (file, entry)))
            .map_err(|error| Error::reading(&self.on_disk(path), &error))?;
        self.spend(entry.len())?;
        Ok(entry.is_file().then(|| file.take(entry.len())))
    }

    fn spend(&self, bytes: u64) -> Result<()> {
        let Disk { folder, files, bytes: total, .. } = &*self.disk;
        files.set(files.get() + 1);
        total.set(total.get().saturating_add(bytes));
        if files.get() > FILES {
            return Err(Error::past_limit(format!("more than {FILES} files under {folder:?} would be looked at")));
        }
        if total.get() > TOTAL_BYTES {
            return Err(Error::past_limit(format!(
                "more than {} GiB under {folder:?} would be read",
                TOTAL_BYTES >> 30
            )));
        }
        Ok(())
    }
}

pub fn read_document(name: &Path, source: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(DOCUMENT_BYTES + 1).read_to_end(&mut bytes).map_err(|error| Error::reading(name, &error))?;
    if bytes.len() as u64 > DOCUMENT_BYTES {
        return Err(Error::past_limit(format!("{name:?} is larger than {} MiB", DOCUMENT_BYTES >> 20)));
    }
    Ok(bytes)
}

pub fn join(folder: &str, path: &str) -> String {
    if folder.is_empty() || path.is_empty() { format!("{folder}{path}") } else { format!("{folder}/{path}") }
}

/// The rest of `path`, if it lies below `folder`.
pub fn within<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

/// Windows' drives and devices are refused everywhere, so that a record gets one verdict on every system.
fn is_portable(path: &str) -> bool {
    let has_drive = matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    let is_device = |segment: &str| {
        let stem = segment.split(['.', ':']).next().unwrap_or("").trim_end().to_ascii_uppercase();
        let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
        matches!(&*stem, "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$")
            || port.is_some_and(|digit| digit.chars().count() == 1 && "123456789¹²³".contains(digit))
    };
    let is_odd = |c: char| c.is_control() || (cfg!(windows) && c == ':');
    is_safe_path(path) && !has_drive && !path.contains(is_odd) && !path.split('/').any(is_device)
}
