package keyless;

import java.util.List;

/**
 * Refuses negative keys for columns of uint8, uint16 and uint32. Java holds the upper half of such
 * a type as negative numbers, which the C reader would take as other keys.
 *
 * @param columns all of the key's columns
 */
record UnsignedKeys(List<Column> columns) {
    /** Returns null if no column needs the check. */
    static UnsignedKeys of(List<Column> columns) {
        boolean isNeeded = columns.stream().anyMatch(UnsignedKeys::isNarrow);
        return isNeeded ? new UnsignedKeys(columns) : null;
    }

    private static boolean isNarrow(Column column) {
        return column.dtype().isUnsigned() && column.dtype().fitsLong();
    }

    void check(KeyBlock keys) {
        if (keys.columns() != columns.size()) {
            return; // The C reader refuses these.
        }
        for (int c = 0; c < columns.size(); c++) {
            long negative = isNarrow(columns.get(c)) ? keys.firstNegative(c) : 0;
            if (negative < 0) {
                throw refuse(columns.get(c), negative);
            }
        }
    }

    private static IllegalArgumentException refuse(Column column, long key) {
        String name = column.name();
        String subject = name.isEmpty() ? "the key column" : "key column \"" + name + "\"";
        return new IllegalArgumentException(
                ("%s has type %s, which cannot hold %d; widen an unsigned key with"
                                + " Integer.toUnsignedLong, Short.toUnsignedLong or"
                                + " Byte.toUnsignedLong")
                        .formatted(subject, column.type(), key));
    }
}
