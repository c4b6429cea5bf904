//! Reads a map's values, by column or by row.

use std::{fmt, marker::PhantomData, mem::MaybeUninit};

use crate::decode::{Item, natural_type};
use crate::key::{BLOCK, find_one, for_each_block};
use crate::reader::{ItemReader, Reader};
use crate::{ColumnInfo, Dtype, Error, ErrorKind, FromColumn, Key, Result, Table, Value};

/// Picks one of a map's value columns: a name, or a number from 0.
pub trait ColumnIndex {
    /// The column's number among these.
    fn position(self, columns: &[ColumnInfo]) -> Result<usize>;
}

impl ColumnIndex for usize {
    #[inline]
    fn position(self, columns: &[ColumnInfo]) -> Result<usize> {
        if self < columns.len() { Ok(self) } else { Err(no_such_column(&self, columns)) }
    }
}

impl ColumnIndex for &str {
    #[inline]
    fn position(self, columns: &[ColumnInfo]) -> Result<usize> {
        let position = columns.iter().position(|column| column.name == self && !self.is_empty());
        position.ok_or_else(|| no_such_column(&self, columns))
    }
}

impl ColumnIndex for &String {
    #[inline]
    fn position(self, columns: &[ColumnInfo]) -> Result<usize> {
        self.as_str().position(columns)
    }
}

#[cold]
fn no_such_column(wanted: &dyn fmt::Debug, columns: &[ColumnInfo]) -> Error {
    Error::new(ErrorKind::Column, format!("the map has no value column {wanted:?}; it has {}", list(columns)))
}

/// The first columns' numbers and names, for a message.
pub(crate) fn list(columns: &[ColumnInfo]) -> String {
    const SHOWN: usize = 8;
    let spell = |(number, column): (usize, &ColumnInfo)| match column.name.as_str() {
        "" => format!("{number} (with no name)"),
        name => format!("{number} ({name:?})"),
    };
    let shown = columns.iter().take(SHOWN).enumerate().map(spell).collect::<Vec<_>>().join(", ");
    if columns.len() > SHOWN { format!("{shown} and {} more", columns.len() - SHOWN) } else { shown }
}

/// One of a map's value columns, whose values are read as `T`. It is cheap to copy, and threads can share it.
pub struct Column<'t, T> {
    reader: &'t Reader<'t>,
    items: ItemReader<'t>,
    value: PhantomData<fn() -> T>,
}

impl<T> Clone for Column<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Column<'_, T> {}

impl<T> fmt::Debug for Column<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Column").field(self.items.column()).finish()
    }
}

