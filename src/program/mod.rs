//! A program in any of the formats that we read, and the routes from it to HLO, to MLIR and to machine code.

mod format;
mod jax_export;
mod signature;

pub use format::Format;
pub use signature::parameter_shapes;

use crate::bridge::{self, ImportOptions};
use crate::codegen::{self, CompileOptions};
use crate::diagnostic::{Diagnostic, Report, Span};
use crate::ir::{ArrayShape, Literal};
use crate::mlir::Dialect;
use crate::runtime::Executable;
use crate::{hlo, mlir, passes, threads};
use melior::Context;
use melior::ir::Module;
use melior::ir::operation::OperationMutLike;
use melior::pass::PassManager;
use std::borrow::Cow;
use std::cell::LazyCell;
use std::path::Path;

/// The bytes of HLO that take longer to parse than a thread does to start.
const WORTH_A_THREAD: usize = 32 << 10;

/// The contents of a program's file. Its methods parse and verify it, and report errors with the file's name and line.
///
#[doc = include_str!("../../docs/library.md")]
#[derive(Clone)]
pub struct Program {
    name: String,
    source: Vec<u8>,
    format: Format,
    platforms: Vec<String>,
}

/// A parsed program, in either language.
pub enum Parsed<'c> {
    /// From HLO text or a proto.
    Hlo(Box<hlo::Module>),
    /// From MLIR in any form.
    Mlir(Module<'c>),
}

