//! Reads the ops, regions and values of a file.

use super::cursor::Cursor;
use super::entries::Entries;
use super::file::{OpName, since};
use super::{MAX_DEPTH, Result, damaged, lookup, unsupported, vhlo};
use crate::diagnostic::Diagnostic;
use crate::mlir::prelude::*;
use crate::mlir::{Codec, LocationKind, sys};
use melior::ir::{Attribute, Block, Location, Module, Operation, Region, Type, Value};
use std::rc::Rc;

/// The bits that say which parts an op has.
mod has {
    pub const ATTRIBUTES: u8 = 1;
    pub const RESULTS: u8 = 2;
    pub const OPERANDS: u8 = 4;
    pub const SUCCESSORS: u8 = 8;
    pub const REGIONS: u8 = 16;
    pub const USE_ORDERS: u8 = 32;
    pub const PROPERTIES: u8 = 64;
}

/// An artifact has these where VHLO's types meet the builtin ones. Here those are the same.
const CAST: &str = "builtin.unrealized_conversion_cast";

/// How an op's properties hold one of its attributes, as in dialect/HloBridge.h.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Required,
    Optional,
    Segments,
}

/// What an op name in the file stands for.
struct Kind {
    name: String,
    is_vhlo: bool,
    properties: Vec<(&'static str, Form)>,
}

impl Kind {
    fn of(codec: &Codec, &OpName { dialect, mnemonic, .. }: &OpName) -> Result<Self> {
        let refusal = || unsupported(format_args!("the op {dialect}.{mnemonic}"));
        if dialect == "vhlo" {
            let (op, names) = vhlo::versioned(mnemonic).ok_or_else(refusal)?;
            let name = format!("{}.{op}", if matches!(op, "func" | "call") { "func" } else { "stablehlo" });
            let properties = names.into_iter().map(|name| (name, Form::Required)).collect();
            return Ok(Self { name, is_vhlo: true, properties });
        }
        let name = format!("{dialect}.{mnemonic}");
        let spelled = match name.as_str() {
            "builtin.module" => "sym_name? sym_visibility?",
            "func.func" => "arg_attrs? function_type no_inline? res_attrs? sym_name sym_visibility?",
            "func.call" => "arg_attrs? callee no_inline? res_attrs?",
            "arith.constant" => "value",
            "func.return" | CAST => "",
            _ if matches!(dialect, "stablehlo" | "mhlo" | "chlo" | "sdy") && codec.has_operation(&name) => {
                return Ok(Self { properties: declared_properties(&name), name, is_vhlo: false });
            }
            _ => return Err(refusal()),
        };
        let property =
            |name: &'static str| name.strip_suffix('?').map_or((name, Form::Required), |it| (it, Form::Optional));
        Ok(Self { name, is_vhlo: false, properties: spelled.split_whitespace().map(property).collect() })
    }
}

/// Those of an op of our dialects.
fn declared_properties(op: &str) -> Vec<(&'static str, Form)> {
    let property = |position| {
        let mut form = 0;
        // SAFETY: the function takes any name and position, and the name that it returns is static.
        let name = unsafe { sys::name(sys::hloBridgeOperationGetProperty(sys::lend(op), position, &mut form)) };
        (!name.is_empty()).then(|| (name, [Form::Required, Form::Optional, Form::Segments][form as usize]))
    };
    (0..).map_while(property).collect()
}

pub(super) fn read_module<'c>(entries: &mut Entries<'c, '_>) -> Result<Module<'c>> {
    let mut cursor = entries.file.operations;
    let kinds = vec![None; entries.file.op_names.len()];
    let mut reader = Reader { entries, kinds, scope: Scope::default(), depth: 0 };
    // The top has a block's header but no values.
    let (count, _) = cursor.flagged()?;
    let mut operations = Vec::new();
    for _ in 0..count {
        operations.extend(reader.operation(&mut cursor, &mut Slots::default(), false)?);
    }
    if let [only] = &operations[..]
        && only.name().as_string_ref().as_str() == Ok("builtin.module")
    {
        return operations.pop().and_then(Module::from_operation).ok_or_else(|| damaged("it has no module"));
    }
    let module = Module::new(reader.entries.codec.location(LocationKind::Unknown));
    for operation in operations {
        module.body().append_operation(operation);
    }
    Ok(module)
}

/// The values that operands can refer to, by number. An isolated region starts again from zero.
#[derive(Default)]
struct Scope<'c> {
    /// For each open region, its first number and the values that it has defined so far.
    regions: Vec<(u64, Vec<Value<'c, 'c>>)>,
    /// The first number that no open region has claimed.
    end: u64,
}

/// How many more values the current region may define.
#[derive(Default)]
struct Slots(u64);

