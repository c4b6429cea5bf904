//! The harness's keys, used in place, and the hash functions that the peers get for them.

use crate::contender::{Keys, Sort};
use ptr_hash::hash::{FastIntHash, KeyHasher, StrongerIntHash};
use rayon::prelude::*;
use std::borrow::{Borrow, Cow};
use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::slice;
use sux::utils::ToSig;

pub const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

pub trait Key: Copy + Debug + Hash + Send + Sync + 'static {
    const SORT: Sort;
    /// The hasher that PtrHash recommends for this sort of key.
    type PtrHasher: KeyHasher<Self>;

    /// # Safety
    /// `keys` must be of this sort.
    unsafe fn all(keys: &Keys) -> &[Self];

    /// The signature that `sux` computes by default, which is XXH3.
    fn stock_signature(&self, seed: u64) -> [u64; 1];

    fn fast_hash_128(&self, seed: u64) -> [u64; 2];

    /// What a peer that takes only integers gets: the integer itself, or a string's hash.
    fn digest(&self) -> u64;
    fn digests(keys: &[Self]) -> Cow<'_, [u64]>;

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

    #[inline(always)]
    fn fast_hash_128(&self, seed: u64) -> [u64; 2] {
        [self.fast_hash(seed), self.fast_hash(seed ^ GOLDEN_RATIO)]
    }

    #[inline(always)]
    fn digest(&self) -> u64 {
        *self
    }

    fn digests(keys: &[Self]) -> Cow<'_, [u64]> {
        keys.into()
    }
}

/// A `keyless_bytes` that points into the harness's strings, which never change and are never freed.
#[derive(Clone, Copy, Debug)]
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

    #[inline(always)]
    fn fast_hash_128(&self, seed: u64) -> [u64; 2] {
        let hash = gxhash::gxhash128(self.as_slice(), seed as i64);
        [hash as u64, (hash >> 64) as u64]
    }

    #[inline(always)]
    fn digest(&self) -> u64 {
        self.fast_hash(0)
    }

    fn digests(keys: &[Self]) -> Cow<'_, [u64]> {
        keys.par_iter().map(Self::digest).collect::<Vec<_>>().into()
    }
}

/// `sux` picks the hash function by the key's type.
#[derive(Debug)]
#[repr(transparent)]
pub struct Hashed<K, const STOCK: bool>(pub K);

pub type FastHash<K> = Hashed<K, false>;
pub type StockHash<K> = Hashed<K, true>;

impl<K, const STOCK: bool> Hashed<K, STOCK> {
    #[inline(always)]
    pub fn all(keys: &[K]) -> &[Self] {
        unsafe { slice::from_raw_parts(keys.as_ptr().cast(), keys.len()) }
    }
}

impl<K: Key, const STOCK: bool> ToSig<[u64; 1]> for Hashed<K, STOCK> {
    #[inline(always)]
    fn to_sig(key: impl Borrow<Self>, seed: u64) -> [u64; 1] {
        let key = &key.borrow().0;
        if STOCK { key.stock_signature(seed) } else { [key.fast_hash(seed)] }
    }
}

impl<K: Key> ToSig<[u64; 2]> for FastHash<K> {
    #[inline(always)]
    fn to_sig(key: impl Borrow<Self>, seed: u64) -> [u64; 2] {
        key.borrow().0.fast_hash_128(seed)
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
        OneShot(seed.wrapping_mul(GOLDEN_RATIO))
    }
}

impl KeyHasher<Bytes> for FastHasher {
    type H = u64;

    #[inline(always)]
    fn hash(key: &Bytes, seed: u64) -> u64 {
        key.fast_hash(seed)
    }
}
