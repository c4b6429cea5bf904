package keyless;

/**
 * A map's column of integers, read with no boxing. Any number of threads may use it.
 *
 * <p>A single look-up throws NullPointerException for a null value, as unboxing does. A batch marks
 * its nulls.
 */
public final class LongValues {
    private final ColumnReader source;

    LongValues(ColumnReader source) {
        this.source = source;
    }

    /**
     * The key's value.
     *
     * @throws java.util.NoSuchElementException if the key is absent
     */
    public long get(long key) {
        long[] answer = new long[1];
        if (!source.reader().find(key, answer)) {
            throw ColumnReader.absent();
        }
        return valueOf(answer);
    }

    /** As {@link #get(long)}, for a key of any type. */
    public long get(Object key) {
        long[] answer = new long[1];
        if (!source.reader().find(key, answer)) {
            throw ColumnReader.absent();
        }
        return valueOf(answer);
    }

    /**
     * @deprecated A char is not a key, so this always throws. Pass a String or an integer.
     */
    @Deprecated
    public long get(char key) {
        throw KeyField.refuseChar();
    }

    /** The key's value, or {@code ifAbsent}. */
    public long getOrDefault(long key, long ifAbsent) {
        long[] answer = new long[1];
        return source.reader().find(key, answer) ? valueOf(answer) : ifAbsent;
    }

    /** The key's value, or {@code ifAbsent}. */
    public long getOrDefault(Object key, long ifAbsent) {
        long[] answer = new long[1];
        return source.reader().find(key, answer) ? valueOf(answer) : ifAbsent;
    }

    /**
     * @deprecated A char is not a key, so this always throws. Pass a String or an integer.
     */
    @Deprecated
    public long getOrDefault(char key, long ifAbsent) {
        throw KeyField.refuseChar();
    }

    /** The values of many keys, which is faster than asking for each. */
    public Batch.OfLong getMany(Keys keys) {
        var search = new Search(source.reader(), keys);
        long[] values = search.answers; // Each value takes the place of its answer.
        byte[] found = search.found;
        if (source.isAnswer()) {
            search.run((first, count) -> {
                for (int i = first; i < first + count; i++) {
                    values[i] *= found[i];
                }
            });
            return new Batch.OfLong(found, null, values);
        }
        Dtype dtype = source.column().dtype();
        byte[] isNull = new byte[keys.size()];
        search.run(
                source.readBlocks(
                        search,
                        isNull,
                        (items, first, count) -> {
                            for (int i = 0; i < count; i++) {
                                values[first + i] = Items.integer(dtype, items, i);
                            }
                        }));
        return new Batch.OfLong(found, isNull, values);
    }

    private long valueOf(long[] answer) {
        if (source.isAnswer()) {
            return answer[0];
        }
        return Items.integer(source.column().dtype(), source.readPrimitive(answer), 0);
    }
}
