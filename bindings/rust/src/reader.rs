//! The C reader of reader/reader.h, behind safe calls. All of the crate's use of pointers is here.

use std::ffi::{CStr, c_int, c_uint, c_void};
use std::{borrow::Cow, marker::PhantomData, mem::MaybeUninit, ptr, slice, sync::Arc};

use crate::{ColumnInfo, Dtype, Error, ErrorKind, Info, Result, decode::Item};

/// A keyless_reader_number.
#[repr(C)]
pub(crate) enum NumberFact {
    Kind,
    Keys,
    CheckBits,
    Seed,
    FormatVersion,
    Changes,
    KeyColumns,
    ValueColumns,
    Metadata,
    Dtype,
    Scale,
    Precision,
    Length,
    HasNulls,
    ItemBytes,
    AnswerIsItem,
}

/// A keyless_reader_text.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) enum TextFact {
    Method,
    ColumnName,
    ColumnType,
    TimeZone,
    MetadataName,
    MetadataText,
}

/// A keyless_reader_keys.
#[repr(C)]
struct RawKeys {
    items: *const c_void,
    ends: *const u32,
    key_type: KeyType,
}

/// The type of one column of keys.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub(crate) struct KeyType {
    pub dtype: Dtype,
    pub scale: u32,
    pub has_zone: u32,
}

/// A keyless_bytes.
#[derive(Clone, Copy)]
#[repr(C)]
struct RawBytes<'a> {
    data: *const u8,
    size: usize,
    owner: PhantomData<&'a [u8]>,
}

impl<'a> From<&'a [u8]> for RawBytes<'a> {
    #[inline]
    fn from(bytes: &'a [u8]) -> Self {
        Self { data: bytes.as_ptr(), size: bytes.len(), owner: PhantomData }
    }
}

type Handle = *mut c_void;
type Message = [u8; 512];

const ERROR_MEMORY: c_int = 2;
const ABSENT: c_int = 0;
const PRESENT: c_int = 1;

unsafe extern "C" {
    fn keyless_reader_open(
        bytes: *const u8,
        size: usize,
        verify: bool,
        reader: &mut Handle,
        message: &mut Message,
    ) -> c_int;
    fn keyless_reader_close(reader: Handle);
    fn keyless_reader_get_number(reader: Handle, fact: NumberFact, column: c_uint) -> u64;
    fn keyless_reader_get_text(reader: Handle, fact: TextFact, index: c_uint, room: *mut u8, size: usize) -> usize;
    fn keyless_reader_find(
        reader: Handle,
        columns: *const RawKeys,
        count: usize,
        n: usize,
        answers: *mut u64,
        found: *mut bool,
        message: &mut Message,
    ) -> c_int;
    fn keyless_reader_find_integer(reader: Handle, key: u64, answer: &mut u64) -> c_int;
    fn keyless_reader_find_string(reader: Handle, key: *const u8, size: usize, answer: &mut u64) -> c_int;
    fn keyless_reader_read(
        reader: Handle,
        column: c_uint,
        answers: *const u64,
        found: *const bool,
        n: usize,
        items: *mut c_void,
        is_null: *mut bool,
    );
}

/// Turns a call's status into a result. `kind` is how that call fails, apart from a lack of memory.
fn check(status: c_int, kind: ErrorKind, message: &Message) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    let text = CStr::from_bytes_until_nul(message).unwrap_or_default().to_string_lossy();
    Err(Error::new(if status == ERROR_MEMORY { ErrorKind::Memory } else { kind }, text))
}

/// One field of a key. Its type says whether it is the number or the string.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub number: i128,
    pub string: &'a [u8],
}

/// One column of keys, as an array of the items that the reader expects of its type.
pub(crate) struct KeyArray<'a> {
    key_type: KeyType,
    items: KeyItems<'a>,
}

