//! The crate's tests, in one program so that they are linked once.

mod keys;
mod list;
mod opening;
mod shared;
mod values;

use std::fmt::Debug;

use keyless::{ErrorKind, Result};

#[track_caller]
fn assert_fails(result: Result<impl Debug>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}
