//! PtrHash, from the crate `ptr_hash`, with its default parameters.

use crate::contender::{Batch, Peer, Settings};
use crate::keys::Key;
use ptr_hash::{PtrHashParams, bucket_fn::Linear};

/// How many keys ahead the stream prefetches, as in the crate's own example.
const PREFETCH_KEYS: usize = 32;

/// One part is the crate's default, and answers faster. Several parts build faster, and on several threads.
pub type PtrHash<K, const SINGLE_PART: bool> =
    ptr_hash::PtrHash<K, Linear, Vec<u32>, <K as Key>::PtrHasher, Vec<u8>, SINGLE_PART, true>;

impl<K: Key, const SINGLE_PART: bool> Peer<K> for PtrHash<K, SINGLE_PART> {
    const BATCH: Option<Batch<Self, K>> = Some(|function, keys, answers| {
        assert_eq!(keys.len(), answers.len());
        function.index_stream::<PREFETCH_KEYS, _>(keys).fold(0, |place, index| {
            // The stream gives one answer per key, and a bounds check here would be charged to it.
            *unsafe { answers.get_unchecked_mut(place) } = index as u64;
            place + 1
        });
    });

    fn build(keys: &[K], _settings: &Settings) -> Option<Self> {
        Self::try_new(keys, PtrHashParams::default_fast())
    }

    fn size_bytes(&self) -> usize {
        let (pilot_bits, remap_bits) = self.bits_per_element();
        ((pilot_bits + remap_bits) * self.n() as f64 / 8.0) as usize
    }

    #[inline(always)]
    fn answer(&self, key: &K) -> u64 {
        self.index(key) as u64
    }
}
