//! The harness's keys, used in place, and the hash functions that the peers get for them.

use crate::contender::{Keys, Sort};
use ptr_hash::hash::{FastIntHash, KeyHasher, StrongerIntHash};
use std::hash::{Hash, Hasher};
use std::slice;
use sux::utils::ToSig;

pub trait Key: Copy + Hash + Send + Sync + 'static {
    const SORT: Sort;
    /// The hasher that PtrHash recommends for this sort of key.
    type PtrHasher: KeyHasher<Self>;

    /// # Safety
    /// `keys` must be of this sort.
    unsafe fn all(keys: &Keys) -> &[Self];

    /// The signature that `sux` computes by default, which is XXH3.
    fn stock_signature(&self, seed: u64) -> [u64; 1];

    #[inline(always)]
    fn fast_hash(&self, seed: u64) -> u64 {
        let mut hasher = OneShot(seed);
        self.hash(&mut hasher);
        hasher.finish()
    }
}

pub type Integer = u64;

impl Key for Integer {
    const SORT: Sort = Sort::Integers;
    type PtrHasher = FastIntHash;

    unsafe fn all(keys: &Keys) -> &[Self] {
        unsafe { slice::from_raw_parts(keys.integers, keys.count) }
    }

    #[inline(always)]
    fn stock_signature(&self, seed: u64) -> [u64; 1] {
        u64::to_sig(self, seed)
    }
}

/// A `keyless_bytes` that points into the harness's strings, which never change and are never freed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bytes {
    data: *const u8,
    size: usize,
}

unsafe impl Send for Bytes {}
unsafe impl Sync for Bytes {}

impl Bytes {
    #[inline(always)]
    fn as_slice(&self) -> &[u8] {
        unsafe { slice::from_raw_parts(self.data, self.size) }
    }
}

/// Unlike a slice, this does not spend time on a length prefix.
impl Hash for Bytes {
    #[inline(always)]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write(self.as_slice());
    }
}

impl Key for Bytes {
    const SORT: Sort = Sort::Strings;
    type PtrHasher = FastHasher;

    unsafe fn all(keys: &Keys) -> &[Self] {
        unsafe { slice::from_raw_parts(keys.strings, keys.count) }
    }

    #[inline(always)]
    fn stock_signature(&self, seed: u64) -> [u64; 1] {
        <[u8]>::to_sig(self.as_slice(), seed)
    }
}

/// Holds the seed, then the hash: two multiplications for an integer, and GxHash for a string.
pub struct OneShot(u64);

impl Hasher for OneShot {
    #[inline(always)]
    fn write_u64(&mut self, integer: u64) {
        self.0 = StrongerIntHash::hash(&integer, self.0);
    }

    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = gxhash::gxhash64(bytes, self.0 as i64);
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0
    }
}

/// [`OneShot`] in the forms that `ph` and `ptr_hash` take.
#[derive(Clone)]
pub struct FastHasher;

impl ph::BuildSeededHasher for FastHasher {
    type Hasher = OneShot;

    #[inline(always)]
    fn build_hasher(&self, seed: u64) -> OneShot {
        // The seeds of `ph` are level numbers, too alike for a hash that only xors them in.
        OneShot(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }
}

impl KeyHasher<Bytes> for FastHasher {
    type H = u64;

    #[inline(always)]
    fn hash(key: &Bytes, seed: u64) -> u64 {
        key.fast_hash(seed)
    }
}
