//! PHastR, from the crate `sux`, with its default parameters.

use crate::contender::{Batch, Peer};
use crate::keys::Key;
use dsi_progress_logger::no_logs;
use mem_dbg::{MemSize, SizeFlags};
use std::borrow::Borrow;
use std::{array, slice};
use sux::func::PHastR;
use sux::utils::ToSig;

/// Keys per call of `get_batch`, which prefetches for all of them before it answers any.
const BATCH_KEYS: usize = 32;

/// `sux` picks the hash function by the key's type.
#[repr(transparent)]
pub struct Hashed<K, const STOCK: bool>(K);

pub type FastHash<K> = Hashed<K, false>;
pub type StockHash<K> = Hashed<K, true>;

impl<K, const STOCK: bool> Hashed<K, STOCK> {
    #[inline(always)]
    fn all(keys: &[K]) -> &[Self] {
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

impl<K: Key, const STOCK: bool> Peer<K> for PHastR<Hashed<K, STOCK>> {
    const BATCH: Option<Batch<Self, K>> = Some(|function, keys, answers| {
        let (batches, rest) = Hashed::all(keys).as_chunks::<BATCH_KEYS>();
        let (batch_answers, rest_answers) = answers.as_chunks_mut::<BATCH_KEYS>();
        for (batch, answers) in batches.iter().zip(batch_answers) {
            *answers = function.get_batch(array::from_fn(|i| &batch[i])).map(|index| index as u64);
        }
        for (key, answer) in rest.iter().zip(rest_answers) {
            *answer = function.get(key) as u64;
        }
    });

    fn build(keys: &[K], _threads: usize) -> Option<Self> {
        Self::try_par_new(Hashed::<K, STOCK>::all(keys), no_logs![]).ok()
    }

    fn size_bytes(&self) -> usize {
        self.mem_size(SizeFlags::default())
    }

    #[inline(always)]
    fn answer(&self, key: &K) -> u64 {
        self.get(Hashed(*key)) as u64
    }
}
