//! Opens a file so that a link, even one put there a moment ago, is not followed.

use std::fs::File;
use std::io;
use std::path::Path;

#[cfg(unix)]
pub fn without_links(folder: &Path, path: &str) -> io::Result<File> {
    use rustix::fs::{Mode, OFlags, openat};

    // Without NONBLOCK, opening a named pipe would wait for a writer.
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    path.split('/')
        .try_fold(File::open(folder)?, |parent, name| Ok(openat(&parent, name, flags, Mode::empty())?.into()))
}

/// Here the caller's look at each segment is the only guard.
#[cfg(not(unix))]
pub fn without_links(folder: &Path, path: &str) -> io::Result<File> {
    File::open(folder.join(path))
}

#[cfg(unix)]
#[test]
fn opening_itself_refuses_a_link_in_any_segment() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::fs::create_dir(folder.join("real")).unwrap();
    std::fs::write(folder.join("real/file"), "").unwrap();
    std::os::unix::fs::symlink("real", folder.join("linked")).unwrap();
    std::os::unix::fs::symlink("file", folder.join("real/link")).unwrap();
    let opens = |path| without_links(folder, path).is_ok();
    assert_eq!(["real/file", "linked/file", "real/link"].map(opens), [true, false, false]);
}
