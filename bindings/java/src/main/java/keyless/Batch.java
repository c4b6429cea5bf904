package keyless;

import java.util.List;

/** A map's answers to a batch of keys, in their order. It outlives the table. */
public abstract sealed class Batch {
    private final byte[] found;

    private Batch(byte[] found) {
        this.found = found;
    }

    /** The number of keys. */
    public final int size() {
        return found.length;
    }

    /** Whether key {@code i} is in the table. */
    public final boolean isPresent(int i) {
        return found[i] != 0;
    }

    /** Whether key {@code i} is in the table, with a null for its value. */
    public final boolean isNull(int i) {
        return isPresent(i) && lacksValue(i);
    }

    abstract boolean lacksValue(int i);

    /** Integers. */
    public static final class OfLong extends Batch {
        /** Null if the column has no nulls. */
        private final byte[] isNull;

        private final long[] values;

        OfLong(byte[] found, byte[] isNull, long[] values) {
            super(found);
            this.isNull = isNull;
            this.values = values;
        }

        /** The batch's own array, with 0 for an absent key or a null. */
        public long[] values() {
            return values;
        }

        @Override
        boolean lacksValue(int i) {
            return isNull != null && isNull[i] != 0;
        }
    }

    /** Floats. */
    public static final class OfDouble extends Batch {
        private final byte[] isNull;
        private final double[] values;

        OfDouble(byte[] found, byte[] isNull, double[] values) {
            super(found);
            this.isNull = isNull;
            this.values = values;
        }

        /** The batch's own array, with 0 for an absent key or a null. */
        public double[] values() {
            return values;
        }

        @Override
        boolean lacksValue(int i) {
            return isNull[i] != 0;
        }
    }

    /**
     * Objects.
     *
     * @param <T> the class of the values
     */
    public static final class OfObject<T> extends Batch {
        private final List<T> values;

        OfObject(byte[] found, List<T> values) {
            super(found);
            this.values = values;
        }

        /** The values, with null for an absent key or a null. */
        public List<T> values() {
            return values;
        }

        @Override
        boolean lacksValue(int i) {
            return values.get(i) == null;
        }
    }
}
