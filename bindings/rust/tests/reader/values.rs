use std::fmt::Debug;

use keyless::{Dtype, ErrorKind, FromColumn, Table, Value};

use crate::assert_fails;
use crate::list::{Case, golden};

/// Checks a column read as `T` against its values, which the shared list vouches for.
#[track_caller]
fn assert_reads<'t, T>(table: &'t Table<'t>, case: &Case, name: &str, to_value: impl Fn(T) -> Value<'t>)
where
    T: FromColumn<'t>,
{
    // They are compared as text, in which NaN equals itself.
    let spell = |value: Option<Option<T>>| format!("{:?}", value.map(|value| value.map_or(Value::Null, &to_value)));
    let values = table.column::<Value<'_>>(name).unwrap().get_many(&case.keys).unwrap();
    let expected: Vec<_> = values.iter().map(|value| format!("{value:?}")).collect();
    let column = table.column::<Option<T>>(name).unwrap();
    assert_eq!(column.get_many(&case.keys).unwrap().into_iter().map(spell).collect::<Vec<_>>(), expected);
    assert_eq!(case.keys.iter().map(|key| spell(column.get(key).unwrap())).collect::<Vec<_>>(), expected);
}

#[test]
fn every_dtype_is_read_as_its_own_type() {
    let (table, case) = &golden("columns-every-type");
    assert_reads(table, case, "bool", Value::Bool);
    assert_reads(table, case, "int8", |number: i8| Value::Int(number.into()));
    assert_reads(table, case, "int16", |number: i16| Value::Int(number.into()));
    assert_reads(table, case, "int32", |number: i32| Value::Int(number.into()));
    assert_reads(table, case, "int64", Value::Int);
    assert_reads(table, case, "uint8", |number: u8| Value::UInt(number.into()));
    assert_reads(table, case, "uint16", |number: u16| Value::UInt(number.into()));
    assert_reads(table, case, "uint32", |number: u32| Value::UInt(number.into()));
    assert_reads(table, case, "uint64", Value::UInt);
    assert_reads(table, case, "uint64", |number: i128| Value::UInt(number.try_into().unwrap()));
    assert_reads(table, case, "float16", |number: f32| Value::Float(number.into()));
    assert_reads(table, case, "float32", |number: f32| Value::Float(number.into()));
    assert_reads(table, case, "float32", Value::Float);
    assert_reads(table, case, "float64", Value::Float);
    assert_reads(table, case, "text", Value::Text);
    assert_reads(table, case, "bytes", Value::Bytes);
    assert_reads(table, case, "date", Value::Date);
    assert_reads(table, case, "local", Value::Timestamp);
    assert_reads(table, case, "zoned", Value::Timestamp);
    assert_reads(table, case, "duration", Value::Duration);
    assert_reads(table, case, "wide", Value::Decimal);
    assert_reads(table, case, "uuid", Value::Uuid);
    let floats = |numbers: Vec<f32>| Value::Vector(numbers.into_iter().map(|x| Value::Float(x.into())).collect());
    assert_reads(table, case, "vector", floats);
}

#[test]
fn columns_describe_their_whole_type() {
    let (table, _) = golden("columns-every-type");
    let info = |name| table.column::<Value<'_>>(name).unwrap().info();
    assert_eq!((&*info("price").type_name, info("price").precision, info("price").scale), ("decimal(9,2)", 9, 2));
    assert_eq!((info("vector").dtype, info("vector").length), (Dtype::Float32, 3));
    assert!(info("zoned").time_zone.is_some() && info("local").time_zone.is_none());
}

#[test]
fn a_type_that_does_not_suit_the_column_is_refused() {
    let (table, _) = golden("columns-every-type");
    assert_fails(table.column::<f32>("float64"), ErrorKind::Column, "f64");
    assert_fails(table.column::<f64>("int64"), ErrorKind::Column, "has type int64");
    assert_fails(table.column::<i64>("float32"), ErrorKind::Column, "has type float32");
    assert_fails(table.column::<i64>("local"), ErrorKind::Column, "keyless::Timestamp");
    assert_fails(table.column::<bool>("uint8"), ErrorKind::Column, "u8");
    assert_fails(table.column::<&str>("bytes"), ErrorKind::Column, "&[u8]");
    assert_fails(table.column::<f32>("vector"), ErrorKind::Column, "Vec<f32>");
    assert_fails(table.column::<Vec<f32>>("float32"), ErrorKind::Column, "has type float32");
}

