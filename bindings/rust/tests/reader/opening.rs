use std::{fs, io, path::Path, sync::Arc, thread};

use keyless::{Column, Error, ErrorKind, Row, Table, Value};

use crate::{assert_fails, list::golden};

#[test]
fn a_path_that_is_no_table_is_named_in_the_error() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    assert_fails(Table::open(folder.join("missing.kl")), ErrorKind::Io(io::ErrorKind::NotFound), "missing.kl");
    assert_fails(Table::open(folder), ErrorKind::Io(io::ErrorKind::IsADirectory), "is a folder");
    assert_fails(Table::open("/dev/null"), ErrorKind::Io(io::ErrorKind::InvalidInput), "from_bytes");
    assert_fails(Table::open(folder.join("Cargo.toml")), ErrorKind::Format, "Cargo.toml");
    assert_fails(Table::from_bytes([]), ErrorKind::Format, "it is empty");
}

#[test]
fn bytes_of_any_owner_and_alignment_answer_as_the_file_does() {
    let (file, case) = golden("slots-text");
    let expected = file.get_many::<&str>(&case.keys).unwrap();
    let bytes = fs::read(case.path()).unwrap();
    let shifted = [&[0], &bytes[..]].concat();
    let tables = [
        Table::from_bytes(&bytes),
        Table::from_bytes(&shifted[1..]),
        Table::from_bytes(Arc::<[u8]>::from(&bytes[..])),
        Table::from_bytes_unverified(bytes.clone()),
        Table::open_unverified(case.path()),
    ];
    for table in tables {
        assert_eq!(table.unwrap().get_many::<String>(&case.keys).unwrap(), owned(&expected));
    }
}

fn owned(texts: &[Option<&str>]) -> Vec<Option<String>> {
    texts.iter().map(|text| text.map(String::from)).collect()
}

#[test]
fn strings_point_into_the_borrowed_bytes() {
    let (_, case) = golden("slots-text");
    let bytes = fs::read(case.path()).unwrap();
    let table = Table::from_bytes(&bytes).unwrap();
    let text = table.get::<&str>(&case.keys[0]).unwrap().unwrap();
    assert!(bytes.as_ptr_range().contains(&text.as_ptr()));
}

#[test]
fn damaged_text_fails_the_checksum_and_is_never_a_str() {
    let (table, case) = golden("slots-text");
    let key = &case.keys[0];
    let text = table.get::<&[u8]>(key).unwrap().unwrap();
    let mut bytes = fs::read(case.path()).unwrap();
    let at = bytes.windows(text.len()).position(|window| window == text).unwrap();
    bytes[at] = 0xff;
    assert_fails(Table::from_bytes(&bytes), ErrorKind::Format, "checksum");
    let table = Table::from_bytes_unverified(&bytes).unwrap();
    assert_fails(table.get::<&str>(key), ErrorKind::Value, "not UTF-8");
    assert_fails(table.get_many::<Value<'_>>(&[key]), ErrorKind::Value, "read it as &[u8]");
    assert_eq!(table.get::<&[u8]>(key).unwrap(), Some(&bytes[at..at + text.len()]));
}

#[test]
fn an_open_table_keeps_its_answers_when_its_file_is_replaced_by_renaming() {
    let (original, case) = golden("slots-text");
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("replaced-{}.kl", std::process::id()));
    fs::copy(case.path(), &path).unwrap();
    let table = Table::open(&path).unwrap();
    fs::copy(golden("empty-filter").1.path(), path.with_extension("new")).unwrap();
    fs::rename(path.with_extension("new"), &path).unwrap();
    assert_eq!(table.get_many::<&str>(&case.keys).unwrap(), original.get_many::<&str>(&case.keys).unwrap());
    assert_eq!(Table::open(&path).unwrap().info().keys, 0);
    fs::remove_file(path).unwrap();
}

#[test]
fn threads_share_a_table_and_the_last_one_closes_it() {
    fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Table<'_>, Column<'_, &str>, Row<'_>, Error)>();

    let (file, case) = golden("slots-text");
    let expected = owned(&file.get_many::<&str>(&case.keys).unwrap());
    let bytes = Arc::<[u8]>::from(fs::read(case.path()).unwrap());
    let table = Arc::new(Table::from_bytes(Arc::clone(&bytes)).unwrap());
    let threads = [(); 4].map(|()| {
        let (table, expected) = (Arc::clone(&table), expected.clone());
        thread::spawn(move || {
            for _ in 0..20 {
                assert_eq!(table.get_many::<String>(&case.keys).unwrap(), expected);
            }
        })
    });
    drop(table);
    threads.into_iter().for_each(|thread| thread.join().unwrap());
    assert_eq!(Arc::strong_count(&bytes), 1);
}
