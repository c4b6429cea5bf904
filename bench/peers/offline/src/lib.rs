//! PHastR's offline mode, from the crate `sux`, as the contender of `scale/contender.h`.

use dsi_progress_logger::no_logs;
use mem_dbg::{MemSize, SizeFlags};
use ptr_hash::hash::{KeyHasher, StrongerIntHash};
use std::borrow::Borrow;
use std::slice;
use sux::func::{PHastR, PHastRBuilder};
use sux::utils::{FromCloneableIntoIterator, ToSig};

/// `sux` picks the hash function by the key's type. This one has that of the contender `phastr`.
struct Key(u64);

impl ToSig<[u64; 1]> for Key {
    #[inline(always)]
    fn to_sig(key: impl Borrow<Self>, seed: u64) -> [u64; 1] {
        [StrongerIntHash::hash(&key.borrow().0, seed)]
    }
}

type Table = PHastR<Key>;

/// The first fields of `scale_settings`.
#[repr(C)]
struct Settings {
    count: u64,
    stride: u64,
    threads: usize,
}

#[unsafe(no_mangle)]
static scale_takes_keyless_options: bool = false;

#[unsafe(no_mangle)]
extern "C" fn scale_build(settings: &Settings) -> Box<Table> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(settings.threads).use_current_thread();
    pool.build_global().expect("cannot start the threads");
    let stride = settings.stride;
    let keys = (0..settings.count).map(move |index| Key(index.wrapping_mul(stride)));
    let builder = PHastRBuilder::default().offline(true);
    let built = Table::try_new_with_builder(FromCloneableIntoIterator::new(keys), builder, no_logs![]);
    Box::new(built.expect("the build failed"))
}

#[repr(C)]
struct Opened<'a> {
    handle: &'a Table,
    size_bytes: u64,
    checksum: u64,
}

#[unsafe(no_mangle)]
extern "C" fn scale_open<'a>(table: &'a Table, _settings: &Settings) -> Opened<'a> {
    Opened { handle: table, size_bytes: table.mem_size(SizeFlags::default()) as u64, checksum: 0 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn scale_look_up(table: &Table, keys: *const u64, count: usize, answers: *mut u64) {
    let (keys, answers) = unsafe { (slice::from_raw_parts(keys, count), slice::from_raw_parts_mut(answers, count)) };
    for (key, answer) in keys.iter().zip(answers) {
        *answer = table.get(Key(*key)) as u64;
    }
}
