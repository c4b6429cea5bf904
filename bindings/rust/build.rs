//! Compiles the C reader.

use std::{env, path::Path, thread};

fn compiler() -> cc::Build {
    let mut build = cc::Build::new();
    // The reader is optimized in a debug build too. Packing its scalar steps into vectors would slow its look-ups.
    build.std("c11").opt_level(2).flag("-fno-tree-slp-vectorize").debug(false).warnings(false);
    build
}

fn main() {
    println!("cargo::rerun-if-changed=reader");
    assert!(Path::new("reader").is_dir(), "the C sources are missing; run `make sources` in bindings/rust");
    if cfg!(clippy) {
        return; // Clippy links nothing, and runs its own copy of this script.
    }

    // The reader's test of the CPU is in libgcc, which Rust links only on GNU targets.
    let target = |name| env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    let with_avx2 = target("ARCH") == "x86_64" && target("ENV") == "gnu";

    // Each copy of the look-ups takes seconds to compile, so the two are compiled side by side.
    let objects = thread::scope(|scope| {
        let avx2 = with_avx2.then(|| {
            scope.spawn(|| {
                let folder = Path::new(&env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join("avx2");
                let mut build = compiler();
                build.out_dir(folder).flag("-march=x86-64-v3").define("READER_AVX2_COPY", None);
                build.file("reader/lookups.c").compile_intermediates()
            })
        });
        let mut build = compiler();
        if with_avx2 {
            build.define("READER_WITH_AVX2", None);
        }
        let mut objects = build.files(["reader/reader.c", "reader/lookups.c"]).compile_intermediates();
        objects.extend(avx2.into_iter().flat_map(|copy| copy.join().expect("the AVX2 copy did not compile")));
        objects
    });
    compiler().objects(objects).compile("keyless_reader");
}
