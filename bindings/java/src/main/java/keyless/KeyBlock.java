package keyless;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * The keys of one call into C.
 *
 * @param layouts a key_layout of heap_keys.c for each column
 */
record KeyBlock(MemorySegment items, int[] ends, int[] layouts, int size) {
    // The collector waits for a call to end, so a block is kept short.
    static final int MOST_KEYS = 2048;
    static final int MOST_BYTES = 1 << 18;

    private static final int LAYOUT_FIELDS = 5;
    private static final int ITEMS_AT_FIELD = 0;
    private static final int DTYPE_FIELD = 2;
    private static final int NO_ENDS = -1;

    int columns() {
        return layouts.length / LAYOUT_FIELDS;
    }

    /** The column's first negative integer, or 0 if it has none. */
    long firstNegative(int column) {
        int dtype = layouts[column * LAYOUT_FIELDS + DTYPE_FIELD];
        boolean areLongs = dtype == Dtype.INT64.code();
        if (!areLongs && dtype != Dtype.INT32.code()) {
            return 0;
        }
        MemorySegment keys = items.asSlice(layouts[column * LAYOUT_FIELDS + ITEMS_AT_FIELD]);
        for (int i = 0; i < size; i++) {
            long key =
                    areLongs
                            ? keys.getAtIndex(JAVA_LONG_UNALIGNED, i)
                            : keys.getAtIndex(JAVA_INT_UNALIGNED, i);
            if (key < 0) {
                return key;
            }
        }
        return 0;
    }

    static KeyBlock ofIntegers(MemorySegment array, Dtype dtype, int first, int size) {
        long width = dtype == Dtype.INT64 ? Long.BYTES : Integer.BYTES;
        int[] layout = {0, NO_ENDS, dtype.code(), 0, 0};
        return new KeyBlock(array.asSlice(first * width), new int[0], layout, size);
    }

    static KeyBlock ofStrings(byte[] bytes, int[] ends, Dtype dtype, int size) {
        int[] layout = {0, 0, dtype.code(), 0, 0};
        return new KeyBlock(MemorySegment.ofArray(bytes), ends, layout, size);
    }

    /** A column has one type in a call, so the block ends before a key of other types. */
    static KeyBlock ofAny(Keys keys, int first, int most) {
        List<KeyField[]> rows = new ArrayList<>();
        long bytes = 0;
        while (rows.size() < most && bytes < MOST_BYTES) {
            KeyField[] row = KeyField.split(keys.get(first + rows.size()));
            if (!rows.isEmpty() && !haveSameTypes(rows.getFirst(), row)) {
                break;
            }
            rows.add(row);
            for (KeyField field : row) {
                bytes += field.bytes().length;
            }
        }
        return ofRows(rows, bytes);
    }

    private static boolean haveSameTypes(KeyField[] one, KeyField[] other) {
        boolean same = one.length == other.length;
        for (int c = 0; same && c < one.length; c++) {
            same = one[c].hasTypeOf(other[c]);
        }
        return same;
    }

    private static KeyBlock ofRows(List<KeyField[]> rows, long bytes) {
        int size = rows.size();
        int columns = rows.getFirst().length;
        // An array of longs aligns the first column, which C may read as words.
        MemorySegment items =
                MemorySegment.ofArray(new long[Math.toIntExact(bytes) / Long.BYTES + 1]);
        int[] ends = new int[columns * size];
        int[] layouts = new int[columns * LAYOUT_FIELDS];
        int at = 0;
        for (int c = 0; c < columns; c++) {
            KeyField type = rows.getFirst()[c];
            int start = at;
            int endsAt = type.dtype().isString() ? c * size : NO_ENDS;
            int[] layout = {
                start, endsAt, type.dtype().code(), type.scale(), type.hasZone() ? 1 : 0
            };
            System.arraycopy(layout, 0, layouts, c * LAYOUT_FIELDS, LAYOUT_FIELDS);
            for (int i = 0; i < size; i++) {
                byte[] item = rows.get(i)[c].bytes();
                MemorySegment.copy(item, 0, items, JAVA_BYTE, at, item.length);
                at += item.length;
                ends[c * size + i] = at - start;
            }
        }
        return new KeyBlock(items, ends, layouts, size);
    }
}
