use keyless::{Date, Decimal, ErrorKind, Key, Kind, Table, TimeUnit, Timestamp, Value};

use crate::assert_fails;
use crate::list::{Case, LIST, golden};

/// Checks keys of a fixed type against the same ones as values: alone, and in a batch of several blocks.
#[track_caller]
fn assert_same_answers<K: Key>(table: &Table<'_>, case: &Case, convert: impl Fn(&[Value<'static>]) -> K) {
    const COUNT: usize = 5000;
    let values: Vec<_> = case.keys.iter().cycle().take(COUNT).collect();
    let keys: Vec<_> = values.iter().map(|key| convert(key)).collect();
    let present: Vec<_> = case.answers.iter().cycle().take(COUNT).map(|answer| answer != "absent").collect();
    assert_eq!(table.contains_many(&keys).unwrap(), present, "{}", case.path());
    for (key, &is_present) in keys.iter().zip(&present).take(case.keys.len()) {
        assert_eq!(table.contains(key).unwrap(), is_present, "{}", case.path());
    }
    if table.info().kind == Kind::Mphf {
        let once: Vec<_> = case.keys.iter().map(|key| table.index(key).unwrap()).collect();
        assert!(table.index_many(&keys).unwrap().iter().eq(once.iter().cycle().take(keys.len())));
    }
    if table.info().kind == Kind::Map {
        let column = table.column::<Value<'_>>(0).unwrap();
        let once: Vec<_> = case.keys.iter().map(|key| column.get(key).unwrap()).collect();
        let is_same = |(a, b): (&Option<Value<'_>>, &Option<Value<'_>>)| a == b || format!("{a:?}") == format!("{b:?}");
        let batch = column.get_many(&keys).unwrap();
        assert_eq!(batch.iter().zip(once.iter().cycle()).filter(|&pair| is_same(pair)).count(), keys.len());
    }
}

fn word(key: &[Value<'_>]) -> u64 {
    match key {
        [Value::Int(number)] => number.cast_unsigned(),
        [Value::UInt(number)] => *number,
        _ => panic!("{key:?} is not an integer"),
    }
}

fn bytes<'a>(key: &[Value<'a>]) -> &'a [u8] {
    match key {
        [Value::Text(text)] => text.as_bytes(),
        [Value::Bytes(bytes)] => bytes,
        _ => panic!("{key:?} is not a string"),
    }
}

#[test]
fn integers_and_strings_are_keys_of_every_table() {
    for case in LIST.cases.iter().filter(|case| !case.path().contains("/v1/")) {
        let table = Table::open(case.path()).unwrap();
        match case.keys.first().map(Vec::as_slice) {
            Some([Value::Int(_) | Value::UInt(_)]) => {
                assert_same_answers(&table, case, word);
                assert_same_answers(&table, case, |key| word(key).cast_signed());
            }
            Some([Value::Text(_)]) => assert_same_answers(&table, case, |key| str::from_utf8(bytes(key)).unwrap()),
            Some([Value::Bytes(_)]) => assert_same_answers(&table, case, bytes),
            _ => {}
        }
    }
}

#[test]
fn keys_may_own_their_strings() {
    let (table, case) = golden("columns-strings");
    assert_same_answers(&table, case, |key| String::from_utf8(bytes(key).into()).unwrap());
    assert_same_answers(&table, case, |key| bytes(key).to_vec());
    assert_same_answers(&table, case, |key| (Box::<[u8]>::from(bytes(key)),));
}

#[test]
fn a_tuple_is_a_key_of_several_columns() {
    use Value::*;
    let (table, case) = golden("columns-tuple-key");
    let tuple = |key: &[Value<'static>]| match *key {
        [Bytes(name), Int(number), Bool(flag), Date(day), Timestamp(time), Decimal(price), Uuid(id), Text(digest)] => {
            (name, i16::try_from(number).unwrap(), flag, day, time, price, id, digest)
        }
        _ => panic!("{key:?} has other types"),
    };
    assert_same_answers(&table, case, tuple);
    assert_same_answers(&table, case, |key| {
        let (name, number, flag, day, time, price, id, digest) = tuple(key);
        ((name, number), (flag, day, (time, price)), id, digest)
    });
}

#[test]
fn equal_keys_match_whatever_their_scale_also_within_one_batch() {
    let (table, case) = golden("columns-lone-null");
    let [Value::Timestamp(time @ Timestamp { unit: TimeUnit::Microsecond, .. })] = case.keys[0][..] else { panic!() };
    let nanos = |extra| Timestamp { count: time.count * 1000 + extra, unit: TimeUnit::Nanosecond, ..time };
    assert_eq!(table.contains_many(&[time, nanos(1), nanos(0), time]).unwrap(), [true, false, true, true]);

    let (table, case) = golden("columns-lone-float-null");
    let id = i128::from(word(&case.keys[0]).cast_signed());
    let keys = [(id, 0), (id * 100, 2), (id * 100 + 1, 2), (id + (1 << 65), 0)];
    let keys = keys.map(|(units, scale)| Decimal { units, scale });
    assert_eq!(table.contains_many(&keys).unwrap(), [true, true, false, false]);
}

#[test]
fn a_key_that_cannot_match_is_an_error() {
    let (integers, _) = golden("below-2-to-the-63");
    assert_fails(integers.get::<u64>("7"), ErrorKind::Key, "text cannot match");
    assert_fails(integers.contains(Date { days: 7 }), ErrorKind::Key, "date cannot match");
    assert_fails(integers.contains(Value::Float(7.5)), ErrorKind::Key, "float64 cannot match");
    assert_fails(integers.contains(Decimal { units: 7, scale: u32::MAX }), ErrorKind::Key, "scale is not from 0 to 38");
    assert_fails(integers.contains(Value::Null), ErrorKind::Key, "null");
    assert_fails(integers.contains((1, 2)), ErrorKind::Key, "has 1 column, not 2");
    assert_fails(integers.contains(Vec::<Value<'_>>::new()), ErrorKind::Key, "not 0");
    assert_fails(integers.contains(vec![Value::Int(7); 17]), ErrorKind::Key, "not 17");

    let (strings, _) = golden("columns-strings");
    assert_fails(strings.contains_many(&[7u64]), ErrorKind::Key, "uint64 cannot match");
    assert_fails(strings.row_many(&[7i64]), ErrorKind::Key, "int64 cannot match");

    let (times, _) = golden("columns-lone-null");
    let instant = Timestamp { count: 7, unit: TimeUnit::Second, has_zone: true };
    assert_fails(times.contains(instant), ErrorKind::Key, "time zone");
}

#[test]
fn a_malformed_key_late_in_a_batch_fails_it() {
    let (table, case) = golden("digests");
    let mut keys = vec![bytes(&case.keys[0]); 5000];
    keys[4500] = b"not hex";
    assert_fails(table.contains_many(&keys), ErrorKind::Key, "not hex");
}

#[test]
fn an_empty_batch_has_no_answers() {
    let none: &[u64] = &[];
    let (table, _) = golden("below-2-to-the-63");
    assert_eq!(table.contains_many(none).unwrap(), []);
    assert_eq!(table.get_many::<u64>(none).unwrap(), []);
}
