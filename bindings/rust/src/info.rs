//! The description of a table, which is read once, when it is opened.

use std::{collections::BTreeMap, fmt};

use crate::reader::{NumberFact, Reader, TextFact};

/// What a table answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The key's value.
    Map,
    /// Present or absent.
    Filter,
    /// The key's own number below the count of keys: a minimal perfect hash.
    Mphf,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Map => "map",
            Self::Filter => "filter",
            Self::Mphf => "mphf",
        })
    }
}

/// The type of a column's items, or of the numbers in its vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)] // The numbers are those of keyless_dtype.
#[expect(missing_docs, reason = "the names say it")]
pub enum Dtype {
    Bool = 1,
    Int8,
    Int16,
    Int32,
    Int64,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    Float16,
    Float32,
    Float64,
    Text,
    Bytes,
    Date,
    Timestamp,
    Duration,
    Decimal,
    Uuid,
    Hex,
    Kmer,
}

impl Dtype {
    fn with_number(number: u64) -> Self {
        use Dtype::*;
        let all = [
            Bool, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float16, Float32, Float64, Text, Bytes,
            Date, Timestamp, Duration, Decimal, Uuid, Hex, Kmer,
        ];
        all[number as usize - 1]
    }

    #[inline]
    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64)
    }

    #[inline]
    pub(crate) fn is_integer(self) -> bool {
        self.is_signed() || matches!(self, Self::UInt8 | Self::UInt16 | Self::UInt32 | Self::UInt64)
    }
}

/// One column of a table's keys or values.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ColumnInfo {
    /// The name, which is empty if the table records none.
    pub name: String,
    /// The type of its items.
    pub dtype: Dtype,
    /// The whole type, as in `decimal(10,2)` or `float32[384]`.
    pub type_name: String,
    /// The digits after the point, in a decimal or in the seconds of a time.
    pub scale: u32,
    /// A decimal's digits in all.
    pub precision: u32,
    /// The numbers in a vector, a k-mer's k, or the digits that every hex key has. Otherwise it is 0.
    pub length: usize,
    /// A timestamp's zone, as in `Europe/Oslo`.
    pub time_zone: Option<String>,
    /// Whether some of the values are null.
    pub has_nulls: bool,
    pub(crate) item_bytes: usize,
    pub(crate) answer_is_item: bool,
}

impl ColumnInfo {
    fn read(reader: &Reader<'_>, index: u32) -> Self {
        let number = |fact| reader.number(fact, index);
        Self {
            name: reader.text(TextFact::ColumnName, index),
            dtype: Dtype::with_number(number(NumberFact::Dtype)),
            type_name: reader.text(TextFact::ColumnType, index),
            scale: number(NumberFact::Scale) as u32,
            precision: number(NumberFact::Precision) as u32,
            length: number(NumberFact::Length) as usize,
            time_zone: Some(reader.text(TextFact::TimeZone, index)).filter(|zone| !zone.is_empty()),
            has_nulls: number(NumberFact::HasNulls) != 0,
            item_bytes: number(NumberFact::ItemBytes) as usize,
            answer_is_item: number(NumberFact::AnswerIsItem) != 0,
        }
    }

    /// How a message names this column of values.
    pub(crate) fn label(&self) -> String {
        if self.name.is_empty() { "the value column".into() } else { format!("column {:?}", self.name) }
    }
}

/// What a table says of itself.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Info {
    /// What the table answers.
    pub kind: Kind,
    /// How it was built, as in `sweep` or `ribbon`.
    pub method: String,
    /// The count of distinct keys.
    pub keys: u64,
    /// How often a key that was not in the build is called present.
    pub fp_rate: f64,
    /// The fp-rate is 2 to the power of minus this.
    pub check_bits: u32,
    /// The seed of its hashing.
    pub seed: u64,
    /// The version of the file's format.
    pub format_version: u32,
    /// The count of keys whose answers updates have changed.
    pub changes: u64,
    /// The columns of a key, of which there is at least one.
    pub key_columns: Vec<ColumnInfo>,
    /// A map's columns of values. Other tables have none.
    pub value_columns: Vec<ColumnInfo>,
    /// The names and texts that the build recorded.
    pub metadata: BTreeMap<String, String>,
}

impl Info {
    pub(crate) fn read(reader: &Reader<'_>) -> Self {
        let number = |fact| reader.number(fact, 0);
        let column = |index| ColumnInfo::read(reader, index);
        let pair = |index| (reader.text(TextFact::MetadataName, index), reader.text(TextFact::MetadataText, index));
        let check_bits = number(NumberFact::CheckBits) as u32;
        let first_value = number(NumberFact::KeyColumns) as u32;
        Self {
            kind: [Kind::Map, Kind::Filter, Kind::Mphf][number(NumberFact::Kind) as usize - 1],
            method: reader.text(TextFact::Method, 0),
            keys: number(NumberFact::Keys),
            fp_rate: 0.5f64.powi(check_bits as i32),
            check_bits,
            seed: number(NumberFact::Seed),
            format_version: number(NumberFact::FormatVersion) as u32,
            changes: number(NumberFact::Changes),
            key_columns: (0..first_value).map(column).collect(),
            value_columns: (first_value..first_value + number(NumberFact::ValueColumns) as u32).map(column).collect(),
            metadata: (0..number(NumberFact::Metadata) as u32).map(pair).collect(),
        }
    }
}
