package keyless;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;

/**
 * A batch of keys. It borrows the arrays that it is given, which must not change during a look-up.
 * {@link Table} lists the types that a key may have.
 */
public final class Keys {
    /** A long[], an int[], a Keys[] of columns, or else an Object[] of keys. */
    private final Object items;

    private final int size;

    private Keys(Object items, int size) {
        this.items = items;
        this.size = size;
    }

    /** Integers, which are looked up in place. A uint64 goes in as its bits. */
    public static Keys of(long... keys) {
        return new Keys(keys, keys.length);
    }

    /** Integers, which are looked up in place. */
    public static Keys of(int... keys) {
        return new Keys(keys, keys.length);
    }

    /**
     * @deprecated A char is not a key, so this always throws. Pass a String or an integer.
     */
    @Deprecated
    public static Keys of(char... keys) {
        throw KeyField.refuseChar();
    }

    /** Text, hex digits or k-mers. */
    public static Keys of(String... keys) {
        return new Keys(keys, keys.length);
    }

    /** Keys of any type. A key of several columns is itself a list. */
    public static Keys of(List<?> keys) {
        Object[] items = keys.toArray();
        return new Keys(items, items.length);
    }

    /**
     * Keys of several columns, from a batch for each column.
     *
     * @throws IllegalArgumentException if there are no columns, or their sizes differ
     */
    public static Keys ofColumns(Keys... columns) {
        List<Integer> sizes = Arrays.stream(columns).map(Keys::size).toList();
        if (sizes.stream().distinct().count() != 1) {
            throw new IllegalArgumentException(
                    "a batch needs key columns of one size, but their sizes are " + sizes);
        }
        return columns.length == 1 ? columns[0] : new Keys(columns.clone(), sizes.getFirst());
    }

    /** The number of keys. */
    public int size() {
        return size;
    }

    Object get(int i) {
        return switch (items) {
            case long[] longs -> longs[i];
            case int[] ints -> ints[i];
            case Keys[] columns -> Arrays.stream(columns).map(column -> column.get(i)).toList();
            default -> ((Object[]) items)[i];
        };
    }

    /** At least one of the keys from {@code first} on. */
    KeyBlock block(int first, KeyPacker packer) {
        int most = Math.min(size - first, KeyBlock.MOST_KEYS);
        return switch (items) {
            case long[] longs ->
                    KeyBlock.ofIntegers(MemorySegment.ofArray(longs), Dtype.INT64, first, most);
            case int[] ints ->
                    KeyBlock.ofIntegers(MemorySegment.ofArray(ints), Dtype.INT32, first, most);
            case Keys[] _ -> KeyBlock.ofAny(this, first, most);
            default -> {
                KeyBlock packed = packer.pack((Object[]) items, first, most);
                yield packed.size() > 0 ? packed : KeyBlock.ofAny(this, first, most);
            }
        };
    }
}
