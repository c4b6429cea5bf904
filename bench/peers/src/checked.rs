//! A map that rejects other keys, made from one that does not: each cell holds a value above a fingerprint.
//! A string is hashed once, and both its place and its fingerprint come from that hash.

use crate::contender::{Peer, Promise, Settings};
use crate::keys::{GOLDEN_RATIO, Integer, Key};

const ABSENT: u64 = u64::MAX;

/// A table that answers with a cell for any key.
pub trait Cells<K>: Sized {
    /// The width of a cell, if the type fixes it.
    const BITS: Option<usize>;

    fn holds(settings: &Settings) -> bool;
    /// `cell` gives the cell of the key with that number.
    fn from_cells(keys: &[K], settings: &Settings, cell: impl Fn(usize) -> u128 + Sync) -> Option<Self>;
    fn bytes(&self) -> usize;
    fn cell(&self, key: &K) -> u128;
}

pub struct Checked<T> {
    cells: T,
    check_bits: usize,
}

#[inline(always)]
fn fingerprint(digest: Integer, check_bits: usize) -> u64 {
    digest.fast_hash(GOLDEN_RATIO) >> (64 - check_bits)
}

impl<K: Key, T: Cells<Integer>> Peer<K> for Checked<T> {
    const PROMISE: Promise = Promise::Values;

    fn accepts(settings: &Settings) -> bool {
        T::holds(settings) && settings.check_bits > 0 && (T::BITS != Some(96) || settings.check_bits == 32)
    }

    fn build(keys: &[K], settings: &Settings) -> Option<Self> {
        let (digests, values, check_bits) = (K::digests(keys), settings.values_of::<K, u64>(keys), settings.check_bits);
        let cell = |i: usize| u128::from(values[i]) << check_bits | u128::from(fingerprint(digests[i], check_bits));
        Some(Self { cells: T::from_cells(&digests, settings, cell)?, check_bits })
    }

    fn size_bytes(&self) -> usize {
        self.cells.bytes()
    }

    #[inline(always)]
    fn answer(&self, key: &K) -> u64 {
        // A constant spares the widest cells a variable shift of 128 bits.
        let check_bits = if T::BITS == Some(96) { 32 } else { self.check_bits };
        let digest = key.digest();
        let cell = self.cells.cell(&digest);
        let is_present = cell as u64 & (u64::MAX >> (64 - check_bits)) == fingerprint(digest, check_bits);
        if is_present { (cell >> (check_bits % 64)) as u64 } else { ABSENT }
    }
}
