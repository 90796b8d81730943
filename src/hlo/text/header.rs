//! The text before a module's computations: its attributes and its stack-frame tables.

use super::cursor::Keys;
use super::{Cursor, Output, PrintOptions, Syntax, parser};
use crate::hlo::{
    DebugAttribute, InputOutputAlias, Module, OriginalArray, ParameterPart, RecoveryEntry, Result, StackFrame,
    StackFrames,
};

const LOG_MODES: [(&str, i32); 4] = [("default", 1), ("fusion_debugger", 2), ("no_fusion", 3), ("guaranteed", 4)];

impl Syntax for InputOutputAlias {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let output_index = cursor.read()?;
        cursor.expect(b':')?;
        cursor.enclosed(b"()", |cursor| {
            let input = cursor.read()?;
            let must_alias = cursor.eat(b',') && cursor.choice([("may-alias", false), ("must-alias", true)])?;
            Ok(Self { output_index, input, must_alias })
        })
    }

    fn write(&self, out: &mut Output) {
        out.put(&self.output_index).str(": (").put(&self.input);
        out.str(if self.must_alias { ", must-alias)" } else { ", may-alias)" });
    }
}

impl Syntax for ParameterPart {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        cursor.pair(b',').map(|(parameter, index)| Self { parameter, index })
    }

    fn write(&self, out: &mut Output) {
        out.int(self.parameter).str(", ").put(&self.index);
    }
}

impl Syntax for RecoveryEntry {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let (removed, replacement) = cursor.pair(b':')?;
        let recovery = |cursor: &mut Cursor| {
            let (start, text) = (cursor.offset(), cursor.text()?);
            parser::parse(cursor.within(&text)).map_err(|error| cursor.error_since(start, error))
        };
        Ok(Self { removed, replacement, recovery: cursor.eat(b',').then(|| cursor.nested(recovery)).transpose()? })
    }

    fn write(&self, out: &mut Output) {
        out.str("  ").put(&self.removed).str(" : ").put(&self.replacement);
        if let Some(module) = &self.recovery {
            out.str(",\n  \"").str(&module.to_string().replace('\\', "\\\\").replace('"', "\\\"")).str("\"");
        }
    }
}

impl Syntax for DebugAttribute {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let mut debug = Self::default();
        cursor.entries(|cursor, key| {
            match key.text {
                "log_mode" => debug.log_mode = cursor.choice(LOG_MODES)?,
                "callback_id" => debug.callback_id = cursor.read()?,
                "partitioned" => debug.partitioned = cursor.read()?,
                "op_id" => debug.op_id = cursor.read()?,
                _ => return Err(key.unknown("a debug attribute")),
            }
            Ok(())
        })?;
        Ok(debug)
    }

    fn write(&self, out: &mut Output) {
        let mode = LOG_MODES.iter().find(|(_, number)| *number == self.log_mode);
        let parts = [
            mode.map(|(mode, _)| format!("log_mode={mode}")),
            (self.callback_id != 0).then(|| format!("callback_id={}", self.callback_id)),
            self.partitioned.then(|| "partitioned=true".into()),
            // XLA cannot read empty braces here.
            (self.op_id != 0 || *self == Self::default()).then(|| format!("op_id={}", self.op_id)),
        ];
        out.str("{").join(",", parts.iter().flatten(), |out, part| out.str(part)).str("}");
    }
}

impl Syntax for (OriginalArray, Vec<DebugAttribute>) {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let array = cursor.read()?;
        cursor.expect(b':')?;
        Ok((array, if cursor.peek() == b'(' { cursor.list(b"()", Cursor::read)? } else { vec![cursor.read()?] }))
    }

    fn write(&self, out: &mut Output) {
        out.str("  ").put(&self.0).str(":(").join(",", &self.1, Output::put).str(")");
    }
}

/// XLA writes a frame's parent plus one.
impl Syntax for StackFrames {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let frame = |cursor: &mut Cursor| cursor.read().map(|frame| with_parent_moved(frame, -1));
        Ok(Self {
            file_names: cursor.table("FileNames", Cursor::text)?,
            function_names: cursor.table("FunctionNames", Cursor::text)?,
            locations: cursor.table("FileLocations", Cursor::read)?,
            frames: cursor.table("StackFrames", frame)?,
        })
    }

    fn write(&self, out: &mut Output) {
        out.table("FileNames", &self.file_names, Output::string);
        out.table("FunctionNames", &self.function_names, Output::string);
        out.table("FileLocations", &self.locations, Output::put);
        out.table("StackFrames", &self.frames, |out, &frame| out.put(&with_parent_moved(frame, 1)));
        out.str("\n");
    }
}