enum KeyItems<'a> {
    Bools(Vec<bool>),
    Days(Vec<i32>),
    Words(Cow<'a, [u64]>),
    Wide(Vec<i128>),
    Strings(Vec<RawBytes<'a>>),
}

impl<'a> KeyArray<'a> {
    pub fn unsigned(keys: &'a [u64]) -> Self {
        Self { key_type: KeyType { dtype: Dtype::UInt64, scale: 0, has_zone: 0 }, items: KeyItems::Words(keys.into()) }
    }

    pub fn signed(keys: &'a [i64]) -> Self {
        // SAFETY: i64 and u64 have the same size and alignment, and any bits are valid in both.
        let words = unsafe { slice::from_raw_parts(keys.as_ptr().cast::<u64>(), keys.len()) };
        Self { key_type: KeyType { dtype: Dtype::Int64, scale: 0, has_zone: 0 }, items: KeyItems::Words(words.into()) }
    }

    /// Copies numbers, and borrows strings.
    #[inline]
    pub fn gather(key_type: KeyType, fields: impl Iterator<Item = Field<'a>>) -> Self {
        let items = match key_type.dtype {
            Dtype::Bool => KeyItems::Bools(fields.map(|field| field.number != 0).collect()),
            Dtype::Date => KeyItems::Days(fields.map(|field| field.number as i32).collect()),
            Dtype::Decimal | Dtype::Uuid => KeyItems::Wide(fields.map(|field| field.number).collect()),
            Dtype::Text | Dtype::Bytes | Dtype::Hex | Dtype::Kmer => {
                KeyItems::Strings(fields.map(|field| field.string.into()).collect())
            }
            _ => KeyItems::Words(fields.map(|field| field.number as u64).collect()),
        };
        Self { key_type, items }
    }

    fn raw(&self, n: usize) -> RawKeys {
        let items = match &self.items {
            KeyItems::Bools(items) => items[..n].as_ptr().cast(),
            KeyItems::Days(items) => items[..n].as_ptr().cast(),
            KeyItems::Words(items) => items[..n].as_ptr().cast(),
            KeyItems::Wide(items) => items[..n].as_ptr().cast(),
            KeyItems::Strings(items) => items[..n].as_ptr().cast(),
        };
        RawKeys { items, ends: ptr::null(), key_type: self.key_type }
    }
}

/// What a quick look-up of one key tells.
pub(crate) enum Quick {
    Answer(Option<u64>),
    /// Only [`Reader::find`] has the answer, or the error.
    AskFind,
}

impl Quick {
    #[inline]
    fn new(status: c_int, answer: u64) -> Self {
        match status {
            PRESENT => Self::Answer(Some(answer)),
            ABSENT => Self::Answer(None),
            _ => Self::AskFind,
        }
    }
}

/// An open table and its bytes.
pub(crate) struct Reader<'a> {
    handle: Handle,
    // The C reader points into these. Unlike a Box, an Arc can be moved without making such pointers invalid.
    _bytes: Arc<dyn AsRef<[u8]> + Send + Sync + 'a>,
}

// SAFETY: the C reader belongs to no thread, and its bytes are Send and Sync.
unsafe impl Send for Reader<'_> {}
// SAFETY: the C reader never changes once it is open, and any number of threads may use it.
unsafe impl Sync for Reader<'_> {}

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and this is its last use.
        unsafe { keyless_reader_close(self.handle) }
    }
}

impl<'a> Reader<'a> {
    pub fn open(owner: Arc<dyn AsRef<[u8]> + Send + Sync + 'a>, verify: bool) -> Result<Self> {
        let bytes = (*owner).as_ref();
        let (mut handle, mut message) = (ptr::null_mut(), [0; _]);
        // SAFETY: the bytes' owner is neither moved, changed nor dropped until the handle is closed.
        let status = unsafe { keyless_reader_open(bytes.as_ptr(), bytes.len(), verify, &mut handle, &mut message) };
        check(status, ErrorKind::Format, &message)?;
        Ok(Self { handle, _bytes: owner })
    }

    pub fn number(&self, fact: NumberFact, column: u32) -> u64 {
        // SAFETY: the handle is open, and the call accepts any column.
        unsafe { keyless_reader_get_number(self.handle, fact, column) }
    }

