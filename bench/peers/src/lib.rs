//! The peers that are Rust crates, as contenders of the C harness.

mod contender;
mod keys;
mod ph_functions;
mod phastr;
mod ptrhash;

use contender::{Contender, Peer};
use keys::{Bytes, Integer};
use ph_functions::{Fmph, Phast, PhastPlus, PhastPlusWrapped};
use phastr::{FastHash, StockHash};
use ptrhash::PtrHash;
use std::ffi::CStr;
use sux::func::PHastR;

const fn both_sorts<I: Peer<Integer>, B: Peer<Bytes>>(name: &'static CStr) -> [Contender; 2] {
    [Contender::new::<Integer, I>(name), Contender::new::<Bytes, B>(name)]
}

const CONTENDERS: &[[Contender; 2]] = &[
    both_sorts::<PHastR<FastHash<_>>, PHastR<FastHash<_>>>(c"phastr"),
    both_sorts::<PHastR<StockHash<_>>, PHastR<StockHash<_>>>(c"phastr-xxh3"),
    both_sorts::<PhastPlus, PhastPlus>(c"phast+"),
    both_sorts::<PhastPlusWrapped, PhastPlusWrapped>(c"phast+wrap"),
    both_sorts::<Phast, Phast>(c"phast"),
    both_sorts::<Fmph, Fmph>(c"fmph"),
    both_sorts::<PtrHash<_, true>, PtrHash<_, true>>(c"ptrhash"),
    both_sorts::<PtrHash<_, false>, PtrHash<_, false>>(c"ptrhash-parts"),
];

#[unsafe(no_mangle)]
extern "C" fn bench_contender_at(index: usize) -> Option<&'static Contender> {
    CONTENDERS.as_flattened().get(index)
}