#[test]
fn an_integer_that_does_not_fit_is_an_error() {
    fn assert_too_narrow<'t, T: FromColumn<'t> + Debug>(table: &'t Table<'t>, case: &Case) {
        assert_fails(table.get_many::<T>(&case.keys), ErrorKind::Value, "out of range");
        let each: Result<Vec<_>, _> = case.keys.iter().map(|key| table.get::<T>(key)).collect();
        assert_fails(each, ErrorKind::Value, "out of range");
    }
    let (negative, case) = golden("slots-int");
    assert_too_narrow::<u64>(&negative, case);
    let (large, case) = golden("below-2-to-the-63");
    assert_too_narrow::<u32>(&large, case);
    let (table, case) = golden("columns-every-type");
    assert_fails(table.column::<Option<i64>>("uint64").unwrap().get_many(&case.keys), ErrorKind::Value, "u64");
}

#[test]
fn integers_that_fit_are_read_as_either_sign_and_absent_keys_get_the_default() {
    let (table, case) = golden("below-2-to-the-63");
    let expected: Vec<Option<u64>> =
        case.answers.iter().map(|answer| answer.strip_prefix("int:").map(|digits| digits.parse().unwrap())).collect();
    assert!(expected.contains(&None));
    assert_eq!(table.get_many::<u64>(&case.keys).unwrap(), expected);
    let filled: Vec<_> = expected.iter().map(|value| value.map_or(-1, u64::cast_signed)).collect();
    assert_eq!(table.get_many_or(&case.keys, -1i64).unwrap(), filled);
}

#[test]
fn a_null_is_not_an_absent_key_and_needs_an_option() {
    let (table, case) = golden("columns-lone-float-null");
    let key = |answer| &case.keys[case.answers.iter().position(|own| own == answer).unwrap()];
    let (null, absent) = (key("null"), key("absent"));
    assert_eq!(table.get_many::<Option<f32>>(&[null, absent]).unwrap(), [Some(None), None]);
    assert_eq!(table.get::<f32>(absent).unwrap(), None);
    assert_fails(table.get::<f32>(null), ErrorKind::Value, "read it as Option<f32>");
    assert_fails(table.get_many_or(&[null], 0f32), ErrorKind::Value, "null");
}

#[test]
fn a_map_with_several_columns_needs_one_to_be_picked() {
    let (table, case) = golden("columns-strings");
    let key = &case.keys[0];
    assert_fails(table.get::<&str>(key), ErrorKind::Column, r#"0 ("city"), 1 ("link")"#);
    assert_fails(table.column::<&str>("town"), ErrorKind::Column, r#"no value column "town""#);
    assert_fails(table.column::<&str>(2), ErrorKind::Column, "no value column 2");
    let row = table.row(key).unwrap().unwrap();
    assert_eq!(row.get::<&str>("link").ok(), table.column::<&str>(1).unwrap().get(key).unwrap());
}

#[test]
fn a_table_refuses_the_calls_of_another_kind() {
    for (name, advice) in [("slots-filter", "use contains"), ("sweep-checked", "use index")] {
        let (table, case) = golden(name);
        assert_fails(table.get::<u64>(&case.keys[0]), ErrorKind::Unsupported, advice);
        assert_fails(table.get_many::<u64>(&case.keys), ErrorKind::Unsupported, advice);
        assert_fails(table.column::<u64>(0), ErrorKind::Unsupported, advice);
        assert_fails(table.row(&case.keys[0]), ErrorKind::Unsupported, advice);
        assert_fails(table.row_many(&case.keys), ErrorKind::Unsupported, advice);
    }
    for (name, advice) in [("slots-filter", "use contains"), ("slots-int", "use get")] {
        let (table, case) = golden(name);
        assert_fails(table.index(&case.keys[0]), ErrorKind::Unsupported, advice);
        assert_fails(table.index_many(&case.keys), ErrorKind::Unsupported, advice);
    }
}
