//! Hands keys to the reader, which decides whether their types match the table's.

use std::{borrow::Cow, rc::Rc, slice, sync::Arc};

use crate::reader::{Field, KeyArray, KeyType, Quick, Reader};
use crate::{Date, Decimal, Dtype, Error, ErrorKind, Result, Timestamp, Uuid, Value};

/// What can be looked up: an integer, a `bool`, text, bytes, a [`Date`], a [`Timestamp`], a [`Decimal`], a [`Uuid`], or
/// a tuple of them. A [`Value`], or a slice of them, is a key whose types are chosen at run time.
///
/// A type of your own can be a key too:
///
/// ```
/// use keyless::{Key, Value};
///
/// struct UserId(u64);
///
/// impl Key for UserId {
///     fn field(&self, _column: usize) -> Value<'_> {
///         Value::UInt(self.0)
///     }
/// }
/// ```
pub trait Key {
    /// How many columns the key has.
    #[inline]
    fn columns(&self) -> usize {
        1
    }

    /// The key's field in a column, counted from 0.
    fn field(&self, column: usize) -> Value<'_>;

    /// Keys that the reader can take where they lie.
    #[doc(hidden)]
    #[inline]
    fn as_words(_keys: &[Self]) -> Option<Words<'_>>
    where
        Self: Sized,
    {
        None
    }
}

#[derive(Debug)]
pub enum Words<'a> {
    Signed(&'a [i64]),
    Unsigned(&'a [u64]),
}

macro_rules! keys_of_one_column {
    ($($type:ty),+ => |$key:ident| $value:expr) => {$(
        impl Key for $type {
            #[inline]
            fn field(&self, _column: usize) -> Value<'_> {
                let $key = self;
                $value
            }
        }
    )+};
}

keys_of_one_column!(bool => |key| Value::Bool(*key));
keys_of_one_column!(i8, i16, i32, isize => |key| Value::Int(*key as i64));
keys_of_one_column!(u8, u16, u32, usize => |key| Value::UInt(*key as u64));
keys_of_one_column!(str, String => |key| Value::Text(key));
keys_of_one_column!([u8], Vec<u8> => |key| Value::Bytes(key));
keys_of_one_column!(Date => |key| Value::Date(*key));
keys_of_one_column!(Timestamp => |key| Value::Timestamp(*key));
keys_of_one_column!(Decimal => |key| Value::Decimal(*key));
keys_of_one_column!(Uuid => |key| Value::Uuid(*key));
keys_of_one_column!(Value<'_> => |key| key.clone());

impl Key for i64 {
    #[inline]
    fn field(&self, _column: usize) -> Value<'_> {
        Value::Int(*self)
    }

    #[inline]
    fn as_words(keys: &[Self]) -> Option<Words<'_>> {
        Some(Words::Signed(keys))
    }
}

impl Key for u64 {
    #[inline]
    fn field(&self, _column: usize) -> Value<'_> {
        Value::UInt(*self)
    }

    #[inline]
    fn as_words(keys: &[Self]) -> Option<Words<'_>> {
        Some(Words::Unsigned(keys))
    }
}

impl<const N: usize> Key for [u8; N] {
    #[inline]
    fn field(&self, _column: usize) -> Value<'_> {
        Value::Bytes(self)
    }
}

impl Key for [Value<'_>] {
    #[inline]
    fn columns(&self) -> usize {
        self.len()
    }

    #[inline]
    fn field(&self, column: usize) -> Value<'_> {
        self[column].clone()
    }
}

macro_rules! keys_that_hold_a_key {
    ($([$($generics:tt)*] $type:ty => $inner:ty;)+) => {$(
        impl<$($generics)*> Key for $type {
            #[inline]
            fn columns(&self) -> usize {
                <$inner>::columns(self)
            }

            #[inline]
            fn field(&self, column: usize) -> Value<'_> {
                <$inner>::field(self, column)
            }
        }
    )+};
}

