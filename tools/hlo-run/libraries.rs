//! The `--ffi` argument.

use crate::common::{Failure, failure};
use hlo_bridge::ffi::{Library, Registry};
use std::str::FromStr;

#[derive(Clone)]
pub struct LibraryArgument {
    path: String,
    bindings: Vec<(String, String)>,
}

impl FromStr for LibraryArgument {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Both a path and a target may hold colons, so the path is the part that names a file.
        let ends = text.match_indices(':').map(|(end, _)| end);
        let end = ends.clone().chain([text.len()]).find(|&end| std::path::Path::new(&text[..end]).is_file());
        let (path, bindings) = text.split_at(end.or({ ends }.next()).unwrap_or(text.len()));
        let bindings = bindings.trim_start_matches(':').split_terminator(',').map(|binding| {
            let (target, symbol) =
                binding.rsplit_once('=').ok_or(format!("expected TARGET=SYMBOL, not `{binding}`"))?;
            Ok((target.to_owned(), symbol.to_owned()))
        });
        Ok(Self { path: path.to_owned(), bindings: bindings.collect::<Result<_, String>>()? })
    }
}

/// The built-in handlers, and those of the libraries.
pub fn registry(libraries: &[LibraryArgument]) -> Result<Registry, Failure> {
    let mut registry = Registry::default();
    for LibraryArgument { path, bindings } in libraries {
        // SAFETY: the user asked for this library to be run.
        let mut library = unsafe { Library::open(path) }.map_err(|error| failure(path, error))?;
        for (target, symbol) in bindings {
            library.bind(target, symbol).map_err(|error| failure(path, error))?;
        }
        registry.add_library(library);
    }
    Ok(registry)
}