fn with_parent_moved(frame: StackFrame, step: i32) -> StackFrame {
    StackFrame { parent_frame_id: frame.parent_frame_id.wrapping_add(step), ..frame }
}

impl Cursor<'_> {
    /// The attributes that follow a module's name.
    pub fn module_attributes(&mut self, module: &mut Module) -> Result<()> {
        let flags = |cursor: &mut Self| if cursor.peek() == b'{' { cursor.read() } else { Ok(vec![cursor.read()?]) };
        let count = |cursor: &mut Self| cursor.integer().map(|count| Some(count).filter(|&count| count != 1));
        let mut seen = Keys::default();
        while self.eat(b',') {
            let key = seen.add(self.key()?)?;
            match key.text {
                "is_scheduled" => module.is_scheduled = self.read()?,
                "input_output_alias" => module.aliases = self.list(b"{}", Self::read)?,
                "buffer_donor" => module.donors = self.list(b"{}", |cursor| cursor.enclosed(b"()", Self::read))?,
                "alias_passthrough_params" => module.alias_passthrough_params = self.read()?,
                "entry_computation_layout" => module.entry_layout = Some(self.read()?),
                "allow_spmd_sharding_propagation_to_parameters" => {
                    module.propagate_sharding_to_parameters = flags(self)?
                }
                "allow_spmd_sharding_propagation_to_output" => module.propagate_sharding_to_output = flags(self)?,
                "replica_count" => module.replica_count = count(self)?,
                "num_partitions" => module.num_partitions = count(self)?,
                "frontend_attributes" => module.frontend_attributes = self.read()?,
                "backend_config" => module.backend_config = self.config()?,
                "debug_attributes" => module.debug_attributes = self.list(b"{}", Self::read)?,
                "origin_recovery_table" => {
                    self.expect(b'{')?;
                    while !self.eat(b'}') {
                        module.recovery_table.push(self.read()?);
                    }
                }
                _ => return Err(key.unknown("a module")),
            }
        }
        Ok(())
    }

    fn table<T>(&mut self, title: &str, row: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect_word(title)?;
        let mut rows = Vec::new();
        while self.peek().is_ascii_digit() {
            self.wide_integer()?;
            rows.push(row(self)?);
        }
        Ok(rows)
    }
}

impl Output<'_> {
    pub fn header(&mut self, module: &Module, options: &PrintOptions) {
        self.str("HloModule ").name(&module.name, false);
        self.attribute("is_scheduled", module.is_scheduled.then_some(&true));
        if !module.aliases.is_empty() {
            self.str(", input_output_alias={ ").join(", ", &module.aliases, Self::put).str(" }");
        }
        if !module.donors.is_empty() {
            self.str(", buffer_donor={ (").join("), (", &module.donors, Self::put).str(") }");
        }
        self.attribute("alias_passthrough_params", module.alias_passthrough_params.then_some(&true));
        self.attribute("entry_computation_layout", Some(&module.written_layout()));
        for (name, flags) in [
            ("allow_spmd_sharding_propagation_to_parameters", &module.propagate_sharding_to_parameters),
            ("allow_spmd_sharding_propagation_to_output", &module.propagate_sharding_to_output),
        ] {
            self.attribute(name, Some(flags).filter(|flags| !flags.is_empty()));
        }
        self.attribute("replica_count", module.replica_count.as_ref());
        self.attribute("num_partitions", module.num_partitions.as_ref());
        self.attribute("frontend_attributes", Some(&module.frontend_attributes).filter(|map| !map.is_empty()));
        self.config(&module.backend_config, options);
        if !module.recovery_table.is_empty() {
            self.str(", origin_recovery_table={\n").join("\n", &module.recovery_table, Self::put).str("\n}");
        }
        if !module.debug_attributes.is_empty() {
            self.str(",\ndebug_attributes={\n").join(",\n", &module.debug_attributes, Self::put).str("\n}");
        }
        self.str("\n\n");
        if options.metadata && module.stack_frames != StackFrames::default() {
            self.put(&module.stack_frames);
        }
    }

    fn table<T>(&mut self, title: &str, rows: impl IntoIterator<Item = T>, write: impl Fn(&mut Self, T) -> &mut Self) {
        self.str(title).str("\n");
        for (number, row) in (1..).zip(rows) {
            write(self.int(number).str(" "), row).str("\n");
        }
        self.str("\n");
    }
}
