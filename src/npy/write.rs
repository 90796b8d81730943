//! Writes arrays as `numpy.load` reads them.

use super::Header;
use crate::runtime::ArrayRef;
use std::io::{self, Write};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// Writes one array as an `.npy` file.
pub fn write_npy(array: &ArrayRef<'_>, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&Header::encode(array.shape()))?;
    out.write_all(array.bytes())
}

/// Writes an uncompressed `.npz` file whose members are `arr_0`, `arr_1` and so on.
pub fn write_npz(arrays: &[ArrayRef<'_>], out: &mut dyn Write) -> io::Result<()> {
    let mut archive = ZipWriter::new_stream(out);
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    for (index, array) in arrays.iter().enumerate() {
        archive.start_file(format!("arr_{index}.npy"), options)?;
        write_npy(array, &mut archive)?;
    }
    archive.finish()?;
    Ok(())
}
