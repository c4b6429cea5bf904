package keyless;

import java.lang.foreign.MemorySegment;
import java.util.NoSuchElementException;

/**
 * Reads the items of one value column, from the answers of look-ups.
 *
 * @param position among the value columns
 * @param isAnswer whether a look-up's answer is already the value
 */
record ColumnReader(Reader reader, Column column, int position, int itemBytes, boolean isAnswer) {
    /** Takes the items of {@code count} keys, of which the batch's key {@code first} has item 0. */
    interface ItemsAction {
        void accept(MemorySegment items, int first, int count);
    }

    static NoSuchElementException absent() {
        return new NoSuchElementException("the key is absent; getOrDefault allows for that");
    }

    /** A buffer of longs, since C writes words and pointers to it. */
    private MemorySegment newItems(int count) {
        return MemorySegment.ofArray(new long[Math.ceilDiv(count * itemBytes, Long.BYTES)]);
    }

    /** Returns the item of one key that is present, or null for a null. */
    MemorySegment readOne(long[] answer) {
        MemorySegment item = newItems(1);
        byte[] isNull = new byte[1];
        reader.read(
                position,
                MemorySegment.ofArray(answer),
                MemorySegment.NULL,
                1,
                item,
                MemorySegment.ofArray(isNull));
        return isNull[0] == 0 ? item : null;
    }

    MemorySegment readPrimitive(long[] answer) {
        MemorySegment item = readOne(answer);
        if (item == null) {
            throw new NullPointerException(
                    "the key's value is null, which a primitive cannot hold; read the column with"
                            + " Table.values, or in a batch");
        }
        return item;
    }

    /** The step that reads each block of a search. It marks absent keys too in {@code isNull}. */
    Search.BlockAction readBlocks(Search search, byte[] isNull, ItemsAction action) {
        int most = Math.clamp(KeyBlock.MOST_BYTES / itemBytes, 1, KeyBlock.MOST_KEYS);
        MemorySegment items = newItems(Math.min(most, isNull.length));
        return (first, count) -> {
            int done = 0;
            while (done < count) {
                int at = first + done;
                int size = Math.min(most, count - done);
                MemorySegment nulls = MemorySegment.ofArray(isNull).asSlice(at);
                reader.read(
                        position, search.answersFrom(at), search.foundFrom(at), size, items, nulls);
                action.accept(items, at, size);
                done += size;
            }
        };
    }
}