keys_that_hold_a_key! {
    [K: Key + ?Sized] &K => K;
    [K: Key + ?Sized] Box<K> => K;
    [K: Key + ?Sized] Rc<K> => K;
    [K: Key + ?Sized] Arc<K> => K;
    [K: Key + ToOwned + ?Sized] Cow<'_, K> => K;
    ['a] Vec<Value<'a>> => [Value<'a>];
    ['a, const N: usize] [Value<'a>; N] => [Value<'a>];
}

/// Makes keys of the tuples with this many fields, and with fewer. A field may itself have several columns.
macro_rules! tuple_keys {
    ($last:ident) => {
        impl<$last: Key> Key for ($last,) {
            #[inline]
            fn columns(&self) -> usize {
                self.0.columns()
            }

            #[inline]
            fn field(&self, column: usize) -> Value<'_> {
                self.0.field(column)
            }
        }
    };
    ($first:ident $($rest:ident)+) => {
        #[expect(non_snake_case, reason = "each field is named for its type")]
        impl<$first: Key, $($rest: Key),+> Key for ($first, $($rest),+) {
            #[inline]
            fn columns(&self) -> usize {
                let ($first, $($rest),+) = self;
                $first.columns() $(+ $rest.columns())+
            }

            #[inline]
            fn field(&self, mut column: usize) -> Value<'_> {
                let ($first, $($rest),+) = self;
                let mut skipped = $first.columns();
                if column < skipped {
                    return $first.field(column);
                }
                $(
                    column -= skipped;
                    skipped = $rest.columns();
                    if column < skipped {
                        return $rest.field(column);
                    }
                )+
                panic!("the key has no such column")
            }
        }
        tuple_keys!($($rest)+);
    };
}

tuple_keys!(A B C D E F G H I J K L M N O P);

/// The type of a key's field. Nulls and vectors have none that the reader could be told.
#[inline]
fn type_of(value: &Value<'_>) -> Option<KeyType> {
    let (dtype, scale) = match value {
        Value::Null | Value::Vector(_) => return None,
        Value::Bool(_) => (Dtype::Bool, 0),
        Value::Int(_) => (Dtype::Int64, 0),
        Value::UInt(_) => (Dtype::UInt64, 0),
        Value::Float(_) => (Dtype::Float64, 0),
        Value::Text(_) => (Dtype::Text, 0),
        Value::Bytes(_) => (Dtype::Bytes, 0),
        Value::Date(_) => (Dtype::Date, 0),
        Value::Timestamp(time) => (Dtype::Timestamp, time.unit.scale()),
        Value::Duration(span) => (Dtype::Duration, span.unit.scale()),
        Value::Decimal(number) => (Dtype::Decimal, number.scale),
        Value::Uuid(_) => (Dtype::Uuid, 0),
    };
    let has_zone = matches!(value, Value::Timestamp(Timestamp { has_zone: true, .. }));
    Some(KeyType { dtype, scale, has_zone: has_zone.into() })
}

#[inline]
fn field_of(value: Value<'_>) -> Field<'_> {
    let number = match value {
        Value::Text(text) => return Field { number: 0, string: text.as_bytes() },
        Value::Bytes(string) => return Field { number: 0, string },
        Value::Bool(flag) => flag.into(),
        Value::Int(number) => number.into(),
        Value::UInt(number) => number.into(),
        Value::Date(date) => date.days.into(),
        Value::Timestamp(time) => time.count.into(),
        Value::Decimal(number) => number.units,
        Value::Uuid(uuid) => i128::from_ne_bytes(uuid.0),
        Value::Null | Value::Float(_) | Value::Duration(_) | Value::Vector(_) => 0, // These types are refused.
    };
    Field { number, string: &[] }
}

#[inline]
fn have_same_types<K: Key>(a: &K, b: &K) -> bool {
    a.columns() == b.columns() && (0..a.columns()).all(|c| type_of(&a.field(c)) == type_of(&b.field(c)))
}

/// Turns keys of the same types into an array for each column.
fn arrays_of<K: Key>(keys: &[K]) -> Result<Vec<KeyArray<'_>>> {
    let array = |column| {
        let refuse = || Error::new(ErrorKind::Key, "a null or a vector cannot be part of a key");
        let key_type = type_of(&keys[0].field(column)).ok_or_else(refuse)?;
        Ok(KeyArray::gather(key_type, keys.iter().map(|key| field_of(key.field(column)))))
    };
    (0..keys[0].columns()).map(array).collect()
}

/// Looks up a block of keys, with an item of `answers` and of `found` for each.
pub(crate) fn find_block<K: Key>(
    reader: &Reader<'_>,
    keys: &[K],
    mut answers: Option<&mut [u64]>,
    found: &mut [bool],
) -> Result<()> {
    match K::as_words(keys) {
        Some(Words::Signed(words)) => return reader.find(&[KeyArray::signed(words)], answers, found),
        Some(Words::Unsigned(words)) => return reader.find(&[KeyArray::unsigned(words)], answers, found),
        None => {}
    }
    // A call takes one type for each column, but keys may differ in theirs, as decimals of two scales do.
    let mut first = 0;
    for run in keys.chunk_by(have_same_types) {
        let answers = answers.as_deref_mut().map(|answers| &mut answers[first..]);
        reader.find(&arrays_of(run)?, answers, &mut found[first..first + run.len()])?;
        first += run.len();
    }
    Ok(())
}

/// Gives one key's answer, if it is present. An integer or a string allocates nothing.
#[inline]
pub(crate) fn find_one<K: Key>(reader: &Reader<'_>, key: &K) -> Result<Option<u64>> {
    let quick = match (key.columns() == 1).then(|| key.field(0)) {
        Some(Value::Int(number)) => reader.find_integer(number.cast_unsigned()),
        Some(Value::UInt(number)) => reader.find_integer(number),
        Some(Value::Text(text)) => reader.find_string(text.as_bytes()),
        Some(Value::Bytes(bytes)) => reader.find_string(bytes),
        _ => Quick::AskFind,
    };
    match quick {
        Quick::Answer(answer) => Ok(answer),
        Quick::AskFind => find_as_block(reader, key),
    }
}

#[inline(never)]
fn find_as_block<K: Key>(reader: &Reader<'_>, key: &K) -> Result<Option<u64>> {
    let (mut answer, mut found) = ([0], [false]);
    find_block(reader, slice::from_ref(key), Some(&mut answer), &mut found)?;
    Ok(found[0].then_some(answer[0]))
}

/// So many keys go to the reader at a time: enough to overlap their cache misses, while their answers stay in cache.
pub(crate) const BLOCK: usize = 2048;

/// Looks up keys a block at a time, and hands on each block's answers and whether its keys are present.
pub(crate) fn for_each_block<K: Key>(
    reader: &Reader<'_>,
    keys: &[K],
    mut take: impl FnMut(&[u64], &[bool]) -> Result<()>,
) -> Result<()> {
    let most = keys.len().min(BLOCK);
    let (mut answers, mut found) = (vec![0; most], vec![false; most]);
    for block in keys.chunks(BLOCK) {
        let (answers, found) = (&mut answers[..block.len()], &mut found[..block.len()]);
        find_block(reader, block, Some(answers), found)?;
        take(answers, found)?;
    }
    Ok(())
}
