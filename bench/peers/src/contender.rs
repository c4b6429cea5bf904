//! The types of `harness/contender.h`, and the glue from a [`Peer`] to them.

use crate::keys::{Bytes, Integer, Key};
use std::ffi::{CStr, c_char, c_void};
use std::slice;
use std::sync::Once;

pub trait Peer<K: Key>: Sized {
    /// The peer's batch interface, if it has one.
    const BATCH: Option<Batch<Self, K>> = None;

    /// The global rayon pool has `threads` threads.
    fn build(keys: &[K], threads: usize) -> Option<Self>;
    fn size_bytes(&self) -> usize;
    fn answer(&self, key: &K) -> u64;
}

pub type Batch<P, K> = fn(peer: &P, keys: &[K], answers: &mut [u64]);

#[repr(C)]
pub enum Sort {
    Integers,
    Strings,
}

#[repr(C)]
pub struct Keys {
    pub integers: *const Integer,
    pub strings: *const Bytes,
    pub count: usize,
}

#[repr(C)]
struct Settings {
    threads: usize,
    table_bytes: usize,
}

#[repr(C)]
enum Promise {
    Bijection,
}

type Table = *mut c_void;

#[repr(C)]
pub struct Contender {
    name: *const c_char,
    sort: Sort,
    promise: Promise,
    build: unsafe extern "C" fn(&Keys, &Settings) -> Table,
    size_bytes: unsafe extern "C" fn(Table) -> usize,
    answer_in_loop: unsafe extern "C" fn(Table, &Keys) -> u64,
    answer_in_batch: Option<unsafe extern "C" fn(Table, &Keys, *mut u64)>,
    destroy: unsafe extern "C" fn(Table),
}

impl Contender {
    pub const fn new<K: Key, P: Peer<K>>(name: &'static CStr) -> Self {
        Self {
            name: name.as_ptr(),
            sort: K::SORT,
            promise: Promise::Bijection,
            build: build::<K, P>,
            size_bytes: size_bytes::<K, P>,
            answer_in_loop: answer_in_loop::<K, P>,
            answer_in_batch: if P::BATCH.is_some() { Some(answer_in_batch::<K, P>) } else { None },
            destroy: destroy::<P>,
        }
    }
}

/// The calling thread joins the pool, so a build on one thread starts no other and hands no work over.
fn start_pool(threads: usize) {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread();
        pool.build_global().expect("cannot start the threads");
    });
}

unsafe extern "C" fn build<K: Key, P: Peer<K>>(keys: &Keys, settings: &Settings) -> Table {
    start_pool(settings.threads);
    let peer = P::build(unsafe { K::all(keys) }, settings.threads);
    peer.map_or(std::ptr::null_mut(), |peer| Box::into_raw(Box::new(peer)).cast())
}

unsafe extern "C" fn size_bytes<K: Key, P: Peer<K>>(table: Table) -> usize {
    unsafe { &*table.cast::<P>() }.size_bytes()
}

unsafe extern "C" fn answer_in_loop<K: Key, P: Peer<K>>(table: Table, keys: &Keys) -> u64 {
    unsafe { sum_answers(&*table.cast::<P>(), K::all(keys)) }
}

/// A reference parameter tells the compiler that the table does not change, so its fields can stay in registers.
#[inline(never)]
fn sum_answers<K: Key, P: Peer<K>>(peer: &P, keys: &[K]) -> u64 {
    keys.iter().fold(0, |sum, key| sum.wrapping_add(peer.answer(key)))
}

unsafe extern "C" fn answer_in_batch<K: Key, P: Peer<K>>(table: Table, keys: &Keys, answers: *mut u64) {
    if let Some(batch) = P::BATCH {
        unsafe { batch(&*table.cast::<P>(), K::all(keys), slice::from_raw_parts_mut(answers, keys.count)) }
    }
}

unsafe extern "C" fn destroy<P>(table: Table) {
    drop(unsafe { Box::from_raw(table.cast::<P>()) });
}
