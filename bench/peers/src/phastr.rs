//! PHastR, from the crate `sux`, with its default parameters.

use crate::contender::{Batch, Peer, Settings};
use crate::keys::{Hashed, Key};
use dsi_progress_logger::no_logs;
use mem_dbg::{MemSize, SizeFlags};
use std::array;
use sux::func::PHastR;

/// Keys per call of `get_batch`, which prefetches for all of them before it answers any.
pub const BATCH_KEYS: usize = 32;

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

    fn build(keys: &[K], _settings: &Settings) -> Option<Self> {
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
