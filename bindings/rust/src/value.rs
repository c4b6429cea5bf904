//! Values, and the types that Rust has no counterpart for. Those are plain data, equal when their fields are.

/// A value of any type, or one field of a key. Strings are borrowed.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    /// The key is present, and has no value in this column.
    Null,
    /// A boolean.
    Bool(bool),
    /// An integer from a signed column of any width.
    Int(i64),
    /// An integer from an unsigned column of any width.
    UInt(u64),
    /// A float of any width.
    Float(f64),
    /// Text. As a key, also hex digits or a k-mer.
    Text(&'a str),
    /// A string of any bytes.
    Bytes(&'a [u8]),
    /// A day.
    Date(Date),
    /// An instant, or a time on a wall clock.
    Timestamp(Timestamp),
    /// A span of time.
    Duration(Duration),
    /// A decimal number.
    Decimal(Decimal),
    /// A UUID.
    Uuid(Uuid),
    /// The numbers of a vector. It is faster to read the column as a `Vec<f32>` or the like.
    Vector(Vec<Value<'a>>),
}

/// A day of the calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Date {
    /// The days since 1970-01-01.
    pub days: i32,
}

/// What a timestamp or a duration counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TimeUnit {
    /// Seconds.
    Second = 0,
    /// Thousandths of a second.
    Millisecond = 3,
    /// Millionths of a second.
    Microsecond = 6,
    /// Billionths of a second.
    Nanosecond = 9,
}

impl TimeUnit {
    /// The unit's digits after the point, in seconds: 0, 3, 6 or 9.
    pub const fn scale(self) -> u32 {
        self as u32
    }

    /// The reader refuses a table with any other scale.
    #[inline]
    pub(crate) fn with_scale(scale: u32) -> Self {
        [Self::Second, Self::Millisecond, Self::Microsecond, Self::Nanosecond][scale as usize / 3]
    }
}

/// A point in time. As a key, it matches the same time in any unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Timestamp {
    /// The units since the start of 1970-01-01.
    pub count: i64,
    /// What is counted.
    pub unit: TimeUnit,
    /// Whether this is an instant, counted in UTC. Otherwise it is a time on a wall clock.
    pub has_zone: bool,
}

/// A span of time, which may be negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Duration {
    /// The number of units.
    pub count: i64,
    /// What is counted.
    pub unit: TimeUnit,
}

/// The number `units / 10^scale`. As a key, it matches the same number at any scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Decimal {
    /// The number without its point.
    pub units: i128,
    /// The digits after the point, up to 38.
    pub scale: u32,
}

/// The 16 bytes of a UUID, in the order in which they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Uuid(pub [u8; 16]);