struct Reader<'c, 'f, 'e> {
    entries: &'e mut Entries<'c, 'f>,
    kinds: Vec<Option<Rc<Kind>>>,
    scope: Scope<'c>,
    depth: usize,
}

type Attributes<'c> = Vec<(&'c str, Attribute<'c>)>;

impl<'c, 'f> Reader<'c, 'f, '_> {
    /// `None` for a cast that changes nothing.
    fn operation(
        &mut self,
        cursor: &mut Cursor<'f>,
        slots: &mut Slots,
        in_function: bool,
    ) -> Result<Option<Operation<'c>>> {
        let index = cursor.unsigned()?;
        let kind = self.kind(index)?;
        let (parts, location) = (cursor.byte()?, self.entries.location(cursor)?);
        let attributes = self.attributes(cursor, index, &kind, parts)?;
        let results = if parts & has::RESULTS != 0 { self.entries.types(cursor)? } else { Vec::new() };
        let operands = if parts & has::OPERANDS != 0 { cursor.list(|it| self.value(it))? } else { Vec::new() };
        if parts & has::SUCCESSORS != 0 {
            return Err(unsupported("a branch"));
        }
        if parts & has::USE_ORDERS != 0 {
            skip_use_orders(cursor, results.len())?;
        }
        let regions =
            if parts & has::REGIONS != 0 { self.regions(cursor, kind.name == "func.func")? } else { Vec::new() };

        if kind.name == CAST && operands.iter().map(Value::r#type).eq(results.iter().copied()) {
            return self.define(slots, operands.into_iter()).map(|()| None);
        }
        let name =
            if in_function && kind.is_vhlo && kind.name == "stablehlo.return" { "func.return" } else { &kind.name };
        let operation = self.entries.codec.operation(name, &operands, &results, &attributes, regions, location);
        // SAFETY: a value is used only while its region is open, and the region owns the op from here on.
        self.define(slots, operation.results().map(|result| unsafe { Value::from_raw(result.to_raw()) }))?;
        Ok(Some(operation))
    }

    fn kind(&mut self, index: u64) -> Result<Rc<Kind>> {
        let name = lookup(&self.entries.file.op_names, index, "op name")?;
        Ok(match &mut self.kinds[index as usize] {
            Some(kind) => kind.clone(),
            unknown => unknown.insert(Rc::new(Kind::of(self.entries.codec, name)?)).clone(),
        })
    }

    fn attributes(&mut self, cursor: &mut Cursor, op_name: u64, kind: &Kind, parts: u8) -> Result<Attributes<'c>> {
        let (file, codec) = (self.entries.file, self.entries.codec);
        let is_declared = |name: &str| kind.properties.iter().any(|&(declared, _)| declared == name);
        // Before there were properties, they stood among the other attributes.
        let others = if parts & has::ATTRIBUTES != 0 { self.dictionary(cursor)? } else { Vec::new() };
        let (mut declared, mut others): (Vec<_>, Vec<_>) = others.into_iter().partition(|&(name, _)| is_declared(name));
        if parts & has::PROPERTIES != 0 {
            declared = match file.op_names[op_name as usize].was_registered {
                true => self.properties(*lookup(&file.properties, cursor.unsigned()?, "properties")?, kind)?,
                false => self.dictionary(cursor)?,
            };
        }
        if kind.is_vhlo {
            let op = kind.name.split_once('.').map_or("", |(_, op)| op);
            vhlo::Upgrade { codec, attributes: &mut declared }.run(op)?;
        }
        others.retain(|&(name, _)| declared.iter().all(|&(taken, _)| taken != name));
        declared.append(&mut others);
        Ok(declared)
    }

    fn dictionary(&mut self, cursor: &mut Cursor) -> Result<Attributes<'c>> {
        self.entries
            .attribute(cursor)?
            .as_dictionary()
            .ok_or_else(|| damaged("an op's attributes are not a dictionary"))
    }

    fn properties(&mut self, mut cursor: Cursor, kind: &Kind) -> Result<Attributes<'c>> {
        let is_native = |form| form == Form::Segments && self.entries.file.version >= since::NATIVE_SEGMENTS;
        let (native, plain): (Vec<_>, Vec<_>) = kind.properties.iter().partition(|&&(_, form)| is_native(form));
        let mut attributes = Vec::new();
        for (name, form) in plain {
            let value = match form {
                Form::Optional => self.entries.optional_attribute(&mut cursor)?,
                Form::Required | Form::Segments => Some(self.entries.attribute(&mut cursor)?),
            };
            attributes.extend(value.map(|value| (name, value)));
        }
        for (name, _) in native {
            attributes.push((name, self.entries.codec.integers32(&segments(&mut cursor)?)));
        }
        // A later version may have added optional attributes, which matter only if they are there.
        while !cursor.is_empty() {
            if cursor.unsigned()? != 0 {
                return Err(Diagnostic::new(format!(
                    "this MLIR bytecode has more attributes for {} than are known; only a portable artifact can be read by \
                 other versions than the one that wrote it",
                    kind.name
                )));
            }
        }
        Ok(attributes)
    }

    fn value(&self, cursor: &mut Cursor) -> Result<Value<'c, 'c>> {
        let number = cursor.unsigned()?;
        let region = self.scope.regions.iter().rfind(|(first, _)| *first <= number);
        let value = region.and_then(|(first, values)| values.get((number - first) as usize));
        value.copied().ok_or_else(|| damaged("a value is used where it is not defined"))
    }

    fn define(&mut self, slots: &mut Slots, values: impl Iterator<Item = Value<'c, 'c>>) -> Result<()> {
        for value in values {
            slots.0 = slots.0.checked_sub(1).ok_or_else(|| damaged("a region miscounts its values"))?;
            self.scope.regions.last_mut().into_iter().for_each(|(_, defined)| defined.push(value));
        }
        Ok(())
    }

    fn regions(&mut self, cursor: &mut Cursor<'f>, of_function: bool) -> Result<Vec<Region<'c>>> {
        if self.depth == MAX_DEPTH {
            return Err(Diagnostic::new(format!("regions nest more than {MAX_DEPTH} deep")));
        }
        let (count, is_isolated) = cursor.flagged()?;
        let mut section;
        let cursor = if is_isolated && self.entries.file.version >= since::REGION_SECTIONS {
            (_, section) = cursor.section()?;
            &mut section
        } else {
            cursor
        };
        let outer = is_isolated.then(|| std::mem::take(&mut self.scope));
        self.depth += 1;
        let regions = (0..count).map(|_| self.region(cursor, of_function)).collect();
        self.depth -= 1;
        if let Some(outer) = outer {
            self.scope = outer;
        }
        regions
    }

    fn region(&mut self, cursor: &mut Cursor<'f>, of_function: bool) -> Result<Region<'c>> {
        let region = Region::new();
        match cursor.unsigned()? {
            0 => return Ok(region),
            1 => {}
            _ => return Err(unsupported("a region of several blocks")),
        }
        let (mut slots, first) = (Slots(cursor.unsigned()?), self.scope.end);
        self.scope.end = first.saturating_add(slots.0);
        self.scope.regions.push((first, Vec::new()));

        let (count, has_arguments) = cursor.flagged()?;
        let arguments = if has_arguments { self.arguments(cursor)? } else { Vec::new() };
        let block = region.append_block(Block::new(&arguments));
        // SAFETY: a value is used only while its region is open.
        self.define(&mut slots, block.arguments().map(|argument| unsafe { Value::from_raw(argument.to_raw()) }))?;
        for _ in 0..count {
            if let Some(operation) = self.operation(cursor, &mut slots, of_function)? {
                block.append_operation(operation);
            }
        }
        self.scope.regions.pop();
        self.scope.end = first;
        Ok(region)
    }

    fn arguments(&mut self, cursor: &mut Cursor) -> Result<Vec<(Type<'c>, Location<'c>)>> {
        let (version, codec) = (self.entries.file.version, self.entries.codec);
        let arguments = cursor.list(|cursor| {
            let (ty, has_location) =
                if version < since::OPTIONAL_LOCATIONS { (cursor.unsigned()?, true) } else { cursor.flagged()? };
            let location = has_location.then(|| self.entries.location(cursor)).transpose()?;
            Ok((self.entries.type_at(ty)?, location.unwrap_or_else(|| codec.location(LocationKind::Unknown))))
        })?;
        if version >= since::USE_ORDERS && cursor.byte()? != 0 {
            skip_use_orders(cursor, arguments.len())?;
        }
        Ok(arguments)
    }
}

/// The order of each value's uses, which means nothing.
fn skip_use_orders(cursor: &mut Cursor, values: usize) -> Result<()> {
    for _ in 0..if values > 1 { cursor.unsigned()? } else { 1 } {
        if values > 1 {
            cursor.unsigned()?;
        }
        for _ in 0..cursor.flagged()?.0 {
            cursor.unsigned()?;
        }
    }
    Ok(())
}

/// The sizes of two groups of operands or results: in order, or those that are not zero, each with its index.
fn segments(cursor: &mut Cursor) -> Result<[i32; 2]> {
    let mut sizes = [0; 2];
    let (count, is_sparse) = cursor.flagged()?;
    let index_bits = if is_sparse && count > 0 { cursor.unsigned()?.min(8) } else { 0 };
    for place in 0..count {
        let entry = cursor.unsigned()?;
        let index = if is_sparse { entry % (1 << index_bits) } else { place };
        *sizes.get_mut(index as usize).ok_or_else(|| damaged("an op has too many segments"))? =
            (entry >> index_bits) as i32;
    }
    Ok(sizes)
}
