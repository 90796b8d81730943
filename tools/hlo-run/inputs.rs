//! The arrays that a program runs on: from files, from its snapshot, or random.

use crate::common::{Failure, failure, note};
use hlo_bridge::Program;
use hlo_bridge::ir::{ArrayShape, Literal};
use hlo_bridge::npy::{Header, NpyFile};
use hlo_bridge::runtime::Array;
use std::fmt::Display;
use std::path::PathBuf;

/// The arrays of some files, in order, that are meant as a program's parameters or its results.
pub struct ArrayFiles {
    files: Vec<NpyFile>,
    program: String,
    role: &'static str,
}

impl ArrayFiles {
    pub fn open(paths: &[PathBuf], program: &str, role: &'static str) -> Result<Self, Failure> {
        Ok(Self {
            files: paths.iter().map(NpyFile::open).collect::<Result<_, _>>()?,
            program: program.to_owned(),
            role,
        })
    }

    /// Checks the arrays against `shapes`, and returns those with their symbolic dimensions fixed.
    pub fn fit(&self, shapes: &[ArrayShape]) -> Result<Vec<ArrayShape>, Failure> {
        let (headers, role): (Vec<_>, _) = (self.files.iter().flat_map(NpyFile::headers).collect(), self.role);
        let problem = match shapes.iter().zip(&headers).position(|(shape, header)| !fits(header, shape)) {
            _ if headers.len() != shapes.len() => format!("{} array(s) for {} {role}(s)", headers.len(), shapes.len()),
            Some(index) => format!("{role} {index} is {}, but its array is {}", shapes[index], headers[index]),
            None => {
                let fixed =
                    |(shape, header): (&ArrayShape, &Header)| ArrayShape::new(shape.element, header.dims.clone());
                return Ok(shapes.iter().zip(headers).map(fixed).collect());
            }
        };
        let lists = format!("  the program's {role}s: {}\n  the arrays given: {}", list(shapes), list(&headers));
        Err(failure(&self.program, format!("{problem}\n{lists}")))
    }

    pub fn read(&mut self, shapes: &[ArrayShape]) -> Result<Vec<Array>, Failure> {
        self.fit(shapes)?;
        check_memory(&self.program, shapes)?;
        let (mut arrays, mut shapes) = (Vec::new(), shapes.iter());
        for file in &mut self.files {
            for (index, shape) in (0..file.headers().len()).zip(&mut shapes) {
                arrays.push(file.read(index, shape.element)?);
            }
        }
        Ok(arrays)
    }
}

fn fits(header: &Header, shape: &ArrayShape) -> bool {
    let size_fits = |(dimension, (&size, &wanted)): (usize, (&i64, &i64))| {
        size == wanted || wanted == ArrayShape::UNBOUNDED || shape.is_dynamic_dimension(dimension) && size < wanted
    };
    header.holds(shape.element)
        && header.dims.len() == shape.rank()
        && header.dims.iter().zip(&shape.dims).enumerate().all(size_fits)
}

fn list(items: &[impl Display]) -> String {
    format!("({})", items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
}

/// Arrays that each fit in memory need not fit together.
pub fn check_memory(program: &str, shapes: &[ArrayShape]) -> Result<(), Failure> {
    let bytes = shapes.iter().fold(0usize, |sum, shape| sum.saturating_add(shape.byte_size().unwrap_or(usize::MAX)));
    if bytes > Array::memory_limit() {
        return Err(failure(program, format!("out of memory: {} need {bytes} bytes", list(shapes))));
    }
    Ok(())
}

/// A snapshot's saved arguments, or else random values.
pub fn without_files(program: &Program, shapes: &[ArrayShape], seed: u64) -> Result<Vec<Array>, Failure> {
    let name = program.name();
    check_memory(name, shapes)?;
    let mut saved = program.saved_arguments()?;
    if saved.is_empty() {
        if !shapes.is_empty() {
            note(format_args!("{name}: note: no --inputs, so the parameters get random values from seed {seed}"));
        }
        let random = |(shape, index): (&ArrayShape, u64)| Array::random(shape.clone(), seed.rotate_left(32) ^ index);
        return shapes.iter().zip(0..).map(random).collect::<Result<_, _>>().map_err(|error| failure(name, error));
    }
    note(format_args!("{name}: note: no --inputs, so the parameters get the snapshot's saved arguments"));
    let mut arrays = Vec::new();
    saved.reverse();
    while let Some(literal) = saved.pop() {
        match literal {
            Literal::Array(literal) => {
                arrays.push(Array::from_literal(&literal).map_err(|error| failure(name, error))?)
            }
            Literal::Tuple(elements) => saved.extend(elements.into_iter().rev()),
            Literal::Elided(shape) => {
                return Err(failure(name, format!("the snapshot has no data for its {shape} argument")));
            }
        }
    }
    Ok(arrays)
}
