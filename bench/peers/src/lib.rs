//! The peers that are Rust crates, as contenders of the C harness.

mod bloom;
mod checked;
mod contender;
mod fuse;
mod keys;
mod ph_functions;
mod phastr;
mod phastr_array;
mod ptrhash;
mod vfunc;

use bloom::Bloom;
use checked::Checked;
use contender::{Contender, Peer};
use fuse::Fuse;
use keys::{Bytes, FastHash, Integer, StockHash};
use ph_functions::{Fmph, Phast, PhastPlus, PhastPlusWrapped};
use phastr_array::{PACKED, PhastrArray};
use ptrhash::PtrHash;
use std::ffi::CStr;
use sux::dict::VFilter;
use sux::func::shard_edge::{Fuse3NoShards, Fuse3Shards, FuseAug3Shards};
use sux::func::{PHastR, VFunc};
use vfunc::Packed;
use xorf::{BinaryFuse8, BinaryFuse16, BinaryFuse32};

const fn both_sorts<I: Peer<Integer>, B: Peer<Bytes>>(name: &'static CStr) -> [Contender; 2] {
    [Contender::new::<Integer, I>(name), Contender::new::<Bytes, B>(name)]
}

/// One name for several types, of which the harness takes the first that accepts its settings.
macro_rules! family {
    ($name:expr, $($peer:ty),+) => {
        &[$(both_sorts::<$peer, $peer>($name)),+]
    };
}

/// Arrays of whole integers are faster than packed cells, so they come first.
macro_rules! by_width {
    ($name:expr, $table:ident, $signature:ty, $edges:ty $(, $more:ty)?) => {
        family!(
            $name,
            $table<FastHash<_>, Box<[u8]>, $signature, $edges>,
            $table<FastHash<_>, Box<[u16]>, $signature, $edges>,
            $table<FastHash<_>, Box<[u32]>, $signature, $edges>,
            $table<FastHash<_>, Packed<u64>, $signature, $edges>
            $(, $more)?
        )
    };
}

type WideVFunc<S, E> = Checked<VFunc<FastHash<Integer>, Packed<u128>, S, E>>;

const MPHFS: &[[Contender; 2]] = &[
    both_sorts::<PHastR<FastHash<_>>, PHastR<FastHash<_>>>(c"phastr"),
    both_sorts::<PHastR<StockHash<_>>, PHastR<StockHash<_>>>(c"phastr-xxh3"),
    both_sorts::<PhastPlus, PhastPlus>(c"phast+"),
    both_sorts::<PhastPlusWrapped, PhastPlusWrapped>(c"phast+wrap"),
    both_sorts::<Phast, Phast>(c"phast"),
    both_sorts::<Fmph, Fmph>(c"fmph"),
    both_sorts::<PtrHash<_, true>, PtrHash<_, true>>(c"ptrhash"),
    both_sorts::<PtrHash<_, false>, PtrHash<_, false>>(c"ptrhash-parts"),
];

const FAMILIES: &[&[[Contender; 2]]] = &[
    MPHFS,
    family!(c"fuse", Fuse<BinaryFuse8>, Fuse<BinaryFuse16>, Fuse<BinaryFuse32>),
    family!(c"fastbloom", Bloom),
    by_width!(c"vfilter", VFilter, [u64; 1], Fuse3NoShards),
    by_width!(c"vfilter-shards", VFilter, [u64; 2], Fuse3Shards),
    by_width!(c"vfilter-aug", VFilter, [u64; 2], FuseAug3Shards),
    by_width!(c"vfunc", VFunc, [u64; 1], Fuse3NoShards, WideVFunc<[u64; 1], Fuse3NoShards>),
    by_width!(c"vfunc-shards", VFunc, [u64; 2], Fuse3Shards, WideVFunc<[u64; 2], Fuse3Shards>),
    by_width!(c"vfunc-aug", VFunc, [u64; 2], FuseAug3Shards, WideVFunc<[u64; 2], FuseAug3Shards>),
    family!(
        c"phastr-array",
        PhastrArray<_, 1>,
        PhastrArray<_, 2>,
        PhastrArray<_, 4>,
        PhastrArray<_, PACKED>,
        Checked<PhastrArray<Integer, 1>>,
        Checked<PhastrArray<Integer, 2>>,
        Checked<PhastrArray<Integer, 4>>,
        Checked<PhastrArray<Integer, 12>>,
        Checked<PhastrArray<Integer, PACKED>>
    ),
];

#[unsafe(no_mangle)]
extern "C" fn bench_contender_at(index: usize) -> Option<&'static Contender> {
    FAMILIES.iter().flat_map(|family| family.as_flattened()).nth(index)
}
