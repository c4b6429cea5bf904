use std::{fmt, io, path::Path};

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What sort of thing failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file could not be opened or mapped.
    Io(io::ErrorKind),
    /// The bytes are not a table, or are a damaged one, or one of a later version.
    Format,
    /// A key is malformed, or has a type that cannot match the table's.
    Key,
    /// This kind of table does not answer that call. A filter has no values, for example.
    Unsupported,
    /// There is no such column, or it cannot be read as that type.
    Column,
    /// The type cannot hold one of the values: a null, an integer out of its range, or text that is not UTF-8.
    Value,
    /// The reader could not allocate memory.
    Memory,
}

/// A failure, with a message of one line.
#[derive(Clone, Debug)]
pub struct Error(Box<Failure>); // The box keeps the result of a look-up small.

#[derive(Clone, Debug)]
struct Failure {
    kind: ErrorKind,
    message: String,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Failure { kind, message: message.to_string() }))
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self::new(self.kind(), format_args!("cannot open {path:?}: {self}"))
    }

    /// What sort of thing failed.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}
