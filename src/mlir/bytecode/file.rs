//! Splits a file into its tables, and decodes none of their entries.

use super::cursor::Cursor;
use super::{MAGIC, NEWEST_STABLEHLO, Result, damaged, lookup, utf8};
use crate::diagnostic::Diagnostic;

/// The first version of the format that has each feature.
pub(super) mod since {
    pub const DIALECT_VERSIONS: u64 = 1;
    pub const REGION_SECTIONS: u64 = 2;
    pub const USE_ORDERS: u64 = 3;
    pub const OPTIONAL_LOCATIONS: u64 = 4;
    pub const PROPERTIES: u64 = 5;
    pub const NATIVE_SEGMENTS: u64 = 6;
}

const NEWEST_VERSION: u64 = 6;

/// An attribute or a type.
#[derive(Clone, Copy)]
pub(super) struct Entry<'f> {
    pub dialect: &'f str,
    pub data: Cursor<'f>,
    /// Whether it is in MLIR's text syntax, and not in its dialect's own encoding.
    pub is_text: bool,
}

pub(super) struct OpName<'f> {
    pub dialect: &'f str,
    pub mnemonic: &'f str,
    /// If the writer did not know the op, its properties are a dictionary.
    pub was_registered: bool,
}

/// The data of a `dense_resource`.
pub(super) struct Resource<'f> {
    pub name: &'f [u8],
    /// `None` if it was elided.
    pub data: Option<&'f [u8]>,
}

#[derive(Default)]
pub(super) struct File<'f> {
    pub version: u64,
    strings: Vec<&'f [u8]>,
    dialects: Vec<&'f str>,
    pub op_names: Vec<OpName<'f>>,
    pub attributes: Vec<Entry<'f>>,
    pub types: Vec<Entry<'f>>,
    pub resources: Vec<Resource<'f>>,
    pub properties: Vec<Cursor<'f>>,
    pub operations: Cursor<'f>,
}

impl<'f> File<'f> {
    pub fn read(source: &'f [u8]) -> Result<Self> {
        let mut cursor = Cursor::new(source);
        cursor.split(MAGIC.len() as u64)?;
        let mut file = Self { version: cursor.unsigned()?, ..Self::default() };
        check_versions(file.version, cursor.terminated()?)?;

        let mut sections = [None; 9];
        while !cursor.is_empty() {
            match cursor.section()? {
                (id @ ..9, contents) if sections[id as usize].is_none() => sections[id as usize] = Some(contents),
                (id, _) => return Err(damaged(format_args!("section {id} is unknown or repeated"))),
            }
        }
        let [
            Some(strings),
            Some(dialects),
            Some(entries),
            Some(entry_sizes),
            Some(operations),
            resources,
            resource_sizes,
            _,
            properties,
        ] = sections
        else {
            return Err(damaged("it is cut short, and lacks a section"));
        };
        file.operations = operations;
        file.read_strings(strings)?;
        file.read_dialects(dialects)?;
        file.read_entries(entry_sizes, entries)?;
        if let Some(sizes) = resource_sizes {
            file.read_resources(sizes, resources.unwrap_or_default())?;
        }
        if let Some(mut properties) = properties.filter(|properties| !properties.is_empty()) {
            file.properties = properties.list(|cursor| cursor.unsigned().and_then(|length| cursor.split(length)))?;
        }
        Ok(file)
    }

