//! Where a command's result goes. A file is replaced whole or not at all.

use super::{Failure, failure, progress};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

/// Output that has been written, but has not yet taken the place of the old file. Dropping it discards it.
pub struct Output<'a> {
    path: &'a Path,
    replacement: Option<Replacement>,
}

/// A file beside the one that it is to become.
struct Replacement {
    draft: PathBuf,
    target: PathBuf,
}

impl Drop for Replacement {
    fn drop(&mut self) {
        // It is gone already if it was committed.
        let _ = fs::remove_file(&self.draft);
    }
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
        let renamed = self.replacement.map_or(Ok(()), |file| fs::rename(&file.draft, &file.target));
        renamed.map_err(|error| failure(self.path.display(), error))
    }
}

fn write_to(
    path: Option<&Path>,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<Option<Replacement>> {
    let fill = |file: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        fill(&mut out)?;
        out.flush()
    };
    // As a file, because `Stdout` would search every write for line ends.
    let Some(path) = path else {
        return fill(&mut File::from(io::stdout().as_fd().try_clone_to_owned()?)).map(|()| None);
    };
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fill(&mut File::create(path)?).map(|()| None);
    }
    // A link stays, and its target is replaced.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let draft = target.with_file_name(format!(".hlo-bridge-{:016x}", fastrand::u64(..)));
    let mut file = File::create_new(&draft)?;
    let replacement = Replacement { draft, target };
    old.iter().try_for_each(|old| file.set_permissions(old.permissions()))?;
    fill(&mut file)?;
    // Waiting for the disk takes longer than most conversions, so it is done only where a crash could cost a file.
    old.iter().try_for_each(|_| file.sync_data())?;
    Ok(Some(replacement))
}
