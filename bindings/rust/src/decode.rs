//! Turns the reader's items into Rust's types.

use crate::{ColumnInfo, Date, Decimal, Dtype, Duration, Error, ErrorKind, TimeUnit, Timestamp, Uuid, Value};

/// A type that a map's column can be read as. `'t` is the borrow of the table, which strings point into.
///
/// The crate's first page lists these types. Only an `Option` of one, or a [`Value`], can hold a null.
pub trait FromColumn<'t>: Decode<'t> {}

impl<'t, T: Decode<'t>> FromColumn<'t> for T {}

/// The workings of [`FromColumn`], which other crates cannot name.
pub trait Decode<'t>: Sized {
    /// The type as a program spells it.
    fn name() -> String;
    /// Whether the type suits a column with this dtype, of vectors or not.
    fn reads(dtype: Dtype, is_vector: bool) -> bool;
    /// Converts an item of a column that the type suits.
    fn decode(item: Item<'t, '_>) -> Result<Self, Misfit>;

    #[inline]
    fn null() -> Result<Self, Misfit> {
        Err(Misfit::Null)
    }
}

/// Why a type cannot hold one value of a column that it suits.
#[derive(Clone, Copy, Debug)]
pub enum Misfit {
    Null,
    Range,
    NotUtf8,
}

impl Misfit {
    #[cold]
    pub(crate) fn error<'t, T: Decode<'t>>(self, column: &ColumnInfo) -> Error {
        let name = T::name();
        let (value, better) = match self {
            Self::Null => ("a null", format!("Option<{name}>")),
            Self::Range => ("an integer out of range", natural_type(column)),
            Self::NotUtf8 => ("text that is not UTF-8", "&[u8]".into()),
        };
        let label = column.label();
        Error::new(ErrorKind::Value, format!("{label} has {value}, which {name} cannot hold; read it as {better}"))
    }
}

/// The type that holds all of a column's values.
pub(crate) fn natural_type(column: &ColumnInfo) -> String {
    let item = match column.dtype {
        Dtype::Bool => "bool",
        Dtype::Int8 => "i8",
        Dtype::Int16 => "i16",
        Dtype::Int32 => "i32",
        Dtype::Int64 => "i64",
        Dtype::UInt8 => "u8",
        Dtype::UInt16 => "u16",
        Dtype::UInt32 => "u32",
        Dtype::UInt64 => "u64",
        Dtype::Float16 | Dtype::Float32 => "f32",
        Dtype::Float64 => "f64",
        Dtype::Text | Dtype::Hex | Dtype::Kmer => "&str",
        Dtype::Bytes => "&[u8]",
        Dtype::Date => "keyless::Date",
        Dtype::Timestamp => "keyless::Timestamp",
        Dtype::Duration => "keyless::Duration",
        Dtype::Decimal => "keyless::Decimal",
        Dtype::Uuid => "keyless::Uuid",
    };
    let whole = if column.length > 0 { format!("Vec<{item}>") } else { item.into() };
    if column.has_nulls { format!("Option<{whole}>") } else { whole }
}

/// One value that is not null, or one number of a vector.
#[derive(Clone, Copy, Debug)]
pub struct Item<'t, 'r> {
    column: &'t ColumnInfo,
    dtype: Dtype, // This is the column's. A loop that passes a constant here is compiled for that dtype alone.
    is_vector: bool,
    bytes: &'r [u8],
    string: &'t [u8],
}

impl<'t, 'r> Item<'t, 'r> {
    /// An item that is the first of these bytes.
    #[inline]
    pub(crate) fn number(column: &'t ColumnInfo, dtype: Dtype, bytes: &'r [u8]) -> Self {
        Self { column, dtype, is_vector: column.length > 0, bytes, string: &[] }
    }

    #[inline]
    pub(crate) fn string(column: &'t ColumnInfo, string: &'t [u8]) -> Self {
        Self { column, dtype: column.dtype, is_vector: false, bytes: &[], string }
    }

    #[inline]
    fn first<const N: usize>(self) -> [u8; N] {
        *self.bytes.first_chunk().expect("an item has the size of its dtype")
    }

