//! Where a command's result goes. A file is replaced whole or not at all.

use super::{Failure, failure, progress};
use atomic_write_file::AtomicWriteFile;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::path::Path;

/// Output that has been written, but has not yet taken the place of the old file. Dropping it discards it.
pub struct Output<'a> {
    path: &'a Path,
    replacement: Option<AtomicWriteFile>,
}

/// Writes a file, or standard output if there is no path.
pub fn write(path: Option<&Path>, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    Output::prepare(path, fill)?.commit()
}

impl<'a> Output<'a> {
    pub fn prepare(
        path: Option<&'a Path>,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self, Failure> {
        progress::stop();
        let path = path.filter(|path| path.as_os_str() != "-");
        let name = path.unwrap_or(Path::new("<stdout>"));
        match write_to(path, fill) {
            Ok(replacement) => Ok(Self { path: name, replacement }),
            // The reader has all that it wants.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(Self { path: name, replacement: None }),
            Err(error) => Err(failure(name.display(), error)),
        }
    }

    pub fn commit(self) -> Result<(), Failure> {
        self.replacement.map_or(Ok(()), AtomicWriteFile::commit).map_err(|error| failure(self.path.display(), error))
    }
}

fn write_to(
    path: Option<&Path>,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<Option<AtomicWriteFile>> {
    let fill = |file: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        fill(&mut out)?;
        out.flush()
    };
    let mut stream = match path {
        // As a file, because `Stdout` would search every write for line ends.
        None => File::from(io::stdout().as_fd().try_clone_to_owned()?),
        Some(path) if fs::metadata(path).is_ok_and(|found| !found.is_file()) => File::create(path)?,
        Some(path) => {
            // A link stays, and its target is replaced.
            let mut file = AtomicWriteFile::open(fs::canonicalize(path).as_deref().unwrap_or(path))?;
            return fill(&mut file).map(|()| Some(file));
        }
    };
    fill(&mut stream).map(|()| None)
}
