//! A Bloom filter, from the crate `fastbloom`. It gets ready-made hashes, so its own hasher is never used.

use crate::contender::{Peer, Promise, Settings};
use crate::keys::Key;
use fastbloom::BloomFilter;

pub struct Bloom(BloomFilter);

impl<K: Key> Peer<K> for Bloom {
    const PROMISE: Promise = Promise::Membership;

    fn accepts(settings: &Settings) -> bool {
        settings.check_bits > 0 && settings.value_bits == 0
    }

    fn build(keys: &[K], settings: &Settings) -> Option<Self> {
        let rate = 0.5f64.powi(settings.check_bits as i32);
        let mut filter = BloomFilter::with_false_pos(rate).expected_items(keys.len());
        for key in keys {
            filter.insert_hash(key.fast_hash(0));
        }
        Some(Self(filter))
    }

    fn size_bytes(&self) -> usize {
        size_of_val(self.0.as_slice())
    }

    #[inline(always)]
    fn answer(&self, key: &K) -> u64 {
        self.0.contains_hash(key.fast_hash(0)).into()
    }
}
