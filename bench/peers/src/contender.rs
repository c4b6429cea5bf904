//! The types of `harness/contender.h`, and the glue from a [`Peer`] to them.

use crate::keys::{Bytes, Integer, Key};
use std::ffi::{CStr, c_char, c_void};
use std::slice;
use std::sync::Once;

pub trait Peer<K: Key>: Sized {
    const PROMISE: Promise = Promise::Bijection;
    /// The peer's batch interface, if it has one.
    const BATCH: Option<Batch<Self, K>> = None;

    fn accepts(_settings: &Settings) -> bool {
        true
    }

    /// The global rayon pool has `settings.threads` threads.
    fn build(keys: &[K], settings: &Settings) -> Option<Self>;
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
pub struct Settings {
    pub threads: usize,
    table_bytes: usize,
    pub check_bits: usize,
    pub value_bits: usize,
    pub is_mutable: bool,
    values: *const u64,
    narrow_values: *const c_void,
}

impl Settings {
    pub fn cell_bits(&self) -> usize {
        self.check_bits + self.value_bits
    }

    /// The values of a map of these keys. `V` is `u64`, or the integer of exactly `value_bits`.
    pub fn values_of<K, V>(&self, keys: &[K]) -> &[V] {
        assert!(size_of::<V>() == 8 || 8 * size_of::<V>() == self.value_bits);
        let values = if size_of::<V>() == 8 { self.values.cast() } else { self.narrow_values.cast() };
        unsafe { slice::from_raw_parts(values, keys.len()) }
    }
}

#[repr(C)]
pub enum Promise {
    Bijection,
    Membership,
    Values,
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
    accepts: extern "C" fn(&Settings) -> bool,
    answer_in_chain: unsafe extern "C" fn(Table, &Keys, u64) -> u64,
}

impl Contender {
    pub const fn new<K: Key, P: Peer<K>>(name: &'static CStr) -> Self {
        Self {
            name: name.as_ptr(),
            sort: K::SORT,
            promise: P::PROMISE,
            build: build::<K, P>,
            size_bytes: size_bytes::<K, P>,
            answer_in_loop: answer_in_loop::<K, P>,
            answer_in_batch: if P::BATCH.is_some() { Some(answer_in_batch::<K, P>) } else { None },
            destroy: destroy::<P>,
            accepts: accepts::<K, P>,
            answer_in_chain: answer_in_chain::<K, P>,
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

extern "C" fn accepts<K: Key, P: Peer<K>>(settings: &Settings) -> bool {
    P::accepts(settings)
}

unsafe extern "C" fn build<K: Key, P: Peer<K>>(keys: &Keys, settings: &Settings) -> Table {
    start_pool(settings.threads);
    let peer = P::build(unsafe { K::all(keys) }, settings);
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

unsafe extern "C" fn answer_in_chain<K: Key, P: Peer<K>>(table: Table, keys: &Keys, zero: u64) -> u64 {
    unsafe { last_answer(&*table.cast::<P>(), K::all(keys), zero) }
}

/// # Safety
/// `zero` must be 0.
#[inline(never)]
unsafe fn last_answer<K: Key, P: Peer<K>>(peer: &P, keys: &[K], zero: u64) -> u64 {
    (0..keys.len()).fold(0, |answer, i| peer.answer(unsafe { keys.get_unchecked(i + (answer & zero) as usize) }))
}

unsafe extern "C" fn answer_in_batch<K: Key, P: Peer<K>>(table: Table, keys: &Keys, answers: *mut u64) {
    if let Some(batch) = P::BATCH {
        unsafe { batch(&*table.cast::<P>(), K::all(keys), slice::from_raw_parts_mut(answers, keys.count)) }
    }
}

unsafe extern "C" fn destroy<P>(table: Table) {
    drop(unsafe { Box::from_raw(table.cast::<P>()) });
}
