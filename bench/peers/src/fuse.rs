//! Binary fuse filters, from the crate `xorf`. They take integers, and mix them with a hash of their own.

use crate::contender::{Peer, Promise, Settings};
use crate::keys::Key;
use xorf::{BinaryFuse8, BinaryFuse16, BinaryFuse32, Filter};

pub struct Fuse<F>(F);

macro_rules! fuse_peer {
    ($filter:ty, $bits:expr) => {
        impl<K: Key> Peer<K> for Fuse<$filter> {
            const PROMISE: Promise = Promise::Membership;

            fn accepts(settings: &Settings) -> bool {
                settings.check_bits == $bits
            }

            fn build(keys: &[K], _settings: &Settings) -> Option<Self> {
                // The filter reads its keys once per attempt, so storing the hashes would gain nothing.
                <$filter>::try_from_iterator(keys.iter().map(K::digest)).ok().map(Self)
            }

            fn size_bytes(&self) -> usize {
                size_of_val(&self.0.descriptor) + size_of_val(&*self.0.fingerprints)
            }

            #[inline(always)]
            fn answer(&self, key: &K) -> u64 {
                self.0.contains(&key.digest()).into()
            }
        }
    };
}

fuse_peer!(BinaryFuse8, 8);
fuse_peer!(BinaryFuse16, 16);
fuse_peer!(BinaryFuse32, 32);