    pub fn text(&self, fact: TextFact, index: u32) -> String {
        // SAFETY: the handle is open, and the call accepts any index and writes no more than the room's size.
        let copy = |room: &mut [u8]| unsafe {
            keyless_reader_get_text(self.handle, fact, index, room.as_mut_ptr(), room.len())
        };
        let mut text = vec![0; copy(&mut [])];
        copy(&mut text);
        String::from_utf8_lossy(&text).into_owned()
    }

    #[inline]
    pub fn find_integer(&self, key: u64) -> Quick {
        let mut answer = 0;
        // SAFETY: the handle is open.
        let status = unsafe { keyless_reader_find_integer(self.handle, key, &mut answer) };
        Quick::new(status, answer)
    }

    #[inline]
    pub fn find_string(&self, key: &[u8]) -> Quick {
        let mut answer = 0;
        // SAFETY: the handle is open, and the pointer and size are a slice's.
        let status = unsafe { keyless_reader_find_string(self.handle, key.as_ptr(), key.len(), &mut answer) };
        Quick::new(status, answer)
    }

    /// Looks up as many keys as `found` has room for. A caller that needs no answers saves the time to write them.
    pub fn find(&self, arrays: &[KeyArray<'_>], answers: Option<&mut [u64]>, found: &mut [bool]) -> Result<()> {
        let n = found.len();
        let columns: Vec<_> = arrays.iter().map(|array| array.raw(n)).collect();
        let answers = answers.map_or(ptr::null_mut(), |answers| answers[..n].as_mut_ptr());
        let (count, found, mut message) = (columns.len(), found.as_mut_ptr(), [0; _]);
        // SAFETY: the handle is open. Each array has n items, none smaller than its dtype's, and its strings are alive.
        let status =
            unsafe { keyless_reader_find(self.handle, columns.as_ptr(), count, n, answers, found, &mut message) };
        check(status, ErrorKind::Key, &message)
    }
}

/// Reads the items of one value column.
#[derive(Clone, Copy)]
pub(crate) struct ItemReader<'t> {
    reader: &'t Reader<'t>,
    index: u32,
    column: &'t ColumnInfo,
}

/// Room for items, aligned for the pointers of strings.
pub(crate) type Room = [MaybeUninit<u64>];

impl<'t> ItemReader<'t> {
    /// `info` must be the reader's own.
    #[inline]
    pub fn new(reader: &'t Reader<'t>, info: &'t Info, index: usize) -> Self {
        Self { reader, index: index as u32, column: &info.value_columns[index] }
    }

    #[inline]
    pub fn column(self) -> &'t ColumnInfo {
        self.column
    }

    /// Gives the item of each answer, and sets `is_null` for a null or an absent key.
    #[inline]
    pub fn read<'r>(
        self,
        answers: &[u64],
        found: &[bool],
        room: &'r mut Room,
        is_null: &mut [bool],
    ) -> impl Iterator<Item = Item<'t, 'r>> + use<'t, 'r> {
        let (n, column) = (answers.len(), self.column);
        let size = n * column.item_bytes;
        assert!(found.len() == n && is_null.len() == n && size <= size_of_val(room));
        let items = room.as_mut_ptr().cast::<u8>();
        let (handle, is_null) = (self.reader.handle, is_null.as_mut_ptr());
        // SAFETY: the handle is open, and each array has room for n items.
        unsafe { keyless_reader_read(handle, self.index, answers.as_ptr(), found.as_ptr(), n, items.cast(), is_null) };
        // SAFETY: the call wrote every byte of the n items, and the room stays borrowed for 'r. The item of a string
        // is an aligned keyless_bytes, which points into bytes that the reader holds for 't.
        (0..n).map(move |i| unsafe {
            let item = items.add(i * column.item_bytes);
            if !matches!(column.dtype, Dtype::Text | Dtype::Bytes) {
                return Item::number(column, column.dtype, slice::from_raw_parts(item, column.item_bytes));
            }
            let RawBytes { data, size, .. } = item.cast::<RawBytes<'t>>().read();
            Item::string(column, if size == 0 { &[] } else { slice::from_raw_parts(data, size) })
        })
    }
}