    #[inline(always)]
    fn integer(self) -> i128 {
        match self.dtype {
            Dtype::Int8 => i8::from_le_bytes(self.first()).into(),
            Dtype::Int16 => i16::from_le_bytes(self.first()).into(),
            Dtype::Int32 => i32::from_le_bytes(self.first()).into(),
            Dtype::Int64 => i64::from_le_bytes(self.first()).into(),
            Dtype::UInt8 => u8::from_le_bytes(self.first()).into(),
            Dtype::UInt16 => u16::from_le_bytes(self.first()).into(),
            Dtype::UInt32 => u32::from_le_bytes(self.first()).into(),
            _ => u64::from_le_bytes(self.first()).into(),
        }
    }

    fn vector<T: Decode<'t>>(self) -> Result<Vec<T>, Misfit> {
        let mut numbers = Vec::with_capacity(self.column.length);
        for bytes in self.bytes.chunks_exact(self.column.item_bytes / self.column.length) {
            numbers.push(T::decode(Self { bytes, is_vector: false, ..self })?);
        }
        Ok(numbers)
    }
}

/// Widens a float of 16 bits, which stable Rust has no type for.
#[inline]
fn widen_half(bits: u16) -> f32 {
    const EXPONENT: u16 = 0x7c00;
    const BIAS_RATIO: f32 = (1u128 << (127 - 15)) as f32;
    let moved = u32::from(bits & 0x8000) << 16 | u32::from(bits & 0x7fff) << 13;
    let is_finite = bits & EXPONENT != EXPONENT;
    if is_finite { f32::from_bits(moved) * BIAS_RATIO } else { f32::from_bits(moved | f32::INFINITY.to_bits()) }
}

macro_rules! decode_as {
    ($type:ty, $name:expr, |$dtype:ident| $reads:expr, |$item:ident| $decode:expr) => {
        impl<'t> Decode<'t> for $type {
            fn name() -> String {
                $name.into()
            }

            #[inline]
            fn reads($dtype: Dtype, is_vector: bool) -> bool {
                !is_vector && $reads
            }

            #[inline(always)]
            fn decode($item: Item<'t, '_>) -> Result<Self, Misfit> {
                $decode
            }
        }
    };
}

// A table that records no types calls its integers int64 whenever they fit, so the range is checked for each value.
macro_rules! decode_as_integers {
    ($($type:ty),+) => {$(
        decode_as!($type, stringify!($type), |dtype| dtype.is_integer(), |item| {
            item.integer().try_into().map_err(|_| Misfit::Range)
        });
    )+};
}

decode_as_integers!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);

decode_as!(bool, "bool", |dtype| dtype == Dtype::Bool, |item| Ok(item.first() != [0]));

decode_as!(f32, "f32", |dtype| matches!(dtype, Dtype::Float16 | Dtype::Float32), |item| match item.dtype {
    Dtype::Float16 => Ok(widen_half(u16::from_le_bytes(item.first()))),
    _ => Ok(f32::from_le_bytes(item.first())),
});

decode_as!(f64, "f64", |dtype| dtype == Dtype::Float64 || f32::reads(dtype, false), |item| match item.dtype {
    Dtype::Float64 => Ok(f64::from_le_bytes(item.first())),
    _ => f32::decode(item).map(f64::from),
});

decode_as!(&'t [u8], "&[u8]", |dtype| matches!(dtype, Dtype::Text | Dtype::Bytes), |item| Ok(item.string));

decode_as!(&'t str, "&str", |dtype| dtype == Dtype::Text, |item| {
    str::from_utf8(item.string).map_err(|_| Misfit::NotUtf8)
});

decode_as!(String, "String", |dtype| dtype == Dtype::Text, |item| <&str>::decode(item).map(String::from));

decode_as!(Date, "keyless::Date", |dtype| dtype == Dtype::Date, |item| {
    Ok(Date { days: i32::from_le_bytes(item.first()) })
});

decode_as!(Timestamp, "keyless::Timestamp", |dtype| dtype == Dtype::Timestamp, |item| {
    let Duration { count, unit } = Duration::decode(item)?;
    Ok(Timestamp { count, unit, has_zone: item.column.time_zone.is_some() })
});