impl Program {
    /// Reads a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Report> {
        let name = path.as_ref().display().to_string();
        match std::fs::read(path) {
            Ok(source) => Ok(Self::new(name, source)),
            Err(error) => Err(Diagnostic::new(error.to_string()).report(&name, &[])),
        }
    }

    /// A program in memory. `name` stands for the file in errors.
    pub fn new(name: impl Into<String>, source: impl Into<Vec<u8>>) -> Self {
        let mut source = source.into();
        let mark = "\u{feff}".as_bytes();
        let whole = if source.starts_with(mark) { mark.len() } else { 0 }..source.len();
        let (program, platforms) =
            jax_export::read(&source).map_or((whole, Vec::new()), |it| (it.module, it.platforms));
        source.truncate(program.end);
        source.drain(..program.start);
        Self { name: name.into(), format: Format::detect(&source), source, platforms }
    }

    /// Says which platforms JAX exported the program for, in order. A serialized `Exported` says so itself, but its
    /// bare module does not.
    pub fn with_platforms(self, platforms: Vec<String>) -> Self {
        Self { platforms, ..self }
    }

    /// Overrides the format that was told from the content.
    pub fn with_format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// What errors call the file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The format that it is read as.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The program's bytes.
    pub fn source(&self) -> &[u8] {
        &self.source
    }

    /// Finds an error in this program's file.
    pub fn report(&self, error: Diagnostic) -> Report {
        error.report(&self.name, if self.is_text() { &self.source } else { &[] })
    }

    /// Parses the program, without checking its ops' shapes. `context` is called only for MLIR.
    pub fn parse<'c>(&self, context: impl FnOnce() -> &'c Context) -> Result<Parsed<'c>, Report> {
        if self.format != Format::Mlir {
            return self.parse_hlo().map(|module| Parsed::Hlo(module.into()));
        }
        let module = mlir::parse(context(), &self.source).map_err(|error| self.explain(error))?;
        Ok(Parsed::Mlir(self.note_platforms(module)))
    }

    /// As [`Self::parse`], for the last time: it frees a binary source, which errors do not quote.
    pub fn parse_once<'c>(&mut self, context: impl FnOnce() -> &'c Context) -> Result<Parsed<'c>, Report> {
        self.parse(context).inspect(|_| self.free_binary_source())
    }

    /// The verified program as HLO. `input_shapes` fixes symbolic dimensions.
    pub fn to_hlo(&self, input_shapes: Option<&[ArrayShape]>) -> Result<hlo::Module, Report> {
        let context = LazyCell::new(mlir::context);
        let (module, _) = match self.export_quickly(|| &context, input_shapes) {
            Some(exported) => exported,
            None => self.parse(|| &context)?.verified_hlo(input_shapes).map_err(|error| self.report(error))?,
        };
        Ok(module)
    }

    /// As [`Self::to_hlo`], for the last time. Any MLIR that it came from is left for the caller to free, or not.
    pub fn to_hlo_once<'c>(
        &mut self,
        context: impl Fn() -> &'c Context,
        input_shapes: Option<&[ArrayShape]>,
    ) -> Result<(hlo::Module, Option<Module<'c>>), Report> {
        match self.export_quickly(&context, input_shapes) {
            Some(exported) => Ok(exported),
            None => self.parse_once(context)?.verified_hlo(input_shapes).map_err(|error| self.report(error)),
        }
    }

    /// The verified program as MLIR. `options` apply if it is HLO.
    pub fn to_mlir<'c>(&self, context: &'c Context, options: &ImportOptions) -> Result<Module<'c>, Report> {
        let module = if self.format == Format::Mlir {
            let parsed = self.parse(|| context)?;
            parsed.verify().and_then(|()| parsed.into_mlir(context, options))
        } else {
            bridge::import(context, &self.hlo_beside(|| context, options.dialect)?.0, options)
        };
        module.map_err(|error| self.report(error))
    }

    /// As [`Self::to_mlir`], for the last time. MLIR too is respelled in the dialect that `options` names.
    pub fn to_dialect_once<'c>(
        &mut self,
        context: impl FnOnce() -> &'c Context,
        options: &ImportOptions,
    ) -> Result<Module<'c>, Report> {
        let module = if self.format == Format::Mlir {
            let context = context();
            let parsed = self.parse_once(|| context)?;
            parsed.verify().and_then(|()| parsed.into_dialect(context, options))
        } else {
            let (module, context) = self.hlo_beside(context, options.dialect)?;
            self.free_binary_source();
            bridge::import(context, &module, options)
        };
        module.map_err(|error| self.report(error))
    }

    /// Compiles the program for this machine.
    pub fn compile(&self, options: &CompileOptions) -> Result<Executable, Report> {
        let context = mlir::context();
        let module = self.to_mlir(&context, &ImportOptions::default())?;
        codegen::compile(&context, module, options).map_err(|error| self.report(error))
    }

    /// The arguments that a snapshot was taken with. Any other program has none.
    pub fn saved_arguments(&self) -> Result<Vec<Literal>, Report> {
        if self.format != Format::Proto {
            return Ok(Vec::new());
        }
        hlo::Snapshot::from_proto(&self.source).map(|snapshot| snapshot.arguments).map_err(|error| self.report(error))
    }

    fn parse_hlo(&self) -> Result<hlo::Module, Report> {
        let module = match self.format {
            Format::Proto => hlo::Snapshot::from_proto(&self.source).map(|snapshot| snapshot.module),
            _ => self.text().and_then(hlo::parse),
        };
        module.map_err(|error| self.explain(error))
    }

    /// Parses and verifies HLO, and meanwhile readies a context for it.
    fn hlo_beside<'c>(
        &self,
        context: impl FnOnce() -> &'c Context,
        dialect: Dialect,
    ) -> Result<(hlo::Module, &'c Context), Report> {
        let read = || {
            let module = self.parse_hlo()?;
            hlo::verify(&module).map(|()| module).map_err(|error| self.report(error))
        };
        let ready = || {
            let context = context();
            ["func", dialect.name()].into_iter().for_each(|name| _ = context.get_or_load_dialect(name));
            context
        };
        let (module, context) =
            if self.source.len() < WORTH_A_THREAD { (read(), ready()) } else { threads::join(read, ready) };
        Ok((module?, context))
    }

    /// Exports MLIR text without keeping track of positions. `None` if it is something else, or has an error to find.
    fn export_quickly<'c>(
        &self,
        context: impl FnOnce() -> &'c Context,
        input_shapes: Option<&[ArrayShape]>,
    ) -> Option<(hlo::Module, Option<Module<'c>>)> {
        let is_mlir_text = self.format == Format::Mlir && self.is_text();
        let module = is_mlir_text.then(|| mlir::parse_without_places(context(), &self.source))?.ok()?;
        Parsed::Mlir(self.note_platforms(module)).verified_hlo(input_shapes).ok()
    }

    fn free_binary_source(&mut self) {
        if !self.is_text() {
            self.source = Vec::new();
        }
    }

    fn explain(&self, error: Diagnostic) -> Report {
        self.report(format::explain(error, &self.source, self.format))
    }

    fn note_platforms<'c>(&self, mut module: Module<'c>) -> Module<'c> {
        if self.platforms.len() > 1 {
            let codec = mlir::Codec::of(&module);
            let names: Vec<_> = self.platforms.iter().map(|name| codec.string(name)).collect();
            module.as_operation_mut().set_attribute("jax.platforms", codec.array(&names));
        }
        module
    }

    fn is_text(&self) -> bool {
        self.format != Format::Proto && !mlir::is_bytecode(&self.source)
    }

    fn text(&self) -> Result<&str, Diagnostic> {
        str::from_utf8(&self.source).map_err(|error| {
            Diagnostic::new("this is not UTF-8; save the file as UTF-8")
                .at(Span::from(error.valid_up_to()..self.source.len()))
        })
    }
}

