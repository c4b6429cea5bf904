package keyless;

import java.util.List;
import keyless.Reader.NumberFact;
import keyless.Reader.TextFact;

/**
 * Describes a column of a table's key or values.
 *
 * @param name empty if the column has none
 * @param dtype the type of its items, or of a vector's numbers
 * @param type the whole type as text, as in "decimal(10,2)" or "float32[384]"
 * @param scale the digits after the point, in a decimal or in the seconds of a time
 * @param precision a decimal's digits in all
 * @param length the numbers in a vector, a k-mer's k, or a hex key's digits; otherwise 0
 * @param timeZone a timestamp's zone, or empty
 * @param hasNulls whether some value may be null
 */
public record Column(
        String name,
        Dtype dtype,
        String type,
        int scale,
        int precision,
        int length,
        String timeZone,
        boolean hasNulls) {
    static Column read(Reader reader, int index) {
        return new Column(
                reader.text(TextFact.COLUMN_NAME, index),
                Dtype.ofCode(reader.number(NumberFact.DTYPE, index)),
                reader.text(TextFact.COLUMN_TYPE, index),
                (int) reader.number(NumberFact.SCALE, index),
                (int) reader.number(NumberFact.PRECISION, index),
                (int) reader.number(NumberFact.LENGTH, index),
                reader.text(TextFact.TIME_ZONE, index),
                reader.number(NumberFact.HAS_NULLS, index) != 0);
    }

    static int position(List<Column> columns, String name) {
        for (int i = 0; i < columns.size(); i++) {
            if (!name.isEmpty() && name.equals(columns.get(i).name)) {
                return i;
            }
        }
        throw new IllegalArgumentException(
                "the table has no value column \"%s\"; it has %s".formatted(name, list(columns)));
    }

    static List<String> list(List<Column> columns) {
        return columns.stream().map(column -> (column.name + " " + column.type).strip()).toList();
    }

    IllegalArgumentException cannotReadAs(String wanted) {
        String subject = name.isEmpty() ? "the value column" : "value column \"" + name + "\"";
        String advice = dtype == Dtype.UINT64 && length == 0 ? ", or with unsignedLongs()" : "";
        return new IllegalArgumentException(
                "%s has type %s, which cannot be read as %s; read it as %s%s"
                        .formatted(
                                subject,
                                type,
                                wanted,
                                Items.naturalType(this).getSimpleName(),
                                advice));
    }
}
