//! Reads the list of cases that every language shares, which tests/bindings/write_cases.py writes and explains.

use std::{env, fs, sync::LazyLock};

use keyless::{Date, Decimal, Table, TimeUnit, Timestamp, Uuid, Value};

fn unhex(digits: &str) -> Vec<u8> {
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

fn parse_key_field(item: &str) -> Value<'static> {
    let units = [TimeUnit::Second, TimeUnit::Millisecond, TimeUnit::Microsecond, TimeUnit::Nanosecond];
    match item.split(':').collect::<Vec<_>>()[..] {
        ["bool", flag] => Value::Bool(flag == "1"),
        ["int", number] => number.parse().map_or_else(|_| Value::UInt(number.parse().unwrap()), Value::Int),
        ["text", digits] => Value::Text(String::from_utf8(unhex(digits)).unwrap().leak()),
        ["bytes", digits] => Value::Bytes(unhex(digits).leak()),
        ["uuid", digits] => Value::Uuid(Uuid(unhex(digits).try_into().unwrap())),
        ["date", days] => Value::Date(Date { days: days.parse().unwrap() }),
        [clock @ ("local" | "instant"), scale, count] => Value::Timestamp(Timestamp {
            count: count.parse().unwrap(),
            unit: units[scale.parse::<usize>().unwrap() / 3],
            has_zone: clock == "instant",
        }),
        ["decimal", scale, units] => {
            Value::Decimal(Decimal { units: units.parse().unwrap(), scale: scale.parse().unwrap() })
        }
        _ => panic!("unknown item {item}"),
    }
}

pub type AnyKey = Vec<Value<'static>>;

fn parse_key(items: &[&str]) -> AnyKey {
    items.iter().copied().map(parse_key_field).collect()
}

/// What the list says of one table.
#[derive(Default)]
pub struct Case {
    pub header: Vec<&'static str>,
    pub changes: u64,
    pub key_columns: Vec<[String; 2]>,
    pub value_columns: Vec<[String; 2]>,
    pub metadata: Vec<[&'static str; 2]>,
    pub keys: Vec<AnyKey>,
    pub answers: Vec<String>,
    pub refused: Vec<AnyKey>,
}

impl Case {
    pub fn path(&self) -> &'static str {
        self.header[0]
    }
}

pub struct List {
    pub cases: Vec<Case>,
    pub damaged: Vec<&'static str>,
}

pub static LIST: LazyLock<List> = LazyLock::new(|| {
    let path = env::var("CASES").expect("CASES names the list of cases; run `make test`");
    let text = fs::read_to_string(&path).unwrap_or_else(|error| panic!("cannot read {path}: {error}"));
    let (mut cases, mut damaged) = (Vec::<Case>::new(), Vec::new());
    for line in text.leak().lines() {
        let line: Vec<&'static str> = line.split('\t').collect();
        match (&line[..], cases.last_mut()) {
            (["table", header @ ..], _) => cases.push(Case { header: header.to_vec(), ..Case::default() }),
            (&["damaged", path], _) => damaged.push(path),
            (["changes", count], Some(case)) => case.changes = count.parse().unwrap(),
            (&["key_column", name, dtype], Some(case)) => case.key_columns.push([name.into(), dtype.into()]),
            (&["value_column", name, dtype], Some(case)) => case.value_columns.push([name.into(), dtype.into()]),
            (&["metadata", name, text], Some(case)) => case.metadata.push([name, text]),
            (["refuse", items @ ..], Some(case)) => case.refused.push(parse_key(items)),
            (["ask", items @ ..], Some(case)) => {
                let arrow = items.iter().position(|&item| item == "=>").unwrap();
                case.keys.push(parse_key(&items[..arrow]));
                case.answers.push(items[arrow + 1..].join("\t"));
            }
            _ => panic!("unknown line {line:?}"),
        }
    }
    assert!(!cases.is_empty() && !damaged.is_empty());
    List { cases, damaged }
});

/// Opens a golden table of format 2. The first of its case's keys is a member.
pub fn golden(name: &str) -> (Table<'static>, &'static Case) {
    let case = LIST.cases.iter().find(|case| case.path().ends_with(&format!("/v2/{name}.kl"))).unwrap();
    (Table::open(case.path()).unwrap(), case)
}
