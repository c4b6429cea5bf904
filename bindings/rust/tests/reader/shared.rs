//! Checks every line of the shared list.

use std::fs;

use keyless::{ColumnInfo, Date, Decimal, Duration, ErrorKind, Kind, Table, Timestamp, Uuid, Value};

use crate::list::{Case, LIST};

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn spell(value: &Value<'_>) -> String {
    match value {
        Value::Null => "null".into(),
        Value::Bool(flag) => format!("bool:{}", u8::from(*flag)),
        Value::Int(number) => format!("int:{number}"),
        Value::UInt(number) => format!("int:{number}"),
        Value::Float(number) => format!("float:{:016x}", number.to_bits()),
        Value::Text(text) => format!("text:{}", hex(text.as_bytes())),
        Value::Bytes(bytes) => format!("bytes:{}", hex(bytes)),
        Value::Uuid(Uuid(bytes)) => format!("uuid:{}", hex(bytes)),
        Value::Date(Date { days }) => format!("date:{days}"),
        Value::Timestamp(Timestamp { count, unit, has_zone }) => {
            format!("{}:{}:{count}", if *has_zone { "instant" } else { "local" }, unit.scale())
        }
        Value::Duration(Duration { count, unit }) => format!("duration:{}:{count}", unit.scale()),
        Value::Decimal(Decimal { units, scale }) => format!("decimal:{scale}:{units}"),
        Value::Vector(numbers) => {
            format!("vector:{}", numbers.iter().map(spell).collect::<Vec<_>>().join(",").replace("float:", ""))
        }
    }
}

fn spell_row(row: Option<Vec<Value<'_>>>) -> String {
    row.map_or("absent".into(), |values| values.iter().map(spell).collect::<Vec<_>>().join("\t"))
}

fn spell_index(index: Option<u64>) -> String {
    spell_row(index.map(|index| vec![Value::UInt(index)]))
}

impl Case {
    fn check(&self) {
        let path = self.path();
        println!("{path}");
        let table = Table::open(path).unwrap();
        self.check_info(&table);
        self.check_single_keys(&table);
        self.check_batch(&table);
        self.check_refused_keys(&table);
        self.check_batch(&Table::from_bytes(fs::read(path).unwrap()).unwrap());
    }

    fn check_info(&self, table: &Table<'_>) {
        let info = table.info();
        let facts = format!("{} {} {} {} {}", info.kind, info.method, info.keys, info.check_bits, info.format_version);
        assert_eq!(facts, self.header[1..].join(" "));
        assert_eq!(info.fp_rate.log2(), -f64::from(info.check_bits));
        assert_eq!(info.changes, self.changes);
        let describe = |column: &ColumnInfo| [column.name.clone(), format!("{:?}", column.dtype).to_lowercase()];
        assert_eq!(info.key_columns.iter().map(describe).collect::<Vec<_>>(), self.key_columns);
        assert_eq!(info.value_columns.iter().map(describe).collect::<Vec<_>>(), self.value_columns);
        assert_eq!(info.metadata.iter().map(|(name, text)| [name, text]).collect::<Vec<_>>(), self.metadata);
    }

    fn check_single_keys(&self, table: &Table<'_>) {
        for (key, answer) in self.keys.iter().zip(&self.answers) {
            assert_eq!(table.contains(key).unwrap(), answer != "absent", "{key:?}");
            match table.info().kind {
                Kind::Map => assert_eq!(&spell_row(table.row(key).unwrap().map(|row| row.values().unwrap())), answer),
                Kind::Mphf => assert_eq!(&spell_index(table.index(key).unwrap()), answer),
                Kind::Filter => assert!(answer == "present" || answer == "absent"),
            }
        }
    }

    fn check_batch(&self, table: &Table<'_>) {
        let Self { keys, answers, .. } = self;
        let present: Vec<_> = answers.iter().map(|answer| answer != "absent").collect();
        assert_eq!(table.contains_many(keys).unwrap(), present);
        if table.info().kind == Kind::Mphf {
            assert_eq!(&table.index_many(keys).unwrap().into_iter().map(spell_index).collect::<Vec<_>>(), answers);
        }
        if table.info().kind == Kind::Map {
            let rows = table.row_many(keys).unwrap().into_iter().map(|row| row.map(|row| row.values().unwrap()));
            assert_eq!(&rows.map(spell_row).collect::<Vec<_>>(), answers);
            let read = |column| table.column::<Value<'_>>(column).unwrap().get_many(keys).unwrap();
            let columns: Vec<_> = (0..self.value_columns.len()).map(read).collect();
            let rows = (0..keys.len()).map(|i| columns.iter().map(|values| values[i].clone()).collect());
            assert_eq!(&rows.map(spell_row).collect::<Vec<_>>(), answers);
        }
    }

    fn check_refused_keys(&self, table: &Table<'_>) {
        for key in &self.refused {
            assert_eq!(table.contains(key).unwrap_err().kind(), ErrorKind::Key, "{key:?}");
            let batch: Vec<_> = self.keys.iter().take(3).chain([key]).collect();
            assert_eq!(table.contains_many(&batch).unwrap_err().kind(), ErrorKind::Key, "{key:?}");
        }
    }
}

#[test]
fn every_table_gives_the_listed_answers() {
    LIST.cases.iter().for_each(Case::check);
}

#[test]
fn every_damaged_file_is_refused() {
    for &path in &LIST.damaged {
        assert_eq!(Table::open(path).unwrap_err().kind(), ErrorKind::Format, "{path}");
        assert_eq!(Table::from_bytes(fs::read(path).unwrap()).unwrap_err().kind(), ErrorKind::Format, "{path}");
    }
}
