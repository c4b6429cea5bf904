package keyless;

/**
 * A map's column of floats, read with no boxing. Any number of threads may use it.
 *
 * <p>A single look-up throws NullPointerException for a null value, as unboxing does. A batch marks
 * its nulls.
 */
public final class DoubleValues {
    private final ColumnReader source;

    DoubleValues(ColumnReader source) {
        this.source = source;
    }

    /**
     * The key's value.
     *
     * @throws java.util.NoSuchElementException if the key is absent
     */
    public double get(long key) {
        long[] answer = new long[1];
        if (!source.reader().find(key, answer)) {
            throw ColumnReader.absent();
        }
        return valueOf(answer);
    }

    /** As {@link #get(long)}, for a key of any type. */
    public double get(Object key) {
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
    public double get(char key) {
        throw KeyField.refuseChar();
    }

    /** The key's value, or {@code ifAbsent}. */
    public double getOrDefault(long key, double ifAbsent) {
        long[] answer = new long[1];
        return source.reader().find(key, answer) ? valueOf(answer) : ifAbsent;
    }

    /** The key's value, or {@code ifAbsent}. */
    public double getOrDefault(Object key, double ifAbsent) {
        long[] answer = new long[1];
        return source.reader().find(key, answer) ? valueOf(answer) : ifAbsent;
    }

    /**
     * @deprecated A char is not a key, so this always throws. Pass a String or an integer.
     */
    @Deprecated
    public double getOrDefault(char key, double ifAbsent) {
        throw KeyField.refuseChar();
    }

    /** The values of many keys, which is faster than asking for each. */
    public Batch.OfDouble getMany(Keys keys) {
        var search = new Search(source.reader(), keys);
        Dtype dtype = source.column().dtype();
        double[] values = new double[keys.size()];
        byte[] isNull = new byte[keys.size()];
        search.run(
                source.readBlocks(
                        search,
                        isNull,
                        (items, first, count) -> {
                            for (int i = 0; i < count; i++) {
                                values[first + i] = Items.real(dtype, items, i);
                            }
                        }));
        return new Batch.OfDouble(search.found, isNull, values);
    }

    private double valueOf(long[] answer) {
        return Items.real(source.column().dtype(), source.readPrimitive(answer), 0);
    }
}
