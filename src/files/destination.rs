//! Writes a file whole or not at all, and a stream as it comes.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// What writing to a path means.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Destination {
    /// A regular file, present or not, with every link on the way to it resolved.
    File(PathBuf),
    /// A device, a pipe or an inherited descriptor, which must be neither replaced nor cut short.
    Stream(PathBuf),
    Stdout,
    Stderr,
}

impl Destination {
    /// Touches nothing, so a bad path can be refused before any work. `-` is standard output.
    pub fn of(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::Stdout);
        }
        let descriptors = fs::canonicalize("/dev/fd").ok();
        let mut path = std::path::absolute(path)?;
        // One link at a time: the last may dangle, or be a descriptor that leads on to a file.
        for _ in 0..=MAX_LINKS {
            let names_directory = path.as_os_str().as_encoded_bytes().ends_with(b"/");
            let name = path.file_name().filter(|_| !names_directory);
            let (directory, name) = path.parent().zip(name).ok_or(ErrorKind::IsADirectory)?;
            let directory = directory.canonicalize()?;
            let resolved = directory.join(name);
            if Some(&directory) == descriptors.as_ref() {
                return Ok(match name.to_str() {
                    Some("1") => Self::Stdout,
                    Some("2") => Self::Stderr,
                    _ => Self::Stream(resolved),
                });
            }
            match resolved.symlink_metadata() {
                Ok(found) if found.is_symlink() => path = directory.join(resolved.read_link()?),
                Ok(found) if found.is_dir() => return Err(ErrorKind::IsADirectory.into()),
                Ok(found) if !found.is_file() => return Ok(Self::Stream(resolved)),
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => return Ok(Self::File(resolved)),
            }
        }
        Err(io::Error::other("its links go round in a circle"))
    }

    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            _ => None,
        }
    }

    pub fn write(&self, content: impl AsRef<[u8]>) -> io::Result<()> {
        self.write_with(|out| out.write_all(content.as_ref()))
    }

    /// A file stays as it was unless `write` succeeds and all of it has reached the disk.
    pub fn write_with<T, E: From<io::Error>>(
        &self,
        write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut stream: Box<dyn Write + Send> = match self {
            Self::File(path) => return replace(path, write),
            Self::Stream(path) => Box::new(File::options().append(true).open(path)?),
            Self::Stdout => Box::new(io::stdout()),
            Self::Stderr => Box::new(io::stderr()),
        };
        let written = write(&mut stream)?;
        stream.flush()?;
        Ok(written)
    }
}

fn replace<T, E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T, E>,
) -> Result<T, E> {
    // Made like any other file, where a temporary one would be private to its owner.
    let mut draft = tempfile::Builder::new()
        .prefix("census-")
        .suffix(".partial")
        .make_in(path.parent().unwrap_or(path), |path| File::create_new(path))?;
    if let Ok(old) = fs::metadata(path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    let written = write(draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    draft.persist(path).map_err(|failed| failed.error)?;
    Ok(written)
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use tempfile::TempDir;

    use super::*;

    #[test]
    fn a_link_is_kept_and_its_target_is_replaced_whole_or_not_at_all() {
        let directory = TempDir::new().unwrap();
        let [link, target] = ["link", "target"].map(|name| directory.path().join(name));
        symlink("target", &link).unwrap();
        Destination::of(&link).unwrap().write("first").unwrap();
        fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();

        let destination = Destination::of(&link).unwrap();
        let torn = destination.write_with(|out| {
            out.write_all(b"half")?;
            Err::<(), _>(io::Error::other("the disk is full"))
        });
        assert!(torn.is_err());
        assert_eq!(fs::read_to_string(&target).unwrap(), "first");

        destination.write("second").unwrap();
        assert_eq!(fs::read_to_string(&target).unwrap(), "second");
        assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o640);
        assert!(link.is_symlink());
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 2);
    }

    #[test]
    fn what_is_no_file_is_a_stream_or_an_error() {
        let of = |path: &str| Destination::of(Path::new(path)).unwrap();
        for path in ["-", "/dev/stdout", "/dev/fd/1"] {
            assert_eq!(of(path), Destination::Stdout);
        }
        assert_eq!(of("/dev/stderr"), Destination::Stderr);
        assert_eq!(of("/dev/null"), Destination::Stream("/dev/null".into()));

        let directory = TempDir::new().unwrap();
        symlink("circle", directory.path().join("circle")).unwrap();
        for name in [".", "..", "new/", "missing/file", "circle"] {
            assert!(Destination::of(&directory.path().join(name)).is_err(), "{name}");
        }
    }
}
