//! VFilter and VFunc, from the crate `sux`, built from slices by its parallel constructors.

use crate::checked::Cells;
use crate::contender::{Peer, Promise, Settings};
use crate::keys::{FastHash, Hashed, Integer, Key};
use dsi_progress_logger::no_logs;
use mem_dbg::{MemSize, SizeFlags};
use rayon::prelude::*;
use sux::bits::{BitFieldVec, BitFieldVecU};
use sux::dict::VFilter;
use sux::func::shard_edge::{Fuse3NoShards, Fuse3Shards, FuseAug3Shards};
use sux::func::{VBuilder, VFunc};
use sux::traits::TryIntoUnaligned;

/// Cells of any width, end to end, each fetched by one unaligned read.
pub type Packed<W> = BitFieldVecU<Box<[W]>>;
type Aligned<W> = BitFieldVec<Box<[W]>>;

/// `$bits` are the widths that the type holds, and `$build` makes it from the keys, the settings and a builder.
macro_rules! peer {
    ($table:ty, $promise:ident, $query:ident, $bits:pat, |$keys:ident, $settings:ident, $builder:ident| $build:expr) => {
        impl<K: Key> Peer<K> for $table {
            const PROMISE: Promise = Promise::$promise;

            fn accepts(settings: &Settings) -> bool {
                let has_check_and_value = settings.check_bits > 0 && settings.value_bits > 0;
                matches!(settings.cell_bits(), $bits) && !has_check_and_value
            }

            fn build(keys: &[K], $settings: &Settings) -> Option<Self> {
                let $keys = FastHash::all(keys);
                let $builder = VBuilder::default().max_num_threads($settings.threads);
                $build.ok()
            }

            fn size_bytes(&self) -> usize {
                self.mem_size(SizeFlags::default())
            }

            #[inline(always)]
            fn answer(&self, key: &K) -> u64 {
                self.$query(Hashed(*key)).into()
            }
        }
    };
}

macro_rules! whole_word_peers {
    ($word:ty, $bits:pat, $s:ty, $e:ty) => {
        peer!(VFilter<FastHash<K>, Box<[$word]>, $s, $e>, Membership, contains, $bits, |keys, settings, builder| {
            Self::try_par_new_with_builder(keys, builder, no_logs![])
        });
        peer!(VFunc<FastHash<K>, Box<[$word]>, $s, $e>, Values, get, $bits, |keys, settings, builder| {
            Self::try_par_new_with_builder(keys, settings.values_of(keys), builder, no_logs![])
        });
    };
}

/// Every width, for one type of signature and one way to make edges.
macro_rules! peers {
    ($s:ty, $e:ty) => {
        whole_word_peers!(u8, 8, $s, $e);
        whole_word_peers!(u16, 16, $s, $e);
        whole_word_peers!(u32, 32, $s, $e);
        peer!(VFilter<FastHash<K>, Packed<u64>, $s, $e>, Membership, contains, 1..=58, |keys, settings, builder| {
            let build = VFilter::<FastHash<K>, Aligned<u64>, $s, $e>::try_par_new_with_builder;
            build(keys, settings.check_bits, builder, no_logs![]).ok()?.try_into_unaligned()
        });
        peer!(VFunc<FastHash<K>, Packed<u64>, $s, $e>, Values, get, 1..=58, |keys, settings, builder| {
            let build = VFunc::<FastHash<K>, Aligned<u64>, $s, $e>::try_par_new_with_builder;
            build(keys, settings.values_of(keys), builder, no_logs![]).ok()?.try_into_unaligned()
        });

        impl Cells<Integer> for VFunc<FastHash<Integer>, Packed<u128>, $s, $e> {
            const BITS: Option<usize> = Some(96);

            fn holds(settings: &Settings) -> bool {
                Some(settings.cell_bits()) == Self::BITS && !settings.is_mutable
            }

            fn from_cells(keys: &[Integer], settings: &Settings, cell: impl Fn(usize) -> u128 + Sync) -> Option<Self> {
                let cells: Vec<u128> = (0..keys.len()).into_par_iter().map(&cell).collect();
                let builder = VBuilder::default().max_num_threads(settings.threads);
                let build = VFunc::<FastHash<Integer>, Aligned<u128>, $s, $e>::try_par_new_with_builder;
                build(FastHash::all(keys), &cells, builder, no_logs![]).ok()?.try_into_unaligned().ok()
            }

            fn bytes(&self) -> usize {
                self.mem_size(SizeFlags::default())
            }

            #[inline(always)]
            fn cell(&self, key: &Integer) -> u128 {
                self.get(Hashed(*key))
            }
        }
    };
}

peers!([u64; 1], Fuse3NoShards);
peers!([u64; 2], Fuse3Shards);
peers!([u64; 2], FuseAug3Shards);
