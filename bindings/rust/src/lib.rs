#![doc = include_str!("../README.md")]

mod column;
mod decode;
mod error;
mod info;
mod key;
mod reader;
mod table;
mod value;

pub use column::{Column, ColumnIndex, Row};
pub use decode::FromColumn;
pub use error::{Error, ErrorKind, Result};
pub use info::{ColumnInfo, Dtype, Info, Kind};
pub use key::Key;
pub use table::Table;
pub use value::{Date, Decimal, Duration, TimeUnit, Timestamp, Uuid, Value};
