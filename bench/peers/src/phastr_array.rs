//! A map made of PHastR, from the crate `sux`, and an array with a cell per key.

use crate::checked::Cells;
use crate::contender::{Peer, Promise, Settings};
use crate::keys::{FastHash, Hashed, Key};
use crate::phastr::BATCH_KEYS;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{array, ptr};
use sux::func::PHastR;

/// In place of a number of bytes per cell: cells of any width, end to end, each fetched by one unaligned read.
pub const PACKED: usize = 0;
const WIDEST_PACKED: usize = 57;

/// Keys whose places are found, and prefetched, before their cells are written.
const FILL_KEYS: usize = 8 * BATCH_KEYS;

pub struct PhastrArray<K, const BYTES: usize> {
    function: PHastR<FastHash<K>>,
    words: Box<[AtomicU64]>,
    bits: usize,
}

impl<K: Key, const BYTES: usize> PhastrArray<K, BYTES> {
    #[inline(always)]
    fn first_byte(&self, slot: usize) -> *mut u8 {
        let offset = if BYTES == PACKED { slot * self.bits / 8 } else { slot * BYTES };
        self.words.as_ptr().cast::<u8>().cast_mut().wrapping_add(offset)
    }

    /// Each slot is written once. Packed cells share words, so they need atomic writes unless the thread `is_alone`.
    #[inline(always)]
    fn write(&self, slot: usize, cell: u128, is_alone: bool) {
        let (byte, bit) = (self.first_byte(slot), slot * self.bits);
        if BYTES != PACKED {
            unsafe { ptr::copy_nonoverlapping(cell.to_le_bytes().as_ptr(), byte, BYTES) }
        } else if is_alone {
            let word = byte.cast::<u64>();
            unsafe { word.write_unaligned(word.read_unaligned() | (cell as u64) << (bit % 8)) }
        } else {
            let shifted = cell << (bit % 64);
            self.words[bit / 64].fetch_or(shifted as u64, Relaxed);
            if bit % 64 + self.bits > 64 {
                self.words[bit / 64 + 1].fetch_or((shifted >> 64) as u64, Relaxed);
            }
        }
    }

    fn fill(&self, keys: &[K], cell: impl Fn(usize) -> u128, is_alone: bool) {
        let mut slots = [0; FILL_KEYS];
        for (batch, slots) in FastHash::all(keys).chunks(BATCH_KEYS).zip(slots.as_chunks_mut::<BATCH_KEYS>().0) {
            *slots = self.function.get_batch(array::from_fn(|i| &batch[i.min(batch.len() - 1)]));
            for &slot in slots.iter() {
                prefetch_index::prefetch_index(&self.words, slot * self.bits / 64);
            }
        }
        for (i, &slot) in slots[..keys.len()].iter().enumerate() {
            self.write(slot, cell(i), is_alone);
        }
    }
}

impl<K: Key, const BYTES: usize> Cells<K> for PhastrArray<K, BYTES> {
    const BITS: Option<usize> = if BYTES == PACKED { None } else { Some(8 * BYTES) };

    fn holds(settings: &Settings) -> bool {
        Self::BITS.map_or(settings.cell_bits() <= WIDEST_PACKED, |bits| bits == settings.cell_bits())
    }

    fn from_cells(keys: &[K], settings: &Settings, cell: impl Fn(usize) -> u128 + Sync) -> Option<Self> {
        let (bits, is_alone) = (settings.cell_bits(), settings.threads == 1);
        // The spare words cover a read at the last cell.
        let zeros = vec![0u64; keys.len() * bits / 64 + 2].into_boxed_slice();
        let words = unsafe { Box::from_raw(Box::into_raw(zeros) as *mut [AtomicU64]) };
        let map = Self { function: Peer::build(keys, settings)?, words, bits };
        let pieces = keys.par_chunks(FILL_KEYS).enumerate();
        pieces.for_each(|(piece, keys)| map.fill(keys, |i| cell(piece * FILL_KEYS + i), is_alone));
        Some(map)
    }

    fn bytes(&self) -> usize {
        Peer::<K>::size_bytes(&self.function) + size_of_val(&*self.words)
    }

    #[inline(always)]
    fn cell(&self, key: &K) -> u128 {
        let slot = self.function.get(Hashed(*key));
        if BYTES == PACKED {
            let word = unsafe { self.first_byte(slot).cast::<u64>().read_unaligned() };
            return (word >> (slot * self.bits % 8) & ((1 << self.bits) - 1)).into();
        }
        let mut cell = [0; 16];
        unsafe { ptr::copy_nonoverlapping(self.first_byte(slot), cell.as_mut_ptr(), BYTES) };
        u128::from_le_bytes(cell)
    }
}

impl<K: Key, const BYTES: usize> Peer<K> for PhastrArray<K, BYTES> {
    const PROMISE: Promise = Promise::Values;

    fn accepts(settings: &Settings) -> bool {
        Self::holds(settings) && settings.check_bits == 0
    }

    fn build(keys: &[K], settings: &Settings) -> Option<Self> {
        let values = settings.values_of::<K, u64>(keys);
        Self::from_cells(keys, settings, |i| values[i].into())
    }

    fn size_bytes(&self) -> usize {
        self.bytes()
    }

    #[inline(always)]
    fn answer(&self, key: &K) -> u64 {
        self.cell(key) as u64
    }
}
