use std::{fmt, fs, io, path::Path, sync::Arc};

use memmap2::Mmap;

use crate::column::list;
use crate::key::{BLOCK, find_block, find_one, for_each_block};
use crate::reader::Reader;
use crate::{Column, ColumnIndex, Error, ErrorKind, FromColumn, Info, Key, Kind, Result, Row};

/// A map, a filter or a minimal perfect hash. Any number of threads may share it, and dropping it closes it.
///
/// `'a` is the borrow of its bytes, which is `'static` for a file or for bytes that it owns. Nothing that was borrowed
/// from a table can outlive it:
///
/// ```compile_fail,E0505
/// let table = keyless::Table::open("cities.kl").unwrap();
/// let city = table.get::<&str>("ada").unwrap();
/// drop(table);
/// println!("{city:?}");
/// ```
///
/// Nor can a table outlive the bytes that it borrows:
///
/// ```compile_fail,E0505
/// let bytes = std::fs::read("cities.kl").unwrap();
/// let table = keyless::Table::from_bytes(&bytes).unwrap();
/// drop(bytes);
/// table.contains("ada").unwrap();
/// ```
pub struct Table<'a> {
    pub(crate) reader: Reader<'a>,
    info: Info,
}

fn map(path: &Path) -> io::Result<Mmap> {
    // This comes first because opening a pipe would wait for its writer.
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() {
        return Err(io::Error::new(io::ErrorKind::IsADirectory, "it is a folder"));
    }
    if !metadata.is_file() {
        let advice = "only a regular file can be mapped; read it and use Table::from_bytes";
        return Err(io::Error::new(io::ErrorKind::InvalidInput, advice));
    }
    let file = fs::File::open(path)?;
    // SAFETY: a table's file is replaced by renaming and never written into, as `Table::open` requires.
    unsafe { Mmap::map(&file) }
}

impl Table<'static> {
    /// Maps a file and verifies its checksum. Processes share its pages, and it may be larger than memory.
    ///
    /// The file must not change while the table is open. Replace it by renaming a new file over it, as `keyless` does;
    /// the open table then keeps the old content. Writing into the file, as `cp` does, is undefined behavior that no
    /// library can prevent. If that may happen, pass the result of [`std::fs::read`] to [`Table::from_bytes`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_file(path.as_ref(), true)
    }

    /// As [`Table::open`], but in constant time, since it skips the checksum. A damaged table may then answer wrongly,
    /// but never reads out of bounds.
    pub fn open_unverified(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_file(path.as_ref(), false)
    }

    fn from_file(path: &Path, verify: bool) -> Result<Self> {
        let mapped = map(path).map_err(|error| Error::new(ErrorKind::Io(error.kind()), error));
        mapped.and_then(|bytes| Self::new(Arc::new(bytes), verify)).map_err(|error| error.in_file(path))
    }
}

