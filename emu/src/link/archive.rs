//! An archive, and which of its members defines each symbol.

use std::borrow::Cow;
use std::cell::OnceCell;

use object::read::archive::{ArchiveFile, ArchiveMember, ArchiveOffset};
use rustc_hash::FxHashMap;

use super::input::{ObjectFile, damaged};
use super::{LinkError, Object, ObjectProblem, PlacedObject};

pub(super) struct Archive<'a> {
    file: Object<'a>,
    /// Each with a copy of its bytes, once it is read: in the file they are not aligned.
    members: Vec<(ArchiveMember<'a>, OnceCell<Vec<u8>>)>,
    /// The first member that defines each symbol.
    index: FxHashMap<Cow<'a, [u8]>, usize>,
}

impl<'a> Archive<'a> {
    pub(super) fn recognises(bytes: &[u8]) -> bool {
        bytes.starts_with(&object::archive::MAGIC)
    }

    /// Reads those of the files that are archives.
    pub(super) fn read_all(files: &[Object<'a>]) -> Result<Vec<Archive<'a>>, LinkError> {
        let archives = files.iter().filter(|file| Archive::recognises(file.bytes));
        archives.map(|&file| Archive::read(file).map_err(|problem| file.error(problem))).collect()
    }

    fn read(file: Object<'a>) -> Result<Archive<'a>, ObjectProblem> {
        let parsed = ArchiveFile::parse(file.bytes)?;
        let mut archive = Archive { file, members: Vec::new(), index: FxHashMap::default() };
        let Some(symbols) = parsed.symbols()? else {
            archive.members = parsed
                .members()
                .map(|it| Ok((it?, OnceCell::new())))
                .collect::<object::Result<_>>()?;
            archive.index_members()?;
            return Ok(archive);
        };
        let mut by_offset = FxHashMap::default();
        for symbol in symbols {
            let symbol = symbol?;
            let ArchiveOffset(offset) = symbol.offset();
            let member = *by_offset.entry(offset).or_insert(archive.members.len());
            if member == archive.members.len() {
                archive.members.push((parsed.member(symbol.offset())?, OnceCell::new()));
            }
            archive.index.entry(symbol.name().into()).or_insert(member);
        }
        Ok(archive)
    }

    /// For an archive that has no index of its own.
    fn index_members(&mut self) -> Result<(), ObjectProblem> {
        for member in 0..self.members.len() {
            let object = self.member(member).map_err(|error| damaged(&error.to_string()))?;
            let names: Vec<Vec<u8>> =
                object.iter().flat_map(|it| it.input.defined_names()).map(Vec::from).collect();
            for name in names {
                self.index.entry(name.into()).or_insert(member);
            }
        }
        Ok(())
    }

    pub(super) fn find(&self, symbol: &str) -> Option<usize> {
        self.index.get(symbol.as_bytes()).copied()
    }

    /// `None` for a member of an import library: only the runtime can stand for a DLL.
    pub(super) fn member(&self, index: usize) -> Result<Option<PlacedObject<'_>>, LinkError> {
        let (member, copy) = &self.members[index];
        let name = format!("{}({})", self.file.name, String::from_utf8_lossy(member.name()));
        let read = || {
            let bytes = member.data(self.file.bytes)?;
            let bytes = copy.get_or_init(|| bytes.to_vec());
            let is_import = ObjectFile::is_short_import(bytes);
            (!is_import).then(|| ObjectFile::parse(bytes)).transpose()
        };
        match read() {
            Ok(input) => {
                Ok(input.filter(|it| !it.is_import).map(|it| PlacedObject::new(name.into(), it)))
            }
            Err(problem) => Err(LinkError::Object { object: name, problem }),
        }
    }
}