impl<'t, T: FromColumn<'t>> Column<'t, T> {
    #[inline]
    pub(crate) fn new(table: &'t Table<'t>, index: usize) -> Result<Self> {
        let items = ItemReader::new(&table.reader, table.info(), index);
        let column = items.column();
        if !T::reads(column.dtype, column.length > 0) {
            return Err(Self::wrong_type(column));
        }
        Ok(Self { reader: &table.reader, items, value: PhantomData })
    }

    #[cold]
    fn wrong_type(column: &ColumnInfo) -> Error {
        let (label, own, asked, better) = (column.label(), &column.type_name, T::name(), natural_type(column));
        Error::new(ErrorKind::Column, format!("{label} has type {own}, which is not read as {asked}; use {better}"))
    }

    /// The column's name and type.
    #[inline]
    pub fn info(&self) -> &'t ColumnInfo {
        self.items.column()
    }

    /// The key's value, or `None` if the key is absent.
    #[inline]
    pub fn get(&self, key: impl Key) -> Result<Option<T>> {
        find_one(self.reader, &key)?.map(|answer| self.read(answer)).transpose()
    }

    /// Each key's value, or `None` for an absent key. On a large table this is several times as fast as [`Self::get`].
    pub fn get_many(&self, keys: &[impl Key]) -> Result<Vec<Option<T>>> {
        self.collect(keys, |value| value)
    }

    /// Each key's value, or `default` for an absent key.
    pub fn get_many_or(&self, keys: &[impl Key], default: T) -> Result<Vec<T>>
    where
        T: Clone,
    {
        self.collect(keys, |value| value.unwrap_or_else(|| default.clone()))
    }

    /// The value of a key that is present.
    #[inline]
    fn read(&self, answer: u64) -> Result<T> {
        let column = self.info();
        if !column.answer_is_item {
            return self.read_item(answer);
        }
        T::decode(Item::number(column, column.dtype, &answer.to_le_bytes())).map_err(|misfit| misfit.error::<T>(column))
    }

    fn read_item(&self, answer: u64) -> Result<T> {
        // Only a vector needs more room than this.
        let (mut small, mut large) = ([MaybeUninit::uninit(); 2], Vec::new());
        let words = self.info().item_bytes.div_ceil(size_of::<u64>());
        let room = if words <= small.len() {
            &mut small[..]
        } else {
            large.reserve_exact(words);
            large.spare_capacity_mut()
        };
        let mut is_null = [false];
        let item = self.items.read(&[answer], &[true], room, &mut is_null).next();
        self.decode(item.filter(|_| !is_null[0]))
    }

    /// Converts an item, or a null.
    #[inline]
    fn decode(&self, item: Option<Item<'t, '_>>) -> Result<T> {
        let value = if let Some(item) = item { T::decode(item) } else { T::null() };
        value.map_err(|misfit| misfit.error::<T>(self.info()))
    }

    /// Looks up all the keys, and keeps what `finish` makes of each value.
    fn collect<U>(&self, keys: &[impl Key], finish: impl Fn(Option<T>) -> U) -> Result<Vec<U>> {
        /// Long vectors are read fewer at a time, so that their items stay in cache.
        const ROOM_BYTES: usize = 1 << 16;
        let column = self.info();
        let step = (ROOM_BYTES / column.item_bytes).min(keys.len()).clamp(1, BLOCK);
        let mut room = Box::new_uninit_slice((step * column.item_bytes).div_ceil(size_of::<u64>()));
        let mut is_null = vec![false; step];
        let mut values = Vec::with_capacity(keys.len());
        for_each_block(self.reader, keys, |answers, found| {
            let is_done = column.answer_is_item
                && match column.dtype {
                    Dtype::Int64 => self.append_words::<true, _>(answers, found, &finish, &mut values),
                    Dtype::UInt64 => self.append_words::<false, _>(answers, found, &finish, &mut values),
                    _ => false,
                };
            if is_done {
                return Ok(());
            }
            for (answers, found) in answers.chunks(step).zip(found.chunks(step)) {
                let is_null = &mut is_null[..answers.len()];
                let items = self.items.read(answers, found, &mut room, is_null);
                for ((item, &is_null), &is_found) in items.zip(&*is_null).zip(found) {
                    let value = is_found.then(|| self.decode((!is_null).then_some(item))).transpose()?;
                    values.push(finish(value));
                }
            }
            Ok(())
        })?;
        Ok(values)
    }

    /// Appends answers that are themselves the items, in a loop with no branch. If some value does not fit the type,
    /// it appends none and returns false.
    fn append_words<const IS_SIGNED: bool, U>(
        &self,
        answers: &[u64],
        found: &[bool],
        finish: impl Fn(Option<T>) -> U,
        values: &mut Vec<U>,
    ) -> bool {
        let column = self.info();
        let decode = |answer: u64| {
            let dtype = if IS_SIGNED { Dtype::Int64 } else { Dtype::UInt64 };
            T::decode(Item::number(column, dtype, &answer.to_le_bytes())).ok()
        };
        let pairs = answers.iter().zip(found);
        let all_fit = pairs.clone().fold(true, |fit, (&answer, &found)| fit & (!found | decode(answer).is_some()));
        if all_fit {
            values.extend(pairs.map(|(&answer, &found)| finish(decode(answer).filter(|_| found))));
        }
        all_fit
    }
}

/// The values of one key that is present in a map. Reading them needs no further look-up.
#[derive(Clone, Copy)]
pub struct Row<'t> {
    pub(crate) table: &'t Table<'t>,
    pub(crate) answer: u64,
}

impl<'t> Row<'t> {
    /// The value in the column with this name or number.
    #[inline]
    pub fn get<T: FromColumn<'t>>(&self, column: impl ColumnIndex) -> Result<T> {
        self.table.column(column)?.read(self.answer)
    }

    /// The values of all the columns, in order.
    pub fn values(&self) -> Result<Vec<Value<'t>>> {
        (0..self.table.info().value_columns.len()).map(|column| self.get(column)).collect()
    }
}

impl fmt::Debug for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.values() {
            Ok(values) => f.debug_tuple("Row").field(&values).finish(),
            Err(error) => f.debug_tuple("Row").field(&error).finish(),
        }
    }
}