decode_as!(Duration, "keyless::Duration", |dtype| dtype == Dtype::Duration, |item| {
    Ok(Duration { count: i64::from_le_bytes(item.first()), unit: TimeUnit::with_scale(item.column.scale) })
});

decode_as!(Decimal, "keyless::Decimal", |dtype| dtype == Dtype::Decimal, |item| {
    Ok(Decimal { units: i128::from_le_bytes(item.first()), scale: item.column.scale })
});

decode_as!(Uuid, "keyless::Uuid", |dtype| dtype == Dtype::Uuid, |item| Ok(Uuid(item.first())));

impl<'t, T: Decode<'t>> Decode<'t> for Vec<T> {
    fn name() -> String {
        format!("Vec<{}>", T::name())
    }

    #[inline]
    fn reads(dtype: Dtype, is_vector: bool) -> bool {
        is_vector && T::reads(dtype, false)
    }

    #[inline]
    fn decode(item: Item<'t, '_>) -> Result<Self, Misfit> {
        item.vector()
    }
}

impl<'t, T: Decode<'t>> Decode<'t> for Option<T> {
    fn name() -> String {
        format!("Option<{}>", T::name())
    }

    #[inline]
    fn reads(dtype: Dtype, is_vector: bool) -> bool {
        T::reads(dtype, is_vector)
    }

    #[inline(always)]
    fn decode(item: Item<'t, '_>) -> Result<Self, Misfit> {
        T::decode(item).map(Some)
    }

    #[inline]
    fn null() -> Result<Self, Misfit> {
        Ok(None)
    }
}

impl<'t> Decode<'t> for Value<'t> {
    fn name() -> String {
        "keyless::Value".into()
    }

    #[inline]
    fn reads(_dtype: Dtype, _is_vector: bool) -> bool {
        true
    }

    fn decode(item: Item<'t, '_>) -> Result<Self, Misfit> {
        if item.is_vector {
            return item.vector().map(Self::Vector);
        }
        match item.dtype {
            Dtype::Bool => Decode::decode(item).map(Self::Bool),
            Dtype::Int8 | Dtype::Int16 | Dtype::Int32 | Dtype::Int64 => Decode::decode(item).map(Self::Int),
            Dtype::UInt8 | Dtype::UInt16 | Dtype::UInt32 | Dtype::UInt64 => Decode::decode(item).map(Self::UInt),
            Dtype::Float16 | Dtype::Float32 | Dtype::Float64 => Decode::decode(item).map(Self::Float),
            Dtype::Text | Dtype::Hex | Dtype::Kmer => Decode::decode(item).map(Self::Text),
            Dtype::Bytes => Decode::decode(item).map(Self::Bytes),
            Dtype::Date => Decode::decode(item).map(Self::Date),
            Dtype::Timestamp => Decode::decode(item).map(Self::Timestamp),
            Dtype::Duration => Decode::decode(item).map(Self::Duration),
            Dtype::Decimal => Decode::decode(item).map(Self::Decimal),
            Dtype::Uuid => Decode::decode(item).map(Self::Uuid),
        }
    }

    #[inline]
    fn null() -> Result<Self, Misfit> {
        Ok(Self::Null)
    }
}

#[cfg(test)]
mod tests {
    use super::widen_half;

    #[test]
    fn every_half_float_is_widened_exactly() {
        for bits in 0..=u16::MAX {
            let (exponent, fraction) = (i32::from(bits >> 10 & 31), f32::from(bits & 1023));
            let magnitude = match exponent {
                0 => fraction * 2f32.powi(-24),
                31 if fraction == 0.0 => f32::INFINITY,
                31 => f32::NAN,
                _ => (1024.0 + fraction) * 2f32.powi(exponent - 25),
            };
            let (wide, expected) = (widen_half(bits), if bits >> 15 == 1 { -magnitude } else { magnitude });
            assert!(wide.to_bits() == expected.to_bits() || wide.is_nan() && expected.is_nan(), "{bits:#06x}");
        }
    }
}
