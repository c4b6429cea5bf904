//! Times look-ups in a map of uint64 values:  bench TABLE int|text KEYS

use std::{env, error::Error, fs, time::Instant};

use keyless::{Key, Result, Table};

const BATCH: usize = 65_536;

/// The nanoseconds for each key in the best of three passes after a warm-up, and the sum that a pass gives.
fn time(keys: usize, pass: impl Fn() -> Result<u64>) -> Result<(f64, u64)> {
    let sum = pass()?;
    let mut best = f64::INFINITY;
    for _ in 0..3 {
        let start = Instant::now();
        assert_eq!(pass()?, sum);
        best = best.min(start.elapsed().as_secs_f64());
    }
    Ok((best * 1e9 / keys as f64, sum))
}

fn report<K: Key>(table: &Table<'_>, keys: &[K]) -> Result<()> {
    let column = table.column::<u64>(0)?;
    let (batch, sum) = time(keys.len(), || {
        let add = |sum, batch| Ok(column.get_many_or(batch, 0)?.into_iter().fold(sum, u64::wrapping_add));
        keys.chunks(BATCH).try_fold(0, add)
    })?;
    let (single, same_sum) = time(keys.len(), || {
        keys.iter().try_fold(0u64, |sum, key| Ok(sum.wrapping_add(column.get(key)?.unwrap_or(0))))
    })?;
    assert_eq!(sum, same_sum);
    println!(r#"{{"batch": {batch:.2}, "single": {single:.2}, "sum": "{sum}"}}"#);
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    const USAGE: &str = "usage: bench TABLE int|text KEYS";
    let [_, table, key_type, keys] = &env::args().collect::<Vec<_>>()[..] else { return Err(USAGE.into()) };
    let (table, bytes) = (Table::open(table)?, fs::read(keys)?);
    match key_type.as_str() {
        "int" => report(&table, &bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect::<Vec<_>>())?,
        "text" => report(&table, &str::from_utf8(&bytes)?.lines().collect::<Vec<_>>())?,
        _ => return Err(USAGE.into()),
    }
    Ok(())
}
