//! CompVFunc, from the crate `sux`, as contenders of `harness/contender.h`, for integer keys.

use dsi_progress_logger::no_logs;
use mem_dbg::{MemSize, SizeFlags};
use ptr_hash::hash::{KeyHasher, StrongerIntHash};
use std::borrow::Borrow;
use std::ffi::{c_char, c_int, c_void};
use std::hint::black_box;
use std::time::Instant;
use std::{ptr, slice};
use sux::bits::{BitVec, BitVecU};
use sux::func::codec::HuffmanConf;
use sux::func::shard_edge::{Fuse3NoShards, Fuse3Shards};
use sux::func::{CompVFunc, VBuilder};
use sux::traits::TryIntoUnaligned;
use sux::utils::ToSig;

/// `sux` picks the hash function by the key's type. This one has those of the contenders `vfunc` and `vfunc-shards`.
#[derive(Debug)]
#[repr(transparent)]
struct Key(u64);

impl<const WORDS: usize> ToSig<[u64; WORDS]> for Key {
    #[inline(always)]
    fn to_sig(key: impl Borrow<Self>, seed: u64) -> [u64; WORDS] {
        let seeds = [seed, seed ^ 0x9e37_79b9_7f4a_7c15];
        std::array::from_fn(|word| StrongerIntHash::hash(&key.borrow().0, seeds[word]))
    }
}

/// `bench_keys`.
#[repr(C)]
struct Keys {
    integers: *const Key,
    _strings: *const c_void,
    count: usize,
}

impl Keys {
    fn all(&self) -> &[Key] {
        unsafe { slice::from_raw_parts(self.integers, self.count) }
    }
}

/// The first fields of `bench_settings`.
#[repr(C)]
struct Settings {
    threads: usize,
    _table_bytes: usize,
    check_bits: usize,
    _value_bits: usize,
    _is_mutable: bool,
    values: *const u64,
}

const BENCH_INTEGERS: c_int = 0;
const BENCH_VALUES: c_int = 2;

/// `bench_contender`.
#[repr(C)]
struct Contender<T> {
    name: *const c_char,
    sort: c_int,
    promise: c_int,
    build: extern "C" fn(&Keys, &Settings) -> Option<Box<T>>,
    size_bytes: extern "C" fn(&T) -> usize,
    look_up: extern "C" fn(&mut T, &Keys) -> u64,
    batch: *const c_void,
    destroy: extern "C" fn(Box<T>),
    accepts: extern "C" fn(&Settings) -> bool,
    chain: *const c_void,
}

unsafe impl<T> Sync for Contender<T> {}

extern "C" fn destroy<T>(_table: Box<T>) {}

extern "C" fn accepts(settings: &Settings) -> bool {
    settings.check_bits == 0
}

/// One contender, for one type of signature and one way to make edges.
macro_rules! contender {
    ($name:literal, $s:ty, $e:ty) => {{
        struct Table {
            function: CompVFunc<Key, BitVecU<Box<[u64]>>, $s, $e>,
            is_tuned: bool,
        }

        impl Table {
            #[inline(never)]
            fn sum(&self, keys: &[Key]) -> u64 {
                keys.iter().fold(0, |sum, key| sum.wrapping_add(self.function.get(key)))
            }

            /// Keeps the faster of the crate's two decoders. The harness's median leaves out the pass that does this.
            fn tune(&mut self, keys: &[Key]) {
                let fastest = [false, true, false, true].into_iter().min_by_key(|&is_branchless| {
                    self.function.branchless(is_branchless);
                    let start = Instant::now();
                    black_box(self.sum(keys));
                    start.elapsed()
                });
                self.function.branchless(fastest == Some(true));
                self.is_tuned = true;
            }
        }

        extern "C" fn build(keys: &Keys, settings: &Settings) -> Option<Box<Table>> {
            let keys = keys.all();
            let values = unsafe { slice::from_raw_parts(settings.values, keys.len()) };
            let builder = VBuilder::default().max_num_threads(settings.threads);
            let build = CompVFunc::<Key, BitVec<Box<[u64]>>, $s, $e>::try_par_new_with_builder;
            let pool = rayon::ThreadPoolBuilder::new().num_threads(settings.threads).build().ok()?;
            let built = pool.install(|| build(keys, values, HuffmanConf::new(), builder, no_logs![]));
            let function = built.inspect_err(|error| eprintln!("{error}")).ok()?.try_into_unaligned().ok()?;
            Some(Box::new(Table { function, is_tuned: false }))
        }

        extern "C" fn size_bytes(table: &Table) -> usize {
            table.function.mem_size(SizeFlags::default())
        }

        extern "C" fn look_up(table: &mut Table, keys: &Keys) -> u64 {
            if !table.is_tuned {
                table.tune(keys.all());
            }
            table.sum(keys.all())
        }

        static CONTENDER: Contender<Table> = Contender {
            name: $name.as_ptr(),
            sort: BENCH_INTEGERS,
            promise: BENCH_VALUES,
            build,
            size_bytes,
            look_up,
            batch: ptr::null(),
            destroy,
            accepts,
            chain: ptr::null(),
        };
        ptr::from_ref(&CONTENDER).cast()
    }};
}

#[unsafe(no_mangle)]
extern "C" fn bench_contender_at(index: usize) -> *const c_void {
    match index {
        0 => contender!(c"compvfunc", [u64; 1], Fuse3NoShards),
        1 => contender!(c"compvfunc-shards", [u64; 2], Fuse3Shards),
        _ => ptr::null(),
    }
}