    /// The string that the next number refers to.
    pub fn string(&self, cursor: &mut Cursor) -> Result<&'f [u8]> {
        lookup(&self.strings, cursor.unsigned()?, "string").copied()
    }

    fn dialect(&self, cursor: &mut Cursor) -> Result<&'f str> {
        lookup(&self.dialects, cursor.unsigned()?, "dialect").copied()
    }

    /// A name, which has a flag from some version of the format on.
    fn flagged_name(&self, cursor: &mut Cursor, flagged_since: u64) -> Result<(&'f str, bool)> {
        let (index, flag) =
            if self.version < flagged_since { (cursor.unsigned()?, false) } else { cursor.flagged()? };
        Ok((utf8(lookup(&self.strings, index, "string")?)?, flag))
    }

    fn read_strings(&mut self, mut section: Cursor<'f>) -> Result<()> {
        // The lengths come last first, and count a NUL.
        for length in section.list(Cursor::unsigned)?.into_iter().rev() {
            let (_, text) = section.bytes(length)?.split_last().ok_or_else(|| damaged("a string has no end"))?;
            self.strings.push(text);
        }
        Ok(())
    }

    fn read_dialects(&mut self, mut section: Cursor<'f>) -> Result<()> {
        self.dialects = section.list(|cursor| {
            let (name, has_version) = self.flagged_name(cursor, since::DIALECT_VERSIONS)?;
            if has_version {
                cursor.section()?;
            }
            Ok(name)
        })?;
        if self.version >= since::OPTIONAL_LOCATIONS {
            let _op_count = section.unsigned()?;
        }
        while !section.is_empty() {
            let dialect = self.dialect(&mut section)?;
            for (mnemonic, was_registered) in section.list(|cursor| self.flagged_name(cursor, since::PROPERTIES))? {
                self.op_names.push(OpName { dialect, mnemonic, was_registered });
            }
        }
        Ok(())
    }

    fn read_entries(&mut self, mut sizes: Cursor<'f>, mut data: Cursor<'f>) -> Result<()> {
        let (attribute_count, type_count) = (sizes.unsigned()? as usize, sizes.unsigned()? as usize);
        while !sizes.is_empty() {
            let dialect = self.dialect(&mut sizes)?;
            for (size, is_encoded) in sizes.list(Cursor::flagged)? {
                self.attributes.push(Entry { dialect, data: data.split(size)?, is_text: !is_encoded });
            }
        }
        if self.attributes.len().checked_sub(attribute_count) != Some(type_count) {
            return Err(damaged("it miscounts its attributes and types"));
        }
        self.types = self.attributes.split_off(attribute_count);
        Ok(())
    }

    fn read_resources(&mut self, mut sizes: Cursor<'f>, mut data: Cursor<'f>) -> Result<()> {
        // The first groups belong to the tool that wrote the file, and nothing refers to them.
        for _ in 0..sizes.unsigned()? {
            self.string(&mut sizes)?;
            sizes.list(|cursor| self.resource(cursor, &mut data))?;
        }
        while !sizes.is_empty() {
            self.dialect(&mut sizes)?;
            let group = sizes.list(|cursor| self.resource(cursor, &mut data))?;
            self.resources.extend(group);
        }
        Ok(())
    }

    fn resource(&self, sizes: &mut Cursor, data: &mut Cursor<'f>) -> Result<Resource<'f>> {
        const BLOB: u8 = 0;
        let name = self.string(sizes)?;
        let mut contents = data.split(sizes.unsigned()?)?;
        if sizes.byte()? != BLOB || contents.is_empty() {
            return Ok(Resource { name, data: None });
        }
        let (alignment, length) = (contents.unsigned()?, contents.unsigned()?);
        contents.align(alignment)?;
        Ok(Resource { name, data: Some(contents.bytes(length)?) })
    }
}

/// An artifact's producer is `StableHLO_v` and the oldest version that can read it.
fn check_versions(format: u64, producer: &[u8]) -> Result<()> {
    if let Some(needed) = str::from_utf8(producer).ok().and_then(|producer| producer.strip_prefix("StableHLO_v")) {
        let numbers: Vec<u64> = needed.split('.').take(2).map_while(|number| number.parse().ok()).collect();
        if numbers[..] > NEWEST_STABLEHLO[..] {
            let [major, minor] = NEWEST_STABLEHLO;
            return Err(Diagnostic::new(format!(
                "this artifact is for StableHLO {needed}, and the newest that can be read is {major}.{minor}; \
                 serialize it for that version, or update hlo-bridge"
            )));
        }
    }
    if format > NEWEST_VERSION {
        return Err(Diagnostic::new(format!(
            "this MLIR bytecode has version {format}, and the newest that can be read is {NEWEST_VERSION}"
        )));
    }
    Ok(())
}
