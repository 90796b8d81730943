//! Reads the headers of a file first, so that a wrong file is refused before any of its data is loaded.

use super::Header;
use crate::ir::{ArrayShape, ElementType};
use crate::runtime::Array;
use std::error::Error;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use zip::ZipArchive;

/// Why a file of arrays could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: error: {cause}", path.display())]
pub struct NpyError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: Box<dyn Error + Send + Sync>,
}

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

trait Seekable: BufRead + Seek {}

impl<T: BufRead + Seek> Seekable for T {}

/// An `.npy` file of one array, or an `.npz` file whose arrays are named `arr_0`, `arr_1` and so on.
pub struct NpyFile {
    path: PathBuf,
    headers: Vec<Header>,
    source: Source,
}

enum Source {
    Single(Box<dyn Seekable>),
    Archive(ZipArchive<Box<dyn Seekable>>),
}

impl NpyFile {
    /// Opens a file of either kind, whatever its name.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, NpyError> {
        let path = path.as_ref().to_owned();
        match Source::open(&path).and_then(|mut source| Ok((source.headers()?, source))) {
            Ok((headers, source)) => Ok(Self { path, headers, source }),
            Err(cause) => Err(NpyError { path, cause }),
        }
    }

    /// One for each array.
    pub fn headers(&self) -> &[Header] {
        &self.headers
    }

    /// Loads an array as elements of a type that its header [holds](Header::holds).
    pub fn read(&mut self, index: usize, element: ElementType) -> Result<Array, NpyError> {
        let array = self.source.member(index).and_then(|mut member| read_array(&mut member, element));
        array.map_err(|cause| NpyError { path: self.path.clone(), cause })
    }
}

impl Source {
    fn open(path: &Path) -> Outcome<Self> {
        let mut file = File::open(path)?;
        let mut file: Box<dyn Seekable> = if file.metadata()?.is_file() {
            Box::new(BufReader::new(file))
        } else {
            let mut piped = Vec::new();
            file.read_to_end(&mut piped)?;
            Box::new(io::Cursor::new(piped))
        };
        Ok(if file.fill_buf()?.starts_with(b"PK") {
            Self::Archive(ZipArchive::new(file).map_err(|error| format!("the .npz is damaged or cut short ({error})"))?)
        } else {
            Self::Single(file)
        })
    }

    fn headers(&mut self) -> Outcome<Vec<Header>> {
        let count = if let Self::Archive(archive) = self { archive.len() } else { 1 };
        (0..count).map(|index| Ok(Header::read(&mut self.member(index)?)?)).collect()
    }

    fn member(&mut self, index: usize) -> Outcome<Box<dyn Read + '_>> {
        match self {
            Self::Single(file) if index == 0 => Ok(file.rewind().map(|()| Box::new(file))?),
            Self::Single(_) => Err("an .npy file has only one array".into()),
            Self::Archive(archive) => match archive.index_for_name(&format!("arr_{index}.npy")) {
                Some(place) => Ok(Box::new(archive.by_index(place)?)),
                None => Err(format!(
                    "there is no arr_{index}, and names do not give an order; save the arrays as numpy.savez(file, *arrays)"
                )
                .into()),
            },
        }
    }
}

fn read_array(file: &mut dyn Read, element: ElementType) -> Outcome<Array> {
    let header = Header::read(file)?;
    if !header.holds(element) {
        return Err(format!("{header} cannot be read as {element}").into());
    }
    let mut array = Array::zeros(ArrayShape::new(element, header.dims.iter().copied()))?;
    file.read_exact(array.bytes_mut()).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => io::Error::other(format!("the file ends before the data of {header} does")),
        _ => error,
    })?;
    // Reading past the end is also what makes an archive test its checksum.
    if file.read(&mut [0])? != 0 {
        return Err(format!("there is more after the data of {header}; save several arrays with numpy.savez").into());
    }
    let bytes = array.bytes_mut();
    if element == ElementType::Pred {
        bytes.iter_mut().for_each(|byte| *byte = (*byte != 0).into());
    } else if element.bits() < 8 {
        bytes.iter_mut().for_each(|byte| *byte &= (1 << element.bits()) - 1);
    } else if header.big_endian {
        bytes.chunks_exact_mut(element.real().bytes()).for_each(<[u8]>::reverse);
    }
    if header.fortran_order && header.dims.len() > 1 { from_column_major(&array) } else { Ok(array) }
}

fn from_column_major(saved: &Array) -> Outcome<Array> {
    let mut array = Array::zeros(saved.shape().clone())?;
    if saved.bytes().is_empty() {
        return Ok(array);
    }
    let (width, mut stride) = (saved.shape().element.bytes(), 1);
    let sizes = saved.shape().dims.iter().map(|&size| size as usize);
    let mut axes: Vec<_> = sizes
        .map(|size| {
            stride *= size;
            (0, size, stride / size)
        })
        .collect();
    let mut from = 0;
    for element in array.bytes_mut().chunks_exact_mut(width) {
        element.copy_from_slice(&saved.bytes()[from * width..][..width]);
        for (index, size, stride) in axes.iter_mut().rev() {
            (*index, from) = (*index + 1, from + *stride);
            if index < size {
                break;
            }
            (*index, from) = (0, from - *size * *stride);
        }
    }
    Ok(array)
}
