//! What becomes of a run's results: compared, saved or printed.

use crate::common::{self, Failure, failure};
use crate::inputs::ArrayFiles;
use hlo_bridge::ir::ElementType;
use hlo_bridge::npy::{write_npy, write_npz};
use hlo_bridge::runtime::{Array, Tolerance, worst_difference};
use std::path::Path;

/// An array of more elements than this is abridged, to `EDGE` entries at each end of each dimension.
const MAX_PRINTED: usize = 1000;
const EDGE: usize = 3;

pub fn compare(
    program: &str,
    results: &[Array],
    expected: &mut ArrayFiles,
    tolerance: Tolerance,
) -> Result<(), Failure> {
    let shapes: Vec<_> = results.iter().map(|result| result.shape().clone()).collect();
    let mut complaints = Vec::new();
    for (index, (result, expected)) in results.iter().zip(expected.read(&shapes)?).enumerate() {
        if let Some(worst) = worst_difference(result.shape(), result.bytes(), expected.bytes(), tolerance) {
            complaints.push(failure(program, format!("result {index}, {}: {worst}", result.shape())).to_string());
        }
    }
    if complaints.is_empty() { Ok(()) } else { Err(complaints.join("\n").into()) }
}

pub fn write(results: &[Array], path: Option<&Path>) -> Result<(), Failure> {
    let views: Vec<_> = results.iter().map(Array::view).collect();
    let Some(file) = path else {
        return common::write(None, |out| results.iter().try_for_each(|result| writeln!(out, "{}", text(result))));
    };
    match &views[..] {
        _ if file.extension().is_none_or(|extension| extension != "npy") => {
            common::write(path, |out| write_npz(&views, out))
        }
        [only] => common::write(path, |out| write_npy(only, out)),
        _ => Err(failure(file.display(), format!("an .npy holds one array, not {}; name an .npz", views.len()))),
    }
}

/// The shape, and the values as HLO text has them, a row to a line.
fn text(array: &Array) -> String {
    let shape = array.shape();
    let mut printer = Printer {
        element: shape.element,
        is_abridged: array.bytes().len() / shape.element.bytes() > MAX_PRINTED,
        text: format!("{shape}{}", if shape.rank() > 1 && !array.bytes().is_empty() { "\n" } else { " " }),
    };
    printer.print(array.bytes(), &shape.dims, 1);
    printer.text
}

struct Printer {
    element: ElementType,
    is_abridged: bool,
    text: String,
}

impl Printer {
    fn print(&mut self, bytes: &[u8], dims: &[i64], depth: usize) {
        let Some((&size, inner)) = dims.split_first() else { return self.element.write_text(bytes, &mut self.text) };
        let size = if bytes.is_empty() { 0 } else { size as usize };
        let separator = if inner.is_empty() { ", ".to_owned() } else { format!(",\n{:depth$}", "") };
        let skipped = if self.is_abridged && size > 2 * EDGE { EDGE..size - EDGE } else { size..size };
        self.text.push('{');
        for index in (0..skipped.start).chain(skipped.end..size) {
            if index > 0 {
                self.text += &separator;
            }
            if index == skipped.end {
                self.text += &format!("...{separator}");
            }
            let length = bytes.len() / size;
            self.print(&bytes[index * length..][..length], inner, depth + 1);
        }
        self.text.push('}');
    }
}