impl<'c> Parsed<'c> {
    /// Checks every op's operands, attributes and shape.
    pub fn verify(&self) -> Result<(), Diagnostic> {
        match self {
            Self::Hlo(module) => hlo::verify(module),
            Self::Mlir(module) => passes::verify(module),
        }
    }

    /// Exports the program, unless it is HLO already. That first expands the ops that HLO lacks, and fixes symbolic
    /// dimensions from `input_shapes`.
    pub fn to_hlo(&mut self, input_shapes: Option<&[ArrayShape]>) -> Result<Cow<'_, hlo::Module>, Diagnostic> {
        match self {
            Self::Hlo(_) if input_shapes.is_some() => {
                Err(Diagnostic::new("input shapes apply to MLIR, and this is HLO"))
            }
            Self::Hlo(module) => Ok(Cow::Borrowed(module)),
            Self::Mlir(module) => {
                input_shapes.map_or(Ok(()), |shapes| passes::refine_shapes(module, "main", shapes))?;
                passes::prepare_for_export(module)?;
                bridge::export(module).map(Cow::Owned)
            }
        }
    }

    /// As [`Self::to_hlo`], with no copy.
    fn verified_hlo(
        mut self,
        input_shapes: Option<&[ArrayShape]>,
    ) -> Result<(hlo::Module, Option<Module<'c>>), Diagnostic> {
        self.verify()?;
        let exported = match self.to_hlo(input_shapes)? {
            Cow::Owned(module) => module,
            Cow::Borrowed(_) => hlo::Module::default(),
        };
        Ok(match self {
            Self::Hlo(module) => (*module, None),
            Self::Mlir(module) => (exported, Some(module)),
        })
    }

    /// Imports the program, or else respells its ops in the dialect that `options` names.
    pub fn into_dialect(self, context: &'c Context, options: &ImportOptions) -> Result<Module<'c>, Diagnostic> {
        let Self::Mlir(mut module) = self else { return self.into_mlir(context, options) };
        let name = match options.dialect {
            Dialect::Stablehlo => "hlo-legalize-to-stablehlo",
            Dialect::Mhlo => "stablehlo-legalize-to-hlo",
        };
        let manager = PassManager::new(context);
        passes::LIBRARY.iter().filter(|pass| pass.name == name).for_each(|pass| manager.add_pass(pass.create()));
        mlir::run_passes(&manager, &mut module).map(|()| module)
    }

    /// Imports the program, unless it is MLIR already.
    pub fn into_mlir(self, context: &'c Context, options: &ImportOptions) -> Result<Module<'c>, Diagnostic> {
        match self {
            Self::Hlo(module) => bridge::import(context, &module, options),
            Self::Mlir(module) => Ok(module),
        }
    }
}
