//! The `--input-shapes` argument, for the commands that have it.

use hlo_bridge::ir::{ArrayShape, Shape};

#[derive(clap::Args)]
pub struct InputShapes {
    /// The parameters' shapes, to fix symbolic dimensions: 'f32[8,3],f32[8]'
    #[arg(long, value_name = "SHAPES", value_parser = parse_shapes)]
    input_shapes: Option<Box<[ArrayShape]>>,
}

impl InputShapes {
    pub fn get(&self) -> Option<&[ArrayShape]> {
        self.input_shapes.as_deref()
    }
}

fn parse_shapes(text: &str) -> Result<Box<[ArrayShape]>, String> {
    let shapes = hlo_bridge::hlo::parse_shapes(text).map_err(|error| error.message)?;
    let arrays = shapes.iter().flat_map(Shape::leaves).filter_map(Shape::as_array);
    arrays.map(|array| array.is_static().then(|| array.clone()).ok_or(format!("{array} has no fixed size"))).collect()
}
