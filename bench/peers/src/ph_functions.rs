//! PHast, PHast+ and FMPH, from the crate `ph`.

use crate::contender::{Peer, Settings};
use crate::keys::{FastHasher, Key};
use ph::GetSize;
use ph::fmph::{self, keyset::SliceSourceWithRefs};
use ph::phast::{self, DefaultCompressedArray, Params, SeedOnly, ShiftOnly, ShiftOnlyWrapped};
use ph::seeds::Bits8;

/// The crate advises a multiplier of 2 or 3 for 8-bit seeds.
const WRAPPING: ShiftOnlyWrapped<3> = ShiftOnlyWrapped;

pub type Phast = phast::Function<Bits8, SeedOnly, DefaultCompressedArray, FastHasher>;
pub type PhastPlus = phast::Function2<Bits8, ShiftOnly, DefaultCompressedArray, FastHasher>;
pub type PhastPlusWrapped = phast::Function2<Bits8, ShiftOnlyWrapped<3>, DefaultCompressedArray, FastHasher>;
pub type Fmph = fmph::Function<FastHasher>;

/// `Function` and `Function2` have the same methods but no trait for them.
macro_rules! phast_peer {
    ($function:ty, $seed_chooser:expr) => {
        impl<K: Key> Peer<K> for $function {
            fn build(keys: &[K], &Settings { threads, .. }: &Settings) -> Option<Self> {
                let params = Params::new(Bits8, phast::bits_per_seed_to_100_bucket_size(8));
                Some(Self::with_slice_p_threads_hash_sc(keys, &params, threads, FastHasher, $seed_chooser))
            }

            fn size_bytes(&self) -> usize {
                GetSize::size_bytes(self)
            }

            #[inline(always)]
            fn answer(&self, key: &K) -> u64 {
                self.get(key) as u64
            }
        }
    };
}

phast_peer!(Phast, SeedOnly);
phast_peer!(PhastPlus, ShiftOnly);
phast_peer!(PhastPlusWrapped, WRAPPING);

impl<K: Key> Peer<K> for Fmph {
    fn build(keys: &[K], &Settings { threads, .. }: &Settings) -> Option<Self> {
        let conf = fmph::BuildConf { use_multiple_threads: threads > 1, ..fmph::BuildConf::hash(FastHasher) };
        Some(Self::with_conf(SliceSourceWithRefs::<_, u8>::new(keys), conf))
    }

    fn size_bytes(&self) -> usize {
        GetSize::size_bytes(self)
    }

    #[inline(always)]
    fn answer(&self, key: &K) -> u64 {
        self.get(key).unwrap_or(u64::MAX)
    }
}