impl<'a> Table<'a> {
    /// Opens bytes without copying them, and verifies their checksum. They may be borrowed, as a `&[u8]` is, or owned,
    /// as a `Vec<u8>` or an `Arc<[u8]>` is.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'a) -> Result<Self> {
        Self::new(Arc::new(bytes), true)
    }

    /// As [`Table::from_bytes`], but it skips the checksum, as [`Table::open_unverified`] does.
    pub fn from_bytes_unverified(bytes: impl AsRef<[u8]> + Send + Sync + 'a) -> Result<Self> {
        Self::new(Arc::new(bytes), false)
    }

    fn new(bytes: Arc<dyn AsRef<[u8]> + Send + Sync + 'a>, verify: bool) -> Result<Self> {
        let reader = Reader::open(bytes, verify)?;
        Ok(Self { info: Info::read(&reader), reader })
    }

    /// The table's kind, size, columns and metadata.
    #[inline]
    pub fn info(&self) -> &Info {
        &self.info
    }

    /// Whether the key is present, in a table of any kind.
    #[inline]
    pub fn contains(&self, key: impl Key) -> Result<bool> {
        Ok(find_one(&self.reader, &key)?.is_some())
    }

    /// Whether each key is present.
    pub fn contains_many(&self, keys: &[impl Key]) -> Result<Vec<bool>> {
        let mut found = vec![false; keys.len()];
        for (keys, found) in keys.chunks(BLOCK).zip(found.chunks_mut(BLOCK)) {
            find_block(&self.reader, keys, None, found)?;
        }
        Ok(found)
    }

    /// An mphf's number for the key, or `None` if the key is absent.
    #[inline]
    pub fn index(&self, key: impl Key) -> Result<Option<u64>> {
        self.require(Kind::Mphf)?;
        find_one(&self.reader, &key)
    }

    /// An mphf's number for each key.
    pub fn index_many(&self, keys: &[impl Key]) -> Result<Vec<Option<u64>>> {
        self.require(Kind::Mphf)?;
        self.find_many(keys, |answer| answer)
    }

    /// The key's value in a map with one value column, or `None` if the key is absent.
    #[inline]
    pub fn get<'t, T: FromColumn<'t>>(&'t self, key: impl Key) -> Result<Option<T>> {
        self.lone_column()?.get(key)
    }

    /// Each key's value in a map with one value column.
    pub fn get_many<'t, T: FromColumn<'t>>(&'t self, keys: &[impl Key]) -> Result<Vec<Option<T>>> {
        self.lone_column()?.get_many(keys)
    }

    /// Each key's value in a map with one value column, or `default` for an absent key.
    pub fn get_many_or<'t, T: FromColumn<'t> + Clone>(&'t self, keys: &[impl Key], default: T) -> Result<Vec<T>> {
        self.lone_column()?.get_many_or(keys, default)
    }

    /// A map's value column with this name or number, to be read as `T`.
    #[inline]
    pub fn column<'t, T: FromColumn<'t>>(&'t self, column: impl ColumnIndex) -> Result<Column<'t, T>> {
        self.require(Kind::Map)?;
        Column::new(self, column.position(&self.info.value_columns)?)
    }

    /// All of the key's values in a map, or `None` if the key is absent.
    #[inline]
    pub fn row(&self, key: impl Key) -> Result<Option<Row<'_>>> {
        self.require(Kind::Map)?;
        Ok(find_one(&self.reader, &key)?.map(|answer| Row { table: self, answer }))
    }

    /// Each key's row in a map.
    pub fn row_many(&self, keys: &[impl Key]) -> Result<Vec<Option<Row<'_>>>> {
        self.require(Kind::Map)?;
        self.find_many(keys, |answer| Row { table: self, answer })
    }

    fn find_many<T>(&self, keys: &[impl Key], finish: impl Fn(u64) -> T) -> Result<Vec<Option<T>>> {
        let mut results = Vec::with_capacity(keys.len());
        for_each_block(&self.reader, keys, |answers, found| {
            results.extend(answers.iter().zip(found).map(|(&answer, &found)| found.then_some(finish(answer))));
            Ok(())
        })?;
        Ok(results)
    }

    #[inline]
    fn lone_column<'t, T: FromColumn<'t>>(&'t self) -> Result<Column<'t, T>> {
        if self.info.value_columns.len() == 1 { Column::new(self, 0) } else { Err(self.no_lone_column()) }
    }

    #[cold]
    fn no_lone_column(&self) -> Error {
        if self.info.kind != Kind::Map {
            return self.unsupported(Kind::Map);
        }
        let columns = list(&self.info.value_columns);
        Error::new(ErrorKind::Column, format!("the map has several value columns; use row, or column with {columns}"))
    }

    #[inline]
    fn require(&self, kind: Kind) -> Result<()> {
        if self.info.kind == kind { Ok(()) } else { Err(self.unsupported(kind)) }
    }

    #[cold]
    fn unsupported(&self, needed: Kind) -> Error {
        let (table, call) = match self.info.kind {
            Kind::Map => ("a map", "get"),
            Kind::Filter => ("a filter", "contains"),
            Kind::Mphf => ("an mphf", "index"),
        };
        let lack = if needed == Kind::Map { "values" } else { "indexes" };
        Error::new(ErrorKind::Unsupported, format!("the table is {table}, which has no {lack}; use {call}"))
    }
}

impl fmt::Debug for Table<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Table").field(&self.info).finish()
    }
}
